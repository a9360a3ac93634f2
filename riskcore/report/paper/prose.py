"""The sections that are mostly words: the author's, with what riskcore can add to them."""

from riskcore.report.blocks import Block, Heading, Items, Text, headed
from riskcore.report.content import design, methods
from riskcore.report.paper import evidence
from riskcore.report.paper.accounts import account_of
from riskcore.study.manuscript import TOPICS
from riskcore.study.study import Study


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


def methods_section(study: Study) -> list[Block]:
    account = account_of(study)
    topics = ["setting", "eligibility", "outcome", "predictors"]
    if evidence.separate(study) or "differences" in study.manuscript.texts:
        topics.append("differences")
    return [
        Heading("Patients and data"),
        *_run_in(study, *topics),
        Text(f"{account.data()} {account.missing_values()}"),
        *headed("Sample size", account.sample_size()),
        Heading("Analysis"),
        Text(methods.of_models(study)),
        Text(_of_evidence(study)),
        *_run_in(study, "fairness"),
    ]


def _of_evidence(study: Study) -> str:
    gated = [methods.of_gate(study)] if study.has_met_patients else []
    return " ".join([account_of(study).validation(), *gated])


def methods_paragraph(study: Study) -> Text:
    """The methods alone, to paste into a paper."""
    return Text(" ".join([account_of(study).data(), methods.of_models(study), _of_evidence(study)]))


def discussion(study: Study) -> list[Block]:
    causes = "The model describes associations. It does not show what a treatment would do."
    return [
        *_run_in(study, "interpretation", "usability"),
        Heading("Limitations"),
        *_authors(study, "limitations"),
        Items([causes, *account_of(study).limitations(), *design.limitations(study)]),
    ]


def declarations(study: Study) -> list[Block]:
    return _run_in(study, "ethics", "funding", "availability", "involvement")
