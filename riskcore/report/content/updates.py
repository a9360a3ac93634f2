"""A study before and after recalibration or retraining."""

from dataclasses import replace

from riskcore.messages.notices import all_worded, paragraph
from riskcore.models.registry import MODELS, RECALIBRATED
from riskcore.report.blocks import Block, Items, Listing, Text, percent
from riskcore.report.charts.chart import GREY, Chart, Style
from riskcore.report.charts.performance import calibration_chart
from riskcore.report.content import hundred
from riskcore.report.content.conclusion import verdict_of
from riskcore.report.content.gate import approval_in_words, conclusion
from riskcore.report.content.measures import MEASURES, measures_table
from riskcore.report.content.performance import curves
from riskcore.report.content.threshold import threshold_in_words
from riskcore.study.external.validation import FEW_EVENTS
from riskcore.study.study import Study, Update
from riskcore.text import counted
from riskcore.validation.verdict import judge_chosen

_SHOWN = ("oe_ratio", "calibration_slope", "auc", "brier")


def verdict(study: Study) -> str:
    """Says which model to use or, after a recalibration, how the deciding one does now."""
    if study.update is None:
        text = paragraph(verdict_of(study))
    else:
        plan = study.gate.plan
        first, *rest = judge_chosen(study.update.after, study.chosen, plan.approved).notices
        # With censoring, the gate's error and net benefit can disagree about a lead that is unclear.
        if plan.patients_to_approve and first.code == "no_better_decisions":
            first = replace(first, code="ranks")
        said = paragraph([first, *rest])
        which = "recalibrated" if study.recalibration else "checked"
        text = said.replace("On these patients", f"On the patients that it was {which} on,", 1)
    return text if study.gate.plan.approved else f"{approval_in_words(study)} {text}".strip()


def before_and_after(study: Study, update: Update, was: str) -> Listing:
    """`was` is the model that decided before, and `study` the study after."""
    before, after = update.before.models[was], update.after.models[study.chosen]
    answering, answering_now = update.answering_before[was], update.answering_after[study.chosen]
    patients, events = update.after.patients, update.after.events
    then, now = update.before.threshold, threshold_in_words(study, update.after.threshold)
    rows = [
        ["Deciding model", MODELS[was].title, study.deciding.title],
        ["Threshold", now if then == update.after.threshold else f"{100 * then:g}%", now],
    ]
    for name in _SHOWN:
        label, digits = MEASURES[name]
        rows.append([label, *(getattr(each, name).text(digits) for each in (before, after))])
    approved = (answering.approved, study.gate.plan.approved)
    rows.append(["Approved", *("Yes" if each else "No" for each in approved)])
    rows.append(["Patients referred", percent(answering.referred), percent(answering_now.referred)])
    note = (
        f"On {counted(patients, 'patient')}, of whom {events:,} had the event. "
        "O/E and slope are ideal at 1. “After” is held out: no patient's risk comes from a fit that saw "
        "them. Approval before is from the earlier patients, and after from these. The share referred "
        "leaves out pauses and random checks."
    )
    note += " All but the counts are weighted to the population." if update.after.weighted else ""
    return Listing("Before and after", ["", "Before", "After"], rows, note)


def calibration_change(study: Study, update: Update) -> list[Chart]:
    """Draws the deciding model on the patients that it was recalibrated on, before and after."""
    if not study.recalibration:  # it was retrained, and the earlier version may lack this model
        return []
    key = study.chosen
    sides = {key: update.before.models[key], key + RECALIBRATED: update.after.models[key]}
    if not all(each.curves for each in sides.values()):
        return []
    chart = calibration_chart(replace(update.after, models=sides))
    caption = f"{chart.caption} The recalibrated risks are held out."
    diagonal, before, after = chart.series
    before = replace(before, name="Before", style=Style(GREY, "dash", "circle-open"))
    series = (diagonal, before, replace(after, name="After"))
    title = "Calibration before and after updating"
    return [replace(chart, title=title, caption=caption, series=series)]


def local_evidence(study: Study) -> list[Block]:
    """What the patients who approved or recalibrated a published model say, unless a validation says the same."""
    if (update := study.update) is None or (study.external and not study.recalibration):
        return []
    title = "Recalibrated, and held out" if study.recalibration else "As published"
    change = [before_and_after(study, update, study.chosen)] if study.recalibration else []
    return [*change, measures_table(update.after, title, ""), *curves(update.after)]


def proposal(
    old: Study, new: Study, update: Update | None, pauses: tuple[bool, bool]
) -> list[Block]:
    """What adopting `new` would mean. `pauses` says whether it would inherit a pause, or begin one."""
    plan = new.gate.plan
    after = update.after if update else None
    sampled = old.if_sampled_again(after.rate) if after and not after.weighted else []
    warnings = all_worded(sampled) + ([] if plan.approved else [approval_in_words(new)])
    if after and min(after.events, after.patients - after.events) < FEW_EVENTS:
        warnings.append(
            f"An update needs about {FEW_EVENTS} patients with the event and as many without, so this one is rough."
        )
    if after and not (plan.approved or sampled) and not 2 / 3 < after.rate / plan.threshold < 1.5:
        warnings.append(
            f"The event rate here, {percent(after.rate)}, is far from the threshold of "
            f"{100 * plan.threshold:g}%, so a simple rule is hard to beat. If you would act at another "
            "risk in these patients, give that as the threshold."
        )
    if plan.approved and plan.cut.error > plan.target:
        warnings.append(
            f"The target that you chose, {100 * plan.target:.1f} errors per 100 answers, cannot be met on these "
            "patients, so the model would soon pause. Choose a higher one on Gate."
        )
    warnings += pause_warning(*pauses)
    blocks: list[Block] = (
        [before_and_after(new, update, old.chosen), *calibration_change(new, update)]
        if update
        else [Text(verdict(new))]
    )
    if not update and old.provenance == new.provenance and (tally := new.gate.tally):
        at = f"At a threshold of {100 * plan.threshold:g}%, {new.deciding.in_a_sentence} decides."
        blocks.append(Text(f"{at} {hundred.in_words(tally, plan.approved)}"))
    elif new.update and not (new.training or new.recalibration):
        said = "These patients approve the published model as it stands."
        blocks = [Text(f"{said} {conclusion(new).text}", "note")] if plan.approved else []
        faults = judge_chosen(new.update.after, new.chosen).notices[1:]
        warnings += [f"{paragraph(faults)} Recalibration would mend that."] if faults else []
    return [*blocks, Items(warnings, "warning")]


def pause_warning(inherits: bool, begins: bool) -> list[str]:
    """Warns if a new version would inherit a pause, or begin one."""
    if inherits:
        return [
            "This version would be paused, and refer every patient. Its fitted models have a pause, which "
            "holds for every version that gives all but the same risks."
        ]
    if begins:
        return [
            "This version would be paused at once: it fails on the recorded patients, or cannot be judged on those "
            "behind the present pause. That would hold for every version with the same fitted models."
        ]
    return []
