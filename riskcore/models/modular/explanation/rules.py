"""The modules' rules: as checklists, and in the detail behind them."""

from collections.abc import Collection
from string import ascii_uppercase

import numpy as np

from riskcore.inputs.conditions import Condition
from riskcore.models.modular.checklist import Group, Line, checklist
from riskcore.models.modular.formulas import inputs_used
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.model import ModuleFunction
from riskcore.models.modular.modules import bits
from riskcore.models.modular.possible import possible_states
from riskcore.report.blocks import Block, Cell, Listing, Text, percent, sentence
from riskcore.report.charts.diagrams import conflict_diagram, modules_diagram
from riskcore.report.grid import Checklist, ChecklistItem
from riskcore.study.study import Study
from riskcore.text import quoted

_SOLVERS = {
    "exact cut": "the exact maximum cut",
    "seeded search": "a seeded search for the maximum cut",
    "likelihood": "likelihood",
}
_NO_EFFECT = 0.1  # a log odds ratio


def rules_of(study: Study) -> list[Group]:
    """Each module's checklist."""
    return [checklist(function, study.phrasing) for function in study.model(MODULAR).functions]


def titles(study: Study) -> list[str]:
    """Each module's letter and name, and whether it is protective."""
    model = study.model(MODULAR)
    return [
        "".join(f"{letter}. " for letter in ascii_uppercase[index : index + 1])
        + module.name
        + (" (lowers the risk)" if model.rows.effect_of(index) <= -_NO_EFFECT else "")
        for index, module in enumerate(model.modules)
    ]


def lead_of(rule: Group) -> str:
    """The words that open a checklist."""
    return f"On if {rule.heading}".strip() + ":" if rule.parts else f"{sentence(rule.heading)} on."


def checklists(study: Study, met: Collection[Condition] | None = None) -> list[Checklist]:
    """With `met`, they are filled in for one patient."""
    lists = []
    functions = study.model(MODULAR).functions
    for title, rule, function in zip(titles(study), rules_of(study), functions, strict=True):
        items = [
            ChecklistItem(depth, part.text, is_ticked=met is not None and part.holds(met))
            if isinstance(part, Line)
            else ChecklistItem(depth, part, is_heading=True)
            for depth, part in rule.outline()
        ]
        state = "" if met is None else "on" if function.is_on(met) else "off"
        lists.append(Checklist(title, lead_of(rule), items, state))
    return lists


def missing_rule(study: Study) -> str:
    """Says how to fill in the checklists where a value is not known."""
    assumed = [
        line.text
        for rule in rules_of(study)
        for line in rule.lines
        if not study.phrasing.domain(line.conditions[0].column).has_gaps
        and line.holds([each for each in line.conditions if each.or_missing])
    ]
    also = f", or is {quoted(dict.fromkeys(assumed), ' or ')}, which a typical patient meets"
    rule = f"An unknown value meets a line only if that says “missing”{also if assumed else ''}."
    marked = any("or missing)" in line.text for each in rules_of(study) for line in each.lines)
    why = " Nothing was learnt from gaps: “or missing” marks what a typical patient meets."
    return rule + (why if marked and not study.learns_missing else "")


def rules_table(study: Study, met: Collection[Condition] | None = None) -> Listing:
    """Lists each module's rule and, with the conditions that a patient has `met`, whether it is on."""
    rows = [[title, str(rule)] for title, rule in zip(titles(study), rules_of(study), strict=True)]
    if met is None:
        return Listing("Modules", ["Module", "It is on if"], rows, missing_rule(study))
    outputs = [function.is_on(met) for function in study.model(MODULAR).functions]
    states = [
        [name, "On" if on else "off", rule] for (name, rule), on in zip(rows, outputs, strict=True)
    ]
    return Listing("Modules", ["Module", "This patient", "It is on if"], states)


