import io
import zipfile

import pytest

from riskcore import InputError
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.services.transfer import export_project
from tests.simulate import read

TABLE = "age,died\n70,1\n60,0\n"


def zipped(entries):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_a_zipped_table_is_read_as_the_table():
    data = zipped({"ward/": "", "ward/a.csv": TABLE, "__MACOSX/ward/._a.csv": "x"})
    assert read(data).frame.equals(read(TABLE).frame)


def test_a_zip_of_several_files_names_them():
    with pytest.raises(InputError, match=r"holds 2 files: “a\.csv”, “b\.csv”"):
        read(zipped({"a.csv": TABLE, "b.csv": TABLE}))


def test_riskcores_own_files_are_called_what_they_are(icu, workspace):
    export = export_project(icu.project(workspace))
    for data, kind in ((study_to_bytes(icu.study), "model file"), (export, "exported project")):
        with pytest.raises(InputError, match=f"is a riskcore {kind}, not a table"):
            read(data)
    with pytest.raises(InputError, match="an exported project, not a model file"):
        study_from_bytes(export)
