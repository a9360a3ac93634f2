"""Every note and warning in words. Other code knows a notice by its code alone."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from string import Formatter
from typing import Any

from riskcore.models.registry import MODELS
from riskcore.notices import Notice
from riskcore.report import (
    words_of_existing,
    words_of_preparation,
    words_of_reading,
    words_of_regression,
)
from riskcore.text import counted, number_text, quoted

_EXCLUDE = "Exclude it unless it is known when the prediction is made."
_USE = "Use {model:model}, with an AUC of {auc}:"
_HERE = "On these patients {model:model}"
_SIZE = (
    "Riley's criteria ask for at least {needed:,} patients for {parameters:,} parameters{given}, "
    "and there are {patients:,}."
)
_FEWER = "Fewer predictors would need fewer patients, if they are left out before training."

LEFT_OUT = {
    "outcome": "is the outcome",
    "time": "is the follow-up time",
    "patient": "is the patient identifier",
    "site": "is the site",
    "date": "is the date",
    "score": "is the existing score",
    "weight": "is the sampling weight",
    "excluded": "was excluded",
    "identifier": "looks like an identifier",
    "personal": "looks like a name, a phone number or an address",
    "free_text": "holds free text or codes",
    "dates": "holds dates",
    "empty": "is empty",
    **words_of_preparation.LEFT_OUT,
}
REASONS = {
    "check_input": "the model cannot rely on this patient's inputs, so check them",
    "close_call": "the risk is too close to the threshold to call",
    "not_approved": "outcomes have not shown that the model beats flagging everybody or nobody, so it "
    "gives no decisions",
    "model_paused": "recent outcomes show too many errors, so the model is paused",
    "random_check": "the gate picked this patient at random for a clinician's check",
}

_OF_CELLS = words_of_reading.OF_CELLS | words_of_preparation.OF_CELLS | words_of_existing.OF_CELLS
_SENTENCES = {
    **words_of_reading.SENTENCES,
    **words_of_preparation.SENTENCES,
    **words_of_existing.SENTENCES,
    **words_of_regression.SENTENCES,
    # The flow of patients.
    "rows_read": "Rows read",
    "fails_condition": "Left out: {condition}",
    "meets_conditions": "Left out: meets training's conditions",
    "no_outcome": "Left out: no outcome",
    "no_time": "Left out: no follow-up time",
    "zero_weight": "Left out: a sampling weight of 0",
    "analysed": "Analysed",
    # Checks before training.
    "included_identifier": "“{column}” {reason:reason}, which says nothing about a new patient.",
    "leak_by_missing": f"“{{column}}” gives the outcome away by whether it is missing. {_EXCLUDE}",
    "leak_follow_up": f"“{{column}}” looks like the follow-up time, which is known only afterwards. {_EXCLUDE}",
    "low_with_the_event": "Nearly all patients with the lowest “{column}” had the event. That is fine if it is "
    "measured before the prediction.",
    "leak_settles": f"“{{column}}” all but settles the outcome for many patients. {_EXCLUDE}",
    "leak_competing": f"“{{column}}” gives away who had the competing event. {_EXCLUDE}",
    "leak_decides": f"“{{column}}” nearly decides the outcome alone (AUC {{auc:.2f}}). {_EXCLUDE}",
    "informative_missingness": "Which values are missing predicts the outcome by itself (AUC {auc:.2f}), perhaps "
    "because tests were skipped in the sickest patients, or differ between sites. What models learn "
    "from that may not hold where recording differs, and “is missing” makes a poor bedside rule.",
    "advise_ignoring_missingness": "Which values are missing predicts the outcome by itself (AUC {auc:.2f}), and the "
    "models will learn from that. We recommend --ignore-missingness, unless tests will be recorded alike "
    "wherever the models are used.",
    "long_run": "This is a long run: {fits} fits of each model, on {count:patient} and {predictors:,} predictors. "
    "On one core, expect roughly {least} to {most} minutes. Fewer predictors, folds or repeats shorten it.",
    "repeated_patients": "“{column}” repeats in {count:row}. If those are the same patients, choose it as the "
    "patient column, or the validation will be optimistic.",
    "many_copies": "Exact copies of another row: {count:row}. Remove them or add a patient column, or the "
    "validation will be optimistic.",
    "few_copies": "Exact copies of another row: {count:row}. That is too few to matter.",
    "sample_enough": f"The sample size is enough: {_SIZE}",
    "sample_borderline": f"The sample size is borderline (short, but at least half of what is needed): {_SIZE} "
    f"{_FEWER}",
    "sample_too_small": f"The sample size is too small: {_SIZE} {_FEWER}",
    "several_non_events": "In “{column}”, {values:quoted} all count as no event.",
    "several_censored": "In “{column}”, {values:quoted} count as censored. If one of them is an event that competes "
    "with yours, such as a transplant or another cause of death, the risks are overstated.",
    # Competing events, and sampling.
    "ask_competing": "Can something prevent the event, such as death from another cause? If so, name it "
    "(--competing), or the risks are overstated. If not, say so (--no-competing). The report states the answer.",
    "competing_unrecorded": "Something can prevent the event, but no competing event is named. It counts as "
    "censoring, so the risks are overstated, most of all in older patients and at long horizons.",
    "competing_came_first": "The competing event came before the event in {count:row}. They count as not having "
    "the event. If that cannot be, check that both times have one unit and one start.",
    "competing_came_late": "The competing event came after follow-up for the event had ended in {count:row}. "
    "They count as free of the event until then.",
    "competing_blank": "The column of the competing event is blank in {count:row} with no event, though it has a "
    "value for “no”. They count as not having had it, which overstates risk if some did.",
    "with_competing": "The competing event is allowed for: {count:patient} had it.",
    "no_competing_here": "No patient here has the competing event, though many had in training. If this file counts "
    "it as censoring, its observed risk is too high: do not recalibrate on it.",
    "looks_sampled": "This may be a case-control sample. If patients were chosen by their outcome, give the event's "
    "prevalence in the population (--prevalence), or risks will average {share:.0%}.",
    "prevalence_of_kept": "Leaving rows out takes the share of cases from {before:.0%} to {after:.0%}. The prevalence "
    "of {prevalence:percent} is taken as that of patients like those who are kept. If it is that of the whole "
    "file's population, give {implied:.3g}% in its place.",
    "weights_below_one": "No weight in “{column}” is above 1. If they are chances of being sampled, the weight is "
    "1 ÷ that: work it out with a formula.",
    "heavy_weight": "One patient has {share:.0%} of all the weight in “{column}”, so the results rest on them. "
    "Check that weight.",
    "taken_as_unsampled": "{share:.0%} of these patients had the event. That is nearer the sample that the models "
    "were trained on than the population that their risks are for ({rate:.1%}). The patients are taken as they come, "
    "with no weights. If they too were sampled, a pause or an update from them is wrong: validate them "
    "as new data, with a prevalence or weights.",
    "ledger_ignores_weights": "The file has the sampling weight “{column}”, but the ledger takes no weights. Record "
    "only patients who are all of their population, or a random sample.",
    "weighted_to": "These patients are weighted to a prevalence of {prevalence:percent}.",
    "weighted_by": "These patients are weighted by “{column}”.",
    "sampled_like_training": "{share:.0%} of these patients had the event, but the risks are for a population in which "
    "{rate:.1%} do. The file was taken as it stands. If it is a case-control sample, as training's was, give its "
    "population's prevalence (--prevalence), or calibration, net benefit and any recalibration are wrong.",
    "weights_lacking": "Training was weighted by “{column}”, but these patients are not weighted. That is right "
    "only if they are all of their population, or a random sample. Otherwise name their weights (--weight).",
    # The verdict.
    "not_estimable": "The models' performance is not estimable: {problem}.",
    "none_ranks": "No model is useful here: none ranks patients clearly better than chance.",
    "none_decides": "No model is useful here: at a threshold of {threshold:percent}, none gives better decisions "
    "than flagging everybody or nobody.",
    "use_alone": f"{_USE} it alone beats chance and gives better decisions than flagging everybody or nobody.",
    "use_better_and_simpler": f"{_USE} it beats {{rivals:model}}, and is simpler.",
    "use_simpler": f"{_USE} it does as well as {{rivals:model}}, and is simpler.",
    "use_better": f"{_USE} it beats {{rivals:model}}.",
    "use_for_want_of_evidence": f"{_USE} these data cannot tell whether another model is better.",
    "holds": f"{_HERE} is useful, with an AUC of {{auc}}.",
    "ranks": f"{_HERE} has an AUC of {{auc}}.",
    "no_better_decisions": f"{_HERE} gives no better decisions than flagging everybody or nobody, "
    "with an AUC of {auc}.",
    "not_judged": f"{_HERE} cannot be judged: {{problem}}.",
    "no_better_than_chance": f"{_HERE} is not useful: it does not rank patients clearly better than chance, with an "
    "AUC of {auc}.",
    "risks_low": "It is poorly calibrated: its risks are too low on average (O/E {value:.2f}).",
    "risks_high": "It is poorly calibrated: its risks are too high on average (O/E {value:.2f}).",
    "risks_timid": "Its risks are poorly calibrated in spread: too timid (slope {value:.2f}).",
    "risks_extreme": "Its risks are poorly calibrated in spread: too extreme (slope {value:.2f}).",
    # Validation.
    "skipped": "{analysis} was skipped. {error}",
    "one_date": "Testing on the later patients was skipped: “{column}” has only one date.",
    "empty_score": "The score “{column}” is empty, so it was not compared.",
    "few_events": "A validation needs about {needed} patients with the event and as many without, so these results "
    "are rough.",
    "doubtful_validated": "These results include {count:patient} whose inputs the deciding model cannot rely on.",
    "condition_unchecked": "The models were built only on patients with {condition}, but this file lacks that column.",
    "condition_off": "The models were built only on patients with {condition}. These results include "
    "{count:patient} of whom that is not true.",
    "training_patients": "These results include {count:training patient}. The models have learnt from them, "
    "so the results are too good.",
    "recalibration_patients": "These results include {count:patient} that the models were recalibrated on, so "
    "the calibration is too good.",
    "with_intercept": "{source} ({count:patient}; intercept)",
    "with_slope": "{source} ({count:patient}; intercept and slope)",
    # New patients.
    "coded_otherwise": "“{column}” may be coded otherwise than in training, since a new value has taken the place of "
    "a known one. If so, every row is misread: map all of its values.",
    "mostly_empty": "{empty} of the {inputs} inputs that the deciding model uses have no value.",
    "outside_cohort": "The models were built only on patients with {condition}. That is not true of {count:row} here.",
    "row_outside_cohort": "The models were built only on patients with {condition}.",
    "unsupported_state": "In the module “{module}”, training gave no evidence on the combination of conditions in "
    "{count:patient}, so it follows the other combinations.",
    "risk_from_missingness": "Part of this risk comes from which tests were not done. That holds only where tests "
    "are skipped for the same reasons as in the training patients.",
    "doubtful_referred": "Referred because an input needs checking: {count:patient}. Each has a note that says which.",
    "no_outcome_yet": "{count:row} with no outcome yet: passed over.",
    "assumed": "Not entered, so scored as typical and kept as not measured: {count:input}.",
    "random_checks": "Referred at random, as a check on the model: {count:patient}.",
    "other_case": "The ledger has {count:identifier} that differ from new ones only in capital letters. If they are "
    "the same patients, write them as the ledger does, or they will count twice.",
    "recorded_training": "The file holds {count:training patient}. Their outcomes would flatter the model, and could "
    "hide a drift or end a pause. Record only patients whom the model has not seen.",
    "recorded_recalibration": "The file holds {count:patient} whom the model was recalibrated on. Their outcomes "
    "would flatter it, and could hide a drift or end a pause. Record only patients whom it has not seen.",
    "past_today": "Counted from the date seen, follow-up runs past today for {count:patient}. Check the time, its "
    "unit and the date.",
    "paused_by_loss": "The ledger lost entries, which may have held a pause, so every patient is referred.",
    "seen_later": "The date seen is in the future for {count:patient}. Check the dates.",
    "of_other_models": "Recorded under other fitted models, and so not counted by this version's gate: "
    "{count:patient}. An update can still use them.",
    # A model's status.
    "overridden": "A pause was overridden, and the outcomes since have not yet shown that the model is sound.",
    "not_approved": "The model did not clearly beat flagging everybody or nobody, so every patient is referred.",
    "paused": "Recent errors are above the target, so every patient is referred. Risks are still shown.",
    "more_events": "Recent patients had clearly more events than the model predicted.",
    "fewer_events": "Recent patients had clearly fewer events than the model predicted.",
    "nearly_paused": "Recent errors are close to causing a pause.",
    "sound": "Outcomes so far give no reason to doubt the model.",
    "no_outcomes_yet": "No outcome counts yet.",
    # Sentences from a model file of format 1.
    "worded": "{text}",
    "worded_step": "{text}",
    "worded_count": "{before}{count:{thing}}{after}",
}
_FORMATS: dict[str, Callable[[Any], str]] = {
    "number": number_text,
    "percent": lambda share: f"{100 * share:g}%",
    "quoted": lambda texts: quoted(texts, " and "),
    "reason": LEFT_OUT.__getitem__,
    "existing": lambda key: MODELS[key].in_a_sentence if key in MODELS else "the existing score",
    "model": lambda keys: " and ".join(
        MODELS[key].in_a_sentence for key in ([keys] if isinstance(keys, str) else keys)
    ),
}


class _Wording(Formatter):
    """Fills a template. After a colon stands one of `_FORMATS`, a count's noun, or a Python format."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec in _FORMATS:
            return _FORMATS[format_spec](value)
        if format_spec[:1].isalpha():
            return counted(value, format_spec)
        return format(value, format_spec)


def worded(notice: Notice) -> str:
    if "of" in notice.values:  # about how a further table, or one of its columns, was read
        values = dict(notice.values)
        own = replace(notice, column=str(values.pop("of")) or None, values=values)
        return f"The table “{values['table']}”: {worded(own)}"
    count = notice.count
    examples = quoted(text[:40] for text in notice.examples)
    it = examples if examples and not notice.count else "a value"
    template = _OF_CELLS.get(notice.code) or _SENTENCES[notice.code]
    if "untrained" in notice.values:
        template = words_of_existing.WITHOUT_TRAINING.get(notice.code, template)
    text = _Wording().format(template, **notice.values, column=notice.column, count=count, it=it)
    if notice.code in _SENTENCES:
        return text
    details = (
        [counted(count, "cell"), *([f"such as {examples}"] if examples else [])] if count else []
    )
    subject = "" if notice.column is None else f"“{notice.column}”: "
    return f"{subject}{text}{' (' + ', '.join(details) + ')' if details else ''}."


def all_worded(notices: Iterable[Notice]) -> list[str]:
    return [worded(notice) for notice in notices]


def paragraph(notices: Iterable[Notice]) -> str:
    return " ".join(all_worded(notices))