def without_effect(study: Study) -> list[str]:
    """Names the user's modules and conditions that do nothing to the risk."""
    model = study.model(MODULAR)
    found = []
    for index, function in enumerate(model.functions[: len(study.settings.of(MODULAR).modules)]):
        name = function.module.name
        used = inputs_used(function.output)
        conditions = function.module.conditions
        met = function.patients @ bits(len(conditions))
        on = function.patients @ function.output
        if not 0 < on < function.patients.sum():
            found.append(
                f"The module “{name}” has no effect: it was {'on' if on else 'off'} for every "
                "training patient. Check its cut-points and their units."
            )
            continue
        if abs(model.rows.effect_of(index)) < _NO_EFFECT:
            found.append(
                f"The module “{name}” has almost no effect on the risk, beside the others."
            )
        for bit, condition in enumerate(conditions):
            if bit not in used:
                why = "the module predicts as well without it" if met[bit] else "no patient met it"
                words = study.phrasing.words(condition)
                found.append(f"In the module “{name}”, “{words}” has no effect: {why}.")
    return found


def diagram(study: Study) -> list[Block]:
    """Draws how the conditions lead through the modules to the outcome."""
    modules = {
        function.module.name: [study.phrasing.words(c) for c in function.module.conditions]
        for function in study.model(MODULAR).functions
    }
    outcome = study.question.describe(study.question.axis[0])
    return [modules_diagram(modules, outcome)] if modules else []


def truth_table(study: Study, function: ModuleFunction) -> Listing:
    """Lists each combination of a module's conditions, and whether it turns the module on."""
    conditions = function.module.conditions
    possible = possible_states(function, study.phrasing.domain)
    answers = bits(len(conditions))
    rows: list[list[Cell]] = []
    for state in np.flatnonzero(possible):
        met = ["yes" if each else "no" for each in answers[state]]
        output = "On" if function.output[state] else "off"
        patients = function.patients[state]
        lack = "never contrasted" if patients else "not seen"
        remark = "" if function.supported[state] else lack
        rows.append([*met, output, study.rounding.count(patients), remark])
    columns = [f"{n}. {study.phrasing.words(each)}" for n, each in enumerate(conditions, start=1)]
    note = f"On if {checklist(function, study.phrasing)}."
    if len(conditions) > 1:
        note += f" Found by {_SOLVERS[function.solver]}."
    if not function.supported[possible].all():
        note += " A combination with a note had no evidence of its own, and follows the others."
    if not possible.all():
        note += " Combinations that cannot occur are left out."
    title = f"Truth table of {function.module.name}"
    return Listing(title, [*columns, "Module", "Patients", "Note"], rows, note)


def conflict_graph(study: Study, module: int) -> Block:
    """Draws the graph whose cut gives a module's function."""
    function = study.model(MODULAR).functions[module]
    weights = study.summaries.conflicts[module]
    if weights is None:
        text = "This module has too many combinations for its conflict graph to be readable."
        return Text(text, "small")
    answers = bits(len(function.module.conditions))
    states = [" + ".join(str(i + 1) for i in np.flatnonzero(met)) or "none" for met in answers]
    return conflict_diagram(function, weights, states)


def recurrence(study: Study) -> list[Block]:
    """Lists how often the folds found each condition again."""
    given = len(study.settings.of(MODULAR).modules)
    conditions = [
        (index, module, condition)
        for index, module in enumerate(study.model(MODULAR).modules)
        for condition in module.conditions
    ]
    rows = []
    for (index, module, each), share in zip(conditions, study.validation.recurrence, strict=True):
        folds = "fixed by you" if index < given else percent(share)
        rows.append([module.name, study.phrasing.words(each), folds])
    note = (
        "The share of folds that chose a condition on the same column, at any cut-point. A low "
        "share means that another would do as well."
    )
    title = "How often each condition recurs"
    return [Listing(title, ["Module", "Condition", "Folds"], rows, note)] if rows else []
