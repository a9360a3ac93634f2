"""A model in use: its state, why it paused, what changed, and the ways to resume."""

from dataclasses import dataclass

from riskcore.gate.states import Cause, Change
from riskcore.messages.notices import all_worded, worded
from riskcore.messages.states import STATES
from riskcore.monitoring.recent_cohort import latest_by_default
from riskcore.monitoring.replay import RECENT, Drift
from riskcore.monitoring.summary import Monitoring
from riskcore.notices import Notice
from riskcore.report.blocks import Block, Items, Listing, Text, percent
from riskcore.report.charts import gate as charts
from riskcore.report.content.performance import shifts_table
from riskcore.report.content.version import when
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.study.external.validation import FEW_EVENTS
from riskcore.study.study import Study
from riskcore.text import counted
from riskcore.validation.profile import NOTABLE_SHIFT

_PAUSED_BY: dict[Cause, str] = {
    "outcomes": "the recorded outcomes showed more errors than the target allows",
    "new_risks": "patients were corrected, and their new risks made more errors than the target allows",
    "correction": "patients were corrected, and the outcomes then showed more errors than the target allows",
    "choices": "this version was judged on the patients already recorded, and made more errors than its target allows",
    "lost_entries": "the ledger had lost entries, which may have held a pause",
    "model_file": "it was paused in the project that it came from",
    "unjudged": "this version replaced a paused one, and could not be judged on the patients behind that pause",
}
_HELD_AFTER: dict[Cause, str] = {
    "choices": "another target, threshold or deciding model",
    "correction": "a withdrawal, corrected dates, doubtful inputs or follow-up that settles no outcome",
    "lost_entries": "restoring part of the ledger",
    "model_file": "the model came from a file that was saved during it",
    "unjudged": "a change of version",
}
_RESUMED_BY: dict[Cause, str] = {
    "outcomes": "Resumed after better outcomes",
    "new_risks": "Resumed after patients' inputs were corrected",
    "override": "Resumed by an override",
}
_NOTABLE_LOSS = 0.03  # of AUC
_MANY_CUT_SHORT = 0.2  # of the patients


def summary(result: Monitoring) -> list[Block]:
    """Says what state the model is in, and counts its patients and outcomes."""
    status = result.status
    made = result.decisions
    accounts = status.accounts
    checks = (
        f", {result.random_checks:,} of those for a random check" if result.random_checks else ""
    )
    counts = (
        f"{counted(result.recorded, 'patient')} recorded with these fitted models: {made['flag']:,} "
        f"flagged, {made['no_flag']:,} not flagged and {made['refer']:,} referred{checks}. "
    )
    if accounts.borrowed:
        counts = counts if result.recorded else ""
        counts += f"This version is judged on {counted(accounts.borrowed, 'patient')} recorded with other models"
        counts += " too. " if result.recorded else ". "
    counts += f"Outcomes counted: {status.counted:,}, with {counted(status.events, 'event')}."
    if accounts.held_back:
        counts += (
            f" Another {accounts.held_back:,} will count once four in five of the outcomes that are due "
            "around them are in."
        )
    if accounts.learnt:
        counts += f" Learnt from by the model, and so never counted: {accounts.learnt:,}."
    if result.doubtful:
        counts += f" Referred for their inputs, and so never counted: {result.doubtful:,}."
    if status.waiting:
        counts += f" Another {status.waiting:,} will count once their horizon has passed."
    if result.without_outcome:
        counts += f" With no outcome yet: {result.without_outcome:,}."
    state = f"{STATES[status.state]}. {worded(Notice(status.why))}"
    lead = Text(state, "lead" if status.state == "answering" else "warning")
    return [lead, Text(why_paused(result)), Text(counts)] if status.paused else [lead, Text(counts)]


def why_paused(result: Monitoring) -> str:
    if (pause := result.pause) is None:
        return "This version is not in use. If it were, it would be paused."
    cause = _PAUSED_BY[pause.cause].replace("this version", f"version {pause.version}")
    text = f"It paused on {when(pause.since)}, because {cause}."
    later = result.changes[result.changes.index(pause) :]
    if held := [each for each in later if each.kind == "held" and each.cause != pause.cause]:
        text += f" The pause was held after {_HELD_AFTER[held[-1].cause]}, which cannot end one."
    elif any(each.kind == "adopted" for each in later):
        text += " It holds for every version that has these fitted models."
    return text


