"""A patient's result depends on that patient and the model, and on nothing else."""

import numpy as np
import pandas as pd
import pytest

from riskcore.exports.result_tables import results_frame
from riskcore.inputs.conversion import CellReader
from riskcore.inputs.schema import NO_MAPPING, Input
from riskcore.inputs.table import expected_columns
from riskcore.scoring.coding import Census
from riskcore.sources import files
from riskcore.sources.cells import column_of_values
from riskcore.sources.options import ReadOptions
from tests.scoring.ward import CODES, saved, scored
from tests.simulate import as_csv

# As people type them, and as a program would store them.
WRITTEN = {
    "id": ["1.10", "1.1", "007", "Sum", "Total", "MRN 0042", "#3"],
    "smoke": ["N", "F", "Y", "f", " y ", "U", "T", "false", "0", "unknown", "NA", None],
    "creat": [
        "1,3",
        "1.3",
        "3.4 H",
        "0.4 L",
        "1.234",
        "1,234",
        "<0.2",
        "88",
        "pending",
        "1.2999999523162842",
        "-",
        None,
    ],
    "wbc": ["8.500", "8,500", "8 500", "12.000,5", "7", "1e4", "#DIV/0!", "inf", "9000 /µL", None],
    "weight": ["154 lb", "80,5 kg", "70", "070", "1.75 m", "?", "70 kg *", None],
    "box": ["Checked", "1", "0", "1.0", "TRUE", "n", "2", "maybe", None],
    "code": [*CODES, f"{CODES[1]}.0", "1.23457E+13", "x", None],
    "grade": ["1", "2", "3,0", "4", "III", "1, 2", None],
    "flag": ["0", "1", "yes", "F", "2", "-1", None],
    "unit": ["A", "b", "C", 'the "new", one', "@x", None],
}
STORED = {
    "creat": [1.3, 0.7, 1.234, 3.4, 88.0, np.nan],
    "wbc": [8500.0, 12000.0, 7.5, np.nan],
    "weight": [70.0, 80.5, 700.0, np.nan],
    "box": [0.0, 1.0, 2.0, np.nan],
    "code": [*map(float, CODES), 5.0, np.nan],
    "grade": [1.0, 3.0, 4.0, np.nan],
    "flag": [0.0, 1.0, np.nan],
}


def awkward(seed, rows=40):
    """Some columns hold text and some numbers, and a few rows are almost empty."""
    random = np.random.default_rng(seed)
    pools = {
        name: STORED[name] if name in STORED and random.random() < 0.4 else pool
        for name, pool in WRITTEN.items()
    }
    frame = pd.DataFrame(
        {
            name: [pool[i] for i in random.integers(len(pool), size=rows)]
            for name, pool in pools.items()
        }
    )
    frame.iloc[random.random(rows) < 0.1, 1:] = None
    if seed % 2:  # a first patient who has words alone
        words = frame.select_dtypes(exclude="number").columns
        frame.loc[0] = None
        frame.loc[0, words] = ["A", "unknown", "pending", "pending", *"UVWXYZ"][: len(words)]
    return frame, random


def assert_same(found, expected):
    pd.testing.assert_frame_equal(
        found.reset_index(drop=True), expected.reset_index(drop=True), atol=1e-12, rtol=0
    )


@pytest.mark.parametrize("seed", range(8))
def test_alone_among_others_in_any_order_in_parts_and_in_any_format(
    german, tmp_path, monkeypatch, seed
):
    frame, random = awkward(seed)
    expected = german.predict(frame)
    assert expected["reason"].eq("check_input").any() and expected["risk_tops"].nunique() > 20
    for row in (0, *random.choice(len(frame), 10)):
        assert_same(scored(german, as_csv(frame.iloc[[row]])), expected.iloc[[row]])
    order = random.permutation(len(frame))
    shuffled = frame.iloc[order, random.permutation(frame.shape[1])]
    assert_same(
        scored(german, shuffled.to_csv(index=False, sep=";\t|"[seed % 3]).encode()),
        expected.iloc[order],
    )
    for suffix in ("xlsx", "parquet", "sav", "dta", "csv"):
        # These two have no missing text, only empty text.
        stored = (
            frame.fillna(dict.fromkeys(frame.select_dtypes("str"), ""))
            if suffix in ("sav", "dta")
            else frame
        )
        assert_same(scored(german, saved(stored, suffix, tmp_path)), expected)
    monkeypatch.setattr(files, "_PART_BYTES", 300)
    parts = files.read_in_parts(
        tmp_path / "patients.csv", ReadOptions(), expected_columns(german.schema, NO_MAPPING)
    )
    parts = [cells for cells, _ in parts]
    census = sum((german.scorer.score(cells).census for cells in parts), Census())
    results = [
        results_frame(german.scorer, german.scorer.score(cells, census=census)) for cells in parts
    ]
    assert len(results) > 3
    assert_same(pd.concat(results), expected)


@pytest.mark.parametrize("decimal", [".", ","])
@pytest.mark.parametrize("plausible", [None, (0.1, 20.0), (500.0, 50_000.0)])
def test_the_quick_way_through_a_column_gives_what_each_cell_gives(decimal, plausible):
    texts = [text for name in ("creat", "wbc", "weight") for text in WRITTEN[name] if text]
    texts += [
        "999",
        "999.0",
        "-9",
        "5",
        "+5",
        ".5",
        "nan",
        "1e999",
        "0.30000000000000004",
        "12.345",
    ]
    texts += [
        "+1.234",
        "1.234e2",
        "1.29999995",
        "998.99999999999989",
        "0.123456789012",
        "1234567.5",
    ]
    input = Input(
        "x",
        "number",
        missing=("999", "-9"),
        merge={"5": "50"},
        unit="kg",
        decimal=decimal,
        plausible=plausible,
    )
    reader = CellReader(input, column_of_values(texts))
    one_by_one = np.array([reader.read(text)[0] for text in texts], dtype=float)
    np.testing.assert_array_equal(reader.convert()[0], one_by_one)
