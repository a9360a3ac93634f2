"""Entering patients and outcomes in the ledger, looking them up, and restoring it."""

from dataclasses import replace
from functools import partial
from typing import Literal

import streamlit as st

from riskcore.editing.patient import read_follow_up
from riskcore.errors import InputError
from riskcore.monitoring.imports import Batch, Imported
from riskcore.monitoring.patient_import import date_column
from riskcore.monitoring.patient_list import list_patients
from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.monitoring.withdrawals import Withdrawal
from riskcore.report.content import ledger
from riskcore.services.backups import rescue, restore
from riskcore.services.record import record
from riskcore.services.record_by_form import CORRECTION, record_one_outcome
from riskcore.study.doubts.doubt import Answer, Doubt, Unanswered
from riskcore.text import counted
from riskcore.ui import state
from riskcore.ui.new_data import uploads
from riskcore.ui.widgets import actions, downloads, draw, fields
from riskcore.ui.widgets.doubts import ActionWithQuestions, Doubts

What = Literal["patients", "outcomes"]

_MOST_LISTED = 2000


def import_form(opened: VersionInUse, what: What) -> None:
    """Takes a file of patients or outcomes, previews it and records it."""
    question = opened.study.question
    if what == "patients":
        label = "A file of patients, with an identifier and the predictors"
        file = uploads.upload(opened, label, what, opened.study.scorer.predictors, [])
    else:
        columns = [name for name in (question.outcome, question.time) if name]
        needed = ", ".join(opened.study.settings.preparation.sources(columns))
        label = f"A file of outcomes, with the identifier and {draw.literal(' and '.join(needed.rsplit(', ', 1)))}"
        file = uploads.upload(opened, label, what, [], columns)
    if file and (batch := _batch(opened, file, what)):
        _preview_and_record(opened, file.id, batch)
    actions.answer(what)


def _batch(opened: VersionInUse, file: uploads.NewFile, what: What) -> Batch | None:
    """Asks how to enter the file. Gives None while an answer is awaited."""
    study = opened.study
    names = list(file.table.sources)
    date = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = state.draft(f"identifier:{file.id}", file.identifier)
        identifier = fields.choice("Patient identifier", names, chosen, width=260)
        if what == "patients":
            own = date_column(study, file.table)
            others = [name for name in names if name not in study.scorer.predictors]
            seen = state.draft(f"date:{file.id}", None)
            tip = "Outcomes count in the order of these dates, and a horizon runs from them."
            date = fields.choice(
                "Date seen", others, seen, blank=own or "Today", width=260, help=tip
            )
        corrects = state.draft(f"correct:{file.id}", False)
        correct = fields.tick("The file corrects earlier entries", corrects)

    if identifier is None:
        draw.note("Choose the column that identifies the patients.")
        return None
    unasked = date and date != study.question.date  # the upload has asked about the question's own
    if unasked and uploads.ask_order_of_dates(study, file.table, [date], file.id, "seen"):
        return None
    return Batch(what, file.cells, file.mapping, identifier, correct, date)


def _preview_and_record(opened: VersionInUse, file_id: str, batch: Batch) -> None:
    study, what = opened.study, batch.kind
    read_so = (file_id, batch.cells.options, batch.mapping)
    chosen_so = (read_so, batch.identifier, batch.date, batch.correct)
    given_for, answers = state.held(f"answers:{what}", (chosen_so, tuple[str, ...]()))
    answers = answers if given_for == chosen_so else ()
    enter = partial(record, opened.project, study, replace(batch, answers=answers))

    def keep() -> None:
        (result,) = enter().results
        state.discard(what)
        state.tell(what, *ledger.imported(what, study, result))

    def answer(doubt: Doubt, said: Answer) -> None:
        state.hold(f"answers:{what}", (chosen_so, (*answers, doubt.typed(said))))

    def preview() -> Imported | InputError:
        found: list[Imported] = []
        with st.spinner("Checking the file"):
            return actions.attempt(lambda: found.extend(enter(preview=True).results)) or found[0]

    result = state.computed(f"preview:{what}", (chosen_so, answers, state.tab().snapshot), preview)
    if isinstance(result, Unanswered):
        Doubts(study.labels, f"{what}:questions", answer).ask(result.questions)
    elif isinstance(result, InputError):
        actions.warn(result)
    else:
        draw.show(*ledger.imported(what, study, result, preview=True))
        if result.added:
            actions.button(f"Record these {what}", keep, place=what, type="primary")
        elif result.unchanged:
            wrong = Withdrawal("patient" if what == "patients" else "outcome", result.entries.index)
            _withdraw_button(opened, f"Withdraw these {what}", wrong, what)


