"""One patient's risks, and why. Nothing here is stored, and nothing changes the gate."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from riskcore.arrays import Floats, Ints
from riskcore.inputs.table import Added, Table, apply_schema
from riskcore.models.encoding import Category, Number
from riskcore.models.protocol import Risks
from riskcore.notices import Notice
from riskcore.sources.cells import Cells, Column
from riskcore.sources.files import cells_of
from riskcore.study.form_inputs import (
    Value,
    as_value,
    form_inputs,
    formulas_of,
    typical_values,
    worked_out,
)
from riskcore.study.study import Study
from riskcore.validation.calibration import CalibrationCurve
from riskcore.validation.curves import Band

Memory = dict[tuple[str, Value], tuple[Column, Added]]

_ORDERS = 8  # random orders of the inputs, each also taken backward


@dataclass(frozen=True)
class Assessment:
    entered: dict[str, Value]
    stand_ins: dict[str, Value]  # for the predictors that were not entered
    inputs: int  # of the form
    assumed: int  # inputs that were not entered, and so took the reference patient's value
    risks: Risks  # for each model, one risk a horizon
    reference_risk: float
    decision: str
    reason: str
    could_move: Floats | None  # where 95% of the refits would put the deciding risk
    disagreement: bool
    contributions: dict[str, float]  # to the chosen model's risk; the largest first
    warnings: tuple[Notice, ...]
    competing: float | None  # the risk of a competing event by the primary horizon
    values: pd.DataFrame = field(compare=False)  # a row of the predictors, as the models took them


def varied_patients(
    study: Study, entered: Mapping[str, Value], varied: Mapping[str, list[Value]], rows: int
) -> pd.DataFrame:
    """Copies of one patient, but for the `varied` columns."""
    columns = {}
    for predictor in study.description.profile.encoding.predictors:
        name = predictor.name
        values = varied[name] if name in varied else [entered.get(name, predictor.typical)] * rows
        columns[name] = np.array(values, dtype=float if isinstance(predictor, Number) else object)
    return pd.DataFrame(columns, copy=False)


def _as_table(study: Study, entered: Mapping[str, Value], memory: Memory) -> Table:
    """Converts a patient as a file's row would be, but only the values that are not in `memory`."""
    values = {**study.description.profile.reference(), **entered}
    # Where the formula can run, it runs again here, for what it has to say about this patient.
    behind = study.scorer.behind
    again = [name for name, sources in behind.items() if entered.keys() >= set(sources)]
    wanted = {name: (name, value) for name, value in values.items() if name not in again}
    if new := [name for name, cell in wanted.items() if cell not in memory]:
        cells = cells_of(pd.DataFrame({name: [values[name]] for name in new}), converted=True)
        table = apply_schema(study.schema, cells)
        for name in new:
            marks = [mark for mark in table.marks if mark.input.name == name]
            converted = table.inputs[name], table.times.get(name, table.frame[name]), marks
            memory[wanted[name]] = table.sources[name], converted
    sources = {name: memory[cell][0] for name, cell in wanted.items()}
    cells = Cells(list(sources.values()), np.array([1]), converted=True)
    empty = Table(cells, sources, pd.DataFrame(index=range(1)))
    return empty.with_values(memory[cell][1] for cell in wanted.values())


def assess_patient(
    study: Study, entered: Mapping[str, Value], paused: bool = False, memory: Memory | None = None
) -> Assessment:
    """Scores one patient. A `memory` that is kept for one study makes the next patient quicker."""
    partly = worked_out(study, entered, partly=True)
    known = {**partly, **entered}
    table = _as_table(study, known, {} if memory is None else memory)
    assumed = [name for name in study.scorer.predictors if name not in entered]
    scores = study.scorer.score_converted(table, paused, assumed)
    frame = scores.values
    risks = {name: risk[0] for name, risk in scores.risks.items()}
    primary = np.array([risk[0] for risk in risks.values() if not np.isnan(risk[0])] or [0.0])
    given = study.deciding.is_given
    reference_risk, contributions = (np.nan, {}) if given else _shapley(study, known)
    straddles = primary.min() < study.gate.plan.threshold <= primary.max()
    notes = scores.notes.get(0, [])
    codes = ("outside", "never_missing", "unsupported_state")
    others = [notice for notice in scores.notices if notice.code in codes]
    if study.training and study.validation.without_missingness and None in entered.values():
        others.append(Notice("risk_from_missingness"))
    inputs = form_inputs(study)
    reference = {**study.description.profile.reference(), **partly}
    return Assessment(
        entered=dict(entered),
        stand_ins={name: value for name, value in reference.items() if name not in entered},
        inputs=len(inputs),
        assumed=sum(name not in entered for name in inputs),
        risks=risks,
        reference_risk=reference_risk,
        decision=str(scores.decision[0]),
        reason=str(scores.reason[0]),
        could_move=_could_move(study, frame),
        disagreement=bool(straddles or np.ptp(primary) > max(0.05, 0.5 * primary.max())),
        contributions=contributions,
        warnings=(*notes, *others),
        competing=_competing(study, frame, risks[study.chosen][0]),
        values=frame,
    )


def _competing(study: Study, frame: pd.DataFrame, risk: float) -> float | None:
    """Taking it as a share of those without the event keeps the two risks within 100%."""
    for model in () if np.isnan(risk) else study.models.values():
        if (share := model.competing_share(frame)) is not None:
            return float(share[0, 0] * (1 - risk))
    return None


