"""The tables that are handed out, and CSV files whose cells a spreadsheet will not run as formulas.

A table that is `typed` is for a workbook: it has numbers and dates where the CSV file has text.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from riskcore.inputs.table import Table
from riskcore.messages.notices import worded
from riskcore.models.protocol import Risks
from riskcore.scoring.scorer import Scorer, Scores
from riskcore.sources.side_by_side import side_by_side

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_HARMLESS = r"^\s*[-+]?[\d.,]*(\d[eE][-+]?\d+)?\s*$"  # a signed number, or a lone sign
_SPECIAL = r'[",\r\n\t=+@]|-.*[^\d.]'  # a column with none of these is written as it is


def _written(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Puts an apostrophe before what could be a formula, and quotation marks where CSV needs them."""
    texts = texts.cast(pa.string()).fill_null("")
    stems = pc.ascii_rtrim(texts, "0123456789.").unique()  # of numbers, only "" and "-"
    if not pc.any(pc.match_substring_regex(stems, _SPECIAL)).as_py():
        return texts
    is_formula = pc.match_substring_regex(texts, _FORMULA)
    risky = pc.and_not(is_formula, pc.match_substring_regex(texts, _HARMLESS))
    texts = pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, r'[",\r\n]'), quoted, texts)


def to_csv(frame: pd.DataFrame, header: bool = True) -> bytes:
    """Writes through Arrow, which is several times as fast as pandas."""
    cells = (pa.table({"cells": values})[0] for _, values in frame.items())
    columns = side_by_side(len(frame), _written, cells)
    names = _written(pa.chunked_array([list(frame.columns)])).to_pylist()
    rows = pc.binary_join_element_wise(*columns, ",").to_numpy().tolist()
    lines = [",".join(names), *rows] if header else rows
    return "\r\n".join([*lines, ""]).encode()


def for_excel(csv: bytes) -> bytes:
    """Adds the byte-order mark that tells Excel that accents are UTF-8."""
    return csv if csv.isascii() else b"\xef\xbb\xbf" + csv


def beside(cells: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Puts results beside their inputs. An input that has a result's name gets a new one."""
    taken = {*cells.columns, *results.columns}
    renamed = {name: _unused(f"{name}_input", taken) for name in cells.columns if name in results}
    return pd.concat([cells.rename(columns=renamed).reset_index(drop=True), results], axis=1)


def _unused(name: str, taken: Iterable[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def risk_columns(
    scorer: Scorer, risks: Risks, decision: NDArray[np.str_], reason: NDArray[np.str_]
) -> pd.DataFrame:
    """Lays out each model's risk at each horizon, the decision and its reason."""
    columns = {
        f"risk_{key}{suffix}": risk[:, index]
        for key, risk in risks.items()
        for index, suffix in enumerate(scorer.suffixes)
    }
    return pd.DataFrame(columns).assign(decision=decision, reason=reason)


def results_frame(scorer: Scorer, scores: Scores) -> pd.DataFrame:
    """Lays scores out as the columns that `predict` adds."""
    notes = [""] * len(scores.decision)
    sentences: dict[int, str] = {}  # rows with the same cell share one notice
    for row, notices in scores.notes.items():
        for notice in notices:
            if id(notice) not in sentences:
                sentences[id(notice)] = worded(notice)
        notes[row] = " ".join(sentences[id(notice)] for notice in notices)
    results = risk_columns(scorer, scores.risks, scores.decision, scores.reason)
    return results.assign(decision_note=notes)


def with_start(cells: pd.DataFrame, table: Table) -> pd.DataFrame:
    """The cells that results go beside. Their follow-up is the file's, so a later start is shown too."""
    later = table.start is not None and table.start.any()
    return cells.assign(predicted_at=table.start) if later else cells


def scored_rows(scorer: Scorer, scores: Scores, typed: pd.DataFrame | None = None) -> pd.DataFrame:
    """Adds the results to a new file's cells, as they were written or as `typed` for a workbook."""
    cells = scores.table.cells.frame if typed is None else typed
    return beside(with_start(cells, scores.table), results_frame(scorer, scores))
