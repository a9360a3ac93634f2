"""Setting the threshold without training, and what 100 patients come to."""

import io
import zipfile
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pytest

from riskcore.cohort.examples import intensive_care
from riskcore.cohort.question import Question
from riskcore.errors import InputError
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.gate.tally import Tally
from riskcore.monitoring.version_in_use import version_in_use
from riskcore.report.content.threshold import threshold_in_words
from riskcore.services.update import adopt, recalibrate, set_threshold
from riskcore.study.settings import Settings
from riskcore.study.training.train import held_out_patients
from riskcore.study.updating.threshold import with_new_threshold
from riskcore.workspace.workspace import Workspace
from tests.simulate import logistic_cohort, trained

STORED = Path(__file__).parents[1] / "stored"


def stored(study):
    archive = zipfile.ZipFile(io.BytesIO(study_to_bytes(study)))
    return {name: archive.read(name) for name in archive.namelist()}


def patients_of(made):
    return held_out_patients(made.study, made.upload.data, made.held_out)


@pytest.fixture(scope="module")
def pair():
    """With the default threshold and with 45%. Both have every further test."""
    frame, y = logistic_cohort(500, 4)
    frame = frame.assign(y=y, site=np.resize(["a", "b"], 500), day=np.arange(500), old=frame.x1)
    frame["x0"] = frame.x0.mask((y == 1) & (np.arange(500) % 3 > 0))
    question = Question("y", ("1",), site="site", date="day", score="old", subgroups=("x2",))
    settings = Settings(question=question, folds=2, repeats=2, missingness_confirmed=True)
    chosen = replace(settings, question=question.choosing(0.45))
    return trained(frame, settings), trained(frame, chosen)


def test_a_new_threshold_gives_the_study_that_training_with_it_gives(pair):
    default, chosen = pair
    found = default.study.validation
    assert found.sites and found.later_patients and found.without_missingness and found.existing
    new = with_new_threshold(default.study, patients_of(default), 0.45)
    assert stored(new) == stored(chosen.study)
    assert new.key != default.study.key


def test_it_is_refused_without_the_risks_of_every_test(pair):
    cohort, risks = patients_of(pair[0])
    older = {key: risk for key, risk in risks.items() if not key.startswith("later")}
    with pytest.raises(InputError, match="earlier release"):
        with_new_threshold(pair[0].study, (cohort, older), 0.45)
    with pytest.raises(InputError, match="does not have them"):
        with_new_threshold(pair[0].study, None, 0.45)


def test_a_default_stays_one_until_somebody_keeps_it(pair, workspace):
    project = pair[0].project(workspace)
    assert threshold_in_words(pair[0].study) == "30% (a default)"
    assert threshold_in_words(pair[1].study) == "45%"
    updated = recalibrate(pair[0].study, None, patients_of(pair[0])[0], "again", False)
    assert threshold_in_words(updated.new) == "30% (a default)"
    for threshold in (0.3, 0.2):
        adopt(project, project.current(), set_threshold(project, project.current(), threshold))
        now = version_in_use(project, project.info())
        assert threshold_in_words(now.study) == f"{threshold:.0%}"
        assert now.changes == [] and now.info.settings.question.threshold == threshold


def test_an_earlier_releases_threshold_is_a_default_if_riskcore_would_have_taken_it():
    studies = (
        study_from_bytes(path.read_bytes()) for path in STORED.glob("format-2-[mw]*.riskcore")
    )
    for study in studies:
        assert study.question.default_threshold == pytest.approx(
            study.description.rates[0], rel=0.16
        )


def test_a_recalibrated_model_takes_it_on_its_own_patients(icu, workspace):
    project = icu.project(workspace)
    frame = intensive_care(600, seed=5)
    cohort = icu.study.settings.cohort(icu.study.settings.table(frame.to_csv(index=False).encode()))
    cohort = replace(cohort, predictors=tuple(icu.study.scorer.predictors))
    adopt(project, project.current(), recalibrate(icu.study, None, cohort, "new", False))
    later = set_threshold(project, project.current(), 0.25).new
    at_once = recalibrate(icu.study, None, cohort, "new", False, 0.25).new
    assert later.key == at_once.key
    assert astuple(later.gate.tally) == pytest.approx(astuple(at_once.gate.tally))
    assert (
        later.update.after.models["tops"].net_benefit
        == at_once.update.after.models["tops"].net_benefit
    )


def test_a_threshold_cannot_end_a_pause(paused):
    project = paused.project
    for threshold, state in ((0.03, "not_approved"), (0.1, "paused"), (0.3, "paused")):
        adopt(project, project.current(), set_threshold(project, project.current(), threshold))
        assert version_in_use(project, project.info()).status.state == state


def test_by_command(command, pair, tmp_path):

    pair[0].project(Workspace(tmp_path / "w"), "ward")
    where = ("--workspace", tmp_path / "w")
    said = command("update", "ward", "--threshold", "0.45", *where)
    assert "It is wrong about" in said.out and "Nothing was changed" in said.err
    done = command("update", "ward", "--threshold", "0.45", "--yes", "--json", *where).json
    assert (done["before"]["threshold"], done["after"]["threshold"], done["version"]) == (
        0.3,
        0.45,
        2,
    )


def test_the_tally_is_a_count_of_the_held_out_decisions(icu):
    study = icu.study
    died = (icu.frame["Died in hospital"] == "Yes").to_numpy()
    decision, _ = study.gate.plan.decide(icu.held_out.risks[study.chosen][:, 0])
    kinds = [("flag", 1), ("no_flag", 1), ("flag", 0), ("no_flag", 0), ("refer", 1), ("refer", 0)]
    counted = [((decision == made) & (died == had)).mean() for made, had in kinds]
    assert astuple(study.gate.tally) == pytest.approx(counted)


def test_with_follow_up_or_weights_it_has_the_populations_event_rate(designed):
    tally = designed.study.gate.tally
    assert sum(astuple(tally)) == pytest.approx(1)
    assert tally.rate == pytest.approx(designed.study.rates[0], rel=0.03)
    assert sum(astuple(tally.counts())) == tally.whole


def test_a_rare_event_is_counted_among_more_patients():
    rare = Tally(0.004, 0.003, 0.1, 0.893)
    assert (rare.whole, rare.counts().missed) == (1000, 3)


def test_the_counts_have_as_many_events_as_the_rate():
    counts = Tally(0.037, 0.077, 0.103, 0.703, 0.017, 0.063).counts()
    assert (counts.rate, sum(astuple(counts))) == (13, 100)
