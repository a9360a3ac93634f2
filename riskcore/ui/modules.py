"""The module editor's widgets. They edit the modules in the project's settings."""

from dataclasses import replace

import streamlit as st

from riskcore.cohort.cohort import Cohort
from riskcore.inputs.conditions import SYMBOLS, Condition
from riskcore.models.modular import editing
from riskcore.models.modular.fitting import MODULAR
from riskcore.models.modular.modules import Module, check_modules
from riskcore.reading.words import tidy
from riskcore.ui import draw, state
from riskcore.ui.editing import Editor, condition_form


class ModuleEditor:
    """Edits the modules. Until the user changes something, it shows those that were last found."""

    def __init__(self, editor: Editor, cohort: Cohort, found: tuple[Module, ...]) -> None:
        self._editor = editor
        self._cohort = cohort
        self._options = editor.settings.of(MODULAR)
        self._untouched = not self._options.modules
        self.modules = self._options.modules or found

    def _save(self, modules: tuple[Module, ...], discover: bool | None = None) -> None:
        check_modules(modules, self._cohort.predictors)
        if discover is None:
            discover = self._options.discover and not (self._untouched and self.modules)
        options = replace(self._options, modules=modules, discover=discover or not modules)
        seen = self._editor.project.current() is not None
        edited = bool(modules) and (seen or self._editor.settings.edited_after_results)
        self._editor.project.change_settings(
            lambda old: replace(old.with_options(MODULAR, options), edited_after_results=edited)
        )

    def show(self) -> None:
        draw.say(
            "A module may use a condition or its opposite, so “age < 60” here can read “age ≥ "
            "60” in its rule.",
            "small",
        )
        for index, module in enumerate(self.modules):
            with st.container(border=True, key=f"module-{index}"):
                self._module(index, module)
        with st.container(border=True, key="add-condition"):
            self._add_form()
        first, second = st.columns(2, vertical_alignment="bottom")
        if self.modules:
            finding = self._options.discover and not self._untouched
            first.checkbox(
                "Keep these fixed, and find more modules",
                **state.bound("discover", finding, lambda on: self._save(self.modules, on)),
            )
        if self._options.discover and not (self._untouched and self.modules):
            second.number_input(
                "Most modules in all",
                1,
                6,
                help="Each module doubles the number of rows.",
                **self._editor.field(MODULAR.key, "max_modules"),
            )
        if not self._untouched:
            st.button(
                "Discard my modules, and find them all again",
                on_click=state.guarded(self._save, ()),
            )

    def _module(self, index: int, module: Module) -> None:
        name, remove = st.columns([3, 1], vertical_alignment="bottom")
        rename = state.bound(
            f"module-name-{index}",
            module.name,
            lambda new: self._save(editing.renamed(self.modules, index, tidy(new))),
        )
        name.text_input(f"Name of module {index + 1}", **rename)
        others = self.modules[:index] + self.modules[index + 1 :]
        remove.button(
            "Remove module",
            key=f"remove-{index}",
            on_click=state.guarded(self._save, others),
            width="stretch",
        )
        for position, condition in enumerate(module.conditions):
            with st.container(horizontal=True, vertical_alignment="center"):
                self._condition(f"{index}-{position}", module, condition)

    def _condition(self, key: str, module: Module, condition: Condition) -> None:
        if isinstance(condition.value, float) and condition.operator not in ("==", "!="):
            draw.say(f"{condition.column} {SYMBOLS[condition.operator]}", width=260)
            st.number_input(
                f"Cut-point of {draw.literal(str(condition))}",
                format="%g",
                label_visibility="collapsed",
                width=150,
                **state.bound(
                    f"cut-{key}",
                    condition.value,
                    lambda value: self._save(
                        editing.replaced(self.modules, condition, replace(condition, value=value))
                    ),
                ),
            )
        else:
            draw.say(str(condition), width=426)
        menu = f"move-{key}"

        def move() -> None:
            rest = editing.replaced(self.modules, condition, None)
            name = state.value_of(menu)
            self._save(editing.added(rest, name, condition) if name else rest)

        st.menu_button(
            "Move or remove",
            [*(other.name for other in self.modules if other is not module), ""],
            key=menu,
            format_func=lambda name: f"Move to {draw.literal(name)}" if name else "Remove",
            on_click=state.guarded(move),
        )

    def _add_form(self) -> None:
        draw.say("Add a condition", "title")
        build = condition_form(self._cohort.table, self._cohort.predictors, "condition")
        first, second = st.columns([3, 1], vertical_alignment="bottom")
        names = [module.name for module in self.modules]
        name = first.selectbox(
            "To the module",
            names,
            None,
            accept_new_options=True,
            placeholder="Choose one, or type a new module's name",
            key="add-to",
        )

        def add() -> None:
            condition = build()
            self._save(
                editing.added(
                    self.modules, tidy(name or "") or f"{condition.column} module", condition
                )
            )

        second.button("Add", on_click=state.guarded(add), width="stretch")
