"""The JSON Schemas pin the records. A format may gain fields that can be left out, and nothing else."""

import io
import itertools
import json
import zipfile
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from riskcore.errors import InputError
from riskcore.formats import v3
from riskcore.formats.archive import pack, unpack
from riskcore.formats.modelfile import IN_THE_SCORER, study_from_bytes, study_to_bytes
from riskcore.formats.records import adapter
from riskcore.formats.scorer import read_scorer
from riskcore.formats.settings import settings_from_json, settings_to_json
from riskcore.formats.v3.export import Export
from riskcore.scoring.predictor import Predictor
from riskcore.services.transfer import export_project
from riskcore.study.settings import Settings
from riskcore.study.study import Study
from riskcore.study.training.train import held_out_patients

FOLDER = Path(v3.__file__).parent
RECORDS = {"settings": Settings, "scorer": Predictor, "study": Study, "project": Export}


def pinned(name, folder=FOLDER):
    return json.loads((folder / f"{name}.schema.json").read_bytes())


def generated(name):
    is_evidence = name == "study"

    def bare(part):
        """Without the titles and docstrings, which are no part of a format."""
        if isinstance(part, float) and np.isnan(part):  # a default
            return "NaN"
        if not isinstance(part, dict):
            return [bare(each) for each in part] if isinstance(part, list) else part
        if is_evidence and part.get("type") == "number":
            part = part | {"type": ["number", "string"], "pattern": "^(NaN|-?Infinity)$"}
        prose = [key for key in ("title", "description") if isinstance(part.get(key), str)]
        return {key: bare(value) for key, value in part.items() if key not in prose}

    schema = adapter(RECORDS[name], is_evidence).json_schema(mode="serialization")
    record = schema["$defs"].pop(RECORDS[name].__name__)
    if is_evidence:
        record["properties"] = {
            k: v for k, v in record["properties"].items() if k not in IN_THE_SCORER
        }
        record["required"] = [key for key in record["required"] if key not in IN_THE_SCORER]
    found = bare(record | {"$defs": schema["$defs"]})
    while unused := [key for key in found["$defs"] if f'/{key}"' not in json.dumps(found)]:
        found["$defs"] = {k: v for k, v in found["$defs"].items() if k not in unused}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | found


@pytest.mark.parametrize("name", RECORDS)
def test_the_records_are_as_pinned(name):
    assert generated(name) == pinned(name)


def resolved(schema, part=None):
    """Puts each definition in the place of its name, so that a class may be renamed."""
    part = schema if part is None else part
    if not isinstance(part, dict):
        return [resolved(schema, each) for each in part] if isinstance(part, list) else part
    if "$ref" in part:
        return resolved(schema, schema["$defs"][part["$ref"].rpartition("/")[2]])
    return {k: resolved(schema, v) for k, v in part.items() if k not in ("$defs", "default")}


def breaks(old, new, at=""):
    """Lists what the `old` schema allowed, and the `new` one refuses or has no place for."""
    if "anyOf" in old:
        return [each for choice in old["anyOf"] for each in breaks(choice, new, at)]
    if "anyOf" in new:
        return min((breaks(old, choice, at) for choice in new["anyOf"]), key=len)
    types = new.get("type", [])
    if old.get("type", "string") not in ([types] if isinstance(types, str) else types):
        return [at]
    if "enum" in new and not set(old.get("enum", [None])) <= set(new["enum"]):
        return [at]
    found = [f"{at}/{key}" for key in new.get("required", ()) if key not in old.get("required", ())]
    for key, part in old.get("properties", {}).items():
        kept = new.get("properties", {}).get(key)
        found += breaks(part, kept, f"{at}/{key}") if kept else [f"{at}/{key}"]
    for key in ("items", "additionalProperties"):
        if isinstance(old.get(key), dict):
            found += breaks(old[key], new[key], at) if new.get(key) else [at]
    places = new.get("prefixItems") or itertools.repeat(new.get("items"))
    for part, kept in zip(old.get("prefixItems", ()), places, strict=False):
        found += breaks(part, kept, at)
    return found


def test_the_last_release_stored_nothing_that_is_now_refused_or_dropped():
    old, new = (
        {
            path.name.partition(".")[0]: resolved(json.loads(path.read_bytes()))
            for path in folder.glob("*.schema.json")
        }
        for folder in (FOLDER.with_name("v2"), FOLDER)
    )
    # Format 2 had all of a model file in one record.
    predictor, study = new["scorer"]["properties"], new["study"]["properties"]
    training = study["training"]["anyOf"][0]["properties"]
    new["study"]["properties"] = predictor | predictor["scorer"]["properties"] | training | study
    # The upgrade of an export gives each entry of its ledger a moment.
    for name in ("records", "outcomes"):
        del old["project"]["properties"][name]
    assert [each for name in old for each in breaks(old[name], new[name], name)] == []


def test_a_field_or_choice_that_is_lost_or_newly_required_counts_as_a_break():
    def record(*required, **properties):
        return {"type": "object", "properties": properties, "required": required}

    text, letter = {"type": "string"}, {"type": "string", "enum": ["x"]}
    assert breaks(record("a", a=letter), record(a=text, b=text)) == []
    assert breaks(record(a=text), record("b", a=text, b=text)) == ["/b"]
    for changed in (record(), record(a=letter), record(a={"type": "integer"})):
        assert breaks(record(a=text), changed) == ["/a"]


def with_document(study, change, entry="study.json"):
    entries = unpack(study_to_bytes(study))[1]
    document = json.loads(entries[entry])
    change(document)
    return pack(*(entries | {entry: json.dumps(document).encode()}).values())


def test_later_evidence_is_passed_over_but_nothing_that_could_change_a_risk(icu):
    more = with_document(icu.study, lambda old: old["training"]["validation"].update(by_season=[1]))
    assert study_to_bytes(study_from_bytes(more)) == study_to_bytes(icu.study)
    for change in (
        lambda old: old["settings"].update(x=1),
        lambda old: old["gates"]["tops"]["plan"].update(x=1),
    ):
        with pytest.raises(InputError, match="newer version"):
            study_from_bytes(with_document(icu.study, change))
    newer = with_document(icu.study, lambda old: old["scorer"]["schema"].update(x=1), "scorer.json")
    for read in (study_from_bytes, read_scorer):
        with pytest.raises(InputError, match="newer version"):
            read(newer)


def test_a_scorer_that_is_not_the_studys_own_is_refused(icu):
    other = with_document(
        icu.study, lambda old: old["scorer"]["plan"].update(threshold=0.9), "scorer.json"
    )
    with pytest.raises(InputError, match="inconsistent"):
        study_from_bytes(other)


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
    for part in ("scorer", "study"):
        jsonschema.validate(entry(study_to_bytes(either.study), f"{part}.json"), pinned(part))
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
