"""The first page: the question, the model to use, and its most independent result."""

from collections.abc import Sequence
from dataclasses import replace

from riskcore.messages.notices import all_worded, paragraph, worded
from riskcore.models.registry import MODELS
from riskcore.notices import Notice
from riskcore.report import disclosure
from riskcore.report.blocks import Block, Items, Text, headed, percent
from riskcore.report.charts.performance import calibration_chart
from riskcore.report.content import (
    cohort,
    design,
    gate,
    instability,
    methods,
    performance,
    preparation,
)
from riskcore.report.content.cautions import cautions
from riskcore.report.content.conclusion import faults_elsewhere, verdict_of
from riskcore.report.paper import evidence
from riskcore.report.paper.evidence import Evidence
from riskcore.report.paper.numbering import Numbering, cite
from riskcore.study.study import Study
from riskcore.text import counted
from riskcore.validation.subgroups import Breakdown, pool_sites
from riskcore.validation.verdict import judge_chosen

WARNINGS_IN_FRONT = 5
_MOST_SITES_DRAWN = 10
_UNVALIDATED = "There has been no external validation."
_FAILURES = {
    "no_better_decisions": "It gives no better decisions than flagging everybody or nobody.",
    "no_better_than_chance": "It does not rank patients clearly better than chance.",
}
_PROVISOS = {
    "exploratory": "is exploratory",
    "off_later": "must be recalibrated first",
    "worse_later": "does worse on later patients",
}


def warnings(study: Study, said: Sequence[Notice] = ()) -> list[str]:
    """The study's own, and those of an external cohort whose result leads."""
    first = next(iter(evidence.ranked(study)), None)
    if not (first and first.external):
        return cautions(study, said=said)
    own = (each for each in first.external.warnings if each.code != "not_approved")
    theirs = all_worded(map(study.labels.notice, own))
    return [*cautions(study, said=said), *(f"“{first.external.name}”: {each}" for each in theirs)]


def beside_the_verdict(study: Study) -> list[str]:
    return warnings(study, verdict_of(study))


def blocks(study: Study, number: Numbering) -> list[Block]:
    found = beside_the_verdict(study)
    more = len(found) - WARNINGS_IN_FRONT
    result, figure = _result(study, number)
    abstract = [Text(each) for each in study.manuscript.paragraphs("abstract")]
    small = [methods.INTENDED_USE, methods.NOT_A_DEVICE, *disclosure.in_brief(study.rounding)]
    return [
        Text(_question(study)),
        Text(f"{_recommendation(study)} {result}".strip(), "lead"),
        Items([*_of_the_choice(study), *_of_its_use(study)]),
        *preparation.when_it_applies(study),
        *figure,
        Items(
            [
                *found[:WARNINGS_IN_FRONT],
                *([f"{more} more are in Appendix B."] if more > 0 else []),
            ],
            "warning",
        ),
        Text(" ".join(small), "small"),
        *headed("Abstract", abstract),
    ]


def validation_in_brief(study: Study) -> list[str]:
    """The deciding model's most independent result, for where the report is not at hand."""
    if not (tests := evidence.ranked(study)):
        return []
    said = [_later_first(study, _at_sites(study, "")) or _in_words(study, tests[0], "")]
    if study.is_trained:
        if (recommended := study.validation.verdict.recommended) is None:
            said.append("Validation recommended no new model, nor this one.")
        elif recommended != study.chosen:
            other = MODELS[recommended].in_a_sentence
            said.append(f"Validation recommended {other}, but the analyst chose this model.")
        said += [_UNVALIDATED] if not evidence.is_validated(study) else []
    return [*said, *_of_its_use(study)]


def _question(study: Study) -> str:
    question = study.question
    asked = f"How well can the risk of {question.describe(question.axis[0])} be predicted?"
    if not study.is_trained:
        return f"{asked} This report checks the published model “{study.provenance.file_name}”."
    return (
        f"{asked} We compared {counted(len(study.models), 'model')}, with "
        f"{counted(len(study.description.characteristics), 'candidate predictor')}. In the development cohort, "
        f"{cohort.events_in_words(study.description, question)}. {design.what_risks_mean(study)}"
    ).strip()


def _recommendation(study: Study) -> str:
    if not study.is_trained:
        return "" if evidence.ranked(study) else gate.approval_in_words(study)
    recommended = study.validation.verdict.recommended
    model = study.deciding.in_a_sentence
    if recommended == study.chosen:
        but = " and ".join(filter(None, (_PROVISOS.get(each.code) for each in verdict_of(study))))
        return f"The recommended model is {model}{f', which {but}' if but else ''}."
    if recommended is None:
        return f"No new model is recommended. This report describes {model}."
    other = MODELS[recommended].in_a_sentence
    return f"The recommended model is {other}, but the analyst chose {model}, which this report describes."


