"""The name of a module that nobody has named."""

import re
from collections.abc import Collection, Iterable

_PLACES = ("second", "third", "fourth", "fifth", "sixth")


def name_after(labels: Iterable[str], taken: Collection[str] = ()) -> str:
    """Lists the predictors that a rule uses.

    >>> name_after(["Lactate", "Age", "Lactate", "Sex"]), name_after(["Age"], ["Age"])
    ('Lactate, Age, Sex', 'Age (second)')
    """
    name = ", ".join(dict.fromkeys(labels))
    places = (*_PLACES, *map(str, range(7, len(taken) + 3)))
    return next(each for each in (name, *(f"{name} ({p})" for p in places)) if each not in taken)


def is_named_after(name: str, labels: Iterable[str]) -> bool:
    """Whether a name is the one that riskcore gives a module of these labels."""
    pattern = rf"{re.escape(name_after(labels))}( \(({'|'.join(_PLACES)}|\d+)\))?"
    return re.fullmatch(pattern, name) is not None
