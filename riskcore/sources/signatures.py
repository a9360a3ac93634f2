"""Telling a file's format from its first bytes, without loading any reader."""

import re

ZIP = b"PK\x03\x04"
GZIP = b"\x1f\x8b"
WORKBOOK = (ZIP, b"\xd0\xcf\x11\xe0")
NOT_A_TABLE = (
    "This file is not a table that riskcore can read. It reads CSV and other delimited text, Excel and "
    "OpenDocument workbooks, SPSS, Stata, SAS and Parquet files, also in a zip or gzip file. Save the table "
    "as one of these; if it is text in an unusual encoding, name the encoding."
)
_OLD_STATA = [bytes([version, order, 1, 0]) for version in range(110, 116) for order in (1, 2)]
_SIGNATURES = {
    "Parquet": (b"PAR1",),
    "SPSS": (b"$FL2", b"$FL3"),
    "Stata": (b"<stata_dta>", *_OLD_STATA),
    "SAS": (bytes(12) + b"\xc2\xea\x81\x60",),
    "SAS transport": (b"HEADER RECORD*******LIB",),
}
# How JSON, XML, HTML, PDF, RTF and ARFF begin. No row of column names does.
_DOCUMENT = re.compile(
    r"""\s*(
        \{\s*"[^"]*"\s*: | \[\s*([\[{]|"[^"]*"\s*,)
        | <[!?] | <(html|table)\b | <[\w:]+(\s+[\w:.-]+="[^"<]*")*\s*>\s*<
        | %PDF- | \{\\rtf | (%.*+\s++)*+@relation\s
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def is_other_format(text: str) -> bool:
    """Whether the start of a file, read as text, is binary data or a document and so no table."""
    controls = re.findall(r"[\x00-\x08\x0e-\x1a]", text)
    return 20 * len(controls) > len(text) or bool(_DOCUMENT.match(text))


def typed_format_of(data: bytes) -> str | None:
    """Names the format, if it is one that stores each column's type."""
    return next((name for name, starts in _SIGNATURES.items() if data.startswith(starts)), None)
