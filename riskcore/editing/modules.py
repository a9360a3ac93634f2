"""Edits to the risk table's modules. Each names its module or condition, never a place in a list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from riskcore.cohort.cohort import Cohort
from riskcore.editing import typed
from riskcore.editing.edit import Edit
from riskcore.errors import InputError
from riskcore.inputs.conditions import Condition
from riskcore.inputs.labels import Labels
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.modules import Module, check_modules
from riskcore.models.modular.naming import name_after
from riskcore.sources.normalisation import tidy
from riskcore.study.module_names import is_unnamed
from riskcore.study.settings import Settings
from riskcore.study.study import Study

Modules = tuple[Module, ...]


@dataclass(frozen=True)
class ModuleEdits:
    """Makes the edits to the modules that the editor shows."""

    found: Modules  # by the version in use, if it was given none
    also_found: Modules  # beside those that it was given
    predictors: Sequence[str]
    labels: Labels
    results_seen: bool

    @classmethod
    def of(cls, study: Study | None, cohort: Cohort, labels: Labels) -> "ModuleEdits":
        """Starts from the study's modules, less any that use a column which is now no predictor."""
        given = len(study.settings.of(MODULAR).modules) if study else 0
        all_found = study.model(MODULAR).modules[given:] if study else ()
        usable = set(cohort.predictors)
        found = tuple(m for m in all_found if all(c.column in usable for c in m.conditions))
        alone, beside = ((), found) if given else (found, ())
        return cls(alone, beside, cohort.predictors, labels, study is not None)

    def shows_found(self, settings: Settings) -> bool:
        """Whether the user has yet to edit a module. Removing the last one is an edit too."""
        edited = settings.of(MODULAR).modules or settings.edited_after_results
        return bool(self.found) and not edited

    def shown(self, settings: Settings) -> Modules:
        """The user's modules or, until there are any, the found ones."""
        return self.found if self.shows_found(settings) else settings.of(MODULAR).modules

    def beside(self, settings: Settings) -> Modules:
        """The modules that were found beside the user's own, for as long as they still fit with those."""
        own = settings.of(MODULAR).modules
        taken = {each for module in own for each in (module.name, *module.conditions)}
        fitting = (m for m in self.also_found if taken.isdisjoint((m.name, *m.conditions)))
        return tuple(fitting) if own and settings.of(MODULAR).discover else ()

    def _edit(
        self,
        label: str,
        change: Callable[[Modules], Modules],
        discover: bool | None = None,
        after_rates: bool = True,
    ) -> Edit:
        """`after_rates` says that the event rates in the editor may have prompted the edit."""

        def apply(old: Settings) -> Settings:
            before = self.shown(old)
            after = self._named_anew(before, change(before))
            # A column that has since been excluded stops training, but must not stop its removal.
            used = [condition.column for module in before for condition in module.conditions]
            check_modules(after, [*self.predictors, *used])
            options = old.of(MODULAR)
            emptied = old.edited_after_results and not options.modules
            finding = options.discover and not (self.shows_found(old) or emptied)
            finding = finding if discover is None else discover
            options = replace(options, modules=after, discover=finding or not after)
            seen = old.edited_after_results or self.results_seen or after_rates
            return replace(old.with_options(MODULAR, options), edited_after_results=seen)

        return Edit(label, apply)

    def add(self, name: str, condition: Condition) -> Edit:
        """Adds a condition to a module, which is made if there is none of that name."""
        label = f"Added {condition} to “{name}”"
        return self._edit(label, lambda old: _added(old, name, condition), after_rates=False)

    def rename(self, name: str, new: str) -> Edit:
        """A found module stays a found one: were it fixed, validation would leave out finding it."""

        def apply(old: Settings) -> Settings:
            options = old.of(MODULAR)
            shown = self.shown(old)
            both = (*shown, *self.beside(old))
            after = tuple(replace(m, name=tidy(new)) if m.name == name else m for m in both)
            check_modules(after, [c.column for module in after for c in module.conditions])
            if any(module.name == name for module in options.modules):
                return old.with_options(MODULAR, replace(options, modules=after[: len(shown)]))
            renamed = [module for module in after if module not in both]
            others = (
                each
                for each in old.module_names
                if all(each.conditions != m.conditions and each.name != m.name for m in renamed)
            )
            return replace(old, module_names=(*others, *renamed))

        return Edit(f"Renamed the module “{name}” to “{tidy(new)}”", apply)

    def remove(self, name: str) -> Edit:
        """Removes a module."""
        label = f"Removed the module “{name}”"
        return self._edit(label, lambda old: tuple(m for m in old if m.name != name))

    def set_cut_point(self, condition: Condition, text: str, or_missing: bool = True) -> Edit:
        """Without `or_missing`, the condition no longer says that missing values meet it."""
        if not text.strip():
            raise InputError("Type a cut-point, or remove the condition.")
        operator: Any = condition.operator if or_missing else condition.comparison
        new = Condition(condition.column, operator, typed.number(text))
        label = f"Changed {condition} to {new}"
        return self._edit(label, lambda old: _replaced(old, condition, new))

    def move(self, condition: Condition, name: str) -> Edit:
        """Moves a condition to another module."""
        label = f"Moved {condition} to “{name}”"
        return self._edit(
            label, lambda old: _added(_replaced(old, condition, None), name, condition)
        )

    def drop(self, condition: Condition) -> Edit:
        """Removes a condition, and its module if that has no other."""
        return self._edit(f"Removed {condition}", lambda old: _replaced(old, condition, None))

    def find_more(self, wanted: bool) -> Edit:
        """Sets whether training finds further modules beside these."""
        label = "Asked for more modules to be found" if wanted else "Asked for no more modules"
        return self._edit(label, lambda old: old, wanted, after_rates=False)

    def start_blank(self) -> Edit:
        """Removes all the modules."""
        return self._edit("Removed all the modules", lambda _: (), after_rates=False)

    def start_from(self, found: Modules) -> Edit:
        """Makes these found modules the user's own."""
        names: list[str] = []
        for module in found:
            names.append(self._name_of(module, names))
        modules = tuple(replace(m, name=name) for m, name in zip(found, names, strict=True))
        return self._edit("Started from found modules", lambda _: modules, discover=False)

    def _name_of(self, module: Module, taken: Sequence[str]) -> str:
        return name_after((self.labels(each.column) for each in module.conditions), taken)

    def _named_anew(self, before: Modules, after: Modules) -> Modules:
        """Lets a name that only lists a module's predictors follow them."""
        unnamed = {module.name for module in before if is_unnamed(module, self.labels)}
        names = [module.name for module in after]
        for index, module in enumerate(after):
            if module.name in unnamed and not is_unnamed(module, self.labels):
                names[index] = self._name_of(module, names[:index] + names[index + 1 :])
        return tuple(replace(m, name=name) for m, name in zip(after, names, strict=True))


def discard() -> Edit:
    """Goes back to letting training find the modules."""

    def change(old: Settings) -> Settings:
        options = replace(old.of(MODULAR), modules=(), discover=True)
        return replace(old.with_options(MODULAR, options), edited_after_results=False)

    return Edit("Discarded the edited modules", change)


def _added(modules: Modules, name: str, condition: Condition) -> Modules:
    """Adds a condition to the module of that name, which is made if there is none."""
    if all(module.name != name for module in modules):
        return (*modules, Module(name, (condition,)))
    return tuple(
        Module(m.name, (*m.conditions, condition)) if m.name == name else m for m in modules
    )


def _replaced(modules: Modules, old: Condition, new: Condition | None) -> Modules:
    """Replaces a condition. None removes it, and with it a module that has no other."""
    changed = []
    for module in modules:
        conditions = (new if each == old else each for each in module.conditions)
        if kept := tuple(filter(None, conditions)):
            changed.append(Module(module.name, kept))
    return tuple(changed)
