"""The supplement: the figures and tables that the pages leave out. Only the workbook has it."""

from riskcore.report.blocks import Block, Section, headed
from riskcore.report.content import cohort, gate, performance
from riskcore.report.explanation import explain_all
from riskcore.report.paper import evidence, results
from riskcore.report.paper.accounts import account_of
from riskcore.report.paper.numbering import Numbering
from riskcore.study.study import Study


def _performance(study: Study, number: Numbering) -> list[Block]:
    blocks: list[Block] = []
    if study.has_met_patients:
        own = [cohort.flow_table(study.description.flow, study.labels)]
        own_results = account_of(study).further_results()
        blocks += number.unless_shown(evidence.of_own_cohort(study), [*own, *own_results])
    for each in study.external:
        test = evidence.of_external(each)
        detail = [
            performance.external_table(study, test.performance),
            *performance.external_detail(study, each),
        ]
        blocks += headed(test.name, number.unless_shown(test.scope(study), detail))
    if shown := results.of_the_update(study):
        blocks += number.unless_shown(evidence.of_update(study), shown)
    return blocks


def _models(study: Study, number: Numbering) -> list[Block]:
    blocks: list[Block] = []
    for each in explain_all(study):
        shown: list[Block] = []
        for horizon, part in enumerate(each.in_detail()):
            shown += number.unless_shown(evidence.of_training(study, horizon), part)
        blocks += headed(each.heading, shown)
    return blocks


def _gate(study: Study, number: Numbering) -> list[Block]:
    if not study.has_met_patients:
        return []
    return number.unless_shown(evidence.of_gate(study), gate.in_full(study))


def sections(study: Study, number: Numbering) -> list[Section]:
    parts = {"Performance": _performance, "Models": _models, "The gate": _gate}
    found = (Section(f"Supplement. {name}", build(study, number)) for name, build in parts.items())
    return [section for section in found if section.blocks]
