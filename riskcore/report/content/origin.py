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


@dataclass(frozen=True)
class Tested:
    """How training tested the deciding model. One that it was given is scored as it stands."""

    cohort: str  # as a heading
    where: str  # the same, to open a sentence
    later: str  # follows "later"
    each_site: str  # follows a count of sites


_HELD_OUT = Tested(
    "Development cohort, cross-validated",
    "In cross-validation",
    "patients, with the model built on the earlier ones",
    "each left out in turn",
)
_AS_IT_STANDS = Tested(
    "Development cohort, with only the new models cross-validated",
    "In the development cohort",
    "patients",
    "each scored apart",
)


def how_tested(study: Study) -> Tested:
    """The words for this study's deciding model."""
    return _AS_IT_STANDS if study.deciding.is_given else _HELD_OUT


def origin_of(study: Study) -> Origin:
    """The words for this study."""
    return _TRAINED if study.training else _PUBLISHED
