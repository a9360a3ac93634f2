"""How well the models did: overall, in parts of the cohort, and on other patients."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from riskcore.charts import performance as charts
from riskcore.charts.chart import Axis
from riskcore.cohort.cohort import Cohort
from riskcore.models.protocol import Risks
from riskcore.models.registry import MODELS
from riskcore.report.content import Block, Heading, Items, Listing, Text, percent
from riskcore.report.hiding import HIDDEN, NOTHING_HIDDEN, Hiding, unless
from riskcore.report.sections import existing
from riskcore.report.sections.cohort import flow_table
from riskcore.report.sections.measures import HEADLINE, MEASURES, at_primary, measures_table, titles
from riskcore.report.wording import all_worded, paragraph
from riskcore.study.crossvalidation import by_subgroup, repeats_of
from riskcore.study.study import External, Study
from riskcore.validation.estimates import Estimate
from riskcore.validation.performance import Performance
from riskcore.validation.profile import NOTABLE_SHIFT, Shift
from riskcore.validation.subgroups import Breakdown, pool_sites


def how_validated(study: Study) -> str:
    validation = study.validation
    repeats = f", repeated {validation.repeats} times" if validation.repeats > 1 else ""
    return (
        f"From {validation.folds}-fold cross-validation{repeats}, with every step inside the "
        "folds. Brackets hold 95% "
        "intervals, which leave out the variation from refitting the models."
        + " Calibration and ROC curves, risk bands and the gate use the first repeat."
        * bool(repeats)
    )


def curves(performance: Performance, hiding: Hiding = NOTHING_HIDDEN) -> list[Block]:
    if performance.problem:
        return []
    drawn: list[Block] = [
        charts.calibration_chart(performance),
        charts.decision_chart(performance),
        charts.roc_chart(performance),
    ]
    return drawn if hiding else [*drawn, charts.distribution_chart(performance)]


def differences_table(performance: Performance) -> Listing:
    pairs = [performance.difference(*pair) for pair in combinations(performance.models, 2)]
    rows = [
        [f"{MODELS[d.first].title} − {MODELS[d.second].title}", d.auc.text(), d.net_benefit.text()]
        for d in pairs
    ]
    note = (
        "Paired, on the same patients. An interval that includes 0 does not show which is better."
    )
    return Listing("Differences between models", ["Models", "AUC", "Net benefit"], rows, note)


def in_people(
    performance: Performance, model: str, threshold: float, hiding: Hiding = NOTHING_HIDDEN
) -> list[Block]:
    drawn = {name: scored.curves for name, scored in performance.models.items() if scored.curves}
    if model not in drawn:
        return []
    results = {name: each.decisions.at(threshold) for name, each in drawn.items()}
    # The patients behind a share of the population, in each class.
    cases = others = float(performance.patients)
    if performance.weighted:
        cases = performance.events / performance.rate
        others = (performance.patients - performance.events) / (1 - performance.rate)
    hidden = {
        name: any(
            hiding.is_small(round(x))
            for x in (
                cases * r.caught,
                cases * r.missed,
                others * r.false_alarms,
                others * (1 - r.flagged - r.missed),
            )
        )
        for name, r in results.items()
    }
    flagged, caught = (round(1000 * x) for x in (results[model].flagged, results[model].caught))
    text = (
        f"Of 1,000 patients{' in the population' * performance.weighted}, "
        f"{MODELS[model].title} flags {flagged:,} at a threshold of "
        f"{100 * threshold:g}%. That catches "
        f"{caught:,} events, misses {round(1000 * results[model].rate) - caught:,}, and raises "
        f"{flagged - caught:,} false alarms."
    )
    rows = [
        [label, *(HIDDEN if hidden[n] else percent(r.shares[label]) for n, r in results.items())]
        for label in results[model].shares
    ]
    table = Listing(f"At a threshold of {100 * threshold:g}%", ["Measure", *titles(drawn)], rows)
    return [table] if hidden[model] else [Text(text), table]


def _short(estimate: Estimate, digits: int = 2) -> str:
    return estimate.text(digits) if estimate.estimable else "not estimable"


def breakdown_table(
    study: Study, breakdown: Breakdown, hiding: Hiding = NOTHING_HIDDEN, title: str = ""
) -> Listing:
    model = study.chosen
    column = study.labels(breakdown.column)
    results = [part.performance for part in breakdown.parts]
    hidden = hiding.groups([r.patients for r in results], [r.events for r in results])
    rows = []
    for part, hide in zip(breakdown.parts, hidden, strict=True):
        result = part.performance
        scored = part.performance.models[model]
        texts = [
            _short(estimate) for estimate in (scored.auc, scored.oe_ratio, scored.calibration_slope)
        ]
        rows.append([part.name, *unless(hide, result.patients, result.events, *texts)])
    problems = sorted({result.problem for result in results} - {""})
    outcome = study.question.describe(results[0].horizon)
    note = f"For {MODELS[model].title}." + (
        f" Not estimable where {', or '.join(problems)}." if problems else ""
    )
    note += " Measures are weighted to the population." * results[0].weighted
    return Listing(
        f"{title or f'By {column}'}: {outcome}",
        [column, "Patients", "Events", "AUC", "O/E", "Calibration slope"],
        rows,
        note,
    )


def subgroups(
    study: Study, patients: tuple[Cohort, Risks] | None, horizon: int, another: str | None
) -> list[Block]:
    """Gives one table a column. Those of the primary horizon that the report has are the report's."""
    stored = {each.column: each for each in study.validation.subgroups}
    if patients is None:
        lack = "This version has no training patients, so it has subgroups at the primary horizon only."
        return [
            Items([lack] * (horizon > 0), "warning"),
            *(breakdown_table(study, each) for each in stored.values()),
        ]
    partial = len(repeats_of(patients[1], study.chosen)) < study.validation.repeats
    blocks: list[Block] = []
    for column in dict.fromkeys([*filter(None, [another]), *stored]):
        if column in stored and not horizon:
            blocks.append(breakdown_table(study, stored[column]))
            continue
        found = by_subgroup(*patients, column, study.performance.threshold, horizon)
        table = breakdown_table(study, found)
        note = " From the first repeat alone, which is all that this version kept." * partial
        blocks.append(replace(table, note=table.note + note))
    return blocks


