"""The gate: whether it approves a model, whom it refers, and how it reacts."""

import math
from collections.abc import Mapping

from riskcore.gate.stress import DRIFTED, SOUND, VARIANTS, Reaction
from riskcore.messages.notices import worded
from riskcore.notices import Notice
from riskcore.report.blocks import WITHHELD, Block, Cell, Items, Listing, Text, percent, sentence
from riskcore.report.charts import gate as charts
from riskcore.report.content.influence import is_chance
from riskcore.report.content.origin import origin_of
from riskcore.report.content.size import about
from riskcore.report.content.threshold import threshold_in_words
from riskcore.study.study import Study

WHAT_IT_IS = (
    "The gate stands between a risk and a decision. Where the model is not to be trusted, it leaves the "
    "decision to a clinician."
)
GUARANTEE = Items(
    [
        "Over a long run of patients, the gate keeps the average error of its answers near the "
        "target, by falling silent when the model does worse.",
        "It promises nothing about any one patient, nor about a short run. At the size of a "
        "clinic, its mathematical bound is too loose to quote.",
        "It learns only from outcomes that you record. A drift goes unnoticed until those "
        "arrive, and then for some hundreds of patients more.",
        "It withholds the decision, never the risk. A referred patient needs a clinician's "
        "judgement, and is not thereby at low risk.",
    ]
)


def approval_in_words(study: Study) -> str:
    """Says why a model is not approved, and whether more patients could change that."""
    if not study.has_met_patients:
        return worded(Notice("awaiting_patients"))
    text = (
        f"The gate does not approve {study.deciding.in_a_sentence}: it did not clearly beat flagging "
        "everybody or nobody. Risks are shown, but every patient is referred."
    )
    plan = study.gate.plan
    if plan.failed_later:
        return text.replace("it did not clearly", "on the later patients it did not")
    if needed := plan.patients_to_approve:
        lead = f"to show a lead of that size takes about {about(needed):,} patients"
        return f"{text} It did a little better than both: {lead}."
    if plan.error >= min(plan.flag_nobody_error, plan.flag_everybody_error):
        text += " It did no better than the simple rule, so more patients are unlikely to help."
        text += "" if is_chance(study) else " Another threshold may."
    return text


def conclusion(study: Study, stopped: str = "") -> Text:
    """`stopped` is why an approved model now gives no decisions, if so."""
    gate = study.gate
    model = study.deciding.in_a_sentence
    if not (gate.plan.approved and gate.replay):
        return Text(approval_in_words(study), "lead")
    answered = round(100 * gate.replay.answered[-1])
    if stopped:
        then = f"In validation, with {model}, it answered {answered} in 100."
        return Text(f"{stopped} The gate now refers every patient. {then}", "lead")
    are_close = gate.replay.close_calls > (1 - gate.replay.answered[-1]) / 2
    mostly = "close calls" if are_close else "while it doubts the model"
    text = f"With {model}, the gate answers {answered} in 100 patients and refers {100 - answered}"
    return Text(f"{text}, mostly {mostly}.", "lead")


def reasons(study: Study) -> Items:
    """Lists every reason for which a patient is referred."""
    low, high = study.gate.plan.close_calls
    band = f"from {low:.1%} to {high:.1%}" if high > low + 1e-9 else "none, for this model"
    return Items(
        [
            f"Close calls: risks too near the threshold of {threshold_in_words(study)}. They are {band}.",
            "Doubtful inputs: a value cannot be read or is far from those seen before, or over half are empty.",
            "Everybody, while the model is not approved, or is paused for too many errors.",
            "A few recorded patients at random, as a check.",
        ]
    )


def error_in_words(study: Study) -> Text:
    """Says what a missed event and a false alarm each count for."""
    threshold = study.gate.plan.threshold
    missed, false = (cost / max(threshold, 1 - threshold) for cost in (1 - threshold, threshold))
    costs = f"a missed event counts {missed:.2g}, and a false alarm {false:.2g}"
    return Text(
        f"Error follows from the threshold of {threshold_in_words(study)}: {costs}.", "small"
    )


def approval_table(study: Study) -> Listing:
    """Sets the model's error beside that of flagging nobody or everybody."""
    plan = study.gate.plan
    rules = {
        sentence(study.deciding.in_a_sentence): plan.error,
        "Flag nobody": plan.flag_nobody_error,
        "Flag everybody": plan.flag_everybody_error,
    }
    note = (
        f"{'Approved' if plan.approved else 'Not approved'}: a model must beat both simple rules "
        "by more than chance would explain (one-sided, at 5%)."
    )
    if plan.failed_later:
        note += " It must also beat them on the later patients."
    rows = [[name, f"{100 * error:.1f}"] for name, error in rules.items()]
    return Listing("Approval", ["Rule", "Error per 100 patients"], rows, note)


