"""A published model: what was entered, its worked example, and one patient's terms."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from riskcore.models.published.definition import Definition
from riskcore.models.published.example import work_through
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.published.model import PublishedModel
from riskcore.models.published.table import Line
from riskcore.report.blocks import Block, Cell, Listing, Text, percent
from riskcore.report.content.worked import terms_table
from riskcore.report.explanation import Explanation, ParameterCount, Printed
from riskcore.stats.links import LEAST_RISK
from riskcore.study.study import Study
from riskcore.study.whatif import Assessment
from riskcore.text import counted, number_text, span_text

_TO_RISK = {
    "logistic": "Risk = 1 ÷ (1 + exp(−s)), where s is:",
    "cox": "Risk = 1 − (baseline survival)^exp(s), where s is:",
    "points": "The table gives the risk for the total, which is:",
}


class PublishedExplanation(Explanation[PublishedModel]):
    @property
    def _definition(self) -> Definition:
        return definition_of(self.study) or self.model.definition

    def printed(self, patient: pd.DataFrame) -> Printed:
        worked = terms_table("The made-up patient, term by term", self.model.parts(patient))
        return Printed(blocks(self.study), [worked])

    def in_brief(self) -> tuple[str, list[Block]]:
        given = self._definition
        said = f"The published model “{given.name}” takes {counted(len(given.sources), 'input')}."
        return said, []

    def on_one_page(self) -> list[Block]:
        return as_used(self.study)

    def in_detail(self) -> list[list[Block]]:
        return [blocks(self.study)]

    def parameters(self, candidates: int) -> ParameterCount:
        return ParameterCount(0)

    def tables(self) -> list[Listing]:
        definition = self._definition
        how = _TO_RISK[definition.kind]
        rows: list[list[Cell]] = [["How", how], ["Equation", definition.equation]]
        times = _times(definition) or [""]
        for time, share in zip(times, definition.baseline_survival, strict=False):
            rows.append([f"Baseline survival by {time}", share])
        for line in definition.risks:
            for time, risk in zip(times, line.risks, strict=True):
                by = f", by {time}" if time else ""
                rows.append([f"Risk for a total of {line}{by}", risk])
        return [Listing("Published equation", ["Part", "Value"], rows)]

    def terms_of(self, patient: Assessment) -> list[Block]:
        note = "The risk is then recalibrated." if self.study.recalibration else ""
        parts = self.model.parts(patient.values)
        return [terms_table("The published equation, term by term", parts, note)]

    def intended_for(self) -> str:
        given = self.model.definition
        source = f" ({given.source})" if given.source else ""
        return f"Patients like those for whom “{given.name}”{source} was published."


def definition_of(study: Study) -> Definition | None:
    """As it was entered. The fitted model's own copy is in the study's unit of time."""
    return study.settings.of(PUBLISHED).definition if PUBLISHED.key in study.models else None


def _times(definition: Definition) -> list[str]:
    return [span_text(horizon, definition.time_unit) for horizon in definition.horizons]


def equation(definition: Definition) -> list[Block]:
    """The equation as it was entered, with its baseline or its table of risks."""
    source = f", from {definition.source}" if definition.source else ""
    lone = definition.kind == "logistic" and definition.horizons
    by = f" The risk is that by {_times(definition)[0]}." if lone else ""
    lead = Text(f"“{definition.name}”{source}.{by} {_TO_RISK[definition.kind]}")
    blocks: list[Block] = [lead, Text(definition.equation, "note")]
    if survival := definition.baseline_survival:
        rows = list(zip(_times(definition), map(number_text, survival), strict=True))
        note = "For a patient whose s is 0, so any centring must be in the equation."
        blocks.append(Listing("Baseline survival", ["Horizon", "Survival"], rows, note))
    if definition.risks:
        columns = [f"Risk by {time}" for time in _times(definition)] or ["Risk"]
        lines = [
            [str(line), *(f"{100 * risk:.6g}%" for risk in line.risks)]
            for line in sorted(definition.risks, key=lambda line: line.ends)
        ]
        note = "A total that is not listed gets no risk."
        blocks.append(Listing("From total to risk", ["Total", *columns], lines, note))
    return blocks


def lines_table(lines: Sequence[Line]) -> list[Block]:
    """Each line of a pasted table, and what became of it."""

    def fate(line: Line) -> str:
        if line.problem:
            return f"Refused. {line.problem}"
        return line.part or f"Not a term: {line.passed_over}"

    rows = [[line.text, fate(line)] for line in lines]
    return [Listing("How each line was read", ["Line", "Read as"], rows)] if rows else []


def inputs_table(definition: Definition) -> Listing:
    rows = []
    for source in definition.sources:
        said = definition.described(source.name)
        if said.levels or source.levels:
            takes = ", ".join(said.levels or source.levels or ())
            takes += ", or any other value" if not said.levels else ""
        else:
            takes = " to ".join(map(number_text, said.range)) if said.range else "any number"
        rows.append([source.name, said.label, said.unit or "not stated", takes])
    note = "A patient who lacks an input gets no risk. Check that your files use the paper's units."
    return Listing("Inputs", ["Column", "Label", "Unit", "Values"], rows, note)


def worked_example(definition: Definition) -> list[Block]:
    """Says whether the paper's example agrees, and works through it."""
    if definition.example is None:
        text = "No worked example was checked, so a slip in copying could go unseen."
        return [Text(text, "small")]
    found = work_through(definition, definition.example)
    values = "; ".join(
        f"{name} = {value if isinstance(value, str) else number_text(value)}"
        for name, value in definition.example.values.items()
    )
    ours = "no risk" if math.isnan(found.risk) else f"{100 * found.risk:.4g}%"
    said = (
        f"The worked example {'agrees' if found.agrees else 'does not agree'}: the equation gives "
        f"{ours}, and the paper {100 * found.printed:g}%."
    )
    if not found.agrees:
        said += " Check the signs, the units, the centring and the intercept."
    table = terms_table("The worked example, term by term", found.parts, values)
    return [Text(said, "note" if found.agrees else "warning"), table]


