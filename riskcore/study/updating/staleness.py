"""Whether a study still answers what a project asks. No patient is read for this."""

from dataclasses import replace

from riskcore.cohort.cohort import default_threshold
from riskcore.cohort.question import ROLES, Question
from riskcore.inputs.conditions import Condition
from riskcore.inputs.levels import Levels
from riskcore.models.modular.kind import MODULAR
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.registry import MODELS
from riskcore.preparation.steps import FollowUp
from riskcore.sources.normalisation import name_key
from riskcore.sources.options import ColumnOptions, ReadOptions
from riskcore.study.settings import Settings
from riskcore.study.study import Study

FROM_THE_LEDGER = "recent patients from the ledger"
# The settings that have an aspect of their own, or need no training. Any other is a training option.
_APART = {
    *("reading", "preparation", "question", "options", "answers", "max_predictors", "forced"),
    *("missingness_confirmed", "module_names", "edited_after_results", "chosen", "gate_target"),
    "set_aside",
}


def changes_since(study: Study, digest: str | None, settings: Settings) -> list[str]:
    """Names what training now would do otherwise. A project with no file has nothing to train on."""
    if not study.training:
        new, old = (each.of(PUBLISHED).with_names(_folded) for each in (settings, study.settings))
        return [] if new == old else ["the published model"]
    if digest is None:
        return []
    then = _aspects(study, study.settings)
    if study.provenance.file_name == FROM_THE_LEDGER:
        # Its file and columns are its own, with one value for the event and the earlier threshold.
        asked = settings.question
        asked = replace(asked, events=asked.events[:1], competing=asked.competing[:1])
        asked = replace(asked, threshold=asked.threshold or study.question.threshold)
        now = _aspects(study, replace(settings, question=asked))
        return [each for each in ("the question", "the threshold") if then[each] != now[each]]
    now = _aspects(study, settings)
    changed = [aspect for aspect in then if then[aspect] != now[aspect]]
    return changed if study.provenance.data_digest == digest else ["the file", *changed]


def as_asked(study: Study) -> Settings:
    """The study's settings, with a threshold that training worked out left to be worked out again."""
    question = study.settings.question
    if study.training and question.threshold_is_default:
        question = question.choosing(None)
    return replace(study.settings, question=question)


def _folded(name: str) -> str:
    """The mark has every name written anew, so that [age] and age become one too."""
    return f"_{name_key(name)}"


def _with_folded_names(settings: Settings) -> Settings:
    """A file may spell a column in another case or with other spaces, and the settings follow it."""

    def folded(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        return tuple(replace(each, column=_folded(each.column)) for each in conditions)

    reading, preparation, modular = settings.reading, settings.preparation, settings.of(MODULAR)
    modules = tuple(replace(each, conditions=folded(each.conditions)) for each in modular.modules)
    follow_up = preparation.follow_up and FollowUp(*map(_folded, preparation.follow_up.needs))
    preparation = replace(preparation, keep=folded(preparation.keep), follow_up=follow_up)
    return replace(
        settings.with_own_columns(_folded).with_options(MODULAR, replace(modular, modules=modules)),
        reading=replace(
            reading,
            columns={_folded(name): each for name, each in reading.columns.items()},
            rename={_folded(old): new for old, new in reading.rename.items()},
        ),
        preparation=preparation.with_names(_folded),
        answers=tuple(replace(x, column=x.column and _folded(x.column)) for x in settings.answers),
    )


def _aspects(study: Study, settings: Settings) -> dict[str, object]:
    settings = _with_folded_names(settings)
    question, preparation = settings.question, settings.preparation
    columns, modular = settings.reading.columns, settings.of(MODULAR)
    placed = set(map(name_key, (*question.exclude, *question.include, *question.roles)))
    earlier = set(map(name_key, question.earlier_outcomes)) - placed
    nameless = tuple(replace(module, name="") for module in modular.modules)
    options = settings.options | {MODULAR.key: replace(modular, modules=nameless)}
    models = {}
    for key, kind in MODELS.items():
        name = kind.in_a_sentence if kind.asked else f"the options of {kind.in_a_sentence}"
        models[name] = key in settings.kinds and options[key]
    return {
        "the question": _question(study, question),
        "the threshold": question.threshold or default_threshold(study.description.rates[0]),
        "the answer on competing events": None if question.competing else question.preventable,
        "the prevalence": question.prevalence,
        "the predictors": [
            set(map(name_key, names)) for names in (question.exclude, question.include, earlier)
        ],
        "the answers to questions": (set(settings.answers), _meanings(study, question, "unknown")),
        "the roles of columns": (
            [name_key(getattr(question, role) or "") for role in ROLES[2:]],
            list(map(name_key, question.subgroups)),
        ),
        "the rows": (preparation.follow_up, preparation.keep, preparation.visits),
        "the formulas": preparation.derive,
        "the further tables": (preparation.further, preparation.tables),
        "how values are read": _reading(settings.reading),
        "the units": {name: each.unit for name, each in columns.items() if each.unit},
        "the labels": (
            question.event_name,
            question.competing and question.competing_name,
            {name: each.label for name, each in columns.items() if each.label},
        ),
        **models,
        "the limit on predictors or those forced in": settings.max_predictors
        and (settings.max_predictors, set(map(name_key, settings.forced))),
        "the training options": (
            settings.missingness_confirmed and bool(study.description.missingness),
            {name: value for name, value in vars(settings).items() if name not in _APART},
        ),
    }


def _meanings(study: Study, question: Question, *parts: str) -> list[set[str]]:
    outcome = study.schema[study.question.outcome]
    levels = Levels(outcome.levels, outcome.codes)
    return [{levels.find(value) or value for value in getattr(question, part)} for part in parts]


def _question(study: Study, question: Question) -> object:
    return (
        [name_key(name or "") for name in (question.outcome, question.time)],
        _meanings(study, question, "events", "competing"),
        question.horizons,
        question.time and question.time_unit,
    )


def _reading(options: ReadOptions) -> ReadOptions:
    columns = {
        name: replace(each, label="", unit="", confirmed=each.real_codes)
        for name, each in options.columns.items()
    }
    chosen = {name: each for name, each in columns.items() if each != ColumnOptions()}
    return replace(options, columns=chosen)
