"""The library's way to read a table and to use a model file."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskcore.exports.result_tables import results_frame
from riskcore.formats.modelfile import study_from_bytes
from riskcore.inputs.guessing import guess_table
from riskcore.inputs.table import Table
from riskcore.messages.notices import all_worded, worded
from riskcore.monitoring.pause_lookup import whole_catalogue
from riskcore.notices import Notice
from riskcore.services.predict import predict
from riskcore.sources import typed_lists
from riskcore.sources.bundles import TableFile
from riskcore.sources.files import FilePath, cells_of, load, read_cells
from riskcore.sources.options import ReadOptions
from riskcore.study.study import Study
from riskcore.workspace.project_folder import ProjectFolder


class Note(Notice):
    """A guess, a repair or a question. `str` gives its sentence."""

    def __str__(self) -> str:
        return worded(self)


class ReadTable(Table):
    """A file as it was read: `frame` has its values, and `notes` every guess and repair."""

    @property
    def notes(self) -> tuple[Note, ...]:
        """Every guess, repair and question."""
        return tuple(Note(**vars(notice)) for notice in self.notices)


class SavedStudy(Study):
    """A study from a model file. `predict` is its public interface."""

    def predict(
        self,
        frame: pd.DataFrame,
        *,
        tables: Mapping[str, pd.DataFrame | FilePath] | None = None,
        project: str | None = None,
        workspace: FilePath | None = None,
    ) -> pd.DataFrame:
        """Gives each model's risks, `decision`, `reason` and `decision_note`, with the index of `frame`.

        `tables` holds the further tables that the model was trained with, as frames or paths. A model
        that takes several rows a patient gives one row each, with the index of one of them.

        The result's `attrs["notes"]` lists what was repaired or is unlike the training data.
        Every patient is referred while the model is paused: in its file, in the `project` that is
        named or, with no name, in any project of the `workspace` that has it.
        """
        if frame.empty and len(frame.columns):
            return self.predict(pd.DataFrame(np.nan, [0], self.required_columns))[:0]
        further = {name: _table_file(table) for name, table in (tables or {}).items()}
        folder = Path(workspace) if workspace else None
        place = ProjectFolder.named(whole_catalogue(folder), project) if project else folder
        scores = predict(self.predictor, self.scorer.with_tables(cells_of(frame), further), place)
        results = results_frame(self.scorer, scores)
        results.index = frame.index[scores.table.cells.lines - 1]
        results.attrs["notes"] = all_worded(scores.notices)
        return results


def _table_file(table: pd.DataFrame | FilePath) -> TableFile:
    if isinstance(table, pd.DataFrame):
        return TableFile.of_frame(table)
    return TableFile("", Path(table))


def load_study(path: FilePath) -> SavedStudy:
    """Open a `.riskcore` model file, of this release or any earlier one."""
    return SavedStudy(**_parts(study_from_bytes(load(path))))


def _parts(record: Study | Table) -> dict[str, Any]:
    return {part.name: getattr(record, part.name) for part in fields(record)}


def read_table(
    path: FilePath,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    missing: Iterable[str | float] | str = (),
) -> ReadTable:
    """Read a text, spreadsheet, SPSS, Stata, SAS or Parquet file.

    Whatever is not given is worked out, and reported in the table's `notes`. `header_row` counts
    from 1, and is 0 for a file with no header. `missing` adds markers of a missing value.
    """
    markers = (
        typed_lists.markers(missing, phrases=True)
        if isinstance(missing, str)
        else tuple(map(str, missing))
    )
    options = ReadOptions(encoding, separator, decimal, header_row, sheet, markers)
    return ReadTable(**_parts(guess_table(read_cells(load(path), options), options)))
