"""What `train` prints unless it is asked for everything: the verdict first, and one screen in all."""

import math
import shutil
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from riskcore.cli.questions import ways_to_answer
from riskcore.cli.terminal import printable
from riskcore.cohort.excluded_columns import LEAK
from riskcore.messages.notices import LEFT_OUT, all_worded, paragraph, worded
from riskcore.messages.states import flagging_rule
from riskcore.models.registry import MODELS, title_of
from riskcore.notice_types import Type
from riskcore.report.blocks import said_in
from riskcore.report.content import cohort, gate, influence
from riskcore.report.content.cautions import beside_the_verdict
from riskcore.report.content.conclusion import verdict_of
from riskcore.report.content.performance import short, untrained
from riskcore.report.explanation import explain_all
from riskcore.study.doubts.doubt import Doubt
from riskcore.study.study import Study
from riskcore.text import counted, quoted

MOST_LINES = 30
_WIDTH = 80
_MOST_NAMED = 5
_OF_THE_VERDICT = 2  # its sentences that are always printed
_OF_WARNINGS = 5  # the rank of those about the results
_USERS_OWN = ("outcome", "time", "patient", "site", "date", "score", "weight", "excluded")


@dataclass(frozen=True)
class _Part:
    text: str
    rank: int  # the lowest get room first
    kind: str = ""  # what it is counted as, if it gets none
    count: int = 1
    more: str = ""  # lines that it has only if everything fits


def digest(
    study: Study, settled: Sequence[Doubt], remarks: Sequence[str], others: Sequence[str]
) -> str:
    """`remarks` were held back for this. `others` are printed apart, and count towards the lines."""
    verdict = verdict_of(study)
    of_fits = [text for each in explain_all(study) for text in each.warnings()]
    parts = [
        _Part(paragraph(verdict[:_OF_THE_VERDICT]), 0),
        *(_Part(each, 1, "warning") for each in all_worded(verdict[_OF_THE_VERDICT:])),
        _Part(influence.in_words(study), 3),
        _Part(said_in(cohort.read_back(study.description, study.question)), 2),
        _Part(_table(study), 4),
        _Part(f"{flagging_rule(study.predictor)} {gate.conclusion(study).text}", 2),
        *(
            _Part(f"Warning: {each}", _OF_WARNINGS, "warning")
            for each in (*beside_the_verdict(study), *of_fits)
        ),
        *_left_out(study, settled),
        *(
            _Part(_settled(each), 8, "automatic choice", more=_ways(each))
            for each in settled
            if not _reason(study, each)
        ),
        *(_Part(each, 7, "warning") for each in remarks if each.startswith("Warning")),
        *(_Part(each, 9, "note") for each in remarks if not each.startswith("Warning")),
        *(_Part(f"Note: {each}", 9, "note") for each in notes_of(study)),
    ]
    room = MOST_LINES - sum(map(_lines, others))
    return printable(_fitted([each for each in parts if each.text], room))


def notes_of(study: Study) -> list[str]:
    """How the file was read, and other facts about it."""
    facts = (each for each in study.description.findings if each.type is Type.FACT)
    return all_worded([*study.description.reading, *facts])


def _table(study: Study) -> str:
    result = study.performance
    if result.problem:
        return ""
    rows = [["Model", "AUC", "O/E", "Calibration slope"]]
    for key, scored in result.models.items():
        measures = (scored.auc, scored.oe_ratio, scored.calibration_slope)
        rows.append([title_of(key) + ("*" if scored.lacking else ""), *map(short, measures)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if any(scored.lacking for scored in result.models.values()):
        lines.append("* On fewer patients, so not comparable with the others.")
    if any(MODELS[key].is_given for key in study.models):
        lines.append(untrained(study).strip())
    title = f"Cross-validated, for {study.question.describe(result.horizon)}:"
    return "\n".join([title, *lines])


def _left_out(study: Study, settled: Sequence[Doubt]) -> list[_Part]:
    """The columns that riskcore kept out of the models by itself. A leak has room before any warning."""
    left_out, parts = study.description.left_out, []
    for reason in dict.fromkeys(why for why in left_out.values() if why not in _USERS_OWN):
        names = [name for name, why in left_out.items() if why == reason]
        rest = len(names) - _MOST_NAMED
        listed = quoted(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
        text = f"Left out, as {'each' if names[1:] else 'it'} {LEFT_OUT[reason]}: {listed}."
        why = {each.found.code: each for each in settled[::-1] if _reason(study, each) == reason}
        more = "".join(f"\n{_settled(each)}{_ways(each)}" for each in reversed(why.values()))
        parts.append(_Part(text, 1 if reason == LEAK else 6, "left-out column", len(names), more))
    return parts


def _reason(study: Study, doubt: Doubt) -> str:
    """That of the line of left-out columns which tells of this doubt, if one does."""
    why = study.description.left_out.get(doubt.found.column or "", "")
    return why if doubt.notice.answer == "exclude" and why not in _USERS_OWN else ""


def _settled(doubt: Doubt) -> str:
    return f"Settled: {worded(doubt.notice)}"


def _ways(doubt: Doubt) -> str:
    return "".join(f"\n    {each}" for each in ways_to_answer(doubt, True))


def _fitted(parts: Sequence[_Part], room: int) -> str:
    whole = "\n".join([*(each.text + each.more for each in parts), _closing([])])
    if _lines(whole) <= room:
        return whole
    dropped = sorted(range(len(parts)), key=lambda place: parts[place].rank)[1:]

    def without(places: Sequence[int]) -> str:
        kept = (each.text for place, each in enumerate(parts) if place not in places)
        return "\n".join([*kept, _closing([parts[place] for place in places])])

    last = math.inf  # nothing of a later rank takes the room that a warning was refused
    for place in dropped[:]:
        if parts[place].rank > last:
            break
        if _lines(without(others := [each for each in dropped if each != place])) <= room:
            dropped = others
        elif parts[place].kind == "warning":
            last = max(parts[place].rank, _OF_WARNINGS)
    return without(dropped)


def _closing(dropped: Sequence[_Part]) -> str:
    counts: Counter[str] = Counter()
    for each in dropped:
        counts[each.kind] += each.count
    if not (listed := ", ".join(counted(count, kind) for kind, count in counts.items() if kind)):
        return "Add --verbose for everything."
    return f"Not shown: {listed}. Add --verbose for everything."


def _lines(text: str) -> int:
    """As a terminal of the usual width, or a narrower one, would wrap it.

    It counts bytes, since no character takes more columns than it has bytes.
    """
    width = min(shutil.get_terminal_size().columns, _WIDTH) - 1
    lines = text.encode(errors="replace").decode("latin-1").split("\n")
    return sum(len(textwrap.wrap(line, width, break_on_hyphens=False)) or 1 for line in lines)
