"""Every note and warning in words. Other code knows a notice by its code alone."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from string import Formatter
from typing import TYPE_CHECKING, Any

from riskcore.messages import doubts, preparation, published, regression, sources
from riskcore.models.registry import MODELS
from riskcore.notices import Notice
from riskcore.text import counted, number_text, quoted

if TYPE_CHECKING:  # scoring words its notes here, and must not load the review
    from riskcore.study.doubts.doubt import Answer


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
    "leak": "may give the outcome away",
    "earlier_outcome": "was the outcome or its time before, or tells of them",
    "may_be_dates": "may hold dates that were saved as numbers",
    "counts_tell": "shows which tests were not done",
    "records_twice": "counts records that are there twice",
    **preparation.LEFT_OUT,
}
REASONS = {
    "check_input": "the model cannot rely on this patient's inputs, so check them",
    "close_call": "the risk is too close to the threshold to call",
    "not_approved": "outcomes have not shown that the model beats flagging everybody or nobody, so it "
    "gives no decisions",
    "model_paused": "recent outcomes show too many errors, so the model is paused",
    "random_check": "the gate picked this patient at random for a clinician's check",
}

_OF_CELLS = sources.OF_CELLS | preparation.OF_CELLS | published.OF_CELLS
_SENTENCES = {
    **sources.SENTENCES,
    **preparation.SENTENCES,
    **published.SENTENCES,
    **regression.SENTENCES,
    **doubts.SENTENCES,
    # The flow of patients.
    "rows_read": "Rows read",
    "fails_condition": "Left out: {condition}",
    "meets_conditions": "Left out: meets training's conditions",
    "no_outcome": "Left out: no outcome",
    "unknown_outcome": "Left out: the outcome is unknown",
    "copy": "Left out: repeats the patient of another row",
    "no_time": "Left out: no follow-up time",
    "zero_weight": "Left out: a sampling weight of 0",
    "analysed": "Analysed",
    # Checks before training.
    "long_run": "This is a long run: {fits} fits of each model, on {count:patient} and {predictors:,} predictors. "
    "Expect roughly {least} to {most} minutes. Fewer predictors, folds or repeats shorten it.",
    "sample_enough": f"The sample size is enough: {_SIZE}",
    "sample_borderline": f"The sample size is borderline (short, but at least half of what is needed): {_SIZE} "
    f"{_FEWER}",
    "sample_too_small": f"The sample size is too small: {_SIZE} {_FEWER}",
    "exploratory": "The model is exploratory: it has under half of the sample size that it needs. "
    f"{_SIZE} Validate it on new patients before anyone acts on it.",
    "several_non_events": "In “{column}”, {values:quoted} all count as no event.",
    "several_censored": "In “{column}”, {values:quoted} count as censored. If one of them is an event that competes "
    "with yours, such as a transplant or another cause of death, the risks are overstated.",
    # Competing events, and sampling.
    "competing_unknown": "The file does not show whether something can prevent the event, such as death from "
    "another cause. If so, the risks are overstated.",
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
    "held_back": "As they seem to give the outcome away, these columns were left out: {names}. Include any that is "
    "known when the prediction is made.",
    "none_holds_later": "No model is recommended: none that is useful in cross-validation is still so on the "
    "later patients.",
    "use_holds_elsewhere": f"{_USE} {{rivals:model}} did less well on later patients or at other sites.",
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
    "fails_later": "On the later patients, {model:model} gave no better decisions than flagging everybody or "
    "nobody at {threshold:percent}, with an AUC of {auc} and an O/E of {value:.2f}. Before any use, train it on "
    "recent patients. If only the O/E is off, recalibrating on them will do.",
    "off_later": "On the later patients, the risks from {model:model} were too {way} (O/E {value:.2f}). Recalibrate "
    "it on recent patients before any use.",
    "worse_later": "On the later patients, {model:model} does worse: its AUC is {auc}, against {mixed:.2f} in "
    "cross-validation. Expect the lower figure, or train on recent patients alone.",
    "fails_at_sites": "At {sites} of {judged} sites that it had not seen, {model:model} gave no better decisions "
    f"than flagging everybody or nobody at {{threshold:percent}}, and its pooled AUC is {{auc}}. {published.NEW_SITE}",
    "worse_at_sites": "At sites that it had not seen, {model:model} does worse: its AUC is {auc}, against "
    f"{{mixed:.2f}} in cross-validation. {published.NEW_SITE}",
    "off_at_sites": "At {sites} of {judged} sites that it had not seen, the risks from {model:model} were clearly "
    f"too high or too low. {published.NEW_SITE}",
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
    "outside_cohort": "The models were built only on patients with {condition}. That is not true of {count:row} here, "
    "who are referred.",
    "row_outside_cohort": "The models were built only on patients with {condition}.",
    "limit_not_in_file": "The models were built only on patients with {condition}. Add that column, for a decision.",
    "limit_not_entered": "The models were built only on patients with {condition}. Enter that, for a decision.",
    "rests_on_assumed": "The decision would rest on inputs that were not entered. Enter them, or NA.",
    "unsupported_state": "In the module “{module}”, training gave no evidence on the combination of conditions in "
    "{count:patient}, so it follows the other combinations.",
    "risk_from_missingness": "Part of this risk comes from which tests were not done. That holds only where tests "
    "are skipped for the same reasons as in the training patients.",
    "doubtful_referred": "Referred because an input needs checking: {count:patient}. Each has a note that says which.",
    "no_outcome_yet": "{count:row} with no outcome yet: passed over.",
    "assumed": "Not entered, so scored as typical and kept as not measured: {count:input}.",
    "random_checks": "Referred at random, as a check on the model: {count:patient}.",
    "other_case": "Only capital letters tell {count:identifier} from another{such}.",
    "recorded_training": "The file holds {count:training patient}. The model has learnt from them, so their "
    "outcomes never count.",
    "recorded_recalibration": "The file holds {count:patient} whom the model was recalibrated on, so their "
    "outcomes never count toward its state.",
    "past_today": "Counted from the date seen, follow-up runs past today for {count:patient}{such}.",
    "undated": "The date seen is blank, or is no date, for {count:patient}{such}.",
    "seen_later": "The date seen is in the future for {count:patient}{such}.",
    "seen_long_ago": "The date seen is over half a century ago for {count:patient}{such}.",
    "paused_by_loss": "The ledger lost entries, which may have held a pause, so every patient is referred.",
    "paused_when_saved": "The model was paused in the project that it came from, so every patient is referred. "
    "Risks are still shown.",
    "paused_unjudged": "The model before it is paused, and nothing shows that this one does better on those "
    "patients, so every patient is referred. Risks are still shown.",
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
    "model": lambda keys: _models([keys] if isinstance(keys, str) else keys),
}


def _models(keys: Iterable[str]) -> str:
    *others, last = [MODELS[key].in_a_sentence for key in keys] or [""]
    return f"{', '.join(others)} and {last}" if others else last


class _Wording(Formatter):
    """Fills a template. After a colon stands one of `_FORMATS`, a count's noun, or a Python format."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec in _FORMATS:
            return _FORMATS[format_spec](value)
        if format_spec[:1].isalpha():
            return counted(value, format_spec)
        return format(value, format_spec)