def _withdraw_button(opened: VersionInUse, label: str, wrong: Withdrawal, place: str) -> None:
    def withdraw() -> None:
        state.confirm(
            f"{counted(len(wrong.patients), wrong.what)} will no longer count, and the ledger will show the "
            "withdrawal. It cannot end a pause."
        )
        (result,) = record(opened.project, opened.study, wrong).results
        state.discard(place)
        state.note(place, ledger.withdrawn(result, wrong.what))

    actions.button(label, withdraw, place=place)


def outcome_form(opened: VersionInUse) -> None:
    """Takes one patient's outcome."""
    study = opened.study
    question = study.question
    first, second, third = st.columns(3)
    with first:
        patient = fields.text("Patient identifier", state.draft("outcome:who", ""))
    with second:
        levels = study.schema[question.outcome].levels
        bound = state.draft("outcome:value", None)
        value = fields.choice(study.labels(question.outcome), levels, bound)
    with third:
        visits = study.settings.preparation.visits
        time = None
        if question.time:
            label = study.label(question.time)
            if visits and visits.restarts and visits.at != 0:
                label += ", counted from the moment of prediction"
            time = fields.text(label, state.draft("outcome:time", ""))
    correct = fields.tick(CORRECTION, state.draft("outcome:correct", False))

    def add(answers: tuple[str, ...]) -> None:
        follow_up = read_follow_up(study, time) if time else None
        result = record_one_outcome(
            opened.project, study, patient, value, follow_up, correct, answers
        )
        state.clear(*(f"outcome:{part}" for part in ("who", "value", "time", "correct")))
        state.tell("outcome", ledger.one_outcome(result))

    asking = ActionWithQuestions(study.labels, "outcome", add, (patient, value, time, correct))
    actions.button("Add the outcome", asking, "outcome")
    asking.show()


def patients(opened: VersionInUse) -> None:
    """Lists the ledger's patients, with a search and downloads."""
    project, study = opened.project, opened.study
    listed = list_patients(project, study)
    found = listed.patients
    with st.container(horizontal=True, vertical_alignment="bottom"):
        search = fields.text("Find a patient", state.draft("ledger:search", ""), width=260).strip()
        only_due = fields.tick("Only those whose outcome is due", state.draft("ledger:due", False))
    found = found[found["due"]] if only_due else found
    if search:
        found = found[found["patient"].astype(str).str.contains(search, case=False, regex=False)]
    said = f"{len(found):,} of {counted(len(listed.patients), 'patient')}."
    said += f" Outcomes due: {listed.patients['due'].sum():,}."
    if len(found) > _MOST_LISTED:
        said += f" Only the latest {_MOST_LISTED:,} are shown: search, or download the list."
    if listed.of_other_questions:
        said += f" Another {listed.of_other_questions:,} were recorded for another outcome."
    draw.small(said)
    frame = ledger.patients_frame(study, found.head(_MOST_LISTED))
    looks = {"Risk (%)": st.column_config.NumberColumn(format="%.1f")}
    alt = "The patients in the ledger"
    st.dataframe(frame, hide_index=True, column_config=looks, placeholder="", alt=alt)
    one = found[found["patient"] == search] if len(found) > 1 else found
    if search and len(one):
        patient = one["patient"].iloc[0]
        draw.show(ledger.one_history(project, study, patient))
        with st.container(horizontal=True):
            wrong = Withdrawal("patient", [patient])
            _withdraw_button(opened, "Withdraw this patient", wrong, "ledger")
            if one["event"].notna().iloc[0]:
                wrong = Withdrawal("outcome", [patient])
                _withdraw_button(opened, "Withdraw the outcome", wrong, "ledger")
    with st.container(horizontal=True):
        this_list = partial(ledger.patients_frame, study, found)
        downloads.table(project, "This list", "ledger-patients", this_list, "ledger")
        whole = partial(ledger.ledger_frame, project)
        downloads.table(project, "Ledger", "ledger", whole, "ledger")
    actions.answer("ledger")


def restore_form(opened: VersionInUse) -> None:
    """Offers to restore a ledger that cannot be read."""
    draw.warning(opened.ledger_problem)
    found = rescue(opened.project)
    draw.say(f"riskcore keeps a copy of the ledger. {found}")
    if found.lost:
        draw.say(
            "If the workspace was backed up with riskcore backup, restore from that first: "
            "riskcore restore PROJECT --from FOLDER."
        )

    def mend() -> None:
        done = "was restored"
        if found.lost:
            state.confirm(
                f"{found} The models will be paused, until better outcomes or an override."
            )
            done = "goes on without its lost entries, and the models are paused"
        restore(opened.project, accept_loss=bool(found.lost))
        state.note(state.TOP, f"The ledger {done}. The damaged file is set aside.")

    label = "Go on without the lost entries" if found.lost else "Restore the ledger"
    actions.button(label, mend, "restore", type="secondary" if found.lost else "primary")
