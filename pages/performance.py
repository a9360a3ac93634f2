"""The verdict, and the evidence for it."""

import streamlit as st

from riskcore.models.registry import MODELS
from riskcore.report.cautions import cautions
from riskcore.report.content import Items
from riskcore.report.sections import performance as sections
from riskcore.report.wording import paragraph
from riskcore.study.crossvalidation import by_subgroup
from riskcore.study.training import with_chosen
from riskcore.text import counted
from riskcore.ui import draw, navigation, state

opened = navigation.need_study("This page says how well the models work, and which to use.")
project = opened.project
study = opened.study
validation = study.validation
warnings = cautions(study)

draw.say(paragraph(validation.verdict.notices), "lead")
draw.show(Items(warnings[:3], "warning"))
if warnings[3:]:
    draw.folded_blocks(
        counted(len(warnings) - 3, "more warning"), lambda: [Items(warnings[3:], "warning")]
    )
result = validation.performances[navigation.choose_horizon(study)]
title = f"{study.question.describe(result.horizon)}: {result.events:,} events in {result.patients:,} patients"
draw.show(
    sections.measures_table(
        result, f"Predicting {title}", sections.how_validated(study), explain=True
    )
)
curves = sections.curves(result)
draw.show(*curves[:2])
draw.folded_blocks(
    "ROC curve, distribution of risks, and differences between models",
    lambda: [*curves[2:], sections.differences_table(result)],
)

draw.heading("What a threshold means in people")
if drawn := result.models[study.chosen].curves:
    threshold = st.select_slider(
        "Flag patients whose risk is at least",
        drawn.decisions.thresholds.tolist(),
        result.threshold,
        lambda p: f"{100 * p:.4g}%",
    )
    draw.show(*sections.in_people(result, study.chosen, threshold))
    if threshold != result.threshold:
        draw.say(
            f"This only explores. Decisions use {100 * result.threshold:g}%; to change that, set "
            "it on the Data page and train again.",
            "small",
        )

if fold := draw.opened_fold("Results by subgroup"):
    with fold:
        breakdowns = list(validation.subgroups)
        if patients := project.held_out(opened.version):
            columns = [
                name
                for name, kind in patients[0].table.kinds.items()
                if kind in ("number", "binary", "category")
            ]
            if column := st.selectbox(
                "Another subgroup", columns, None, placeholder="Choose a column"
            ):
                breakdowns.insert(0, by_subgroup(*patients, column, study.performance.threshold))
        draw.show(
            *(
                sections.breakdown_table(each, study.chosen, f"By {each.column}")
                for each in breakdowns
            )
        )
if validation.sites:
    draw.folded_blocks("Leaving out one site at a time", lambda: sections.sites(study))
if checks := sections.further_checks(study):
    draw.folded_blocks(
        "Further checks: " + ", ".join(sections.names_of_checks(study)), lambda: checks
    )


def choose(model: str) -> None:
    project.add_version(
        with_chosen(study, model),
        f"chose {MODELS[model].title}",
        opened.project.stored_held_out(opened.version),
    )


st.radio(
    "The model that makes decisions",
    list(study.models),
    horizontal=True,
    format_func=lambda name: (
        MODELS[name].title + " (recommended)" * (name == validation.verdict.recommended)
    ),
    help="Choosing another makes a new version, with a gate of its own.",
    **state.bound("chosen", study.chosen, choose),
)
navigation.next_step("Next: read the risk table", "risk_table")
