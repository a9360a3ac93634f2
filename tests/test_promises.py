"""What users rely on. A test here may gain a name, and must never lose one."""

import inspect
from pathlib import Path

import pytest
from typer.main import get_command

import riskcore
from riskcore.cli.main import command_line
from riskcore.ui.menu import PAGES

SHARED = "learn_missing weight_kind max_predictors forced_predictors"
TOPS = f"method n_trees boosting random_state * loss max_depth {SHARED}"
FIT = "self X y sample_weight groups"
SIGNATURES = {
    "read_table": "path * encoding separator decimal header_row sheet missing",
    "load_study": "path",
    "evaluate": "y risk horizon groups * competing prevalence sample_weight",
    "Condition": "column operator value",
    "ToPsClassifier": TOPS,
    "ToPsClassifier.fit": FIT,
    "ToPsSurvival": f"horizons {TOPS}",
    "ToPsSurvival.fit": f"{FIT} * competing",
    "ToPsSurvival.score": "self X y * competing",
    "ToPsSurvival.predict_risk": "self X",
    "ModularStratifier": f"modules method random_state * max_modules discover {SHARED}",
    "ModularStratifier.fit": FIT,
    "PointsScore": f"max_items * horizon {SHARED}",
    "PointsScore.fit": f"{FIT} * competing",
    "PointsScore.score": "self X y sample_weight * competing",
    "PointsScore.total": "self X",
    "SafePredict": "target_error n_steps alpha beta * learning_rate initial random_state",
    "SafePredict.update": "self loss alpha beta",
    "SafePredict.guard": "self prediction",
}
READING = "encoding separator decimal header-row sheet missing day-first time-zone"
DESCRIBED = "dictionary codes-as-categories"
MAPPING = "map map-level forget-mapping"
FLAGS = {
    "app": "port workspace no-browser token address host-name sign-in "
    "let-anyone-on-the-network-see-patients",
    "inspect": f"settings table write-dictionary json {DESCRIBED} {READING}",
    "prepare": f"settings out table answer {DESCRIBED} {READING}",
    "train": "out outcome event time horizon time-unit exclude include categorical patient site date score subgroup "
    "no-event unknown learn-missingness landmark visit-time answer "
    f"threshold accuracy-first ignore-missingness seed settings table jobs scheduler project workspace "
    f"competing competing-column competing-time competing-origin no-competing prevalence weight "
    f"{DESCRIBED} published terms reference points max-items max-predictors force "
    f"bootstrap expected-auc expected-r2 json verbose {READING}",
    "define": "out project workspace json",
    "predict": f"out table project workspace {MAPPING} {READING}",
    "validate": f"answer external out recalibrate score threshold adopt ignore-condition left-out prevalence weight "
    f"project workspace json table time-unit {MAPPING} {READING}",
    "monitor": f"patients outcomes patient date correct withdraw withdraw-outcome withdraw-file "
    f"answer preview out workspace json table "
    f"time-unit {MAPPING} {READING}",
    "update": "answer recalibrate retrain override latest threshold yes out workspace json",
    "report": "out hide-below manuscript expected-auc expected-r2 project workspace",
    "calculator": "out project workspace",
    "plan": "risk parameters expected-auc expected-r2 horizon follow-up patients json",
    "backup": "out workspace",
    "restore": "from accept-loss workspace",
}
ADDRESSES = (
    "home data train published plan performance risk_table modules tree equation points patient "
    "gate new_data monitor report"
)


def test_public_names():
    assert set(riskcore.__all__) == {name.split(".")[0] for name in SIGNATURES} | {
        "InputError",
        "__version__",
    }


@pytest.mark.parametrize("name", SIGNATURES)
def test_arguments(name):
    owner, _, method = name.partition(".")
    found = getattr(riskcore, owner)
    parameters = inspect.signature(getattr(found, method) if method else found).parameters.values()
    positional, named = (
        [p.name for p in parameters if (p.kind == p.KEYWORD_ONLY) == only] for only in (False, True)
    )
    assert [*positional, *(["*", *named] if named else [])] == SIGNATURES[name].split()


def test_flags():
    found = {
        name: {flag for p in command.params for flag in p.opts if flag.startswith("--")}
        for name, command in get_command(command_line()).commands.items()
    }
    assert found == {name: {f"--{flag}" for flag in flags.split()} for name, flags in FLAGS.items()}


def test_page_addresses():
    root = Path(__file__).parents[1]
    assert [name for group in PAGES.values() for name, *_ in group] == ADDRESSES.split()
    assert {page.stem for page in (root / "pages").glob("*.py")} == set(ADDRESSES.split())
