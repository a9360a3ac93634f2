"""Refitting on resamples, and what a model file keeps of it."""

import json
from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

from riskcore.cohort.question import Question
from riskcore.formats.archive import unpack
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.models.sample import Sample
from riskcore.models.specified.kind import SpecifiedOptions
from riskcore.models.training_set import TrainingSet
from riskcore.report.content.patient import headline
from riskcore.stats.outcome import outcome_of
from riskcore.stats.sampling import Sampling
from riskcore.study.external.new_cohort import new_cohort
from riskcore.study.settings import Settings
from riskcore.study.training.bootstrap import measure_instability, resampled
from riskcore.study.training.crossvalidation import fit_models
from riskcore.study.training.train import Upload, settings_to_fit, train, with_chosen
from riskcore.study.updating.recalibration import recalibrate
from riskcore.study.whatif import assess_patient
from tests.report.printed import text_of
from tests.simulate import Trained, as_csv, logistic_cohort

REFITS = 60


def ward(patients, seed):
    frame, y = logistic_cohort(patients, 5, seed)
    place = np.random.default_rng(seed).choice(
        ["main", "other", "small"], patients, p=[0.6, 0.38, 0.02]
    )
    return frame.round(2).assign(place=place, y=y)


@pytest.fixture(scope="module")
def done():
    frame = ward(600, 0)
    frame.loc[:1, "place"] = "Mrs Rare's room"
    options = {"specified": SpecifiedOptions("x1 + x2 + x3")}
    settings = Settings(question=Question("y", ("1",)), options=options, folds=2, repeats=1)
    upload = Upload("ward.csv", as_csv(frame))
    study, held_out = train(upload, settings, resamples=REFITS)
    return Trained(frame, upload, study_from_bytes(study_to_bytes(study)), held_out)


def draws(done):
    outcome = outcome_of(done.frame.y.to_numpy() > 0)
    return outcome, [resampled(outcome, None, 0, number) for number in range(REFITS)]


@pytest.mark.slow
def test_it_is_a_literal_bootstrap_of_statsmodels(done):
    x, y = sm.add_constant(done.frame[["x1", "x2", "x3"]]), done.frame.y
    risk = sm.Logit(y, x).fit(disp=False).predict(x).to_numpy()
    rows = (np.repeat(np.arange(len(y)), count.astype(int)) for count in draws(done)[1])
    refits = np.array(
        [sm.Logit(y.iloc[each], x.iloc[each]).fit(disp=False).predict(x) for each in rows]
    )
    found = done.study.instability
    own = found.models["specified"]
    assert (found.refits, found.failed) == (REFITS, 0)
    assert own.change == pytest.approx(np.abs(refits - risk).mean(), rel=1e-3)
    assert own.crossed == pytest.approx(
        ((refits >= found.threshold) != (risk >= found.threshold)).mean(), abs=1e-3
    )
    assert found.models["modular"].change > found.models["regression"].change > 0


@pytest.mark.slow
def test_a_new_patients_range_is_that_of_the_refits_themselves(done):
    study = done.study
    values = done.scores(done.frame).values
    new = done.scores(ward(300, 1)).values
    outcome, counts = draws(done)
    refits = []
    for count in counts:
        rows = count > 0
        sample = Sample.of(outcome.take(rows), None, count[rows])
        refits.append(
            fit_models(TrainingSet(values[rows], [sample]), study.settings, study.settings.fits)[0]
        )
    for key, model in study.models.items():
        risks = np.array([each[key].predict(new)[:, 0] for each in refits])
        own = model.predict(new)[:, 0]
        stability = study.instability.models[key]
        low, high = np.array(
            [
                stability.interval(study.description.profile.encoding, new[i : i + 1], own[i])
                for i in range(len(new))
            ]
        ).T
        assert 0.93 < ((low <= risks) & (risks <= high)).mean() < 0.975
        widths = np.ptp(np.quantile(risks, [0.025, 0.975], axis=0), axis=0)
        assert np.corrcoef(high - low, widths)[0, 1] > (0.6 if key == "modular" else 0.9)


def test_an_unusual_patient_can_move_further_than_others_of_their_risk(done):
    def log_odds_width(**entered):
        ends = assess_patient(with_chosen(done.study, "regression"), entered).could_move
        return np.ptp(np.log(ends / (1 - ends)))

    assert log_odds_width(x1=2.0, x2=2.0, x3=-1.0) > 2 * log_odds_width()


def test_the_patient_is_told_and_recalibration_moves_the_range(done):
    before = assess_patient(done.study, {"x1": 0.3})
    assert f"(95% of {REFITS} refits)" in text_of(headline(done.study, before))
    sicker = ward(500, 2).pipe(lambda each: each.assign(y=each.y | (each.x0 > 0.5)))
    study = recalibrate(
        done.study, new_cohort(done.study, done.scores(sicker)), "b.csv", False
    ).study
    after = assess_patient(study, {"x1": 0.3})
    assert (
        before.could_move[1]
        < after.could_move[0]
        < after.risks[study.chosen][0]
        < after.could_move[1]
    )
    assert assess_patient(replace(done.study, instability=None), {}).could_move is None


def test_the_model_file_lists_no_patient_and_keeps_its_fingerprint(done):
    entries = unpack(study_to_bytes(done.study))[1]
    assert b"Mrs Rare" not in b"".join(entries.values())

    def longest(part):
        inside = part.values() if isinstance(part, dict) else part
        return max([len(part), *map(longest, inside)]) if isinstance(part, dict | list) else 0

    assert longest(json.loads(entries["study.json"])["instability"]) < 150
    assert replace(done.study, instability=None, key="").key == done.study.key


def test_a_patient_is_drawn_with_all_their_rows_and_cases_stay_as_many():
    event = np.repeat(np.arange(100) < 20, 3)
    groups = np.repeat(np.arange(100), 3)
    plain = [resampled(outcome_of(event), groups, 0, n) for n in range(20)]
    assert all(
        each.sum() == 300 and not np.ptp(each.reshape(-1, 3), axis=1).any() for each in plain
    )
    assert len({each[event].sum() for each in plain}) > 5
    matched = outcome_of(event, sampling=Sampling.to_prevalence(event, 0.01))
    assert {resampled(matched, groups, 0, n)[event].sum() for n in range(20)} == {60}


@pytest.mark.slow
def test_every_design_can_be_resampled(designed):
    study = designed.study
    cohort = study.settings.cohort(study.settings.table(designed.upload.data))
    found = measure_instability(
        study, cohort, settings_to_fit(study.settings, cohort, True), 8, lambda *_: None
    )
    for each in found.models.values():
        assert 0 < each.change < 0.5 * study.rates[0] and 0 < each.crossed < 0.3
        assert (np.diff(each.percentiles, axis=1) >= 0).all()
