"""The words for notices about a published model or an existing score."""

_IT = "{kind:existing} “{name}”"
_KEEP = f"Keep {_IT}, with an AUC of {{auc}}"
_GAIN = "On the same patients, the AUC of {model:model} minus its own is {gain}."

OF_CELLS = {
    "unnamed_level": "the equation does not name {which}, and takes that as its reference; map any value "
    "that is another spelling of one that it names",
}
NEW_SITE = "Validate and recalibrate it at any other site before it is used there."
_RANGE = "({low:number} to {high:number})"
WITHOUT_TRAINING = {
    "unknown_level": "{it} is not among the values that are expected, so it may be coded otherwise",
    "new_grade": "{it} is not among the grades that are expected",
    "far_outside": f"{{it}} lies well outside the expected range {_RANGE}; check its unit",
    "outside": f"{{it}} is outside the usual range {_RANGE}",
    "column_unit": "the file gives it in {column_unit}, but the definition states no unit; the numbers "
    "were taken as they are, so check that they agree",
    "fails_later": "On the later patients, {model:model} gave no better decisions than flagging everybody or "
    "nobody at {threshold:percent}, with an AUC of {auc} and an O/E of {value:.2f}. Do not use it as it stands. "
    "If only the O/E is off, recalibrating on recent patients will do.",
    "worse_later": "On the later patients, {model:model} does worse: its AUC is {auc}, against {mixed:.2f} on "
    "all patients. Expect the lower figure.",
    "fails_at_sites": "At {sites} of {judged} sites, {model:model} gave no better decisions than flagging "
    f"everybody or nobody at {{threshold:percent}}, and its pooled AUC is {{auc}}. {NEW_SITE}",
    "worse_at_sites": "Within single sites, {model:model} does worse: its pooled AUC is {auc}, against "
    f"{{mixed:.2f}} with the sites mixed. {NEW_SITE}",
    "off_at_sites": "At {sites} of {judged} sites, the risks from {model:model} were clearly too high or too "
    f"low. {NEW_SITE}",
}
SENTENCES = {
    # The verdict.
    "keep_better": f"{_KEEP}: it beats {{model:model}}. {_GAIN}",
    "keep_as_good": f"{_KEEP}: it does as well as {{model:model}}. {_GAIN}",
    "keep_for_want_of_evidence": f"{_KEEP}, for now: these data cannot tell whether {{model:model}} "
    f"is better. {_GAIN}",
    "keep_for_its_decisions": f"{_KEEP}, for now: {{model:model}} ranks patients better, but has the "
    f"lower net benefit at this threshold. {_GAIN}",
    "keep_alone": f"{_KEEP}: it is useful here, and no new model is.",
    "use_over_existing": "Use {model:model}, with an AUC of {auc}: the other new models do not clearly "
    "beat the existing one.",
    "existing_beaten": f"It beats {_IT}, whose AUC is {{auc}}.",
    "existing_useless": f"As for {_IT}, it is not clearly useful here, with an AUC of {{auc}}.",
    "existing_too_few": f"Too few patients can be scored by {_IT} to compare with it.",
    "existing_lacking": "It scores no patient who lacks its values: {count:patient} here.",
    "recalibrate_first": "Recalibrate it before its risks are used.",
    "decides_meanwhile": "Until then, decisions come from {model:model}.",
    "score_cannot_decide": "riskcore cannot work that score out, so its own decisions come from "
    "{model:model}. To let the score decide, enter it as a published model.",
    # Patients with no risk.
    "no_risk": "No risk from {model:model} for {count:patient}: an input is lacking, or is "
    "a value that it cannot take.",
    "row_lacks_input": "No risk from {model:model}: there is no value for {names:quoted}.",
    "row_undefined": "No risk from {model:model}: its equation or its table has none for these values.",
    "lacks_input": "Left out: no risk from the published model",
    "without_risk": "These results leave out {count:patient} with no risk: an input is lacking, or "
    "is a value that the equation cannot take. If they differ from the others, so may the results.",
    "levels_lumped": "The published equation does not name {levels:quoted} in “{column}”, so those "
    "patients are scored as “any other level”. If the paper means that, list all its levels in the definition.",
    "level_absent": "The published equation asks whether “{column}” is {levels:quoted}, and no patient "
    "here is. If the file spells that otherwise, those patients' risks are wrong.",
    "as_published": "{source} ({count:patient}; as published)",
    "awaiting_patients": "No local patients have approved this published model yet, so every patient is "
    "referred. Validate it on patients with outcomes.",
}
