"""The points score, as a card to fill in and as tables to compute from."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.inputs.conditions import Condition, meets
from riskcore.models.modular.rows import THIN_BELOW
from riskcore.models.points.kind import POINTS
from riskcore.models.points.model import PointsModel
from riskcore.models.published import explanation
from riskcore.models.published.kind import PUBLISHED
from riskcore.report.blocks import (
    WITHHELD,
    Block,
    Cell,
    Document,
    Items,
    Listing,
    Section,
    Text,
    percent,
    risk_in_words,
    said_in,
)
from riskcore.report.content import cohort, design, preparation
from riskcore.report.content.cautions import in_brief
from riskcore.report.content.full_model import CONDITION_COLUMNS, condition_cells, horizon_cells
from riskcore.report.content.parameters import cut_points
from riskcore.report.content.threshold import threshold_in_words
from riskcore.report.disclosure import for_printing
from riskcore.report.documents import small_print, subtitle_of, title_of
from riskcore.report.explanation import RARE_LEVELS, Explanation, ParameterCount, Printed
from riskcore.stats.rounding import Rounding
from riskcore.study.study import Study
from riskcore.study.whatif import Assessment
from riskcore.text import counted

_MOST_LINES = 40  # of totals, that a page holds below ten items


class PointsExplanation(Explanation[PointsModel]):
    def printed(self, patient: pd.DataFrame) -> Printed:
        scored = [
            (self.study.phrasing.words(item.condition), item.points)
            for item in self.model.items
            if meets(patient, item.condition)[0]
        ]
        worked = [Listing("The worked example", ["Item", "Points"], scored)] if scored else []
        total = Text(f"That adds up to {self._points(patient)}.")
        return Printed(card(self.study), [*worked, total])

    def in_brief(self) -> tuple[str, list[Block]]:
        if not (items := self.model.items):
            return said_in(card(self.study)), []
        size = f"{counted(len(items), 'item')}, worth {counted(self.model.highest, 'point')} in all"
        return f"The points score has {size}.", []

    def on_one_page(self) -> list[Block]:
        return card(self.study)

    def parameters(self, candidates: int) -> ParameterCount:
        cuts = cut_points(self.study, [item.condition for item in self.model.items])
        return ParameterCount(candidates, cuts, "cut-points")

    def handling(self) -> tuple[str, str]:
        return (
            f"Measurements are cut into yes-or-no items, which loses information. {RARE_LEVELS}",
            "The score has few items, with small whole points.",
        )

    def rounded(self, rounding: Rounding) -> PointsModel:
        return replace(self.model, patients=rounding.numbers(self.model.patients))

    def tables(self) -> list[Listing]:
        items = [[*condition_cells(item.condition), item.points] for item in self.model.items]
        risks = [
            (total, horizon, float(risk))
            for total, line in enumerate(self.model.risk)
            for horizon, risk in zip(horizon_cells(self.study), line, strict=True)
        ]
        return [
            Listing("Points items", [*CONDITION_COLUMNS, "Points"], items),
            Listing("Points risks", ["Total", "Horizon", "Risk"], risks),
        ]

    def steps(self) -> list[str]:
        return [
            "Points score: add up Points over the lines of 'Points items' whose condition the patient "
            "meets, and look that Total up in 'Points risks'."
        ]

    def place_of(self, patient: Assessment) -> str:
        return self._points(patient.values)

    def _points(self, patient: pd.DataFrame) -> str:
        return counted(int(self.model.total(patient)[0]), "point")

    def summary(self) -> list[Block]:
        return card(self.study)

    def figures(self) -> dict[str, Any]:
        items = [{"condition": str(i.condition), "points": i.points} for i in self.model.items]
        return {"card": {"items": items, "risks": self.model.risk[:, 0].tolist()}}


def card(study: Study, patient: pd.DataFrame | None = None) -> list[Block]:
    """The items, and the risk of each total at every horizon.

    `patient` is one row of converted values. Their items are ticked, and their total is marked.
    """
    model = study.model(POINTS)
    if not model.items:
        lead = "No condition told these patients apart well enough to earn points"
        return [Text(f"{lead}, so all have one risk: {_risks_in_words(study, 0)}.", "lead")]
    total = None if patient is None else int(model.total(patient)[0])
    lead = "Tick every line that applies, add up the points, and find the risk of that total."
    if total is not None:
        lead = f"This patient has {counted(total, 'point')}. Risk: {_risks_in_words(study, total)}."
    return [Text(lead, "lead"), _items(study, patient), _totals(study, total)]


def key_in(study: Study) -> str:
    """Whose card to show: the fitted score's or, failing that, a published score's."""
    definition = explanation.definition_of(study)
    has_table = definition is not None and bool(definition.risks)
    return PUBLISHED.key if has_table and POINTS.key not in study.models else POINTS.key


def in_use(study: Study, stopped: bool = False) -> list[Block]:
    """The card, how good the score is, and whether its risks are the ones that decide."""
    key = key_in(study)
    known = study.present_performance
    auc = f"The score's held-out AUC is {known.models[key].auc.text(2)}. " if known else ""
    if stopped or not study.gate.plan.approved:
        who = "No decisions are given now, so refer every patient."
    elif study.chosen == key:
        who = "It makes the decisions."
    else:
        who = f"Decisions come from {study.deciding.in_a_sentence}, whose risk may differ."
    shown = card(study) if key == POINTS.key else explanation.as_used(study)
    return [*shown, Text(auc + who, "note")]


def _risks(study: Study) -> Floats:
    return study.scorer.recalibrated(POINTS.key, study.model(POINTS).risk)


def _shown(study: Study, risk: float, horizon: int) -> str:
    return percent(risk) if horizon else risk_in_words(risk, study.gate.plan.threshold)


def _risks_in_words(study: Study, total: int) -> str:
    question = study.question
    return "; ".join(
        f"{_shown(study, risk, index)} for {question.describe(question.axis[index])}"
        for index, risk in enumerate(_risks(study)[total])
    )


def _items(study: Study, patient: pd.DataFrame | None) -> Listing:
    items = study.model(POINTS).items
    rows: list[list[Cell]] = []
    for above, item in zip([None, *items], items, strict=False):
        condition = item.condition
        is_ticked = patient is not None and meets(patient, condition)[0]
        words = study.phrasing.words(condition)
        if above and _goes_further(condition, above.condition):
            words += ", on top of the line above"
        for_a_gap = item.points if condition.operator.endswith("missing") else 0
        rows.append(["☑" if is_ticked else "☐", words, item.points, for_a_gap])
    note = "If a value is missing, its lines score what the last column says."
    if len({item.condition.column for item in items}) < len(items):
        note = f"Lines about the same thing add up, so tick every one that is true. {note}"
    return Listing("Points", ["Tick", "Item", "Points", "Points if missing"], rows, note)


def _goes_further(condition: Condition, other: Condition) -> bool:
    """Whether every patient who meets a cut-point also meets the `other`."""
    if condition.or_missing and not other.or_missing:
        return False
    if (condition.column, condition.comparison) != (other.column, other.comparison):
        return False
    if not (isinstance(condition.value, float) and isinstance(other.value, float)):
        return False
    beyond = {">=": condition.value > other.value, "<": condition.value < other.value}
    return beyond.get(condition.comparison, False)


def _totals(study: Study, marked: int | None) -> Listing:
    patients = study.model(POINTS).patients
    question = study.question
    plan = study.gate.plan
    risk = _risks(study)
    sides = np.where(risk[:, 0] >= plan.threshold, "▲ at or above", "below")
    if study.chosen == POINTS.key and plan.approved:
        referred = plan.decide(risk[:, 0], False)[0] == "refer"
        sides = np.where(referred, np.char.add(sides, "; close call: refer"), sides)
    spans = _spans(patients, sides.tolist())
    counts = [study.rounding.count(patients[span].sum()) for span in spans]
    rows = []
    for span, count in zip(spans, counts, strict=True):
        ends = (span[0], span[-1])
        notes = ["◄ this patient"] if marked in span else []
        if count < THIN_BELOW:
            notes.append("few patients" if count else "no patients")
        risks = [
            _range(*(_shown(study, risk[end, horizon], horizon) for end in ends))
            for horizon in range(len(question.axis))
        ]
        # Rounded counts do not add up.
        size = WITHHELD if study.rounding and span[1:] else count
        rows.append(
            [_range(*map(str, ends)), *risks, sides[span[0]].item(), size, "; ".join(notes)]
        )
    by = [f" by {question.span(horizon)}" if horizon else "" for horizon in question.axis]
    against = f"Against the threshold of {threshold_in_words(study)}{by[0] if len(by) > 1 else ''}"
    columns = ["Total", *(f"Risk{each}" for each in by), against, "Training patients", "Note"]
    width = len(columns) if any(row[-1] for row in rows) else len(columns) - 1
    remarks = {
        f"Where fewer than {THIN_BELOW} patients had a total, its risk follows from the other "
        "totals: treat it as a guess.": min(counts) < THIN_BELOW,
        "The risks are recalibrated.": POINTS.key in study.recalibration,
        design.what_risks_mean(study): True,
    }
    note = " ".join(remark for remark, applies in remarks.items() if applies and remark)
    title = f"From total to risk of {question.describe(question.axis[0] if len(by) == 1 else None)}"
    place = next((place for place, span in enumerate(spans) if marked in span), None)
    return Listing(title, columns[:width], [row[:width] for row in rows], note, place)


def _spans(patients: Floats, sides: list[str]) -> list[list[int]]:
    """The totals on each line. Thin ends are merged as far as a page needs, and never across a decision."""
    totals = np.arange(len(patients))
    excess = len(totals) - _MOST_LINES
    high = (patients[::-1].cumsum()[::-1] < THIN_BELOW) & (totals[::-1] <= excess)
    low = (patients.cumsum() < THIN_BELOW) & (totals <= excess - max(high.sum() - 1, 0))
    line = np.select([low, high], [-1, len(totals)], totals)
    runs = groupby(totals.tolist(), lambda total: (line[total], sides[total]))
    return [list(span) for _, span in runs]


def _range(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


def points_card(study: Study, stopped: bool = False) -> Document:
    """The score on one sheet. A model that is `stopped` gives no decisions."""
    study = for_printing(study)
    events = f"{cohort.events_in_words(study.description, study.question)}."
    blocks = [
        *in_use(study, stopped),
        *preparation.when_it_applies(study),
        *preparation.formulas_in_words(study, list(study.models[key_in(study)].inputs)),
        Items(in_brief(study, key_in(study)), "warning"),
        small_print(study, *([events] if study.has_met_patients else [])),
    ]
    return Document(title_of(study), subtitle_of(study), [Section("", blocks)])
