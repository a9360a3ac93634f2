"""How well the models did: overall, in parts of the cohort, and on other patients."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from riskcore.cohort.cohort import Cohort
from riskcore.messages.notices import all_worded, paragraph
from riskcore.models.protocol import Risks
from riskcore.models.registry import MODELS, title_of
from riskcore.report.blocks import (
    Block,
    Cell,
    Heading,
    Items,
    Listing,
    Text,
    sentence,
    with_interval,
)
from riskcore.report.charts import performance as charts
from riskcore.report.charts.chart import Axis, Chart
from riskcore.report.content import existing, size
from riskcore.report.content.cohort import flow_table
from riskcore.report.content.measures import HEADLINE, MEASURES, at_primary, measures_table, titles
from riskcore.report.content.origin import origin_of
from riskcore.report.content.threshold import if_at_another
from riskcore.study.study import External, Study
from riskcore.study.training.measuring import by_subgroup, repeats_of
from riskcore.validation.estimates import Estimate
from riskcore.validation.performance import Performance
from riskcore.validation.profile import NOTABLE_SHIFT, Shift
from riskcore.validation.subgroups import Breakdown, pool_sites


def how_validated(study: Study) -> str:
    """Says what the cross-validated figures rest on."""
    validation = study.validation
    repeats = f", repeated {validation.repeats} times" if validation.repeats > 1 else ""
    text = (
        f"From {validation.folds}-fold cross-validation{repeats}, with every step inside the folds. "
        "Brackets hold 95% intervals, which leave out the variation from refitting the models."
    )
    if repeats:
        text += " Calibration and ROC curves, risk bands and the gate use the first repeat."
    return text + untrained(study)


def untrained(study: Study) -> str:
    """A sentence to follow one on how the models were fitted, if any was not."""
    given = (MODELS[key].in_a_sentence for key in study.models if MODELS[key].is_given)
    return "".join(f" {sentence(each)} is scored as it stands, with no fit." for each in given)


def curves(performance: Performance) -> list[Block]:
    """Draws calibration, net benefit, the ROC curves and the spread of risks."""
    if performance.problem:
        return []
    return [
        charts.calibration_chart(performance),
        charts.decision_chart(performance),
        charts.roc_chart(performance),
        charts.distribution_chart(performance),
    ]


def differences_table(performance: Performance) -> Listing:
    """Lists the paired differences between the models."""
    pairs = [performance.difference(*pair) for pair in combinations(performance.models, 2)]
    rows = [
        [f"{MODELS[d.first].title} − {MODELS[d.second].title}", d.auc.text(), d.net_benefit.text()]
        for d in pairs
    ]
    note = (
        "Paired, on the same patients. An interval that includes 0 does not show which is better."
    )
    return Listing("Differences between models", ["Models", "AUC", "Net benefit"], rows, note)


def flagging_in_words(performance: Performance, model: str, threshold: float) -> str:
    drawn = performance.models[model].curves
    assert drawn is not None
    result = drawn.decisions.at(threshold)
    flagged, caught, events = (
        round(1000 * x) for x in (result.flagged, result.caught, result.rate)
    )
    return (
        f"Of 1,000 patients{' in the population' if performance.weighted else ''}, "
        f"{MODELS[model].in_a_sentence} flags {flagged:,} at a threshold of {100 * threshold:g}%. That catches "
        f"{caught:,} events, misses {events - caught:,}, and raises {flagged - caught:,} false alarms."
    )


def in_people(performance: Performance, model: str, threshold: float) -> list[Block]:
    """Says whom a threshold flags, of 1,000 patients."""
    if not performance.models[model].curves:
        return []
    found = {
        name: performance.flagging(name, threshold)
        for name, scored in performance.models.items()
        if scored.curves
    }
    rows = []
    for name, shares in found.items():
        cells = [with_interval(each.value, each.low, each.high) for each in shares.values()]
        rows.append([title_of(name), *cells])
    note = "With Wilson's 95% intervals, on the effective number of patients."
    table = Listing(f"At a threshold of {100 * threshold:g}%", ["Model", *found[model]], rows, note)
    return [Text(flagging_in_words(performance, model, threshold)), table]


def short(estimate: Estimate, digits: int = 2) -> str:
    return estimate.text(digits) if estimate.estimable else "not estimable"


PART_COLUMNS = ("Patients", "Events", "AUC", "O/E", "Calibration slope")


def part_cells(result: Performance, model: str) -> list[Cell]:
    scored = result.models[model]
    measures = (scored.auc, scored.oe_ratio, scored.calibration_slope)
    return [result.patients, result.events, *map(short, measures)]


def parts_note(model: str, results: Sequence[Performance]) -> str:
    note = f"For {MODELS[model].in_a_sentence}."
    if problems := sorted({result.problem for result in results} - {""}):
        note += f" Not estimable where {', or '.join(problems)}."
    if any(each.weighted for each in results):
        note += " Measures are weighted to the population."
    return note


def breakdown_table(study: Study, breakdown: Breakdown, title: str = "") -> Listing:
    column = study.labels(breakdown.column)
    results = [part.performance for part in breakdown.parts]
    title = f"{title or f'By {column}'}: {study.question.describe(results[0].horizon)}"
    rows = [[part.name, *part_cells(part.performance, study.chosen)] for part in breakdown.parts]
    return Listing(title, [column, *PART_COLUMNS], rows, parts_note(study.chosen, results))


def subgroups(
    study: Study, patients: tuple[Cohort, Risks] | None, horizon: int, another: str | None
) -> list[Block]:
    """Gives one table a column. Those of the primary horizon that the report has are the report's."""
    stored = {each.column: each for each in study.subgroups}
    if patients is None:
        lack = "This version has no training patients, so it has subgroups at the primary horizon only."
        tables = [breakdown_table(study, each) for each in stored.values()]
        return [Items([lack] if horizon > 0 else [], "warning"), *tables]
    partial = len(repeats_of(patients[1], study.chosen)) < study.validation.repeats
    note = " From the first repeat alone, which is all that this version kept." if partial else ""
    blocks: list[Block] = []
    for column in dict.fromkeys([*filter(None, [another]), *stored]):
        if column in stored and not horizon:
            blocks.append(breakdown_table(study, stored[column]))
            continue
        found = by_subgroup(*patients, column, study.performance.threshold, horizon)
        table = breakdown_table(study, found)
        blocks.append(replace(table, note=table.note + note))
    return blocks


