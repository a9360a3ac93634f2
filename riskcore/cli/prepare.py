"""`riskcore prepare`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.terminal import remark
from riskcore.errors import InputError
from riskcore.sources.options import ReadOptions

_ROWS_AT_ONCE = 20_000


def prepare(
    file: options.File,
    settings: Annotated[Path, Option(help="Saved settings, with the preparation.")],
    out: options.TableOut,
    table: options.FurtherTables = None,
    answer: options.Answers = None,
    *,
    described: options.ColumnsDescribed,
    reading: ReadOptions,
) -> None:
    """Write the table as training would take it: joined, worked out, and with only the rows kept."""
    from riskcore.cli import outputs, questions
    from riskcore.cli.further_tables import paths_of, tables_of
    from riskcore.cli.settings import settings_of, with_described
    from riskcore.cohort.cohort import check_outcomes
    from riskcore.cohort.excluded_columns import is_identifier_name
    from riskcore.exports.result_tables import to_csv
    from riskcore.exports.xlsx_table import write_workbook
    from riskcore.inputs.typos import far_by_column, far_notice, find_typos
    from riskcore.messages.notices import all_worded, worded
    from riskcore.sources.files import load
    from riskcore.study.doubts.of_formulas import of_results
    from riskcore.study.doubts.review import review_reading
    from riskcore.study.training.prepared_table import prepared_frame
    from riskcore.study.training.train import Upload
    from riskcore.text import counted

    outputs.check_output(out, file, settings, described.dictionary, *paths_of(table))
    workbook = outputs.is_workbook(out)
    chosen = settings_of(settings, reading)
    upload = Upload(file.name, load(file), tables=tables_of(table, chosen.preparation))
    chosen = with_described(chosen, described, upload)
    source = questions.ReviewedFile(upload.data, upload.tables, review_reading)
    chosen = source.answered(chosen, answer)
    with questions.listing_questions():
        source.review(chosen).raise_if_unread()
    read = chosen.recipe.apply(source.table(chosen))
    if chosen.question.outcome in read.made_from:
        check_outcomes(read, chosen.question)
    frame, flow = prepared_frame(read, workbook)
    if frame.empty:
        raise InputError(f"No row is left. {worded(flow[-1])} ({counted(flow[-1].count, 'row')}).")
    with outputs.writing(out) as target:
        if workbook:
            write_workbook(frame, target, out.parent)
        else:
            for start in range(0, len(frame), _ROWS_AT_ONCE):
                target.write(to_csv(frame[start : start + _ROWS_AT_ONCE], header=not start))
    measured = [name for name in read.inputs if not is_identifier_name(name)]
    typos = far_by_column(find_typos(read, chosen.reading, measured)).values()
    far = [*map(far_notice, typos), *(each.found for each in of_results(read, chosen, read.inputs))]
    for sentence in all_worded([*read.notices, *far]):
        remark(f"Note: {sentence}")
    for step in flow[1:]:
        remark(f"{worded(step)} ({counted(step.count, 'row')}).")
    print(f"Saved {out}: {counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')}.")
