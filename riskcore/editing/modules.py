"""Edits to the risk table's modules. Each names its module or condition, never a place in a list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from riskcore.cohort.cohort import Cohort
from riskcore.editing import typed
from riskcore.editing.edit import Edit
from riskcore.errors import InputError
from riskcore.inputs.conditions import Condition
from riskcore.models.modular.fitting import MODULAR
from riskcore.models.modular.modules import Module, check_modules
from riskcore.reading.words import tidy
from riskcore.study.settings import Settings
from riskcore.study.study import Study

Modules = tuple[Module, ...]


@dataclass(frozen=True)
class ModuleEdits:
    found: Modules  # by the version in use
    predictors: Sequence[str]
    results_seen: bool

    @classmethod
    def of(cls, study: Study | None, cohort: Cohort) -> "ModuleEdits":
        """Starts from the study's modules, less any that use a column which is now no predictor."""
        found = tuple(
            module
            for module in (study.model(MODULAR).modules if study else ())
            if all(condition.column in cohort.predictors for condition in module.conditions)
        )
        return cls(found, cohort.predictors, study is not None)

    def shows_found(self, settings: Settings) -> bool:
        """Whether the user has yet to edit a module. Removing the last one is an edit too."""
        edited = settings.of(MODULAR).modules or settings.edited_after_results
        return bool(self.found) and not edited

    def shown(self, settings: Settings) -> Modules:
        return self.found if self.shows_found(settings) else settings.of(MODULAR).modules

    def _edit(
        self, label: str, change: Callable[[Modules], Modules], discover: bool | None = None
    ) -> Edit:
        def apply(old: Settings) -> Settings:
            before = self.shown(old)
            after = change(before)
            # A column that has since been excluded stops training, but must not stop its removal.
            used = [condition.column for module in before for condition in module.conditions]
            check_modules(after, [*self.predictors, *used])
            options = old.of(MODULAR)
            emptied = old.edited_after_results and not options.modules
            finding = options.discover and not (self.shows_found(old) or emptied)
            finding = finding if discover is None else discover
            return replace(
                old.with_options(
                    MODULAR, replace(options, modules=after, discover=finding or not after)
                ),
                edited_after_results=old.edited_after_results or self.results_seen,
            )

        return Edit(label, apply)

    def add(self, name: str, condition: Condition) -> Edit:
        return self._edit(
            f"Added {condition} to “{name}”", lambda old: _added(old, name, condition)
        )

    def rename(self, name: str, new: str) -> Edit:
        return self._edit(
            f"Renamed the module “{name}” to “{tidy(new)}”",
            lambda old: tuple(replace(m, name=tidy(new)) if m.name == name else m for m in old),
        )

    def remove(self, name: str) -> Edit:
        return self._edit(
            f"Removed the module “{name}”", lambda old: tuple(m for m in old if m.name != name)
        )

    def set_cut_point(self, condition: Condition, text: str) -> Edit:
        if not text.strip():
            raise InputError("Type a cut-point, or remove the condition.")
        new = replace(condition, value=typed.number(text))
        return self._edit(
            f"Changed {condition} to {new}", lambda old: _replaced(old, condition, new)
        )

    def move(self, condition: Condition, name: str) -> Edit:
        return self._edit(
            f"Moved {condition} to “{name}”",
            lambda old: _added(_replaced(old, condition, None), name, condition),
        )

    def drop(self, condition: Condition) -> Edit:
        return self._edit(f"Removed {condition}", lambda old: _replaced(old, condition, None))

    def find_more(self, wanted: bool) -> Edit:
        label = "Asked for more modules to be found" if wanted else "Asked for no more modules"
        return self._edit(label, lambda old: old, wanted)


def discard() -> Edit:
    return Edit(
        "Discarded the edited modules",
        lambda old: replace(
            old.with_options(MODULAR, replace(old.of(MODULAR), modules=(), discover=True)),
            edited_after_results=False,
        ),
    )


def _added(modules: Modules, name: str, condition: Condition) -> Modules:
    """Adds a condition to the module of that name, which is made if there is none."""
    if all(module.name != name for module in modules):
        return (*modules, Module(name, (condition,)))
    return tuple(
        Module(m.name, (*m.conditions, condition)) if m.name == name else m for m in modules
    )


def _replaced(modules: Modules, old: Condition, new: Condition | None) -> Modules:
    """Replaces a condition. None removes it, and with it a module that has no other."""
    changed = [
        tuple(filter(None, (new if c == old else c for c in module.conditions)))
        for module in modules
    ]
    return tuple(
        Module(m.name, conditions)
        for m, conditions in zip(modules, changed, strict=True)
        if conditions
    )
