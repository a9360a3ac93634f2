"""`riskcore report`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.terminal import progress_bar, remark
from riskcore.errors import InputError


def report(
    model: options.ModelFile,
    out: Annotated[
        Path,
        Option(
            help="A report ending in .html, .pdf, .docx or .xlsx; .zip for its figures; .json for the settings."
        ),
    ],
    hide_below: Annotated[
        int | None,
        Option(
            min=0, help="Round all counts, so that none under this can be told. Default: as saved."
        ),
    ] = None,
    manuscript: Annotated[
        Path | None,
        Option(help='Your own text, as JSON: {"texts": {"title": "…", "funding": "…"}}.'),
    ] = None,
    expected_auc: options.ExpectedAuc = None,
    expected_r2: options.ExpectedR2 = None,
    project: options.ReportedProject = None,
    workspace: options.Folder = None,
) -> None:
    """Write the report, as the draft of a paper. It needs only the model file."""
    from riskcore.cli import outputs
    from riskcore.cli.workspaces import place_of
    from riskcore.formats.modelfile import study_from_bytes
    from riskcore.formats.settings import manuscript_from_json
    from riskcore.report.files import unprintable_text
    from riskcore.services.report import SUFFIXES, Reportable, report
    from riskcore.sources.files import load
    from riskcore.study.manuscript import Manuscript
    from riskcore.validation.planning import Expected

    outputs.check_output(out, model, manuscript, workspace=workspace)
    if (suffix := out.suffix.lower()) not in SUFFIXES:
        raise InputError(
            "The report's name must end in .html, .pdf, .docx or .xlsx. For its figures, end it in .zip, and for "
            "the settings in .json."
        )
    subject = Reportable.of_model_file(study_from_bytes(load(model)), place_of(project, workspace))
    study, written = subject.study, subject.study.manuscript
    if manuscript:
        written = written.overridden_by(manuscript_from_json(load(manuscript)))
    expected = Expected(expected_auc, expected_r2)
    study.description.check_expected(study.question, expected)
    written = written.overridden_by(Manuscript(expected=expected))
    if hide_below is not None:
        written = replace(written, hide_below=hide_below)
    study = replace(study, manuscript=written)
    with progress_bar() as progress, outputs.writing(out) as file:
        progress(0.3, "Building the report")
        file.write(report(replace(subject, study=study), suffix))
    if suffix == ".pdf" and (warning := unprintable_text(study)):
        remark(f"Warning: {warning}")
    print(f"Saved {out}")
