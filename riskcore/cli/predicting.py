"""Scoring a file of any length, a part at a time."""

from pathlib import Path
from typing import IO

from riskcore.cli.new_files import Reader
from riskcore.cli.table_files import gathered
from riskcore.exports.csv_losses import lost_in_csv
from riskcore.exports.result_tables import scored_rows, to_csv
from riskcore.exports.xlsx_table import write_workbook
from riskcore.notices import Notice, added_up
from riskcore.scoring.coding import Census
from riskcore.study.study import Study
from riskcore.study.training.crossvalidation import Progress


def write_scores(
    study: Study, reader: Reader, file: Path, target: IO[bytes], workbook: bool, progress: Progress
) -> tuple[int, list[Notice]]:
    """Gives the number of patients, and what there is to say about them.

    Only all the parts together show that a column is coded otherwise. The file is then scored again.
    """

    def write(known: Census) -> tuple[int, list[Notice], Census]:
        rows, notices, census = 0, [], Census()
        parts = reader.in_parts(file)
        if workbook:  # a column's type depends on all of its cells
            parts = iter([(gathered(parts, not study.settings.preparation.visits), 1.0)])
        for cells, done in parts:
            scores = study.scorer.score(cells, reader.mapping, bool(study.pause), census=known)
            results = scored_rows(study, scores, reader.mapping, workbook)
            if workbook:
                write_workbook(results, target)
            else:
                target.write(to_csv(results, header=not rows))
                notices += lost_in_csv(scores.table, reader.mapping)
            notices += scores.referrals + scores.notices
            rows, census = rows + len(results), census + scores.census
            progress(done, f"{rows:,} patients scored")
        return rows, added_up(notices), census

    rows, notices, census = write(Census())
    if census.miscoded(study.schema):
        target.seek(0)
        target.truncate()
        rows, notices, _ = write(census)
    return rows, notices
