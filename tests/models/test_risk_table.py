"""The refined risk table: risks that hold up, and modules that make sense."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from riskcore import Condition, ModularStratifier, evaluate
from riskcore.cohort.examples import heart_failure, intensive_care
from riskcore.inputs.phrases import Domain
from riskcore.models.modular.checklist import Group, Line
from riskcore.models.modular.formulas import directions, inputs_used
from riskcore.models.modular.possible import ways_to_answer, with_tick
from riskcore.models.modular.screening import worth_searching
from riskcore.models.modular.teacher import Teacher
from riskcore.models.sample import Sample
from riskcore.models.training_set import TrainingSet
from riskcore.stats.outcome import YesNo

ICU = intensive_care().drop(columns=["Patient ID", "Admitted", "Hospital"])
DIED = (ICU.pop("Died in hospital") == "Yes").to_numpy()
ORGANS = {
    "Kidney": ["Dialysis", Condition("Creatinine", ">=", 2)],
    "Lung": ["Ventilated", Condition("PaO2/FiO2", "<", 250)],
    "Circulation": ["Vasopressors", Condition("Lactate", ">=", 4)],
}


def simulated(patients, seed, interacting=False):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(patients, 12)).round(2)).add_prefix("x")
    score = -1.2 + frame.to_numpy()[:, :6] @ [0.7, 0.5, -0.5, 0.3, 0.3, -0.2]
    risk = expit(score + interacting * 2.5 * ((frame["x6"] >= 0) & (frame["x7"] >= 0.5)))
    return frame, random.random(patients) < risk, np.asarray(risk)


def slopes_and_coverage(patients, interacting, runs):
    new, _, truth = simulated(20_000, 999, interacting)
    slopes, covered = [], []
    for seed in range(runs):
        fitted = ModularStratifier().fit(*simulated(patients, seed, interacting)[:2])
        y = np.random.default_rng([1, seed]).random(len(truth)) < truth
        slopes.append(evaluate(y, fitted.predict_proba(new)[:, 1]).calibration_slope.value)
        rows = fitted.risk_table_.join(
            pd.Series(truth, name="truth").groupby(fitted._model.row_of(new)).mean(), how="inner"
        )
        covered += rows["truth"].between(rows["low"], rows["high"]).tolist()
    return slopes, covered


@pytest.mark.slow
@pytest.mark.parametrize(
    ("patients", "interacting", "least"), [(400, False, 0.88), (2500, True, 0.85)]
)
def test_risks_are_calibrated_and_intervals_cover_the_rows_true_risks(patients, interacting, least):
    """An interaction is found on the outcomes, so its table is a little too extreme."""
    slopes, covered = slopes_and_coverage(patients, interacting, 8)
    assert least < np.mean(slopes) < 1.1
    assert np.mean(covered) > 0.92


def test_the_outcomes_take_over_where_they_beat_the_additive_model():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(2000, 3)), columns=["a", "b", "noise"])
    risk = np.where((frame["a"] >= 0) != (frame["b"] >= 0), 0.6, 0.1)
    modules = {name: [Condition(name, ">=", 0)] for name in "ab"}
    fitted = ModularStratifier(modules).fit(frame, random.random(2000) < risk)
    assert fitted.predict_proba(frame)[:, 1] == pytest.approx(risk, abs=0.05)


@pytest.mark.parametrize(
    "condition", [Condition("Age", ">=", 75), Condition("Age", "<", 30), Condition("Age", ">", 200)]
)
def test_a_module_of_one_condition_is_that_condition(condition):
    rules = ModularStratifier(ORGANS | {"Age": [condition]}).fit(ICU, DIED).rules_
    assert rules == {
        "Kidney": "any of: Dialysis = Yes; Creatinine ≥ 2",
        "Lung": "all of: Ventilated = Yes; PaO2/FiO2 < 250",
        "Circulation": "any of: Vasopressors = Yes; Lactate ≥ 4",
        "Age": str(condition),
    }


def test_a_protective_module_keeps_its_meaning():
    well = [Condition("Creatinine", "<", 2), Condition("Dialysis", "==", "No")]
    fitted = ModularStratifier({"Well": well}).fit(ICU, DIED)
    assert fitted.rules_ == {"Well": "all of: Creatinine < 2; Dialysis = No"}
    assert fitted.risk_table_["Well"].tolist() == [1, 0]


@pytest.mark.parametrize("seed", range(6))
def test_no_module_is_constant(seed):
    frame, y, _ = simulated(250, seed)
    random = np.random.default_rng(seed)
    sizes = np.cumsum(random.integers(1, 4, 3))
    given = {
        f"m{index}": [Condition(name, ">=", random.normal()) for name in names]
        for index, names in enumerate(np.split(random.permutation(frame.columns), sizes)[:3])
    }
    for fitted in (ModularStratifier(given, discover=True, max_modules=5), ModularStratifier()):
        table = fitted.fit(frame, y).risk_table_
        for name in fitted.modules_:
            assert 0 < table["patients"] @ table[name] < len(frame)


def test_found_modules_list_risk_factors_and_are_named_after_them():
    model = ModularStratifier().fit(ICU, DIED)._model
    for index, function in enumerate(model.functions):
        conditions = function.module.conditions
        assert len(inputs_used(function.output)) == len(conditions)
        assert (directions(function.output) == 1).all() and model.rows.effect_of(index) > 0
        assert function.module.name.split(", ") == list(dict.fromkeys(c.column for c in conditions))
    columns = [name for module in model.modules for name in module.name.split(", ")]
    assert len(columns) == len(set(columns))


def test_a_condition_that_was_turned_round_still_takes_a_gap_as_typical():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.integers(20, 90, 3000)})
    fitted = ModularStratifier().fit(frame, random.random(3000) < 0.05 + 0.4 * (frame["age"] >= 30))
    assert fitted.rules_ == {"age": "age ≥ 30"}
    risk = fitted.predict_proba(pd.DataFrame({"age": [np.nan, 55, 25]}))[:, 1]
    assert risk[0] == risk[1] > risk[2]


def test_rows_that_cannot_occur_are_marked():
    frame = heart_failure()
    died = frame.pop("Status") == "Died"
    modules = {
        "Low": [Condition("Ejection fraction", "<", 35)],
        "Very low": [Condition("Ejection fraction", "<", 30)],
        "Diabetic": ["Diabetes"],
    }
    for method in ("refined", "published"):
        fitted = ModularStratifier(modules, method).fit(
            frame[["Ejection fraction", "Diabetes"]], died
        )
        table = fitted.risk_table_
        impossible = (table["Very low"] == 1) & (table["Low"] == 0)
        assert (table["possible"] != impossible).all()
        assert ((table["note"] == "cannot occur") == impossible).all()


@pytest.mark.parametrize("seed", range(8))
def test_the_possible_rows_are_those_that_some_values_reach(seed):
    random = np.random.default_rng(seed)
    everyone = pd.MultiIndex.from_product(
        [np.arange(-0.5, 5, 0.5), [*np.arange(-0.5, 5, 0.5), np.nan], list("abc")],
        names=["x", "y", "level"],
    ).to_frame(index=False)
    pool = [Condition(c, op, cut) for c in "xy" for op in ("<", ">=") for cut in (1, 2, 3)]
    pool += [Condition("level", "==", level) for level in "abc"] + [Condition("y", "missing")]
    picked = random.permutation(len(pool))[:8].reshape(4, 2)
    modules = {f"m{m}": [pool[index] for index in pair] for m, pair in enumerate(picked)}
    some = pd.concat([everyone.sample(30, random_state=seed), everyone[-3:]])
    fitted = ModularStratifier(modules).fit(some, np.arange(33) % 2)
    assert set(fitted.risk_table_.query("possible").index) == set(fitted._model.row_of(everyone))


def test_a_tick_brings_along_what_follows_from_it():
    low, lower = (Condition("ef", "<", cut) for cut in (35, 30))
    ways = ways_to_answer([low, lower], lambda _: Domain(None, False))
    met = with_tick(frozenset(), Line("", (lower,)), True, ways)
    assert met == {low, lower}
    assert with_tick(met, Line("", (lower,)), False, ways) == {low}
    assert with_tick(met, Line("", (low,)), False, ways) == set()


def test_screening_keeps_the_predictors_that_matter():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((1200, 150)) < 0.3).astype(int).add_prefix("x")
    y = random.random(1200) < 0.05 + 0.5 * (frame["x7"] | frame["x140"])
    sample = Sample.of(YesNo(y.to_numpy()))
    teacher = Teacher.of(TrainingSet(frame, [sample]))
    kept = worth_searching(teacher, np.arange(1200), np.zeros(1200, dtype=int))
    assert len(kept) == 32
    fitted = ModularStratifier().fit(frame, y)
    truth = 0.05 + 0.5 * (frame["x7"] | frame["x140"])
    assert fitted.rules_ == {"x7, x140": "any of: x7 = 1; x140 = 1"}
    assert fitted.predict_proba(frame)[:, 1] == pytest.approx(truth, abs=0.03)


def test_a_module_that_nobody_meets_changes_no_risk_and_its_rows_are_uncertain():
    modules = ORGANS | {"Nobody": [Condition("Age", ">", 200)]}
    table = ModularStratifier(modules).fit(ICU, DIED).risk_table_.sort_index()
    off, on = (table[table["Nobody"] == side] for side in (0, 1))
    assert on["risk"].tolist() == off["risk"].tolist()
    assert (logit(on["high"]) - logit(on["low"]) > 2).all()


def test_a_group_within_a_checklist_says_how_it_joins():
    a, b, c = (Line(text, ()) for text in "abc")
    headings = [[*Group(k, (a, Group(3 - k, (b, c)))).outline()][1] for k in (1, 2)]
    assert headings == [(0, "or all of:"), (0, "and any of:")]
