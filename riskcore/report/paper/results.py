"""The Results section. It is about the deciding model; the others are in an appendix."""

from collections.abc import Sequence
from dataclasses import replace

from riskcore.messages.notices import paragraph
from riskcore.report.blocks import Block, Cell, Heading, Listing, Text, headed, with_interval
from riskcore.report.charts import performance as charts
from riskcore.report.content import instability, performance, selection, size, updates
from riskcore.report.content.measures import MEASURES, measures_table
from riskcore.report.content.origin import how_tested
from riskcore.report.content.performance import short
from riskcore.report.content.threshold import threshold_in_words
from riskcore.report.explanation import explain
from riskcore.report.paper import evidence, participants
from riskcore.report.paper.accounts import account_of
from riskcore.report.paper.evidence import Evidence
from riskcore.report.paper.numbering import Numbering, cite
from riskcore.study.study import Study
from riskcore.validation.performance import Performance
from riskcore.validation.subgroups import Breakdown, pool_sites
from riskcore.validation.verdict import judge_chosen

_MOST_TESTS = 3  # in the main text, like the next
_MOST_SUBGROUP_LINES = 14
_HEIGHT = 290


def blocks(study: Study, number: Numbering) -> list[Block]:
    tests = _tests(study)
    parts = {
        "Patients": participants.blocks(study, number),
        "The model": _model(study, number),
        "Performance": _performance(study, tests, number) if tests else [],
        "Subgroups": _subgroups(study, number),
        "Updating": _updating(study, number),
        "Instability": _instability(study, number),
    }
    return [block for title, part in parts.items() for block in headed(title, part)]


def _tests(study: Study) -> list[Evidence]:
    tests = evidence.ranked(study)
    return tests if len(tests) <= _MOST_TESTS else [*tests[: _MOST_TESTS - 1], tests[-1]]


def is_fully_shown(study: Study, result: Performance) -> bool:
    """Whether the main text has all of a result's measures, as it has those of a lone model."""
    return len(result.models) == 1 and any(each.performance is result for each in _tests(study))


def of_the_update(study: Study) -> list[Block]:
    """Every model's result on the patients of the update, unless a validation gives the same."""
    if not (update := study.update) or (study.external and not study.recalibration):
        return []
    title = "Recalibrated, and held out" if study.recalibration else "As published"
    table = measures_table(update.after, title, "")
    return [Heading(title), table, *performance.curves(update.after)]


def _scope(study: Study) -> str:
    outcome = study.question.describe(study.question.axis[0])
    return f"{study.deciding.title}, in the patients whom each column names. Outcome: {outcome}."


def _model(study: Study, number: Numbering) -> list[Block]:
    model = explain(study)
    said, shown = model.in_brief()
    shown = number(evidence.of_training(study), shown)
    printed = "Appendix A prints the model, with a worked example."
    if not model.is_printable:
        printed = "The model is too large to print, so its risks need the model file."
    text = f"{said.removesuffix('.')}{cite(shown)}. {printed}"
    return [*selection.conclusion(study), Text(text), *shown]


def _column(study: Study, result: Performance) -> dict[str, str]:
    key = study.chosen
    scored = result.models[key]
    threshold = result.threshold
    flagging = result.flagging(key, threshold) if scored.curves else {}
    return {
        "Patients": f"{result.patients:,}",
        "Events" + (" by the horizon" if result.horizon else ""): f"{result.events:,}",
        **{
            label: short(getattr(scored, name), digits)
            for name, (label, digits) in MEASURES.items()
            if name != "concordance" or result.horizon
        },
        "Threshold": threshold_in_words(study, threshold),
        **{name: with_interval(each.value, each.low, each.high) for name, each in flagging.items()},
    }


def _summary(study: Study, tests: list[Evidence]) -> Listing:
    key = study.chosen
    columns = [(test.name, _column(study, test.performance)) for test in tests]
    if sites := study.sites:
        pooled = {
            MEASURES[name][0]: short(pool_sites(sites, key, name).mean, MEASURES[name][1])
            for name in ("auc", "oe_ratio", "calibration_slope")
        }
        place = sum(bool(test.external and not test.performance.problem) for test in tests)
        columns.insert(place, (f"{len(sites.parts)} sites, {how_tested(study).each_site}", pooled))
    measures = max((cells for _, cells in columns), key=len)
    rows = [[name, *(cells.get(name, "") for _, cells in columns)] for name in measures]
    note = (
        "Brackets hold 95% intervals. O/E is observed ÷ expected events; it and the slope are ideal at 1. "
        "Net benefit, sensitivity, specificity and predictive values are at the threshold."
    )
    if any(each.performance.weighted for each in tests):
        note += " Measures are weighted to the population."
    return Listing("Performance", ["Measure", *(name for name, _ in columns)], rows, note)


