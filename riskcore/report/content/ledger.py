"""The ledger in words: what an import does, and the list of patients."""

import json

import numpy as np
import pandas as pd

from riskcore.messages.notices import all_worded, paragraph
from riskcore.messages.states import STATES
from riskcore.monitoring.imports import Imported
from riskcore.monitoring.ledger import WITHDRAWN, history, notes_from_json
from riskcore.report.blocks import Block, Items, Listing, Text, sentence
from riskcore.report.content.patient import decided
from riskcore.report.content.version import when
from riskcore.study.study import Study
from riskcore.text import counted, number_text
from riskcore.workspace.project import Project


def counts(result: Imported, preview: bool = False) -> str:
    """Says how many entries were added, corrected or there already."""
    corrections = f" ({counted(result.corrected, 'correction')})" if result.corrected else ""
    added, already = ("would be added", "are") if preview else ("added", "were")
    return f"{result.added:,} {added}{corrections}; {result.unchanged:,} {already} already in the ledger."


def consequence(result: Imported, preview: bool = False) -> str:
    """Says how an import changed the model's state, if it did."""
    before, after = (STATES[each].lower() for each in result.states)
    goes = "would go" if preview else "went"
    return "" if before == after else f"The model's state {goes} from “{before}” to “{after}”."


def imported(what: str, study: Study, result: Imported, preview: bool = False) -> list[Block]:
    """What an import did or, in a `preview`, would do."""
    notes = all_worded(map(study.labels.notice, result.notices))
    return [
        Text(f"{sentence(what)}: {counts(result, preview)}", "note"),
        Items([*notes, *filter(None, [consequence(result, preview)])], "warning"),
    ]


def _a_risk(risk: float) -> str:
    return "no risk" if pd.isna(risk) else f"a risk of {risk:.1%}"


def one_patient(study: Study, result: Imported) -> Text:
    """Says what became of one patient who was entered."""
    entry = result.entries.iloc[0]
    patient = f"“{result.entries.index[0]}”"
    decision = decided(study, entry["decision"], entry["reason"])
    risk = _a_risk(entry["risk"])
    if not result.added:
        return Text(
            f"Nothing was recorded: {patient} has been in the ledger since {when(entry['at'])}, with these "
            f"values and {risk}. If that is not the risk shown here, it came from another version: "
            "record it as a correction to replace it.",
            "warning",
        )
    verb = "Corrected" if result.corrected else "Recorded"
    notes = paragraph(notes_from_json(entry["notes"]))
    text = f"{verb} {patient} with {risk}. {decision} {notes} {consequence(result)}"
    return Text(text.strip(), "note")


def one_outcome(result: Imported) -> Text:
    """Says what became of one outcome that was entered."""
    patient = f"“{result.entries.index[0]}”"
    if not result.added:
        said = f"Nothing was recorded: the ledger already has this outcome for {patient}, or longer follow-up."
        return Text(said, "warning")
    verb = "Corrected" if result.corrected else "Recorded"
    return Text(f"{verb} the outcome of {patient}. {consequence(result)}".strip(), "note")


def withdrawn(result: Imported, what: str) -> str:
    """Says how many entries were withdrawn."""
    return f"{sentence(counted(result.added, what))} withdrawn. {consequence(result)}".strip()


def _outcomes(study: Study, entries: pd.DataFrame) -> list[str]:
    def in_words(event: float, time: float) -> str:
        if np.isnan(event):
            return ""
        what = ("No event", "Event", "Competing event", "The outcome was withdrawn")[int(event)]
        if np.isnan(time):
            return what
        return f"{what} {'at' if event else 'by'} {study.question.span(time) or number_text(time)}"

    return [in_words(*each) for each in entries[["event", "time"]].to_numpy(float).tolist()]


def _decisions(entries: pd.DataFrame) -> list[str]:
    return [
        sentence(f"{decision}{f': {reason}' if reason else ''}".replace("_", " "))
        for decision, reason in entries[["decision", "reason"]].fillna("").to_numpy().tolist()
    ]


def _moments(texts: pd.Series) -> pd.Series:
    return pd.to_datetime(texts, format="ISO8601", utc=True).dt.tz_localize(None)


def patients_frame(study: Study, patients: pd.DataFrame, typed: bool = False) -> pd.DataFrame:
    """The recorded patients, as a table to show or hand out."""
    columns = {
        "Patient": patients["patient"],
        "Seen": _moments(patients["seen"]) if typed else patients["seen"],
        "Version": patients["version"],
        "Risk (%)": 100 * patients["risk"].astype(float),
        "Decision": _decisions(patients),
        "Outcome": _outcomes(study, patients),
        "Outcome due": np.where(patients["due"], "Due", ""),
        "Corrections": patients["corrections"],
    }
    return pd.DataFrame(columns)


def one_history(project: Project, study: Study, patient: str) -> Listing:
    """Lists every entry about one patient."""
    entries = history(project, [patient])
    facts = entries[["at", "seen", "risk", "notes"]].to_numpy().tolist()
    lines = zip(facts, _decisions(entries), _outcomes(study, entries), strict=True)
    rows = []
    for (at, seen, risk, notes), decision, outcome in lines:
        if outcome:
            entry = outcome
        elif decision.lower() == WITHDRAWN:
            entry = "The patient was withdrawn"
        else:
            entry = f"Seen on {seen}, with {_a_risk(risk)}. {decision}. {paragraph(notes)}"
        rows.append([when(at), entry])
    note = "The latest entry of each kind stands, unless it is a withdrawal."
    return Listing(f"Every entry for “{patient}”", ["Entered", "Entry"], rows, note)


def _legible(text: str) -> str:
    """The ledger stores “Größe” with escapes, which only a program can read."""
    return json.dumps(json.loads(text), ensure_ascii=False) if "\\u" in text else text


def ledger_frame(project: Project, typed: bool = False) -> pd.DataFrame:
    """Every entry of the ledger, as a table to hand out."""
    entries = history(project).rename(columns={"notes": "decision_note"})
    if typed:  # a workbook's cell has no time zone
        entries = entries.assign(at=_moments(entries["at"]), seen=_moments(entries["seen"]))
        entries = entries.rename(columns={"at": "at_utc"})
        for name in ("inputs", "assumed"):
            entries[name] = entries[name].map(_legible, na_action="ignore")
    return entries.assign(decision_note=list(map(paragraph, entries["decision_note"])))
