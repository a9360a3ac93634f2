"""What a project holds, as its user finds it. The stored samples pin this."""

import hashlib
import json
import math
from dataclasses import asdict, astuple

import numpy as np

from riskcore.exports.result_tables import results_frame
from riskcore.formats.mapping import mapping_to_json
from riskcore.formats.settings import manuscript_to_json, settings_to_json
from riskcore.monitoring.ledger import COLUMNS, open_ledger
from riskcore.monitoring.pauses import status_of
from riskcore.sources.bundles import TableFile
from riskcore.sources.files import read_cells
from riskcore.sources.options import ReadOptions
from riskcore.workspace.editor import Editor
from riskcore.workspace.runs import Runs


def _digest(content):
    return hashlib.sha256(content).hexdigest()[:16]


def further_tables(patients):
    """The files beside a file of patients: NAME-labs.csv is the table “labs” of NAME.csv."""
    paths = sorted(patients.parent.glob(f"{patients.stem}-*.csv"))
    return {path.stem.rpartition("-")[2]: path for path in paths}


def _plain(frame):
    return frame.astype(object).where(frame.notna(), None)


def _results(study, patients):
    tables = {name: TableFile(path.name, path) for name, path in further_tables(patients).items()}
    cells = study.scorer.with_tables(read_cells(patients.read_bytes(), ReadOptions()), tables)
    results = results_frame(study.scorer, study.scorer.score(cells))
    return _plain(results.drop(columns="decision_note").round(12)).to_dict("list")


def _version(project, version, new_patients):
    study = project.study(version)
    found = asdict(version) | {"key": study.key, "results": _results(study, new_patients)}
    for stored_as in ("model", "data", "held_out", "recalibrated_on"):
        found[stored_as] = found[stored_as] is not None
    if version.data:
        upload = project.upload(version.data)
        files = {"": TableFile(upload.name, upload.data), **upload.tables}
        found["files"] = {name: [x.file_name, _digest(x.content)] for name, x in files.items()}
        found["simulated"] = upload.simulated
    if patients := project.gate_patients(version):
        cohort, risks = patients
        found["patients"] = len(cohort)
        # Sums that change if a risk or a weight goes to another patient.
        signs = (2.0 * cohort.outcome.event - cohort.outcome.prevented - 0.5) * cohort.outcome.share
        found["risks"] = {
            key: (signs @ np.nan_to_num(risk)).tolist() for key, risk in risks.items()
        }
    return found


def _entries(ledger, table):
    entries = ledger.entries(table).drop(columns="moment", errors="ignore")  # format 2 had none
    rows = _plain(entries).to_numpy().tolist()
    return [len(rows), _digest(json.dumps(rows).encode())]


def exported(project, new_patients):
    """The part that an export carries, with every version's results for a file of new patients."""
    info = project.info()
    with open_ledger(project) as ledger:
        entries = {table: _entries(ledger, table) for table in COLUMNS}
    status = status_of(project, project.study(project.current()))
    found = {
        "name": info.name,
        "file": info.file_name,
        "current": info.current,
        "settings": json.loads(settings_to_json(info.settings)),
        "mapping": json.loads(mapping_to_json(info.mapping)),
        "manuscript": json.loads(manuscript_to_json(project.manuscript())),
        "versions": [_version(project, each, new_patients) for each in project.versions()],
        "ledger": entries,
        "status": [status.state, status.counted],
    }
    return json.loads(json.dumps(found))


def kept(project):
    """The part that stays in its workspace."""
    info = project.info()
    run = Runs(project).latest()
    found = {
        "owner": info.owner,
        "shared_with": project.shared_with(),
        "history": list(map(astuple, Editor(project, info.revision).steps())),
        "audit": project.audit_trail(),
        "run": run and [run.label, run.file_name, run.state, run.progress],
    }
    return json.loads(json.dumps(found))


def differences(stored, found, at=""):
    """Lists what was stored and is not found. A later release may add fields, but lose none."""
    if isinstance(stored, dict) and isinstance(found, dict):
        for key, value in stored.items():
            if key == "format":  # its number may rise
                continue
            if key in found:
                yield from differences(value, found[key], f"{at}.{key}")
            else:
                yield f"{at}.{key} is lost"
    elif isinstance(stored, list) and isinstance(found, list) and len(stored) == len(found):
        for index, pair in enumerate(zip(stored, found, strict=True)):
            yield from differences(*pair, f"{at}[{index}]")
    elif isinstance(stored, float) and isinstance(found, float):
        if not math.isclose(stored, found, rel_tol=1e-9, abs_tol=1e-9):
            yield f"{at} was {stored}, and is {found}"
    elif stored != found:
        yield f"{at} was {stored!r:.80}, and is {found!r:.80}"