def findings(study: Study, drift: Drift) -> dict[str, bool]:
    """Whether each thing has clearly changed."""
    expected = study.present_performance or study.performance
    auc = expected.models[study.chosen].auc.value
    ratio = drift.oe_ratio
    is_far = not ratio.estimable and drift.patients * abs(drift.rate - drift.predicted) > 10
    return {
        "case mix": drift.shifts[0].index >= NOTABLE_SHIFT,
        "event rate": ratio.low > 1 or ratio.high < 1 or is_far,
        "discrimination": drift.auc.high < auc and drift.auc.value < auc - _NOTABLE_LOSS,
    }


def what_changed(study: Study, result: Monitoring) -> list[Block]:
    """Sets the recent patients beside what was expected, and advises."""
    if (drift := result.status.drift) is None:
        return []
    changed = findings(study, drift)
    expected = (study.present_performance or study.performance).models[study.chosen]
    shift = drift.shifts[0]
    name = study.labels(shift.column)
    missing = abs(shift.missing_now - shift.missing_before) >= 0.1
    then, now = (
        f"{name}: {typical}" + (f", {share:.0%} missing" if missing else "")
        for typical, share in ((shift.before, shift.missing_before), (shift.now, shift.missing_now))
    )
    oe = f" (O/E {drift.oe_ratio.text(2)})" if drift.oe_ratio.estimable else ""
    rows = [
        ["Case mix", f"{then} in training", f"{now} (shift {shift.index:.2f}, the largest)"],
        ["Event rate", f"{percent(drift.predicted)} predicted", f"{percent(drift.rate)}{oe}"],
        ["Discrimination", f"AUC {expected.auc.text(2)}", f"AUC {drift.auc.text(2)}"],
    ]
    first, last = drift.seen
    note = (
        f"Among the latest {counted(drift.patients, 'patient')} whose outcome counts, seen "
        f"{f'on {first}' if first == last else f'from {first} to {last}'}. Their error was "
        f"{100 * drift.error:.1f} per 100 answers, against a target of {100 * result.status.target:.1f}."
    )
    for row, has_changed in zip(rows, changed.values(), strict=True):
        row.append("Yes" if has_changed else "Not clearly")
    table = Listing("What changed", ["", "Expected", "Recent patients", "Changed"], rows, note)
    advice = _advice(changed)
    if changed["event rate"] and result.without_outcome:
        advice = (
            f"No outcome is entered for {counted(result.without_outcome, 'patient')}. If only events, or only "
            f"survivors, have been entered, add the others first. If not: {advice[0].lower()}{advice[1:]}"
        )
    elif changed["event rate"] and drift.cut_short >= _MANY_CUT_SHORT * drift.patients:
        advice = (
            f"Follow-up stops before the horizon for {drift.cut_short:,} of these patients. If events were kept up "
            f"to date and survivors were not, add their follow-up first. If not: {advice[0].lower()}{advice[1:]}"
        )
    sampled = all_worded(study.if_sampled_again(drift.rate))
    return [table, Items(sampled, "warning"), Text(advice)] if sampled else [table, Text(advice)]


def _advice(changed: dict[str, bool]) -> str:
    if changed["discrimination"]:
        return (
            "The model ranks patients worse than it did, and recalibration cannot mend that. Check the "
            "coding and units of the inputs and the outcome, and else retrain."
        )
    if changed["event rate"]:
        return "The event rate is not what the model predicts. Recalibration can mend that."
    if changed["case mix"]:
        return "The patients differ from those in training. If no unit or coding has changed, recalibrate or retrain."
    return "No one cause stands out. The errors may be chance, or the target may be too strict."


@dataclass(frozen=True)
class Ways:
    """What each way to resume needs."""

    outcomes: str
    recalibrate: str
    retrain: str
    override: str = (
        "Needs no outcome, but a reason and a confirmation, and enters the audit trail. The gate "
        "starts afresh, and later outcomes can pause the model again."
    )


