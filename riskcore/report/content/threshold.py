"""The threshold, which is marked wherever nobody chose it, or another is in use."""

from riskcore.study.study import Study


def threshold_in_words(study: Study, threshold: float | None = None) -> str:
    """Gives "15%" or "15% (a default)" for the study's own, and "20% (not the 15% in use)" for another."""
    own = study.gate.plan.threshold
    if threshold and threshold != own:
        return f"{100 * threshold:g}% (not the {100 * own:g}% in use)"
    return f"{100 * own:g}%{' (a default)' if study.question.threshold_is_default else ''}"


def if_at_another(study: Study, threshold: float) -> str:
    """A sentence to follow a finding on decisions, if it is not at the threshold in use."""
    if threshold == study.gate.plan.threshold:
        return ""
    return f" That is at a threshold of {threshold_in_words(study, threshold)}."
