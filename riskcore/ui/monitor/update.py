"""Updating a model. The user sees it before and after, and only then is anything adopted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import cast

import streamlit as st

from riskcore.cohort.cohort import Cohort
from riskcore.editing import typed
from riskcore.editing.edit import NeedsConfirming
from riskcore.jobs.launch import start_training, warm_up
from riskcore.monitoring.pauses import state_if_adopted
from riskcore.monitoring.retraining import retraining
from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.report.blocks import Block, Text
from riskcore.report.content import updates
from riskcore.report.content.gate import approval_in_words
from riskcore.services.update import Proposal, adopt, propose_version, recalibrate, waiting_version
from riskcore.services.validate import Validated
from riskcore.study.study import Study
from riskcore.study.updating.recalibration import Patients
from riskcore.ui import state
from riskcore.ui.widgets import actions, draw, fields
from riskcore.ui.widgets.doubts import ActionWithQuestions
from riskcore.workspace.runs import RETRAINED


def ask_if_it_stops_answers(
    opened: VersionInUse, study: Study, patients: Patients | None = None
) -> None:
    """Asks before a model that answers is replaced by one that would refer everybody."""
    answers = opened.status and opened.status.state in ("answering", "watch")
    if state.tab().confirming or not answers:
        return
    if not study.gate.plan.approved:
        raise NeedsConfirming(approval_in_words(study))
    pauses = state_if_adopted(opened.project, opened.version, study, patients)
    if warning := updates.pause_warning(*pauses):
        raise NeedsConfirming(warning[0])


def threshold_field(opened: VersionInUse) -> str:
    """Asks for the threshold after an update, and gives what was typed."""
    now = opened.study.question.threshold
    bound = state.draft(f"new threshold:{opened.version.number}", "")
    usual = f"As now: {100 * now:g}" if now else "These patients' event rate"
    tip = "The risk at which you would act. A new one drops a target that you chose."
    label = "Threshold after the update (%)"
    return fields.text(label, bound, placeholder=usual, help=tip, width=260)


def typed_threshold(text: str) -> float | None:
    return typed.threshold(text) if text.strip() else None


@dataclass(frozen=True)
class _Shown:
    basis: object
    title: str
    proposal: Proposal


@dataclass(frozen=True)
class RecalibrationForm:
    """A proposal stands for as long as its `basis` does: the version, and whatever picks the patients."""

    opened: VersionInUse
    place: str
    source: str
    cohort: Callable[[], Cohort]
    threshold: str
    basis: object
    validated: Validated | None = None  # on the same patients; the report keeps it

    @property
    def _stands_on(self) -> object:
        return self.opened.version.number, self.threshold, self.basis

    def _button(self, label: str, slope: bool | None, meaning: str) -> None:
        propose = partial(self._propose, label, slope)
        busy = "Checking" if slope is None else "Recalibrating"
        actions.button(label, propose, place=self.place, busy=busy, help=meaning)

    def buttons(self) -> None:
        """Draws a button for each way to recalibrate."""
        if self.opened.study.awaits_approval:
            meaning = "Keeps its risks. It gives decisions only if it beats simple rules here."
            self._button("Approve it as published", None, meaning)
        self._button("Recalibrate the intercept", False, "Corrects the overall level of risk.")
        meaning = "Also corrects risks that are too extreme or too timid."
        self._button("Recalibrate intercept and slope", True, meaning)

    def _propose(self, title: str, slope: bool | None) -> None:
        opened = self.opened
        state.hold(self.place, None)
        study = self.validated.with_result if self.validated else opened.study
        stored_as = (opened.project, opened.version)
        cohort, threshold = self.cohort(), typed_threshold(self.threshold)
        made = recalibrate(study, stored_as, cohort, self.source, slope, threshold)
        state.hold(self.place, _Shown(self._stands_on, title, made))

    def proposal(self, adopted: Callable[[], object] = lambda: None) -> None:
        """Shows the latest proposal, and calls `adopted` once it is put in use."""
        opened = self.opened
        actions.answer(self.place)
        found = state.held(self.place, cast(_Shown | None, None))
        if found is None:
            return
        if found.basis != self._stands_on:
            draw.note(
                "The recalibration that was shown was not adopted, and no longer fits. Ask for it again."
            )
            return

        which = "recalibrated" if found.proposal.new.recalibration else "checked"

        def use() -> None:
            _adopt(opened, found.proposal)
            state.hold(self.place, None)
            adopted()
            told = f"The {which} model is now in use. The old version is kept, and can be chosen again."
            state.note(state.TOP, told)

        with st.container(border=True):
            title = Text(f"{found.title}: nothing has changed yet", "title")
            draw.show(title, *_compared(found.proposal))
            approved = found.proposal.new.gate.plan.approved
            with st.container(horizontal=True):
                look = "primary" if approved else "secondary"
                actions.button(f"Use the {which} version", use, place="adopt", type=look)
                drop = partial(state.hold, self.place, None)
                actions.button("Keep the present version", drop, any_epoch=True)
            actions.answer("adopt")


def retrain_button(
    opened: VersionInUse, count: Callable[[], int], threshold: str, disabled: bool
) -> None:
    """Starts retraining. If the recent patients raise questions, it starts once they are answered."""

    def start(answers: tuple[str, ...]) -> None:
        latest, new_threshold = count(), typed_threshold(threshold)
        file = retraining(opened.project, opened.study, latest, new_threshold, answers)
        start_training(opened.project, *file, RETRAINED)

    warm_up()
    asking = ActionWithQuestions(opened.study.labels, "retraining", start, opened.version.number)
    actions.button("Retrain on these patients", asking, disabled=disabled)
    asking.show()


def retrained(opened: VersionInUse) -> None:
    """Offers a version that retraining has made."""
    if (version := waiting_version(opened.project, opened.version)) is None:
        return
    propose = partial(propose_version, opened.project, opened.version, version)
    made = state.computed("retrained", (version.number, opened.version.number), propose)

    def use() -> None:
        _adopt(opened, made)
        told = f"Version {version.number} is now in use. The old version is kept, and can be chosen again."
        state.note(state.TOP, told)

    with st.container(border=True):
        title = f"Retraining has finished. Version {version.number} is ready, and is not in use."
        draw.show(Text(title, "title"), *_compared(made), key="retrained")
        actions.button(f"Use version {version.number}", use, type="primary")


def _compared(made: Proposal) -> list[Block]:
    return updates.proposal(made.old, made.new, made.update, made.pauses)


def _adopt(opened: VersionInUse, proposal: Proposal) -> None:
    patients = proposal.made_from if isinstance(proposal.made_from, Patients) else None
    ask_if_it_stops_answers(opened, proposal.new, patients)
    adopt(opened.project, opened.version, proposal)