def _could_move(study: Study, frame: pd.DataFrame) -> Floats | None:
    """The refits are of the model as it was trained, so their range is then recalibrated as a risk is."""
    key = study.chosen
    if study.deciding.is_given or not study.instability:
        return None
    trained = study.models[key].predict(frame)
    encoding = study.description.profile.encoding
    ends = study.instability.models[key].interval(encoding, frame, trained[0, 0])
    return study.scorer.recalibrated(key, np.tile(ends[:, None], trained.shape[1]))[:, 0]


def similar_patients(study: Study, risk: float) -> Band | None:
    """The held-out patients to whom the deciding model gave about this risk."""
    present = study.present_performance
    curves = present.models[study.chosen].curves if present else None
    bands = [band for band in curves.bands if band.start <= risk] if curves else []
    return bands[-1] if bands else None


def _calibration(study: Study) -> CalibrationCurve | None:
    present = study.present_performance
    curves = present.models[study.chosen].curves if present else None
    return curves.calibration if curves and not study.deciding.few_risks else None


def rate_at(study: Study, risk: float) -> tuple[float, float] | None:
    """The 95% interval of the event rate among held-out patients who were given just this risk."""
    curve = _calibration(study)
    if curve is None or not curve.predicted[0] <= risk <= curve.predicted[-1]:
        return None
    low, high = (float(np.interp(risk, curve.predicted, end)) for end in (curve.low, curve.high))
    return low, high


def risk_range(study: Study, patient: Assessment) -> tuple[float, float] | None:
    """Where refits would put the risk or, if none were made, the event rate of patients who were given it."""
    if patient.could_move is not None:
        return float(patient.could_move[0]), float(patient.could_move[1])
    risk = patient.risks[study.chosen][0]
    band = similar_patients(study, risk)
    if _calibration(study) or band is None or np.isnan(band.observed):
        return rate_at(study, risk)
    return band.low, band.high


def turns(study: Study) -> Ints:
    """Each predictor's turn in some seeded orders, one line an order. A calculator takes the same."""
    random = np.random.default_rng(study.settings.seed)
    forward = np.array([random.permutation(len(study.scorer.predictors)) for _ in range(_ORDERS)])
    return np.vstack([forward, forward.max() - forward])


def _shapley(study: Study, entered: Mapping[str, Value]) -> tuple[float, dict[str, float]]:
    """Moves from the reference patient to this one, an input at a time, in seeded orders."""
    reference = study.description.profile.reference()
    changed = sorted(name for name, value in entered.items() if value != reference.get(name, value))
    places = list(map(study.scorer.predictors.index, changed))
    turn = turns(study)[:, places].argsort(axis=1).argsort(axis=1)
    steps = len(changed) + 1
    moved = (turn[:, None, :] < np.arange(steps)[:, None]).reshape(len(turn) * steps, -1)
    varied = {
        name: [entered[name] if done else reference[name] for done in moved[:, i]]
        for i, name in enumerate(changed)
    }
    patients = varied_patients(study, {}, varied, len(moved))
    risk = study.scorer.risk(study.chosen, patients)[:, 0].reshape(len(turn), -1)
    shares = np.take_along_axis(np.diff(risk, axis=1), turn, axis=1).mean(axis=0)
    largest_first = np.argsort(-np.abs(shares), kind="stable")
    return float(risk[0, 0]), {changed[i]: float(shares[i]) for i in largest_first}


def sweep(
    study: Study, entered: Mapping[str, Value], name: str
) -> tuple[list[Value], dict[str, Floats]]:
    """Each model's risk at the primary horizon, as one input runs over its range or its levels."""
    values: list[Value]
    if name not in study.scorer.predictors:
        input = study.schema[name]
        low, high = input.usual or (0, 0)
        values = [*(input.levels or input.grades or np.linspace(low, high, 120).tolist())]
    elif isinstance(predictor := study.description.profile.encoding[name], Category):
        values = list(predictor.levels)
    elif len(predictor.knots) <= 2:
        values = list(predictor.knots)
    else:
        knots = predictor.knots
        values = np.union1d(np.linspace(knots[0], knots[-1], 120), knots).tolist()
    entered = {**worked_out(study, entered, partly=True), **entered}
    patients = varied_patients(study, entered, following(study, entered, name, values), len(values))
    return values, {model: study.scorer.risk(model, patients)[:, 0] for model in study.models}


def following(
    study: Study, entered: Mapping[str, Value], name: str, values: list[Value]
) -> dict[str, list[Value]]:
    """One input's values, with those of the predictors that are worked out from it."""
    sources = {n: each for n, each in study.scorer.behind.items() if name in each}
    known = {**typical_values(study), **entered} if sources else {}
    moving = [n for n, each in sources.items() if set(each) <= set(known)]
    as_entered = ({**known, name: each} for each in values)
    return {name: values} | (formulas_of(study, moving, pd.DataFrame(as_entered)) if moving else {})


def values_in_row(study: Study, table: Table, row: int) -> dict[str, Value]:
    """Gives the form's inputs in a row of a table, counted from 0."""
    names = form_inputs(study)
    names = names if set(names) <= set(table.frame) else study.scorer.predictors
    dates = {name: table.times[name].take(np.array([row])) for name in names if name in table.times}
    values = {name: as_value(table.frame[name].iloc[row]) for name in names}
    return values | {name: as_value(time.texts()[0]) for name, time in dates.items()}
