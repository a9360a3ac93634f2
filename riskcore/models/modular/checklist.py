"""A module's rule as a checklist: lines to tick, under "any of", "all of" or "at least k of"."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from riskcore.inputs.conditions import Condition
from riskcore.inputs.phrases import Phrasing
from riskcore.models.modular.formulas import Formula, Literal
from riskcore.models.modular.model import ModuleFunction
from riskcore.models.modular.rules import shortest_rule


@dataclass(frozen=True)
class Line:
    """One thing to tick. It asks about one column, with two conditions if it is a range."""

    text: str
    conditions: tuple[Condition, ...]
    met: bool = True  # False if it is for those who do not meet its condition

    def holds(self, met: Collection[Condition]) -> bool:
        """Whether it is ticked for a patient who meets these conditions."""
        return all(condition in met for condition in self.conditions) == self.met


@dataclass(frozen=True)
class Group:
    needed: int
    parts: tuple["Line | Group", ...]

    @property
    def heading(self) -> str:
        if not self.parts:
            return "never" if self.needed else "always"
        if len(self.parts) == 1:
            return ""
        usual = {1: "any of", len(self.parts): "all of"}
        return usual.get(self.needed, f"at least {self.needed} of")

    @property
    def lines(self) -> list[Line]:
        return [part for _, part in self.outline() if isinstance(part, Line)]

    def outline(self, depth: int = 0) -> Iterator[tuple[int, Line | str]]:
        """Yields the lines, and the headings of the groups within, each with its depth."""
        joint = {1: "or ", len(self.parts): "and "}.get(self.needed, "and, counting as one, ")
        for place, part in enumerate(self.parts):
            if isinstance(part, Line):
                yield depth, part
            else:
                yield depth, f"{joint if place else ''}{part.heading}:"
                yield from part.outline(depth + 1)

    def __str__(self) -> str:
        parts = (part.text if isinstance(part, Line) else f"[{part}]" for part in self.parts)
        return ": ".join(filter(None, (self.heading, "; ".join(parts))))


def checklist(function: ModuleFunction, phrasing: Phrasing) -> Group:
    """A module's function as the shortest list of lines to tick."""
    rule = _part(shortest_rule(function.output), function.module.conditions, phrasing)
    return rule if isinstance(rule, Group) else Group(1, (rule,))


def _part(
    rule: Formula | Literal, conditions: tuple[Condition, ...], phrasing: Phrasing
) -> Line | Group:
    if isinstance(rule, Literal):
        condition = conditions[rule.input]
        words = phrasing.words if rule.met else phrasing.denial
        return Line(words(condition), (condition,), rule.met)
    parts = [_part(part, conditions, phrasing) for part in rule.parts]
    needed = rule.needed
    if needed == len(parts):
        parts = _with_ranges(parts, phrasing)
        needed = len(parts)
    if len(parts) == 1:
        return parts[0]
    return Group(needed, tuple(sorted(parts, key=lambda part: isinstance(part, Group))))


def _with_ranges(parts: list[Line | Group], phrasing: Phrasing) -> list[Line | Group]:
    """Makes one line of a lower and an upper bound that must both hold."""
    bounds: dict[tuple[str, str], Line] = {
        (part.conditions[0].column, part.conditions[0].comparison[0]): part
        for part in parts
        if isinstance(part, Line) and part.met and len(part.conditions) == 1
    }
    for (column, side), lower in bounds.items():
        if side == ">" and (upper := bounds.get((column, "<"))):
            both = lower.conditions + upper.conditions
            line = Line(phrasing.between(*both), both)
            parts = [line if part is lower else part for part in parts if part is not upper]
    return parts
