"""Who the patients were: their flow, their follow-up, and each cohort beside the others."""

import math
import re
from collections.abc import Sequence

from riskcore.cohort.excluded_columns import words_of
from riskcore.messages.notices import worded
from riskcore.notices import Notice
from riskcore.report.blocks import Block, Listing, Text, count_with_share, percent
from riskcore.report.charts.flow import Flow, flow_diagram
from riskcore.report.content import characteristics, cohort, design
from riskcore.report.content.characteristics import PatientGroup
from riskcore.report.content.origin import origin_of
from riskcore.report.paper import evidence
from riskcore.report.paper.numbering import Numbering, cite
from riskcore.study.evidence.influence import by_influence
from riskcore.study.study import External, Study
from riskcore.text import counted
from riskcore.validation.characteristics import FollowUp

_MOST_LINES = 22  # of predictors, in the main text
_MOST_STEPS = 4  # of a flow that is drawn
_AGE_OR_SEX = re.compile(r"\b(age(grp|group|cat|band|yrs?|years)?|sex|gender|(fe)?male)\d*\b")


def described_externals(study: Study) -> list[External]:
    """A published model's own cohort is the one that approved it, which is not listed twice."""
    found = [each.external for each in evidence.separate(study) if each.external]
    return [each for each in found if each.characteristics]


def _has_own(study: Study, others: Sequence[External]) -> bool:
    source = study.recalibrated_on and study.recalibrated_on.values.get("source")
    return bool(study.training or (study.update and all(e.name != source for e in others)))


def _flow(study: Study, name: str, steps: Sequence[Notice], events: int | None) -> Flow:
    gone = [f"{worded(study.labels.notice(each))} ({each.count:,})" for each in steps[1:-1]]
    if len(gone) > _MOST_STEPS:
        gone = [*gone[: _MOST_STEPS - 1], "Left out: other reasons, which the appendices list"]
    when = " at some time" if study.question.time else ""
    ended = [] if events is None else [f"{events:,} had the event{when}"]
    start = [name, f"{counted(steps[0].count, 'row')} read"]
    return Flow(start, gone, [f"{steps[-1].count:,} analysed", *ended])


def is_drawn_in_full(study: Study, flow: Sequence[Notice]) -> bool:
    """Whether the main text's diagram has every step of this cohort's flow."""
    others = described_externals(study)[:1]
    drawn = [each.flow for each in others]
    drawn += [study.description.flow] if _has_own(study, others) else []
    return flow in drawn and len(flow[1:-1]) <= _MOST_STEPS


def _is_age_or_sex(study: Study, name: str) -> bool:
    return bool(_AGE_OR_SEX.search(f"{words_of(name)} {words_of(study.label(name))}"))


def cohorts_table(
    study: Study, others: Sequence[External], most_lines: int | None = None
) -> Listing:
    """With `most_lines`, it keeps age, sex and the most influential predictors that fit."""
    own = study.description
    groups = {
        f"“{e.name}”": PatientGroup(e.performances[0].patients, e.characteristics) for e in others
    }
    outcomes: list[tuple[int, FollowUp | None, float]] = [
        (each.events or 0, each.follow_up, each.performances[0].rate) for each in others
    ]
    if _has_own(study, others):
        groups = {origin_of(study).cohort: PatientGroup(own.patients, own.characteristics)} | groups
        outcomes.insert(0, (own.events, own.follow_up, next(iter(own.rates), math.nan)))
    everything = [each.column for each in next(iter(groups.values())).characteristics]
    lines = {
        name: characteristics.rows_for(name, study.label(name), groups.values(), study.rounding)
        for name in everything
    }
    kept = set(lines)
    if most_lines and sum(map(len, lines.values())) > most_lines:
        kept = {name for name in everything if _is_age_or_sex(study, name)}
        room = most_lines - sum(len(lines[name]) for name in kept)
        for name in (name for name in by_influence(study) if name not in kept):
            if len(lines[name]) <= room or not kept:
                kept.add(name)
                room -= len(lines[name])
    rows = [row for name in everything if name in kept for row in lines[name]]
    events, follow_ups, rates = zip(*outcomes, strict=True)
    question = study.question
    sizes = [group.patients for group in groups.values()]
    when = "at any time" if question.time else ""
    rows.append(["Event", when, *map(count_with_share, events, sizes)])
    if question.time or question.is_sampled:
        span = question.span(question.axis[0])
        which = f"by {span}" if span else "in the population"
        rows.append(["Observed risk", which, *map(percent, rates)])
    if question.time:
        texts = (cohort.follow_up_text(each, question.time_unit) for each in follow_ups)
        rows.append(["Follow-up", "median", *texts])
    note = ""
    if len(kept) < len(lines):
        which = "any on age or sex, and the most influential that fit"
        note = f"{len(kept)} of {len(lines)} predictors: {which}. Appendix B has all."
    note += " Follow-up is by the reverse Kaplan–Meier method." if question.time else ""
    note += " Counts and medians are of the sample, with no weights." if question.is_sampled else ""
    title = "Characteristics of the patients"
    return characteristics.table_of(title, groups, rows, note, study.rounding)


def can_be_compared(study: Study) -> bool:
    """Format 1 described its cohort only by outcome."""
    described = study.description.characteristics
    return all(each.overall for each in described if each.is_measurement and all(each.quartiles))


def scope(study: Study, others: Sequence[External]) -> str:
    names = [origin_of(study).cohort] if _has_own(study, others) else []
    names += [f"“{each.name}”" for each in others]
    question = study.question
    return f"Patients: {', '.join(names)}. Outcome: {question.describe(question.axis[0])}."


def blocks(study: Study, number: Numbering) -> list[Block]:
    own = study.description
    others = described_externals(study)[:1]
    flows = [_flow(study, f"“{each.name}”", each.flow, each.events) for each in others]
    said = []
    if _has_own(study, others):
        name = origin_of(study).cohort
        flows.insert(0, _flow(study, name, own.flow, own.events))
        said.append(f"In the {name.lower()}, {cohort.events_in_words(own, study.question)}.")
        if own.follow_up:
            followed = cohort.follow_up_text(own.follow_up, study.question.time_unit)
            said.append(f"The median follow-up was {followed}.")
        said += design.risks_in_words(own, study.question)
    if not flows:
        return []
    tables = [cohorts_table(study, others, _MOST_LINES)] if can_be_compared(study) else []
    shown = number(scope(study, others), [flow_diagram(flows), *tables])
    which = "cohorts are" if len(flows) > 1 else "cohort is"
    said.append(f"The {which} described below{cite(shown)}, and in Appendix B.")
    return [Text(" ".join(said)), *shown]
