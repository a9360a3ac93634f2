"""The doubts before training, and how each was settled."""

from collections.abc import Iterable
from dataclasses import replace

from riskcore.inputs.labels import Labels
from riskcore.messages.notices import answer_in_words, worded
from riskcore.notices import UNSETTLED, Notice
from riskcore.report.blocks import Listing


def settled(findings: Iterable[Notice]) -> list[Notice]:
    """The doubts that have an answer."""
    return [each for each in findings if each.answer not in ("", UNSETTLED)]


def doubts_table(findings: Iterable[Notice], labels: Labels) -> list[Listing]:
    rows = []
    for each in settled(findings):
        found = worded(labels.notice(replace(each, values=each.values | {"answer": ""})))
        by = "The analyst" if each.is_users_answer else "riskcore"
        rows.append([found, answer_in_words(each), by])
    columns = ["What was found", "How it was settled", "By"]
    return [Listing("Doubts, and their answers", columns, rows)] if rows else []