def sites_chart(breakdown: Breakdown, measure: str, models: Iterable[str]) -> Chart:
    axis, guide = {
        "auc": (Axis("AUC", limits=(0.4, 1)), 0.5),
        "oe_ratio": (Axis("Observed ÷ expected", log=True, limits=(0.3, 3.3)), 1),
    }[measure]
    pooled = {name: pool_sites(breakdown, name, measure) for name in models}
    rows = {
        part.name: {name: getattr(part.performance.models[name], measure) for name in pooled}
        for part in breakdown.parts
    }
    rows["All sites, pooled"] = {name: each.mean for name, each in pooled.items()}
    rows["A further site"] = {name: each.new_site for name, each in pooled.items()}
    caption = "With 95% intervals. The last line is where a further site is likely to fall."
    return charts.forest_chart(f"{MEASURES[measure][0]} by site", caption, axis, rows, guide)


def sites(study: Study) -> list[Block]:
    """The results at each site that was left out in turn, and pooled."""
    if (breakdown := study.sites) is None:
        return []
    how = f"Each site was scored by models that were built without it.{untrained(study)}"
    lead = Text(how + at_primary(study))
    drawn = [sites_chart(breakdown, measure, study.models) for measure in ("auc", "oe_ratio")]
    rows = []
    for measure in ("auc", "oe_ratio", "calibration_slope"):
        name = MEASURES[measure][0]
        pooled = [pool_sites(breakdown, model, measure) for model in study.models]
        rows.append([f"{name}, pooled", *(each.mean.text(2) for each in pooled)])
        rows.append([f"{name}, in a further site", *(each.new_site.text(2) for each in pooled)])
    note = "By random effects, with prediction intervals for a further site."
    table = Listing("Pooled over sites", ["Measure", *titles(study.models)], rows, note)
    by_site = breakdown_table(
        study, breakdown, "By site" if study.deciding.is_given else "Leaving out one site at a time"
    )
    return [lead, *drawn, by_site, table]


