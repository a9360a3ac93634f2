"""The Results section. It is about the deciding model; the others are in an appendix."""

from dataclasses import replace

from riskcore.charts import performance as charts
from riskcore.models.registry import MODELS
from riskcore.report.content import Block, Cell, Listing, Text, headed
from riskcore.report.paper import evidence, models, participants
from riskcore.report.paper.evidence import Evidence
from riskcore.report.paper.numbering import Numbering, cite
from riskcore.report.sections import (
    instability,
    performance,
    selection,
    size,
    updates,
)
from riskcore.report.sections.performance import short
from riskcore.report.wording import paragraph
from riskcore.study.study import Study
from riskcore.validation.subgroups import pool_sites

_MOST_TESTS = 4  # in the main text, like the next
_MOST_SUBGROUP_LINES = 14
_HEIGHT = 290


def blocks(study: Study, number: Numbering) -> list[Block]:
    tests = evidence.ranked(study)
    tests = tests if len(tests) <= _MOST_TESTS else [*tests[: _MOST_TESTS - 1], tests[-1]]
    parts = {
        "Patients": participants.blocks(study, number),
        "The model": _model(study, number),
        "Performance": _performance(study, tests, number) if tests else [],
        "Subgroups": _subgroups(study, number),
        "Updating": _updating(study, number),
        "Instability": _instability(study, number),
    }
    return [block for title, part in parts.items() for block in headed(title, part)]


def _scope(study: Study) -> str:
    model = MODELS[study.chosen].title
    return f"{model}, in the patients whom each line names. Outcome: {study.question.describe(study.question.axis[0])}."


def _model(study: Study, number: Numbering) -> list[Block]:
    said, shown = models.in_brief(study)
    shown = number(evidence.of_training(study), shown)
    text = f"{said.removesuffix('.')}{cite(shown)}. Appendix A has all that is needed to compute a risk."
    return [*selection.conclusion(study), Text(text), *shown]


def _summary(study: Study, tests: list[Evidence]) -> Listing:
    key = study.chosen
    rows: list[list[Cell]] = []
    for test in tests:
        scored = test.performance.models[key]
        more = (short(each, 3) for each in (scored.scaled_brier, scored.net_benefit))
        rows.append([test.name, *performance.part_cells(test.performance, key), *more])
    if sites := study.validation.sites:
        pooled = (
            pool_sites(sites, key, each).mean for each in ("auc", "oe_ratio", "calibration_slope")
        )
        counts = study.performance.patients, study.performance.events
        rows.insert(-1, ["Sites left out in turn, pooled", *counts, *map(short, pooled), "", ""])
    thresholds = " or ".join(
        dict.fromkeys(f"{100 * each.performance.threshold:g}%" for each in tests)
    )
    note = (
        "Brackets hold 95% intervals. O/E is observed ÷ expected events; it and the slope are ideal at 1. "
        f"Net benefit is at a threshold of {thresholds}."
    ) + " Measures are weighted to the population." * any(
        each.performance.weighted for each in tests
    )
    columns = ["Test", *performance.PART_COLUMNS, "Scaled Brier", "Net benefit"]
    return Listing("Performance", columns, rows, note)


def _rivals(study: Study, first: Evidence) -> Listing:
    own = study.performance
    rows = [
        [
            MODELS[key].title,
            short(scored.auc, 3),
            "" if key == study.chosen else short(own.difference(key, study.chosen).auc, 3),
            short(scored.net_benefit, 3),
            *[short(first.performance.models[key].auc, 3)] * bool(first.external),
        ]
        for key, scored in own.models.items()
    ]
    columns = ["Model", "AUC", f"Minus {MODELS[study.chosen].in_a_sentence}", "Net benefit"]
    note = "Cross-validated; differences are paired."
    if first.external:
        columns.append("External AUC")
        note += f" The last column is from “{first.external.name}”."
    return Listing("The models compared", columns, rows, note)


