"""`riskcore define`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from riskcore.cli import options
from riskcore.cli.terminal import print_blocks, print_json


def define(
    definition: Annotated[
        Path, Argument(metavar="MODEL.json", help="The model's name, kind, equation and question.")
    ],
    out: options.ModelOut,
    project: options.ProjectName = None,
    workspace: options.Folder = None,
    as_json: options.AsJson = False,
) -> None:
    """Make a model file from a published equation or score, with no training data."""
    from riskcore.cli import outputs
    from riskcore.cli.projects import workspace_in
    from riskcore.formats.definition import definition_from_json, lines_in_json
    from riskcore.formats.modelfile import study_to_bytes
    from riskcore.models.published import explanation
    from riskcore.report.content import gate
    from riskcore.sources.files import load
    from riskcore.study.training import published

    outputs.check_output(out, definition, workspace=workspace, is_model=True)
    lines = lines_in_json(text := load(definition))
    if lines and not as_json:  # first, so that a refusal has them above it
        print_blocks(*explanation.lines_table(lines))
    given, question = definition_from_json(text)
    study = published.define(given, question)
    with outputs.writing(out) as model:
        model.write(study_to_bytes(study))
        if project:
            workspace_in(workspace).keep_defined(project, study)
    if as_json:
        content = {"name": given.name, "kind": given.kind, "inputs": list(given.columns)}
        checked = {"equation": given.equation, "example_checked": given.example is not None}
        read = [{"text": x.text, "term": x.part, "passed_over": x.passed_over} for x in lines]
        print_json(content | checked | {"lines": read})
    else:
        print_blocks(*explanation.blocks(study), gate.conclusion(study))
        print(f"Saved {out}")
