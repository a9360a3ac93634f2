"""From a file and settings to a study."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from importlib.metadata import version

import numpy as np
import pandas as pd
import pyarrow as pa

from riskcore.arrays import Ints
from riskcore.cohort.cohort import Cohort, select_patients
from riskcore.cohort.excluded_columns import EARLIER_OUTCOME, LEAK
from riskcore.errors import Flag, InputError
from riskcore.inputs.guessing import with_guessed
from riskcore.inputs.schema import InputSchema
from riskcore.inputs.table import Table, apply_schema, find_column
from riskcore.models.modular.kind import MODULAR
from riskcore.models.protocol import Risks
from riskcore.models.published.kind import PUBLISHED, PublishedOptions
from riskcore.models.specified.fitting import check_values
from riskcore.models.specified.kind import SPECIFIED
from riskcore.notices import Notice
from riskcore.sources.bundles import Tables, bundle, unbundled
from riskcore.sources.normalisation import name_key
from riskcore.study.doubts.review import Review, review
from riskcore.study.evidence.description import describe_cohort
from riskcore.study.evidence.gates import build_gate
from riskcore.study.evidence.summaries import samples_of, summarise
from riskcore.study.external.local_values import check_beside_training
from riskcore.study.manuscript import Manuscript
from riskcore.study.module_names import chosen_names, with_module_names
from riskcore.study.settings import Settings
from riskcore.study.study import Provenance, Study, Training
from riskcore.study.training.bootstrap import measure_instability
from riskcore.study.training.crossvalidation import Progress, fit_and_validate
from riskcore.study.training.duration import duration_notice, fits_of
from riskcore.study.training.schema import input_schema
from riskcore.study.updating.recalibration import answering
from riskcore.validation.planning import Expected
from riskcore.validation.profile import Profile
from riskcore.validation.running import one_thread
from riskcore.validation.transportability import fails_later
from riskcore.version import __version__

_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")  # whose versions a study records


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes
    simulated: bool = False
    tables: Tables = field(default_factory=dict)

    @classmethod
    def of_stored(cls, name: str, stored: bytes, simulated: bool) -> "Upload":
        """Parts a stored file from its further tables."""
        data, tables = unbundled(stored)
        return cls(name, data, simulated, tables)

    @property
    def stored(self) -> bytes:
        return b"".join(bundle(self.data, self.tables))

    @property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for piece in bundle(self.data, self.tables):
            digest.update(piece)
        return digest.hexdigest()


@dataclass(frozen=True)
class HeldOut:
    """Each analysed patient's risks from models that never saw them, and which line of the file they are."""

    lines: Ints
    risks: Risks  # the first repeat under each model's key; see `repeats_of` for the others
    kin: Ints | None = None  # which rows were found to be one patient


@one_thread()
def train(
    upload: Upload,
    settings: Settings,
    progress: Progress = lambda *_: None,
    forewarn: Callable[[Notice], object] = lambda _: None,
    resamples: int = 0,
    expected: Expected | None = None,
    reviewed: Callable[[], Review] | None = None,
) -> tuple[Study, HeldOut]:
    """Fits and validates every model. `forewarn` hears what is worth knowing before the fits begin.

    It raises `Unanswered` while a question is open. With `resamples`, it then measures the models' instability.
    A caller that has `reviewed` this file and these settings can save reading them again.
    """
    progress(0.0, "Reading the file")
    found = reviewed() if reviewed else review(settings.table(upload.data, upload.tables), settings)
    cohort = found.cohort()
    asked = settings_to_fit(settings, cohort, found.learns_missing)
    settings = _resolved(settings, cohort)
    progress(0.02, "Describing the cohort")
    description = describe_cohort(found)
    del found
    manuscript = Manuscript(expected=expected or Expected())
    description.check_expected(cohort.question, manuscript.expected)
    schema = _as_the_paper_says(input_schema(cohort, asked), settings)
    # Dropping the file's text halves the memory that a large cohort holds on to.
    cells = replace(cohort.table.cells, columns=[])
    cohort = replace(cohort, table=replace(cohort.table, cells=cells, sources={}))
    pa.default_memory_pool().release_unused()
    if long := duration_notice(cohort, settings, description, resamples):
        forewarn(long)
    fits = fits_of(cohort, settings, description)
    first = fits / (fits + resamples)  # training's share of the work
    models, errors, validation, held_out = fit_and_validate(
        cohort, asked, description, lambda done, doing: progress(first * done, doing)
    )
    progress(0.98 * first, "Replaying the gate")
    chosen = settings.chosen or validation.verdict.deciding
    gates = {}
    for name in models:
        risk, target = held_out[name][:, 0], settings.gate_target if name == chosen else None
        failed = fails_later(validation.later_patients, name)
        gates[name] = build_gate(cohort, risk, cohort.threshold, target, settings.seed, failed)
    versions = {"riskcore": __version__} | {name: version(name) for name in _LIBRARIES}
    today = date.today().isoformat()
    provenance = Provenance(upload.name, upload.digest, upload.simulated, today, versions)
    summaries = summarise(cohort, models, errors, held_out)
    if validation.selection:
        needed = {*validation.selection.chosen, *settings.named_by_models}
        schema = _with_typical(schema, description.profile, needed)
        description = replace(description, profile=description.profile.only(needed))
    training = Training(validation, summaries)
    study = Study(
        settings, provenance, schema, description, models, gates, training, manuscript=manuscript
    )
    study = with_module_names(study, chosen_names(settings, study.labels))
    if resamples:

        def refitting(done: float, doing: str) -> None:
            progress(first + (1 - first) * done, doing)

        instability = measure_instability(study, cohort, asked, resamples, refitting)
        study = replace(study, instability=instability)
    return study, HeldOut(cells.lines[cohort.rows], held_out, cohort.kin)


