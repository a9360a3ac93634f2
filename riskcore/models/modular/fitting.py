"""Fitting the stratifier: the modules, then their functions, then the risk table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Floats, Ints
from riskcore.errors import InputError
from riskcore.models.modular.conflicts import pair_weights, with_ties_broken
from riskcore.models.modular.discovery import discover
from riskcore.models.modular.maxcut import max_cut
from riskcore.models.modular.model import ModularModel, ModuleFunction, module_states, outputs_of
from riskcore.models.modular.modules import Module, StateCounts, check_modules
from riskcore.models.modular.refinement import MOST_MODULES, place_unseen, refine
from riskcore.models.modular.rows import fit_rows
from riskcore.models.modular.teacher import HALF_TRUST_AT, Teacher
from riskcore.models.options import Method, check_choice, check_count
from riskcore.models.protocol import ModelKind
from riskcore.models.sample import Sample
from riskcore.text import counted


@dataclass(frozen=True)
class ModularOptions:
    method: Method = "refined"
    modules: tuple[Module, ...] = ()  # kept as they are
    discover: bool = True  # whether to add found modules, up to `max_modules` in all
    max_modules: int = 4

    def __post_init__(self) -> None:
        check_choice("method", self.method, Method)
        check_count("max_modules", self.max_modules, 1, 6)
        if not (self.modules or self.discover):
            raise InputError("There are no modules. Give at least one, or let them be found.")
        if self.method == "refined" and len(self.modules) > MOST_MODULES:
            raise InputError(
                f"The module “{self.modules[MOST_MODULES].name}” is one too many: the refined "
                f"method takes {MOST_MODULES}. Remove some, or use the published method."
            )


def fit_modular(
    frame: pd.DataFrame,
    samples: Sequence[Sample],
    options: ModularOptions,
    learn_missing: bool = True,
    seed: int = 0,
) -> ModularModel:
    """Fits the modules and their risk table.

    `samples` holds the same patients at each horizon. The first horizon fixes the modules.
    """
    check_modules(options.modules, list(frame.columns))
    modules = tuple(module.spelt_as_in(frame) for module in options.modules)
    if options.discover and len(modules) < options.max_modules:
        given = _fit(frame, samples[:1], modules, options.method, learn_missing, seed)
        room = options.max_modules - len(modules)
        modules += discover(
            frame, samples[0], modules, given.row_of(frame), room, learn_missing, seed
        )
    return _fit(frame, samples, modules, options.method, learn_missing, seed)


def conflict_graphs(model: ModularModel, frame: pd.DataFrame, sample: Sample) -> list[Floats]:
    """The published conflict weights of each of a fitted model's modules."""
    inputs = [len(module.conditions) for module in model.modules]
    cells = StateCounts.of(model.states(frame), inputs, sample.y, sample.weight)
    return [pair_weights(cells, index)[0] for index in range(len(inputs))]


def _fit(
    frame: pd.DataFrame,
    samples: Sequence[Sample],
    modules: tuple[Module, ...],
    method: Method,
    learn_missing: bool,
    seed: int,
) -> ModularModel:
    sample = samples[0]
    states = module_states(frame, modules)
    inputs = [len(module.conditions) for module in modules]
    cells = StateCounts.of(states, inputs, sample.y, sample.evidence)
    refined = []
    if modules and method == "refined":
        refined = refine(cells, _expected(frame, sample, modules, states, learn_missing), seed)
    functions = []
    for index, module in enumerate(modules):
        patients = np.bincount(states[:, index], sample.count, 1 << inputs[index]).astype(float)
        seen = cells.by_state(index, cells.patients) > 0
        if refined:
            function = ModuleFunction(module, refined[index], patients, seen, "likelihood")
        elif inputs[index] == 1:
            function = ModuleFunction(module, np.array([False, True]), patients, seen, "exact cut")
        else:
            conflicts, _ = pair_weights(cells, index)
            cut = max_cut(with_ties_broken(conflicts, cells, index), seed)
            contrasted = conflicts.sum(axis=1) > 0
            side = place_unseen(cut.side, contrasted) if contrasted.any() else cut.side
            function = ModuleFunction(
                module, side, patients, contrasted, "exact cut" if cut.exact else "seeded search"
            )
        functions.append(function)
    outputs = outputs_of(states, [function.output for function in functions])
    rows = fit_rows(outputs, samples, shrink=method == "refined")
    return ModularModel(tuple(each.horizon for each in samples), tuple(functions), rows)


def _expected(
    frame: pd.DataFrame,
    sample: Sample,
    modules: tuple[Module, ...],
    states: Ints,
    learn_missing: bool,
) -> Floats | None:
    """Each cell's smooth risk, if the modules' columns say more than the conditions on them do."""
    conditions = [condition for module in modules for condition in module.conditions]
    if all(c.operator in ("==", "!=", "missing") for c in conditions):
        return None
    teacher = Teacher.fit(frame[sorted({c.column for c in conditions})], sample, learn_missing)
    trust = sample.maturity(HALF_TRUST_AT)
    blend = (1 - trust) * teacher.risk + trust * sample.y
    cells = StateCounts.of(
        states, [len(module.conditions) for module in modules], blend, sample.evidence
    )
    return cells.events / cells.patients


def _describe(model: ModularModel, options: ModularOptions) -> str:
    given = len(options.modules)
    origin = f"{given} of them specified by us" if given else "found from the data"
    if given and given == len(model.modules):
        origin = "specified by us"
    how = "by maximum cut"
    if options.method == "refined":
        how += " and likelihood refinement, and the rows' risks were shrunk toward a logistic model"
    return (
        "We also fitted a modular risk stratifier (Samadi et al., 2024) with "
        f"{counted(len(model.modules), 'module')}, {origin}; their functions were learnt {how}."
    )


MODULAR = ModelKind(
    key="modular",
    title="Risk table",
    in_a_sentence="the risk table",
    summary="a few yes/no modules that pick one row of a table small enough for a card",
    complexity=1,
    fitted=ModularModel,
    options=ModularOptions,
    fit=fit_modular,
    describe=_describe,
    check=lambda options, predictors: check_modules(options.modules, predictors),
    few_risks=True,
)
