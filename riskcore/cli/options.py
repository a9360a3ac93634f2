"""Options that several commands share. Like every module of commands, it imports nothing slow."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from riskcore.cli.numbers import number_option, numbers_option, share_option
from riskcore.sources import typed_lists
from riskcore.sources.options import ReadOptions

_DESIGN = "The outcome's other values, and sampled patients"
_reading = partial(Option, rich_help_panel="Reading the file")
_mapping = partial(Option, rich_help_panel="Matching the file to the model")
_design = partial(Option, rich_help_panel=_DESIGN)
_models = partial(Option, rich_help_panel="Further models, and fewer predictors")
_value = partial(_design, metavar="VALUE")
_column = partial(_design, metavar="COLUMN")

NOT_MONITORED = (
    "Monitoring was not consulted: no project here has the model, so a pause is not applied."
)

Repeated = list[str] | None
File = Annotated[Path, Argument(metavar="FILE", help="A table of patients.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .riskcore model file.")]
ProjectArgument = Annotated[str, Argument(metavar="PROJECT", help="A project's name.")]
ModelOut = Annotated[Path, Option(help="The model file to write.")]
TableOut = Annotated[
    Path, Option(help="The table to write: .xlsx for a spreadsheet, or .csv for a program.")
]
ReportedProject = Annotated[
    str | None, Option(help="A project, for its text, its choice of hiding, and any pause.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Folder = Annotated[
    Path | None, Option("--workspace", help="The folder of projects. Default: your data folder.")
]
ProjectName = Annotated[str | None, Option("--project", help="A project in the workspace.")]
NewThreshold = Annotated[
    float | None, share_option(help="The risk at which to flag after the update. Default: as now.")
]
FurtherTables = Annotated[
    Repeated,
    _reading(
        "--table", metavar="NAME=FILE", help="A further table that the settings name. Repeatable."
    ),
]
Dictionary = Annotated[
    Path | None,
    _reading(
        metavar="FILE", help="A data dictionary: REDCap's, or a sheet of names, labels and units."
    ),
]
CodesAsCategories = Annotated[
    bool,
    _reading(
        "--codes-as-categories", help="Read columns of a few small whole numbers as categories."
    ),
]
Answers = Annotated[
    Repeated,
    Option(
        "--answer", metavar="QUESTION=ANSWER", help="An answer, as riskcore lists it. Repeatable."
    ),
]
Prevalence = Annotated[
    float | None,
    share_option(
        help="For a case-control file: the share of its population with the event, such as 0.05.",
        rich_help_panel=_DESIGN,
    ),
]
Weight = Annotated[
    str | None,
    _column(help="Sampling weights: how many of the population each patient stands for."),
]
ExpectedAuc = Annotated[
    float | None, share_option(help="The AUC that earlier studies suggest, for the sample size.")
]
ExpectedR2 = Annotated[float | None, share_option(help="Or their Cox–Snell R².")]
TimeUnit = Annotated[
    str,
    _mapping(
        help="The unit of this file's follow-up, such as days; or “same”.", show_default=False
    ),
]


def _read_options(
    encoding: Annotated[str | None, _reading(help="Such as cp1250.")] = None,
    separator: Annotated[str | None, _reading(help="One character, tab or space.")] = None,
    decimal: Annotated[str | None, _reading(help="A point or a comma.")] = None,
    header_row: Annotated[int | None, _reading(help="From 1; 0 if there is no header.")] = None,
    sheet: Annotated[str | None, _reading(help="A workbook's sheet.")] = None,
    missing: Annotated[
        Repeated, _reading(help="A marker of a missing value, or a list. Repeatable.")
    ] = None,
    day_first: Annotated[
        bool | None, _reading("--day-first/--month-first", help="For dates such as 01/02/2024.")
    ] = None,
    time_zone: Annotated[
        str, _reading(help="Of times that state none, such as Europe/London.", show_default=False)
    ] = "",
) -> ReadOptions:
    markers = tuple(x for each in missing or () for x in typed_lists.markers(each, phrases=True))
    return ReadOptions(
        encoding,
        separator,
        decimal,
        header_row,
        sheet,
        markers,
        day_first=day_first,
        time_zone=time_zone,
    )


@dataclass(frozen=True)
class ColumnsDescribed:
    """What a training file's columns hold."""

    dictionary: Dictionary = None
    codes_as_categories: CodesAsCategories = False


@dataclass(frozen=True)
class TypedMapping:
    """A mapping as it was typed. Names may hold = and :, so only the model's own names can split it."""

    map: Annotated[
        Repeated,
        _mapping(metavar="FILE_NAME=MODEL_NAME", help="A column with another name. Repeatable."),
    ] = None
    map_level: Annotated[
        Repeated,
        _mapping(
            metavar="COLUMN:OLD=NEW",
            help="Such as Sex:F=Female. With no NEW it is missing. Repeatable.",
        ),
    ] = None
    forget_mapping: Annotated[
        bool, _mapping("--forget-mapping", help="Drop the mapping that the project remembers.")
    ] = False


