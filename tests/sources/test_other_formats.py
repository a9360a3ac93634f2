import bz2
import gzip
import io
import lzma
import pickle
import zipfile

import pandas as pd
import pytest

from riskcore import InputError
from tests.simulate import read

FRAME = pd.DataFrame({"age": [61, 70], "sex": ["m", "f"]})
CSV = FRAME.to_csv(index=False).encode()


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def word(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", "<document/>")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("ARFF", "% A remark, long\n\n" * 3 + "@RELATION a\n@attribute b real\n@data\n1\n"),
        ("RDS", gzip.compress(b"X\n\0\0\0\3\0\4\3\1")),
        ("RData", gzip.compress(b"RDX3\nX\n\0\0\0\3")),
        *(("JSON", FRAME.to_json(orient=each)) for each in ("records", "columns", "values")),
        ("JSON", FRAME.to_json(indent=2).encode("utf-16")),
        ("XML", FRAME.to_xml(parser="etree")),
        ("XML", FRAME.to_xml(parser="etree", xml_declaration=False)),
        ("HTML", FRAME.to_html()),
        ("PDF", b"%PDF-1.7\n\x81\x8d"),
        ("Word", written(word)),
        ("SQLite", b"SQLite format 3\0" + bytes(99)),
        ("Access", b"\0\1\0\0Standard ACE DB\0"),
        ("HDF5", b"\x89HDF\r\n\x1a\n"),
        (
            "MATLAB",
            b"MATLAB 5.0 MAT-file, Platform: posix".ljust(116) + bytes(8) + b"\0\1IM\x0e\0\0\0",
        ),
        ("Feather", written(FRAME.to_feather)),
        *(("pickle", pickle.dumps(FRAME, protocol)) for protocol in (2, 5)),
        ("7z", b"7z\xbc\xaf\x27\x1c\0\4"),
        ("RAR", b"Rar!\x1a\x07\1\0"),
        ("bz2", bz2.compress(CSV)),
        ("xz", lzma.compress(CSV)),
        ("image", b"\x89PNG\r\n\x1a\n"),
        ("image", b"\xff\xd8\xff\xe0\0\x10JFIF"),
    ],
    ids=lambda value: repr(value)[:12],
)
def test_a_format_that_is_not_read_gets_the_list_of_those_that_are(name, data):
    with pytest.raises(InputError, match=r"not a table that riskcore can read. It reads CSV"):
        read(data)


@pytest.mark.parametrize("name", ["BMI", "[id]", "<65", "% body fat", "RDX", "MM", "X", "{a}"])
def test_a_column_name_is_no_signature(name):
    assert list(read(f"{name},age\n1,61\n2,70\n").frame) == [name, "age"]
