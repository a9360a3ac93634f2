"""What a study's modules are called. A name is no part of a model, so it can change with no training."""

from dataclasses import replace

from riskcore.inputs.conditions import Condition
from riskcore.inputs.labels import Labels
from riskcore.models.modular.formulas import inputs_used
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.modules import Module
from riskcore.models.modular.naming import is_named_after, name_after
from riskcore.study.settings import Settings
from riskcore.study.study import Study

Names = dict[frozenset[Condition], str]


def is_unnamed(module: Module, labels: Labels) -> bool:
    """Whether its name only lists its predictors, and so should follow them."""
    return is_named_after(module.name, (labels(each.column) for each in module.conditions))


def chosen_names(settings: Settings, labels: Labels) -> Names:
    """The names that a user gave, to modules of their own and to found ones."""
    named = (*settings.module_names, *settings.of(MODULAR).modules)
    return {frozenset(m.conditions): m.name for m in named if not is_unnamed(m, labels)}


def with_module_names(study: Study, chosen: Names, withdrawn: Names | None = None) -> Study:
    """Gives modules their `chosen` names. Those whose name is `withdrawn` are named after their rule.

    With None, that is every module that has no chosen name. A name that two would share stays with the first.
    """
    model = study.model(MODULAR)
    options = study.settings.of(MODULAR)
    asked = [*options.modules, *model.modules[len(options.modules) :]]
    keys = [frozenset(module.conditions) for module in asked]
    wanted = [
        chosen.get(key, "" if withdrawn is None or key in withdrawn else module.name)
        for key, module in zip(keys, model.modules, strict=True)
    ]
    names: list[str] = []
    for function, name in zip(model.functions, wanted, strict=True):
        conditions = function.module.conditions
        used = [conditions[bit] for bit in inputs_used(function.output)] or conditions
        if not name or name in names:
            name = name_after((study.labels(each.column) for each in used), [*wanted, *names])
        names.append(name)
    functions = tuple(
        replace(function, module=replace(function.module, name=name))
        for function, name in zip(model.functions, names, strict=True)
    )
    # The settings list an unnamed module under all its predictors, whichever its rule came to use.
    listed: list[Module] = []
    for module, key, name in zip(asked, keys, names, strict=True):
        if key in chosen or (withdrawn and key in withdrawn):
            labels = (study.labels(each.column) for each in module.conditions)
            taken = [each.name for each in (*listed, *asked) if each is not module]
            module = replace(module, name=name if key in chosen else name_after(labels, taken))
        listed.append(module)
    own = len(options.modules)
    named = tuple(
        module
        for module, key in zip(listed[own:], keys[own:], strict=True)
        if key in chosen or (withdrawn is not None and not is_unnamed(module, study.labels))
    )
    settings = study.settings.with_options(MODULAR, replace(options, modules=tuple(listed[:own])))
    models = study.models | {MODULAR.key: replace(model, functions=functions)}
    return replace(study, settings=replace(settings, module_names=named), models=models)
