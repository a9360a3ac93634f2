"""The patients: their flow, their characteristics, and what was missing."""

from collections.abc import Callable, Sequence

from riskcore.cohort.question import Question
from riskcore.inputs.labels import Labels
from riskcore.inputs.table import Table
from riskcore.messages.notices import LEFT_OUT, all_worded, worded
from riskcore.notices import Notice
from riskcore.preparation.first_event import FIRST
from riskcore.report.blocks import Block, Cell, Items, Listing, Text, percent
from riskcore.report.content import design
from riskcore.sources.cells import cell_text
from riskcore.study.evidence.description import Description
from riskcore.text import counted, number_text, span_text
from riskcore.validation.characteristics import FollowUp

_MOST_COLUMNS_SHOWN = 200


def flow_table(flow: Sequence[Notice], labels: Labels) -> Listing:
    """Lists the rows that were read, left out and analysed."""
    rows: list[list[Cell]] = [[worded(labels.notice(step)), step.count] for step in flow]
    return Listing("From rows read to patients analysed", ["Step", "Rows"], rows)


def missing_data(
    cohort: Description, label: Callable[[str], str], learn_missing: bool
) -> list[Block]:
    """Says which predictors have gaps, and what the models make of them."""
    gaps = [each for each in cohort.characteristics if any(each.missing)]
    if not gaps:
        return [Text("No predictor has a missing value.")]
    how = "For fitting, a missing value is drawn from similar patients. A prediction takes the typical one."
    if learn_missing:
        how = "A missing value has an effect of its own where at least 5 patients have one."
    rows: list[list[Cell]] = [
        [label(each.column), sum(each.missing), percent(sum(each.missing) / cohort.patients)]
        for each in sorted(gaps, key=lambda each: -sum(each.missing))
    ]
    note = f"No patient was dropped for a missing predictor. {how}"
    return [Listing("Missing values", ["Predictor", "Missing", "Share"], rows, note)]


def reading_notes(notices: Sequence[Notice]) -> Block:
    """Lists each guess and repair that reading made."""
    if shown := all_worded(notices):
        return Items(shown)
    return Text("The file was read as it stood, with no guess or repair.")


def left_out_table(left_out: dict[str, str]) -> Listing:
    """Lists the columns that are no predictors, by the reason."""
    rows = []
    for reason in dict.fromkeys(left_out.values()):
        names = ", ".join(name for name, why in left_out.items() if why == reason)
        rows.append([f"It {LEFT_OUT[reason]}", names])
    return Listing("Columns that are not predictors", ["Reason", "Columns"], rows)


def columns_table(table: Table) -> Listing:
    """Lists each column with its type and its gaps."""
    rows: list[list[Cell]] = []
    for name, input in table.inputs.items():
        missing = int(table.frame[name].isna().sum())
        share = percent(missing / len(table.frame))
        rows.append([name, table.kinds[name], missing, share, input.label, input.unit])
    return Listing("Columns", ["Name", "Kind", "Missing", "Share", "Label", "Unit"], rows)


def first_rows(table: Table, count: int) -> Listing:
    """Lists the first patients as they were read. It is for the screen, and for no report."""
    first = table.frame.iloc[:count, :_MOST_COLUMNS_SHOWN]
    rows = [
        [number_text(value, 15) if isinstance(value, float) else cell_text(value) for value in row]
        for row in first.to_numpy(object, na_value="")
    ]
    cut = len(table.inputs) > _MOST_COLUMNS_SHOWN
    note = f"Only the first {_MOST_COLUMNS_SHOWN} columns are shown." if cut else ""
    return Listing(f"The first {counted(len(first), 'row')}", list(first.columns), rows, note)


def read_back(cohort: Description, question: Question) -> list[Block]:
    """The question's answer in plain counts, so that a wrong choice shows at once."""
    coded = f"{question.outcome} = {' or '.join(question.events)}"
    named = question.outcome.startswith(FIRST) and question.event_name
    text = f"{events_in_words(cohort, question)} ({named or coded})."
    left_out = (f"{worded(step)} ({counted(step.count, 'row')})." for step in cohort.flow[1:-1])
    risks = design.risks_in_words(cohort, question)
    said = [text, *risks, *design.no_event_yet(cohort, question), *left_out]
    return [Text(" ".join(said), "note")]


def events_in_words(description: Description, question: Question) -> str:
    """Says how many of the patients had the event."""
    when = " at some time" if question.horizons else ""
    patients = f"{description.patients:,} {description.unit}"
    return f"{description.events:,} of {patients} had the event{when}"


def follow_up_text(follow_up: FollowUp | None, unit: str) -> str:
    """Words the median follow-up and its quartiles.

    >>> follow_up_text((900, 1640, None), "days")
    '1640 days (quartiles 900 to not reached)'
    """
    if follow_up is None:
        return "not kept"
    low, median, high = follow_up
    if median is None:
        return "not reached"
    ends = " to ".join("not reached" if end is None else number_text(end) for end in (low, high))
    return f"{span_text(median, unit)} (quartiles {ends})"