def as_used(study: Study) -> list[Block]:
    """Where the risks in use are not the paper's, they come first, and the paper's are marked."""
    if (definition := definition_of(study)) is None:
        return []
    if (steps := study.recalibration.get(PUBLISHED.key)) is None:
        return equation(definition)
    question = study.question
    times = [question.span(horizon) for horizon in question.axis]
    scale = "logit(risk)" if steps[0].link == "logit" else "log(−log(1 − risk))"
    lines = "; ".join(
        f"{step.intercept:z.4f} + {step.slope:.4f} × z" + (f" by {time}" if time else "")
        for time, step in zip(times, steps, strict=True)
    )
    said = f"The risks in use are recalibrated. With the paper's z = {scale}, that becomes {lines}."
    if not definition.risks:
        return [*equation(definition), Text(said, "warning")]
    totals = sorted(definition.risks, key=lambda line: line.ends)
    given = np.array([line.risks for line in totals])[:, list(study.model(PUBLISHED).places)]
    used = study.scorer.recalibrated(PUBLISHED.key, given.clip(LEAST_RISK, 1 - LEAST_RISK))
    by = [(f" by {time}" if time else "") for time in times]
    columns = [f"{what}{each}" for what in ("Risk", "As published, and not in use") for each in by]
    rows = [
        [str(line), *map(percent, (*now, *then))]
        for line, now, then in zip(totals, used, given, strict=True)
    ]
    table = Listing("From total to risk, recalibrated", ["Total", *columns], rows, said)
    return [*equation(definition)[:2], table]


def blocks(study: Study) -> list[Block]:
    """The model as it is used, its inputs and its worked example."""
    if (definition := definition_of(study)) is None:
        return []
    return [*as_used(study), inputs_table(definition), *worked_example(definition)]
