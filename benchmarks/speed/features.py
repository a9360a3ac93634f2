"""What is done with a trained model: reports, calculators, monitoring, updates and copies.

A command is set against the same one in the last release or, without that, against loading pandas.
"""

import json
import shutil

from benchmarks.speed.bench import CHECKOUT, Row, python, riskcore, seconds
from benchmarks.speed.ledger import seen_over_five_years
from riskcore.cohort.examples import EXAMPLES, heart_failure
from riskcore.services.transfer import export_project, import_project
from riskcore.workspace.workspace import Workspace
from tests.simulate import as_csv

HANDOUTS = {
    "gbsg": {"report": ["pdf"], "calculator": ["html"]},
    "support2": {"report": ["pdf", "docx", "html", "xlsx"], "calculator": ["html", "xlsx"]},
}
PATIENTS = 30_000  # in the ledger


class Side:
    """One checkout, with a folder for what it makes."""

    def __init__(self, checkout, folder):
        (folder / "workspace").mkdir(parents=True)
        self.checkout, self.folder = checkout, folder

    def run(self, *arguments):
        """A name that starts with @ is in its own folder."""
        own = (self.folder / a[1:] if str(a).startswith("@") else a for a in arguments)
        return riskcore(*own, "--workspace", self.folder / "workspace", checkout=self.checkout)


def question_flags(entry):
    flags = ["--outcome", entry["outcome"], "--event", entry["event"], "--no-competing"]
    flags += ["--time", entry["time"], "--time-unit", entry["time_unit"]]
    flags += ["--horizon", entry["benchmark_horizon"]]
    return flags + [part for name in entry["exclude"] for part in ("--exclude", name)]


def rows(bench):
    scratch, cohorts = bench.scratch, bench.shared / "cohorts"
    sides = [Side(CHECKOUT, scratch / "features")]
    sides += [Side(bench.release, scratch / "features of the release")] if bench.release else []
    loading = min(python("-c", "import pandas").seconds for _ in range(3))
    (brief := scratch / "brief.json").write_text('{"format": 2, "folds": 2, "repeats": 1}')

    def train(file, name, *flags):
        for side in sides:
            side.run("train", file, "--settings", brief, "--out", f"@{name}.riskcore", *flags)

    def row(what, *arguments, is_new=False):
        ours, *theirs = (side.run(*arguments).seconds for side in sides[: 1 if is_new else 2])
        if theirs:
            return Row(what, ours, "the last release", theirs[0])
        return Row(what, ours, "loading pandas", loading)

    for entry in json.loads((cohorts / "manifest.json").read_text()):
        if (name := entry["name"]) in HANDOUTS:
            train(cohorts / entry["file"], name, *question_flags(entry))
            for command, suffixes in HANDOUTS[name].items():
                for suffix in suffixes:
                    files = (f"@{name}.riskcore", "--out", f"@{command}.{suffix}")
                    yield row(f"A {command} of {name}, as .{suffix}", command, *files)

    asked = EXAMPLES["heart_failure"].question
    entry = {"outcome": asked.outcome, "event": asked.events[0], "exclude": asked.exclude}
    entry |= {"time": asked.time, "time_unit": asked.time_unit, "benchmark_horizon": asked.axis[0]}
    (cohort := scratch / "heart.csv").write_bytes(as_csv(heart_failure(3000)))
    (later := scratch / "later.csv").write_bytes(as_csv(seen_over_five_years(PATIENTS)))
    train(cohort, "heart", *question_flags(entry), "--project", "heart")
    monitor, update = ("monitor", "heart"), ("update", "heart", "--yes")
    yield row(f"Recording {PATIENTS:,} patients", *monitor, "--patients", later, "--date", "Seen")
    yield row("Recording their outcomes", *monitor, "--outcomes", later)
    yield row("Showing that ledger's status", *monitor)
    yield row("Recalibrating on that ledger", *update, "--recalibrate", "slope")
    yield row("A new threshold, with that ledger", *update, "--threshold", 0.3, is_new=True)
    yield row("Backing its workspace up", "backup", "--out", "@backup")
    for side in sides:
        next(side.folder.glob("workspace/projects/*/ledger.sqlite")).unlink()
    yield row("Restoring that ledger", "restore", "heart")

    workspace = Workspace(sides[0].folder / "workspace")
    project = workspace.named("heart")
    folder = workspace.catalogue.project_folder(project.id)
    zipping = seconds(shutil.make_archive, scratch / "zipped", "zip", folder)
    yield Row("Exporting its project", seconds(export_project, project), "zipping it", zipping)
    taken = seconds(import_project, workspace, export_project(project))
    yield Row("Importing that export", taken, "zipping it", zipping)
