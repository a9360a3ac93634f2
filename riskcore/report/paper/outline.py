"""The order of the report's sections."""

from riskcore.report.content import Section
from riskcore.report.paper import appendices, front, prose, results
from riskcore.report.paper.numbering import Numbering
from riskcore.study.study import Study


def sections(study: Study) -> list[Section]:
    number = Numbering()
    return [
        Section("", front.blocks(study, number)),
        Section("Introduction", prose.introduction(study), new_page=True),
        Section("Methods", prose.methods_section(study)),
        Section("Results", results.blocks(study, number)),
        Section("Discussion", prose.discussion(study)),
        Section("Declarations", prose.declarations(study)),
        *appendices.sections(study),
    ]
