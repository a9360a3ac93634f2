"""One patient: the risk, the decision, and why."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from riskcore.messages.notices import REASONS, worded
from riskcore.models.registry import MODELS
from riskcore.report.blocks import (
    Block,
    Items,
    Listing,
    Text,
    in_people,
    percent,
    said_in,
    with_interval,
)
from riskcore.report.charts import models as charts
from riskcore.report.charts.chart import Chart
from riskcore.report.charts.models import value_text
from riskcore.report.content import instability
from riskcore.report.content.form import brief
from riskcore.report.content.origin import origin_of
from riskcore.report.content.threshold import threshold_in_words
from riskcore.report.explanation import explain
from riskcore.study.form_inputs import form_inputs
from riskcore.study.open_inputs import OpenInput
from riskcore.study.study import Study
from riskcore.study.whatif import Assessment, rate_at, risk_range, similar_patients

MOST_CONTRIBUTIONS = 8
_OPEN_WITH_RISKS = 3
_OPEN_BY_NAME = 8
NO_TREATMENT_EFFECT = (
    "A difference is an association. It does not say what a treatment that changed the input "
    "would do."
)


def decided(study: Study, decision: str, reason: str) -> str:
    """Says a patient's decision, and its reason."""
    threshold = threshold_in_words(study)
    if decision != "refer":
        side = (
            "Flag: the risk is at or above" if decision == "flag" else "No flag: the risk is below"
        )
        return f"{side} the threshold of {threshold}."
    if reason == "not_approved" and not study.has_met_patients:
        return "Refer to a clinician: no local patients have approved this model yet."
    text = f"Refer to a clinician: {REASONS[reason]}."
    if reason == "close_call":
        low, high = study.gate.plan.close_calls
        text += (
            f" The threshold is {threshold}, and risks from {low:.1%} to {high:.1%} are referred."
        )
    return text


def compared_with(study: Study) -> str:
    """Names the patients whose event rate stands beside a risk."""
    present = study.present_performance
    if not study.recalibration:
        cohort = "the whole population" if study.question.is_sampled else "the whole cohort"
    elif present and present.weighted:
        cohort = "the population that it was recalibrated to"
    else:
        cohort = "the cohort that it was recalibrated on" if study.update else "the training cohort"
    return origin_of(study).patients or cohort


def _warnings(study: Study, patient: Assessment) -> list[str]:
    notices = (replace(each, count=0) if each.column else each for each in patient.warnings)
    return [worded(study.labels.notice(each)) for each in notices]


def _cause_of_referral(study: Study, patient: Assessment) -> str:
    """The first of a patient's notes is why their inputs cannot be relied on."""
    if patient.reason != "check_input" or not patient.warnings:
        return ""
    first, said = patient.warnings[0], _warnings(study, patient)[0]
    if first.code != "mostly_empty":
        return said
    empty, inputs = (int(str(first.values[name])) for name in ("empty", "inputs"))
    return f"{said} Enter at least {empty - inputs // 2} more."


def verdict(study: Study, patient: Assessment) -> list[Block]:
    """A patient's risk, and the decision with its reason."""
    outcome = study.question.describe(study.question.axis[0])
    risk = patient.risks[study.chosen][0]
    lead = f"No risk of {outcome} can be given."
    if not np.isnan(risk):
        theirs, *overall = in_people(risk, *study.rates[:1])
        beside = "".join(f" In {compared_with(study)} it was {each}." for each in overall)
        whom = "patients like this" if patient.entered else "typical patients"
        lead = f"Risk of {outcome}: {theirs} {whom}.{beside}"
    decision = (
        f"{decided(study, patient.decision, patient.reason)} {_cause_of_referral(study, patient)}"
    )
    return [Text(lead, "lead"), Text(decision.strip(), "note")]


def to_bear_in_mind(study: Study, patient: Assessment) -> tuple[Items, Text]:
    """The warnings that the decision does not give, and how many inputs were assumed."""
    warnings = _warnings(study, patient)[bool(_cause_of_referral(study, patient)) :]
    assumed = "Every input was entered."
    if patient.assumed:
        assumed = f"{patient.assumed} of {patient.inputs} inputs were not entered, and are assumed to be typical."
    if unmeasured := sum(patient.entered.get(name, 0) is None for name in form_inputs(study)):
        assumed += f" Marked as not measured: {unmeasured}."
    if patient.disagreement and patient.entered:
        assumed += " The models disagree about this patient, so treat the risk as uncertain."
    return Items(warnings, "warning"), Text(assumed, "small")


def headline(study: Study, patient: Assessment) -> list[Block]:
    """A patient's risk and decision, with what to bear in mind."""
    return [
        *verdict(study, patient),
        *range_in_words(study, patient),
        *to_bear_in_mind(study, patient),
    ]


def range_in_words(study: Study, patient: Assessment) -> list[Block]:
    """Says what `risk_range` is."""
    risk = patient.risks[study.chosen][0]
    if np.isnan(risk):
        return []
    if patient.could_move is not None:
        return [Text(said_in(instability.of_patient(study, patient)), "small")]
    if (ends := risk_range(study, patient)) is None:
        text = "Too few patients were given such a risk to say how well it comes true."
        return [Text(text, "small")] if similar_patients(study, risk) else []
    whom = "this risk"
    if not rate_at(study, risk) and (band := similar_patients(study, risk)):
        whom = f"a risk from {percent(band.start)} to {percent(band.end)}"
    span = f"{percent(ends[0])} to {percent(ends[1])}"
    return [
        Text(
            f"Range: when tested, patients given {whom} had the event at a rate of {span} (95% interval).",
            "small",
        )
    ]


