"""Writes a new format's sample, once: python -m tests.formats.make_sample FOLDER."""

import io
import json
import re
import shutil
import sys
import tempfile
import zipfile
from contextlib import chdir, redirect_stderr
from dataclasses import replace
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from riskcore.cli.main import main
from riskcore.editing.edit import of_question
from riskcore.formats.modelfile import study_to_bytes
from riskcore.formats.settings import manuscript_from_json, settings_from_json, settings_to_json
from riskcore.formats.versions import MODEL_FORMAT, SETTINGS_FORMAT
from riskcore.inputs.schema import FileMapping
from riskcore.jobs.worker import work
from riskcore.monitoring.pauses import override
from riskcore.services.transfer import export_project
from riskcore.sources.bundles import TableFile
from riskcore.sources.files import cells_of
from riskcore.study.doubts.review import answered, review
from riskcore.study.manuscript import TOPICS
from riskcore.study.training.train import Upload
from riskcore.workspace.editor import Editor
from riskcore.workspace.ledger_copies import COPY
from riskcore.workspace.runs import RESAMPLED, Runs
from riskcore.workspace.storage import LEDGER
from riskcore.workspace.workspace import Workspace
from tests.formats import contents, sample_studies
from tests.formats.sample_studies import DEFINED, DRAFTS, TRAINED
from tests.monitoring.recording import record_patients

PREFIX = f"format-{MODEL_FORMAT}"
OWNER, COLLEAGUE = "owner@example.org", "colleague@example.org"
FOLDER = Path("workspace")


def run(*arguments):
    """The patients are simulated and sound, so each question gets its last answer, which lets them pass."""
    with redirect_stderr(errors := io.StringIO()), pytest.raises(SystemExit) as ended:
        main([str(each) for each in arguments])
    if ended.value.code:
        answers = re.findall(r"--answer (\S+)\n\n", errors.getvalue())
        assert answers and answers[0] not in arguments, (arguments, errors.getvalue())
        run(*arguments, *(part for each in answers for part in ("--answer", each)))


def in_project(*arguments):
    run(*arguments, "--workspace", FOLDER)


def saved(extract, stem):
    """Writes an extract's files, and gives the arguments that name them."""
    Path(stem + extract.suffix).write_bytes(extract.data)
    arguments = [stem + extract.suffix]
    for name, data in extract.tables.items():
        Path(f"{stem}-{name}.csv").write_bytes(data)
        arguments += ["--table", f"{name}={stem}-{name}.csv"]
    return arguments


def settings_of(record):
    return settings_from_json(
        json.dumps({"format": SETTINGS_FORMAT, "folds": 3, "repeats": 1} | record)
    )


def study_of(project):
    return project.study(project.current())


def finish(project, label, *task):
    info, runs = project.info(), Runs(project)
    work(runs, runs.enqueue(info.data, info.settings, label), *task)
    assert runs.latest().state == "done", runs.latest().message


def trained(workspace, name):
    simulate, patients, record = TRAINED[name]
    extract = simulate(patients, 0)
    tables = {table: TableFile(f"{table}.csv", data) for table, data in extract.tables.items()}

    def look(settings):
        return review(settings.table(extract.data, tables), settings)

    settings = answered(settings_of(record), ["no-window:dx=as-it-is"], look)[0]
    with workspace.creating(name) as project:
        project.set_data(Upload(name + extract.suffix, extract.data, True, tables), settings)
    finish(project, "trained")
    return project


def model_file(project, name=None):
    path = Path(f"{name or project.info().name}.riskcore")
    path.write_bytes(study_to_bytes(study_of(project)))
    return path


def validate(project, extract, *flags):
    file = saved(extract, "elsewhere")
    in_project("validate", model_file(project, "now"), *file, "--project", project.id, *flags)


def enter(project, extract, *flags):
    file, *tables = saved(extract, "entered")
    in_project("monitor", project.id, "--patients", file, "--outcomes", file, *tables, *flags)


def write_manuscript(project):
    texts = {
        topic: f"{each.heading}: größer ≥ 5.\nA second line." for topic, each in TOPICS.items()
    }
    written = {"texts": texts, "hide_below": 5, "expected": {"auc": 0.8}}
    project.revise(lambda _: manuscript_from_json(json.dumps(written)))


def use_ward(project):
    """It is shared, validated and recalibrated, has an edit undone, and ends paused."""
    ward = sample_studies.ward
    write_manuscript(project)
    project.share([COLLEAGUE])
    validate(project, ward(300, 1, drift=0.7), "--recalibrate", "slope", "--adopt")
    enter(project, ward(100, 2, drift=6))
    editor = Editor(project, project.info().revision)
    editor.apply(of_question("Named the event", event_name="dying"))
    editor.undo()


