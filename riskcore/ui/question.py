"""Widgets for the question, and for preparing the table."""

import re
from dataclasses import replace
from functools import partial

import streamlit as st

from riskcore.cohort.question import MOST_OUTCOME_VALUES, find_columns
from riskcore.cohort.unusable import unusable_columns
from riskcore.errors import InputError
from riskcore.inputs.levels import yes_or_no
from riskcore.inputs.table import Table
from riskcore.inputs.values import as_levels
from riskcore.notices import Notice
from riskcore.preparation.steps import FOLLOW_UP, HAD_EVENT, FollowUp
from riskcore.reading.numbers import parse_number
from riskcore.reading.units import DAYS_IN
from riskcore.reading.words import tidy
from riskcore.report.content import Text
from riskcore.report.wording import LEFT_OUT, worded
from riskcore.text import counted, number_text
from riskcore.ui import draw, state
from riskcore.ui.editing import Editor, condition_form
from riskcore.validation.leaks import REMEDIES


def _numbers(table: Table) -> list[str]:
    return [name for name, kind in table.frame.dtypes.items() if kind.kind == "f"]  # type: ignore[misc]


def _dates(table: Table) -> list[str]:
    return [name for name, kind in table.kinds.items() if kind == "date"]


def outcome_form(editor: Editor, table: Table) -> None:
    question = editor.settings.question
    names = list(table.frame.columns)

    def choose(name: str | None) -> None:
        levels = as_levels(table.frame[name])[1] if name else []
        events = (
            [level for level, yes in yes_or_no(levels).items() if yes]
            if len(levels) == 2 and "2" not in levels
            else []
        )
        editor.change("question", outcome=name or "", events=tuple(events), event_name="")

    first, second, third = st.columns(3)
    outcome = question.outcome if question.outcome in names else None
    first.selectbox(
        "Outcome column",
        names,
        None,
        placeholder="What should be predicted?",
        **state.bound("outcome", outcome, choose),
    )
    levels = (
        as_levels(table.frame[outcome].drop_duplicates().iloc[: 2 * MOST_OUTCOME_VALUES])[1]
        if outcome
        else []
    )
    second.multiselect(
        "Value that means the event",
        list(dict.fromkeys([*levels, *question.events])),
        placeholder="Choose one or more",
        disabled=not outcome,
        **editor.field("question", "events", list, tuple),
    )
    third.text_input(
        "The event, in words",
        placeholder="such as: death",
        help="Optional. It is used in sentences.",
        **editor.field("question", "event_name", stored=tidy),
    )
    times = list(dict.fromkeys([*_numbers(table), *filter(None, [question.time])]))
    first.selectbox(
        "Follow-up time",
        times,
        None,
        placeholder="None: a yes/no outcome",
        help=(
            "The time to the event, or to the last contact. With it, patients who were followed "
            "for a short time count properly."
        ),
        **state.bound(
            "time",
            question.time,
            lambda name: editor.change(
                "question", time=name, horizons=question.horizons if name else ()
            ),
        ),
    )
    if question.time:
        second.text_input(
            "Horizons",
            placeholder="such as: 365, 90",
            help=(
                "The times by which risk is predicted. The first is primary: it fixes the "
                "modules, the threshold and the gate."
            ),
            **editor.field(
                "question", "horizons", lambda times: ", ".join(map(number_text, times)), _horizons
            ),
        )
        units = list(dict.fromkeys([*DAYS_IN, *filter(None, [question.time_unit])]))
        third.selectbox(
            "Unit of time",
            units,
            None,
            **editor.field(
                "question", "time_unit", lambda unit: unit or None, lambda unit: unit or ""
            ),
        )


def _horizons(text: str) -> tuple[float, ...]:
    numbers = [
        parse_number(part) for part in re.split(r"[,;]\s+|[;\s]+", text.strip(" ,;")) if part
    ]
    if any(
        number is None or number.unit or number.mark == "," or number.with_point > number.with_comma
        for number in numbers
    ):
        raise InputError(
            "Type the horizons as plain numbers with a space between them, such as: 365, 90. Use "
            "a point for decimals."
        )
    return tuple(number.with_point for number in numbers if number)


def threshold_form(editor: Editor, default: float) -> None:
    st.columns(3)[0].number_input(
        "Decision threshold (%)",
        0.1,
        99.0,
        None,
        1.0,
        "%g",
        placeholder=f"Automatic: {100 * default:g}, near the event rate",
        help="The risk at which you would act. At 10%, you accept up to 9 false alarms to catch one event.",
        **editor.field(
            "question",
            "threshold",
            lambda p: p and min(max(round(100 * p, 6), 0.1), 99.0),
            lambda x: x and round(x / 100, 8),
        ),
    )


def exclude(editor: Editor, names: list[str]) -> None:
    question = editor.project.info().settings.question
    kept = tuple(name for name in question.include if name not in names)
    editor.change(
        "question", exclude=tuple(dict.fromkeys([*question.exclude, *names])), include=kept
    )


