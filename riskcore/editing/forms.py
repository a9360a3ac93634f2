"""Ready forms: the formulas for what is most often worked out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from riskcore.errors import InputError
from riskcore.preparation.formula import as_name, as_text
from riskcore.preparation.steps import Derive
from riskcore.text import number_text


def age(name: str, born: str, on: str) -> Derive:
    """The years from one date to another."""
    if born == on:
        raise InputError("Choose two different dates.")
    return Derive(name, f"years({as_name(born)}, {as_name(on)})", "years")


def groups(name: str, column: str, cuts: Sequence[float]) -> Derive:
    """A cut-point belongs to the group above it.

    >>> groups("band", "age", [75, 65]).formula
    "if(age < 65, '<65', age < 75, '65 to <75', '≥75')"
    """
    if not cuts:
        raise InputError("Type one or more cut-points, such as: 65, 75.")
    ends = [number_text(cut) for cut in sorted(set(cuts))]
    labels = [f"<{ends[0]}", *(f"{low} to <{high}" for low, high in pairwise(ends))]
    pairs = zip(ends, labels, strict=True)
    tests = [f"{as_name(column)} < {end}, {as_text(label)}" for end, label in pairs]
    return Derive(name, f"if({', '.join(tests)}, {as_text(f'≥{ends[-1]}')})")


def recoded(name: str, column: str, new: Mapping[str, str], others: str, numeric: bool) -> Derive:
    """A level with no new one becomes `others` or, if that is empty, stays as it is."""
    own = as_name(column)
    members: dict[str, list[str]] = {}
    for level, label in new.items():
        if label := label or (level if numeric and not others else ""):
            members.setdefault(label, []).append(f"{own} = {level if numeric else as_text(level)}")
    if not any(new.values()):
        raise InputError("Give at least one value a new one.")
    branches = [f"{' or '.join(tests)}, {as_text(label)}" for label, tests in members.items()]
    rest = [as_text(others)] if others else [] if numeric else [own]
    return Derive(name, f"if({', '.join([*branches, *rest])})")


def split(names: Sequence[str], column: str, mark: str) -> list[Derive]:
    """A column for each of the numbers in a text such as 120/80."""
    if not mark:
        raise InputError("Type the sign between the numbers, such as /.")
    parts = f"{as_name(column)}, {as_text(mark)}"
    return [Derive(name, f"part({parts}, {place})") for place, name in enumerate(names, 1)]


@dataclass(frozen=True)
class Event:
    """One part of a composite outcome. With no `value`, it happened if its column is filled in."""

    column: str
    value: str | None = None
    time: str | None = None

    @property
    def happened(self) -> str:
        own = as_name(self.column)
        return f"not missing({own})" if self.value is None else f"{own} = {as_text(self.value)}"

    @property
    def when(self) -> str:
        """A formula for its time, which is missing if it did not happen."""
        own = as_name(self.time or self.column)
        return own if self.value is None else f"if({self.happened}, {own})"


def composite(
    name: str, events: Sequence[Event], end: str | None, start: str | None
) -> list[Derive]:
    """Gives whether any event happened and, with an `end` of follow-up, the time to the first."""
    if len(events) < 2:
        raise InputError("Choose at least two events.")
    outcome = Derive(name, " or ".join(event.happened for event in events))
    if end is None:
        if any(event.time for event in events):
            raise InputError("Choose the end of follow-up, for the patients with no event.")
        return [outcome]
    if untimed := [each.column for each in events if each.value is not None and not each.time]:
        raise InputError(f"Choose the column that says when “{untimed[0]}” happened.")
    first = f"earliest({', '.join(event.when for event in events)})"
    moment = f"if({as_name(name)}, {first}, {as_name(end)})"
    if start:
        return [outcome, Derive(f"Days to {name}", f"days({as_name(start)}, {moment})", "days")]
    return [outcome, Derive(f"Time to {name}", moment)]
