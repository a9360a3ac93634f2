"""What was recorded, typed or matched for one version, in the names and labels of another."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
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
        self._names = {
            name: found
            for name in old.inputs
            if (found := known.get(name_key(headings.get(name, name))) or known.get(name_key(name)))
            and (same is None or same(name, found))
        }
        self._levels = {name: _levels(old[name], new[found]) for name, found in self._names.items()}
        self._moved = {
            name: _moved(self._levels[name], new[found]) for name, found in self._names.items()
        }

    def _value(self, name: str, value: Any) -> Any:
        levels = self._levels.get(name)
        return levels.get(level_text(value), value) if levels and value is not None else value

    def _meant(self, name: str, value: Any, by_label: bool) -> Any:
        new = self._value(name, value)
        return self._moved[name].get(value, new) if by_label and new is not None else new

    def moves_a_label(self, name: str) -> bool:
        """Whether one of a column's labels has gone to another code."""
        return bool(self._moved.get(name))

    def values(self, values: Mapping[str, Any], by_label: Container[str] = ()) -> dict[str, Any]:
        """Leaves out a value whose column is gone, or whose level has since been split.

        A value follows its code. One that was given `by_label` keeps a word that went to another code.
        """
        known = (name for name in values if name in self._names)
        new = {name: self._meant(name, values[name], name in by_label) for name in known}
        kept = (name for name in new if new[name] is not None or values[name] is None)
        return {self._names[name]: new[name] for name in kept}

    def _word(self, name: str, word: str) -> str | None:
        """Follows a level that a person chose. None if it was split, or its word went to another code."""
        if (new := self._value(name, word)) == word or new is None:
            return new
        return None if word in self._moved[name] else level_text(new)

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
    # A dictionary may list codes that nobody has, and its correction others.
    held = [
        {code for code, value in codes.items() if value in (*input.levels, *input.grades)}
        for codes, input in ((then, old), (now, new))
    ]
    same_codes = any(a <= b or b <= a for a, b in ((set(then), set(now)), held))
    if old.merge == new.merge or not same_codes:
        return {}
    becomes: dict[str, set[str | float]] = {}
    for code, level in then.items():
        becomes.setdefault(level_text(level), set()).add(now.get(code, code))
    return {level: found.pop() if len(found) == 1 else None for level, found in becomes.items()}


def _moved(levels: Mapping[str, str | float | None], new: Input) -> dict[str, str]:
    """Finds the old words that now stand for other codes, each in its new spelling."""
    known = {same_word(level): level for level in (*new.merge.values(), *new.levels)}
    found = {word: known.get(same_word(word)) for word in levels}
    return {word: now for word, now in found.items() if now and now != levels[word]}


def wording(schema: InputSchema, names: Iterable[str]) -> Sequence[object]:
    """All that a `Translation` of these columns goes by, apart from the case and spaces of names."""
    headings = {name: heading for heading, name in schema.aliases.items()}
    return sorted(
        (name_key(name), name_key(headings.get(name, name)), sorted(schema[name].merge.items()))
        for name in names
    )
