import io
import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcore import InputError
from riskcore.cohort.examples import EXAMPLES, intensive_care
from riskcore.formats import modelfile
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.models.tops.kind import TOPS, ToPsOptions
from riskcore.study.settings import Settings
from tests.simulate import as_loaded, logistic_cohort, trained


def entries(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents, sign=False):
    """`sign` renews the checksum, as a deliberate editor would."""
    if sign:
        manifest = json.loads(contents["manifest.json"]) | {
            "sha256": modelfile._digest(list(contents.values())[1:])
        }
        contents = contents | {"manifest.json": json.dumps(manifest).encode()}
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_a_study_survives_saving(either):
    data = study_to_bytes(either.study)
    opened = as_loaded(study_from_bytes(data))
    pd.testing.assert_frame_equal(
        opened.predict(either.frame), either.study.predict(either.frame), check_exact=True
    )
    assert (study_to_bytes(opened), opened.key) == (data, either.study.key)
    assert list(entries(data)) == ["manifest.json", "study.json"]


def test_boosted_and_averaged_trees_survive_saving():
    frame, _ = logistic_cohort(900, 4)
    frame = frame.assign(y=np.sin(2 * frame["x0"] * frame["x1"]) > 0)
    question = replace(Settings().question, outcome="y", events=("True",))
    study = trained(
        frame,
        Settings(
            question=question,
            options={"tops": ToPsOptions(n_trees=2, boosting=True)},
            folds=2,
            repeats=1,
        ),
    ).study
    assert study.model(TOPS).trees[0][1].booster is not None
    pd.testing.assert_frame_equal(
        as_loaded(study_from_bytes(study_to_bytes(study))).predict(frame), study.predict(frame)
    )


def test_it_holds_nothing_about_any_one_patient():
    frame = intensive_care(777).astype({"Lactate": object})
    frame.loc[3, ["Age", "Admission", "Lactate", "Creatinine", "Hospital"]] = [
        117,
        "Zebra bite",
        "clotted",
        41.37,
        "Tiny clinic",
    ]
    study = trained(frame, Settings(question=EXAMPLES["icu"].question, folds=2, repeats=1)).study
    contents = entries(study_to_bytes(study))
    assert not re.search(
        rb"Zebra|clotted|Tiny|SIM-|\b41\.37\b|\b117\.0\b|2023-01", contents["study.json"]
    )
    assert (
        max(text.count(b",") for text in re.findall(rb"\[[^][{]*\]", contents["study.json"])) < 200
    )


def test_damage_is_refused(icu, monkeypatch):
    data = study_to_bytes(icu.study)
    contents = entries(data)
    old = entries((Path(__file__).parents[1] / "stored/format-1-yes-no.riskcore").read_bytes())
    np.save(pickled := io.BytesIO(), np.array([{}]), allow_pickle=True)
    cases = [
        (data[:-40], "cut short"),
        (b"age,sex\n", "another kind"),
        (
            zipped(contents | {"study.json": contents["study.json"].replace(b"0.15", b"0.25")}),
            "edited",
        ),
        (zipped(contents | {"manifest.json": b'{"format": 4}'}), "newer version"),
        (zipped(old | {"arrays/0.npy": pickled.getvalue()}, sign=True), "inconsistent"),
        (
            zipped(old | {"arrays/1.npy": old["arrays/1.npy"][:-8]}, sign=True),
            "inconsistent",
        ),
        (
            zipped(
                contents
                | {"study.json": contents["study.json"].replace(b'"parent":0', b'"parent":7')},
                sign=True,
            ),
            "inconsistent",
        ),
    ]
    for damaged, message in cases:
        with pytest.raises(InputError, match=message):
            study_from_bytes(damaged)
    monkeypatch.setattr(modelfile, "MOST_UNZIPPED_BYTES", 1000)
    with pytest.raises(InputError, match="unzips to more"):
        study_from_bytes(data)


def test_a_changed_byte_is_refused_or_harmless(icu):
    data = study_to_bytes(icu.study)
    random = np.random.default_rng(0)
    for position in random.integers(len(data), size=150):
        try:
            opened = study_from_bytes(
                data[:position] + bytes([data[position] ^ 0x55]) + data[position + 1 :]
            )
        except InputError:
            continue
        assert study_to_bytes(opened) == data


def test_a_signed_edit_of_the_models_is_refused_or_still_gives_risks(heart):
    contents = entries(study_to_bytes(heart.study))
    random = np.random.default_rng(0)
    for _ in range(250):
        place = document = json.loads(contents["study.json"])
        key = random.choice(["models", "gates", "settings", "schema"])
        while isinstance(place[key], dict | list) and place[key] and random.random() < 0.93:
            place = place[key]
            key = (
                random.choice(list(place))
                if isinstance(place, dict)
                else random.integers(len(place))
            )
        place[key] = [None, -1, 0, 3, 1e308, "NaN", "x", [], True][random.integers(9)]
        try:
            result = as_loaded(
                study_from_bytes(
                    zipped(contents | {"study.json": json.dumps(document).encode()}, sign=True)
                )
            ).predict(heart.frame[:20])
        except InputError:
            continue
        assert result.filter(like="risk").stack().between(0, 1).all()
