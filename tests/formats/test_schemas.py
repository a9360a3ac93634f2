"""The JSON Schemas pin the records. A format may gain fields that can be left out, and nothing else."""

import hashlib
import io
import json
import zipfile
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from pydantic import TypeAdapter

from riskcore.errors import InputError
from riskcore.formats import v3
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.formats.settings import settings_from_json, settings_to_json
from riskcore.formats.v3 import settings, study
from riskcore.formats.v3.export import Export
from riskcore.services.transfer import export_project
from riskcore.study.training.train import held_out_patients

FOLDER = Path(v3.__file__).parent
RECORDS = {"settings": settings.Settings, "study": study.Study, "project": Export}


def pinned(name, folder=FOLDER):
    return json.loads((folder / f"{name}.schema.json").read_bytes())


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


def breaks(old, new, at=""):
    """Lists what a schema changed, other than its number, its descriptions, new choices and optional fields."""
    if at.endswith("/enum"):
        return [at] * bool(set(old) - set(new or ()))
    if at.endswith("/prefixItems") and len(old) == len(new or ()):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [] if old == new or at.endswith(("/format/const", "/description")) else [at]
    added = [] if at.endswith(("/properties", "/$defs")) else sorted(new.keys() - old.keys())
    changed = [each for key in old for each in breaks(old[key], new.get(key), f"{at}/{key}")]
    return changed + [f"{at}/{key}" for key in added]


@pytest.mark.parametrize("name", RECORDS)
def test_the_last_release_stored_nothing_that_is_now_refused(name):
    assert breaks(pinned(name, FOLDER.with_name("v2")), pinned(name)) == []


def test_a_field_that_is_lost_or_newly_required_counts_as_a_break():
    old = {"properties": {"a": {"type": "string"}}, "required": ["a"]}
    more = {"a": {"type": "string"}, "b": {"type": "string"}}
    assert breaks(old, old | {"properties": more}) == []
    assert breaks(old, {"properties": more, "required": ["a", "b"]}) == ["/required"]
    assert breaks(old, old | {"properties": {}}) == ["/properties/a"]


def with_document(study, change):
    document = json.loads(zipfile.ZipFile(io.BytesIO(study_to_bytes(study))).read("study.json"))
    change(document)
    content = json.dumps(document).encode()
    digest = hashlib.sha256(hashlib.sha256(content).digest()).hexdigest()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": 3, "sha256": digest}))
        archive.writestr("study.json", content)
    return buffer.getvalue()


def test_later_evidence_is_passed_over_but_nothing_that_could_change_a_risk(icu):
    more = with_document(icu.study, lambda old: old["validation"].update(by_season=[1]))
    assert study_to_bytes(study_from_bytes(more)) == study_to_bytes(icu.study)
    for part in ("schema", "settings"):
        with pytest.raises(InputError, match="newer version"):
            study_from_bytes(with_document(icu.study, lambda old, part=part: old[part].update(x=1)))


def test_the_settings_in_a_model_file_have_a_number_of_their_own(icu):
    older = with_document(icu.study, lambda old: old["settings"].update(format=2))
    assert study_from_bytes(older).settings == icu.study.settings
    with pytest.raises(InputError, match="newer version"):
        study_from_bytes(with_document(icu.study, lambda old: old["settings"].update(format=4)))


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
        settings_from_json('{"format": 4}')


def test_held_out_risks_follow_their_lines_when_a_file_is_read_otherwise(icu):
    lines = icu.upload.data.split(b"\n")
    lines[3] = b""
    cohort, risks = held_out_patients(icu.study, b"\n".join(lines), icu.held_out)
    assert cohort.column("Patient ID")[:3].tolist() == ["SIM-0001", "SIM-0002", "SIM-0004"]
    assert (risks["tops"] == np.delete(icu.held_out.risks["tops"], 2, axis=0)).all()


if __name__ == "__main__":  # python -m tests.formats.test_schemas pins the records as they are
    for each in RECORDS:
        text = json.dumps(generated(each), indent=1) + "\n"
        (FOLDER / f"{each}.schema.json").write_text(text, "utf-8", newline="\n")
