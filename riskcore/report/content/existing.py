"""An existing score or a published model, beside the study's other models."""

from dataclasses import replace

from riskcore.models.registry import RECALIBRATED, title_of
from riskcore.report.blocks import Block, Heading, Listing, Text
from riskcore.report.charts import performance as charts
from riskcore.report.content.measures import HEADLINE, MEASURES, at_primary, measures_table
from riskcore.report.content.threshold import threshold_in_words
from riskcore.study.study import Study
from riskcore.text import counted
from riskcore.validation.existing_score import ScoreComparison


def comparison(study: Study, found: ScoreComparison) -> list[Block]:
    is_column = found.key == "score"
    name = study.labels(found.column) if is_column else found.column
    title = f"Against the {'existing score' if is_column else 'published model'}"
    if (result := found.performance) is None:
        return [_without_curves(study, found, name, title)]
    who = f"have {'the score' if is_column else 'all its inputs'}"
    note = f"On the {found.patients:,} patients who {who}."
    if found.lacking:
        note += f" It cannot score the other {counted(found.lacking, 'patient')}."
    note += at_primary(study)
    note += " Each fold was recalibrated, in intercept and slope, on the others."
    note += " A lower score was taken to mean a higher risk." if found.reversed else ""
    if found.key not in result.models:
        note += f" The score is no risk, so as it stands it has only an AUC: {found.auc.text()}."
    table = measures_table(result, "On the same patients", note, HEADLINE)
    blocks: list[Block] = [Heading(f"{title} “{name}”"), table]
    if result.problem:
        return blocks
    forms = [key for key in (found.key, found.key + RECALIBRATED) if key in result.models]
    rows = []
    for model, gain in found.gains.items():
        benefits = [result.difference(model, form).net_benefit.text() for form in forms]
        rows.append([title_of(model), gain.text(), *benefits])
    headings = [
        f"Net benefit, against it {'recalibrated' if RECALIBRATED in f else 'as it stands'}"
        for f in forms
    ]
    paired = "Paired. An interval that includes 0 does not show which is better."
    paired += f" The threshold is {threshold_in_words(study, result.threshold)}."
    blocks.append(Listing(f"Each model minus “{name}”", ["Model", "AUC", *headings], rows, paired))
    best = max(found.gains, key=lambda model: found.gains[model].value)
    rival = study.chosen if study.chosen in found.gains else best
    drawn = replace(result, models={key: result.models[key] for key in (rival, *forms)})
    figures = (charts.calibration_chart(drawn), charts.decision_chart(drawn))
    return blocks + [replace(chart, title=f"{chart.title}, with {name}") for chart in figures]


def _without_curves(study: Study, found: ScoreComparison, name: str, title: str) -> Block:
    """A model file of format 1 has these figures alone."""
    rows = [[f"AUC of {name}", found.auc.text()]]
    if found.as_risk:
        for measure in HEADLINE[1:4]:
            label, digits = MEASURES[measure]
            rows.append([f"{label} of {name}", getattr(found.as_risk, measure).text(digits)])
    for model, gain in found.gains.items():
        rows.append([f"AUC of {title_of(model)}, minus that of {name}", gain.text()])
    note = f"Paired, on the {found.patients:,} patients who have the score.{at_primary(study)}"
    note += " A lower score was taken to mean a higher risk." if found.reversed else ""
    return Listing(title, ["Measure", "Value (95% interval)"], rows, note)


def in_training(study: Study) -> list[Block]:
    """Compares the models with any existing score or published model."""
    blocks = [b for found in study.validation.existing for b in comparison(study, found)]
    if study.validation.published:
        caution = (
            "If the published model was built on some of these patients, its figures are too good."
        )
        blocks.append(Text(caution, "small"))
    return blocks
