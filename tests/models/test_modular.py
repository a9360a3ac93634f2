import re
from collections import Counter
from itertools import combinations, product
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from riskcore import Condition, InputError, ModularStratifier
from riskcore.inputs.conditions import Operator, meets, opposite
from riskcore.inputs.phrases import Domain, Phrasing
from riskcore.models.modular.checklist import checklist
from riskcore.models.modular.conflicts import pair_weights
from riskcore.models.modular.maxcut import max_cut
from riskcore.models.modular.model import ModuleFunction
from riskcore.models.modular.modules import Module, StateCounts, bits
from riskcore.models.modular.refinement import _alternate
from riskcore.models.modular.rules import shortest_rule

NO_GAPS = Domain(None, False)


def network(sizes, seed):
    """Every input, its label under random module functions, and the modules."""
    random = np.random.default_rng(seed)
    inputs = bits(sum(sizes)).astype(int)
    modules = {f"m{m}": [f"m{m}_{i}" for i in range(size)] for m, size in enumerate(sizes)}
    frame = pd.DataFrame(inputs, columns=[name for names in modules.values() for name in names])

    def apply(columns):
        table = random.permutation(np.arange(1 << columns.shape[1]) % 2)
        return table[columns @ (1 << np.arange(columns.shape[1]))]

    return (
        frame,
        apply(np.column_stack([apply(frame[names].to_numpy()) for names in modules.values()])),
        modules,
    )


def literal_conflicts(frame, y, names):
    own = frame[names].to_numpy() @ (1 << np.arange(len(names)))
    others = map(tuple, frame.drop(columns=names).to_numpy())
    count = Counter(zip(own, others, y, strict=True))
    weights = np.zeros((1 << len(names),) * 2)
    for (a, context, label), patients in count.items():
        for b in range(len(weights)):
            weights[a, b] += (a != b) * patients * count[b, context, 1 - label]
    return weights


def cut_value(weights, side):
    return weights[np.asarray(side, dtype=bool)][:, ~np.asarray(side, dtype=bool)].sum()


@pytest.mark.parametrize("seed", range(4))
def test_published_equals_a_literal_transcription(seed):
    frame, truth, modules = network([3, 2, 1], seed)
    random = np.random.default_rng(seed)
    rows = random.integers(len(frame), size=500)
    frame = frame.iloc[rows]
    y = truth[rows] ^ (random.random(500) < 0.2)
    fitted = ModularStratifier(modules, "published").fit(frame, y)
    row = 0
    for m, names in enumerate(modules.values()):
        weights = literal_conflicts(frame, y, names)
        side = max(product([0, 1], repeat=len(weights)), key=lambda side: cut_value(weights, side))
        row = row + np.array(side)[frame[names].to_numpy() @ (1 << np.arange(len(names)))] * 2**m
    risk = pd.Series(y).groupby(row).transform("mean")
    assert fitted.predict_proba(frame)[:, 1] == pytest.approx(risk.to_numpy())
    assert (fitted.predict(frame) == (risk >= 0.5)).all()
    assert (
        fitted.risk_table_["patients"].sort_index().tolist()
        == np.bincount(row, minlength=8).tolist()
    )