def use_relapse(project):
    """Its ledger has competing events, and it is recalibrated on weighted patients."""
    project.revise(lambda _: manuscript_from_json('{"expected": {"r2": 0.15}}'))
    relapse = sample_studies.relapse
    validate(project, relapse(800, 1), "--weight", "w", "--recalibrate", "intercept", "--adopt")
    enter(project, relapse(60, 2))


def use_visits(project):
    """It is retrained from its ledger."""
    enter(project, sample_studies.visits(300, 2))
    in_project("update", project.id, "--retrain", "--yes")


def use_matched(project):
    """It is recalibrated to a prevalence, has a patient from the form, and its last run failed."""
    extract = sample_studies.matched(600, 1)
    validate(project, extract, "--prevalence", 0.35, "--recalibrate", "intercept", "--adopt")
    patient = sample_studies.designs.matched(1, 5)[:1]
    record_patients(project, study_of(project), cells_of(patient), assumed=("x2",))
    info, runs = project.info(), Runs(project)
    question = replace(info.settings.question, events=("absent",))
    work(runs, runs.enqueue(info.data, replace(info.settings, question=question), "trained"))


def use_signs(project):
    """Its ledger has every kind of change. The last is the pause after an entry was lost."""
    write_manuscript(project)
    project.remember(FileMapping({"first": "x1"}, {"y": {"dead": "1"}}))
    signs, dated = sample_studies.signs, ("--date", "seen", "--correct")
    enter(project, signs(400, 1, "2022-01-01"), *dated)
    enter(project, signs(60, 2, "2022-02-01", mistyped=True), *dated)
    enter(project, signs(60, 2, "2022-02-01"), *dated)
    enter(project, signs(60, 4, "2022-02-15", mistyped=True), *dated)
    enter(project, signs(60, 4, "2021-12-01", mistyped=True), *dated)
    override(project, study_of(project), "The inputs were those of another ward.")
    Editor(project, project.info().revision).choose_model(project.current(), "regression")
    earlier = project.path(LEDGER).read_bytes()
    enter(project, signs(1, 3, "2022-03-01"), *dated)
    project.path(COPY).write_bytes(earlier)
    project.path(LEDGER).write_bytes(b"damaged")
    in_project("restore", project.id, "--accept-loss")


def use_awkward(project):
    finish(project, RESAMPLED, 1, 20)


def defined(workspace, name):
    simulate, definition = DEFINED[name]
    Path("paper.json").write_text(json.dumps(definition), "utf-8")
    in_project("define", "paper.json", "--out", "now.riskcore", "--project", name)
    project = Workspace(workspace.catalogue.folder).named(name)
    if name != "cox":  # which stays as it was published
        flags = ["--recalibrate", "intercept"] * (name == "tally")
        validate(project, simulate(600, 1), *flags, "--adopt")
        enter(project, simulate(40, 3))
    return project


def interrupt_creating(workspace):
    """Leaves a project that is due to be swept away, as a crash does."""
    with workspace.creating("unfinished"):
        shutil.copytree(FOLDER, "left")


def write(out):
    workspace = Workspace(FOLDER, OWNER)
    uses = (use_ward, use_relapse, use_visits, use_matched, use_signs, use_awkward)
    projects = {name: trained(workspace, name) for name in TRAINED}
    for use, project in zip(uses, projects.values(), strict=True):
        use(project)
    projects |= {name: defined(workspace, name) for name in DEFINED}
    for name, record in DRAFTS.items():
        text = settings_to_json(settings_of(record))
        (out / f"{PREFIX}-{name}-settings.json").write_bytes(text.encode())
    found = {}
    for name, project in projects.items():
        stem = str(out / f"{PREFIX}-{name}")
        patients = saved((TRAINED | DEFINED)[name][0](12, 9), f"{stem}-patients")
        run("predict", model_file(project, stem), *patients, "--out", f"{stem}.csv")
        if name in TRAINED:
            text = settings_to_json(project.info().settings)
            Path(f"{stem}-settings.json").write_bytes(text.encode())
        found[name] = {
            "exported": contents.exported(project, Path(patients[0])),
            "kept": contents.kept(project),
        }
        if name in ("relapse", "signs"):
            Path(f"{stem}-project.zip").write_bytes(export_project(project))
    (out / f"{PREFIX}-contents.json").write_bytes(json.dumps(found).encode() + b"\n")
    interrupt_creating(workspace)
    with zipfile.ZipFile(out / f"{PREFIX}-workspace.zip", "w") as archive:
        for path in sorted(filter(Path.is_file, Path("left").rglob("*"))):
            entry = zipfile.ZipInfo(path.relative_to("left").as_posix())
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    if any(target.glob(f"{PREFIX}-*")):
        sys.exit(f"Format {MODEL_FORMAT} has its sample there. A sample is never written again.")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), threadpool_limits(1):
        write(target)