def _result(study: Study, number: Numbering) -> tuple[str, list[Block]]:
    if not (tests := evidence.ranked(study)):
        return "", []
    first = tests[0]
    if (sites := study.validation.sites) and _at_sites(study, ""):
        return _across_sites(study, sites, number)
    # Format 1 kept no curves of the later patients.
    drawn = next((each for each in tests if each.performance.models[study.chosen].curves), None)
    figure = []
    if drawn:
        chart = calibration_chart(drawn.of_one_model(study.chosen))
        title = f"Calibration of {study.deciding.in_a_sentence}"
        figure = number(drawn.scope(study), [replace(chart, title=title, wide=True, height=400)])
    return _in_words(study, first, cite(figure) if drawn is first else ""), figure


def _in_words(study: Study, test: Evidence, figure: str) -> str:
    result = test.performance
    scored = result.models[study.chosen]
    if not scored.auc.estimable:
        return f"{test.where}, it cannot be judged: {scored.auc.reason}."
    by = " by then" if result.horizon else ""
    return " ".join(
        [
            f"{test.where} ({result.patients:,} {study.description.unit}, {result.events:,} with the event{by}),",
            f"its AUC is {scored.auc.text(2)}, its ratio of observed to expected events",
            f"{performance.short(scored.oe_ratio)}, and its calibration slope",
            f"{performance.short(scored.calibration_slope)}{figure}.",
            *_faults(study, test),
        ]
    )


def _faults(study: Study, test: Evidence) -> list[str]:
    """A failure on the later patients is left to the verdict or the warnings, which say what to do."""
    if test.performance is study.validation.later_patients and any(
        each.code.endswith("_later") for each in faults_elsewhere(study, study.chosen)
    ):
        return []
    first, *faults = judge_chosen(test.performance, study.chosen).notices
    return [*filter(None, [_FAILURES.get(first.code)]), *all_worded(faults)]


def _across_sites(study: Study, sites: Breakdown, number: Numbering) -> tuple[str, list[Block]]:
    chart = performance.sites_chart(sites, "auc", [study.chosen])
    if len(sites.parts) > _MOST_SITES_DRAWN:
        chart = replace(chart, height=110 + 16 * len(sites.parts))
    scope = f"{evidence.of_training(study)} Each site was scored by a model built without it."
    figure = number(scope, [replace(chart, wide=True)])
    return _later_first(study, _at_sites(study, cite(figure))), figure


def _later_first(study: Study, at_sites: str) -> str:
    """Pooling the sites mixes the years, so the later patients come before it."""
    first = evidence.ranked(study)[0]
    if at_sites and first.performance is study.validation.later_patients:
        return f"{_in_words(study, first, '')} {at_sites}"
    return at_sites


def _at_sites(study: Study, figure: str) -> str:
    """The result at sites that were left out in turn, unless there is none or an external cohort leads."""
    if not (sites := study.validation.sites) or evidence.ranked(study)[0].external:
        return ""
    auc, ratio = (pool_sites(sites, study.chosen, each) for each in ("auc", "oe_ratio"))
    if not auc.mean.estimable:
        return ""
    further = auc.new_site
    text = (
        f"At {len(sites.parts)} sites, each left out in turn, its pooled AUC is {auc.mean.text(2)}{figure}, "
        f"and its ratio of observed to expected events {performance.short(ratio.mean)}."
    )
    likely = f" At a further site, expect an AUC from {further.low:.2f} to {further.high:.2f}."
    return text + (likely if further.estimable else "")


def _of_the_choice(study: Study) -> list[str]:
    said = []
    if (tests := evidence.ranked(study)) and not tests[0].performance.problem:
        result = tests[0].performance
        scored = result.models[study.chosen]
        rule = "everybody" if result.flag_all > 0 else "nobody"
        said += (
            (
                [
                    f"{tests[0].where}, its net benefit at a threshold of {100 * result.threshold:g}% is "
                    f"{performance.short(scored.net_benefit, 3)}, against "
                    f"{max(result.flag_all, 0):.3f} for flagging {rule}."
                ]
            )
            if not scored.lacking
            else []
        )
    if study.is_trained:
        unvalidated = f" {_UNVALIDATED}" if not evidence.is_validated(study) else ""
        said.append(f"The verdict: {paragraph(verdict_of(study))}{unvalidated}")
    for test in tests[:1]:
        clear = (each for each in evidence.ahead(study, test) if each.auc.low > 0)
        said += (evidence.ahead_in_words(test, each) for each in clear)
    return list(filter(None, said))


def _of_its_use(study: Study) -> list[str]:
    said = []
    if study.recalibration and study.update and study.recalibrated_on:
        now = study.update.after.models[study.chosen]
        said.append(
            f"The risks now in use are recalibrated on {worded(study.recalibrated_on)}. There, held out, the ratio "
            f"is {performance.short(now.oe_ratio)} and the slope {performance.short(now.calibration_slope)}."
        )
    said.append(instability.in_words(study))
    if study.gate.plan.approved:
        said.append(
            f"The gate refers {percent(study.gate.replay.close_calls)} of patients as close calls."
        )
    elif evidence.ranked(study):
        said.append(gate.approval_in_words(study))
    return list(filter(None, said))
