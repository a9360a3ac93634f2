"""Options that take numbers. They are read as the app's fields are."""

from collections.abc import Callable
from functools import partial
from typing import Any

from typer import BadParameter, Option

from riskcore.errors import InputError


def _reading(kind: str, *limits: int) -> Callable[[object], object]:
    def read(given: object) -> object:
        if not isinstance(given, str):  # a default
            return given
        from riskcore.editing import typed

        try:
            return getattr(typed, kind)(given, *limits)
        except InputError as error:
            raise BadParameter(str(error)) from None

    return read


number_option = partial(Option, parser=_reading("number"), metavar="NUMBER")
numbers_option = partial(Option, parser=_reading("numbers"), metavar="NUMBER")
share_option = partial(Option, parser=_reading("share"), metavar="SHARE")


def count_option(*limits: int, **settings: Any) -> Any:
    """An option for a whole number, within any `limits`."""
    return Option(parser=_reading("whole_number", *limits), metavar="N", **settings)
