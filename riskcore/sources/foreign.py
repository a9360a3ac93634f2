"""Naming the formats that are not read. Only their first bytes are looked at."""

import re

from riskcore.errors import InputError

_EXPORT = "Export the table as CSV or as an Excel workbook."
_COPY = "Copy the table into a spreadsheet, and save it as CSV or as an Excel workbook."
_UNPACK = "Unpack it, and give the table alone."
_IN_R = "In R, save the table with write.csv(table, “table.csv”, row.names = FALSE)."
_IN_PYTHON = "In Python, save the table as CSV or Parquet."
_HEAD = 1 << 18

# Each signature is long enough that no row of column names begins with it.
_BINARY = {
    rb"RD[XAB][23]\n|[XB]\n\0\0\0[\x02\x03]|A\n[23]\n\d+\n": (
        "an R data file (RDS or RData)",
        _IN_R,
    ),
    rb"%PDF-": ("a PDF document", _COPY),
    rb"\{\\rtf": ("a Word document (RTF)", _COPY),
    rb"SQLite format 3\0": ("an SQLite database", _EXPORT),
    rb".{8}DUCK.\0": ("a DuckDB database", _EXPORT),
    rb"\0\x01\0\0Standard (Jet|ACE) DB": ("an Access database", _EXPORT),
    rb"MATLAB \d\.\d MAT-file": ("a MATLAB file (MAT)", _EXPORT),
    rb"\x89HDF\r\n": ("an HDF5 file", _EXPORT),
    rb"ARROW1\0\0|FEA1\0|\xff{4}..\0\0": ("a Feather (Arrow) file", _IN_PYTHON),
    rb"\x93NUMPY": ("a NumPy file", _IN_PYTHON),
    rb"\x80[\x02-\x05]|\([dl]p\d\n|c(copy_reg|pandas[\w.]+)\n": (
        "a Python pickle",
        f"It is never opened, because it can run code. {_IN_PYTHON}",
    ),
    rb"7z\xbc\xaf\x27\x1c": ("a 7z archive", _UNPACK),
    rb"Rar!\x1a\x07": ("a RAR archive", _UNPACK),
    rb"BZh\d1AY&SY": ("a bzip2 (bz2) archive", _UNPACK),
    rb"\xfd7zXZ\0": ("an xz archive", _UNPACK),
    rb"\x28\xb5\x2f\xfd": ("a Zstandard archive", _UNPACK),
    rb".{257}ustar( {2})?\0": ("a tar archive", _UNPACK),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM.{4}\0{4}|RIFF.{4}WEBP|\0{3}.ftyp(hei|avi|mif)"
    rb"|.{128}DICM\x02\0": ("an image", f"Go back to the data that it shows. {_EXPORT}"),
    rb"\*\*COMPRESSED\*\* ": (
        "a SAS CPORT file",
        "In SAS, restore it with PROC CIMPORT, and give the sas7bdat file.",
    ),
}
_TEXT = {
    rb"(%[^\n]*+\n\s*+)*+@relation\s": ("an ARFF file", "In Weka, open it and save it as CSV."),
    rb"<(!doctype html|html|table|head|body|meta)\b": ("a web page (HTML)", _COPY),
    rb'<[!?]|<[\w:]+(\s+[\w:.-]+="[^"<]*")*\s*>\s*<': ("an XML file", _EXPORT),
    rb'\{\s*"[^"]*"\s*:|\[\s*[\[{]|\[\s*"[^"]*"\s*,': ("a JSON file", _EXPORT),
}
# An office document lists its parts by name.
_PARTS = {
    b"word/document.xml": "a Word document",
    "WordDocument".encode("utf-16-le"): "a Word document",
    b"ppt/presentation.xml": "a PowerPoint presentation",
    "PowerPoint Document".encode("utf-16-le"): "a PowerPoint presentation",
    b"opendocument.text": "an OpenDocument text",
}


def refuse_foreign(data: bytes) -> None:
    """Refuses a file that begins as a known format which is not read."""
    head = data[:_HEAD]
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")  # UTF-16 too
    for start, flags, formats in ((head, re.DOTALL, _BINARY), (text, re.IGNORECASE, _TEXT)):
        for signature, (name, remedy) in formats.items():
            if re.match(signature, start, flags):
                raise _refusal(name, remedy)


def refuse_document(data: bytes) -> None:
    """Names a file that is packed like a workbook, and could not be read as one."""
    for part, name in _PARTS.items():
        if part in data:
            raise _refusal(name, _COPY)


def _refusal(name: str, remedy: str) -> InputError:
    return InputError(f"This is {name}, not a table that riskcore can read. {remedy}")