def _performance(study: Study, tests: list[Evidence], number: Numbering) -> list[Block]:
    key, first = study.chosen, tests[0]
    table = number(_scope(study), [_summary(study, tests)])
    said = [f"Each test of the model is listed from the most independent{cite(table)}."]
    if first.external:
        judged = size.of_validation(first.performance, key)
        said.append(judged.replace("This cohort", "The external cohort"))
    shown = [Text(" ".join(said)), *table]
    if study.is_trained:
        rivals = number(evidence.of_training(study), [_rivals(study, first)])
        verdict = paragraph(study.validation.verdict.notices)
        shown += [
            Text(f"The models were compared by cross-validation{cite(rivals)}. {verdict}"),
            *rivals,
        ]
    if not (drawn := [each for each in tests if each.performance.models[key].curves]):
        return shown
    best, least = drawn[0], drawn[-1]
    curves = number(
        best.scope(study), [replace(charts.decision_chart(best.performance), height=_HEIGHT)]
    )
    # The first page has the first test's calibration, unless it has the sites.
    other = (
        charts.calibration_chart
        if least is not best or study.validation.sites
        else charts.roc_chart
    )
    curves += number(least.scope(study), [replace(other(least.of_one_model(key)), height=_HEIGHT)])
    found = {
        f"{each.name}, at {100 * each.performance.threshold:g}%": each.performance.flagging(
            key, each.performance.threshold
        )
        for each in drawn
    }
    flagging = number(
        _scope(study), [performance.flagging_table("Flagging at the threshold", "Test", found)]
    )
    words = performance.flagging_in_words(best.performance, key, best.performance.threshold)
    text = f"{best.where}: o{words[1:-1]}{cite([*flagging, *curves])}."
    return [*shown, Text(text), *flagging, *curves]


def _subgroups(study: Study, number: Numbering) -> list[Block]:
    """Those of the most independent cohort that has any, as far as they fit."""
    external = next(
        (e for e in evidence.separate(study) if e.external and e.external.subgroups), None
    )
    test = external or next(reversed(evidence.internal(study)), None)
    breakdowns = (
        external.external.subgroups
        if external and external.external
        else study.validation.subgroups
    )
    kept = []
    room = _MOST_SUBGROUP_LINES
    for each in breakdowns:
        if (room := room - len(each.parts)) >= 0:
            kept.append(each)
    if not (test and kept):
        return [Text("Appendix C has the results by subgroup.")] * bool(breakdowns)
    rows: list[list[Cell]] = [
        [
            study.labels(each.column) * (not index),
            part.name,
            *performance.part_cells(part.performance, study.chosen),
        ]
        for each in kept
        for index, part in enumerate(each.parts)
    ]
    note = performance.parts_note(
        study.chosen, [p.performance for each in kept for p in each.parts]
    )
    columns = ["Subgroup", "Value", *performance.PART_COLUMNS]
    table = number(test.scope(study), [Listing("Performance by subgroup", columns, rows, note)])
    return [
        Text(f"Each subgroup was scored apart{cite(table)}. Appendix C has every cohort's."),
        *table,
    ]


def _updating(study: Study, number: Numbering) -> list[Block]:
    if not (study.update and study.recalibration):
        return []
    table = updates.before_and_after(study, study.update, study.chosen)
    drawn = [
        replace(each, wide=True, height=_HEIGHT)
        for each in updates.calibration_change(study, study.update)
    ]
    shown = number(
        evidence.of_update(study), [replace(table, title="Before and after recalibration"), *drawn]
    )
    return [Text(f"The risks were recalibrated{cite(shown)}. {updates.verdict(study)}"), *shown]


def _instability(study: Study, number: Numbering) -> list[Block]:
    if not (shown := number(evidence.of_training(study), instability.charts(study))):
        unmeasured = "[Not measured. Use “Measure instability” on the Performance page, or train --bootstrap.]"
        return [Text(unmeasured, "small")] * (study.is_trained and not study.instability)
    return [Text(f"{instability.in_words(study).removesuffix('.')}{cite(shown)}."), *shown]