def ways(study: Study, result: Monitoring) -> Ways:
    """Says what each way to end the pause needs."""
    status = result.status
    fewest = f"at least {status.fewest_to_resume or 0:,} even if every answer is right"
    if status.to_resume:
        outcomes = f"About {counted(status.to_resume, 'more outcome')} if the model does as well "
        outcomes += f"as in validation, and {fewest}."
    else:
        outcomes = "The target is below the model's error in validation, so it would have to do better than that"
        outcomes += f", and needs {fewest}." if status.fewest_to_resume else "."
    if status.drift:
        outcomes += f" That is for patients who come after those counted, the last seen on {status.drift.seen[1]}."
    if status.target < study.gate.plan.target:
        outcomes += (
            f" They are held to a target of {100 * status.target:.1f}: the higher one that was chosen "
            "since applies once the pause has ended."
        )
    if result.without_outcome:
        outcomes += (
            f" No outcome is entered for {counted(result.without_outcome, 'patient')}: if events were "
            "entered first, add the others."
        )
    usual = latest_by_default(status)
    to_recalibrate, to_retrain = (
        f"{patients:,} can be used now, with {counted(events, 'event')}."
        + (f" Unless you choose a number, the latest {usual:,} are." if usual < patients else "")
        for patients, events in (status.accounts.to_recalibrate, status.accounts.to_retrain)
    )
    size = study.description.sample_size
    retrain = "Fits new models to the published model's inputs, and compares them with it."
    if needed := size.unsampled or size.needed:
        retrain = f"Needs about {needed:,} outcomes, by Riley's criteria for these predictors."
    recalibrate = (
        f"Needs {FEWEST_PATIENTS} outcomes with the event and {FEWEST_PATIENTS} without, and about "
        f"{FEW_EVENTS} of each to be reliable."
    )
    return Ways(outcomes, f"{recalibrate} {to_recalibrate}", f"{retrain} {to_retrain}")


def ways_by_command(study: Study, result: Monitoring) -> list[Block]:
    """Lists the ways to end a pause, each with its command."""
    if not result.status.paused:
        return []
    each = ways(study, result)
    items = [
        f"Better outcomes (riskcore monitor --outcomes). {each.outcomes}",
        f"Recalibrate (riskcore update --recalibrate intercept). {each.recalibrate}",
        f"Retrain (riskcore update --retrain). {each.retrain}",
        f"Override (riskcore update --override REASON). {each.override}",
    ]
    return [Text("Ways to resume:"), Items(items)]


def change_in_words(change: Change) -> str:
    if change.kind == "paused":
        return f"Paused, because {_PAUSED_BY[change.cause]}."
    if change.kind == "held":
        return f"The pause was held after {_HELD_AFTER[change.cause]}."
    if change.kind == "adopted":
        return "The gate took this version's target and deciding model."
    by = f" from {change.user}" if change.user else ""
    return f"{_RESUMED_BY[change.cause]}{by}{f': “{change.reason}”' if change.reason else '.'}"


def pause_history(result: Monitoring) -> list[Block]:
    """Lists the pauses and resumptions, the latest first."""
    if all(each.kind == "adopted" for each in result.changes):
        return []
    changes = result.changes[1:] if result.changes[0].kind == "adopted" else result.changes
    rows = [[when(each.since), str(each.version), change_in_words(each)] for each in changes]
    return [Listing("Pauses and resumptions", ["When", "Version", "What"], rows[::-1])]


def gate_charts(study: Study, result: Monitoring) -> list[Block]:
    """Draws the gate's course over the counted outcomes."""
    status = result.status
    if status.replay is None:
        return []
    among = f"the latest {RECENT} patients at each point, without close calls"
    course = charts.replay_charts(status.replay, status.target, "Outcomes counted", among)
    return [*course, charts.oe_chart(status.oe_steps, status.oe_ratios)]


def shifts(study: Study, result: Monitoring) -> list[Block]:
    """Lists how the recorded patients differ from the earlier ones."""
    return [shifts_table(study, result.shifts, 8)] if result.shifts else []
