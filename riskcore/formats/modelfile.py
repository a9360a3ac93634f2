"""The .riskcore file: a zip of JSON. Nothing in it is ever run."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import ConfigDict, TypeAdapter, ValidationError

from riskcore.errors import InputError, refusing
from riskcore.formats.settings import settings_from_record, settings_to_record, upgraded_settings
from riskcore.formats.v2 import upgrade as to_format_2
from riskcore.formats.v3 import study as stored
from riskcore.formats.v3 import upgrade as to_format_3
from riskcore.formats.versions import MODEL_FORMAT, from_a_newer_version, upgrades_from
from riskcore.models.modular.kind import MODULAR
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.registry import BASELINE, MODELS
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.tops.kind import TOPS
from riskcore.sources.archives import own_kind
from riskcore.sources.files import cells_of
from riskcore.stats.outcome import TimeToEvent, outcome_of
from riskcore.stats.sampling import Sampling
from riskcore.study.anonymity import without_identifiers
from riskcore.study.study import Study
from riskcore.study.training.train import HeldOut
from riskcore.study.updating.recalibration import Patients
from riskcore.text import quoted

MOST_UNZIPPED_BYTES = 256 * 1024**2
_STORED = TypeAdapter(stored.Study)
_STUDY = TypeAdapter(
    list[Study], config=ConfigDict(arbitrary_types_allowed=True)
)  # models go apart
_UPGRADES: dict[int, Any] = {1: to_format_2.study, 2: to_format_3.study}
_SCORER = ("settings", "schema", "models", "recalibration", "gates", "pause")
_DAMAGED = "This is not a whole riskcore model file: {}. Download or copy it again, or train again."


def study_to_bytes(study: Study, with_corrections: bool = False) -> bytes:
    """Corrections and conditions can quote patients' cells, so only a workspace, which has those, keeps them."""
    assert not study.rounding
    study = study if with_corrections else without_identifiers(study)
    settings = study.settings if with_corrections else study.settings.without_cells()
    (record,) = _STUDY.dump_python([study], exclude={0: {"settings", "models"}})
    record["settings"] = settings_to_record(settings)
    record["models"] = {
        key: TypeAdapter(type(model)).dump_python(model) for key, model in study.models.items()
    }
    content = _STORED.dump_json(_STORED.validate_python(record))
    manifest = json.dumps({"format": MODEL_FORMAT, "sha256": _digest([content])})
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        # The entries have no date, so that one study always gives the same bytes.
        archive.writestr(zipfile.ZipInfo("manifest.json"), manifest)
        archive.writestr(zipfile.ZipInfo("study.json"), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def study_from_bytes(data: bytes) -> Study:
    """Opens a model file of any format."""
    if own_kind(data) == "exported project":
        raise InputError("This is an exported project, not a model file. Open it in the app.")
    with (
        refusing(_DAMAGED.format("it is damaged, cut short, or another kind of file")),
        zipfile.ZipFile(io.BytesIO(data)) as archive,
    ):
        if sum(entry.file_size for entry in archive.infolist()) > MOST_UNZIPPED_BYTES:
            raise InputError(
                _DAMAGED.format(f"it unzips to more than {MOST_UNZIPPED_BYTES >> 20} MB")
            )
        manifest = json.loads(read_entry(archive, "manifest.json"))
        steps = upgrades_from(manifest["format"], MODEL_FORMAT, _UPGRADES, "This model file")
        count = min(manifest.get("arrays", 0), len(archive.infolist()))  # format 1 has them
        contents = [
            read_entry(archive, name)
            for name in ("study.json", *(f"arrays/{n}.npy" for n in range(count)))
        ]
        if manifest["sha256"] != _digest(contents):
            raise InputError(_DAMAGED.format("it was edited or damaged after it was saved"))
    with refusing(_DAMAGED.format("its parts are inconsistent")):
        document = json.loads(contents[0])
        for step in steps:
            document = step(document, [read_array(content).tolist() for content in contents[1:]])
        document["settings"] = upgraded_settings(document["settings"], "This model file")
        record = _known_parts(document)
        if unknown := set(record["models"]) - set(MODELS):
            raise InputError(
                f"This model file needs a model that this riskcore lacks: {quoted(unknown)}."
            )
        record["settings"] = settings_from_record(record["settings"])
        record["models"] = {
            key: TypeAdapter(MODELS[key].fitted).validate_python(model)
            for key, model in record["models"].items()
        }
        (study,) = _STUDY.validate_python([record])
        _check(study)
    return study


def _known_parts(document: dict[str, Any]) -> dict[str, Any]:
    """Passes over the evidence that a later release added, but nothing that could change a risk."""
    try:
        return {**_STORED.validate_python(document)}
    except ValidationError as error:
        added = (each["loc"][0] for each in error.errors() if each["type"] == "extra_forbidden")
        if any(part in _SCORER for part in added):
            raise from_a_newer_version("This model file") from None
    return {**_STORED.validate_python(document, extra="ignore")}


def held_out_to_bytes(held_out: HeldOut) -> bytes:
    """Writes one `.npy` record a patient: their line, and each model's risk at each horizon."""
    kin = {} if held_out.kin is None else {"kin": held_out.kin}
    parts = {"line": held_out.lines} | kin | held_out.risks
    records = np.empty(
        len(held_out.lines), [(name, part.dtype, part.shape[1:]) for name, part in parts.items()]
    )
    for name, part in parts.items():
        records[name] = part
    np.save(buffer := io.BytesIO(), records, allow_pickle=False)
    return buffer.getvalue()


def held_out_from_bytes(content: bytes) -> HeldOut:
    records = read_array(content)
    parts = {name: records[name] for name in records.dtype.names or ()}
    lines, kin = parts.pop("line"), parts.pop("kin", None)
    return HeldOut(lines, parts, kin)


def patients_to_bytes(patients: Patients) -> bytes:
    """Writes Parquet. A prefix tells a column of values from the outcome and the held-out risks."""
    outcome = patients.outcome
    time = outcome.time if isinstance(outcome, TimeToEvent) else None
    parts: dict[str, Any] = {"event": outcome.event, "time": time, "competing": outcome.prevented}
    if sampling := outcome.sampling:
        parts |= {"weight": sampling.weight, "by_prevalence": sampling.drawn is not None}
    for key, risk in patients.held_out.items():
        parts |= {f"risk:{key}:{index}": column for index, column in enumerate(risk.T)}
    return patients.values.add_prefix("value:").assign(**parts).to_parquet(index=False)


def patients_from_bytes(content: bytes) -> Patients:
    frame = pd.read_parquet(io.BytesIO(content))

    def part(prefix: str) -> pd.DataFrame:
        names = {
            name: name.removeprefix(prefix) for name in frame.columns if name.startswith(prefix)
        }
        return frame[list(names)].rename(columns=names)

    time = frame["time"].to_numpy(float) if frame["time"].notna().any() else None
    risks = {key: part(f"risk:{key}:").to_numpy(float) for key in MODELS}
    held_out = {key: risk for key, risk in risks.items() if risk.size}
    event = frame["event"].to_numpy(bool)
    competing = frame["competing"].to_numpy(bool) if "competing" in frame else None
    sampling = None
    if "weight" in frame:
        drawn = (int((~event).sum()), int(event.sum())) if frame["by_prevalence"].all() else None
        sampling = Sampling(frame["weight"].to_numpy(float), drawn)
    return Patients(part("value:"), outcome_of(event, time, competing, sampling), held_out)


def read_entry(archive: zipfile.ZipFile, name: str) -> bytes:
    """Reads an entry of a zip, and never unpacks more than it says it holds."""
    with archive.open(name) as entry:
        return entry.read(archive.getinfo(name).file_size + 1)


def read_array(content: bytes) -> NDArray[Any]:
    """Reads a `.npy` array. Unlike `np.load`, it allocates nothing on the word of the header."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    if by_column or dtype.hasobject:
        raise ValueError("an array is not plain numbers")
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape).copy()


def _digest(contents: list[bytes]) -> str:
    return hashlib.sha256(
        b"".join(hashlib.sha256(content).digest() for content in contents)
    ).hexdigest()


def _check(study: Study) -> None:
    """Checks that the parts belong together, and ends with a trial prediction."""
    horizons = len(study.question.axis)
    validation = study.validation
    by_model: list[Mapping[str, object]] = [
        study.gates,
        *(each.models for each in validation.performances),
    ]
    if update := study.update:
        by_model += [update.before.models, update.after.models]
        by_model += [update.answering_before, update.answering_after]
    by_horizon: list[Sized] = [*study.recalibration.values()]
    if study.has_met_patients:
        by_horizon += [study.description.rates, study.rates]
    by_horizon += filter(None, [validation.performances, study.description.unweighted])
    if competition := study.description.competition:
        by_horizon += [competition.rates, competition.if_censored]
    reference = pd.DataFrame([study.description.profile.reference()])
    with np.errstate(all="raise", under="ignore"):
        risks = study.scorer.score(cells_of(reference, converted=True)).risks
    if not (
        all(each.keys() == study.models.keys() for each in by_model)
        and all(len(each) == horizons for each in by_horizon)
        and all(name == input.name for name, input in study.schema.inputs.items())
        and study.question.outcome in study.schema.inputs
        and (_fits_its_training(study) if study.is_trained else [*study.models] == [PUBLISHED.key])
        and all(
            risk.shape == (1, horizons)
            and (key == PUBLISHED.key or ((risk >= 0) & (risk <= 1)).all())
            for key, risk in risks.items()
        )
    ):
        raise ValueError("inconsistent")


def _fits_its_training(study: Study) -> bool:
    profile = study.tree_profile
    modular = study.model(MODULAR)
    summaries = study.summaries
    return (
        BASELINE in study.models
        and (SPECIFIED.key in study.models) == (summaries.inference is not None)
        and study.model(TOPS).encoding == profile.encoding
        and [len(nodes) for nodes in summaries.nodes]
        == [len(trees[0].nodes) for trees in study.model(TOPS).trees]
        and all(
            node.errors is None or node.errors.shape == profile.shares.shape
            for nodes in summaries.nodes
            for node in nodes
        )
        and (
            summaries.regression_errors is None
            or summaries.regression_errors.shape == profile.shares.shape
        )
        and (
            study.instability is None or study.instability.suits(study.description.profile.encoding)
        )
        and len(summaries.conflicts) == len(modular.modules)
        and len(study.validation.recurrence) == sum(len(m.conditions) for m in modular.modules)
        and all(0 <= curve.row < len(modular.rows.risk) for curve in summaries.row_curves)
    )