def training_table(study: Study, data: bytes) -> Table:
    """Reads a study's training file again, with the columns in its schema read as they were."""
    cells = study.settings.cells(data, learnt=study.schema.joined)
    table = apply_schema(study.schema, cells, own=True)
    return with_guessed(table, study.settings.column_choices)


def held_out_patients(study: Study, data: bytes, held_out: HeldOut) -> tuple[Cohort, Risks]:
    """Finds the training patients by their lines, so that no risk can go to another patient."""
    made = [name for step in study.settings.preparation.makers() for name in step.makes]
    wanted = [*made, *study.scorer.predictors]
    table = study.settings.recipe.apply(training_table(study, data), wanted)
    analysed = np.isin(table.cells.lines, held_out.lines)
    known = table.frame[study.question.outcome].where(analysed)
    table = replace(table, frame=table.frame.assign(**{study.question.outcome: known}), outside={})
    cohort = select_patients(table, study.question)
    cohort = replace(cohort, predictors=tuple(study.scorer.predictors))
    found = np.searchsorted(held_out.lines, table.cells.lines[cohort.rows])
    if held_out.kin is not None:
        cohort = replace(cohort, kin=pd.factorize(held_out.kin[found])[0])
    return cohort, {key: risk[found] for key, risk in held_out.risks.items()}


def referred_for_inputs(study: Study, data: bytes, cohort: Cohort) -> float | None:
    """The share of the training patients who would be referred for their inputs, if their file came as new."""
    try:
        scores = study.scorer.score(study.settings.cells(data, learnt=study.schema.joined))
    except InputError:
        return None
    doubtful = scores.table.cells.lines[scores.reason == "check_input"]
    inside = np.isin(cohort.table.cells.lines[cohort.rows], doubtful)
    return float(np.average(inside, weights=cohort.outcome.share))


def _as_the_paper_says(schema: InputSchema, settings: Settings) -> InputSchema:
    """A column that states no unit or label was taken to be as a published model describes it."""
    definition = settings.of(PUBLISHED).definition
    filled = {}
    for name, said in definition.inputs.items() if definition else ():
        own = schema[name]
        filled[name] = replace(own, unit=own.unit or said.unit, label=own.label or said.label)
    return replace(schema, inputs=schema.inputs | filled)


def _with_typical(schema: InputSchema, profile: Profile, needed: set[str]) -> InputSchema:
    """A predictor that was not chosen may still go into a formula, and a form may leave it empty."""
    spare = {
        name: replace(schema[name], typical=typical)
        for name, typical in profile.reference().items()
        if name not in needed
    }
    return replace(schema, inputs=schema.inputs | spare)


def settings_to_fit(settings: Settings, cohort: Cohort, learn_missing: bool) -> Settings:
    """Gives the settings in the cohort's spelling and unit of time, or refuses what does not suit it."""
    named = set(map(name_key, [*settings.named_by_models, *settings.forced_in]))
    for name, why in cohort.left_out.items():
        if why in (LEAK, EARLIER_OUTCOME) and name_key(name) in named:
            raise InputError(
                f"A model names “{name}”, which is left out because it may give the outcome away. Take it "
                "out of that model, or include it if it is known when the prediction is made",
                Flag("--include"),
                ".",
            )
    settings.check_options(cohort.predictors)
    settings = replace(_resolved(settings, cohort), learn_missing=learn_missing)
    for module in () if learn_missing else settings.of(MODULAR).modules:
        module.check_blind()
    if SPECIFIED.key in settings.kinds:
        check_values(cohort.frame, samples_of(cohort), settings.of(SPECIFIED))
    if definition := settings.of(PUBLISHED).definition:
        definition = definition.in_unit(cohort.question.time_unit)
        check_beside_training(definition, cohort)
        return settings.with_options(PUBLISHED, PublishedOptions(definition))
    return settings


def _resolved(settings: Settings, cohort: Cohort) -> Settings:
    if settings.max_predictors is None:
        settings = replace(settings, forced=())
    return replace(
        settings.with_own_columns(partial(find_column, cohort.table)),
        preparation=settings.preparation.with_names(partial(find_column, cohort.table)),
        question=cohort.question.defaulting_to(cohort.threshold),
        edited_after_results=settings.edited_after_results and bool(settings.of(MODULAR).modules),
    )


def with_chosen(study: Study, model: str) -> Study:
    """A study in which another model decides. It gets a new key."""
    target = study.gates[model].plan.chosen_target
    settings = replace(study.settings, chosen=model, gate_target=target)
    return replace(study, key="", settings=settings)


def with_target(study: Study, cohort: Cohort, held_out: Risks, target: float | None) -> Study:
    """A study whose gate aims at another error. It gets a new key."""
    risk = held_out[study.chosen][:, 0]
    plan = study.gate.plan
    gate = build_gate(cohort, risk, plan.threshold, target, study.settings.seed, plan.failed_later)
    settings = replace(study.settings, gate_target=target)
    model = study.chosen
    study = replace(study, key="", settings=settings, gates=study.gates | {model: gate})
    if (update := study.update) is None:
        return study
    after = update.answering_after | {model: answering(study, model, cohort, held_out[model])}
    return replace(study, update=replace(update, answering_after=after))
