"""The module editor's fields."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from riskcore.cohort.cohort import Cohort
from riskcore.editing import typed
from riskcore.editing.edit import of_model
from riskcore.editing.modules import ModuleEdits, discard
from riskcore.inputs.conditions import SYMBOLS, Condition
from riskcore.inputs.labels import Labels
from riskcore.models.modular.fitting import MODULAR
from riskcore.models.modular.modules import Module
from riskcore.reading.words import key, tidy
from riskcore.study.settings import Settings
from riskcore.text import number_text
from riskcore.ui import actions, conditions, draw, fields, state
from riskcore.ui.state import Bound


@dataclass(frozen=True)
class ModuleEditor:
    settings: Settings
    cohort: Cohort
    labels: Labels
    edits: ModuleEdits

    @property
    def modules(self) -> tuple[Module, ...]:
        return self.edits.shown(self.settings)

    def show(self) -> None:
        draw.say(
            "A module may use a condition or its opposite, so “age < 60” here can read “age ≥ "
            "60” in its rule."
            if self.modules
            else "There are no modules here. Add a condition, or training will find the modules.",
            "small",
        )
        with st.container():
            for index, module in enumerate(self.modules):
                with st.container(border=True, key=f"module-{index}"):
                    self._module(index, module)
        with st.container(border=True, key="add-condition"):
            self._add_form()
        self._options()

    def _options(self) -> None:
        options = self.settings.of(MODULAR)
        finding = options.discover and not self.edits.shows_found(self.settings)
        first, second = st.columns(2, vertical_alignment="bottom")
        if self.modules:
            with first:
                fields.tick(
                    "Keep these fixed, and find more modules",
                    state.setting("discover", finding, self.edits.find_more),
                )
        if finding:
            with second:
                fields.text(
                    "Most modules in all",
                    state.setting(
                        "max_modules",
                        str(options.max_modules),
                        lambda text: of_model(
                            "Changed the most modules",
                            MODULAR,
                            max_modules=typed.whole_number(text, 1, 6),
                        ),
                    ),
                    help="Each module doubles the number of rows.",
                )
        if options.modules or self.settings.edited_after_results:
            actions.button(
                "Discard my modules, and find them all again", partial(state.edit, discard())
            )

    def _module(self, index: int, module: Module) -> None:
        name, remove = st.columns([3, 1], vertical_alignment="bottom")
        with name:
            rename = partial(self.edits.rename, module.name)
            fields.text(
                f"Name of module {index + 1}",
                state.setting(f"module:{module.name}", module.name, rename),
            )
        with remove:
            actions.button(
                "Remove module",
                partial(state.edit, self.edits.remove(module.name)),
                f"remove:{module.name}",
                width="stretch",
            )
        for condition in module.conditions:
            with st.container(horizontal=True, vertical_alignment="center"):
                self._condition(module, condition)

    def _condition(self, module: Module, condition: Condition) -> None:
        shown = self.labels.condition(condition)
        if isinstance(condition.value, float) and condition.operator not in ("==", "!="):
            draw.say(f"{shown.column} {SYMBOLS[condition.operator]}", width=260)
            cut = partial(self.edits.set_cut_point, condition)
            fields.text(
                f"Cut-point of {shown}",
                state.setting(f"cut:{condition!r}", number_text(condition.value), cut),
                label_visibility="collapsed",
                width=150,
            )
        else:
            draw.say(str(shown), width=426)
        if others := [other.name for other in self.modules if other is not module]:
            fields.choice(
                f"Move {shown}",
                others,
                state.setting(f"move:{condition!r}", None, partial(self.edits.move, condition)),
                placeholder="Move to",
                label_visibility="collapsed",
                width=190,
            )
        actions.button(
            "Remove",
            partial(state.edit, self.edits.drop(condition)),
            f"drop:{condition!r}",
            type="tertiary",
            icon=":material/close:",
        )
        if condition.column not in self.cohort.predictors:
            draw.say(
                f"“{shown.column}” is no longer a predictor. Remove this, or change its role on Data.",
                "warning",
            )

    def _add_form(self) -> None:
        draw.say("Add a condition", "title")
        table = self.cohort.table
        build = conditions.condition_form(table, self.cohort.predictors, self.labels, "add")
        first, second, third = st.columns([3, 2, 2], vertical_alignment="bottom")
        names = [module.name for module in self.modules]
        target = state.draft("add:to", None)
        new = state.draft("add:name", "")

        def choose(name: str | None) -> None:
            target.save(name)
            new.save("")

        def type_name(text: str) -> None:
            new.save(text)
            target.save(None)

        with first:
            bound = Bound(target.name, target.value, choose, is_draft=True)
            chosen = fields.choice("To the module", names, bound, blank="A new module")
        with second:
            fields.text(
                "Name of a new module", Bound(new.name, new.value, type_name, is_draft=True)
            )

        def add() -> None:
            condition = build()
            name = chosen or tidy(new.value) or f"{self.labels(condition.column)} module"
            name = next((known for known in names if key(known) == key(name)), name)
            state.edit(self.edits.add(name, condition))
            conditions.clear("add")
            choose(name)

        with third:
            actions.button("Add", add, place="add", width="stretch")
        actions.answer("add")
