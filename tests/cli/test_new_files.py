import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcore.cohort.examples import heart_failure
from riskcore.errors import InputError
from riskcore.formats.modelfile import study_to_bytes
from riskcore.inputs.schema import FileMapping
from riskcore.services.transfer import export_project, import_project
from riskcore.sources.files import cells_of
from riskcore.study.external.new_cohort import new_cohort
from riskcore.workspace.workspace import Workspace
from tests.monitoring.recording import record_outcomes, record_patients
from tests.scoring.ward import ward


@pytest.fixture
def model(command, german):
    Path("m.riskcore").write_bytes(study_to_bytes(german))
    with Workspace().creating("ward") as project:
        project.add_version(german, "trained")


def test_a_project_remembers_how_names_and_levels_were_mapped(command, model, german):
    frame = ward(300, seed=1)
    other = frame.rename(columns={"creat": "Krea=tinin"}).replace(
        {"smoke": {"N": "<=0", "F": "ex: yes"}}
    )
    other.to_csv("t.csv", index=False)
    predict = ("predict", "m.riskcore", "t.csv", "--out", "p.csv", "--project", "ward")
    mapping = (
        "--map",
        "krea=tinin=creat",
        "--map-level",
        "smoke:<=0=N",
        "--map-level",
        "Smoke:ex: yes=f",
    )
    assert "“creat”" in command(*predict).err
    for flags in (mapping, ()):
        assert "as the mapping says" in command(*predict, *flags).err
        assert pd.read_csv("p.csv")["risk_tops"].to_numpy() == pytest.approx(
            german.predict(frame)["risk_tops"]
        )
    assert (
        command("validate", "m.riskcore", "t.csv", "--project", "ward", "--json").json["patients"]
        == 300
    )
    assert command("monitor", "ward", "--patients", "t.csv", "--json").json["patients"] == 300
    project = Workspace().named("ward")
    assert (
        import_project(Workspace(), export_project(project)).info().mapping
        == project.info().mapping
    )
    assert (
        command("monitor", "ward", "--forget-mapping").status == 0 and command(*predict).status == 2
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--map", "a=nothing"), "one of the model's"),
        (("--map", "nothing=creat"), "no column “nothing”"),
        (("--map-level", "smoke:X=Z"), "one of “F”, “N”, “Y”"),
        (("--map-level", "creat:X=Z"), "a number"),
        (("--map-level", "smoke"), "Sex:F=Female"),
    ],
)
def test_a_faulty_mapping_is_refused(command, model, flags, message):
    ward(5).to_csv("t.csv", index=False)
    ended = command("predict", "m.riskcore", "t.csv", "--out", "p.csv", *flags)
    assert (ended.status, Path("p.csv").exists()) == (2, False) and message in ended.err


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("smoke", lambda x: x.index % 50),
        ("unit", lambda x: "Elsewhere"),
        ("creat", lambda x: x * 88),
        ("wbc", lambda x: "low"),
        ("flag", lambda x: x + 1),
        ("box", lambda x: x.map({"Unchecked": 1, "Checked": 2})),
    ],
)
def test_a_validation_on_values_that_the_models_do_not_recognise_is_refused(
    command, model, column, change
):
    frame = ward(300, seed=1)
    frame.assign(**{column: change(frame[column])}).to_csv("t.csv", index=False)
    ended = command("validate", "m.riskcore", "t.csv")
    assert ended.status == 2 and f"values of “{column}”" in ended.err


def test_a_validation_passes_over_totals_and_takes_a_mapped_outcome(command, model):
    frame = ward(300, seed=1)
    text = frame.assign(died=frame["died"].map({0: "Home", 1: "RIP"})).to_csv(index=False)
    Path("t.csv").write_text(f"{text}Total,,,,,,,,,,{frame['died'].sum()}\n", "utf-8")
    assert "--map-level" in command("validate", "m.riskcore", "t.csv").err
    found = command(
        "validate",
        "m.riskcore",
        "t.csv",
        "--json",
        "--map-level",
        "died:Home=0",
        "--map-level",
        "died:RIP=1",
    ).json
    assert (found["patients"], found["events"]) == (300, frame["died"].sum())


@pytest.mark.parametrize(("unit", "days"), [("months", 30.4375), ("hours", 1 / 24), ("weeks", 7)])
def test_follow_up_in_another_unit_is_named_and_can_be_converted(command, heart, unit, days):
    Path("m.riskcore").write_bytes(study_to_bytes(heart.study))
    frame = heart_failure(600, seed=5)
    frame.to_csv("days.csv", index=False)
    frame.assign(**{"Days followed": frame["Days followed"] / days}).to_csv("t.csv", index=False)
    assert (
        "“Days followed” seems to be in another unit"
        in command("validate", "m.riskcore", "t.csv").err
    )
    right, converted = (
        command("validate", "m.riskcore", *flags, "--json").json["models"]["tops"]["oe_ratio"]
        for flags in (["days.csv"], ["t.csv", "--time-unit", unit])
    )
    assert converted == pytest.approx(right, abs=0.01)
    assert command("validate", "m.riskcore", "t.csv", "--time-unit", "same").status == 0


