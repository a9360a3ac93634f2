"""The paper's account of models that were trained here."""

from collections.abc import Sequence

from riskcore.messages.notices import paragraph
from riskcore.models.registry import MODELS
from riskcore.report.blocks import Block, Heading, Listing, Text, headed, without_charts
from riskcore.report.content import (
    cohort,
    design,
    doubts,
    existing,
    instability,
    methods,
    performance,
    selection,
    size,
)
from riskcore.report.content.characteristics import has_gaps
from riskcore.report.content.conclusion import verdict_of
from riskcore.report.content.measures import measures_table
from riskcore.report.content.performance import short
from riskcore.report.content.threshold import if_at_another
from riskcore.report.explanation import explain
from riskcore.report.paper import evidence
from riskcore.report.paper.account import Account
from riskcore.report.paper.evidence import Evidence
from riskcore.report.paper.numbering import Numbering, cite
from riskcore.study.study import Study
from riskcore.text import counted
from riskcore.validation.subgroups import Breakdown

_UNVALIDATED = "There has been no external validation."
_PROVISOS = {
    "exploratory": "is exploratory",
    "off_later": "must be recalibrated first",
    "worse_later": "does worse on later patients",
}


class OfTraining(Account):
    def aim(self) -> str:
        study = self.study
        return (
            f"We compared {counted(len(study.models), 'model')}, with "
            f"{counted(len(study.description.characteristics), 'candidate predictor')}. In the development cohort, "
            f"{cohort.events_in_words(study.description, study.question)}. {design.what_risks_mean(study)}"
        ).strip()

    def recommendation(self) -> str:
        study = self.study
        recommended = study.validation.verdict.recommended
        model = study.deciding.in_a_sentence
        if recommended == study.chosen:
            codes = [each.code for each in verdict_of(study)]
            but = " and ".join(_PROVISOS[code] for code in codes if code in _PROVISOS)
            return f"The recommended model is {model}{f', which {but}' if but else ''}."
        if recommended is None:
            return f"No new model is recommended. This report describes {model}."
        other = MODELS[recommended].in_a_sentence
        return f"The recommended model is {other}, but the analyst chose {model}, which this report describes."

    def verdict(self) -> list[str]:
        return [" ".join([f"The verdict: {self._verdict()}", *self._unvalidated()])]

    def _verdict(self) -> str:
        study = self.study
        return paragraph(verdict_of(study)) + if_at_another(study, study.performance.threshold)

    def provisos(self) -> list[str]:
        said = []
        if (recommended := self.study.validation.verdict.recommended) is None:
            said.append("Validation recommended no new model, nor this one.")
        elif recommended != self.study.chosen:
            other = MODELS[recommended].in_a_sentence
            said.append(f"Validation recommended {other}, but the analyst chose this model.")
        return [*said, *self._unvalidated()]

    def _unvalidated(self) -> list[str]:
        return [] if evidence.is_validated(self.study) else [_UNVALIDATED]

    def data(self) -> str:
        return methods.of_data(self.study)

    def missing_values(self) -> str:
        study = self.study
        described = study.description.characteristics
        gaps = sum(map(has_gaps, described))
        some = f"{gaps:,} of {counted(len(described), 'predictor')}"
        if study.rounding and not gaps:
            return f"No predictor was missing in {study.rounding.limit} or more patients of the development cohort."
        if study.rounding:
            said = f"Leaving hidden counts aside, values were missing in {some}."
        elif gaps:
            said = f"Values were missing in {some}."
        else:
            return "No predictor had a missing value in the development cohort."
        return f"{said} No patient was left out for that."

    def validation(self) -> str:
        return methods.of_validation(self.study) + performance.untrained(self.study)

    def sample_size(self) -> list[Block]:
        return [Text(size.of_development(self.study))]

    def limitations(self) -> list[str]:
        items = [
            "The intervals leave out the variation from refitting, and the risk table's leave out "
            "that from choosing its modules.",
            "The recommended model and the gate's cut were chosen on the same held-out predictions "
            "that measure them, which flatters them slightly.",
            "riskcore cannot know when a predictor was measured. One that is recorded after the "
            "moment of prediction inflates every figure.",
        ]
        if not evidence.is_validated(self.study):
            items.append("The models have not been validated on a separate cohort.")
        return items

    def comparison(self, first: Evidence, number: Numbering) -> list[Block]:
        study = self.study
        rivals = number(evidence.of_training(study), [_rivals(study, first)])
        behind = (evidence.ahead_in_words(first, each) for each in evidence.ahead(study, first))
        verdict = " ".join([self._verdict(), *behind])
        lead = Text(f"The models were compared by cross-validation{cite(rivals)}. {verdict}")
        return [lead, *rivals]

    def unmeasured(self) -> list[Block]:
        text = (
            "[Not measured. Use “Measure instability” on the Results page, or train --bootstrap.]"
        )
        return [] if self.study.instability else [Text(text, "small")]

    def reading(self) -> list[Block]:
        own, labels = self.study.description, self.study.labels
        return [
            *doubts.doubts_table(own.findings, labels),
            cohort.left_out_table(own.left_out),
            Heading("Reading notes"),
            cohort.reading_notes(own.reading),
        ]

    def results(self, number: Numbering, subgroups: Sequence[Breakdown]) -> list[Block]:
        study = self.study
        blocks: list[Block] = [Heading("Cross-validation"), Text(performance.how_validated(study))]
        for index, result in enumerate(study.validation.performances):
            by = f" by {study.question.span(result.horizon)}" if result.horizon else ""
            note = f"{result.events:,} had the event."
            table = measures_table(result, f"Cross-validated performance{by}", note)
            blocks += number(evidence.of_training(study, index), [table])
        rest = [
            *(performance.breakdown_table(study, each) for each in subgroups),
            *instability.table(study),
            *performance.further_checks(study),
            *existing.in_training(study),
            *headed("Sites", without_charts(performance.sites(study))),
            *headed("The choice of predictors", selection.tables(study)),
        ]
        return blocks + number(evidence.of_training(study), rest)

    def further_results(self) -> list[Block]:
        study, primary = self.study, self.study.performance
        return [
            *performance.curves(primary),
            performance.differences_table(primary),
            *performance.in_people(primary, study.chosen, primary.threshold),
            *headed("Sites", performance.sites(study)),
            *headed("The choice of predictors", selection.charts(study)),
        ]

    def leakage(self) -> list[str]:
        kept = "Rows were taken to be separate patients."
        if methods.is_grouped(self.study):
            kept = "Each patient's rows stayed in one fold."
        leaks = [each for each in self.study.description.findings if each.code.startswith("leak_")]
        used = sum(each.answer != "exclude" for each in leaks)
        counts = f"{len(leaks) - used} left out, {used} used"
        return [kept, f"Columns that may give the outcome away: {counts}."]

    def handling_of_gaps(self) -> list[str]:
        return [*filter(None, [explain(self.study).missing_values()])]

    def resampling(self) -> str:
        text = (
            "Encoding, any choice of predictors, penalties and the search for structure were repeated in every fold. "
            "The choice between the models, and the gate's cut, were not."
        )
        if self.study.settings.edited_after_results:
            text += " The modules were edited after results had been seen."
        return text

    def how_to_repeat(self) -> str:
        note = (
            "The settings are a file of their own: “Settings” on the Report page, or riskcore report --out "
            "settings.json. With it, riskcore train --settings repeats the training's numbers exactly."
        )
        if any(notice.code == "corrected" for notice in self.study.description.reading):
            note += (
                " Use the file from the project's Report page: a model file leaves out the corrections, which "
                "quote patients' values."
            )
        return note


def _rivals(study: Study, first: Evidence) -> Listing:
    own = study.performance
    rows = []
    for key, scored in own.models.items():
        gain = "" if key == study.chosen else short(own.difference(key, study.chosen).auc, 3)
        rows.append([MODELS[key].title, short(scored.auc, 3), gain, short(scored.net_benefit, 3)])
        if first.external:
            rows[-1].append(short(first.performance.models[key].auc, 3))
    benefit = f"Net benefit at {100 * own.threshold:g}%"
    columns = ["Model", "AUC", f"Minus {study.deciding.in_a_sentence}", benefit]
    note = "Cross-validated; differences are paired." + performance.untrained(study)
    if first.external:
        columns.append("External AUC")
        note += f" The last column is from “{first.external.name}”."
    return Listing("The models compared", columns, rows, note)
