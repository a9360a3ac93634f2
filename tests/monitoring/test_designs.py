"""Competing events and sampled cohorts in a project: its edits, its stored versions and its ledger."""

from dataclasses import replace

import numpy as np
import pytest

from riskcore import InputError
from riskcore.editing import competing, levels, question
from riskcore.editing.columns import rename
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.monitoring.patient_list import list_patients
from riskcore.monitoring.recent_cohort import recent_cohort
from riskcore.report.charts.chart import Chart
from riskcore.report.content import design
from riskcore.report.content.ledger import patients_frame
from riskcore.report.content.patient import pictures
from riskcore.report.disclosure import for_printing
from riskcore.report.files import report_file
from riskcore.services.record_by_form import record_one_outcome
from riskcore.services.update import adopt, recalibrate, retrain
from riskcore.sources.files import cells_of
from riskcore.study.external.new_cohort import RowChoice, new_cohort
from riskcore.study.settings import Settings
from riskcore.study.updating.staleness import changes_since
from riskcore.study.whatif import assess_patient
from tests import designs
from tests.cli.test_designs import as_dates, in_two_columns, observed
from tests.editing.desk import Desk
from tests.monitoring.clinic import Clinic
from tests.simulate import as_csv, as_loaded, trained, written

NEW = designs.relapse(700, 5)


@pytest.mark.slow
def test_a_model_file_keeps_everything(designed):
    data = study_to_bytes(designed.study)
    again = as_loaded(study_from_bytes(data))
    assert study_to_bytes(again) == data
    assert again.predict(designed.frame).equals(designed.study.predict(designed.frame))
    assert report_file(written(again, hide_below=10), ".pdf").startswith(b"%PDF")


def test_a_small_count_of_competing_events_is_hidden(relapse):
    described = relapse.study.description
    few = replace(described, competition=replace(described.competition, events=3))
    study = written(replace(relapse.study, description=few), hide_below=5)
    assert design.summary(for_printing(study))[0].text.startswith("<8 had the competing")


@pytest.mark.parametrize("entered", [{}, {"x0": 9.0, "x1": -9.0, "x2": 9.0}, {"x0": -9.0}])
def test_the_circles_are_three_groups_of_100_in_all(relapse, entered):
    for model in relapse.study.models:
        study = replace(relapse.study, settings=replace(relapse.study.settings, chosen=model))
        patient = assess_patient(study, entered)
        icons = pictures(study, patient)[0]
        sizes = [len(series.x) for series in icons.series]
        assert isinstance(icons, Chart) and len(sizes) == 3 and sum(sizes) == 100
        assert sizes[0] == round(100 * patient.risks[model][0])
        assert sizes[1] == pytest.approx(100 * patient.competing, abs=1)


def test_the_ledger_counts_a_competing_event_as_a_known_outcome(relapse, workspace):
    clinic = Clinic(relapse, workspace)
    clinic.both(NEW)
    assert clinic.status.events == ((NEW.status == "relapse") & (NEW.years <= 1)).sum()
    assert clinic.status.state == "answering" and clinic.status.oe_ratios[-1] == pytest.approx(
        1, abs=0.2
    )
    assert recent_cohort(clinic.project, clinic.study, 1000).rate(1) == pytest.approx(observed(NEW))
    listed = patients_frame(clinic.study, list_patients(clinic.project, clinic.study).patients)
    assert listed.Outcome.str.startswith("Competing event at").sum() == (NEW.status == "died").sum()
    assert clinic.outcomes(NEW).unchanged == len(NEW)
    dead = NEW.id[NEW.status == "died"].iloc[0]
    with pytest.raises(InputError, match="another outcome"):  # this is no longer follow-up
        record_one_outcome(clinic.project, clinic.study, dead, "relapse", 50, correct=False)


def test_recalibration_keeps_its_patients_competing_events_and_weights(designed, workspace):
    project = designed.project(workspace)
    study = designed.study
    new = designs.survey(1500, 7) if study.question.time else designs.matched(200, 7)
    rows = RowChoice(prevalence=0.1 if study.question.prevalence else None)
    cohort = new_cohort(study, designed.scores(new), selection=rows)
    made = recalibrate(study, None, cohort, "new", slope=True)
    risk = made.new.scorer.risk("tops", cohort.frame)[:, 0]
    assert np.average(risk, weights=cohort.outcome.share) == pytest.approx(made.new.rates[0])
    adopt(project, project.current(), made)
    stored = project.gate_patients(project.current())[0].outcome
    assert (stored.prevented == cohort.outcome.prevented).all()
    assert stored.in_sample(risk) == pytest.approx(cohort.outcome.in_sample(risk))


