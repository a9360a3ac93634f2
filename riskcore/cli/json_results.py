"""Results as the keys and numbers that `--json` prints."""

import math
from collections.abc import Sequence
from typing import Any

from riskcore.report.content import measures
from riskcore.report.content.parameters import sample_size
from riskcore.report.explanation import explain_all
from riskcore.study.evidence.description import Description
from riskcore.study.study import Study, Update
from riskcore.validation.estimates import Estimate
from riskcore.validation.existing_score import ScoreComparison
from riskcore.validation.performance import Performance
from riskcore.validation.planning import needed_for_precision


def number(value: float) -> float | None:
    return value if math.isfinite(value) else None


def results_json(
    result: Performance, events: int, verdict: str, warnings: list[str]
) -> dict[str, Any]:
    return {
        "patients": result.patients,
        "events": events,
        "horizon": result.horizon,
        "events_by_horizon": result.events,
        "observed_risk": number(result.rate),
        "weighted": result.weighted,
        "threshold": result.threshold,
        "verdict": verdict,
        "warnings": warnings,
        "models": _models_json(result),
    }


def _models_json(result: Performance) -> dict[str, dict[str, Any]]:
    models: dict[str, dict[str, Any]] = {}
    for name, scored in result.models.items():
        estimates = {measure: getattr(scored, measure) for measure in measures.MEASURES}
        models[name] = {measure: number(estimate.value) for measure, estimate in estimates.items()}
        intervals = {measure: [number(e.low), number(e.high)] for measure, e in estimates.items()}
        models[name] |= {"intervals": intervals, "without_risk": scored.lacking}
    return models


def _estimate_json(estimate: Estimate) -> dict[str, float | None]:
    return {part: number(getattr(estimate, part)) for part in ("value", "low", "high")}


def existing_json(comparisons: Sequence[ScoreComparison]) -> dict[str, Any]:
    found = {
        each.key: {
            "name": each.column,
            "patients": each.patients,
            "without_risk": each.lacking,
            "reversed": each.reversed,
            "auc": _estimate_json(each.auc),
            "auc_gains": {name: _estimate_json(gain) for name, gain in each.gains.items()},
            "models": _models_json(each.performance) if each.performance else {},
        }
        for each in comparisons
    }
    return {"existing": found} if found else {}


def further_json(study: Study) -> dict[str, Any]:
    content: dict[str, Any] = {"predictors": study.scorer.predictors, "warnings": []}
    if found := study.selection:
        content["selection"] = {
            "chosen": found.chosen,
            "shares": found.shares,
            "auc_by_size": {each.predictors: _estimate_json(each.auc) for each in found.sizes},
        }
    for each in explain_all(study):
        content["warnings"] += each.warnings()
        content |= each.figures()
    return content | existing_json(study.validation.existing)


def with_instability(content: dict[str, Any], study: Study) -> dict[str, Any]:
    """Adds to each model of `results_json`. Without resamples, its figures are null."""
    found = study.instability.models if study.instability else {}
    models = {}
    for key, each in content["models"].items():
        change, crossed = (found[key].change, found[key].crossed) if key in found else (None, None)
        models[key] = each | {"instability": change, "decisions_changed": crossed}
    refits = study.instability.refits if study.instability else 0
    return content | {"models": models, "refits": refits}


def size_json(study: Study) -> dict[str, Any]:
    size = sample_size(study)
    enough = size.grade == "enough"
    return {"sample_size": {"parameters": size.parameters, "needed": size.needed, "enough": enough}}


def precision_json(result: Performance, model: str) -> dict[str, Any]:
    patients = result.with_a_risk(model)
    criteria = needed_for_precision(result.models[model], patients)
    needed = max(criteria.values(), default=None)
    enough = bool(needed and patients >= needed)
    return {"sample_size": {"needed": needed, "enough": enough, "criteria": criteria}}


def competing_json(description: Description) -> dict[str, Any]:
    if (found := description.competition) is None:
        return {}
    return {"competing_events": found.events, "risk_if_censored": found.if_censored[0]}


def gate_json(study: Study) -> dict[str, Any]:
    plan = study.gate.plan
    return {
        "deciding": study.chosen,
        "approved": plan.approved,
        "patients_to_approve": plan.patients_to_approve,
    }


def update_json(
    old: Study, new: Study, update: Update | None, pauses: tuple[bool, bool]
) -> dict[str, Any]:
    if update is None:  # only the threshold is new
        then, coming = ({"threshold": x.gate.plan.threshold} | gate_json(x) for x in (old, new))
        return {"before": then, "after": coming | {"paused": any(pauses)}}
    before, after = (
        {name: number(getattr(scored, name).value) for name in measures.MEASURES}
        for scored in (update.before.models[old.chosen], update.after.models[new.chosen])
    )
    was, now = update.answering_before[old.chosen], update.answering_after[new.chosen]
    before_gate = {"deciding": old.chosen, "approved": was.approved, "referred": was.referred}
    after_gate = gate_json(new) | {"referred": now.referred, "paused": any(pauses)}
    return {"before": before | before_gate, "after": after | after_gate}
