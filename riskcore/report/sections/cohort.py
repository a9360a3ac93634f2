"""The patients: their flow, their characteristics, and what was missing."""

from collections.abc import Callable, Sequence

from riskcore.cohort.question import Question
from riskcore.inputs.labels import Labels
from riskcore.inputs.table import Table
from riskcore.notices import Notice
from riskcore.preparation.first_event import FIRST
from riskcore.reading.cells import cell_text
from riskcore.report.content import Block, Cell, Items, Listing, Text, percent
from riskcore.report.hiding import NOTHING_HIDDEN, Hiding, unless
from riskcore.report.sections import design
from riskcore.report.wording import LEFT_OUT, all_worded, worded
from riskcore.study.description import Description
from riskcore.text import counted, number_text
from riskcore.validation.characteristics import Characteristic

_MOST_COLUMNS_SHOWN = 200


def flow_table(flow: Sequence[Notice], labels: Labels, hiding: Hiding = NOTHING_HIDDEN) -> Listing:
    small = [hiding.is_small(step.count) for step in flow]
    small[0] = any(small)  # or the difference would tell
    rows = [
        [worded(labels.notice(step)), *unless(hidden, step.count)]
        for step, hidden in zip(flow, small, strict=True)
    ]
    return Listing("From rows read to patients analysed", ["Step", "Rows"], rows)


def characteristics_table(
    cohort: Description, label: Callable[[str], str], hiding: Hiding = NOTHING_HIDDEN
) -> Listing:
    sizes = (cohort.patients - cohort.events, cohort.events)
    rows: list[Sequence[Cell]] = []
    for each in cohort.characteristics:
        title = label(each.column)
        (*levels_hidden, missing_hidden) = _hidden(each, hiding)
        if not each.levels:
            few = any(
                hiding.is_small(size - missing)
                for size, missing in zip(sizes, each.missing, strict=True)
            )
            rows.append(
                [
                    title,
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
            rows.append(["" if index else title, level, *unless(hidden, *shares)])
        if any(each.missing):
            shares = (
                f"{count:,} ({percent(count / size)})"
                for count, size in zip(each.missing, sizes, strict=True)
            )
            rows.append(["", "missing", *unless(missing_hidden, *shares)])
    columns = ["Predictor", "Value", f"No event ({sizes[0]:,})", f"Event ({sizes[1]:,})"]
    note = "By whether the event happened at any time."
    note += " “No event” includes the competing event." * bool(cohort.competition)
    note += " These are the sampled patients, with no weights." * bool(cohort.unweighted)
    return Listing("Patient characteristics", columns, rows, note)


def _hidden(each: Characteristic, hiding: Hiding) -> list[bool]:
    """Says whether to hide each level's counts, and lastly those of the missing values."""
    return hiding.rows([*each.levels.values(), each.missing])


def _measurement(each: Characteristic, side: int) -> str:
    quartiles = each.quartiles[side]
    mean = each.means[side]
    if quartiles is None or mean is None:
        return "too few measured"
    low, median, high = map(number_text, quartiles)
    return f"{median} ({low} to {high}); {number_text(mean)}"


def missing_data(
    cohort: Description,
    label: Callable[[str], str],
    learn_missing: bool,
    hiding: Hiding = NOTHING_HIDDEN,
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
            label(each.column),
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


def reading_notes(notices: Sequence[Notice], hiding: Hiding = NOTHING_HIDDEN) -> Block:
    shown = all_worded(notices, hiding)
    return (
        Items(shown) if shown else Text("The file was read as it stood, with no guess or repair.")
    )


def left_out_table(left_out: dict[str, str]) -> Listing:
    reasons = dict.fromkeys(left_out.values())
    rows = [
        [
            f"It {LEFT_OUT[reason]}",
            ", ".join(name for name, why in left_out.items() if why == reason),
        ]
        for reason in reasons
    ]
    return Listing("Columns that are not predictors", ["Reason", "Columns"], rows)


def labels_table(labels: Labels) -> list[Block]:
    rows = [[label, name] for name, label in labels.by_name.items()]
    note = "Files, reading notes and the full model use the names."
    return [Listing("Labels", ["Label", "Column's name"], rows, note)] if rows else []


def columns_table(table: Table) -> Listing:
    rows: list[list[Cell]] = []
    for name, input in table.inputs.items():
        missing = int(table.frame[name].isna().sum())
        rows.append(
            [
                name,
                table.kinds[name],
                missing,
                percent(missing / len(table.frame)),
                input.label,
                input.unit,
            ]
        )
    return Listing("Columns", ["Name", "Kind", "Missing", "Share", "Label", "Unit"], rows)


def first_rows(table: Table, count: int) -> Listing:
    """Lists the first patients as they were read. It is for the screen, and for no report."""
    first = table.frame.iloc[:count, :_MOST_COLUMNS_SHOWN]
    rows = [
        [number_text(value, 15) if isinstance(value, float) else cell_text(value) for value in row]
        for row in first.to_numpy(object, na_value="")
    ]
    cut = len(table.inputs) > _MOST_COLUMNS_SHOWN
    return Listing(
        f"The first {counted(len(first), 'row')}",
        list(first.columns),
        rows,
        f"Only the first {_MOST_COLUMNS_SHOWN} columns are shown." * cut,
    )


def read_back(cohort: Description, question: Question) -> list[Block]:
    """The question's answer in plain counts, so that a wrong choice shows at once."""
    coded = f"{question.outcome} = {' or '.join(question.events)}"
    named = question.outcome.startswith(FIRST) and question.event_name
    text = f"{events_in_words(cohort, question)} ({named or coded})."
    left_out = (f"{worded(step)} ({counted(step.count, 'row')})." for step in cohort.flow[1:-1])
    risks = design.risks_in_words(cohort, question)
    return [
        Text(" ".join([text, *risks, *design.no_event_yet(cohort, question), *left_out]), "note")
    ]


def events_in_words(description: Description, question: Question) -> str:
    unit = "patients" if description.sample_size.patients == description.patients else "rows"
    when = " at some time" if question.horizons else ""
    return f"{description.events:,} of {description.patients:,} {unit} had the event{when}"
