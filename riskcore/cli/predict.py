"""`riskcore predict`"""

from dataclasses import replace

from riskcore.cli import options
from riskcore.cli.terminal import progress_bar, remark
from riskcore.sources.options import ReadOptions


def predict(
    model: options.ModelFile,
    file: options.File,
    out: options.TableOut,
    table: options.FurtherTables = None,
    project: options.ProjectName = None,
    workspace: options.Folder = None,
    *,
    typed: options.TypedMapping,
    reading: ReadOptions,
) -> None:
    """Add each model's risks, and the gated decision, to a file of patients."""
    from riskcore.cli import outputs
    from riskcore.cli.further_tables import paths_of
    from riskcore.cli.new_files import NewFileReader
    from riskcore.cli.score_files import ScoreFile
    from riskcore.cli.workspaces import place_of
    from riskcore.formats.scorer import read_scorer
    from riskcore.messages.notices import all_worded
    from riskcore.messages.states import flagging_rule, state_cautions
    from riskcore.services.predict import predict_in_parts
    from riskcore.sources.files import load
    from riskcore.text import counted

    outputs.check_output(out, model, file, *paths_of(table), workspace=workspace)
    workbook = outputs.is_workbook(out)
    predictor = read_scorer(content := load(model))
    place = place_of(project, workspace)
    reader = NewFileReader(predictor.scorer, reading, typed, place, tables=table)
    with outputs.writing(out) as target, progress_bar() as progress:
        scored = ScoreFile(
            reader, file, target, out.parent, content if workbook else None, progress
        )
        (rows, notices), found = predict_in_parts(predictor, scored.read, scored.write, place)
        reader.remember()
    for sentence in all_worded(notices):
        remark(f"Note: {sentence}")
    for caution in state_cautions(replace(predictor, pause=found.pause), found.state):
        remark(caution.text)
    if not (found.state or found.pause):
        remark(options.NOT_MONITORED)
    if predictor.scorer.plan.approved:
        remark(flagging_rule(predictor))
    print(f"Saved {out}: {counted(rows, 'patient')}.")
