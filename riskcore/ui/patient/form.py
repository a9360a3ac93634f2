"""The what-if form. What is typed stays in the server's memory, and never enters the address."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import streamlit as st

from riskcore.editing import typed
from riskcore.editing.edit import NeedsConfirming
from riskcore.editing.patient import TO_ENTER, as_typed, read_form
from riskcore.errors import InputError
from riskcore.inputs.schema import InputSchema
from riskcore.inputs.translation import Translation
from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.report.blocks import Text
from riskcore.report.content.form import SPECIAL, brief, offered
from riskcore.report.content.ledger import one_patient
from riskcore.report.content.preparation import when_it_applies
from riskcore.services.record_by_form import CORRECTION, record_one_patient, recorded_form
from riskcore.study.evidence.influence import by_influence
from riskcore.study.form_inputs import Value, never_assumed, typical_values, worked_out
from riskcore.study.whatif import values_in_row
from riskcore.text import counted, quoted
from riskcore.ui import state
from riskcore.ui.state import Bound
from riskcore.ui.widgets import actions, draw, fields
from riskcore.ui.widgets.doubts import ActionWithQuestions

_IN_VIEW = 15
_WIDTH = 158
_ALL_IN_VIEW_UP_TO = 18
_INPUT = "input:"


def typed_in() -> dict[str, str]:
    """The form as it was typed. It belongs to the tab, so it outlives a change of version."""
    return {name: text for name, text in state.drafts_under(_INPUT).items() if text}


def _fill(texts: Mapping[str, str]) -> None:
    emptied = dict.fromkeys(typed_in(), "")
    state.drafts().update({_INPUT + name: text for name, text in {**emptied, **texts}.items()})


def _follow(schema: InputSchema) -> None:
    """Takes the form and its pin along to a version with other names or labels."""
    drafts = state.drafts()
    if (before := drafts.get("typed for", schema)) is not schema:
        translation = Translation(before, schema)
        _fill(translation.typed(typed_in()))
        if drafts.get("pinned"):
            drafts["pinned"] = translation.typed(drafts["pinned"])
    # An empty form claims no version, since that of before a reload may be yet to arrive.
    if typed_in() or drafts.get("pinned") or "typed for" in drafts:
        drafts["typed for"] = schema


@dataclass(frozen=True)
class PatientForm:
    """One patient's inputs, as they are typed in this tab."""

    opened: VersionInUse
    ranking: list[str]
    entered: dict[str, Value]
    problems: dict[str, str]
    drawn: set[str] = field(default_factory=set)
    explained: set[str] = field(default_factory=set)  # predictors that are worked out

    @classmethod
    def read(cls, opened: VersionInUse) -> "PatientForm":
        """Reads what has been typed so far."""
        study = opened.study
        _follow(study.schema)
        ranking = by_influence(study)
        return cls(opened, ranking, *read_form(study, typed_in()))

    @property
    def variable(self) -> list[str]:
        """The predictors, and those of their sources that have a range or levels."""
        study = self.opened.study
        behind = study.scorer.behind
        names = (each for name in self.ranking for each in (*behind.get(name, ()), name))
        known = typical_values(study)
        ranged = (name for name in dict.fromkeys(names) if name in known)
        return [name for name in ranged if study.schema[name].levels or not study.schema[name].open]

    def checked(self) -> dict[str, Value]:
        """The values to act on. There are none while a field cannot be read."""
        for name, problem in self.problems.items():
            raise InputError(f"{self.opened.study.label(name)}: {problem}")
        return self.entered

    def show(self) -> None:
        """Draws the fields."""
        study = self.opened.study
        self._starting_point()
        draw.show(*when_it_applies(study))
        self._group("Whom the model is for", study.scorer.bounding)
        inputs = study.models[study.chosen].inputs
        used = [name for name in self.ranking if name in inputs]
        in_view = min(max(_IN_VIEW, -(-len(used) // 2)), 2 * _IN_VIEW)  # a decision needs half
        if len(used) <= _ALL_IN_VIEW_UP_TO or never_assumed(study):
            in_view = len(used)
        with st.container(gap="xsmall"):
            self._group(
                "The most influential inputs first" if study.has_met_patients else "",
                used[:in_view],
            )
        if not never_assumed(study):
            draw.small(
                "An empty field takes the typical value that it shows. Type NA if it was not measured."
            )
        if rest := used[in_view:]:
            draw.folded(counted(len(rest), "less influential input"), self._group, "", rest)
        if others := [name for name in self.ranking if name not in inputs]:
            label = f"{counted(len(others), 'input')} that only the other models use"
            draw.folded(label, self._group, "", others)

    def record(self) -> None:
        """Offers to enter this patient in the ledger."""
        draw.small(
            "Trying values here never affects the gate. Recording does, once the patient's "
            "outcome is added on the Monitor page."
        )
        with st.container(horizontal=True):
            patient = fields.text("Patient identifier", state.draft("record:who", ""), width=260)
            date = state.draft("record:seen", "")
            seen = fields.text("Date seen", date, placeholder="Today, or 2024-01-31", width=200)
        correct = fields.tick(CORRECTION, state.draft("record:correct", False))
        project, study = self.opened.project, self.opened.study

        def load() -> None:
            if (values := recorded_form(project, study, patient)) is None:
                raise InputError("Give the identifier of a patient who is in the ledger.")
            _fill(as_typed(values, study.schema))
            state.tell("record", Text("The form now holds what the ledger has.", "small"))

        def record(answers: tuple[str, ...]) -> None:
            if correct and not (state.tab().confirming or answers):
                self._ask_if_values_would_go(recorded_form(project, study, patient) or {})
            entered = self.checked()
            result = record_one_patient(project, study, patient, entered, correct, seen, answers)
            if result.added:  # or the next patient would start with this one's values
                state.clear("record:who", "record:seen", "record:correct")
                _fill({})
            state.tell("record", one_patient(study, result))

        asking = ActionWithQuestions(study.labels, "record", record, (patient, seen, correct))
        with st.container(horizontal=True):
            actions.button("Record in the ledger", asking, "record", place="record")
            if correct:
                actions.button("Load from the ledger", load, place="record")
        asking.show()
        actions.answer("record")

    def _ask_if_values_would_go(self, recorded: Mapping[str, Value]) -> None:
        entered = self.checked()
        lost = [name for name in recorded if recorded[name] is not None and name not in entered]
        if lost:
            raise NeedsConfirming(
                f"A correction replaces the whole entry, and the form leaves out {counted(len(lost), 'value')} "
                f"that the ledger has: {quoted(list(map(self.opened.study.label, lost[:8])))}. To keep them, "
                "choose “Load from the ledger”, and then change what was wrong."
            )

    def _starting_point(self) -> None:
        opened = self.opened

        def load(text: str) -> None:
            patients = opened.project.held_out(opened.version)
            if text.strip() and patients:
                table = patients[0].table
                row = typed.whole_number(text, 1, len(table.frame))
                _fill(as_typed(values_in_row(opened.study, table, row - 1), opened.study.schema))
                told = f"The form now holds patient {row:,}, from row {table.cells.lines[row - 1]:,} of the file."
                state.tell("row", Text(told, "small"))

        with st.container(horizontal=True, vertical_alignment="bottom"):
            actions.button("Clear the form", lambda: _fill({}), any_epoch=True)
            if opened.version.held_out:
                flow = opened.study.description.flow
                visits = sum(step.count for step in flow if step.code == "further_visits")
                rows = f"1 to {flow[0].count - visits:,}"
                bound = Bound("row", "", load, is_draft=True)
                fields.text("Or take a patient from the file", bound, placeholder=rows, width=220)

    def _group(self, title: str, names: list[str]) -> None:
        asked = [each for predictor in names for each in self._asked_for(predictor)]
        if asked and title:
            draw.title(title)
        if asked:
            with st.container(horizontal=True, gap="xsmall", vertical_alignment="bottom"):
                for name in asked:
                    self._input(name)
                    if self.problems.get(name, TO_ENTER) != TO_ENTER:
                        draw.warning(self.problems[name], width=2 * _WIDTH)
        behind = self.opened.study.scorer.behind
        if made := [name for name in names if name in behind and name not in self.explained]:
            self.explained.update(made)
            draw.small(self._worked_out(made))

    def _asked_for(self, name: str) -> list[str]:
        """A formula's sources, each once. Its own value has a field only if that came from the ledger."""
        sources = list(self.opened.study.scorer.behind.get(name, ()))
        given = name in typed_in() and not self.entered.keys() >= set(sources)
        asked = [*sources, name] if given or not sources else sources
        names = [each for each in asked if each not in self.drawn]
        self.drawn.update(names)
        return names

    def _worked_out(self, names: list[str]) -> str:
        study = self.opened.study
        typical = typical_values(study)
        values = {**typical, **worked_out(study, self.entered, partly=True), **self.entered}

        def said(name: str) -> str:
            sources = study.scorer.behind[name]
            if name in self.entered:
                return f"{brief(values[name])}, from {' and '.join(map(study.labels, sources))}"
            empty = " and ".join(study.labels(each) for each in sources if each not in self.entered)
            if name in never_assumed(study):
                return f"unknown until you enter {empty}"
            return f"{brief(values[name])}, assumed until you enter {empty}"

        return " ".join(f"{study.label(name)}: {said(name)}." for name in names)

    def _input(self, name: str) -> None:
        study = self.opened.study
        label = study.label(name)
        bound = state.draft(_INPUT + name, "")
        offer = offered(study, name)
        if not offer.choices:
            fields.text(label, bound, placeholder=offer.when_empty, width=_WIDTH)
            return
        # A value from the file, or from another version, is shown even if it is none of these.
        options = fields.including(offer.choices, bound.value)
        words = {option: SPECIAL.get(option, option) for option in options}
        fields.choice(label, words, bound, blank=offer.when_empty, width=_WIDTH)
