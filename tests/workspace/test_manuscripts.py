"""The author's text and a version's instability, as a project keeps them."""

from dataclasses import replace

import pytest

from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.jobs.worker import work
from riskcore.monitoring.version_in_use import version_in_use
from riskcore.services.transfer import export_project, import_project
from riskcore.study.manuscript import Manuscript
from riskcore.study.training.train import with_chosen
from riskcore.validation.planning import Expected
from riskcore.workspace.editor import Editor
from riskcore.workspace.runs import RESAMPLED, Runs

WRITTEN = Manuscript({"title": "A title"}, 5, Expected(0.9))


def test_the_text_outlives_training_and_travels(heart, workspace):
    project = heart.project(workspace)
    before = project.description(project.info().data, project.info().settings).sample_size
    project.revise(lambda _: WRITTEN)
    heart.project(workspace)
    now = version_in_use(project, project.info())
    assert (now.version.number, now.changes, now.study.manuscript) == (2, [], WRITTEN)
    assert project.description(now.info.data, now.info.settings).sample_size.needed < before.needed
    assert study_from_bytes(study_to_bytes(now.study)).manuscript == WRITTEN
    assert import_project(workspace, export_project(project)).manuscript() == WRITTEN
    project.add_version(with_chosen(now.study, "modular"), "chose", now.version)
    project.revise(lambda _: Manuscript())
    assert project.study(project.current()).manuscript == Manuscript()


def resampling(project, version):
    runs = Runs(project)
    return runs, runs.enqueue(version.data, project.study(version).settings, RESAMPLED)


def test_instability_goes_to_every_version_of_the_same_fit_and_makes_none(
    heart, relapse, workspace
):
    relapse.project(workspace)
    project = heart.project(workspace)
    version = project.current()
    runs, number = resampling(project, version)
    Editor(project, project.info().revision).choose_model(version, "modular")
    project.set_data(relapse.upload, relapse.study.settings)
    work(runs, number, version.number, 3)
    assert runs.latest().state == "done" and project.current().number == 3
    found = [project.study(each).instability for each in project.versions()]
    assert [each and each.refits for each in found] == [None, 3, 3]


def test_a_cancelled_run_adds_nothing(heart, workspace):
    project = heart.project(workspace)
    runs, number = resampling(project, project.current())
    runs.cancel()
    with pytest.raises(SystemExit):
        work(runs, number, 1, 3)
    assert project.study(project.current()).instability is None


def test_a_file_that_is_now_read_otherwise_is_refused(heart, workspace):
    project = heart.project(workspace)
    project.amend(
        project.current(), lambda s: replace(s, description=replace(s.description, events=1))
    )
    runs, number = resampling(project, project.current())
    work(runs, number, 1, 3)
    assert runs.latest().state == "failed" and "Train again" in runs.latest().message
