"""The order of the report's sections."""

from riskcore.report.blocks import Section
from riskcore.report.paper import appendices, front, prose, results, supplement
from riskcore.report.paper.numbering import Numbering
from riskcore.study.study import Study


def sections(study: Study, with_supplement: bool) -> list[Section]:
    number = Numbering()
    found = [Section("", front.blocks(study, number))]
    main = {
        "Introduction": prose.introduction(study),
        "Methods": prose.methods_section(study),
        "Results": results.blocks(study, number),
        "Discussion": prose.discussion(study),
        "Declarations": prose.declarations(study),
    }
    for title, blocks in main.items():
        found.append(Section(title, blocks, title == "Introduction", "Main text"))
    for letter, (title, build) in appendices.BY_LETTER.items():
        number = number.next_part(letter)
        found.append(Section(f"Appendix {letter}. {title}", build(study, number), letter == "A"))
    return found + (supplement.sections(study, number.next_part("S")) if with_supplement else [])
