"""The what-if form. Its values live in this tab's memory, and never in the address."""

from dataclasses import dataclass

import streamlit as st

from riskcore.charts.models import value_text
from riskcore.errors import InputError
from riskcore.models.encoding import Category, Encoder
from riskcore.models.modular.fitting import MODULAR
from riskcore.report.sections.patient import decision_in_words
from riskcore.report.wording import paragraph
from riskcore.study.effects import by_influence
from riskcore.study.study import Study
from riskcore.study.whatif import Value, values_in_row
from riskcore.text import number_text
from riskcore.ui import draw, state
from riskcore.ui.ledger import CORRECTION
from riskcore.ui.navigation import Opened
from riskcore.workspace.ledger import notes_from_json
from riskcore.workspace.recording import record_one_patient

_STRONGEST_IN_VIEW = 4
_ALL_IN_VIEW_UP_TO = 16
_OTHER = "\0other"
_NOT_MEASURED = "\0not measured"
_SPECIAL = {_OTHER: "Another level", _NOT_MEASURED: "Not measured"}
_OTHER_LEVEL = "(another level)"


@dataclass(frozen=True)
class PatientForm:
    opened: Opened

    @property
    def study(self) -> Study:
        return self.opened.study

    @property
    def entered(self) -> dict[str, Value]:
        return state.kept(f"patient:{self.study.key}", {})

    @property
    def ranking(self) -> list[str]:
        name = f"ranking:{self.study.key}"
        if not state.kept(name, list[str]()):
            state.keep(name, by_influence(self.study))
        return state.kept(name, list[str]())

    def _start_from(self, values: dict[str, Value]) -> None:
        state.keep(f"patient:{self.study.key}", values)

    def show(self) -> None:
        self._starting_point()
        draw.say(
            "An empty field is assumed to be typical. It shows that value, and the usual range.",
            "small",
        )
        left = list(self.ranking)
        modules = sorted(
            self.study.model(MODULAR).modules,
            key=lambda m: min(left.index(c.column) for c in m.conditions),
        )
        groups = {
            module.name: {condition.column for condition in module.conditions} for module in modules
        }
        for title, columns in groups.items():
            self._group(title, [name for name in left if name in columns])
            left = [name for name in left if name not in columns]
        in_view = len(left) if len(self.ranking) <= _ALL_IN_VIEW_UP_TO else _STRONGEST_IN_VIEW
        self._group("Other predictors", left[:in_view])
        if left[in_view:] and (
            fold := draw.opened_fold(f"{len(left) - in_view} less influential predictors")
        ):
            with fold:
                self._group("", left[in_view:])
        unmeasurable = [
            p.name for p in self.study.description.profile.encoding.predictors if not _has_levels(p)
        ]
        if unmeasurable:
            unmeasured = [name for name in unmeasurable if self.entered.get(name, 0) is None]
            st.multiselect(
                "Tests that were not done",
                unmeasurable,
                format_func=self.study.label,
                placeholder="None",
                help=(
                    "“Not measured” is treated as a missing value was in training. An input that "
                    "is merely left empty is assumed to be typical."
                ),
                **state.bound(
                    "unmeasured",
                    unmeasured,
                    lambda names: self._start_from(
                        {n: v for n, v in self.entered.items() if n not in unmeasured}
                        | dict.fromkeys(names)
                    ),
                ),
            )

    def record(self) -> None:
        draw.say(
            "Trying values here never affects the gate. Recording does, once the patient's "
            "outcome is added on the Monitor page.",
            "small",
        )
        with st.form("record", border=False):
            patient = st.text_input("Patient identifier", width=340)
            correct = st.checkbox(CORRECTION)
            if st.form_submit_button("Record in the ledger"):
                try:
                    entry = record_one_patient(
                        self.opened.project, self.study, patient, self.entered, correct
                    )
                    decision = decision_in_words(
                        entry["decision"], entry["reason"], self.study.gate.plan.threshold
                    )
                    notes = paragraph(notes_from_json(entry["notes"]))
                    draw.say(
                        f"Recorded with a risk of {entry['risk']:.1%}. {decision} {notes}", "note"
                    )
                except InputError as error:
                    draw.say(str(error), "warning")

    def _starting_point(self) -> None:
        first, second = st.columns(2, vertical_alignment="bottom")
        first.button(
            "Reference patient",
            on_click=self._start_from,
            args=({},),
            help="Clears the form.",
            width="stretch",
        )
        version = self.opened.version
        if version.held_out is None:
            return

        def load(row: int | None) -> None:
            if row and (patients := self.opened.project.held_out(version)):
                self._start_from(values_in_row(self.study, patients[0].table, row - 1))

        rows = self.study.description.flow[0].count
        second.number_input(
            "Or a row of the file",
            1,
            rows,
            None,
            placeholder=f"1 to {rows:,}",
            **state.bound("row", None, load),
        )

    def _group(self, title: str, names: list[str]) -> None:
        if names and title:
            draw.say(title, "title")
        if names:
            with st.container(horizontal=True):
                for name in names:
                    self._input(self.study.description.profile.encoding[name])

    def _input(self, predictor: Encoder) -> None:
        name = predictor.name
        value = self.entered.get(predictor.name)
        label = draw.literal(self.study.label(name))
        key = f"input:{self.study.key}:{name}"

        def save(new: Value) -> None:
            others = {other: known for other, known in self.entered.items() if other != name}
            meant = None if new == _NOT_MEASURED else _OTHER_LEVEL if new == _OTHER else new
            self._start_from(others if new is None else others | {name: meant})

        unmeasured = name in self.entered and value is None
        if not _has_levels(predictor):
            assert not isinstance(predictor, Category)
            typical, low, high = map(
                _short, (predictor.typical, predictor.knots[0], predictor.knots[-1])
            )
            st.number_input(
                label,
                value=None,
                step=1.0 if predictor.knots[-1] > 20 else 0.1,
                format="%g",
                placeholder="Not measured" if unmeasured else f"{typical} ({low} to {high})",
                width=190,
                **state.bound(key, value, save),
            )
            return
        options: list[Value] = (
            [*predictor.levels, _OTHER]
            if isinstance(predictor, Category)
            else list(predictor.knots)
        )
        shown = (
            _NOT_MEASURED if unmeasured else value if value is None or value in options else _OTHER
        )
        st.selectbox(
            label,
            [*options, _NOT_MEASURED],
            None,
            lambda option: _SPECIAL.get(option) or value_text(option),
            placeholder=f"Assumed: {value_text(predictor.typical)}",
            width=190,
            **state.bound(key, shown, save),
        )


def _short(value: float) -> str:
    """Three digits, or the nearest whole number if that has more.

    >>> _short(1.00976562), _short(0.19998), _short(2014), _short(137.5)
    ('1.01', '0.2', '2014', '138')
    """
    return number_text(round(value)) if abs(value) >= 100 else number_text(value, 3)


def _has_levels(predictor: Encoder) -> bool:
    return isinstance(predictor, Category) or predictor.is_flag
