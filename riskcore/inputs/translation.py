"""What was recorded, typed or matched for one version, in the names and labels of another."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from riskcore.inputs.levels import same_word
from riskcore.inputs.schema import FileMapping, Input, InputSchema
from riskcore.inputs.values import level_text
from riskcore.sources.normalisation import name_key


class Translation:
    """Goes by the training files' own headings and codes, which names and labels only stand for."""

    def __init__(
        self, old: InputSchema, new: InputSchema, same: Callable[[str, str], bool] | None = None
    ) -> None:
        """`same` can say that an old name and a new one stand for different things."""
        headings = {name: heading for heading, name in old.aliases.items()}
        known = {name_key(name): name for name in new.inputs}
        known |= {name_key(head): name for head, name in new.aliases.items() if name in new.inputs}
        self._old = old
        self._new = new
        self._names = {
            name: found
            for name in old.inputs
            if (found := known.get(name_key(headings.get(name, name))) or known.get(name_key(name)))
            and (same is None or same(name, found))
        }
        self._levels = {name: _levels(old[name], new[found]) for name, found in self._names.items()}

    def _value(self, name: str, value: Any) -> Any:
        levels = self._levels.get(name)
        return levels.get(level_text(value), value) if levels and value is not None else value

    def values(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Leaves out a value whose column is gone, or whose level has since been split."""
        new = {name: self._value(name, values[name]) for name in values if name in self._names}
        kept = (name for name in new if new[name] is not None or values[name] is None)
        return {self._names[name]: new[name] for name in kept}

    def _word(self, name: str, word: str) -> str | None:
        """Follows a level that a person chose. None if it was split, or its word went to another code."""
        if (new := self._value(name, word)) == word or new is None:
            return new
        return None if word in self._new[self._names[name]].levels else level_text(new)

    def typed(self, texts: Mapping[str, str]) -> dict[str, str]:
        """Where a level cannot be followed, the word that was chosen stands."""
        gone = {name: text for name, text in texts.items() if name not in self._names}
        return gone | {
            self._names[name]: self._word(name, text) or text
            for name, text in texts.items()
            if name in self._names
        }

    def mapping(self, mapping: FileMapping) -> FileMapping:
        """Forgets all the matches of a column's values if one of them cannot be followed."""
        inputs = mapping.inputs_by_heading(self._old)
        levels = {}
        for heading, matches in mapping.levels.items():
            words = {old: self._word(inputs.get(heading, ""), new) for old, new in matches.items()}
            if None not in words.values():
                levels[heading] = {old: str(new) for old, new in words.items()}
        columns = {old: self._names.get(new, new) for old, new in mapping.columns.items()}
        return replace(mapping, columns=columns, levels=levels)


def _by_code(input: Input) -> dict[str, str | float]:
    """Gives each code of the file the value that it is converted to."""
    labelled = set(input.merge.values())
    values: list[str | float] = [*input.levels, *input.grades]
    plain = {level_text(value): value for value in values if value not in labelled}
    return {same_word(code): value for code, value in {**plain, **input.merge}.items()}


def _levels(old: Input, new: Input) -> dict[str, str | float | None]:
    """Gives None for a level that has since been split. If the codes changed, words are kept."""
    then, now = _by_code(old), _by_code(new)
    if old.merge == new.merge or not (then.keys() <= now.keys() or now.keys() <= then.keys()):
        return {}
    becomes: dict[str, set[str | float]] = {}
    for code, level in then.items():
        becomes.setdefault(level_text(level), set()).add(now.get(code, code))
    return {level: found.pop() if len(found) == 1 else None for level, found in becomes.items()}
