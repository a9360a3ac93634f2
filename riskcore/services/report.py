"""Making what is handed out about a model: its report, figures, settings and calculator."""

from dataclasses import dataclass, replace

from riskcore.errors import InputError
from riskcore.exports.calculator.files import calculator_file
from riskcore.formats.settings import settings_to_json
from riskcore.messages.states import state_cautions
from riskcore.monitoring.gate_state import GateState
from riskcore.monitoring.pause_lookup import Place, look_up_pause
from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.report.content.version import marks
from riskcore.report.files import figures_file, report_file
from riskcore.study.study import Study
from riskcore.workspace.project import Project
from riskcore.workspace.project_folder import ProjectFolder

SUFFIXES = (".html", ".pdf", ".docx", ".xlsx", ".zip", ".json")


@dataclass(frozen=True)
class Reportable:
    """A study, with the cautions that must be printed on whatever is made of it."""

    study: Study
    state: GateState | None
    marks: list[str]
    ledger_problem: str = ""

    @classmethod
    def of_version(cls, now: VersionInUse) -> "Reportable":
        """Takes a project's version in use."""
        return cls(now.study, now.status, marks(now), now.ledger_problem)

    @classmethod
    def of_model_file(cls, study: Study, place: Place) -> "Reportable":
        """Looks up the study's pause. A project that is named also gives its manuscript."""
        found = look_up_pause(study.predictor, place)
        written = study.manuscript
        if isinstance(place, ProjectFolder):
            written = written.overridden_by(Project(place.catalogue, place.id).manuscript())
        study = replace(study, pause=found.pause, manuscript=written)
        cautions = state_cautions(study.predictor, found.state)
        return cls(study, found.state, [each.text for each in cautions])


def report(subject: Reportable, suffix: str) -> bytes:
    """Makes the report in one of `SUFFIXES`. A .zip holds its figures, and a .json the settings."""
    if suffix == ".json":
        return settings_to_json(subject.study.settings).encode()
    if suffix == ".zip":
        return figures_file(subject.study)
    return report_file(subject.study, suffix, subject.marks)


def calculator(subject: Reportable, suffix: str) -> bytes:
    """Makes the calculator, as .html or .xlsx. It is refused while nobody can tell if the model is paused."""
    if subject.ledger_problem:
        raise InputError(subject.ledger_problem)
    return calculator_file(subject.study, suffix, subject.state, subject.marks)