def could_change(study: Study, patient: Assessment, found: list[OpenInput]) -> list[Block]:
    """Says which inputs that were not entered could change the decision."""
    if not found:
        text = "No one input that is left would change the decision, at any of its usual values."
        return [] if patient.reason == "check_input" else [Text(text)]
    named = [
        f"{study.labels(each.name)} (risk {percent(each.lowest)} to {percent(each.highest)})"
        for each in found[:_OPEN_WITH_RISKS]
    ]
    named += [study.labels(each.name) for each in found[_OPEN_WITH_RISKS:_OPEN_BY_NAME]]
    more = f" and {len(found) - _OPEN_BY_NAME} more" if found[_OPEN_BY_NAME:] else ""
    return [Text(f"Not entered, and could change the decision: {', '.join(named)}{more}.")]


def three_ways(study: Study, events: object, others: object, neither: object) -> str:
    """Says how 100 patients divide between the event, a competing one and neither."""
    question = study.question
    return (
        f"In 100: {events} with {question.describe(question.axis[0])}, {others} with the competing event first "
        f"({question.competing_in_words}), and {neither} with neither. The last two figures come from a "
        "regression that was fitted in training, and are not validated."
    )


def circles(study: Study, patient: Assessment) -> Chart:
    """Draws a patient's risk, which they must have, as 100 people."""
    risk = patient.risks[study.chosen][0]
    caption = f"Filled circles: {study.question.describe(study.question.axis[0])}."
    if patient.competing is not None:
        caption = three_ways(study, *charts.in_hundred(risk, patient.competing))
    return charts.icon_array(risk, caption, patient.competing)


def over_time(study: Study, patient: Assessment) -> list[Block]:
    """Draws each model's risks at the horizons, if there are several."""
    return [charts.horizons_chart(study, patient.risks)] if study.question.horizons[1:] else []


def pictures(study: Study, patient: Assessment) -> list[Block]:
    """The pictures of a patient who has a risk."""
    has_risk = not np.isnan(patient.risks[study.chosen][0])
    return [circles(study, patient), *over_time(study, patient)] if has_risk else []


def _risk_text(risk: float) -> str:
    return "no risk" if np.isnan(risk) else f"{risk:.1%}"


def risks_table(study: Study, patient: Assessment) -> Listing:
    """Lists each model's risk for a patient."""
    question = study.question
    order = sorted(range(len(question.axis)), key=lambda index: question.axis[index] or 0)
    rows = []
    for name, risk in patient.risks.items():
        title = MODELS[name].title + (" (decides)" if name == study.chosen else "")
        risks = [_risk_text(risk[i]) for i in order]
        rows.append([title, *risks, explain(study, name).place_of(patient)])
    times = [question.axis[i] for i in order]
    columns = [f"By {question.span(time)}" if question.horizons else "Risk" for time in times]
    note = ""
    band = similar_patients(study, patient.risks[study.chosen][0])
    if band and not np.isnan(band.observed):
        note = (
            f"Among {band.patients:,} held-out patients who were given a risk from "
            f"{percent(band.start)} to {percent(band.end)}, "
            f"{with_interval(band.observed, band.low, band.high)} had the event"
        )
        present = study.present_performance
        note += ", when weighted to the population." if present and present.weighted else "."
    return Listing("Each model's risk", ["Model", *columns, "Where this patient falls"], rows, note)


def why(study: Study, patient: Assessment, most: int = MOST_CONTRIBUTIONS) -> list[Block]:
    """Explains the deciding model's risk by its own terms or, failing those, by its inputs."""
    return explain(study).terms_of(patient) or [contributions(study, patient, most)]


def contributions(study: Study, patient: Assessment, most: int) -> Block:
    if not patient.contributions:
        text = "A typical patient has every median and every commonest level."
        return Text(f"{text} Enter a value to see what it changes.", "small")
    values, inputs = patient.stand_ins | patient.entered, study.models[study.chosen].inputs
    parts = [
        (f"{study.labels(name)} = {brief(values[name])}", share)
        for name, share in patient.contributions.items()
        if share or name in inputs
    ]
    shown = dict(parts[:most])
    if rest := parts[most:]:
        shown[f"{len(rest)} more"] = sum(share for _, share in rest)
    return charts.contributions_chart(shown, patient.reference_risk, patient.risks[study.chosen][0])


def inputs_in_words(study: Study, patient: Assessment) -> Text:
    entered, assumed = (
        "; ".join(f"{study.label(name)}: {value_text(value)}" for name, value in values.items())
        for values in (patient.entered, patient.stand_ins)
    )
    return Text(f"Entered: {entered or 'nothing'}. Assumed: {assumed or 'nothing'}.", "small")


def comparison(study: Study, pinned: Assessment, now: Assessment) -> Listing:
    """Sets a pinned patient beside the present one."""

    def shown(entered: Mapping[str, float | str | None], name: str) -> str:
        return value_text(entered[name]) if name in entered else "not entered"

    rows = []
    for name in pinned.entered | now.entered:
        before, after = shown(pinned.entered, name), shown(now.entered, name)
        if before != after:
            rows.append([study.label(name), before, after])
    for name in study.models:
        risks = [_risk_text(each.risks[name][0]) for each in (pinned, now)]
        rows.append([f"Risk: {MODELS[name].title}", *risks])
    rows.append(["Decision", *(each.decision.replace("_", " ") for each in (pinned, now))])
    return Listing("Pinned against now", ["", "Pinned", "Now"], rows, NO_TREATMENT_EFFECT)
