"""Questions and settled doubts, with their answers as buttons."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from riskcore.editing.columns import of_reading
from riskcore.editing.earlier_questions import leaving
from riskcore.editing.edit import Edit
from riskcore.editing.question import set_prevalence
from riskcore.inputs.labels import Labels
from riskcore.messages.notices import button_of, question_of, worded
from riskcore.notice_types import Type
from riskcore.report.blocks import Text
from riskcore.study.doubts.doubt import Answer, Doubt, Unanswered
from riskcore.ui import navigation, state
from riskcore.ui.widgets import actions, draw, fields

_MOST_IN_VIEW = 5
_STEPS = {"landmark": "Rows", "weight": "Outcome"}  # of the Data page, where these are chosen


def edit_for(doubt: Doubt, answer: Answer) -> Edit:
    change = answer.change
    assert change is not None
    found = doubt.found
    subject = found.column or found.values.get("table")
    about = f" about “{subject}”" if subject else ""
    label = f"Answered “{button_of(found, answer)}”{about}"
    return Edit(label, lambda old: leaving(old, change(old)), may_leave_no_cohort=True)


def _set_zone(zone: str) -> Edit:
    edit = of_reading("Changed the time zone", time_zone=zone.strip())
    return replace(edit, may_leave_no_cohort=True)


def _save(doubt: Doubt, answer: Answer) -> None:
    state.edit(edit_for(doubt, answer))


@dataclass(frozen=True)
class Doubts:
    """`place` tells these buttons from those of another list on the same page."""

    labels: Labels
    place: str
    choose: Callable[[Doubt, Answer], object] = _save

    def show(self, doubts: Iterable[Doubt]) -> None:
        """Draws the open questions, and then the doubts that are settled."""
        doubts = list(doubts)
        self.ask(doubts)
        self.tell(doubts)

    def ask(self, doubts: Iterable[Doubt]) -> None:
        """Draws each open question, with its answers."""
        with st.container():
            for doubt in (each for each in doubts if each.is_open):
                with st.container(border=True):
                    found = worded(self.labels.notice(doubt.found))
                    draw.show(Text(question_of(doubt.found), "title"), Text(found))
                    with st.container(horizontal=True, vertical_alignment="bottom"):
                        self._buttons(doubt)
            actions.answer(self.place)

    def tell(self, doubts: Iterable[Doubt]) -> None:
        """A line for each doubt that is settled, with the answers that would overturn it."""
        settled = [each for each in doubts if each.taken or each.found.type is Type.FACT]
        with st.container():
            for doubt in settled[:_MOST_IN_VIEW]:
                self._line(doubt)
            rest = settled[_MOST_IN_VIEW:]
            if rest and (fold := draw.opened_fold("More doubts that are settled")):
                with fold:
                    for doubt in rest:
                        self._line(doubt)

    def _line(self, doubt: Doubt) -> None:
        said, others = st.columns([3, 2], vertical_alignment="center")
        with said:
            draw.note(worded(self.labels.notice(doubt.notice)))
        with others, st.container(horizontal=True):
            self._buttons(doubt)

    def _buttons(self, doubt: Doubt) -> None:
        for answer in doubt.choices:
            label = button_of(doubt.found, answer)
            name = f"{self.place}:{doubt.typed(answer)}"
            if answer.change:
                choose = partial(self.choose, doubt, answer)
                actions.button(draw.literal(label), choose, name, self.place)
            elif answer.kind == "prevalence" and doubt.is_open:
                bound = state.setting(name, "", set_prevalence)
                example = "such as: 5, or 3 in 1000"
                fields.text(f"{label} (%)", bound, placeholder=example, width=400)
            elif answer.kind == "zone" and doubt.is_open:
                bound = state.setting(name, "", _set_zone)
                fields.text(label, bound, placeholder="such as: Europe/London", width=300)
            elif answer.kind in _STEPS and doubt.is_open:
                go = partial(_go_to_step, _STEPS[answer.kind])
                actions.button(f"{label} …", go, name, self.place, any_epoch=True)


@dataclass(frozen=True)
class ActionWithQuestions:
    """An action that may raise questions. It is carried out once they are answered, if its `basis` still stands."""

    labels: Labels
    place: str
    action: Callable[[tuple[str, ...]], object]  # takes the answers, as `--answer` does
    basis: object = None

    def __call__(self, *answers: str) -> None:
        state.hold(self._name, None)
        try:
            self.action(answers)
        except Unanswered as error:
            state.hold(self._name, (self.basis, answers, error.questions))

    @property
    def _name(self) -> str:
        return f"asking:{self.place}"

    def show(self) -> None:
        """Draws the questions that the action raised."""
        held = state.tab().held.get(self._name)
        if held and held[0] == self.basis:
            _, given, questions = held
            plain = (replace(d, answers=tuple(a for a in d.answers if a.change)) for d in questions)
            Doubts(
                self.labels, self._name, lambda doubt, answer: self(*given, doubt.typed(answer))
            ).ask(plain)


def _go_to_step(step: str) -> None:
    state.drafts()["step"] = step
    if step == "Rows":
        state.drafts()["visits:way"] = "landmark"
    if state.tab().page != "Data":
        navigation.go_to("data", state.project())
