"""Whether more of a file's rows equal known ones than chance would have."""

from scipy.special import bdtrc

_BY_CHANCE = 1e-8
_UNSEEN_TWINS = 8  # that the known rows might well have had


def beyond_chance(alike: int, rows: int, twins: int, known: int, margin: float = 1.0) -> bool:
    """`alike` of the file's `rows` equal a known one, and `twins` of the `known` rows equal each other."""
    chance = min(margin * (twins + _UNSEEN_TWINS) / known, 1)
    return bool(bdtrc(alike - 1, rows, chance) < _BY_CHANCE)
