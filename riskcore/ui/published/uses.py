"""What the buttons of the Published model page do with the model in the form."""

from riskcore.editing import published
from riskcore.editing.edit import Edit
from riskcore.errors import InputError
from riskcore.models.published.definition import Definition
from riskcore.models.published.example import check_example
from riskcore.models.published.kind import PUBLISHED
from riskcore.study.training.published import define
from riskcore.study.training.train import settings_to_fit
from riskcore.ui import navigation, state
from riskcore.ui.published.form import PublishedForm
from riskcore.ui.widgets import fields
from riskcore.workspace.project import Project, ProjectInfo


def _entered(form: PublishedForm) -> Definition:
    fields.require_accepted()
    definition = published.definition_in(form.texts)
    check_example(definition)
    return definition


def compare(
    form: PublishedForm, project: Project, info: ProjectInfo, begun_from: Definition | None
) -> None:
    """Has the next training compare its models with this one."""
    settings = info.settings
    stored = settings.of(PUBLISHED).definition
    edit = published.compared(_entered(form))
    if not settings.question.is_complete:
        raise InputError("Choose the outcome on the Data page first. What you typed here is kept.")
    review = project.file(info.data).review(settings)
    settings_to_fit(edit.change(settings), review.drafted(), review.learns_missing)
    if stored and stored != begun_from:
        state.confirm(
            f"“{stored.name}” was saved or changed after you began typing here. That would replace it."
        )
    state.edit(edit)
    form.forget()
    navigation.go_to("train", project)


def use_alone(form: PublishedForm) -> None:
    """Makes a new project of the model."""
    definition = _entered(form)
    study = define(definition, published.question_in(form.texts, definition))
    form.forget()
    with state.workspace().creating(definition.name, study.settings) as made:
        made.add_defined(study)
    said = f"“{definition.name}” is now a project of its own. Upload patients to validate it."
    state.note(state.TOP, said)
    navigation.go_to("new_data", made)


def remove(form: PublishedForm) -> None:
    """Leaves the model out of later training."""
    state.edit(Edit("Removed the published model", lambda old: old.without(PUBLISHED)))
    form.forget()