@pytest.mark.parametrize("sick", [(0, 2), (0, 3), (1, 2), (1, 3)])
def test_of_equal_cuts_the_one_that_parts_the_event_rates_wins(sick):
    state = np.arange(4).repeat(5)
    frame = pd.DataFrame({"a": state % 2, "b": state // 2, "context": state // 2})
    fitted = ModularStratifier({"m": ["a", "b"], "c": ["context"]}, "published")
    table = fitted.fit(frame, np.isin(state, sick)).risk_table_
    assert sorted(table.groupby("m")["events"].sum()) == [0, 10]


def test_sparse_conflict_weights_equal_the_literal_ones(monkeypatch):
    monkeypatch.setattr("riskcore.models.modular.conflicts._DENSE_UP_TO", 0)
    frame, y, modules = network([3, 3], 0)
    states = np.column_stack([frame[names].to_numpy() @ [1, 2, 4] for names in modules.values()])
    cells = StateCounts.of(states, [3, 3], y * 1.0, np.ones(len(y)))
    assert pair_weights(cells, 1)[0] == pytest.approx(literal_conflicts(frame, y, modules["m1"]))


@pytest.mark.parametrize("nodes", [2, 5, 16, 18])
def test_the_cut_equals_brute_force(nodes):
    weights = np.triu(np.random.default_rng(nodes).random((nodes, nodes)), 1)
    weights = weights + weights.T
    sides = bits(nodes).astype(float)
    cut = max_cut(weights, seed=0)
    assert cut_value(weights, cut.side) == pytest.approx(
        ((sides @ weights) * (1 - sides)).sum(axis=1).max()
    )
    assert cut.exact == (nodes <= 16)


def test_cost_follows_the_states_that_occur():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(2, size=(400, 150))).add_prefix("x")
    modules = {f"m{m}": list(frame.columns[10 * m : 10 * m + 10]) for m in range(15)}
    fitted = ModularStratifier(modules, "published").fit(frame, frame["x0"])
    assert fitted.risk_table_["patients"].sum() == 400
    assert fitted.predict_proba(frame).shape == (400, 2)


def test_a_large_module_says_that_it_was_searched():
    frame, _, modules = network([6, 2], 1)
    y = frame.sum(axis=1) >= 4
    assert ModularStratifier(modules, "published").fit(frame, y).solvers_ == {
        "m0": "seeded search",
        "m1": "exact cut",
    }


def literal_alternation(states, y, sides):
    """Gives each state in turn the side on which the table makes its patients likelier."""

    def rows():
        return sum(side[states[:, m]] << m for m, side in enumerate(sides))

    for _ in range(20):
        for module, side in enumerate(sides):
            row = rows()
            risk = (np.bincount(row, y, 8) + 0.5) / (np.bincount(row, minlength=8) + 1)
            now, moved = (np.log(abs(1 - y - risk[r])) for r in (row, row ^ 1 << module))
            side ^= np.bincount(states[:, module], moved - now, len(side)) > 1e-9
    return sides


def test_starts_that_alternate_together_end_as_each_would_alone():
    random = np.random.default_rng(0)
    states = random.integers([8, 4, 2], size=(300, 3))
    y = (random.random(300) < 0.2 + 0.5 * (states[:, 0] % 3 == states[:, 1] % 2)).astype(float)
    starts = [random.random((6, size)) < 0.5 for size in (8, 4, 2)]
    together = _alternate(StateCounts.of(states, [3, 2, 1], y, np.ones(300)), starts)
    for start in range(6):
        alone = literal_alternation(states, y, [side[start].copy() for side in starts])
        assert [side[start].tolist() for side in together] == [side.tolist() for side in alone]


def test_refined_recovers_noisy_networks():
    accuracies = []
    for seed in range(5):
        frame, y, modules = network([3, 3, 3, 3], seed)
        train, flipped = np.random.default_rng(seed).random((2, len(y))) < [[0.3], [0.1]]
        accuracies.append(
            ModularStratifier(modules)
            .fit(frame[train], (y ^ flipped)[train])
            .score(frame[~train], y[~train])
        )
    assert np.mean(accuracies) >= 0.98


def test_a_protective_module_shrinkage_and_unseen_states():
    counts = {
        (0, 0, 0): (400, 20),
        (1, 0, 0): (200, 80),
        (0, 1, 0): (200, 80),
        (0, 0, 1): (100, 1),
        (1, 0, 1): (5, 0),
    }
    frame = pd.DataFrame(
        [state for state, (n, _) in counts.items() for _ in range(n)], columns=["a", "b", "fit"]
    )
    y = np.concatenate([np.arange(n) < events for n, events in counts.values()])
    fitted = ModularStratifier({"sick": ["a", "b"], "frail": ["fit"]}).fit(frame, y)
    assert fitted.rules_ == {"sick": "any of: a = 1; b = 1", "frail": "fit = 1"}
    thin = fitted.risk_table_.query("patients == 5").iloc[0]
    assert thin["note"] == "few patients"
    assert 0 <= thin["low"] < thin["risk"] < thin["high"] and thin["risk"] > 0.02
    assert "“sick”" in fitted.notes(pd.DataFrame({"a": [1], "b": [1], "fit": [0]}))[0]


def test_an_empty_published_row_takes_the_cohort_rate():
    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 0, 1, 1]})
    y = [0, 1, 1, 1]
    table = ModularStratifier({"a": ["a"], "b": ["b"]}, "published").fit(frame, y).risk_table_
    assert table.loc[1, ["risk", "note"]].tolist() == [0.75, "no patients"]
    assert table.loc[0, "majority"] == 1


def planted(seed):
    random = np.random.default_rng(seed)
    frame = (
        pd.DataFrame(random.random((4000, 8)) < 0.35)
        .add_prefix("f")
        .assign(lab=random.normal(2, 1, 4000))
    )
    risk = 0.05 + 0.4 * (frame["f0"] | frame["f1"]) + 0.3 * (frame["f2"] & (frame["lab"] >= 2))
    return frame, random.random(4000) < risk


def test_discovery_finds_planted_modules_and_gives_them_back():
    frame, y = planted(0)
    fitted = ModularStratifier().fit(frame, y)
    assert [{c.column for c in module} for module in fitted.modules_.values()] == [
        {"f0", "f1"},
        {"f2", "lab"},
    ]
    found, given = (
        each.risk_table_.drop(columns=["low", "high"])  # which allow for the search
        for each in (fitted, ModularStratifier(fitted.modules_).fit(frame, y))
    )
    pd.testing.assert_frame_equal(given, found)


def test_given_modules_stay_while_the_rest_is_found():
    fitted = ModularStratifier({"mine": ["f0", "f1"]}, discover=True, max_modules=2).fit(
        *planted(1)
    )
    mine, found = fitted.modules_.values()
    assert mine == [Condition("f0", "==", 1), Condition("f1", "==", 1)]
    assert {condition.column for condition in found} == {"f2", "lab"}