@pytest.mark.parametrize(
    "change",
    [lambda days, died: np.where(died, days, 10 * days), lambda days, died: np.minimum(days, 100)],
)
def test_a_longer_or_shorter_study_is_no_other_unit(heart, change):
    frame = heart_failure(600, seed=5)
    days = change(frame["Days followed"], frame["Status"] == "Died")
    frame = frame.assign(
        **{
            "Status": frame["Status"].where(days >= frame["Days followed"], "Alive"),
            "Days followed": days,
        }
    )
    assert len(new_cohort(heart.study, heart.scores(frame))) == 600


def test_the_ledger_refuses_follow_up_in_a_smaller_unit(heart, workspace):
    project = heart.project(workspace)
    frame = heart_failure(300, seed=5)
    record_patients(project, heart.study, cells_of(frame))
    hours = cells_of(frame.assign(**{"Days followed": frame["Days followed"] * 24}))
    with pytest.raises(InputError, match="another unit"):
        record_outcomes(project, heart.study, hours)
    entries = record_outcomes(project, heart.study, hours, FileMapping(time_unit="hours")).entries
    assert entries["time"].tolist() == frame["Days followed"].tolist()


def imported_by(*arguments):
    """The libraries that a command loads, and the threads that Python still has when it ends."""
    program = f"""
import sys, threading
from riskcore.cli.main import main
try:
    main({list(arguments)})
except SystemExit as end:
    print(end.code, threading.active_count(), *sys.modules)
"""
    status, threads, *modules = (
        subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
        .stdout.splitlines()[-1]
        .split()
    )
    return int(status), int(threads), set(modules)


@pytest.mark.parametrize("arguments", [["--help"], ["train", "--help"], ["predict", "--help"]])
def test_help_loads_no_slow_library(arguments):
    assert not imported_by(*arguments)[2] & {"numpy", "pandas", "streamlit"}


@pytest.mark.parametrize(("rows", "status"), [(0, 2), (5, 0)])
def test_predict_loads_nothing_that_trains_and_leaves_no_thread(command, model, rows, status):
    ward(5)[:rows].to_csv("t.csv", index=False)
    predict = ("predict", "m.riskcore", "t.csv", "--out", "p.csv")
    command(*predict)  # the first look at a project's status replays its ledger
    found = imported_by(*predict)
    libraries = {
        "sklearn",
        "scipy",
        "duckdb",
        "lark",
        "python_calamine",
        "pyreadstat",
        "xlsxwriter",
    }
    own = {f"riskcore.{name}" for name in ("cohort", "validation", "study", "report")}
    assert found[:2] == (status, 1) and not found[2] & (libraries | own)


def test_levels_that_were_mapped_for_one_column_leave_another_alone(command, model):
    frame = ward(300, seed=1)
    frame.assign(survived=1 - frame["died"]).drop(columns="died").to_csv("s.csv", index=False)
    frame.to_csv("t.csv", index=False)
    validate = ("validate", "m.riskcore", "--project", "ward")
    mapping = ("--map", "survived=died", "--map-level", "died:0=1", "--map-level", "died:1=0")
    assert "“died”: values were replaced" in command(*validate, "s.csv", *mapping).out
    for name in ("s.csv", "t.csv"):
        assert command(*validate, name, "--json").json["events"] == frame["died"].sum()


@pytest.mark.parametrize("column", ["flag", "died"])
def test_a_mapping_of_one_coding_is_refused_for_a_file_in_the_other(command, model, column):
    frame = ward(300, seed=1)
    frame.assign(**{column: frame[column] + 1}).to_csv("s.csv", index=False)
    frame.to_csv("t.csv", index=False)
    validate = ("validate", "m.riskcore", "--project", "ward", "--json")
    shifted = command(
        *validate, "s.csv", "--map-level", f"{column}:1=0", "--map-level", f"{column}:2=1"
    )
    assert (
        "the mapping reads “1” as “0”, but the file has “0” too" in command(*validate, "t.csv").err
    )
    assert command(*validate, "t.csv", "--forget-mapping").json["models"] == shifted.json["models"]


def test_half_a_mapping_is_noticed(command, model):
    frame = ward(300, seed=1)
    frame.assign(flag=frame["flag"] + 1).to_csv("t.csv", index=False)
    half = ("m.riskcore", "t.csv", "--map-level", "flag:2=1")
    assert "joins two values of “flag”" in command("validate", *half).err
    assert "may be coded otherwise" in command("predict", *half, "--out", "p.csv").err


def test_the_ledger_tells_follow_up_in_a_larger_unit_from_early_deaths(heart, workspace):
    project = heart.project(workspace)
    frame = heart_failure(600, seed=5)
    record_patients(project, heart.study, cells_of(frame))
    months = cells_of(frame.assign(**{"Days followed": frame["Days followed"] / 30.4}))
    with pytest.raises(InputError, match="another unit"):
        record_outcomes(project, heart.study, months)
    early = frame[(frame["Status"] == "Died") & (frame["Days followed"] < 120)]
    assert record_outcomes(project, heart.study, cells_of(early)).added == len(early) > 10


def test_a_lacking_column_names_the_option_that_maps_it(icu):
    with pytest.raises(InputError, match=r"“Age”.*\(--map\)"):
        icu.scores(icu.frame[:3].rename(columns={"Age": "Alter"}))