def sites(study: Study, hiding: Hiding = NOTHING_HIDDEN) -> list[Block]:
    if (breakdown := study.validation.sites) is None:
        return []
    blocks: list[Block] = [
        Text(f"Each site was scored by models that were built without it.{at_primary(study)}")
    ]
    forests = (
        ("auc", Axis("AUC", limits=(0.4, 1)), 0.5),
        ("oe_ratio", Axis("Observed ÷ expected", log=True, limits=(0.3, 3.3)), 1),
    )
    for measure, axis, guide in forests:
        rows = {
            p.name: {n: getattr(s, measure) for n, s in p.performance.models.items()}
            for p in breakdown.parts
        }
        pooled = {name: pool_sites(breakdown, name, measure) for name in study.models}
        rows["All sites, pooled"] = {name: each.mean for name, each in pooled.items()}
        rows["A further site"] = {name: each.new_site for name, each in pooled.items()}
        caption = "With 95% intervals. The last line is where a further site is likely to fall."
        blocks.append(
            charts.forest_chart(f"{MEASURES[measure][0]} by site", caption, axis, rows, guide)
        )
    pooled_rows = [
        [
            f"{MEASURES[measure][0]}, {label}",
            *(getattr(pool_sites(breakdown, name, measure), kind).text(2) for name in study.models),
        ]
        for measure in ("auc", "oe_ratio", "calibration_slope")
        for kind, label in (("mean", "pooled"), ("new_site", "in a further site"))
    ]
    pooled_table = Listing(
        "Pooled over sites",
        ["Measure", *titles(study.models)],
        pooled_rows,
        "By random effects, with prediction intervals for a further site.",
    )
    return [
        *blocks,
        breakdown_table(study, breakdown, hiding, "Leaving out one site at a time"),
        pooled_table,
    ]


def further_checks(study: Study, hiding: Hiding = NOTHING_HIDDEN) -> list[Block]:
    validation = study.validation
    blocks = []
    if later := validation.later_patients:
        counts = (
            ""
            if any(hiding.groups([later.patients], [later.events]))
            else f": {later.patients:,}, of whom {later.events:,} had the event"
        )
        date = study.labels(str(study.question.date))
        note = f"Trained on about the first 70% by “{date}”, and tested on the rest{counts}."
        note += at_primary(study)
        blocks.append(measures_table(later, "On the later patients", note, HEADLINE))
    if blind := validation.without_missingness:
        note = "Cross-validated again, with every missing value taken as the typical one."
        note += at_primary(study)
        blocks.append(measures_table(blind, "Without learning from missingness", note, HEADLINE))
    return blocks


def names_of_checks(study: Study) -> list[str]:
    validation = study.validation
    checks = {
        "later patients": validation.later_patients,
        "no missingness": validation.without_missingness,
    }
    return [name for name, result in checks.items() if result]


def shifts_table(study: Study, shifts: Sequence[Shift], most: int = 15) -> Listing:
    rows = [
        [
            study.labels(s.column),
            s.before,
            s.now,
            f"{s.missing_before:.0%} → {s.missing_now:.0%}",
            f"{s.index:.2f}{' (notable)' * (s.index >= NOTABLE_SHIFT)}",
        ]
        for s in shifts[:most]
    ]
    note = (
        "The largest shifts first. The shift is the population stability index; from "
        f"{NOTABLE_SHIFT} it is notable."
    )
    return Listing(
        "How these patients differ",
        [
            "Predictor",
            "In training" if study.is_trained else "Earlier here",
            "Here",
            "Missing",
            "Shift",
        ],
        rows,
        note,
    )


def external(study: Study, result: External, hiding: Hiding = NOTHING_HIDDEN) -> list[Block]:
    # A count of cells can be the number of rows read, and so give away how many were left out.
    few_left_out = any(hiding.is_small(step.count) for step in result.flow)
    in_notes = Hiding(sys.maxsize) if few_left_out else hiding
    blocks: list[Block] = [
        Heading(result.name + ", before recalibration" * result.before_recalibration),
        Text(
            "Not an external validation. " * result.overlaps + paragraph(result.verdict.notices),
            "lead",
        ),
        Items(all_worded(map(study.labels.notice, result.warnings), in_notes), "warning"),
        *(Text(text) for text in all_worded(result.notes, hiding)),
    ]
    for performance in result.performances:
        hidden = any(hiding.groups([performance.patients], [performance.events]))
        note = (
            ""
            if hidden
            else f"{performance.events:,} of {performance.patients:,} patients had the event."
        )
        title = f"Validation for {study.question.describe(performance.horizon)}"
        blocks.append(measures_table(performance, title, note))
    shifts = [shifts_table(study, result.shifts)] if result.shifts and not hiding else []
    return [
        *blocks,
        *curves(result.performances[0], hiding),
        *(block for each in result.existing for block in existing.comparison(study, each, hiding)),
        flow_table(result.flow, study.labels, hiding),
        *shifts,
    ]
