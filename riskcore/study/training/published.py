"""A study of a published model alone. What training would have learnt comes from local patients, later."""

import hashlib
from dataclasses import replace
from datetime import date

import numpy as np

from riskcore.cohort.cohort import Cohort
from riskcore.cohort.question import Question, no_event_for
from riskcore.errors import InputError
from riskcore.gate.plan import Cut, GatePlan
from riskcore.inputs.schema import Input, InputSchema
from riskcore.inputs.values import level_text
from riskcore.models.encoding import Category, Encoder, Encoding, Number
from riskcore.models.formulas import Source
from riskcore.models.published.definition import Definition, Described
from riskcore.models.published.example import check_example
from riskcore.models.published.kind import PUBLISHED, PublishedOptions
from riskcore.models.published.model import PublishedModel
from riskcore.sources.normalisation import name_key
from riskcore.study.evidence.description import Description
from riskcore.study.evidence.gates import Gate
from riskcore.study.settings import Settings
from riskcore.study.study import Provenance, Study
from riskcore.validation.characteristics import describe_patients, follow_up_of
from riskcore.validation.profile import Profile
from riskcore.validation.sample_size import SampleSize, check_sample_size
from riskcore.version import __version__

_UNUSED_THRESHOLD = 0.5  # with none stated, the first local patients give it
_OF_A_COHORT = ("exclude", "include", "site", "date", "subgroups", "prevalence", "weight")


def define(definition: Definition, question: Question) -> Study:
    """Makes a study that has a scorer and no evidence. It refers everyone until patients approve it."""
    check_example(definition)
    question = _asked(definition, question)
    inputs = {s.name: _input(s, definition.described(s.name)) for s in definition.sources}
    encoding = Encoding(tuple(_encoder(inputs[name]) for name in sorted(inputs)))
    ends = (*question.events, *question.competing)
    levels = (*ends, no_event_for(ends))
    inputs[question.outcome] = Input(question.outcome, "category", levels=levels, open=True)
    if question.time:
        inputs[question.time] = Input(question.time, "number", unit=question.time_unit)
    nobody = Profile(encoding, np.zeros(encoding.starts[-1]))
    plan = GatePlan(question.threshold or _UNUSED_THRESHOLD, 0, 0, 0, False, (Cut(0, 1, 1, 0, 0),))
    model = PublishedModel.alone(definition)
    digest = hashlib.sha256(model.signature.encode()).hexdigest()
    today = date.today().isoformat()
    return Study(
        Settings(question=question, options={PUBLISHED.key: PublishedOptions(definition)}),
        Provenance(definition.name, digest, False, today, {"riskcore": __version__}),
        InputSchema(inputs),
        Description(0, 0, (), (), (), {}, (), nobody, (), SampleSize(0, 0, 0), ()),
        {PUBLISHED.key: model},
        {PUBLISHED.key: Gate(plan)},
    )


def _asked(definition: Definition, question: Question) -> Question:
    if not (question.outcome and question.events):
        raise InputError(
            "Say which column will hold the outcome, and which of its values means the event: "
            '"question": {"outcome": "died", "events": ["1"]}.'
        )
    if definition.horizons and not question.time:
        raise InputError(
            "The model has a horizon, so say which column will hold the follow-up time, and its unit."
        )
    if given := [name for name in _OF_A_COHORT if getattr(question, name)]:
        raise InputError(
            f"“{given[0]}” describes a cohort, and not a model. Give it when you train or validate."
        )
    question = replace(
        question,
        events=tuple(map(level_text, question.events)),
        competing=tuple(map(level_text, question.competing)),
        horizons=definition.horizons,
        time_unit=definition.time_unit,
    )
    question.check()
    if set(question.events) & set(question.competing):
        raise InputError("A value cannot be both the event and a competing event.")
    roles = filter(None, (question.outcome, question.time, question.patient))
    names = [*definition.columns, *roles]
    keys = list(map(name_key, names))
    if twice := [name for name in names if keys.count(name_key(name)) > 1]:
        raise InputError(f"The column “{twice[0]}” is named for two purposes. Keep one of them.")
    return question


def _input(source: Source, said: Described) -> Input:
    known = Input(source.name, "number", said.label, unit=said.unit, untrained=True)
    if source.levels is not None:
        return replace(known, kind="category", levels=source.levels, open=not said.levels)
    grades = tuple(sorted(map(float, said.levels)))
    ends = said.range or ((grades[0], grades[-1]) if grades else None)
    return replace(known, usual=ends, plausible=ends, grades=grades, open=not ends)


def _encoder(input: Input) -> Encoder:
    if input.kind == "category":
        return Category(input.name, input.levels, None, False)
    low, high = input.usual or (0, 0)
    knots = input.grades or tuple(np.unique(np.linspace(low, high, 5)).tolist())
    return Number(input.name, knots, knots[0], False, input.is_flag)


def with_local_threshold(study: Study, cohort: Cohort) -> Study:
    """A definition that states no threshold takes these patients' event rate, as training would."""
    if study.question.threshold:
        return study
    return _asking(study, study.settings.question.defaulting_to(cohort.threshold))


def with_threshold(study: Study, threshold: float) -> Study:
    """For a gate that gives no decisions, and so has nothing else to plan anew."""
    return _asking(study, study.settings.question.choosing(threshold))


def _asking(study: Study, question: Question) -> Study:
    assert question.threshold
    gate = replace(study.gate, plan=replace(study.gate.plan, threshold=question.threshold))
    settings = replace(study.settings, question=question)
    return replace(study, settings=settings, gates={study.chosen: gate})


def with_local_patients(study: Study, cohort: Cohort) -> Study:
    """Lets these patients say what is usual, so that a later file's other units or codes are doubted."""
    if study.training:
        return study
    profile = Profile.of(cohort.frame, False, cohort.outcome.share)
    inputs = {name: _settled(study.schema[name], cohort) for name in cohort.predictors}
    outcome = study.schema[study.question.outcome]
    others = tuple(cohort.censored_values)
    ends = (*study.question.events, *study.question.competing)
    # The ledger keeps no spelling of "no event", so it cannot tell which of them files use.
    if outcome.open and cohort.table.sources and others:
        inputs[outcome.name] = replace(outcome, levels=(*ends, *others), open=False)
    description = replace(
        study.description,
        patients=len(cohort),
        events=int(cohort.outcome.event.sum()),
        rates=tuple(map(cohort.rate, study.question.axis)),
        flow=cohort.flow,
        other_values=others,
        profile=profile,
        characteristics=describe_patients(cohort),
        sample_size=check_sample_size(cohort, profile.encoding),
        follow_up=follow_up_of(cohort.outcome),
    )
    schema = replace(study.schema, inputs=study.schema.inputs | inputs)
    return replace(study, schema=schema, description=description)


def _settled(input: Input, cohort: Cohort) -> Input:
    if not input.open:
        return input
    found = replace(input.settled(cohort.column(input.name)), open=False, learnt_missing=True)
    levels = dict.fromkeys([*found.levels, *input.levels])
    return replace(found, levels=tuple(levels), pooled=found.pooled and not levels)
