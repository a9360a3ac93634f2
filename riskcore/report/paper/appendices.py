"""The appendices. Each has the same letter in every report, so that the main text can name it."""

from collections.abc import Callable

from riskcore.report import disclosure
from riskcore.report.blocks import Block, Items, Text, headed, without_charts
from riskcore.report.content import (
    characteristics,
    cohort,
    design,
    existing,
    gate,
    methods,
    performance,
    size,
)
from riskcore.report.explanation import explain_all
from riskcore.report.paper import checklists, evidence, front, participants, recipe, results
from riskcore.report.paper.accounts import account_of
from riskcore.report.paper.numbering import Numbering
from riskcore.study.study import External, Study

_NO_PATIENTS: list[Block] = [Text("The model has not been tried on local patients.")]


def _in_the_supplement(what: str) -> Text:
    return Text(f"The supplement, in the XLSX report, has {what}.", "small")


def _full_model(study: Study, number: Numbering) -> list[Block]:
    return number(evidence.of_training(study), recipe.blocks(study))


def _patients(study: Study, number: Numbering) -> list[Block]:
    own = study.description
    others = participants.described_externals(study)
    warnings = front.beside_the_verdict(study)[front.WARNINGS_IN_FRONT :]
    blocks: list[Block] = [Items(warnings, "warning")]
    if others and participants.can_be_compared(study):
        table = participants.cohorts_table(study, others)
        blocks += number.unless_shown(participants.scope(study, others), [table])
    if not study.has_met_patients:
        return blocks + (_NO_PATIENTS if not study.external else [])
    is_drawn = participants.is_drawn_in_full(study, own.flow)
    tables: list[Block] = [
        *design.summary(study),
        *([] if is_drawn else [cohort.flow_table(own.flow, study.labels)]),
        characteristics.by_outcome(own, study.label, study.rounding),
        *account_of(study).reading(),
    ]
    return blocks + number(evidence.of_own_cohort(study), tables)


def _external(study: Study, each: External, number: Numbering) -> list[Block]:
    test = evidence.of_external(each)
    blocks = performance.external_verdict(study, each)
    for result in each.performances:
        if not results.is_fully_shown(study, result):
            scope = evidence.scope(study, test.name, result.patients, result.horizon)
            blocks += number(scope, [performance.external_table(study, result)])
    subgroups = results.subgroups_not_shown(study, each.subgroups)
    is_drawn = participants.is_drawn_in_full(study, each.flow)
    rest = [
        Text(size.of_validation(test.performance, study.chosen)),
        *(performance.breakdown_table(study, breakdown) for breakdown in subgroups),
        *without_charts(b for found in each.existing for b in existing.comparison(study, found)),
        *([] if is_drawn else [cohort.flow_table(each.flow, study.labels)]),
        *([performance.shifts_table(study, each.shifts)] if each.shifts else []),
    ]
    return blocks + number(test.scope(study), rest)


def _performance(study: Study, number: Numbering) -> list[Block]:
    subgroups = results.subgroups_not_shown(study, study.subgroups)
    blocks = account_of(study).results(number, subgroups)
    for each in study.external:
        blocks += _external(study, each, number)
    if study.update and not results.is_fully_shown(study, study.update.after):
        blocks += number(evidence.of_update(study), without_charts(results.of_the_update(study)))
    if not (blocks or study.update):
        return _NO_PATIENTS
    return [_in_the_supplement("each model's curves, in each cohort"), *blocks]


def _models(study: Study, number: Numbering) -> list[Block]:
    blocks: list[Block] = []
    for each in sorted(explain_all(study), key=lambda each: not each.decides):
        shown = each.beyond_the_main_text() if each.decides else each.on_one_page()
        blocks += headed(each.heading, number.unless_shown(evidence.of_training(study), shown))
    if not study.training:
        return blocks or [Text("There is no other model.")]
    return [_in_the_supplement("every model in detail, at each horizon"), *blocks]


def _gate(study: Study, number: Numbering) -> list[Block]:
    if not study.has_met_patients:
        return _NO_PATIENTS
    return number(evidence.of_gate(study), without_charts(gate.in_full(study)))


def _whole_study(study: Study) -> str:
    question = study.question
    return f"All patients in this report. Outcome: {question.describe(question.axis[0])}."


def _checklists(study: Study, number: Numbering) -> list[Block]:
    return number(_whole_study(study), [checklists.tripod(study), *checklists.probast(study)])


def _provenance(study: Study, number: Numbering) -> list[Block]:
    table = methods.provenance_table(study, account_of(study).how_to_repeat())
    said = disclosure.in_brief(study.rounding) + disclosure.what_is_not_covered(study.rounding)
    return number(_whole_study(study), [table]) + headed("Small counts", list(map(Text, said)))


BY_LETTER: dict[str, tuple[str, Callable[[Study, Numbering], list[Block]]]] = {
    "A": ("The full model", _full_model),
    "B": ("Patients and data", _patients),
    "C": ("Performance", _performance),
    "D": ("Models in detail", _models),
    "E": ("The gate", _gate),
    "F": ("Checklists", _checklists),
    "G": ("Provenance", _provenance),
}
