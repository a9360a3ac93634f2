"""One patient's risks, and why. Nothing here is stored, and nothing changes the gate."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.encoding import Category, Number
from riskcore.cohort.values import level_text, match_levels, number_text
from riskcore.models.modular.predictor import unsupported_note
from riskcore.study.fitted import Risks
from riskcore.study.study import Study
from riskcore.validation.curves import Band

Value = float | str | None  # None is "not measured". An input that is absent was not entered.

_ORDERS = 8  # random orders of the inputs, each also taken backward


@dataclass(frozen=True)
class Assessment:
    entered: dict[str, Value]
    assumed: int  # inputs that were not entered, and so took the reference patient's value
    risks: Risks  # for each model, one risk a horizon
    reference_risk: float
    decision: str
    reason: str
    outputs: tuple[bool, ...]  # of the modules
    row: int  # −1 if no training patient had these outputs
    leaf: int
    similar: Band | None  # held-out patients with a similar risk
    disagreement: bool
    contributions: dict[str, float]  # to the chosen model's risk; the largest first
    warnings: tuple[str, ...]


def _varied(
    study: Study, entered: Mapping[str, Value], varied: Mapping[str, list[Value]], rows: int
) -> pd.DataFrame:
    """Copies of one patient, but for the `varied` columns."""
    columns = {}
    for predictor in study.cohort.profile.encoding.predictors:
        name = predictor.name
        values = varied[name] if name in varied else [entered.get(name, predictor.typical)] * rows
        columns[name] = np.array(values, dtype=float if isinstance(predictor, Number) else object)
    return pd.DataFrame(columns, copy=False)


def assess_patient(study: Study, entered: Mapping[str, Value], paused: bool = False) -> Assessment:
    frame = _varied(study, entered, {}, 1)
    modular = study.models.modular
    tops = study.models.tops
    risks = {name: risk[0] for name, risk in study.risks(frame).items()}
    primary = np.array([risk[0] for risk in risks.values()])
    plan = study.gate.plan
    risk = risks[study.chosen][:1]
    decision, reason = plan.decide(risk, paused)
    curves = None if study.recalibration else study.performance.models[study.chosen].curves
    similar = [band for band in curves.bands if band.start <= risk[0]][-1] if curves else None
    states = modular.states(frame)[0]
    pairs = list(zip(modular.functions, states, strict=True))
    guessed = [unsupported_note(f.module.name, 1) for f, state in pairs if not f.supported[state]]
    reference_risk, contributions = _shapley(study, entered)
    straddles = primary.min() < plan.threshold <= primary.max()
    outputs = tuple(bool(f.output[state]) for f, state in pairs)
    return Assessment(
        entered=dict(entered),
        assumed=frame.shape[1] - len(entered),
        risks=risks,
        reference_risk=reference_risk,
        decision=str(decision[0]),
        reason=str(reason[0]),
        outputs=outputs,
        row=int(modular.rows.find(np.array([outputs], dtype=bool))[0]),
        leaf=int(tops.trees[0][0].leaf_of(frame, tops.encoding)[0]),
        similar=similar,
        disagreement=bool(straddles or np.ptp(primary) > max(0.05, 0.5 * primary.max())),
        contributions=contributions,
        warnings=(*_unfamiliar(study, entered), *guessed),
    )


def _unfamiliar(study: Study, entered: Mapping[str, Value]) -> list[str]:
    warnings = []
    for name, value in entered.items():
        predictor = study.cohort.profile.encoding[name]
        label = study.cohort.label(name)
        if value is None:
            if not predictor.has_missing:
                warnings.append(
                    f"The models learnt nothing about “{label}” being unmeasured, so they take a "
                    "typical value."
                )
            elif study.validation.without_missingness:
                warnings.append(
                    "Part of this risk comes from which tests were not done. That holds only where "
                    "tests are skipped for the same reasons as in the training patients."
                )
        elif isinstance(predictor, Category):
            if match_levels(pd.Series([value]), predictor.levels)[0] == len(predictor.levels):
                warnings.append(
                    f"This level of “{label}” was rare or unseen in training, so it has no effect of its own."
                )
        elif not predictor.knots[0] <= float(value) <= predictor.knots[-1]:
            low = number_text(predictor.knots[0])
            high = number_text(predictor.knots[-1])
            warnings.append(
                f"“{label}” is outside the training range, {low} to {high}, which held all but the "
                "most extreme patients. ToPs and regression treat it as the nearest end of that range."
            )
    return list(dict.fromkeys(warnings))


def _shapley(study: Study, entered: Mapping[str, Value]) -> tuple[float, dict[str, float]]:
    """Moves from the reference patient to this one, an input at a time, in seeded orders."""
    reference = study.cohort.profile.reference()
    changed = sorted(name for name, value in entered.items() if value != reference[name])
    random = np.random.default_rng(study.settings.seed)
    turn = np.array([random.permutation(len(changed)) for _ in range(_ORDERS)])
    turn = np.vstack([turn, len(changed) - 1 - turn])
    moved = (turn[:, None, :] < np.arange(len(changed) + 1)[:, None]).reshape(
        len(turn) * (len(changed) + 1), -1
    )
    varied = {
        name: [entered[name] if done else reference[name] for done in moved[:, i]]
        for i, name in enumerate(changed)
    }
    risk = study.risk(study.chosen, _varied(study, {}, varied, len(moved)))[:, 0].reshape(
        len(turn), -1
    )
    shares = np.take_along_axis(np.diff(risk, axis=1), turn, axis=1).mean(axis=0)
    return float(risk[0, 0]), {
        changed[i]: float(shares[i]) for i in np.argsort(-np.abs(shares), kind="stable")
    }


def sweep(
    study: Study, entered: Mapping[str, Value], name: str
) -> tuple[list[Value], dict[str, Floats]]:
    """Each model's risk at the primary horizon, as one input runs over its range or its levels."""
    predictor = study.cohort.profile.encoding[name]
    values: list[Value]
    if isinstance(predictor, Category):
        values = list(predictor.levels)
    elif len(predictor.knots) <= 2:
        values = list(predictor.knots)
    else:
        values = np.union1d(
            np.linspace(predictor.knots[0], predictor.knots[-1], 120), predictor.knots
        ).tolist()
    risks = study.risks(_varied(study, entered, {name: values}, len(values)))
    return values, {model: risk[:, 0] for model, risk in risks.items()}


def values_in_row(study: Study, cohort: Cohort, row: int) -> dict[str, Value]:
    """Of a row of the file, counted from 0."""
    values: dict[str, Value] = {}
    for predictor in study.cohort.profile.encoding.predictors:
        cell = cohort.table.frame[predictor.name].iloc[row]
        values[predictor.name] = (
            None
            if pd.isna(cell)
            else float(cell)
            if isinstance(predictor, Number)
            else level_text(cell)
        )
    return values
