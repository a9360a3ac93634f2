"""What the scorer would say about a patient's inputs, as terms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from riskcore.exports.calculator.cells import Read
from riskcore.expressions.language import (
    Expression,
    Value,
    fixed,
    greatest,
    joined,
    place_of,
    place_of_number,
    where,
)
from riskcore.inputs.marks import Mark
from riskcore.inputs.schema import Input
from riskcore.messages.notices import worded
from riskcore.notices import Notice

GAP = "\ue000"  # stands in a sentence for what only the patient can fill in
_MOST_QUOTED = 40  # characters


@dataclass(frozen=True)
class NoteRule:
    notice: Notice
    when: Expression
    fills: tuple[Value, ...] = ()  # one for each gap
    refers: bool = False
    in_a_file: bool = True  # the others are too slight for `predict` to add to a row

    def said(self, relabel: Callable[[Notice], Notice] = lambda notice: notice) -> Expression:
        """The sentence, or "" if it does not apply."""
        return where(self.when, filled(worded(relabel(self.notice)), self.fills), "")


def filled(sentence: str, fills: Sequence[Value]) -> Expression:
    first, *rest = sentence.split(GAP)
    return joined([first, *(part for pair in zip(fills, rest, strict=False) for part in pair)])


def paragraph(sentences: Sequence[Expression]) -> Expression:
    spaced = (joined([each, " "]) for each in sentences)
    return Expression("trim", joined(spaced))


def of_input(
    input: Input, value: Expression, read: Read | None, marked: Mapping[str, Expression]
) -> Iterator[NoteRule]:
    """Takes a column that is `read`, or one that a formula gives and has `marked`."""
    found = {code: [when] for code, when in marked.items()}
    for code in read.codes if read else ():
        assert read is not None
        found.setdefault(code, []).append(Expression("same", read.code, code))
    for code, when in _unlike_training(input, value, worked_out=read is None):
        found.setdefault(code, []).append(when.otherwise(0))
    for code in sorted(found):
        notice = Mark(code, input, np.zeros(0, int), None).notice([GAP] if read else [])
        fills = (Expression("left", read.text, _MOST_QUOTED),) if read else ()
        yield NoteRule(notice, greatest(found[code]), fills)


def _unlike_training(
    input: Input, value: Expression, worked_out: bool
) -> Iterator[tuple[str, Expression]]:
    """Follows `check_values` and `check_levels`."""
    if not input.learnt_missing:
        yield "never_missing", value.missing
    if input.kind == "category" and worked_out:
        code = "rare_level" if input.pooled else "unknown_level"
        yield code, place_of(value, input.levels).equals(0)
    if not input.usual:
        return
    far = _beyond(value, input.plausible) if input.plausible else fixed(0)
    outside = _beyond(value, input.usual) * (1 - far)
    if input.grades:
        new = value.known * place_of_number(value, input.grades).equals(0)
        outside = outside * (1 - new)
        if len(input.grades) == 2 and not input.pooled:
            yield "unknown_level", new
            far = far * (1 - new)
        else:
            yield "new_grade", new * (1 - far)
    yield "far_outside", far
    yield "outside", outside


def _beyond(value: Expression, ends: tuple[float, float]) -> Expression:
    return greatest([value < ends[0], value > ends[1]])
