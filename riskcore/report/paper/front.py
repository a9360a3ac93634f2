"""The first page: the question, the model to use, its most independent result, and what drives the risk."""

from collections.abc import Sequence
from dataclasses import replace

from riskcore.messages.notices import all_worded, worded
from riskcore.notices import Notice
from riskcore.report import disclosure
from riskcore.report.blocks import Block, Items, Text, headed, percent
from riskcore.report.charts.performance import calibration_chart
from riskcore.report.content import gate, influence, instability, methods, performance, preparation
from riskcore.report.content.cautions import cautions
from riskcore.report.content.conclusion import faults_elsewhere, verdict_of
from riskcore.report.content.origin import how_tested
from riskcore.report.content.performance import short
from riskcore.report.content.threshold import threshold_in_words
from riskcore.report.paper import evidence
from riskcore.report.paper.accounts import account_of
from riskcore.report.paper.evidence import Evidence
from riskcore.report.paper.numbering import Numbering, cite
from riskcore.study.study import Study
from riskcore.validation.subgroups import Breakdown, pool_sites
from riskcore.validation.verdict import judge_chosen

WARNINGS_IN_FRONT = 5
_HEIGHT = 360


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
    account = account_of(study)
    outcome = study.question.describe(study.question.axis[0])
    found = beside_the_verdict(study)
    if (more := len(found) - WARNINGS_IN_FRONT) > 0:
        found = [*found[:WARNINGS_IN_FRONT], f"{more} more are in Appendix B."]
    result, figure = _result(study, number)
    drivers, bars = _drivers(study, number)
    abstract = [Text(each) for each in study.manuscript.paragraphs("abstract")]
    small = [methods.INTENDED_USE, methods.NOT_A_DEVICE, *disclosure.in_brief(study.rounding)]
    return [
        Text(f"How well can the risk of {outcome} be predicted? {account.aim()}"),
        Text(f"{account.recommendation()} {result}".strip(), "lead"),
        Items([*drivers, _of_the_threshold(study), *_of_the_choice(study), *_of_its_use(study)]),
        *preparation.when_it_applies(study),
        *figure,
        *bars,
        Items(found, "warning"),
        Text(" ".join(small), "small"),
        *headed("Abstract", abstract),
    ]


def validation_in_brief(study: Study) -> list[str]:
    """The deciding model's most independent result, for where the report is not at hand."""
    if not (tests := evidence.ranked(study)):
        return []
    said = _later_first(study, _at_sites(study, "")) or _in_words(study, tests[0], "")
    return [said, *account_of(study).provisos(), *_of_its_use(study)]


def _drivers(study: Study, number: Numbering) -> tuple[list[str], list[Block]]:
    if not (said := influence.in_words(study)):
        return [], []
    bars = number(evidence.of_own_cohort(study), [replace(influence.chart(study), height=_HEIGHT)])
    return [f"{said.removesuffix('.')}{cite(bars)}."], bars


def _result(study: Study, number: Numbering) -> tuple[str, list[Block]]:
    if not (tests := evidence.ranked(study)):
        return "", []
    first = tests[0]
    if (sites := study.sites) and _at_sites(study, ""):
        return _across_sites(study, sites, number)
    # Format 1 kept no curves of the later patients.
    drawn = next((each for each in tests if each.performance.models[study.chosen].curves), None)
    figure = []
    if drawn:
        chart = calibration_chart(drawn.of_one_model(study.chosen))
        title = f"Calibration of {study.deciding.in_a_sentence}"
        figure = number(drawn.scope(study), [replace(chart, title=title, height=_HEIGHT)])
    return _in_words(study, first, cite(figure) if drawn is first else ""), figure


def _in_words(study: Study, test: Evidence, figure: str) -> str:
    result = test.performance
    scored = result.models[study.chosen]
    if not scored.auc.estimable:
        return f"{test.where}, it cannot be judged: {scored.auc.reason}."
    by = " by then" if result.horizon else ""
    text = (
        f"{test.where} ({result.patients:,} {study.description.unit}, {result.events:,} with the event{by}), "
        f"its AUC is {scored.auc.text(2)}, its ratio of observed to expected events "
        f"{short(scored.oe_ratio)}, and its calibration slope {short(scored.calibration_slope)}{figure}."
    )
    if scored.lacking:
        text += " These leave out the patients to whom it gives no risk."
    return " ".join([text, *_faults(study, test)])


