"""What a version is, and why it may not be relied on."""

from riskcore.cohort.question import Question
from riskcore.inputs.labels import Labels
from riskcore.messages.states import STATES, Caution, state_cautions
from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.report.content.origin import origin_of
from riskcore.study.settings import Settings
from riskcore.study.study import Study
from riskcore.text import counted
from riskcore.workspace.project import ProjectInfo
from riskcore.workspace.versions import Version


def when(moment: str) -> str:
    """Writes a stored moment to the minute."""
    return f"{moment[:10]} {moment[11:16]} UTC"


def _predicting(question: Question) -> str:
    return question.describe(question.axis[0]) if question.is_complete else "nothing yet"


def question_of(settings: Settings) -> str:
    """Says what the settings ask to predict."""
    return _predicting(settings.question.labelled(Labels.of({}, settings.reading)))


def asked(info: ProjectInfo) -> str:
    """Says what a project is set to predict, and from which file."""
    return f"Set to predict {question_of(info.settings)}, from {info.file_name}."


def _summary(study: Study) -> str:
    source = origin_of(study).source.format(study.provenance.file_name)
    return f"{_predicting(study.question)}, from {source}"


def version_in_words(version: Version, study: Study) -> str:
    """Names a version, for a list of them."""
    return f"Version {version.number}: {_summary(study)} ({version.label}, {when(version.created)})"


def identity(now: VersionInUse) -> str:
    """Says which version is in use, what it predicts, and its state."""
    study = now.study
    size = f" ({counted(study.description.patients, 'patient')})" if study.training else ""
    answers = study.gate.plan.approved and not stopped(now)
    return (
        f"Version {now.version.number} ({now.version.label}) predicts {_summary(study)}{size}. "
        f"Decisions {'come' if answers else 'would come'} from {study.deciding.in_a_sentence}. "
        f"State: {STATES[now.status.state].lower() if now.status else 'unknown'}."
    )


def in_brief(now: VersionInUse) -> str:
    """The version in use and its state, in one sentence."""
    states = " and ".join(each.state for each in warnings(now)) or "up to date and answering"
    changed = f" Changed: {', '.join(now.changes)}." if now.changes else ""
    return (
        f"Version {now.version.number}, which predicts {_summary(now.study)}, is {states}.{changed}"
    )


def marks(now: VersionInUse) -> list[str]:
    """The warnings that a download of this version must carry."""
    return [each.text for each in warnings(now)]


def warnings(now: VersionInUse) -> list[Caution]:
    """What is amiss with the version in use, each with where to mend it."""
    found = []
    if now.changes:
        text = f"Out of date. Changed since this version was trained: {', '.join(now.changes)}."
        if {"the question", "the file"} & set(now.changes):
            text += f" The project is now s{asked(now.info)[1:]}"
        remedy = ("Update on Train", "train")
        if not now.study.training:
            text = "The published model in the settings is no longer the one in use."
            remedy = ("See Published model", "published")
        found.append(Caution("out of date", text, *remedy))
    if now.status is None:
        text = "No decisions. The ledger cannot be read, so nobody can tell whether the model is paused."
        found.append(Caution("without its ledger", text, "See Monitor", "monitor"))
    return found + state_cautions(now.study.predictor, now.status)


def stopped(now: VersionInUse) -> str:
    """Why an approved model gives no decisions, if so."""
    if now.status is None:
        return "The ledger cannot be read."
    return "The model is paused." if now.status.paused else ""
