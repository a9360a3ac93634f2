"""The JSON Schemas pin format 2, which is released: a change needs a format 3."""

import io
import json
import zipfile
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from pydantic import TypeAdapter

from riskcore.errors import InputError
from riskcore.formats import v2
from riskcore.formats.modelfile import study_to_bytes
from riskcore.formats.settings import settings_from_json, settings_to_json
from riskcore.formats.v2 import settings, study
from riskcore.formats.v2.workspace import Export
from riskcore.study.training import held_out_patients
from riskcore.workspace.transfer import export_project

FOLDER = Path(v2.__file__).parent
RECORDS = {"settings": settings.Settings, "study": study.Study, "project": Export}


def pinned(name):
    return json.loads((FOLDER / f"{name}.schema.json").read_bytes())


def generated(name):
    def bare(part):
        """Without the titles, which only repeat the names."""
        if not isinstance(part, dict):
            return [bare(each) for each in part] if isinstance(part, list) else part
        return {key: bare(value) for key, value in part.items() if key != "title"}

    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | bare(
        TypeAdapter(RECORDS[name]).json_schema()
    )


@pytest.mark.parametrize("name", RECORDS)
def test_the_records_are_as_pinned(name):
    assert generated(name) == pinned(name)


@pytest.mark.parametrize("name", ["icu", "heart", "survey"])
def test_what_is_written_meets_its_schema(name, request, workspace):
    either = request.getfixturevalue(name)

    def entry(data, name):
        return json.loads(zipfile.ZipFile(io.BytesIO(data)).read(name), parse_constant=pytest.fail)

    jsonschema.validate(json.loads(settings_to_json(either.study.settings)), pinned("settings"))
    jsonschema.validate(entry(study_to_bytes(either.study), "study.json"), pinned("study"))
    jsonschema.validate(
        entry(export_project(either.project(workspace)), "project.json"), pinned("project")
    )


def test_newer_settings_are_refused():
    with pytest.raises(InputError, match="newer version"):
        settings_from_json('{"format": 3}')


def test_held_out_risks_follow_their_lines_when_a_file_is_read_otherwise(icu):
    lines = icu.upload.data.split(b"\n")
    lines[3] = b""
    cohort, risks = held_out_patients(icu.study, b"\n".join(lines), icu.held_out)
    assert cohort.column("Patient ID")[:3].tolist() == ["SIM-0001", "SIM-0002", "SIM-0004"]
    assert (risks["tops"] == np.delete(icu.held_out.risks["tops"], 2, axis=0)).all()
