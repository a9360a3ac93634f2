"""The module editor's fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import streamlit as st

from riskcore.cohort.cohort import Cohort
from riskcore.editing import typed
from riskcore.editing.edit import Edit, of_model
from riskcore.editing.modules import ModuleEdits, discard
from riskcore.errors import InputError
from riskcore.inputs.conditions import SYMBOLS, Condition
from riskcore.inputs.labels import Labels
from riskcore.inputs.phrases import Phrasing
from riskcore.models.modular.explanation import preview
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.model import ModuleFunction
from riskcore.models.modular.modules import Module, check_modules
from riskcore.models.modular.naming import name_after
from riskcore.sources.normalisation import key, tidy
from riskcore.study.settings import Settings
from riskcore.study.training.module_preview import ModulePreview, Previewer
from riskcore.text import number_text
from riskcore.ui import state
from riskcore.ui.state import Bound
from riskcore.ui.widgets import actions, conditions, draw, fields


@dataclass(frozen=True)
class ModuleEditor:
    """The fields for the risk table's modules, with a preview of each."""

    settings: Settings
    previewer: Previewer
    labels: Labels
    edits: ModuleEdits
    trained: Sequence[ModuleFunction]  # of the version in use

    @property
    def cohort(self) -> Cohort:
        return self.previewer.cohort

    @property
    def modules(self) -> tuple[Module, ...]:
        return self.edits.shown(self.settings)

    @cached_property
    def phrasing(self) -> Phrasing:
        return self.previewer.phrasing(self.labels)

    def show(self) -> None:
        """Draws the whole editor."""
        self._starts()
        with st.container():
            previews, before = self._previews()
        with st.container():
            for index, module in enumerate(self.modules):
                with st.container(border=True, key=f"module-{index}"):
                    self._module(index, module, previews[index] if previews else None, before)
            for index, module in enumerate(self.edits.beside(self.settings), len(self.modules)):
                with st.container(border=True, key=f"module-{index}"):
                    self._name(index, module)
                    listed = "; ".join(map(self.phrasing.words, module.conditions))
                    draw.small(f"Found beside yours, and found anew in each training: {listed}.")
        with st.container(border=True, key="add-condition"):
            self._add_form()
        self._options()

    def _starts(self) -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            if self.modules:
                draw.small(
                    "A new name needs no training. Any other change does. If you choose conditions "
                    "by their results or their rates below, validation will be optimistic."
                )
                actions.edit_button("Start blank", self.edits.start_blank(), place="start")
            else:
                draw.small(
                    "There are no modules here. Add a condition, or training will find the modules."
                )
                label = "Start from found modules"
                actions.button(label, self._start_from_found, place="start", busy="Finding modules")
        actions.answer("start")

    def _start_from_found(self) -> None:
        most = self.settings.of(MODULAR).max_modules
        if self.edits.found:
            state.edit(discard())
        elif found := self.previewer.find(most, self.settings.seed):
            state.edit(self.edits.start_from(found))
        else:
            raise InputError("No condition divides these patients well enough to make a module.")

    def _previews(self) -> tuple[list[ModulePreview], list[ModulePreview]]:
        """Previews the modules as they are, and as this tab last saw them otherwise."""
        method, seed = self.settings.of(MODULAR).method, self.settings.seed
        try:
            check_modules(self.modules, self.cohort.predictors)
            if self.edits.shows_found(self.settings):
                functions = [each for each in self.trained if each.module in self.modules]
            else:
                with st.spinner("Counting"):
                    functions = list(self.previewer.rules(self.modules, method, seed))
            now = list(map(self.previewer.of, functions))
        except InputError as error:
            actions.warn(error)
            return [], []
        conditions = [module.conditions for module in self.modules]
        seen = state.held("module previews", dict[str, Any]())
        if seen.get("cohort") != id(self.cohort):
            seen |= {"cohort": id(self.cohort), "conditions": None, "now": []}
        if seen["conditions"] != conditions:
            seen["before"] = seen["now"]
        seen |= {"conditions": conditions, "now": now}
        return now, seen["before"]

    def _options(self) -> None:
        def limit(text: str) -> Edit:
            most = typed.whole_number(text, 1, 6)
            return of_model("Changed the most modules", MODULAR, max_modules=most)

        options = self.settings.of(MODULAR)
        finding = options.discover and not self.edits.shows_found(self.settings)
        first, second = st.columns(2, vertical_alignment="bottom")
        if self.modules:
            with first:
                discover = state.setting("discover", finding, self.edits.find_more)
                fields.tick("Keep these fixed, and find more modules", discover)
        if finding:
            with second:
                bound = state.setting("max_modules", str(options.max_modules), limit)
                tip = "Each module doubles the number of rows."
                fields.text("Most modules in all", bound, help=tip)
        if options.modules or self.settings.edited_after_results:
            actions.edit_button("Discard my modules, and find them all again", discard())

    def _name(self, index: int, module: Module) -> None:
        rename = partial(self.edits.rename, module.name)
        bound = state.setting(f"module:{module.name}", module.name, rename)
        fields.text(f"Name of module {index + 1}", bound)

    def _module(
        self, index: int, module: Module, now: ModulePreview | None, before: list[ModulePreview]
    ) -> None:
        name, remove = st.columns([3, 1], vertical_alignment="bottom")
        with name:
            self._name(index, module)
        with remove:
            edit = self.edits.remove(module.name)
            actions.edit_button("Remove module", edit, f"remove:{module.name}", width="stretch")
        for bit, condition in enumerate(module.conditions):
            with st.container(horizontal=True, vertical_alignment="center"):
                self._condition(module, condition)
                if now:
                    told = preview.condition_preview(now, bit)
                    draw.say(told.text, told.tone)
        if now:
            question = self.cohort.question.labelled(self.labels)
            outcome = question.describe(question.axis[0])
            earlier = preview.earlier(now, before)
            draw.show(*preview.module_preview(now, earlier, self.phrasing, outcome))

    def _condition(self, module: Module, condition: Condition) -> None:
        fitted = self.previewer.as_fitted(condition)
        shown = self.phrasing.words(fitted)
        label = self.labels(condition.column)
        if isinstance(condition.value, float) and condition.comparison not in ("==", "!="):
            gaps = fitted.or_missing and self.phrasing.domain(condition.column).has_gaps
            subject = f"{label} is missing, or" if gaps else label
            draw.say(f"{subject} {SYMBOLS[condition.comparison]}", width=200)
            or_missing = gaps and self.previewer.learn_missing
            cut = partial(self.edits.set_cut_point, condition, or_missing=or_missing)
            bound = state.setting(f"cut:{condition!r}", number_text(condition.value), cut)
            fields.text(f"Cut-point of {shown}", bound, label_visibility="collapsed", width=110)
        else:
            draw.say(shown, width=326)
        if others := [other.name for other in self.modules if other is not module]:
            move = state.setting(f"move:{condition!r}", None, partial(self.edits.move, condition))
            title = f"Move {shown}"
            fields.choice(
                title, others, move, placeholder="Move to", label_visibility="collapsed", width=150
            )
        drop, name = self.edits.drop(condition), f"drop:{condition!r}"
        actions.edit_button("Remove", drop, name, type="tertiary", icon=":material/close:")
        if condition.column not in self.cohort.predictors:
            draw.warning(
                f"“{label}” is no longer a predictor. Remove this, or change its role on Data."
            )

    def _add_form(self) -> None:
        draw.title("Add a condition")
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
            typing = Bound(new.name, new.value, type_name, is_draft=True)
            fields.text("Name of a new module", typing)

        def add() -> None:
            condition = build()
            name = chosen or tidy(new.value) or name_after([self.labels(condition.column)], names)
            name = next((known for known in names if key(known) == key(name)), name)
            state.edit(self.edits.add(name, condition))
            conditions.clear("add")
            saved = state.editor().project.info().settings.of(MODULAR).modules
            choose(next((each.name for each in saved if condition in each.conditions), None))

        with third:
            actions.button("Add", add, place="add", width="stretch")
        actions.answer("add")
