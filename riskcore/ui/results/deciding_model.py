"""The choice of the model that makes decisions."""

from riskcore.models.registry import MODELS
from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.study.training.train import with_chosen
from riskcore.ui import state
from riskcore.ui.monitor import update
from riskcore.ui.widgets import actions, draw, fields


def deciding_model_form(opened: VersionInUse) -> None:
    """Offers to put a version in use in which another model decides."""
    study = opened.study

    def choose() -> None:
        update.ask_if_it_stops_answers(opened, with_chosen(study, model))
        state.editor().choose_model(opened.version, model)
        state.clear(f"deciding:{opened.version.number}")
        told = f"A new version is in use, and is judged on the same recorded patients. {MODELS[model].title} decides."
        state.note("choose", told)

    titles = {name: MODELS[name].title for name in study.models}
    if (recommended := study.validation.verdict.recommended) in titles:
        titles[recommended] += " (recommended)"
    label, draft = "The model that makes decisions", f"deciding:{opened.version.number}"
    model = fields.one_of(label, titles, draft, default=study.chosen, look="radio", horizontal=True)
    if model != study.chosen:
        draw.warning(f"Until you confirm, decisions come from {study.deciding.in_a_sentence}.")
        actions.button(f"Let {MODELS[model].in_a_sentence} decide", choose, place="choose")
    actions.answer("choose")
