"""Our own regression of a labelled file: its order of levels, and its equation as a published model."""

import numpy as np
import pyreadstat
import pytest

from riskcore.cohort.question import Question
from riskcore.editing import published as form
from riskcore.editing.references import with_names
from riskcore.inputs.values import as_levels
from riskcore.models.published.model import PublishedModel
from riskcore.models.specified.explanation.equation import equation, tables
from riskcore.models.specified.kind import SPECIFIED, SpecifiedOptions
from riskcore.preparation.steps import Derive, Preparation
from riskcore.report.explanation import explain
from riskcore.scoring.fingerprint import behave_alike
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from riskcore.study.training.published import define
from riskcore.study.training.train import Upload, train
from riskcore.study.updating.staleness import changes_since
from tests.published.papers import WARD, ward
from tests.published.test_definition import read

PAIN = {1: "None", 2: "Mild", 10: "Bad"}


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    frame = ward(300, gaps=0)[["age", "urea", "died"]]
    frame["pain"] = np.resize(list(PAIN), len(frame))
    path = tmp_path_factory.mktemp("spss") / "ward.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels={"pain": PAIN})
    settings = Settings(
        ReadOptions().with_column("urea", unit="mmol/L", missing=("999",)),
        Preparation(derive=(Derive("load", "[age] * urea"),)),
        Question("died", ("1",)),
        {SPECIFIED.key: SpecifiedOptions("spline(age) + ln(urea) * pain")},
        folds=2,
        repeats=1,
    )
    upload = Upload("ward.sav", path.read_bytes())
    return train(upload, settings)[0], settings.table(upload.data).frame


def test_labelled_levels_keep_the_order_of_their_codes(labelled):
    study, _ = labelled
    order = tuple(PAIN.values())
    pain = study.model(SPECIFIED).blueprint.variables[-1]
    assert (pain.levels, pain.level(pain.reference)) == (order, "None")
    assert study.schema["pain"].levels == study.description.profile.encoding["pain"].levels == order


def test_labels_that_the_user_gives_keep_the_order_too():
    reading = ReadOptions().with_column("pain", merge={"1": "None", "10": "Bad"}, kind="category")
    frame = Settings(reading).table(b"id,pain\n1,10\n2,2\n3,1\n").frame
    assert as_levels(frame["pain"])[1] == ["None", "2", "Bad"]


def test_the_printed_equation_pastes_back(labelled):
    study, frame = labelled
    score, risk = equation(study, explain(study, SPECIFIED.key)._inference)[:2]
    sheet = tables(study)[1]
    table = "\n".join("\t".join(row) for row in (sheet.columns, *sheet.texts))
    own = study.model(SPECIFIED).predict(frame)
    for texts in ({"terms": f"{score.text}\n{risk.text}"}, {"terms": table, "way": "coefficients"}):
        pasted = PublishedModel.alone(form.bare_definition(texts))
        assert pasted.predict(frame) == pytest.approx(own, abs=1e-5)


def test_a_model_is_known_again_under_another_case():
    one, other, third = (
        define(*read(WARD, equation=equation)).scorer
        for equation in ("0.01 * age - urea", "0.01 * [Age] - UREA", "0.02 * age - urea")
    )
    assert behave_alike(one, other) and not behave_alike(one, third)


def test_another_case_in_names_leaves_a_model_up_to_date(labelled):
    alone = define(*read(WARD, inputs={"age": {"unit": "years"}}))
    for study in (alone, labelled[0]):
        digest = study.provenance.data_digest
        respelt = with_names(study.settings, lambda name: " ".join(name.upper()))[0]
        assert changes_since(study, digest, respelt) == []
        renamed = with_names(study.settings, lambda name: name.replace("age", "years"))[0]
        assert changes_since(study, digest, renamed)
