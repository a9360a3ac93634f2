"""What only the author can put in a report. None of it changes a model, so it needs no training."""

from dataclasses import dataclass, field, replace

from riskcore.errors import InputError
from riskcore.models.options import check_count
from riskcore.text import quoted
from riskcore.validation.planning import Expected

MOST_HIDDEN = 100
_LONGEST_TEXT = 10_000
_LONGEST_TITLE = 300


@dataclass(frozen=True)
class Topic:
    item: int  # of TRIPOD+AI
    heading: str
    prompt: str


TOPICS = {
    "title": Topic(1, "Title", "Name the patients and the outcome, and say if a model was developed or validated."),
    "abstract": Topic(2, "Abstract", "Sum up the aim, the data, the methods and the results."),
    "background": Topic(3, "Background", "Say why a model is needed, for whom, and which models exist."),
    "objectives": Topic(4, "Objectives", "Say what the study set out to do."),
    "setting": Topic(5, "Setting and sources of data", "Say where each cohort comes from, and between which dates."),
    "eligibility": Topic(6, "Eligibility", "Say who was included and excluded, and how they were treated."),
    "outcome": Topic(8, "Outcome", "Define the outcome. Say who assessed it, and whether they knew the predictors."),
    "predictors": Topic(9, "Predictors", "Say how they were chosen, and how and when each was measured."),
    "fairness": Topic(14, "Fairness", "Say what was done to check that the model serves all groups."),
    "differences": Topic(16, "Differences between the cohorts", "Say how the development and validation data differ."),
    "ethics": Topic(17, "Ethics", "Name the committee that approved the study, and say how consent was handled."),
    "funding": Topic(18, "Funding and conflicts of interest", "Name the funders, their role, and any conflicts."),
    "availability": Topic(18, "Protocol, data and code", "Say where the protocol, registration, data and code are."),
    "involvement": Topic(19, "Patient and public involvement", "Say how they took part, or that they did not."),
    "interpretation": Topic(25, "Interpretation", "Say what the results mean, beside earlier studies."),
    "limitations": Topic(26, "Limitations", "Add those of your data and design."),
    "usability": Topic(27, "Use in care", "Say who would use the model, how, and what must be done first."),
}  # fmt: skip


@dataclass(frozen=True)
class Manuscript:
    texts: dict[str, str] = field(default_factory=dict)  # by topic
    hide_below: int = 0  # counts under this must not be told from anything printed; 0 hides none
    expected: Expected = field(default_factory=Expected)

    def __post_init__(self) -> None:
        check_count("The count to hide below", self.hide_below, 0, MOST_HIDDEN)
        for topic, text in self.texts.items():
            if topic not in TOPICS:
                raise InputError(f"The report has no topic “{topic}”. It has {quoted(TOPICS)}.")
            if len(text) > (most := _LONGEST_TITLE if topic == "title" else _LONGEST_TEXT):
                raise InputError(
                    f"“{TOPICS[topic].heading}” has {len(text):,} characters, and the limit is {most:,}."
                )

    def with_text(self, topic: str, text: str) -> "Manuscript":
        """A copy with this text on a topic. An empty text removes it."""
        texts = self.texts | {topic: text}
        return replace(self, texts={key: each for key, each in texts.items() if each})

    def overridden_by(self, other: "Manuscript") -> "Manuscript":
        """A copy with whatever the other manuscript sets."""
        hide_below, expected = other.hide_below or self.hide_below, other.expected or self.expected
        return Manuscript(self.texts | other.texts, hide_below, expected)

    def paragraphs(self, topic: str) -> list[str]:
        """The author's paragraphs on a topic."""
        return [line.strip() for line in self.texts.get(topic, "").splitlines() if line.strip()]
