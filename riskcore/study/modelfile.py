"""The .riskcore file: a zip of JSON and .npy arrays. Nothing in it is ever run."""

import hashlib
import io
import json
import zipfile
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import TypeAdapter

from riskcore.errors import InputError
from riskcore.reading.files import FilePath, load
from riskcore.study.study import Study
from riskcore.validation.verdict import MODELS

FORMAT = 1
MOST_UNZIPPED_BYTES = 256 * 1024**2
_SCHEMA = TypeAdapter(Study)
_DAMAGED = "This is not a whole riskcore model file: {}. Download or copy it again, or train again."


def study_to_bytes(study: Study) -> bytes:
    arrays: list[NDArray[Any]] = []
    entries = {"study.json": _SCHEMA.dump_json(study, context=arrays)}
    for index, array in enumerate(arrays):
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        entries[f"arrays/{index}.npy"] = buffer.getvalue()
    manifest = {"format": FORMAT, "arrays": len(arrays), "sha256": _digest(list(entries.values()))}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in ({"manifest.json": json.dumps(manifest).encode()} | entries).items():
            undated = zipfile.ZipInfo(name)  # so that one study always gives the same bytes
            archive.writestr(undated, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def load_study(path: FilePath) -> Study:
    """Open a `.riskcore` model file."""
    return study_from_bytes(load(path))


def study_from_bytes(data: bytes) -> Study:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_UNZIPPED_BYTES:
                raise InputError(
                    _DAMAGED.format(f"it unzips to more than {MOST_UNZIPPED_BYTES >> 20} MB")
                )
            manifest = json.loads(read_entry(archive, "manifest.json"))
            if manifest["format"] > FORMAT:
                raise InputError(
                    "This model file was saved by a newer version of riskcore. Upgrade riskcore to open it."
                )
            count = min(manifest["arrays"], len(archive.infolist()))
            names = ["study.json", *(f"arrays/{index}.npy" for index in range(count))]
            contents = [read_entry(archive, name) for name in names]
            if manifest["format"] != FORMAT or manifest["sha256"] != _digest(contents):
                raise InputError(_DAMAGED.format("it was edited or damaged after it was saved"))
    except InputError:
        raise
    except Exception:  # zipfile, zlib and json raise many kinds
        raise InputError(
            _DAMAGED.format("it is damaged, cut short, or another kind of file")
        ) from None
    try:
        study = _SCHEMA.validate_json(
            contents[0], context=[read_array(entry) for entry in contents[1:]]
        )
        _check(study)
    except Exception:  # any failure here means that the parts do not fit together
        raise InputError(_DAMAGED.format("its parts are inconsistent")) from None
    return study


def read_entry(archive: zipfile.ZipFile, name: str) -> bytes:
    """Never unpacks more than the entry says it holds."""
    with archive.open(name) as entry:
        return entry.read(archive.getinfo(name).file_size + 1)


def read_array(content: bytes) -> NDArray[Any]:
    """Unlike `np.load`, this allocates nothing on the word of the header."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    if by_column or dtype.kind not in "fib":
        raise ValueError("an array is not plain numbers")
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape).copy()


def _digest(contents: list[bytes]) -> str:
    return hashlib.sha256(
        b"".join(hashlib.sha256(content).digest() for content in contents)
    ).hexdigest()


def _check(study: Study) -> None:
    """That the parts belong together, ending with a trial prediction."""
    models = study.models
    axis = study.question.axis
    validation = study.validation
    encoding = study.cohort.profile.encoding
    modules = models.modular.modules
    by_model = [set(study.gates), *(set(each.models) for each in validation.performances)]
    by_horizon = [
        study.cohort.rates,
        validation.performances,
        models.regression.shifts,
        study.summaries.nodes,
    ]
    consistent = (
        models.tops.horizons == models.modular.horizons == axis
        and models.tops.encoding == models.regression.encoding == encoding
        and set(encoding.names) <= set(study.cohort.columns)
        and all(each == set(MODELS) for each in by_model)
        and all(len(each) == len(axis) for each in (*by_horizon, *study.recalibration.values()))
        and [len(nodes) for nodes in study.summaries.nodes]
        == [len(trees[0].nodes) for trees in models.tops.trees]
        and len(study.summaries.conflicts) == len(modules)
        and len(validation.recurrence) == sum(len(module.conditions) for module in modules)
        and all(
            0 <= curve.row < len(models.modular.rows.risk) for curve in study.summaries.row_curves
        )
    )
    with np.errstate(all="raise", under="ignore"):
        risks = study.risks(pd.DataFrame([study.cohort.profile.reference()]))
        study.results(risks)
    if not consistent or not all(((risk >= 0) & (risk <= 1)).all() for risk in risks.values()):
        raise ValueError("inconsistent")