def further_checks(study: Study) -> list[Block]:
    """The results on the later patients, and without learning from gaps."""
    validation = study.validation
    blocks = []
    if later := validation.later_patients:
        counts = f": {later.patients:,}, of whom {later.events:,} had the event"
        date = study.labels(str(study.question.date))
        note = f"Trained on about the first 70% by “{date}”, and tested on the rest{counts}."
        note += untrained(study) + at_primary(study)
        blocks.append(measures_table(later, "On the later patients", note, HEADLINE))
    if blind := validation.without_missingness:
        note = (
            "Cross-validated again, with models that may not learn from which values are missing."
        )
        note += at_primary(study)
        blocks.append(measures_table(blind, "Without learning from missingness", note, HEADLINE))
    return blocks


def names_of_checks(study: Study) -> list[str]:
    """Names the `further_checks` that were made."""
    validation = study.validation
    checks = {
        "later patients": validation.later_patients,
        "no missingness": validation.without_missingness,
    }
    return [name for name, result in checks.items() if result]


def shifts_table(study: Study, shifts: Sequence[Shift], most: int = 15) -> Listing:
    """Lists the predictors whose values have shifted most."""
    rows = []
    for shift in shifts[:most]:
        missing = f"{shift.missing_before:.0%} → {shift.missing_now:.0%}"
        index = f"{shift.index:.2f}{' (notable)' if shift.index >= NOTABLE_SHIFT else ''}"
        rows.append([study.labels(shift.column), shift.before, shift.now, missing, index])
    note = (
        "The largest shifts first. The shift is the population stability index; from "
        f"{NOTABLE_SHIFT} it is notable. The earlier medians are rounded."
    )
    columns = ["Predictor", origin_of(study).earlier, "Here", "Missing", "Shift"]
    return Listing("How these patients differ", columns, rows, note)


_SEPARATE = {
    "": "Not known to be external: nobody has checked that the models did not learn from these patients. ",
    "said": "External on the user's word, which riskcore could not check. ",
    "found": "",
}


def external_verdict(study: Study, result: External) -> list[Block]:
    known = "Not an external validation. " if result.overlaps else _SEPARATE[result.separate]
    at = if_at_another(study, result.performances[0].threshold)
    return [
        Heading(result.name + (", before recalibration" if result.before_recalibration else "")),
        Text(known + paragraph(result.verdict.notices) + at, "lead"),
        Items(all_worded(map(study.labels.notice, result.warnings)), "warning"),
        *(Text(text) for text in all_worded(result.notes)),
    ]


def external_table(study: Study, result: Performance) -> Block:
    note = f"{result.events:,} of {result.patients:,} patients had the event."
    return measures_table(result, f"Validation for {study.question.describe(result.horizon)}", note)


def external_detail(study: Study, result: External) -> list[Block]:
    first = result.performances[0]
    return [
        Text(size.of_validation(first, study.chosen)),
        *curves(first),
        *in_people(first, study.chosen, first.threshold),
        *(breakdown_table(study, each) for each in result.subgroups),
        *(block for each in result.existing for block in existing.comparison(study, each)),
        flow_table(result.flow, study.labels),
        *([shifts_table(study, result.shifts)] if result.shifts else []),
    ]


def external(study: Study, result: External) -> list[Block]:
    """All the results of a validation on another cohort."""
    tables = [external_table(study, each) for each in result.performances]
    return [*external_verdict(study, result), *tables, *external_detail(study, result)]
