"""100 patients as a picture, and the threshold that is set on it."""

from dataclasses import replace

import streamlit as st

from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.report.blocks import Text
from riskcore.report.content import hundred
from riskcore.report.content.threshold import threshold_in_words
from riskcore.services.update import adopt, set_threshold
from riskcore.study.evidence.gates import Gate, tried
from riskcore.study.updating.threshold import why_fixed
from riskcore.ui import state
from riskcore.ui.monitor import update
from riskcore.ui.widgets import actions, draw, fields, pictures

_MOST_ROWS = 50_000
_LABEL = "Flag patients whose risk is at least"


def show(opened: VersionInUse) -> None:
    """Draws the picture at the threshold that is being tried, and offers to put that in use."""
    study = opened.study
    if (own := hundred.tally_of(study, study.gate)) is None:
        return
    draw.title(f"What happens to {own.whole:,} patients?")
    picture = st.container(gap="xxsmall")
    threshold = _slider(opened)
    gate = _gate_at(opened, threshold)
    tally = hundred.tally_of(study, gate) or own
    with picture:
        draw.say(hundred.in_words(tally, gate.plan.approved))
        pictures.people(hundred.fates(tally))
    _offer(opened, threshold, gate.plan.approved)
    draw.small(hundred.basis(study, gate, _doubtful(opened)))


def _doubtful(opened: VersionInUse) -> float | None:
    """Not for a large file, which would have to be read again before the page is drawn."""
    study = opened.study
    if study.recalibrated_on or not study.training or study.description.flow[0].count > _MOST_ROWS:
        return None
    return opened.project.doubtful_share(opened.version)


def _draft(opened: VersionInUse) -> str:
    return f"explored:{opened.version.number}"


def _slider(opened: VersionInUse) -> float:
    study = opened.study
    own, present = study.gate.plan.threshold, study.present_performance
    assert present is not None
    curves = present.models[study.chosen].curves
    grid = curves.decisions.thresholds[curves.decisions.flagged > 0].tolist() if curves else []
    # Tenths of a percent matter only for a rare event.
    grid = [each for each in grid if each >= 0.01 or min(own, present.rate) < 0.05]
    stops = {risk: f"{100 * risk:g}%" for risk in sorted({own, 0.01, 0.02, *grid})}
    stops[own] = threshold_in_words(study)
    tip = (
        "This is the threshold: the risk at which you would act. A lower one misses fewer patients, and "
        "raises more false alarms."
    )
    return fields.one_of(_LABEL, stops, _draft(opened), default=own, look="slider", help=tip)


def _gate_at(opened: VersionInUse, threshold: float) -> Gate:
    study = opened.study
    is_own = threshold == study.gate.plan.threshold
    if is_own and study.gate.tally:
        return study.gate
    if (patients := opened.project.gate_patients(opened.version)) is None:
        return Gate(replace(study.gate.plan, threshold=threshold))
    target = study.gate.plan.chosen_target if is_own else None
    gate = tried(patients[0], patients[1][study.chosen][:, 0], threshold, target)
    return replace(gate, plan=study.gate.plan) if is_own else gate


def _offer(opened: VersionInUse, threshold: float, approved: bool) -> None:
    study, project, version = opened.study, opened.project, opened.version
    shown = f"{100 * threshold:g}%"

    def use() -> None:
        made = set_threshold(project, version, threshold)
        if made.new.chosen != study.chosen and made.new.gate.plan.approved:
            model = made.new.deciding.in_a_sentence
            state.confirm(
                f"At {shown} the verdict is another, and decisions would come from {model}."
            )
        update.ask_if_it_stops_answers(opened, made.new)
        adopt(project, version, made)
        state.clear(_draft(opened))
        state.note(state.TOP, f"The threshold is now {shown}. The models were not trained again.")

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if threshold == study.gate.plan.threshold:
            if study.question.threshold_is_default:
                draw.small("Nobody chose this threshold. It came from the event rate.")
                if project.has_gate_patients(version):
                    actions.button(f"Keep {shown}", use, "threshold", "threshold")
        elif why := why_fixed(study, project.gate_patients(version)):
            draw.small(f"This only explores: decisions use {threshold_in_words(study)}. {why}")
        else:
            draw.show(Text(f"Decisions still use {threshold_in_words(study)}.", "small"))
            busy = "Measuring again"
            actions.button(
                f"Use {shown}",
                use,
                "threshold",
                "threshold",
                busy,
                type="primary" if approved else "secondary",
            )
    actions.answer("threshold")