@pytest.mark.slow
@pytest.mark.parametrize("with_competing", [True, False])
def test_retraining_on_the_ledger_drops_the_weights_and_keeps_the_question(
    survey, workspace, with_competing
):
    clinic = Clinic(survey, workspace)
    clinic.patients(seen := NEW if with_competing else NEW[NEW.status != "died"])
    clinic.outcomes(seen, answers=["taken-as-unsampled=not-sampled"])
    proposal = retrain(clinic.project, old := clinic.project.current(), 1000)
    adopt(clinic.project, old, proposal)
    study = proposal.new
    assert study.rates[0] == pytest.approx(observed(seen)) and not study.question.is_sampled
    assert len({version.question for version in clinic.project.versions()}) == 1
    info = clinic.project.info()
    assert changes_since(clinic.study, info.data, info.settings) == []
    assert (clinic.both(later := designs.relapse(60, 9)).entries.event == 2).sum() == (
        later.status == "died"
    ).sum()


def test_outcomes_that_censored_the_competing_event_are_not_reused(relapse, workspace):
    settings = replace(
        relapse.study.settings,
        question=replace(designs.RELAPSE, competing=(), no_events=("died", "well")),
    )
    clinic = Clinic(trained(relapse.frame, settings), workspace)
    clinic.both(NEW)
    relapse.project(workspace)
    assert clinic.study.question.competing and clinic.status.counted == 0


def desk_of(workspace, frame, **asked):
    return Desk(workspace, as_csv(frame), Settings(question=replace(designs.RELAPSE, **asked)))


def test_the_competing_value_follows_its_label_and_its_outcome(workspace):
    desk = desk_of(workspace, NEW)
    desk.apply(levels.label_value(desk.table, "status", "died", "Other death"))
    assert desk.settings.question.competing == ("Other death",)
    with pytest.raises(InputError, match="merge the competing event"):
        desk.apply(levels.label_value(desk.table, "status", "well", "Other death"))
    study = desk.train()
    assert new_cohort(study, study.scorer.score(cells_of(NEW))).rate(1) == pytest.approx(
        observed(NEW)
    )
    desk.apply(question.set_events(["relapse", "Other death"]))
    assert desk.settings.question.competing == ()
    desk.editor.undo()
    desk.apply(competing.set_preventable(False))
    info = desk.project.info()
    assert "the question" in changes_since(study, info.data, info.settings)


def test_a_second_column_can_be_taken_back(workspace):
    desk = desk_of(
        workspace,
        in_two_columns(NEW).assign(other=np.arange(700) % 2),
        competing=(),
        preventable=True,
    )
    before = replace(desk.settings.question, earlier_outcomes=("death",))
    before = replace(desk.settings, question=before)

    def take():
        desk.apply(
            competing.from_second_column(desk.table, desk.settings, competing.SecondColumn("death"))
        )

    take()
    assert desk.train().rates[0] == pytest.approx(observed(NEW))
    desk.apply(competing.NO_SECOND_COLUMN)
    assert desk.settings == before
    take()
    desk.role("years", "time")
    assert desk.settings == before
    take()
    desk.apply(rename(desk.table, "years", "followed"))
    desk.role("other", "outcome")
    assert (desk.settings.question.time, desk.settings.preparation.derive) == ("followed", ())


def test_the_unit_cannot_change_under_a_converted_date(workspace):
    desk = desk_of(workspace, as_dates(in_two_columns(NEW)), competing=())
    second = competing.SecondColumn("death", origin="entry")
    desk.apply(competing.from_second_column(desk.table, desk.settings, second))
    with pytest.raises(InputError, match="was converted to years"):
        desk.apply(question.set_time_unit("days"))


def test_a_prevalence_belongs_to_its_event(workspace):
    desk = Desk(workspace, as_csv(designs.matched(50)), Settings(question=designs.MATCHED))
    with pytest.raises(InputError, match=r"could mean 0\.07% or 7%"):
        question.set_prevalence("0.07")
    desk.apply(question.set_events(["control"]))
    assert desk.settings.question.prevalence is None


def test_a_weight_that_cannot_be_used_is_not_saved(workspace):
    desk = desk_of(workspace, NEW.assign(w=NEW.x0))
    with pytest.raises(InputError, match="is negative in"):
        desk.role("w", "weight")
    assert desk.settings.question.weight is None
