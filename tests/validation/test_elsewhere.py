"""The verdict takes in the later patients, the unseen sites and the size of the sample."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit

from riskcore.cohort.question import Question
from riskcore.messages.notices import paragraph
from riskcore.notices import Notice
from riskcore.report.blocks import Text
from riskcore.report.content import updates
from riskcore.report.content.cautions import beside_the_verdict, cautions
from riskcore.report.content.conclusion import verdict_of
from riskcore.report.documents import report
from riskcore.stats.outcome import YesNo
from riskcore.study.settings import Settings
from riskcore.study.training.train import held_out_patients, with_target
from riskcore.study.updating.recalibration import recalibrate
from riskcore.validation.observed import Observed
from riskcore.validation.performance import score_models
from riskcore.validation.subgroups import Breakdown, Part
from riskcore.validation.transportability import Transportability
from riskcore.validation.verdict import reach_verdict
from tests.simulate import as_csv, logistic_cohort, trained

QUESTION = Question("y", ("1",), date="year", threshold=0.3)


def drifting(later, patients=4000, seed=0):
    """`later` changes the log odds of the last 30% of the patients."""
    random = np.random.default_rng(seed)
    frame = logistic_cohort(patients, 4, seed)[0]
    year = 2010 + np.arange(patients) * 10 // patients
    score = 1.1 * frame.x0 + 0.5 * frame.x1 - 1
    risk = expit(np.where(year >= 2017, later(score), score))
    site = random.choice(list("ABC"), patients)
    return frame.assign(year=year, site=site, y=(random.random(patients) < risk) * 1)


def study_of(frame, **asked):
    asked = replace(QUESTION, exclude=("site",) * ("site" not in asked), **asked)
    return trained(frame, Settings(question=asked, folds=3, repeats=1))


def lead(study):
    blocks = report(study).sections[0].blocks
    return next(each.text for each in blocks if isinstance(each, Text) and each.tone == "lead")


@pytest.mark.parametrize("site", [{}, {"site": "site"}])
def test_a_model_that_fails_on_later_patients_is_neither_recommended_nor_approved(site):
    found = study_of(drifting(lambda score: -1.3 + 0 * score), **site)
    study = found.study
    later = study.validation.later_patients.models[study.chosen]
    assert later.net_benefit.value < 0 and study.performance.beats_simple_rules(study.chosen)
    assert study.validation.verdict.recommended is None
    said = paragraph(verdict_of(study))
    assert "On the later patients" in said and "train it on recent patients" in said
    assert f"expected events {later.oe_ratio.value:.2f}" in lead(study).split("sites")[0]
    assert set(study.predict(found.frame[:50]).reason) == {"not_approved"}
    patients = held_out_patients(study, found.upload.data, found.held_out)
    assert not with_target(study, *patients, 0.1).gate.plan.approved


def test_risks_that_have_drifted_must_be_recalibrated_first():
    frame = drifting(lambda score: score - 0.8)
    study = study_of(frame).study
    said = paragraph(verdict_of(study))
    assert said.startswith("Use ") and "were too high" in said and "before any use" in said
    assert not any("too high" in each for each in beside_the_verdict(study))
    assert any("too high" in each for each in cautions(study))
    assert "must be recalibrated first" in lead(study)
    assert str(report(study).sections[0].blocks).count("too high") == 1
    recent = study.settings.cohort(study.settings.table(as_csv(frame[frame.year >= 2017])))
    mended = recalibrate(study, recent, "recent.csv", False).study
    assert "too high" not in " ".join([*cautions(mended), updates.verdict(mended)])


def test_a_model_that_holds_gets_no_such_words():
    study = study_of(drifting(lambda score: score), site="site").study
    assert len(verdict_of(study)) == 1 and study.gate.plan.approved


def test_sites_with_other_rates_are_in_the_verdict():
    frame = drifting(lambda score: score)
    frame.loc[(frame.site == "A") & (frame.index % 2 == 0), "y"] = 0
    said = paragraph(verdict_of(study_of(frame, site="site", date=None).study))
    assert "sites that it had not seen" in said and "at any other site" in said


def scores(noise, seed, curves=True):
    random = np.random.default_rng(seed)
    score = random.normal(-1, 1.3, 6000)
    observed = Observed(YesNo(random.random(6000) < expit(score)), None)
    risks = {k: [expit(score + random.normal(0, sd, 6000))] for k, sd in noise.items()}
    return score_models(observed, risks, expit(logit(0.25)), curves=curves)


@pytest.mark.parametrize("where", ["later", "sites"])
def test_a_complex_model_that_does_worse_elsewhere_is_not_preferred(where):
    mixed = scores({"tops": 0.1, "regression": 0.7}, 0)
    assert reach_verdict(mixed).recommended == "tops"

    def verdict(tops):
        parts = [
            Part(str(n), scores({"tops": tops, "regression": 0.7}, n, False)) for n in (1, 2, 3)
        ]
        elsewhere = {"later": parts[0].performance, "sites": Breakdown("site", tuple(parts))}
        return reach_verdict(mixed, **{where: elsewhere[where]})

    assert verdict(0.1).recommended == "tops"
    assert verdict(1.2).recommended == "regression"
    assert "ToPs did less well" in paragraph(verdict(1.2).notices)


@pytest.mark.parametrize(("patients", "is_exploratory"), [(200, True), (1500, False)])
def test_under_half_of_the_needed_sample_is_exploratory_and_said_once(patients, is_exploratory):
    frame, y = logistic_cohort(patients, 12)
    study = trained(
        frame.assign(y=y), Settings(question=Question("y", ("1",)), folds=3, repeats=1)
    ).study
    said = [paragraph(verdict_of(study)), *beside_the_verdict(study)]
    assert ("exploratory" in said[0]) == ("exploratory" in lead(study)) == is_exploratory
    assert " ".join(said).count("Riley") == is_exploratory


def test_a_published_model_is_not_said_to_have_been_trained():
    mixed, later = scores({"published": 0}, 0), scores({"published": 1.5}, 1)
    (found,) = Transportability(mixed, later).faults("published")
    values = found.values | {"sites": 2, "judged": 4}
    for test in ("later", "at_sites"):
        said = paragraph(Notice(f"{x}_{test}", values=values) for x in ("fails", "off", "worse"))
        assert not any(word in said for word in ("not seen", "cross-validation", "train"))
