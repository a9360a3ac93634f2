"""What a calculator says about its model. Its counts are always rounded, since it goes to anyone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from riskcore.exports.calculator.program import Program
from riskcore.report import disclosure
from riskcore.report.blocks import Block, Text, percent, sentence
from riskcore.report.content import cohort, design, methods, preparation
from riskcore.report.content.cautions import SIMULATED
from riskcore.report.content.threshold import threshold_in_words
from riskcore.report.explanation import explain
from riskcore.report.paper import front
from riskcore.study.study import Study

_HIDE_BELOW = 10
CANNOT_KNOW = (
    "This file cannot know whether the model has been paused or replaced since it was made. Ask whoever "
    "gave it to you."
)


@dataclass(frozen=True)
class About:
    title: str
    identity: str
    warnings: list[str]  # that must be seen with every risk
    intended: list[str]
    sections: dict[str, list[str]]


def about(program: Program, marks: Sequence[str]) -> About:
    exact = program.study
    hiding = replace(exact.manuscript, hide_below=max(exact.manuscript.hide_below, _HIDE_BELOW))
    study = disclosure.for_printing(replace(exact, manuscript=hiding))
    how = "entered" if study.deciding.is_given else "trained"
    identity = (
        f"{sentence(study.deciding.in_a_sentence)}, {how} on {study.provenance.trained}. "
        f"Model fingerprint {study.key}. This calculator was made on {date.today().isoformat()}."
    )
    warnings = [*([SIMULATED] if study.provenance.simulated else []), *marks, CANNOT_KNOW]
    untested = "It has not been validated on local patients."
    rounding = disclosure.in_brief(study.rounding) if study.has_met_patients else []
    sections = {
        "Validation": (front.validation_in_brief(study) or [untested]) + rounding,
        "Cautions": [each for each in front.warnings(study) if each not in warnings],
        "How it is used": [
            *study.manuscript.paragraphs("usability"),
            *_band(exact),
            *_texts(preparation.formulas_in_words(study, program.used)),
            methods.NOT_A_DEVICE,
        ],
    }
    title = f"Risk of {study.question.describe(study.question.axis[0])}"
    filled = {heading: texts for heading, texts in sections.items() if texts}
    return About(title, identity, warnings, _intended(study), filled)


def _texts(blocks: Sequence[Block]) -> list[str]:
    return [block.text for block in blocks if isinstance(block, Text)]


def _intended(study: Study) -> list[str]:
    said = [explain(study).intended_for()]
    if study.has_met_patients:
        events = cohort.events_in_words(study.description, study.question)
        text = f"Patients like those in its study, where about {events}."
        if study.deciding.is_given:
            text = f"It was checked on local patients, where about {events}."
        said.append(text.replace("about <", "<"))
    return [
        " ".join(said).strip(),
        *study.manuscript.paragraphs("eligibility"),
        *_texts(preparation.when_it_applies(study)),
        *filter(None, [design.what_risks_mean(study)]),
    ]


def _band(study: Study) -> list[str]:
    plan = study.gate.plan
    low, high = plan.close_calls
    text = f"A risk at or above {threshold_in_words(study)} is flagged."
    close = f" One between {percent(low)} and {percent(high)} is a close call, and is referred."
    return [text + (close if low < high else "")] if plan.approved else []
