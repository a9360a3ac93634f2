"""Output that survives an encoding other than UTF-8, as Windows gives to a file or a pipe."""

import codecs
import io
import sys

_PLAIN = {
    **dict.fromkeys("−–‑·•", "-"),
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("‘’", "'"),
    "≥": ">=",
    "≤": "<=",
    "≠": "!=",
    "×": "x",
    "÷": "/",
    "²": "^2",
    "…": "...",
    "→": "->",
}


def _respell(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_PLAIN.get(each, each) for each in lacking).encode(errors="replace"), error.end


def keep_every_character() -> None:
    """Writes signs in ASCII, and the letters of people's own words in UTF-8.

    UTF-8 alone would not do: PowerShell reads a pipe in the console's code page, and garbles a minus.
    """
    codecs.register_error("riskcore", _respell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if codecs.lookup(stream.encoding).name == "utf-8":
                stream.reconfigure(errors="backslashreplace")
            else:
                stream.reconfigure(encoding=None if stream.isatty() else "ascii", errors="riskcore")
