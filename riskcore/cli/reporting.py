"""The commands that plan a study, write it up, and hand its model out."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options as shared
from riskcore.cli.using import ModelFile
from riskcore.errors import InputError

_OUTPUTS = (".html", ".pdf", ".docx", ".xlsx", ".zip", ".json")


def plan(
    risk: Annotated[
        float,
        Option(help="The share who have the event, such as 0.12; with follow-up, by the horizon."),
    ],
    parameters: Annotated[
        int | None,
        Option(help="Of all candidate predictors. Leave it out to plan a validation alone."),
    ] = None,
    expected_auc: shared.ExpectedAuc = None,
    expected_r2: shared.ExpectedR2 = None,
    horizon: Annotated[float | None, Option(help="The time by which to predict.")] = None,
    follow_up: Annotated[float | None, Option(help="Its mean, in the horizon's unit.")] = None,
    patients: Annotated[
        int | None, Option(help="How many you have, to see if that is enough.")
    ] = None,
    as_json: shared.AsJson = False,
) -> None:
    """Work out how many patients it takes to develop or to validate a model. It needs no data."""
    from riskcore.cli import printing
    from riskcore.report.content.size import planned
    from riskcore.study.plan import Plan
    from riskcore.validation.planning import Expected

    found = Plan(
        risk, parameters, Expected(expected_auc, expected_r2), horizon, follow_up, patients
    )
    if not as_json:
        printing.print_blocks(*planned(found))
        return
    criteria = {
        "development": dict(
            zip(("shrinkage", "optimism", "overall_risk"), found.to_develop, strict=False)
        ),
        "validation": found.to_validate,
    }
    sizes = {
        name: {
            "needed": (most := max(each.values())),
            "enough": patients and patients >= most,
            "criteria": each,
        }
        for name, each in criteria.items()
        if each
    }
    printing.print_json({"r2": found.r2, "auc": found.auc, **sizes})


def report(
    model: ModelFile,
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
    expected_auc: shared.ExpectedAuc = None,
    expected_r2: shared.ExpectedR2 = None,
    project: Annotated[
        str | None, Option(help="A project, for its text, its choice of hiding, and any pause.")
    ] = None,
    workspace: shared.Folder = None,
) -> None:
    """Write the report, as the draft of a paper. It needs only the model file."""
    from riskcore.cli import outputs
    from riskcore.cli.new_files import projects_of
    from riskcore.cli.printing import progress_bar
    from riskcore.formats.settings import manuscript_from_json, settings_to_json
    from riskcore.library import load_study
    from riskcore.monitoring.model_file_pauses import as_it_stands
    from riskcore.report.content.version import of_the_state
    from riskcore.report.files import figures_file, report_file, unprintable_text
    from riskcore.sources.files import load
    from riskcore.study.manuscript import Manuscript
    from riskcore.validation.planning import Expected

    outputs.check_output(out, model, manuscript, workspace=workspace)
    if (suffix := out.suffix.lower()) not in _OUTPUTS:
        raise InputError(
            "The report's name must end in .html, .pdf, .docx or .xlsx. For its figures, end it in .zip, and for "
            "the settings in .json."
        )
    loaded = load_study(model)
    projects = projects_of(loaded, project, workspace)
    study, status = as_it_stands(loaded, projects)
    marks = [each.text for each in of_the_state(study, status)]
    written = study.manuscript
    if project:
        written = written.overridden_by(projects[0].manuscript())
    if manuscript:
        written = written.overridden_by(manuscript_from_json(load(manuscript)))
    expected = Expected(expected_auc, expected_r2)
    study.description.check_expected(study.question, expected)
    written = written.overridden_by(Manuscript(expected=expected))
    study = replace(
        study, manuscript=written if hide_below is None else replace(written, hide_below=hide_below)
    )
    with progress_bar() as progress, outputs.writing(out) as file:
        progress(0.3, "Building the report")
        if suffix == ".json":
            file.write(settings_to_json(study.settings).encode())
        else:
            file.write(
                figures_file(study) if suffix == ".zip" else report_file(study, suffix, marks)
            )
    if suffix == ".pdf" and (warning := unprintable_text(study)):
        shared.remark(f"Warning: {warning}")
    print(f"Saved {out}")


def calculator(
    model: ModelFile,
    out: Annotated[Path, Option(help="A web page ending in .html, or a workbook ending in .xlsx.")],
    project: Annotated[
        str | None, Option(help="A project, for its text, its choice of hiding, and any pause.")
    ] = None,
    workspace: shared.Folder = None,
) -> None:
    """Write a calculator for the deciding model, which colleagues can use with nothing installed."""
    from riskcore.cli import outputs
    from riskcore.cli.new_files import projects_of
    from riskcore.exports.calculator.files import calculator_file, check_suffix
    from riskcore.library import load_study
    from riskcore.monitoring.model_file_pauses import as_it_stands

    outputs.check_output(out, model, workspace=workspace)
    check_suffix(out.suffix.lower())
    loaded = load_study(model)
    projects = projects_of(loaded, project, workspace)
    study, status = as_it_stands(loaded, projects)
    if project:
        study = replace(study, manuscript=study.manuscript.overridden_by(projects[0].manuscript()))
    content = calculator_file(study, out.suffix.lower(), status)
    with outputs.writing(out) as file:
        file.write(content)
    if study.pause:
        shared.remark("Warning: The model is paused, so this calculator refers every patient.")
    if not (projects or study.pause):
        shared.remark(shared.NOT_MONITORED)
    print(f"Saved {out}")
