"""A file of patients with their risks, for CSV or, if `typed`, for a workbook."""

import pandas as pd

from riskcore.cohort.cohort import Cohort
from riskcore.exports.result_tables import beside, risk_columns, scored_rows, with_start
from riskcore.exports.typed_cells import typed_frame
from riskcore.inputs.schema import NO_MAPPING, FileMapping
from riskcore.models.protocol import Risks
from riskcore.scoring.scorer import Scores
from riskcore.study.study import Study


def new_risks(study: Study, scores: Scores, mapping: FileMapping, typed: bool) -> pd.DataFrame:
    """Adds the results to a new file."""
    cells = typed_frame(study, scores.table, mapping) if typed else None
    return scored_rows(study.scorer, scores, cells)


def held_out_risks(
    study: Study, cohort: Cohort, held_out: Risks, typed: bool = False
) -> pd.DataFrame:
    """Adds the held-out risks to every row of the file. One that was not analysed has none."""
    table = cohort.table
    cells = with_start(typed_frame(study, table, NO_MAPPING) if typed else table.cells.frame, table)
    decided = study.gate.plan.decide(held_out[study.chosen][:, 0])
    results = risk_columns(study.scorer, held_out, *decided)
    return beside(cells, results.set_axis(cohort.rows).reindex(range(len(cells))))
