"""What a workspace stores of single patients: held-out risks, and those of a recalibration."""

import io
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcore.models.registry import MODELS
from riskcore.stats.outcome import TimeToEvent, outcome_of
from riskcore.stats.sampling import Sampling
from riskcore.study.training.train import HeldOut
from riskcore.study.updating.recalibration import Patients


def held_out_to_bytes(held_out: HeldOut) -> bytes:
    """Writes one `.npy` record a patient: their line, and each model's risk at each horizon."""
    kin = {} if held_out.kin is None else {"kin": held_out.kin}
    parts = {"line": held_out.lines} | kin | held_out.risks
    layout = [(name, part.dtype, part.shape[1:]) for name, part in parts.items()]
    records = np.empty(len(held_out.lines), layout)
    for name, part in parts.items():
        records[name] = part
    np.save(buffer := io.BytesIO(), records, allow_pickle=False)
    return buffer.getvalue()


def held_out_from_bytes(content: bytes) -> HeldOut:
    """Reads what `held_out_to_bytes` wrote."""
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
    """Reads what `patients_to_bytes` wrote."""
    frame = pd.read_parquet(io.BytesIO(content))

    def part(prefix: str) -> pd.DataFrame:
        names = {n: n.removeprefix(prefix) for n in frame.columns if n.startswith(prefix)}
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


def read_array(content: bytes) -> NDArray[Any]:
    """Reads a `.npy` array. Unlike `np.load`, it allocates nothing on the word of the header."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    if by_column or dtype.hasobject:
        raise ValueError("an array is not plain numbers")
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape).copy()