def worded(notice: Notice) -> str:
    """What was found and, for a doubt that has one, its answer."""
    found = _found(notice)
    if not notice.answer:
        return found
    said = answer_in_words(notice)
    return f"{found} Answer: {said}." if notice.is_users_answer else f"{found} {said}"


def answer_in_words(notice: Notice) -> str:
    """Says how a doubt was settled."""
    words = doubts.ANSWERS if notice.is_users_answer else doubts.CAUTIOUS
    return _filled(words, notice, notice.answer, "")


def button_of(found: Notice, answer: "Answer") -> str:
    """The label of the button that gives an answer to a doubt."""
    return _filled(doubts.ANSWERS, found, answer.kind, answer.value)


def _filled(words: dict[str, str], notice: Notice, kind: str, value: str) -> str:
    template = words.get(f"{notice.code} {kind}") or words[kind]
    return _Wording().format(template, **notice.values | {"value": value})


def question_of(found: Notice) -> str:
    """The question that a doubt asks."""
    if "new" in found.values:
        is_sample = found.code == "looks_sampled"
        return doubts.OF_A_NEW_SAMPLE if is_sample else doubts.OF_A_NEW_FILE
    return _Wording().format(doubts.QUESTIONS[found.code], **found.values)


def _found(notice: Notice) -> str:
    if "of" in notice.values:  # about how a further table, or one of its columns, was read
        values = dict(notice.values)
        own = replace(notice, column=str(values.pop("of")) or None, values=values)
        return f"The table “{values['table']}”: {_found(own)}"
    count = notice.count
    examples = quoted(text[:40] for text in notice.examples)
    it = examples if examples and not notice.count else "a value"
    template = _OF_CELLS.get(notice.code) or _SENTENCES[notice.code]
    if "untrained" in notice.values:
        template = published.WITHOUT_TRAINING.get(notice.code, template)
    such = f", such as {examples}" if examples else ""
    where = f" of “{notice.column}”" if notice.column else ""
    facts = {"column": notice.column, "count": count, "it": it, "such": such, "where": where}
    text = _Wording().format(template, **notice.values, **facts)
    if notice.code in _SENTENCES:
        return text
    details = f" ({counted(count, 'cell')}{such})" if count else ""
    subject = "" if notice.column is None else f"“{notice.column}”: "
    return f"{subject}{text}{details}."


def all_worded(notices: Iterable[Notice]) -> list[str]:
    """The sentence of each notice."""
    return [worded(notice) for notice in notices]


def paragraph(notices: Iterable[Notice]) -> str:
    """The notices' sentences, as one text."""
    return " ".join(all_worded(notices))
