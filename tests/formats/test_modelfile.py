import io
import json
import re
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcore import InputError
from riskcore.cohort.examples import EXAMPLES, intensive_care
from riskcore.formats import archive as container
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.formats.records import to_json
from riskcore.formats.scorer import read_scorer
from riskcore.models.tops.kind import TOPS, ToPsOptions
from riskcore.scoring.fingerprint import behave_alike
from riskcore.scoring.predictor import Predictor
from riskcore.sources.files import cells_of
from riskcore.study.settings import Settings
from tests.formats.test_stored import STORED
from tests.simulate import as_loaded, logistic_cohort, trained


def entries(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents, sign=False):
    """`sign` renews the checksum, as a deliberate editor would."""
    if sign:
        manifest = json.loads(contents["manifest.json"]) | {
            "sha256": container._digest(list(contents.values())[1:])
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
    assert list(entries(data)) == ["manifest.json", "scorer.json", "study.json"]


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
    content = b"".join(entries(study_to_bytes(study)).values())
    assert not re.search(rb"Zebra|clotted|Tiny|SIM-|\b41\.37\b|\b117\.0\b|2023-01", content)
    assert max(text.count(b",") for text in re.findall(rb"\[[^][{]*\]", content)) < 200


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
                | {"scorer.json": contents["scorer.json"].replace(b'"parent":0', b'"parent":7')},
                sign=True,
            ),
            "inconsistent",
        ),
    ]
    for damaged, message in cases:
        with pytest.raises(InputError, match=message):
            study_from_bytes(damaged)
    monkeypatch.setattr(container, "MOST_UNZIPPED_BYTES", 1000)
    with pytest.raises(InputError, match="unzips to more"):
        study_from_bytes(data)


def test_a_changed_byte_is_refused_or_harmless(icu):
    data = study_to_bytes(icu.study)
    random = np.random.default_rng(0)
    opened = []
    # Byte 10 is in the time of the first entry, which nothing reads.
    for position in (10, *random.integers(len(data), size=150)):
        with suppress(InputError):
            changed = data[:position] + bytes([data[position] ^ 0x55]) + data[position + 1 :]
            opened.append(study_to_bytes(study_from_bytes(changed)))
    assert set(opened) == {data} and len(opened) < 15


def test_a_signed_edit_of_the_scorer_is_refused_or_still_gives_risks(heart):
    contents = entries(study_to_bytes(heart.study))
    cells = cells_of(heart.frame[:20])
    random = np.random.default_rng(0)
    scored = 0
    for _ in range(250):
        document = json.loads(contents["scorer.json"])
        place, key = (
            document["scorer"],
            random.choice(["models", "models", "plan", "recipe", "schema"]),
        )
        while isinstance(place[key], dict | list) and place[key] and random.random() < 0.93:
            place = place[key]
            key = (
                random.choice(list(place))
                if isinstance(place, dict)
                else random.integers(len(place))
            )
        place[key] = [None, -1, 0, 3, 1e308, "NaN", "x", [], True][random.integers(9)]
        edited = zipped(contents | {"scorer.json": json.dumps(document).encode()}, sign=True)
        with suppress(InputError):
            risks = np.hstack([*read_scorer(edited).scorer.score(cells).risks.values()])
            assert ((risks >= 0) & (risks <= 1)).all()
            scored += 1
    assert 25 < scored < 150


@pytest.mark.parametrize("path", sorted(STORED.glob("*.riskcore")), ids=lambda path: path.stem)
def test_a_stored_model_that_is_saved_again_has_the_same_scorer_alone(path):
    study = study_from_bytes(path.read_bytes())
    saved = study_to_bytes(study)
    alone, whole = read_scorer(saved), study_from_bytes(saved)
    assert (alone.key, alone.pause) == (study.key, study.pause)
    assert to_json(Predictor, alone) == to_json(Predictor, whole.predictor)
    assert behave_alike(alone.scorer, study.scorer)
