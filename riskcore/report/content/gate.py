"""The gate: whether it approves a model, whom it refers, and how it reacts."""

import math
from collections.abc import Mapping

from riskcore.gate.stress import DRIFTED, SOUND, VARIANTS, Reaction
from riskcore.messages.notices import worded
from riskcore.notices import Notice
from riskcore.report.blocks import WITHHELD, Block, Cell, Items, Listing, Text, percent, sentence
from riskcore.report.charts import gate as charts
from riskcore.report.content.origin import origin_of
from riskcore.study.study import Study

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
        rounded = math.ceil(needed / (step := 10 ** max(len(str(needed)) - 2, 0))) * step
        return f"{text} It did a little better than both: to show a lead of that size takes about {rounded:,} patients."
    if plan.error >= min(plan.flag_nobody_error, plan.flag_everybody_error):
        text += " It did no better than the simple rule, so more patients are unlikely to help."
        text += " Another threshold may."
    return text


def conclusion(study: Study, stopped: str = "") -> Text:
    """`stopped` is why an approved model now gives no decisions, if so."""
    gate = study.gate
    model = study.deciding.in_a_sentence
    if not (gate.plan.approved and gate.replay):
        return Text(approval_in_words(study), "lead")
    answered = round(100 * gate.replay.answered[-1])
    mostly = (
        "mostly close calls"
        if gate.replay.close_calls > (1 - gate.replay.answered[-1]) / 2
        else "mostly while it doubts the model"
    )
    return Text(
        f"{stopped} The gate now refers every patient. In validation, with {model}, it answered {answered} in 100."
        if stopped
        else f"With {model}, the gate answers {answered} in 100 patients and refers {100 - answered}, {mostly}.",
        "lead",
    )


def error_in_words(study: Study) -> Text:
    """Says what a missed event and a false alarm each count for."""
    threshold = study.gate.plan.threshold
    missed, false = (cost / max(threshold, 1 - threshold) for cost in (1 - threshold, threshold))
    return Text(
        f"Error follows from your threshold of {100 * threshold:g}%: a missed event counts "
        f"{missed:.2g}, and a false alarm {false:.2g}.",
        "small",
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
        + (" It must also beat them on the later patients." if plan.failed_later else "")
    )
    return Listing(
        "Approval",
        ["Rule", "Error per 100 patients"],
        [[name, f"{100 * error:.1f}"] for name, error in rules.items()],
        note,
    )


def replayed(study: Study) -> list[Block]:
    """What the gate did when it was replayed on the held-out patients."""
    gate = study.gate
    if gate.replay is None:
        return []
    plan = study.gate.plan
    low, high = plan.close_calls
    rows = [
        ["Close calls", f"risks from {low:.1%} to {high:.1%}" if high > low + 1e-9 else "none"],
        ["Patients answered", percent(gate.replay.answered[-1])],
        ["Patients referred as close calls", percent(gate.replay.close_calls)],
        [
            "Referred at random, or in a pause",
            percent(max(1 - gate.replay.answered[-1] - gate.replay.close_calls, 0)),
        ],
        ["Flagged patients referred as close calls", percent(1 - plan.cut.answered_of_flagged)],
        [
            "Error per 100 answers",
            f"{100 * gate.replay.error[-1]:.1f}, against a target of {100 * plan.target:.1f}",
        ],
        ["Pauses in this replay", str(gate.replay.pauses)],
    ]
    present = study.present_performance
    patients = "the recalibration patients" if study.recalibration else "the held-out predictions"
    patients = origin_of(study).patients or patients
    note = (
        f"Over {patients}, in {'date' if gate.by_date else 'random'} order, and not the patients in the ledger."
        + (
            " They were drawn by their weights, to stand for the population."
            if present and present.weighted
            else ""
        )
        + ("" if plan.approved else " This is what would happen if the model were approved.")
    )
    blocks: list[Block] = [Listing("Replay in validation", ["", "Result"], rows, note)]
    if plan.cut.error > plan.target:
        blocks.append(
            Text(
                "No band of close calls meets this target, so the gate will soon pause the "
                "model. Choose a higher target.",
                "warning",
            )
        )
    if study.rounding:  # their steps would count a few patients at a time
        return blocks
    return [*blocks, *charts.replay_charts(gate.replay, plan.target, "Patients")]


def referrals(study: Study) -> list[Block]:
    """Lists the share of close calls in each subgroup."""
    rows: list[list[Cell]] = [
        [
            study.labels(each.column),
            each.part,
            each.patients,
            WITHHELD if math.isnan(each.share) else percent(each.share),
        ]
        for each in study.gate.referred
    ]
    columns = ["Column", "Subgroup", "Patients", "Referred"]
    return [Listing("Who is referred as a close call", columns, rows)] if rows else []


def in_full(study: Study) -> list[Block]:
    return [
        conclusion(study),
        approval_table(study),
        error_in_words(study),
        *replayed(study),
        *([] if study.rounding else [charts.tradeoff_chart(study.gate.plan)]),
        *referrals(study),
        GUARANTEE,
    ]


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
        return (
            "during the drift"
            if reaction.to_resume <= 0
            else f"{reaction.to_resume:,.0f} patients after it ends"
        )

    rows = [
        [
            name,
            pauses(name, r),
            resumes(r),
            percent(r.answered),
            f"{100 * r.error:.1f}" + (" (above the target)" if r.error > target else ""),
        ]
        for name, r in reactions.items()
    ]
    note = (
        f"Medians of seeded runs: {SOUND:,} patients drawn from the cohort, {DRIFTED:,} with the "
        f"drift, then {DRIFTED:,} without. "
        f"The target is {100 * target:.1f}. An error just above it takes long to cause a pause, "
        "and one just under it can cause a brief pause by chance. "
        "The confidence cut refers close calls. "
        "Outcomes arrive at once, which real ones do not. The amnesic variants forget old "
        "patients after a pause, "
        "and refit the level and spread of the risks."
    )
    columns = [
        "Variant",
        "Pauses",
        "Resumes for good",
        "Answered in the drift",
        "Error per 100 answers",
    ]
    return [Listing("Reaction to the drift", columns, rows, note), charts.stress_chart(reactions)]
