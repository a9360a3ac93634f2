"""CSV files, whose cells a spreadsheet will not run as formulas."""

from collections.abc import Iterable

import pandas as pd

from riskcore.cohort.cohort import Cohort
from riskcore.report.sections.modular import row_order
from riskcore.study.fitted import Risks
from riskcore.study.study import Study

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_HARMLESS = r"\s*[-+]?[\d.,]*(?:\d[eE][-+]?\d+)?\s*"  # a signed number, or a lone sign


def _escaped(texts: pd.Series) -> pd.Series:
    risky = texts.str.match(_FORMULA, na=False)
    if not risky.any():
        return texts
    return texts.mask(risky & ~texts.str.fullmatch(_HARMLESS, na=False), "'" + texts)


def to_csv(frame: pd.DataFrame, header: bool = True) -> bytes:
    columns = (frame.iloc[:, index] for index in range(frame.shape[1]))
    safe = pd.concat(
        [c if c.dtype.kind in "fiub" else _escaped(c.astype("str")) for c in columns], axis=1
    )
    names = _escaped(pd.Series(frame.columns, dtype="str")).tolist()
    return safe.to_csv(
        index=False, header=names if header else False, lineterminator="\r\n"
    ).encode()


def for_excel(csv: bytes) -> bytes:
    """The byte-order mark tells Excel that accents are UTF-8."""
    return csv if csv.isascii() else b"\xef\xbb\xbf" + csv


def beside(cells: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """An input column that has a result's name is kept under a new one."""
    taken = {*cells.columns, *results.columns}
    renamed = {name: _unused(f"{name}_input", taken) for name in cells.columns if name in results}
    return pd.concat([cells.rename(columns=renamed).reset_index(drop=True), results], axis=1)


def _unused(name: str, taken: Iterable[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def held_out_risks(study: Study, cohort: Cohort, held_out: Risks) -> pd.DataFrame:
    """Every row of the file. One that was not analysed has no risks."""
    results = study.results(held_out).set_axis(cohort.rows).reindex(range(len(cohort.table.cells)))
    return beside(cohort.table.cells, results)


def risk_table_numbers(study: Study) -> pd.DataFrame:
    """The risk table, with plain numbers."""
    model = study.models.modular
    order = row_order(study)
    table = model.rows
    figures = {"patients": model.rows.patients.astype(int)}
    for index, suffix in enumerate(study.suffixes):
        figures[f"events{suffix}"] = table.events[:, index].astype(int)
        for name in ("risk", "low", "high"):
            figures[f"{name}{suffix}"] = study.adjust("modular", getattr(table, name))[:, index]
    states = pd.DataFrame(
        table.outputs.astype(int), columns=[module.name for module in model.modules]
    )
    numbers = beside(
        states,
        pd.DataFrame(figures | {"majority": table.majority.astype(int), "note": table.notes}),
    ).iloc[order]
    return beside(pd.DataFrame({"row": range(1, len(order) + 1)}), numbers.reset_index(drop=True))
