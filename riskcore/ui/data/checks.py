"""The step that checks the cohort before training."""

from functools import partial

import streamlit as st

from riskcore.editing import question as edits
from riskcore.editing.edit import of_question, of_settings
from riskcore.notices import Notice
from riskcore.report.sections import cohort as sections
from riskcore.report.sections.characteristics import by_outcome
from riskcore.report.wording import worded
from riskcore.text import quoted
from riskcore.ui import actions, draw, fields, manuscript, navigation, state
from riskcore.ui.data.sheet import Sheet
from riskcore.validation.leaks import REMEDIES


def warnings(sheet: Sheet) -> int:
    if (described := sheet.description) is None:
        return 0
    found = sum(finding.code != "few_copies" for finding in described.findings)
    return found + (described.sample_size.grade != "enough")


def leaks(sheet: Sheet) -> list[str]:
    found = sheet.description.findings if sheet.description else ()
    return [each.column for each in found if REMEDIES.get(each.code) == "exclude" and each.column]


def step(sheet: Sheet) -> None:
    if (described := sheet.description) is None:
        draw.say(f"The checks need a question. {sheet.problem}", "note")
        return
    with st.container():
        size = described.sample_size
        draw.say(worded(size.notice), "plain" if size.grade == "enough" else "warning")
        draw.say(
            f"That takes each measurement as a straight line, and assumes {size.expected}. After "
            "training, what the deciding model really spends is counted.",
            "small",
        )
        if not leaks(sheet):
            draw.say(
                "No column seems to give the outcome away. Only you can know whether each was recorded in time."
            )
        findings(sheet)
    fields.choices(
        "Subgroups to report results for",
        sheet.of_kind("number", "category"),
        state.setting(
            "subgroups",
            sheet.settings.question.subgroups,
            lambda names: of_question(
                f"Set the subgroups to {quoted(names) or 'the usual'}", subgroups=names
            ),
        ),
        sheet.labels,
        placeholder="Sex, age and ethnicity, if present",
    )
    if fold := draw.opened_fold("Give your own expected AUC or R², for the sample size"):
        with fold:
            manuscript.expected_fields(described, sheet.settings.question)
    draw.folded_blocks(
        "Patient characteristics and missing values",
        lambda: [
            by_outcome(described, sheet.labels),
            *sections.missing_data(described, sheet.labels, sheet.settings.learn_missing),
        ],
    )


def findings(sheet: Sheet) -> None:
    """Shows what the checks found, each with a button that mends it."""
    for finding in sheet.description.findings if sheet.description else ():
        with st.container(horizontal=True, vertical_alignment="center"):
            tone = "small" if finding.code == "few_copies" else "warning"
            draw.say(worded(sheet.labels.notice(finding)), tone)  # type: ignore[arg-type]
            _remedy(sheet, finding)
    if len(names := leaks(sheet)) > 1:
        actions.button(f"Exclude all {len(names)}", partial(state.edit, edits.exclude(names)))


def _to_rows() -> None:
    state.drafts()["step"] = "Rows"
    if state.tab().page != "Data":
        navigation.go_to("data", state.project())


def _remedy(sheet: Sheet, finding: Notice) -> None:
    remedy = REMEDIES.get(finding.code)
    if remedy == "missingness":
        label = "Do not learn from it"
        edit = of_settings("Stopped learning from missingness", learn_missing=False)
    elif remedy == "patient" and finding.column:
        label = "Use as the patient column"
        edit = edits.set_role(sheet.table, finding.column, "patient")
    elif remedy in ("visits", "landmark"):
        actions.button(
            "Choose first row, last row or landmark",
            _to_rows,
            f"mend:{finding.code}",
            any_epoch=True,
        )
        return
    elif remedy == "exclude" and finding.column:
        label = f"Exclude {draw.literal(sheet.labels(finding.column))}"
        edit = edits.exclude([finding.column])
    else:
        return
    actions.button(label, partial(state.edit, edit), f"mend:{finding.code}:{finding.column}")
