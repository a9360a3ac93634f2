"""Reading `predict`'s file and writing its results, a part at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from riskcore.cli.new_files import NewFileReader
from riskcore.cli.terminal import Progress
from riskcore.exports.csv_losses import lost_in_csv
from riskcore.exports.result_tables import scored_rows, to_csv
from riskcore.inputs.schema import FileMapping
from riskcore.notices import Notice, added_up
from riskcore.scoring.scorer import Scores
from riskcore.sources.cells import Cells


@dataclass
class ScoreFile:
    """Writes CSV or, if it is given the model file, a workbook, whose cells are typed by the whole study."""

    reader: NewFileReader
    source: Path
    target: IO[bytes]
    folder: Path  # the target's
    model_file: bytes | None
    progress: Progress
    _done: float = 0

    def read(self) -> Iterator[tuple[Cells, FileMapping]]:
        """Gives each part with the mapping that reads it."""
        parts = self.reader.in_parts(self.source)
        if self.model_file:  # a column's type depends on all of its cells
            one_row_each = not self.reader.scorer.recipe.preparation.visits
            parts = iter([(_gathered(parts, one_row_each), 1.0)])
        for cells, done in parts:
            self._done = done
            yield cells, self.reader.mapping

    def write(self, parts: Iterator[Scores]) -> tuple[int, list[Notice]]:
        """Gives the number of patients, and what there is to say about them."""
        self.target.seek(0)
        self.target.truncate()
        rows, notices = 0, []
        for scores in parts:
            if self.model_file:
                self._write_workbook(self.model_file, scores)
            else:
                self.target.write(to_csv(scored_rows(self.reader.scorer, scores), header=not rows))
                notices += lost_in_csv(scores.table, self.reader.mapping)
            notices += scores.referrals + scores.notices
            rows += len(scores.values)
            self.progress(self._done, f"{rows:,} patients scored")
        return rows, added_up(notices)

    def _write_workbook(self, model_file: bytes, scores: Scores) -> None:
        from riskcore.exports.patient_risks import new_risks
        from riskcore.exports.xlsx_table import write_workbook
        from riskcore.formats.modelfile import study_from_bytes

        study = study_from_bytes(model_file)
        frame = new_risks(study, scores, self.reader.mapping, typed=True)
        write_workbook(frame, self.target, self.folder)


def _gathered(parts: Iterable[tuple[Cells, float]], one_row_each: bool) -> Cells:
    """Joins a file's parts, and stops reading as soon as they are too many for a workbook."""
    from riskcore.exports.xlsx_table import check_size

    found: list[Cells] = []
    for cells, _ in parts:
        found.append(cells)
        if one_row_each:
            check_size(sum(map(len, found)), len(cells.columns))
    columns = [
        replace(same[0], texts=pa.chunked_array([c for each in same for c in each.texts.chunks]))
        for same in zip(*(cells.columns for cells in found), strict=True)
    ]
    lines = np.concatenate([cells.lines for cells in found])
    notices = tuple(notice for cells in found for notice in cells.notices)
    return replace(found[-1], columns=columns, lines=lines, notices=notices)
