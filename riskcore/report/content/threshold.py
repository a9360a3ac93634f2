"""The threshold, which is marked wherever nobody chose it."""

from riskcore.study.study import Study


def threshold_in_words(study: Study, threshold: float | None = None) -> str:
    """Gives "15%", or "15% (a default)". It is the study's own unless another is given."""
    own = study.gate.plan.threshold
    is_default = study.question.threshold_is_default and threshold in (None, own)
    return f"{100 * (threshold or own):g}%{' (a default)' if is_default else ''}"
