"""Columns that preparation shows to be no predictors."""

from collections.abc import Iterable
from dataclasses import replace

from riskcore.inputs.table import Table
from riskcore.preparation.formula import starts_in
from riskcore.preparation.steps import Derive, Preparation, Step
from riskcore.preparation.table_steps import Timed
from riskcore.preparation.visits import COUNTED_FROM
from riskcore.sources.normalisation import name_key

FROM_OUTCOME = "from_outcome"  # the one reason that a user cannot overrule


def _keys(names: Iterable[str]) -> set[str]:
    return set(map(name_key, names))


def _telling(step: Step) -> set[str]:
    """What a step reads, but for the dates that it only measures from, which are known at the start."""
    starts = starts_in(step.formula) if isinstance(step, Derive) else step.needs[:1]
    return _keys(step.needs) - _keys(starts)


def _behind_the_outcome(
    preparation: Preparation, afterwards: list[str]
) -> tuple[set[str], set[str]]:
    """The columns that surely tell of the outcome or its time, and all that those are worked out from."""
    certain = _keys(afterwards)
    parts = set(certain)
    for step in reversed(preparation.makers()):
        if parts & _keys(step.makes):
            parts |= _telling(step)
        if certain & _keys(step.makes) and not isinstance(step, Derive):
            certain |= _telling(step)
    return certain, parts


def parts_of(preparation: Preparation, afterwards: list[str]) -> list[str]:
    """Lists these outcomes and times, with the columns that they are worked out from."""
    parts = _behind_the_outcome(preparation, afterwards)[1]
    names = [*afterwards, *(name for step in preparation.makers() for name in step.needs)]
    return list({name_key(name): name for name in names if name_key(name) in parts}.values())


def replaced(preparation: Preparation) -> dict[str, str]:
    """Each column that a formula is used in place of, with the name of that formula's."""
    return {step.replaces: step.name for step in preparation.derive if step.replaces}


def without_replacing(preparation: Preparation, names: Iterable[str]) -> Preparation:
    """Lets these columns be predictors beside the formulas that took their place."""
    keys = _keys(names)
    derive = (
        replace(step, replaces=None) if name_key(step.replaces or "") in keys else step
        for step in preparation.derive
    )
    return replace(preparation, derive=tuple(derive))


def barred(table: Table, preparation: Preparation, afterwards: list[str]) -> dict[str, str]:
    """Gives each such column a code for the reason. `afterwards` are the outcome and the follow-up."""
    certain, parts = _behind_the_outcome(preparation, afterwards)
    reasons = dict.fromkeys(parts, "for_outcome")
    headings = {column.name: name for name, column in table.sources.items()}
    for further, joined in zip(preparation.further, table.cells.joined, strict=False):
        reasons.setdefault(name_key(further.needs[0]), "identifier")
        if isinstance(further, Timed) and (origin := name_key(further.origin or "")) in parts:
            made = _keys(headings.get(heading, heading) for heading in joined.headings)
            reasons |= dict.fromkeys(made, FROM_OUTCOME if origin in certain else "beside_outcome")
            parts |= made
            certain |= made if origin in certain else set()
    for step in preparation.makers():
        key = name_key(step.makes[0])
        if isinstance(step, Derive) and certain & _keys(step.needs):
            reasons[key] = FROM_OUTCOME
            certain.add(key)
        elif isinstance(step, Derive) and parts & _keys(step.needs):
            reasons.setdefault(key, "beside_outcome")
            parts.add(key)
        elif certain & _keys(step.makes):  # of the event and its time, each tells of the other
            reasons = dict.fromkeys(_keys(step.makes), "beside_outcome") | reasons
            parts |= _keys(step.makes)
    visits = preparation.visits
    for name in filter(None, (visits.time if visits else None, COUNTED_FROM)):
        reasons.setdefault(name_key(name), "visit_time")
    return {name: reasons[name_key(name)] for name in table.inputs if name_key(name) in reasons}
