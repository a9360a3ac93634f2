"""Naming modules, and seeing what an edit does."""

from dataclasses import replace

import pytest

from riskcore import Condition, InputError
from riskcore.editing.modules import ModuleEdits
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.models.modular.kind import MODULAR
from riskcore.report.content.cautions import EDITED, cautions
from riskcore.study.updating.staleness import changes_since
from riskcore.workspace.editor import Editor
from tests.editing.desk import blank_editor


def in_use(project):
    return project.study(project.current())


def names(study):
    return [module.name for module in study.model(MODULAR).modules]


def edits_of(project):
    info = project.info()
    study = in_use(project)
    return ModuleEdits.of(
        study, project.file(info.data).review(info.settings).drafted(), study.labels
    )


def test_a_new_name_needs_no_training_and_changes_no_figure(either, workspace):
    project = either.project(workspace)
    editor = Editor(project, project.info().revision)
    first, second, *others = names(either.study)
    editor.apply(edits_of(project).rename(first, "Mine"))
    study = in_use(project)
    info = project.info()
    assert names(study_from_bytes(study_to_bytes(study))) == ["Mine", second, *others]
    assert changes_since(study, info.data, info.settings) == [] and len(project.versions()) == 1
    assert study.key == either.study.key and EDITED not in cautions(study)
    assert info.settings.of(MODULAR).modules == ()
    with pytest.raises(InputError, match="name of another"):
        editor.apply(edits_of(project).rename(second, "Mine"))
    editor.undo()
    assert names(in_use(project)) == names(either.study)
    editor.redo()
    assert names(in_use(project))[0] == "Mine"


def test_training_again_keeps_the_name_and_the_figures(desk):
    before = desk.train()
    desk.apply(edits_of(desk.project).rename(names(before)[0], "Fever"))
    after = desk.train()
    assert names(after)[0] == "Fever"
    assert after.performance.models["modular"].auc == before.performance.models["modular"].auc


def test_a_module_of_ones_own_is_renamed_without_training(desk):
    desk.apply(blank_editor(["temp"]).add("Fever", Condition("temp", ">=", 38)))
    desk.train()
    desk.apply(edits_of(desk.project).rename("Fever", "Hot"))
    study = in_use(desk.project)
    assert names(study)[0] == study.settings.of(MODULAR).modules[0].name == "Hot"
    as_trained = replace(desk.settings, folds=2, repeats=1)
    assert changes_since(study, desk.project.info().data, as_trained) == []


def test_a_name_that_nobody_chose_follows_the_rule(desk):
    edits = blank_editor(["temp", "flag"])
    desk.apply(edits.add("flag", Condition("flag", "==", 7)))
    desk.apply(edits.add("flag", Condition("temp", ">=", 38)))
    assert desk.settings.of(MODULAR).modules[0].name == "flag, temp"
    assert not desk.settings.edited_after_results
    study = desk.train()
    assert names(in_use(desk.project))[0] == "temp"
    assert "In the module “temp”, “flag = 7” has no effect: no patient met it." in cautions(study)
    desk.apply(edits.set_cut_point(Condition("temp", ">=", 38), "38.5"))
    assert desk.settings.edited_after_results


def test_the_preview_is_what_training_then_gives(desk):
    edits = blank_editor(["temp", "flag"])
    desk.apply(edits.add("Fever", Condition("temp", ">=", 38)))
    desk.apply(edits.add("Fever", Condition("flag", "==", 1)))
    previewer = desk.project.file(desk.project.info().data).previewer(desk.settings)
    (function,) = previewer.rules(desk.settings.of(MODULAR).modules, "refined", 0)
    assert (desk.train().model(MODULAR).functions[0].output == function.output).all()
    frame = desk.table.frame
    died = frame["died"][frame["temp"] >= 38].astype(float)
    count = previewer.of(function).conditions[0]
    assert (count.patients, count.rate) == (len(died), pytest.approx(died.mean()))
