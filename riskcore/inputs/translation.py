"""A patient's converted values, in the names and labels of another version."""

from collections.abc import Mapping
from typing import Any

from riskcore.inputs.levels import same_word
from riskcore.inputs.schema import Input, InputSchema
from riskcore.inputs.values import level_text
from riskcore.reading.words import name_key


class Translation:
    """Goes by the training files' own headings and codes, which names and labels only stand for."""

    def __init__(self, old: InputSchema, new: InputSchema) -> None:
        headings = {name: heading for heading, name in old.aliases.items()}
        known = {name_key(name): name for name in new.inputs}
        known |= {name_key(head): name for head, name in new.aliases.items() if name in new.inputs}
        self._names = {
            name: found
            for name in old.inputs
            if (found := known.get(name_key(headings.get(name, name))) or known.get(name_key(name)))
        }
        self._levels = {name: _levels(old[name], new[found]) for name, found in self._names.items()}

    def __call__(self, values: Mapping[str, Any]) -> dict[str, Any]:
        translated = {}
        for name, value in values.items():
            if (levels := self._levels.get(name)) and value is not None:
                value = levels.get(level_text(value), value)
            if name in self._names:
                translated[self._names[name]] = value
        return translated


def _by_code(input: Input) -> dict[str, str | float]:
    """Gives each code of the file the value that it is converted to."""
    labelled = set(input.merge.values())
    values: list[str | float] = [*input.levels, *input.grades]
    plain = {level_text(value): value for value in values if value not in labelled}
    return {same_word(code): value for code, value in {**plain, **input.merge}.items()}


def _levels(old: Input, new: Input) -> dict[str, str | float | None]:
    """A merged level that has since been split is missing. If the codes changed, words are kept."""
    then, now = _by_code(old), _by_code(new)
    if old.merge == new.merge or not (then.keys() <= now.keys() or now.keys() <= then.keys()):
        return {}
    becomes: dict[str, set[str | float]] = {}
    for code, level in then.items():
        becomes.setdefault(level_text(level), set()).add(now.get(code, code))
    return {level: found.pop() if len(found) == 1 else None for level, found in becomes.items()}
