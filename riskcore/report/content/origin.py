"""The words that depend on where a study's models came from."""

from dataclasses import dataclass

from riskcore.study.study import Study


@dataclass(frozen=True)
class Origin:
    made: str  # comes before "on" and the date
    made_in_full: str
    source: str  # with a place for the name of the file or the model
    cohort: str  # its own patients, as a heading
    earlier: str  # the same, beside a later file's
    patients: str = ""  # the same, in a sentence, where recalibration makes no difference


_TRAINED = Origin("trained", "trained", "{}", "Development cohort", "In training")
_PUBLISHED = Origin(
    made="entered",
    made_in_full="a published model that was entered",
    source="the published model “{}”",
    cohort="Local cohort",
    earlier="Earlier here",
    patients="the local patients",
)


def origin_of(study: Study) -> Origin:
    """The words for this study."""
    return _TRAINED if study.training else _PUBLISHED
