"""The options of `train` that add a model, or limit the predictors."""

from dataclasses import replace
from pathlib import Path

from riskcore.cli.options import FurtherModels, splits_at
from riskcore.cohort.question import Question
from riskcore.errors import InputError
from riskcore.formats.definition import definition_from_json
from riskcore.formats.modelfile import study_from_bytes
from riskcore.models.points.kind import POINTS
from riskcore.models.published.definition import Definition
from riskcore.models.published.kind import PUBLISHED, PublishedOptions
from riskcore.models.specified.kind import SPECIFIED, SpecifiedOptions
from riskcore.models.specified.terms import spelt_as
from riskcore.sources.archives import own_kind
from riskcore.sources.files import load
from riskcore.study.settings import Settings
from riskcore.study.updating.recalibration import published_as_used


def _published_in(path: Path) -> tuple[Definition, Question]:
    data = load(path)
    if not own_kind(data):
        return definition_from_json(data)
    study = study_from_bytes(data)
    if (definition := published_as_used(study)) is None:
        raise InputError(
            f"“{path.name}” holds no published model. To compare with a trained one, add its risks to "
            "the file with riskcore predict, and name that column (--score)."
        )
    return definition, study.settings.question


def with_published(settings: Settings, path: Path | None, own_outcome: bool) -> Settings:
    """Where nothing else says what to predict, the definition's question does."""
    if path is None:
        return settings
    definition, question = _published_in(path)
    if not (own_outcome or settings.question.outcome):
        horizons = definition.horizons if question.time else ()
        settings = replace(settings, question=replace(question, horizons=horizons))
    elif settings.question.threshold is None:
        asked = replace(settings.question, threshold=question.threshold)
        settings = replace(settings, question=asked)
    return settings.with_options(PUBLISHED, PublishedOptions(definition))


def _with_terms(settings: Settings, terms: str | None, references: list[str]) -> Settings:
    options = settings.of(SPECIFIED) if terms is None else SpecifiedOptions(terms)
    if references and not options.terms.strip():
        raise InputError("--reference needs --terms.")
    levels = dict(options.references)
    for text in references:
        # A name and a level may both hold =, so the terms' own columns say where it parts them.
        if not (splits := splits_at(text, "=")):
            raise InputError(f"--reference “{text}” must be like sex=Male.")
        known = (pair for pair in splits if spelt_as(pair[0], options.columns))
        name, level = next(known, splits[0])
        levels[spelt_as(name, options.columns) or name] = level
    if not options.terms.strip():
        return settings.without(SPECIFIED)
    return settings.with_options(SPECIFIED, replace(options, references=levels))


def with_models(settings: Settings, asked: FurtherModels) -> Settings:
    settings = _with_terms(settings, asked.terms, asked.reference or [])
    if asked.points or asked.max_items is not None:
        options = replace(settings.of(POINTS), wanted=True)
        most = options.max_items if asked.max_items is None else asked.max_items
        settings = settings.with_options(POINTS, replace(options, max_items=most))
    if asked.max_predictors is not None:
        settings = replace(settings, max_predictors=asked.max_predictors)
    if asked.force and settings.max_predictors is None:
        raise InputError("--force needs --max-predictors. Without that, every predictor is used.")
    return replace(settings, forced=tuple(dict.fromkeys([*settings.forced, *(asked.force or ())])))
