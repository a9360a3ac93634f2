"""Whether two versions mean the same by a column that preparation makes, whatever it is called."""

import hashlib
from collections.abc import Mapping

from riskcore.inputs.levels import same_word
from riskcore.preparation.formula import FormulaNode, parse
from riskcore.preparation.steps import Derive
from riskcore.preparation.table_steps import Codes, Timed
from riskcore.sources.normalisation import name_key
from riskcore.study.study import Study


class Definitions:
    """A digest of how each column is made. A file's own column has none."""

    def __init__(self, study: Study) -> None:
        headings = {name_key(name): name_key(old) for old, name in study.schema.aliases.items()}
        # A column may have been renamed, or a later file may have another heading for it.
        self._ways = [_digests(study, headings), _digests(study, {})]

    def of(self, name: str) -> list[str | None]:
        return [digests.get(name_key(name)) for digests in self._ways]

    def agree(self, name: str, other: "Definitions", other_name: str) -> bool:
        """Whether a column is made as another version's column is."""
        return any(a == b for a, b in zip(self.of(name), other.of(other_name), strict=True))


def moment_of(study: Study) -> object:
    """Which of a patient's rows is predicted from, or None at their start."""
    visits = study.settings.preparation.visits
    if visits is None:
        return None
    if visits.landmark is not None:
        return float(visits.landmark) or None
    if visits.at == "first" and visits.outcome != "row":
        return None
    return visits.at, visits.restarts


def _digests(study: Study, headings: Mapping[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}

    def add(name: str, *parts: object) -> None:
        found[name_key(name)] = hashlib.sha256(repr(parts).encode()).hexdigest()

    def meaning(name: str) -> str:
        key = name_key(name)
        return found.get(key) or headings.get(key, key)

    def shape(node: FormulaNode) -> object:
        if node.kind == "name":
            return meaning(node.word)
        word = float(node.word) if node.kind == "number" else same_word(node.word)
        return node.kind, word, node.signs, list(map(shape, node.parts))

    preparation = study.settings.preparation
    steps = zip(preparation.further, study.schema.joined, strict=True)
    for further, joined in ((step, made) for step, made in steps if isinstance(step, Timed)):
        ends = [None if end is None else float(end) for end in (further.since, further.until)]
        window = (ends, joined.time_unit, meaning(further.origin or ""))
        groups = further.groups if isinstance(further, Codes) else {}
        for heading in joined.headings:
            own = heading.removeprefix(further.prefix)
            name = study.schema.aliases.get(heading, heading)
            add(name, name_key(own), window, sorted(groups.get(own, ())))
    for step in preparation.makers():
        if isinstance(step, Derive):
            add(step.name, shape(parse(step.formula)))
        else:
            for name in step.makes:
                add(name, name, list(map(meaning, step.needs)))
    return found
