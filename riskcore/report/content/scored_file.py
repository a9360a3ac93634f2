"""A file of patients who have been scored."""

from collections import Counter

import numpy as np
import pandas as pd

from riskcore.messages.notices import REASONS, paragraph
from riskcore.report.blocks import (
    Text,
    sentence,
)
from riskcore.report.content.threshold import threshold_in_words
from riskcore.scoring.scorer import Scores
from riskcore.study.study import Study
from riskcore.text import counted


def summary(study: Study, scores: Scores) -> Text:
    """Counts a file's decisions."""
    counts = Counter(scores.decision.tolist())
    reasons = Counter(scores.reason.tolist())
    why = "".join(
        f"For {reasons[code]:,}, {words}. "
        for code, words in REASONS.items()
        if reasons[code] and code != "check_input"
    )
    decides = counts["flag"] or counts["no_flag"]
    threshold = f"The threshold is {threshold_in_words(study)}. " if decides else ""
    return Text(
        f"{counted(len(scores.decision), 'patient')} scored: {counts['flag']:,} flagged, "
        f"{counts['no_flag']:,} not flagged, {counts['refer']:,} referred. "
        f"{threshold}{why}{paragraph(scores.referrals)}".strip(),
        "note",
    )


def listed(study: Study, scores: Scores, identifier: str | None, most: int) -> pd.DataFrame:
    """Lists those with inputs to check, then the highest risks. It is for the screen alone."""
    risks = scores.risks[study.chosen]
    rows = np.lexsort((-risks[:, 0], scores.reason != "check_input"))[:most]
    rows = rows[np.argsort(-risks[rows, 0], kind="stable")]
    question = study.question
    columns: dict[str, object] = {"Row of the file": scores.table.cells.lines[rows]}
    if identifier:
        columns["Patient"] = scores.table.texts(identifier).to_numpy()[rows]
    for index, horizon in enumerate(question.axis):
        heading = f"Risk by {question.span(horizon)}" if horizon else "Risk"
        columns[heading] = 100 * risks[rows, index]
    columns["Decision"] = [sentence(each.replace("_", " ")) for each in scores.decision[rows]]
    columns["Reason"] = [
        paragraph(map(study.labels.notice, scores.notes.get(row, ())))
        if reason in ("", "check_input")
        else f"{sentence(REASONS[reason])}."
        for row, reason in zip(rows.tolist(), scores.reason[rows], strict=True)
    ]
    return pd.DataFrame(columns)