def predictors_form(editor: Editor, table: Table) -> None:
    question = editor.settings.question
    automatic = unusable_columns(table)
    names = [name for name in table.inputs if name not in question.roles]
    excluded = [
        name
        for name in names
        if name in question.exclude or (name in automatic and name not in question.include)
    ]

    def choose(chosen: list[str]) -> None:
        included = [name for name in automatic if name in names and name not in chosen]
        if dates := [name for name in included if table.kinds[name] == "date"]:
            raise InputError(
                f"“{dates[0]}” holds dates, which cannot be predictors. Use a number, such as an age."
            )
        editor.change(
            "question",
            exclude=tuple(name for name in chosen if name not in automatic),
            include=tuple(included),
        )

    def paste() -> None:
        found, unknown = find_columns(table, state.value_of("pasted"))
        exclude(editor, found)
        state.tell(Text(f"{counted(len(found), 'column')} excluded.", "note"))
        if unknown:
            state.tell(
                Text(
                    "These names match no column: " + ", ".join(f"“{name}”" for name in unknown),
                    "warning",
                )
            )

    draw.say(
        f"{len(names) - len(excluded):,} of the columns are predictors. Exclude any that would "
        "not be known when the prediction is made."
    )
    st.multiselect(
        "Excluded columns", names, placeholder="None", **state.bound("excluded", excluded, choose)
    )
    if reasons := [
        f"“{name}” {LEFT_OUT[why]}" for name, why in automatic.items() if name in excluded
    ]:
        draw.say(
            f"Excluded from the start: {'; '.join(reasons[:12])}{'; and more' * (len(reasons) > 12)}.",
            "small",
        )
    with (
        st.expander("Paste a list of columns to exclude"),
        st.form("paste", clear_on_submit=True, border=False),
    ):
        st.text_area(
            "Column names", key="pasted", placeholder="Separated by commas, spaces or new lines"
        )
        st.form_submit_button("Exclude these", on_click=state.guarded(paste))


def roles_form(editor: Editor, table: Table) -> None:
    names = list(table.frame.columns)
    numbers = _numbers(table)
    first, second, third = st.columns(3)
    with first:
        editor.column(
            "Patient identifier",
            "patient",
            names,
            "Rows of one patient then stay together in every split.",
        )
        editor.column(
            "Existing score",
            "score",
            numbers,
            "Such as APACHE or a published risk. It is compared with the models, and is no predictor.",
        )
    with second:
        editor.column(
            "Site",
            "site",
            names,
            "Each site is then left out in turn, to see whether the models carry over.",
        )
        st.multiselect(
            "Subgroups",
            names,
            placeholder="Sex, age and ethnicity, if present",
            **editor.field("question", "subgroups", lambda x: [n for n in x if n in names], tuple),
        )
    with third:
        dates = _dates(table)
        editor.column(
            "Date or year",
            "date",
            [*dates, *numbers],
            "The models are then also trained on earlier patients and tested on later ones.",
        )


def preparation_form(editor: Editor, table: Table) -> None:
    preparation = editor.settings.preparation
    draw.show(Text("Follow-up time from dates", "title"))
    if step := preparation.follow_up:
        draw.say(f"“{FOLLOW_UP}” is worked out from {', '.join(step.needs)}.")
        st.button("Remove the follow-up time", on_click=state.guarded(_set_follow_up, editor, None))
    else:
        dates = _dates(table)
        (first, second, third) = st.columns(3)
        start = first.selectbox("Start date", dates, None)
        end = second.selectbox("End date, or date of the event", dates, None)
        last = third.selectbox(
            "Date of last contact",
            dates,
            None,
            help="Give this if the end date is blank for patients without the event.",
        )
        st.button(
            "Work out the follow-up time",
            disabled=not (start and end),
            on_click=state.guarded(_set_follow_up, editor, FollowUp(start or "", end or "", last)),
        )
    draw.show(Text("Keep only some rows", "title"))
    for index, condition in enumerate(preparation.keep):
        others = preparation.keep[:index] + preparation.keep[index + 1 :]
        st.button(
            f"Stop keeping only {draw.literal(str(condition))}",
            key=f"unkeep-{index}",
            on_click=state.guarded(lambda keep: editor.change("preparation", keep=keep), others),
        )
    build = condition_form(
        table, [name for name in table.inputs if name not in _dates(table)], "keep"
    )
    st.button(
        "Keep only these rows",
        on_click=state.guarded(
            lambda: editor.change("preparation", keep=(*preparation.keep, build()))
        ),
    )


def _set_follow_up(editor: Editor, step: FollowUp | None) -> None:
    question = editor.settings.question
    if step:
        question = replace(question, time=FOLLOW_UP, time_unit="days")
        question = (
            replace(question, outcome=HAD_EVENT, events=("Yes",)) if step.last_contact else question
        )
    elif question.time == FOLLOW_UP:
        question = replace(question, time=None, horizons=())
    editor.change(
        None, question=question, preparation=replace(editor.settings.preparation, follow_up=step)
    )


def findings(editor: Editor, found: tuple[Notice, ...]) -> None:
    """Shows what the checks found, each with a button that mends it."""
    leaks = [
        finding.column
        for finding in found
        if REMEDIES.get(finding.code) == "exclude" and finding.column
    ]
    if not leaks:
        draw.say(
            "No column seems to give the outcome away. Only you can know whether each was recorded in time."
        )
    for index, finding in enumerate(found):
        text, button = st.columns([3, 1], vertical_alignment="center")
        with text:
            draw.say(worded(finding), "small" if finding.code == "few_copies" else "warning")
        if REMEDIES.get(finding.code) == "missingness":
            label = "Do not learn from it"
            action = partial(editor.change, None, learn_missing=False)
        elif REMEDIES.get(finding.code) == "patient" and finding.column:
            label = "Use as the patient column"
            action = partial(editor.change, "question", patient=finding.column)
        elif finding.column:
            label = f"Exclude {draw.literal(finding.column)}"
            action = partial(exclude, editor, [finding.column])
        else:
            continue
        button.button(label, key=f"mend-{index}", on_click=state.guarded(action), width="stretch")
    if len(leaks) > 1:
        st.button(f"Exclude all {len(leaks)}", on_click=state.guarded(exclude, editor, leaks))
