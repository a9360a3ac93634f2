"""From a file and settings to a study."""

import hashlib
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import version

from riskcore.cohort.cohort import Cohort
from riskcore.models.modular.modules import check_modules
from riskcore.reading.files import read_bytes
from riskcore.study.crossvalidation import Progress, fit_and_validate
from riskcore.study.description import describe_cohort
from riskcore.study.fitted import Risks
from riskcore.study.gates import build_gate
from riskcore.study.settings import ModelName, Settings
from riskcore.study.study import Provenance, Study
from riskcore.study.summaries import summarise
from riskcore.validation.verdict import MODELS
from riskcore.version import __version__


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes
    simulated: bool = False

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


def train(
    upload: Upload, settings: Settings, progress: Progress = lambda *_: None
) -> tuple[Study, Risks]:
    """The study, and each analysed patient's held-out risks."""
    progress(0.0, "Reading the file")
    cohort = settings.cohort(read_bytes(upload.data, settings.reading))
    # Dropping the file's text halves the memory that a large cohort holds on to.
    cohort = replace(cohort, table=replace(cohort.table, texts={}))
    check_modules(settings.modular.modules, cohort.predictors)
    settings = _resolved(settings, cohort)
    progress(0.02, "Checking the cohort")
    description = describe_cohort(cohort, settings.learn_missing)
    informative = any(finding.remedy == "missingness" for finding in description.findings)
    models, validation, held_out = fit_and_validate(cohort, settings, informative, progress)
    progress(0.98, "Replaying the gate")
    chosen = settings.chosen or validation.verdict.recommended or "regression"
    gates = {
        name: build_gate(
            cohort,
            held_out[name][:, 0],
            cohort.threshold,
            settings.gate_target if name == chosen else None,
            settings.seed,
        )
        for name in MODELS
    }
    versions = {"riskcore": __version__} | {
        n: version(n) for n in ("numpy", "pandas", "scikit-learn", "scipy")
    }
    provenance = Provenance(
        upload.name, upload.digest, upload.simulated, date.today().isoformat(), versions
    )
    summaries = summarise(cohort, models, held_out)
    return Study(settings, provenance, description, models, validation, summaries, gates), held_out


def _resolved(settings: Settings, cohort: Cohort) -> Settings:
    return replace(settings, question=replace(cohort.question, threshold=cohort.threshold))


def is_up_to_date(study: Study, digest: str | None, settings: Settings, cohort: Cohort) -> bool:
    """Whether training on this file with these settings would fit the study's models again."""
    trained, asked = (
        replace(s, chosen=None, gate_target=None)
        for s in (study.settings, _resolved(settings, cohort))
    )
    return study.provenance.data_digest == digest and trained == asked


def with_chosen(study: Study, model: ModelName) -> Study:
    settings = replace(
        study.settings, chosen=model, gate_target=study.gates[model].plan.chosen_target
    )
    return replace(study, key="", settings=settings)


def with_target(study: Study, cohort: Cohort, held_out: Risks, target: float | None) -> Study:
    risk = held_out[study.chosen][:, 0]
    gate = build_gate(cohort, risk, study.performance.threshold, target, study.settings.seed)
    settings = replace(study.settings, gate_target=target)
    return replace(study, key="", settings=settings, gates=study.gates | {study.chosen: gate})
