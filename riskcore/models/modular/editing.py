"""Changes to a set of modules."""

from dataclasses import replace

from riskcore.inputs.conditions import Condition
from riskcore.models.modular.modules import Module

Modules = tuple[Module, ...]


def renamed(modules: Modules, index: int, name: str) -> Modules:
    return (*modules[:index], replace(modules[index], name=name), *modules[index + 1 :])


def added(modules: Modules, name: str, condition: Condition) -> Modules:
    """Adds a condition to the module of that name, which is made if there is none."""
    if all(module.name != name for module in modules):
        return (*modules, Module(name, (condition,)))
    return tuple(
        Module(m.name, (*m.conditions, condition)) if m.name == name else m for m in modules
    )


def replaced(modules: Modules, old: Condition, new: Condition | None) -> Modules:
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
