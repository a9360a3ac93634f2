"""The order of the report's sections."""

from riskcore.report.blocks import Section
from riskcore.report.paper import appendices, front, prose, results
from riskcore.report.paper.numbering import Numbering
from riskcore.study.study import Study


def sections(study: Study) -> list[Section]:
    number = Numbering()
    first = Section("", front.blocks(study, number))
    main = {
        "Introduction": prose.introduction(study),
        "Methods": prose.methods_section(study),
        "Results": results.blocks(study, number),
        "Discussion": prose.discussion(study),
        "Declarations": prose.declarations(study),
    }
    body = [
        Section(title, part, title == "Introduction", "Main text") for title, part in main.items()
    ]
    return [first, *body, *appendices.sections(study)]
