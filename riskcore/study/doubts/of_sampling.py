"""Doubts about which patients are there: how they were sampled, and whom a condition leaves out."""

from collections.abc import Iterator
from dataclasses import replace

from riskcore.cohort.cohort import Cohort
from riskcore.cohort.design import counts_of_patients, looks_sampled, odd_weights, unused_weights
from riskcore.inputs.conditions import opposite
from riskcore.notices import Notice
from riskcore.preparation.formula import as_name
from riskcore.preparation.steps import Derive
from riskcore.study.doubts.doubt import (
    AS_IT_IS,
    Answer,
    Doubt,
    of_preparation,
    of_question,
    stated,
    with_formula,
)
from riskcore.study.settings import Settings


def of_sampling(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    question = cohort.question
    for loss in cohort.losses:
        if not loss.values.get("remedy"):  # one that has a remedy is of follow-up times
            yield _of_loss(loss, settings)
    for found in odd_weights(question.weight, cohort.outcome.sampling):
        weight = str(question.weight)
        step = Derive(f"1 ÷ {weight}", f"1 / {as_name(weight)}")
        exclude = (*question.exclude, weight)
        invert = Answer("invert", with_formula(step, weight=step.name, exclude=exclude))
        yield stated(found, settings, [invert] if found.code == "weights_below_one" else [])
    if question.is_sampled:
        return
    for code, find in (("weights_unused", unused_weights), ("counts_unused", counts_of_patients)):
        if name := find(cohort):
            use = Answer("these_weights", of_question(weight=name), ("--weight", name))
            yield stated(Notice(code, name), settings, [use], ["not_sampled"])
            return
    for found in looks_sampled(cohort):
        ways = [Answer("prevalence", options=("--prevalence", "P"))] if not question.time else []
        ways += [Answer("weight", options=("--weight", "COLUMN"))]
        yield stated(found, settings, ways, ["not_sampled"])


def _of_loss(found: Notice, settings: Settings) -> Doubt:
    """A condition on rows, or a lack of visits, changes the mix of the classes."""
    if found.code == "prevalence_of_kept":
        implied = float(f"{float(found.values['implied']) / 100:.3g}")  # type: ignore[arg-type]
        whole = Answer("of_whole_file", of_question(prevalence=implied))
        about = str([*map(str, settings.preparation.keep)])
        return stated(found, settings, [whole], ["of_whole_file", AS_IT_IS], about)
    why = str(found.values["why"])
    keep = tuple(each for each in settings.preparation.keep if str(opposite(each)) != why)
    found = replace(found, values=found.values | {"condition": why})
    ways = [Answer("keep_them", of_preparation(keep=keep))]
    return stated(found, settings, ways if keep != settings.preparation.keep else [], about=why)
