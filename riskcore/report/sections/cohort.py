"""The patients: their flow, their characteristics, and what was missing."""

import re
from collections.abc import Sequence
from dataclasses import replace

from riskcore.cohort.cohort import Step
from riskcore.cohort.question import Question
from riskcore.cohort.values import number_text
from riskcore.reading.table import Note, Table, counted
from riskcore.reading.workbooks import cell_text
from riskcore.report.content import Block, Cell, Items, Listing, Text, percent
from riskcore.report.hiding import HIDDEN, NOTHING_HIDDEN, Hiding, unless
from riskcore.study.description import Description
from riskcore.validation.characteristics import Characteristic

_MOST_COLUMNS_SHOWN = 200


def flow_table(flow: Sequence[Step], hiding: Hiding = NOTHING_HIDDEN) -> Listing:
    small = [hiding.is_small(step.rows) for step in flow]
    small[0] = any(small)  # or the difference would tell
    rows = [
        [step.text, *unless(hidden, step.rows)] for step, hidden in zip(flow, small, strict=True)
    ]
    return Listing("From rows read to patients analysed", ["Step", "Rows"], rows)


def characteristics_table(cohort: Description, hiding: Hiding = NOTHING_HIDDEN) -> Listing:
    sizes = (cohort.patients - cohort.events, cohort.events)
    rows: list[Sequence[Cell]] = []
    for each in cohort.characteristics:
        label = cohort.label(each.column)
        (*levels_hidden, missing_hidden) = _hidden(each, hiding)
        if not each.levels:
            few = any(
                hiding.is_small(size - missing)
                for size, missing in zip(sizes, each.missing, strict=True)
            )
            rows.append(
                [
                    label,
                    "median (quartiles); mean",
                    *unless(few, *(_measurement(each, side) for side in (0, 1))),
                ]
            )
        for index, ((level, counts), hidden) in enumerate(
            zip(each.levels.items(), levels_hidden, strict=True)
        ):
            # Shares are of all patients, so that they cannot reveal a hidden count of missing values.
            shares = (
                f"{count:,} ({percent(count / size)})"
                for count, size in zip(counts, sizes, strict=True)
            )
            rows.append(["" if index else label, level, *unless(hidden, *shares)])
        if any(each.missing):
            shares = (
                f"{count:,} ({percent(count / size)})"
                for count, size in zip(each.missing, sizes, strict=True)
            )
            rows.append(["", "missing", *unless(missing_hidden, *shares)])
    columns = ["Predictor", "Value", f"No event ({sizes[0]:,})", f"Event ({sizes[1]:,})"]
    return Listing(
        "Patient characteristics", columns, rows, "By whether the event happened at any time."
    )


def _hidden(each: Characteristic, hiding: Hiding) -> list[bool]:
    """For each level, and lastly for the missing values."""
    return hiding.rows([*each.levels.values(), each.missing])


def _measurement(each: Characteristic, side: int) -> str:
    quartiles = each.quartiles[side]
    mean = each.means[side]
    if quartiles is None or mean is None:
        return "too few measured"
    low, median, high = map(number_text, quartiles)
    return f"{median} ({low} to {high}); {number_text(mean)}"


def missing_data(
    cohort: Description, learn_missing: bool, hiding: Hiding = NOTHING_HIDDEN
) -> list[Block]:
    gaps = [each for each in cohort.characteristics if any(each.missing)]
    if not gaps:
        return [Text("No predictor has a missing value.")]
    how = (
        "A missing value has an effect of its own where at least 5 patients have one."
        if learn_missing
        else "A missing value is taken as the typical value."
    )
    rows = [
        [
            cohort.label(each.column),
            *unless(
                _hidden(each, hiding)[-1],
                sum(each.missing),
                percent(sum(each.missing) / cohort.patients),
            ),
        ]
        for each in sorted(gaps, key=lambda each: -sum(each.missing))
    ]
    return [
        Listing(
            "Missing values",
            ["Predictor", "Missing", "Share"],
            rows,
            f"No patient was dropped for a missing predictor. {how}",
        )
    ]


def reading_notes(notes: Sequence[Note], hiding: Hiding = NOTHING_HIDDEN) -> Block:
    shown = [str(replace(note, count=0) if hiding.is_small(note.count) else note) for note in notes]
    return (
        Items(shown) if shown else Text("The file was read as it stood, with no guess or repair.")
    )


def left_out_table(left_out: dict[str, str]) -> Listing:
    reasons = dict.fromkeys(left_out.values())
    rows = [
        [f"It {reason}", ", ".join(name for name, why in left_out.items() if why == reason)]
        for reason in reasons
    ]
    return Listing("Columns that are not predictors", ["Reason", "Columns"], rows)


def without_small_counts(sentences: Sequence[str], hiding: Hiding) -> list[str]:
    def cover(found: re.Match[str]) -> str:
        return f"a {HIDDEN} number of {found[2]}s" if hiding.is_small(int(found[1])) else found[0]

    return [re.sub(r"(?<![\d,])(\d+) (cell|row|patient)s?\b", cover, text) for text in sentences]


def columns_table(table: Table) -> Listing:
    rows: list[list[Cell]] = [
        [c.name, c.kind, c.missing, percent(c.missing / len(table.frame)), c.label, c.unit]
        for c in table.columns
    ]
    return Listing("Columns", ["Name", "Kind", "Missing", "Share", "Label", "Unit"], rows)


def first_rows(table: Table, count: int) -> Listing:
    """As they were read. These are patients, so the listing is for the screen and no report."""
    first = table.frame.iloc[:count, :_MOST_COLUMNS_SHOWN]
    rows = [
        [number_text(value) if isinstance(value, float) else cell_text(value) for value in row]
        for row in first.to_numpy(object, na_value="")
    ]
    cut = len(table.columns) > _MOST_COLUMNS_SHOWN
    return Listing(
        f"The first {counted(len(first), 'row')}",
        list(first.columns),
        rows,
        f"Only the first {_MOST_COLUMNS_SHOWN} columns are shown." * cut,
    )


def read_back(cohort: Description, question: Question) -> list[Block]:
    """The question's answer in plain counts, so that a wrong choice shows at once."""
    text = f"{cohort.in_words} ({question.outcome} = {' or '.join(question.events)})."
    if question.horizons:
        risks = [
            f"{percent(rate)} by {question.span(horizon)}"
            for horizon, rate in sorted(zip(question.horizons, cohort.rates, strict=True))
        ]
        text += f" Allowing for censoring, the risk is {', '.join(risks)}."
    return [
        Text(
            " ".join(
                [
                    text,
                    *(f"{step.text} ({counted(step.rows, 'row')})." for step in cohort.flow[1:-1]),
                ]
            ),
            "note",
        )
    ]
