"""Competing events and sampling: what was said, what it changes, and how it was allowed for."""

from collections.abc import Sequence

from riskcore.cohort.design import prevention
from riskcore.cohort.question import Question
from riskcore.preparation.first_event import NEITHER
from riskcore.report.blocks import Block, Text, percent
from riskcore.study.evidence.description import Description
from riskcore.study.study import Study
from riskcore.text import quoted

_ANSWERS = {
    "nothing": "The analyst stated that nothing can prevent the event.",
    "any_death": "The event was taken to be death from any cause, which nothing can prevent.",
    "unrecorded": "The analyst stated that something can prevent the event, but named no such value. It "
    "counts as censoring, which overstates risk.",
    "unanswered": "Whether something can prevent the event was not answered. Any competing event counts as "
    "censoring, which overstates risk.",
}


def by_horizon(question: Question, rates: Sequence[float], beside: Sequence[float] = ()) -> str:
    """Words a risk at each horizon, with a decimal if it would otherwise look like the one `beside` it."""
    alike = any(percent(a) == percent(b) for a, b in zip(rates, beside, strict=False))
    shown = [f"{rate:.1%}" if alike else percent(rate) for rate in rates]
    if not question.horizons:
        return shown[0]
    pairs = sorted(zip(question.horizons, shown, strict=True))
    return ", ".join(f"{risk} by {question.span(horizon)}" for horizon, risk in pairs)


def _weighting(question: Question) -> str:
    if question.prevalence:
        return f"weighted to a prevalence of {100 * question.prevalence:g}%"
    return f"weighted by “{question.weight}”"


def risks_in_words(cohort: Description, question: Question) -> list[str]:
    """Gives the cohort's risk beside what it would be without the competing event, or the weights."""
    if not cohort.rates:  # withheld
        return []
    said = []
    if competition := cohort.competition:
        event = question.competing_in_words
        said.append(f"{competition.events:,} had the competing event ({event}).")
    whose = f"the population's risk ({_weighting(question)})" if cohort.unweighted else "the risk"
    risks = by_horizon(question, cohort.rates, competition.if_censored if competition else ())
    if question.horizons:
        also = " and the competing event" if cohort.competition else ""
        said.append(f"Allowing for censoring{also}, {whose} is {risks}.")
    elif question.prevalence:
        share = f"{100 * question.prevalence:g}%"
        said.append(f"Risks are for a population in which {share} have the event.")
    elif question.weight:
        said.append(f"Weighted by “{question.weight}”, the population's risk is {risks}.")
    if competition:
        naive = by_horizon(question, competition.if_censored, cohort.rates)
        said.append(f"Counting the competing event as censoring would give {naive}.")
    if cohort.unweighted:
        said.append(f"In the sample itself, the risk is {by_horizon(question, cohort.unweighted)}.")
    return said


def no_event_yet(cohort: Description, question: Question) -> list[str]:
    named = question.competing and set(cohort.other_values) - {NEITHER}
    return [f"No event yet: {quoted(cohort.other_values)}."] if named else []


def _answer(study: Study) -> str:
    question = study.question
    if not question.time:
        return ""
    return _ANSWERS.get(prevention(question, study.description.other_values), "")


def summary(study: Study) -> list[Block]:
    question = study.question
    is_plain = not (question.competing or question.is_sampled)
    said = [] if is_plain else risks_in_words(study.description, question)
    if study.update and study.rates and (said or study.update.after.weighted):
        whose = "the population" if study.update.after.weighted else "the patients"
        now = f"Now: recalibrated to {whose} of another cohort, whose risk is {by_horizon(question, study.rates)}."
        said = ["As trained:", *said, now] if said else [now]
    said.append(_answer(study))
    return [Text(text)] if (text := " ".join(said).strip()) else []


def what_risks_mean(study: Study, with_counts: bool = True) -> str:
    """A line for wherever risks are read apart from the report."""
    question = study.question
    said = []
    if question.competing:
        said.append(f"Risks allow for the competing event ({question.competing_in_words}).")
    if question.is_sampled and not study.recalibration:
        weighted = _weighting(question)
        said.append(f"Risks are the population's, {weighted}.")
        said += ["Counts are of the sample."] if with_counts else []
    return " ".join(said)


def in_methods(study: Study) -> str:
    question = study.question
    said = [_answer(study)]
    if question.competing:
        said = [
            f"A competing event ({question.competing_in_words}) prevented the event, so all models "
            "predict cumulative incidence. Observed risks are Aalen–Johansen estimates, patients with the "
            "competing event count as free of the event, and calibration intercept and slope were fitted "
            "to pseudo-values (van Geloven et al., 2022)."
        ]
    if question.is_sampled:
        design = "a case-control sample" if question.prevalence else "sampled with unequal chances"
        said.append(
            f"The patients were {design}, so every measure was {_weighting(question)}. Logistic models "
            "learnt the classes in their sampled proportion, and their log odds were then moved to the "
            "population's. Counts are unweighted, and intervals reflect the patients sampled."
        )
    return "".join(f"{text} " for text in said if text)


def limitations(study: Study) -> list[str]:
    question = study.question
    items = []
    if question.time:
        items.append(f"Censoring is taken to be unrelated to risk. {_answer(study)}".strip())
    if question.competing:
        items.append(
            "The risks hold only where the competing event is about as common as it was here."
        )
    if question.prevalence:
        items.append(
            "The prevalence is taken as exact, and cases and controls as sampled alike at every site and in "
            "every subgroup. It does not undo matching: controls who were matched on age or sex need sampling weights."
        )
    if question.weight:
        items.append(
            "The sampling weights are taken as exact. The intervals ignore the sampling design's strata and clusters."
        )
    return items
