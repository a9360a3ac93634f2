"""The sentences of a paper's methods, and the table of provenance."""

from riskcore.messages.notices import worded
from riskcore.models.protocol import NamesColumns
from riskcore.models.registry import MODELS
from riskcore.report.blocks import Listing
from riskcore.report.content import design, selection
from riskcore.report.content.origin import origin_of
from riskcore.report.content.preparation import in_methods
from riskcore.report.content.threshold import threshold_in_words
from riskcore.study.study import Study
from riskcore.text import counted, number_text

NOT_A_DEVICE = (
    "riskcore is a research tool, not a medical device. Its results support a clinician's "
    "judgement, and do not replace it."
)
INTENDED_USE = (
    "Intended use: research on patients like those in this cohort. Validate the models on your "
    "own patients before anyone acts on them."
)


def of_models(study: Study) -> str:
    options = study.settings.options
    text = " ".join(MODELS[key].describe(each, options[key]) for key, each in study.models.items())
    if study.settings.edited_after_results:
        text += " The modules were edited after results had been seen, so the stratifier's validation is optimistic."
    return text


def of_data(study: Study) -> str:
    """What was predicted from what, and how the training file was prepared."""
    question = study.question
    settings = study.settings
    text = (
        f"We used riskcore {study.provenance.versions['riskcore']} to predict "
        f"{question.describe(question.axis[0])} from "
        f"{counted(len(study.description.characteristics), 'predictor')} in {study.description.patients:,} rows. "
    )
    text += in_methods(study)
    if settings.preparation.keep:
        kept = (str(study.labels.condition(each)) for each in settings.preparation.keep)
        text += f"Rows were kept if {' and '.join(kept)}. "
    if question.horizons:
        text += (
            f"Risks were predicted at {', '.join(map(number_text, sorted(question.horizons)))} "
            f"{question.time_unit or 'units of time'}, and censoring was handled by inverse "
            "probability weights. "
        )
    text += design.in_methods(study) + selection.in_methods(study)
    own = any(isinstance(settings.of(kind), NamesColumns) for kind in settings.kinds.values())
    unless = "Unless stated otherwise below, m" if own else "M"
    missing = "were modelled with indicators"
    if not study.learns_missing:
        missing = (
            "were drawn from similar patients for fitting, and taken as the median or the commonest "
            "level for prediction"
        )
    if any(step.code in ("no_outcome", "unknown_outcome") for step in study.description.flow):
        text += "Rows with no outcome were left out. "
    return (
        f"{text}{unless}issing predictor values {missing}, and measurements were limited to about "
        "their 1st and 99th percentiles. Classes were not rebalanced."
    )


def is_grouped(study: Study) -> bool:
    """Whether any column, or their being copies, said which rows are one patient."""
    has_copies = any(each.answer == "together" for each in study.description.findings)
    return bool(study.question.patient) or has_copies


def of_validation(study: Study) -> str:
    """How trained models were validated."""
    validation = study.validation
    text = f"Performance was estimated by stratified {validation.folds}-fold cross-validation"
    text += f", repeated {validation.repeats} times" if validation.repeats > 1 else ""
    text += ", with every modelling step inside the folds"
    text += " and each patient's rows kept together. " if is_grouped(study) else ". "
    text += (
        "The 95% intervals come from influence functions, are paired for differences, and leave "
        "out the variance of refitting."
    )
    if any(each.performance for each in validation.existing):
        text += (
            " The existing model was compared on the patients whom it could score, as it stood and "
            "with its intercept and slope recalibrated within the folds."
        )
    if validation.sites:
        text += (
            " Each site was also left out in turn, and the results were pooled by random effects."
        )
    if validation.later_patients:
        text += " Models trained on the earlier patients were also tested on the later ones."
    if found := study.instability:
        text += (
            f" Instability was measured by repeating every modelling step on {found.refits:,} bootstrap "
            "samples of the patients (Riley and Collins, 2023)."
        )
    if further := sum(bool(each.separate) for each in study.external):
        text += f" The final models were validated on {counted(further, 'further cohort')}."
    if study.recalibrated_on:
        return f"{text} The models were recalibrated on {worded(study.recalibrated_on)}."
    return f"{text} The models were not updated after training."


def of_gate(study: Study) -> str:
    """How risks become decisions."""
    plan = study.gate.plan
    return (
        f"The output is a risk; patients are flagged at or above {threshold_in_words(study)}, and "
        "decisions are gated by a confidence cut and "
        f"SafePredict (Kocak et al., arXiv:1708.06425) with a target error of {plan.target:.3g}. "
        f"The seed was {study.settings.seed}."
    )


def provenance_table(study: Study, note: str) -> Listing:
    """What the study was made from, when, and with what."""
    source = study.provenance
    tables = ", with its further tables" if study.schema.joined else ""
    rows = [
        ["File", source.file_name],
        [f"SHA-256 of the file{tables}", source.data_digest],
        [f"{origin_of(study).made.capitalize()} on", source.trained],
        ["Model fingerprint", study.key],
        ["Seed", str(study.settings.seed)],
        ["Software", ", ".join(f"{name} {number}" for name, number in source.versions.items())],
    ]
    return Listing("How this study was made", ["", "Value"], rows, note)
