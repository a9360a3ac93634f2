"""The one error that users are meant to read, and what is said about any other."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

OUT_OF_MEMORY = (
    "The computer ran out of memory. Nothing was lost. Close other programs, or use fewer "
    "predictors or patients."
)


@dataclass(frozen=True)
class Flag:
    """The command-line option that carries out a remedy."""

    option: str

    def __str__(self) -> str:
        return f" ({self.option})"


class InputError(ValueError):
    """Something the user supplied cannot be used. The message names the cause and the remedy.

    It is given in parts, so that a page can leave out the flags of a command.

    >>> error = InputError("Say which unit it is", Flag("--time-unit"), ", or “same”.")
    >>> str(error)
    'Say which unit it is (--time-unit), or “same”.'
    >>> error.without_flags
    'Say which unit it is, or “same”.'
    """

    def __str__(self) -> str:
        return "".join(map(str, self.args))

    @property
    def without_flags(self) -> str:
        return "".join(str(part) for part in self.args if not isinstance(part, Flag))


@contextmanager
def refusing(message: str) -> Iterator[None]:
    """Turns any failure of a parser into `message`. Parsers raise many kinds."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception:
        raise InputError(message) from None


def log_failure(error: BaseException) -> str:
    """Logs where a fault arose, but not its message, which could quote a patient's value."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("riskcore").error("%s in:\n%s", type(error).__name__, frames)
    return fault_message(error)


def fault_message(error: BaseException) -> str:
    """What the user is told of a fault of riskcore's own."""
    return (
        f"riskcore met a fault of its own ({type(error).__name__}). Nothing was lost. "
        "Please report it with the log, which holds no patient values."
    )
