"""The two formulas that give the first of an event and a competing one from another column."""

from collections.abc import Sequence
from dataclasses import dataclass

from riskcore.inputs.schema import MOST_GRADES
from riskcore.inputs.table import Table, find_column, has_column
from riskcore.notices import Notice
from riskcore.preparation.formula import FormulaNode, as_name, as_text, parse
from riskcore.preparation.formula_evaluation import evaluate
from riskcore.preparation.steps import Preparation

FIRST, FIRST_TIME = "First event", "Time to first event"
EVENT, COMPETING, NEITHER, UNKNOWN = "Event", "Competing event", "No event", "Unknown"
DOUBTS = ("competing_came_first", "competing_came_late", "competing_blank")


def is_any(column: str, values: Sequence[str]) -> str:
    """A formula that asks whether a column holds one of these values."""
    return " or ".join(f"{as_name(column)} = {as_text(value)}" for value in values)


def holds_times(table: Table, name: str) -> bool:
    """Whether a column holds dates, or numbers that are too varied to be codes."""
    kind = table.inputs[name].kind
    return kind == "date" or (kind == "number" and table.frame[name].nunique() > MOST_GRADES)


@dataclass(frozen=True)
class FirstEvent:
    """What the formulas were made from."""

    outcome: str
    events: tuple[str, ...]
    competing: tuple[str, ...]  # among the outcome's own values
    time: str
    column: str  # of the competing event
    converts: bool  # whether its time is brought to the follow-up's unit

    @classmethod
    def behind(
        cls, preparation: Preparation, outcome: str, time: str | None
    ) -> "FirstEvent | None":
        """Reads the formulas of an outcome and its time, if they still have the shape that they were given."""
        formulas = {step.name: step.formula for step in preparation.derive}
        if not (outcome.startswith(FIRST) and time and formulas.keys() >= {outcome, time}):
            return None
        first, timing = parse(formulas[outcome]).parts, parse(formulas[time]).parts

        def words(nodes: Sequence[FormulaNode], kind: str) -> tuple[str, ...]:
            return tuple(each.word for node in nodes for each in node.walk() if each.kind == kind)

        own, tested = words(first[2:3], "name"), words(first[:1], "name")
        if len(set(own)) != 1 or not tested or len(timing) != 3 or timing[2].kind != "name":
            return None
        events, competing = words(first[2:3], "text"), words(first[4:-1:2], "text")
        return cls(own[0], events, competing, timing[2].word, tested[0], timing[1].kind != "name")

    def doubts(self, table: Table, outcome: str, time: str) -> list[Notice]:
        """Counts the rows in which the formulas made a choice that the user may not expect."""
        needed = (outcome, time, self.outcome, self.time, self.column)
        if not all(has_column(table, n) and find_column(table, n) in table.frame for n in needed):
            return []
        column = find_column(table, self.column)
        competing = is_any(outcome, [COMPETING])
        tests = [
            f"{competing} and ({is_any(self.outcome, self.events)})",
            f"{competing} and {as_name(time)} > {as_name(self.time)}",
        ]
        if not holds_times(table, column) and table.frame[column].nunique() > 1:
            tests.append(f"{is_any(outcome, [NEITHER])} and missing({as_name(column)})")
        counts = (int((evaluate(test, table).values == 1).sum()) for test in tests)
        found = zip(DOUBTS, counts, strict=False)
        return [Notice(code, outcome, count) for code, count in found if count]