@dataclass(frozen=True)
class QuestionOptions:
    """What to predict, and from what."""

    outcome: Annotated[str | None, Option(help="The column that says what happened.")] = None
    event: Annotated[Repeated, Option(help="A value that means the event. Repeatable.")] = None
    time: Annotated[str | None, Option(help="The column of follow-up times.")] = None
    horizon: Annotated[
        list[Any] | None,
        numbers_option(help="A time by which to predict. Repeatable; the first is primary."),
    ] = None
    time_unit: Annotated[str | None, Option(help="hours, days, weeks, months or years.")] = None
    exclude: Annotated[Repeated, Option(help="A column that is no predictor. Repeatable.")] = None
    include: Annotated[
        Repeated, Option(help="A column to use although it starts out excluded. Repeatable.")
    ] = None
    categorical: Annotated[
        Repeated, Option(help="A column whose values are categories. Repeatable.")
    ] = None
    patient: Annotated[str | None, Option(help="The column that identifies patients.")] = None
    site: Annotated[
        str | None, Option(help="The column of sites, each of which is left out in turn.")
    ] = None
    date: Annotated[str | None, Option(help="The column of dates, to test on later patients.")] = (
        None
    )
    score: Annotated[
        str | None, Option(help="The column of an existing score to compare with.")
    ] = None
    subgroup: Annotated[Repeated, Option(help="A column to break results down by. Repeatable.")] = (
        None
    )
    threshold: Annotated[
        float | None, share_option(help="The risk at which to flag, such as 0.1.")
    ] = None
    accuracy_first: Annotated[
        bool, Option("--accuracy-first", help="Ten trees and boosting. Not readable.")
    ] = False
    ignore_missingness: Annotated[
        bool, Option("--ignore-missingness", help="Do not learn from which values are missing.")
    ] = False
    learn_missingness: Annotated[
        bool,
        Option("--learn-missingness", help="Learn from it, even where it predicts the outcome."),
    ] = False
    landmark: Annotated[
        float | None, number_option(help="Take one row a patient: what was known at this time.")
    ] = None
    visit_time: Annotated[
        str | None, Option(help="The column that says when each row's visit was.")
    ] = None


@dataclass(frozen=True)
class CompetingOptions:
    """What the outcome's other values mean, and what can prevent the event."""

    competing: Annotated[
        Repeated, _value(help="A value that means something that prevents the event. Repeatable.")
    ] = None
    no_event: Annotated[
        Repeated, _value(help="A value that means no event, or none yet. Repeatable.")
    ] = None
    unknown: Annotated[
        Repeated, _value(help="A value that means that the outcome is not known. Repeatable.")
    ] = None
    competing_column: Annotated[
        str | None,
        _column(
            help="The column with those values, if it is not the outcome. A column of times or dates needs none."
        ),
    ] = None
    competing_time: Annotated[
        str | None, _column(help="When it happened. Default: at the end of follow-up.")
    ] = None
    competing_origin: Annotated[
        str | None, _column(help="The date at which follow-up starts, if that time is a date.")
    ] = None
    no_competing: Annotated[
        bool, _design("--no-competing", help="State that nothing can prevent the event.")
    ] = False


@dataclass(frozen=True)
class FurtherModels:
    published: Annotated[
        Path | None,
        _models(
            metavar="FILE", help="A published model to compare with: its JSON or its model file."
        ),
    ] = None
    terms: Annotated[
        str | None,
        _models(help='Your own regression, such as "age + ln(urea) + spline(sodium) + sex".'),
    ] = None
    reference: Annotated[
        Repeated,
        _models(metavar="COLUMN=LEVEL", help="A reference level in those terms. Repeatable."),
    ] = None
    points: Annotated[bool, _models("--points", help="Also fit a points score.")] = False
    max_items: Annotated[
        int | None, _models(help="The most conditions in the points score. Default: 10.")
    ] = None
    max_predictors: Annotated[
        int | None, _models(help="Choose at most so many predictors, inside every fold.")
    ] = None
    force: Annotated[
        Repeated,
        _models(metavar="COLUMN", help="A predictor that must be among those. Repeatable."),
    ] = None


def splits_at(text: str, mark: str) -> list[tuple[str, str]]:
    """Every way to part what was typed at a mark, since the names on either side may hold it too."""
    places = (at for at, each in enumerate(text) if each == mark)
    return [(text[:at].strip(), text[at + 1 :].strip()) for at in places]


_GROUPS: dict[str, Callable[..., object]] = {
    "reading": _read_options,
    "described": ColumnsDescribed,
    "typed": TypedMapping,
    "asked": QuestionOptions,
    "rival": CompetingOptions,
    "further": FurtherModels,
}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer a group of options in place of each parameter that `_GROUPS` names."""
    own = inspect.signature(command).parameters
    groups = {name: inspect.signature(_GROUPS[name]).parameters for name in _GROUPS if name in own}
    shown: list[inspect.Parameter] = []
    for name, parameter in own.items():
        shown += groups[name].values() if name in groups else [parameter]

    def run(**given: Any) -> None:
        for name, options in groups.items():
            given[name] = _GROUPS[name](**{option: given.pop(option) for option in options})
        command(**given)

    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in shown])
    vars(run)["__signature__"] = signature
    run.__name__ = command.__name__
    run.__doc__ = command.__doc__
    return run
