"""The sections that are mostly words: the author's, with what riskcore can add to them."""

from riskcore.report.blocks import Block, Heading, Text, headed
from riskcore.report.content import methods, size
from riskcore.report.content.characteristics import has_gaps
from riskcore.report.paper import evidence
from riskcore.study.manuscript import TOPICS
from riskcore.study.study import Study
from riskcore.text import counted


def _authors(study: Study, topic: str, run_in: bool = False) -> list[Block]:
    """The author's paragraphs, or a prompt for them. With `run_in`, they start with their heading."""
    about = TOPICS[topic]
    lead = f"{about.heading}. " if run_in else ""
    first, *rest = study.manuscript.paragraphs(topic) or [""]
    if not first:
        return [Text(f"{lead}[For the author: {about.prompt}]", "small")]
    return [Text(lead + first), *map(Text, rest)]


def _run_in(study: Study, *topics: str) -> list[Block]:
    return [block for topic in topics for block in _authors(study, topic, run_in=True)]


def introduction(study: Study) -> list[Block]:
    return _run_in(study, "background", "objectives")


def missing_values(study: Study) -> str:
    described = study.description.characteristics
    gaps = sum(map(has_gaps, described))
    some = f"{gaps:,} of {counted(len(described), 'predictor')}"
    if not study.is_trained:
        return "A patient who lacks one of the model's inputs gets no risk, and is left out."
    if study.rounding and not gaps:
        return f"No predictor was missing in {study.rounding.limit} or more patients of the development cohort."
    if study.rounding:
        said = f"Leaving hidden counts aside, values were missing in {some}."
    elif gaps:
        said = f"Values were missing in {some}."
    else:
        return "No predictor had a missing value in the development cohort."
    return f"{said} No patient was left out for that."


def methods_section(study: Study) -> list[Block]:
    sizes = [Text(size.of_development(study))] if study.is_trained else []
    compared = (
        ["differences"]
        if evidence.separate(study) or "differences" in study.manuscript.texts
        else []
    )
    return [
        Heading("Patients and data"),
        *_run_in(study, "setting", "eligibility", "outcome", "predictors", *compared),
        Text(f"{methods.of_data(study)} {missing_values(study)}"),
        *headed("Sample size", sizes),
        Heading("Analysis"),
        Text(methods.of_models(study)),
        Text(methods.of_evidence(study)),
        *_run_in(study, "fairness"),
    ]


def discussion(study: Study) -> list[Block]:
    return [
        *_run_in(study, "interpretation", "usability"),
        Heading("Limitations"),
        *_authors(study, "limitations"),
        methods.limitations(study),
    ]


def declarations(study: Study) -> list[Block]:
    return _run_in(study, "ethics", "funding", "availability", "involvement")