def _faults(study: Study, test: Evidence) -> list[str]:
    """A failure on the later patients is left to the verdict or the warnings, which say what to do."""
    if test.is_later and any(
        each.code.endswith("_later") for each in faults_elsewhere(study, study.chosen)
    ):
        return []
    first, *faults = judge_chosen(test.performance, study.chosen).notices
    at = threshold_in_words(study, test.performance.threshold)
    failures = {
        "no_better_decisions": f"It gives no better decisions than flagging everybody or nobody, at {at}.",
        "no_better_than_chance": "It does not rank patients clearly better than chance.",
    }
    return [*filter(None, [failures.get(first.code)]), *all_worded(faults)]


def _across_sites(study: Study, sites: Breakdown, number: Numbering) -> tuple[str, list[Block]]:
    chart = performance.sites_chart(sites, "auc", [study.chosen])
    chart = replace(chart, wide=False, height=max(_HEIGHT, 110 + 16 * len(sites.parts)))
    scope = f"{evidence.of_training(study)} The sites were {how_tested(study).each_site}."
    figure = number(scope, [chart])
    return _later_first(study, _at_sites(study, cite(figure))), figure


def _later_first(study: Study, at_sites: str) -> str:
    """Pooling the sites mixes the years, so the later patients come before it."""
    first = evidence.ranked(study)[0]
    if at_sites and first.is_later:
        return f"{_in_words(study, first, '')} {at_sites}"
    return at_sites


def _at_sites(study: Study, figure: str) -> str:
    """The result at sites that were left out in turn, unless there is none or an external cohort leads."""
    if not (sites := study.sites) or evidence.ranked(study)[0].external:
        return ""
    auc, ratio = (pool_sites(sites, study.chosen, each) for each in ("auc", "oe_ratio"))
    if not auc.mean.estimable:
        return ""
    further = auc.new_site
    text = (
        f"At {len(sites.parts)} sites, {how_tested(study).each_site}, its pooled AUC is {auc.mean.text(2)}{figure}, "
        f"and its ratio of observed to expected events {short(ratio.mean)}."
    )
    likely = f" At a further site, expect an AUC from {further.low:.2f} to {further.high:.2f}."
    return text + (likely if further.estimable else "")


def _of_the_threshold(study: Study) -> str:
    said = f"The threshold in use is {threshold_in_words(study)}."
    test = evidence.at_the_threshold(study)
    if test is None or (scored := test.performance.models[study.chosen]).lacking:
        return said
    flag_all = test.performance.flag_all
    rule = "everybody" if flag_all > 0 else "nobody"
    return (
        f"{said} {test.where}, the net benefit at it is {short(scored.net_benefit, 3)}, "
        f"against {max(flag_all, 0):.3f} for flagging {rule}."
    )


def _of_the_choice(study: Study) -> list[str]:
    said = account_of(study).verdict()
    for test in evidence.ranked(study)[:1]:
        clear = (each for each in evidence.ahead(study, test) if each.auc.low > 0)
        said += (evidence.ahead_in_words(test, each) for each in clear)
    return list(filter(None, said))


def _of_its_use(study: Study) -> list[str]:
    said = []
    if study.recalibration and study.update and study.recalibrated_on:
        now = study.update.after.models[study.chosen]
        said.append(
            f"The risks now in use are recalibrated on {worded(study.recalibrated_on)}. There, held out, the ratio "
            f"is {short(now.oe_ratio)} and the slope {short(now.calibration_slope)}."
        )
    said.append(instability.in_words(study))
    if study.gate.plan.approved and study.gate.replay:
        share = percent(study.gate.replay.close_calls)
        said.append(f"The gate refers {share} of patients as close calls.")
    elif evidence.ranked(study):
        said.append(gate.approval_in_words(study))
    return list(filter(None, said))
