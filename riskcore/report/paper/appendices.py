"""The appendices. Each has the same letter in every report, so that the main text can name it."""

from collections.abc import Callable

from riskcore.models.registry import MODELS
from riskcore.report import disclosure
from riskcore.report.blocks import Block, Heading, Items, Section, Text, headed, sentence
from riskcore.report.content import characteristics, cohort, design, gate, methods, performance
from riskcore.report.content.measures import measures_table
from riskcore.report.content.origin import origin_of
from riskcore.report.explanation import explain_all
from riskcore.report.paper import checklists, evidence, front, participants, recipe
from riskcore.report.paper.accounts import account_of
from riskcore.report.paper.numbering import Numbering
from riskcore.study.study import Study

_NO_PATIENTS: list[Block] = [Text("The model has not been tried on local patients.")]


def _full_model(study: Study, number: Numbering) -> list[Block]:
    return number(evidence.of_training(study), recipe.blocks(study))


def _patients(study: Study, number: Numbering) -> list[Block]:
    own = study.description
    others = participants.described_externals(study)
    warnings = front.beside_the_verdict(study)[front.WARNINGS_IN_FRONT :]
    blocks: list[Block] = [Items(warnings, "warning")]
    if others and participants.can_be_compared(study):
        table = participants.cohorts_table(study, others)
        blocks += number(participants.scope(study, others), [table])
    if not study.has_met_patients:
        return blocks + (_NO_PATIENTS if not study.external else [])
    tables: list[Block] = [
        *design.summary(study),
        cohort.flow_table(own.flow, study.labels),
        characteristics.by_outcome(own, study.label, study.rounding),
        *account_of(study).reading(),
    ]
    scope = evidence.scope(study, origin_of(study).cohort, own.patients, study.question.axis[0])
    return blocks + number(scope, tables)


def _performance(study: Study, number: Numbering) -> list[Block]:
    blocks = account_of(study).results(number)
    for each in study.external:
        test = evidence.of_external(each)
        blocks += performance.external_verdict(study, each)
        for result in each.performances:
            scope = evidence.scope(study, test.name, result.patients, result.horizon)
            blocks += number(scope, [performance.external_table(study, result)])
        blocks += number(test.scope(study), performance.external_detail(study, each))
    if (update := study.update) and (study.recalibration or not study.external):
        title = "Recalibrated, and held out" if study.recalibration else "As published"
        table = measures_table(update.after, title, "")
        shown = [Heading(title), table, *performance.curves(update.after)]
        blocks += number(evidence.of_update(study), shown)
    return blocks or _NO_PATIENTS


def _models(study: Study, number: Numbering) -> list[Block]:
    blocks: list[Block] = []
    for each in sorted(explain_all(study), key=lambda each: not each.decides):
        shown = []
        for horizon, part in enumerate(each.in_detail()):
            shown += number(evidence.of_training(study, horizon), part)
        blocks += headed(sentence(MODELS[each.key].in_a_sentence), shown)
    return blocks or [Text("There is no other model.")]


def _gate(study: Study, number: Numbering) -> list[Block]:
    if not study.has_met_patients:
        return _NO_PATIENTS
    scope = evidence.of_update(study) if study.update else evidence.of_training(study)
    return number(scope, gate.in_full(study))


def _whole_study(study: Study) -> str:
    question = study.question
    return f"All patients in this report. Outcome: {question.describe(question.axis[0])}."


def _checklists(study: Study, number: Numbering) -> list[Block]:
    return number(_whole_study(study), [checklists.tripod(study), *checklists.probast(study)])


def _provenance(study: Study, number: Numbering) -> list[Block]:
    table = methods.provenance_table(study, account_of(study).how_to_repeat())
    said = disclosure.in_brief(study.rounding) + disclosure.what_is_not_covered(study.rounding)
    return number(_whole_study(study), [table]) + headed("Small counts", list(map(Text, said)))


_APPENDICES: dict[str, Callable[[Study, Numbering], list[Block]]] = {
    "The full model": _full_model,
    "Patients and data": _patients,
    "Performance": _performance,
    "Models in detail": _models,
    "The gate": _gate,
    "Checklists": _checklists,
    "Provenance": _provenance,
}


def sections(study: Study) -> list[Section]:
    found = []
    for letter, (title, build) in zip("ABCDEFG", _APPENDICES.items(), strict=True):
        blocks = build(study, Numbering(letter))
        found.append(Section(f"Appendix {letter}. {title}", blocks, new_page=letter == "A"))
    return found