def replayed(study: Study) -> list[Block]:
    """What the gate did when it was replayed on the held-out patients."""
    plan, replay = study.gate.plan, study.gate.replay
    if replay is None:
        return []
    low, high = plan.close_calls
    answered = replay.answered[-1]
    errors = f"{100 * replay.error[-1]:.1f}, against a target of {100 * plan.target:.1f}"
    rows = [
        ["Close calls", f"risks from {low:.1%} to {high:.1%}" if high > low + 1e-9 else "none"],
        ["Patients answered", percent(answered)],
        ["Patients referred as close calls", percent(replay.close_calls)],
        ["Referred at random, or in a pause", percent(max(1 - answered - replay.close_calls, 0))],
        ["Flagged patients referred as close calls", percent(1 - plan.cut.answered_of_flagged)],
        ["Error per 100 answers", errors],
        ["Pauses in this replay", str(replay.pauses)],
    ]
    patients = "the recalibration patients" if study.recalibration else "the held-out predictions"
    patients = origin_of(study).patients or patients
    order = "date" if study.gate.by_date else "random"
    note = f"Over {patients}, in {order} order, and not the patients in the ledger."
    if (present := study.present_performance) and present.weighted:
        note += " They were drawn by their weights, to stand for the population."
    if not plan.approved:
        note += " This is what would happen if the model were approved."
    blocks: list[Block] = [Listing("Replay in validation", ["", "Result"], rows, note)]
    if plan.cut.error > plan.target:
        text = "No band of close calls meets this target, so the gate will soon pause the model."
        blocks.append(Text(f"{text} Choose a higher target.", "warning"))
    if study.rounding:  # their steps would count a few patients at a time
        return blocks
    return [*blocks, *charts.replay_charts(replay, plan.target, "Patients")]


def referrals(study: Study) -> list[Block]:
    """Lists the share of close calls in each subgroup."""
    rows: list[list[Cell]] = []
    for each in study.gate.referred:
        share = WITHHELD if math.isnan(each.share) else percent(each.share)
        rows.append([study.labels(each.column), each.part, each.patients, share])
    columns = ["Column", "Subgroup", "Patients", "Referred"]
    return [Listing("Who is referred as a close call", columns, rows)] if rows else []


def in_full(study: Study) -> list[Block]:
    approval: list[Block] = [conclusion(study), approval_table(study), error_in_words(study)]
    tradeoff = [] if study.rounding else [charts.tradeoff_chart(study.gate.plan)]
    return [*approval, *replayed(study), *tradeoff, *referrals(study), GUARANTEE]


def stress_results(reactions: Mapping[str, Reaction], target: float) -> list[Block]:
    """Says how each kind of gate reacted to a simulated drift."""

    def pauses(name: str, reaction: Reaction) -> str:
        if not VARIANTS[name].safepredict:
            return "cannot pause"
        if math.isinf(reaction.to_pause):
            above = reaction.error > target
            return f"not within {DRIFTED:,} patients" if above else "no need: under the target"
        return f"after {reaction.to_pause:,.0f} patients"

    def resumes(reaction: Reaction) -> str:
        if math.isinf(reaction.to_resume):
            return "" if math.isinf(reaction.to_pause) else f"not within {DRIFTED:,} patients"
        if reaction.to_resume <= 0:
            return "during the drift"
        return f"{reaction.to_resume:,.0f} patients after it ends"

    rows = []
    for name, each in reactions.items():
        error = f"{100 * each.error:.1f}" + (" (above the target)" if each.error > target else "")
        rows.append([name, pauses(name, each), resumes(each), percent(each.answered), error])
    note = (
        f"Medians of seeded runs: {SOUND:,} patients drawn from the cohort, {DRIFTED:,} with the "
        f"drift, then {DRIFTED:,} without. The target is {100 * target:.1f}. An error just above it "
        "takes long to cause a pause, and one just under it can cause a brief pause by chance. "
        "The confidence cut refers close calls. Outcomes arrive at once, which real ones do not. The "
        "amnesic variants forget old patients after a pause, and refit the level and spread of the risks."
    )
    columns = [
        "Variant",
        "Pauses",
        "Resumes for good",
        "Answered in the drift",
        "Error per 100 answers",
    ]
    return [Listing("Reaction to the drift", columns, rows, note), charts.stress_chart(reactions)]
