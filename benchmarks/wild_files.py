"""Reads real files as their owners saved them, and compares each with its known right reading.

python -m benchmarks.wild_files FOLDER
"""

import json
import sys
from pathlib import Path

from riskcore.cohort.question import Question, event_levels, is_event
from riskcore.library import read_table
from riskcore.sources.normalisation import tidy


def faults(entry, table):
    dropped = sum(note.values["columns"] for note in table.notes if note.code == "blank_columns")
    if table.frame.shape != (entry["rows"], entry["columns"] - dropped):
        yield f"shape {table.frame.shape}"

    def column(name):
        if isinstance(name, int) or name.startswith("Unnamed: "):
            return list(table.inputs.values())[int(str(name).split()[-1])]
        return table.inputs[tidy(name)]

    for name in entry["numeric_columns"]:
        found = column(name)
        if table.frame[found.name].dtype.kind != "f" and not found.codes:
            yield f"{name} is {table.kinds[found.name]}"
    outcome = column(entry["outcome"]["column"])
    values = entry["outcome"]["event_value"]
    values = [str(value) for value in (values if isinstance(values, list) else [values])]
    events = is_event(
        table, Question(outcome.name, event_levels(table, outcome.name, values))
    ).sum()
    if events != entry["outcome"]["events"]:
        yield f"{events} events"


def main(folder):
    right = 0
    entries = json.loads((folder / "manifest.json").read_text())
    for entry in entries:
        table = read_table(folder / entry["file"])
        found = list(faults(entry, table))
        right += not found
        print(f"{entry['file']}: {'; '.join(found) or 'right'} ({len(table.notes)} notes)")
    print(f"{right} of {len(entries)} read rightly with no override")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