def _performance(study: Study, tests: list[Evidence], number: Numbering) -> list[Block]:
    key, first = study.chosen, tests[0]
    table = number(_scope(study), [_summary(study, tests)])
    order = ", with the most independent test first" if len(tests) > 1 else ""
    said = [f"The model's performance is below{order}{cite(table)}."]
    if first.external:
        judged = size.of_validation(first.performance, key)
        said.append(judged.replace("This cohort", "The external cohort"))
    shown = [Text(" ".join(said)), *table]
    shown += account_of(study).comparison(first, number)
    if not (drawn := [each for each in tests if each.performance.models[key].curves]):
        return shown
    best, least = drawn[0], drawn[-1]
    decisions = replace(charts.decision_chart(best.performance), height=_HEIGHT)
    curves = number(best.scope(study), [decisions])
    other = charts.calibration_chart(least.of_one_model(key))
    if number.has_shown(other):
        other = charts.roc_chart(least.of_one_model(key))
    curves += number(least.scope(study), [replace(other, height=_HEIGHT)])
    words = performance.flagging_in_words(best.performance, key, best.performance.threshold)
    text = f"{best.where}: o{words[1:-1]}{cite(curves)}."
    if best.performance.threshold != study.gate.plan.threshold:
        text += " Another threshold is in use."
    elif study.question.threshold_is_default:
        text += " Nobody chose that threshold: it is a default, near the event rate."
    return [*shown, Text(text), *curves]


def _subgroups_shown(study: Study) -> tuple[Evidence | None, list[Breakdown]]:
    """Those of the most independent cohort that has any, as far as they fit."""
    with_subgroups = (e for e in evidence.separate(study) if e.external and e.external.subgroups)
    external = next(with_subgroups, None)
    test = external or next(reversed(evidence.internal(study)), None)
    breakdowns = external.external.subgroups if external and external.external else study.subgroups
    kept = []
    room = _MOST_SUBGROUP_LINES
    for each in breakdowns if test else ():
        if (room := room - len(each.parts)) >= 0:
            kept.append(each)
    return test, kept


def subgroups_not_shown(study: Study, breakdowns: Sequence[Breakdown]) -> list[Breakdown]:
    """Those that the main text leaves to the appendix."""
    shown = _subgroups_shown(study)[1]
    return [each for each in breakdowns if not any(each is other for other in shown)]


def _subgroups(study: Study, number: Numbering) -> list[Block]:
    test, kept = _subgroups_shown(study)
    everything = [*study.subgroups, *(each for e in study.external for each in e.subgroups)]
    if not (test and kept):
        return [Text("Appendix C has the results by subgroup.")] if everything else []
    rows: list[list[Cell]] = []
    for each in kept:
        for index, part in enumerate(each.parts):
            cells = performance.part_cells(part.performance, study.chosen)
            rows.append(["" if index else study.labels(each.column), part.name, *cells])
    results = [part.performance for each in kept for part in each.parts]
    note = performance.parts_note(study.chosen, results)
    columns = ["Subgroup", "Value", *performance.PART_COLUMNS]
    table = number(test.scope(study), [Listing("Performance by subgroup", columns, rows, note)])
    more = " Appendix C has the others." if len(everything) > len(kept) else ""
    return [Text(f"Each subgroup was scored apart{cite(table)}.{more}"), *table]


def _updating(study: Study, number: Numbering) -> list[Block]:
    if not (study.update and study.recalibration):
        return []
    table = updates.before_and_after(study, study.update, study.chosen)
    table = replace(table, title="Before and after recalibration")
    drawn = updates.calibration_change(study, study.update)
    drawn = [replace(each, wide=True, height=_HEIGHT) for each in drawn]
    shown = number(evidence.of_update(study), [table, *drawn])
    faults = paragraph(judge_chosen(study.update.after, study.chosen).notices[1:])
    return [Text(f"The risks were recalibrated{cite(shown)}. {faults}".strip()), *shown]


def _instability(study: Study, number: Numbering) -> list[Block]:
    if not (shown := number(evidence.of_training(study), instability.charts(study))):
        return account_of(study).unmeasured()
    return [Text(f"{instability.in_words(study).removesuffix('.')}{cite(shown)}."), *shown]
