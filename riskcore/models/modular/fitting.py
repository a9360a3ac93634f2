"""Fitting the stratifier: the modules, then their functions, then the risk table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.models.encoding import Encoding
from riskcore.models.filling import as_typical
from riskcore.models.modular.conflicts import pair_weights, with_ties_broken
from riskcore.models.modular.discovery import discover
from riskcore.models.modular.kind import ModularOptions
from riskcore.models.modular.maxcut import max_cut
from riskcore.models.modular.model import (
    ModularModel,
    ModuleFunction,
    Solver,
    module_states,
    outputs_of,
)
from riskcore.models.modular.modules import Module, StateCounts, check_modules, joint_code
from riskcore.models.modular.refinement import is_nearly_determined, place_unseen, refine
from riskcore.models.modular.row_fitting import counts_by_row, fit_rows
from riskcore.models.modular.teacher import HALF_TRUST_AT, Teacher
from riskcore.models.options import Method
from riskcore.models.sample import Sample
from riskcore.models.training_set import TrainingSet


def fit_modular(
    patients: TrainingSet,
    options: ModularOptions,
    seed: int = 0,
) -> ModularModel:
    """Fits the modules and their risk table. The first horizon fixes the modules."""
    frame, samples = patients.frame, patients.samples
    check_modules(options.modules, list(frame.columns))
    sample = samples[0]
    modules = tuple(module.spelt_as_in(frame) for module in options.modules)
    teacher = cache(partial(Teacher.of, patients))
    if not patients.learn_missing:
        frame = patients.seen
        modules = tuple(with_gaps_as_typical(module, patients.encoding) for module in modules)
    states = module_states(frame, modules)
    functions = fit_functions(states, sample, modules, options.method, teacher, seed)
    if options.discover and (room := options.max_modules - len(modules)) > 0:
        given_row = joint_code(_outputs(states, functions))
        found = discover(teacher(), modules, given_row, room, seed)
        modules += tuple(found)
        states = module_states(frame, modules)
        if options.method == "refined":
            for state, (module, table) in zip(
                states.T[len(functions) :], found.items(), strict=True
            ):
                functions += (_function(state, sample, module, table),)
        else:
            functions = fit_functions(states, sample, modules, options.method, teacher, seed)
    outputs = _outputs(states, functions)
    teachers = []
    if options.method == "refined" and not _says_it_all(frame, sample, modules, outputs):
        teachers = [teacher(), *(Teacher.of(patients, later) for later in range(1, len(samples)))]
    searched = len(modules) > len(options.modules)
    rows = fit_rows(outputs, samples, options.method == "refined", teachers, searched)
    model = ModularModel(tuple(each.horizon for each in samples), functions, rows)
    return model if frame is patients.frame else _counted_as_scored(model, patients.frame, samples)


def _counted_as_scored(
    model: ModularModel, frame: pd.DataFrame, samples: Sequence[Sample]
) -> ModularModel:
    """Counts each patient where the rules put them, and not where their filled values did."""
    count = samples[0].count
    functions = tuple(
        replace(each, patients=np.bincount(state, count, len(each.output)).astype(float))
        for each, state in zip(model.functions, model.states(frame).T, strict=True)
    )
    counts = counts_by_row(model.row_of(frame), len(model.rows.outputs), samples)
    return replace(model, functions=functions, rows=replace(model.rows, **counts))


def conflict_graphs(model: ModularModel, frame: pd.DataFrame, sample: Sample) -> list[Floats]:
    """The published conflict weights of each of a fitted model's modules."""
    inputs = [len(module.conditions) for module in model.modules]
    cells = StateCounts.of(model.states(frame), inputs, sample.y, sample.weight)
    return [pair_weights(cells, index)[0] for index in range(len(inputs))]


def fit_functions(
    states: Ints,
    sample: Sample,
    modules: tuple[Module, ...],
    method: Method,
    teacher: Callable[[], Teacher],
    seed: int,
) -> tuple[ModuleFunction, ...]:
    """Learns how each module combines its conditions, from each patient's `states`."""
    if not modules:
        return ()
    inputs = [len(module.conditions) for module in modules]
    cells = StateCounts.of(states, inputs, sample.y, sample.evidence)

    def expected() -> Floats:
        trust = sample.maturity(HALF_TRUST_AT)
        blend = (1 - trust) * teacher().risk + trust * sample.y
        smooth = StateCounts.of(states, inputs, blend, sample.evidence)
        return smooth.events / smooth.patients

    if method == "refined":
        tables = refine(cells, expected, _only_flags(modules), seed)
        return tuple(
            _function(state, sample, module, table)
            for state, module, table in zip(states.T, modules, tables, strict=True)
        )
    functions = []
    for index, module in enumerate(modules):
        any_of = np.arange(1 << inputs[index]) > 0
        function = _function(states[:, index], sample, module, any_of, "exact cut")
        if inputs[index] > 1:
            conflicts, _ = pair_weights(cells, index)
            cut = max_cut(with_ties_broken(conflicts, cells, index), seed)
            contrasted = conflicts.sum(axis=1) > 0
            function = replace(
                function,
                output=place_unseen(cut.side, contrasted) if contrasted.any() else cut.side,
                supported=contrasted,
                solver="exact cut" if cut.exact else "seeded search",
            )
        functions.append(function)
    return tuple(functions)


def _function(
    state: Ints, sample: Sample, module: Module, table: Bools, solver: Solver = "likelihood"
) -> ModuleFunction:
    patients = np.bincount(state, sample.count, len(table)).astype(float)
    known = np.bincount(state, sample.weight, len(table))
    return ModuleFunction(module, table, patients, known > 0, solver)


def _outputs(states: Ints, functions: Sequence[ModuleFunction]) -> Bools:
    return outputs_of(states, [function.output for function in functions])


def _only_flags(modules: Sequence[Module]) -> bool:
    conditions = (condition for module in modules for condition in module.conditions)
    return all(each.comparison in ("==", "!=") or each.value is None for each in conditions)


def _says_it_all(
    frame: pd.DataFrame, sample: Sample, modules: Sequence[Module], outputs: Bools
) -> bool:
    """Whether the modules hold every predictor, as flags that nearly determine the outcome.

    An additive model then has nothing to teach, and would take longer to fit than all the rest.
    """
    used = {condition.column for module in modules for condition in module.conditions}
    if used != set(frame.columns) or not _only_flags(modules):
        return False
    cells = StateCounts.of(outputs.astype(np.int64), [1] * len(modules), sample.y, sample.evidence)
    return is_nearly_determined(cells, [np.array([False, True])] * len(modules))


def with_gaps_as_typical(module: Module, encoding: Encoding) -> Module:
    """Puts a patient with a missing value where one with the typical value is."""
    module.check_blind()
    return Module(module.name, tuple(as_typical(each, encoding) for each in module.conditions))
