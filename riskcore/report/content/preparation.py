"""How the extract became a cohort: further tables, visits and formulas."""

from collections.abc import Sequence

from riskcore.errors import InputError
from riskcore.inputs.outlines import outline
from riskcore.inputs.table import Table, find_column, has_column
from riskcore.messages.notices import all_worded
from riskcore.preparation.steps import Derive
from riskcore.preparation.table_steps import Codes, Join, Records
from riskcore.report.blocks import Block, Cell, Items, Listing, Text
from riskcore.sources.cells import Cells, Joined
from riskcore.study.form_inputs import as_value
from riskcore.study.settings import Settings
from riskcore.study.study import Study
from riskcore.text import counted, number_text, quoted, span_text

_PREVIEWED = 5
_MOST_SOURCES = 8


def step_in_words(step: Join, made: Joined) -> str:
    """Says which columns a further table gave, and how."""
    key = f"matched by “{step.key}”" + (f" to “{step.main_key}”" if step.main_key else "")
    columns = counted(len(made.headings), "column")
    if isinstance(step, Records):
        limits = "".join(
            f" “{name}” counts from {number_text(low)} to {number_text(high)}."
            for name, (low, high) in step.limits.items()
        )
        return (
            f"{columns}: the {', '.join(step.summaries)} of {counted(len(made.items), 'test')}, "
            f"from records with {step.window_in(made.time_unit)}, {key}.{limits}"
        )
    if isinstance(step, Codes):
        meant = made.meanings if len(made.systems) > 1 else {}
        groups = "".join(
            f" {name}: {', '.join(meant.get(code, code) for code in codes)}."
            for name, codes in step.groups.items()
        )
        window = step.window_in(made.time_unit)
        return f"{columns} of yes or no for the codes in “{step.code}”, from records with {window}, {key}.{groups}"
    return f"{columns}, {key}."


def visits_in_words(settings: Settings) -> str:
    """Says how several rows a patient became one."""
    if (visits := settings.preparation.visits) is None:
        return ""
    question = settings.question
    text = f"One row a patient: {visits.in_words(question.time_unit)}"
    text += f", by “{visits.time}”." if visits.time else "."
    if visits.origin:
        text += f" Visits are measured from “{visits.origin}”."
    if visits.landmark is not None:
        text += " Each column has its last known value up to then." if visits.time else ""
        text += " Only patients still at risk after it were kept." if question.time else ""
    if visits.outcome == "row" and visits.landmark is None:
        text += " The outcome is that row's own."
    is_later = visits.landmark or (visits.at == "last" and visits.time)
    if question.time and visits.restarts and is_later:
        text += " Follow-up and horizons are counted from then."
    return text


def steps_table(study: Study) -> list[Listing]:
    preparation = study.settings.preparation
    rows = [
        [f"Table “{step.table}”", step_in_words(step, made)]
        for step, made in zip(preparation.further, study.schema.joined, strict=True)
    ]
    rows += [["Visits", visits_in_words(study.settings)]] if preparation.visits else []
    rows += [[f"Column “{step.name}”", step.formula] for step in preparation.derive]
    note = "The model file holds these steps, and takes every new file through them."
    return [Listing("Preparation", ["Step", "What it does"], rows, note)] if rows else []


def in_methods(study: Study) -> str:
    preparation = study.settings.preparation
    parts = [
        f"From the table “{step.table}” we took {step_in_words(step, made)}"
        for step, made in zip(preparation.further, study.schema.joined, strict=True)
    ]
    parts += [visits_in_words(study.settings)]
    if preparation.derive:
        parts += [f"Formulas gave {quoted(step.name for step in preparation.derive)}."]
    return "".join(f"{part} " for part in parts if part)


def when_it_applies(study: Study) -> list[Block]:
    """What someone who enters values by hand must know, since no file goes through the steps."""
    preparation = study.settings.preparation
    steps = zip(preparation.further, study.schema.joined, strict=True)
    limits = [str(study.labels.condition(each)) for each in study.scorer.limits]
    said = [f"Only for patients with {', and '.join(limits)}."] if limits else []
    said += [
        f"Summaries of “{step.table}” are of records with {step.window_in(made.time_unit)}."
        for step, made in steps
        if isinstance(step, Records | Codes) and step.until is not None
    ]
    if (visits := preparation.visits) and visits.landmark:
        at = span_text(visits.landmark, study.question.time_unit)
        said.append(f"The prediction is made at {at}, from the last known values.")
        if study.question.time:
            said.append(
                "It is for patients still at risk then, and horizons are counted from then."
            )
    return [Text(" ".join(said), "small")] if said else []


def formulas_in_words(study: Study, names: Sequence[str]) -> list[Block]:
    """Gives the formulas that lead to these columns."""
    steps = study.settings.preparation.leading_to(names)
    said = [f"{study.labels(s.name)} = {s.formula}" for s in steps if isinstance(s, Derive)]
    return [Text(f"{'; '.join(said)}.", "small")] if said else []


def _shown(cell: object) -> str:
    value = as_value(cell)
    return number_text(value, 6) if isinstance(value, float) else value or ""


def preview(table: Table, steps: Sequence[Derive], replacing: str = "") -> list[Block]:
    """Shows what formulas give, with a row for each kind of result. It is for the screen alone."""
    earlier_marks, earlier_notices = len(table.marks), len(table.cells.notices)
    sources: list[str] = []
    for step in steps:
        if step.name != replacing and has_column(table, step.name):
            raise InputError(
                f"There is a column “{step.name}” already. Give the new one another name."
            )
        table = step.apply(table)
        sources += [find_column(table, name) for name in step.needs]
    made = [step.name for step in steps]
    names = [*list(dict.fromkeys(n for n in sources if n not in made))[:_MOST_SOURCES], *made]
    result = table.frame[made[0]]
    rows = sorted({*result.drop_duplicates().index[:_PREVIEWED], *result.index[result.isna()][:1]})
    summary = " ".join(
        f"{name}: {outline(table.frame[name]).range}; missing in "
        f"{table.frame[name].isna().sum():,} of {counted(len(result), 'row')}."
        for name in made
    )
    marks = [mark.summary() for mark in table.marks[earlier_marks:]]
    warnings = all_worded([*table.cells.notices[earlier_notices:], *marks])
    shown: list[list[Cell]] = [
        [int(table.cells.lines[row]), *(_shown(table.frame[n][row]) for n in names)] for row in rows
    ]
    listing = Listing("Preview", ["Row of the file", *names], shown)
    return [Text(summary, "note"), Items(warnings, "warning"), listing]


def first_records(cells: Cells) -> Listing:
    """Lists the start of a table."""
    columns = cells.columns[:12]
    rows = zip(*(column.texts[:3].fill_null("").to_pylist() for column in columns), strict=True)
    return Listing("", [column.name for column in columns], list(map(list, rows)))