def test_a_missing_value_meets_no_comparison():
    frame = pd.DataFrame({"age": [80, 50, np.nan] * 30})
    fitted = ModularStratifier({"old": [Condition("age", ">=", 65)]}, "published").fit(
        frame, [1, 0, 0] * 30
    )
    assert fitted.predict(frame[:3]).tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ([], "empty"),
        (["f0"], "like “first”"),
        (["absent"], "“absent”"),
        (["lab"], "not a 0/1"),
        ([Condition("lab", ">", i) for i in range(11)], "limit is 10"),
    ],
)
def test_a_faulty_module_is_named(conditions, message):
    with pytest.raises(InputError, match=f"“second”.*{message}"):
        ModularStratifier({"first": ["f0"], "second": conditions}).fit(*planted(0))


def in_words(table, conditions, domain=NO_GAPS):
    function = ModuleFunction(Module("m", conditions), table, table * 1.0, table, "likelihood")
    return str(checklist(function, Phrasing(str, lambda _: domain)))


def as_python(words):
    """Reads a rule as a person would, knowing nothing of how it was made."""

    def group(text):
        heading, _, listed = text.rpartition(": ")
        parts = listed.split("; ")
        usual = {"": 1, "any of": 1, "all of": len(parts)}
        return f"(sum(({', '.join(parts)},)) >= {usual.get(heading) or heading.split()[2]})"

    words = re.sub(r"x(\d) = 1", r"X.item(\1)", words)
    words = re.sub(r"\[(.*?)\]", lambda found: group(found[1]), words)
    return {"always": "True", "never": "False"}.get(words) or group(words)


@pytest.mark.parametrize("inputs", [1, 2, 3, 4, 5, 7])
def test_the_rule_in_words_equals_the_table(inputs):
    random = np.random.default_rng(inputs)
    conditions = tuple(Condition(f"x{i}", "==", 1) for i in range(inputs))
    tables = (
        bits(1 << inputs)
        if inputs <= 3
        else random.random((25, 1 << inputs)) < random.random((25, 1))
    )
    for table in tables:
        rule = as_python(in_words(table, conditions))
        assert [bool(eval(rule, {"X": state})) for state in bits(inputs)] == table.tolist()


def test_no_shorter_list_of_alternatives_exists():
    clauses = [c for c in product([None, True, False], repeat=3) if c != (None,) * 3]
    holds = {
        c: np.all([bits(3)[:, i] == met for i, met in enumerate(c) if met is not None], axis=0)
        for c in clauses
    }
    for chosen in (chosen for count in (1, 2, 3) for chosen in combinations(clauses, count)):
        if hash(tuple(map(clauses.index, chosen))) % 7 == 0:
            assert shortest_rule(np.any([holds[c] for c in chosen], axis=0)).length <= sum(
                3 - c.count(None) for c in chosen
            )


def test_a_rule_reads_naturally():
    conditions = (
        Condition("age", ">=", 75),
        Condition("albumin", "<", 3),
        Condition("ventilated", "==", "Yes"),
    )
    old, low, ventilated = bits(3).T
    assert (
        in_words(ventilated | (old & low), conditions)
        == "any of: ventilated = Yes; [all of: age ≥ 75; albumin < 3]"
    )
    assert in_words(old & ~low, conditions) == "all of: age ≥ 75; not (albumin < 3)"
    six = tuple(Condition(name, "==", 1) for name in "abcdef")
    assert in_words(bits(6)[:, 1:].sum(axis=1) >= 2, six).startswith("at least 2 of: b = 1; c = 1")


@pytest.mark.parametrize(
    ("condition", "domain", "words"),
    [
        (("size", "!=", "<=20"), (("<=20", "20-50", ">50"), False), "size is 20 to 50 or over 50"),
        (("size", "!=", "<=20"), (None, False), "size is not at most 20"),
        (("sex", "!= or missing", "F"), (("F", "M"), False), "sex is M"),
        (("age", ">= or missing", 50), (None, False), "age ≥ 50"),
        (("age", ">= or missing", 50), (None, True), "age ≥ 50 (or missing)"),
    ],
)
def test_levels_are_in_words_and_missing_is_named_only_where_it_occurs(condition, domain, words):
    assert in_words(np.array([False, True]), (Condition(*condition),), Domain(*domain)) == words


def test_two_bounds_read_as_a_range():
    bounds = (Condition("age", "<", 70), Condition("age", ">=", 50))
    assert in_words(np.arange(4) == 3, bounds) == "age is 50 to under 70"


@pytest.mark.parametrize("operator", get_args(Operator))
def test_everyone_meets_a_condition_or_its_opposite(operator):
    frame = pd.DataFrame({"x": [1, 2, 3, np.nan], "level": ["a", "b", "c", None]})
    conditions = [Condition("x", operator, 2)]
    conditions += [Condition("level", operator, "b")] if operator[0] in "=!" else []
    for condition in conditions:
        assert (meets(frame, condition) != meets(frame, opposite(condition))).all()
        assert meets(frame, condition)[-1] == operator.endswith("missing")
