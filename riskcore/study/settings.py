"""Everything that a training run depends on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from riskcore.cohort.cohort import Cohort, build_cohort, check_trainable, recipe_for
from riskcore.cohort.question import Question, SetAside
from riskcore.errors import InputError
from riskcore.inputs.corrections import corrected
from riskcore.inputs.guessing import guess_table, with_guessed
from riskcore.inputs.table import Table
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.modules import Module
from riskcore.models.options import check_count
from riskcore.models.protocol import Fits, ModelKind, NamesColumns, Options
from riskcore.models.registry import MODELS, ModelOptions
from riskcore.preparation.formula import has_zero
from riskcore.preparation.joining import joined
from riskcore.preparation.recipe import Recipe
from riskcore.preparation.steps import Preparation
from riskcore.sources.bundles import Tables, unbundled
from riskcore.sources.cells import Cells, Joined
from riskcore.sources.further_tables import read_main, with_sheets
from riskcore.sources.missing_values import CODES
from riskcore.sources.normalisation import match_names
from riskcore.sources.options import ReadOptions
from riskcore.text import counted, quoted

MOST_TO_CHOOSE = 100


@dataclass(frozen=True)
class Statement:
    """An answer that changes no other setting, such as that a table's codes are known in time."""

    doubt: str  # its notice's code
    answer: str
    column: str | None = None
    about: str = ""  # what else it was said of. It holds for as long as that is the same


def check_models(keys: Iterable[str | None]) -> None:
    """Refuses a key that is no model's."""
    if unknown := [key for key in keys if key and key not in MODELS]:
        raise InputError(f"There is no model “{unknown[0]}”. The models are {quoted(MODELS)}.")


@dataclass(frozen=True)
class Settings:
    """Its fields are those of the settings file. Each needs a default, which older files then take."""

    format: Literal[3] = field(default=3, kw_only=True, repr=False)
    reading: ReadOptions = field(default_factory=ReadOptions)
    preparation: Preparation = field(default_factory=Preparation)
    question: Question = field(default_factory=Question)
    options: ModelOptions = field(default_factory=dict)  # those left out are filled in
    module_names: tuple[Module, ...] = ()  # found modules that the user has named
    edited_after_results: bool = False  # then cross-validation flatters the risk table
    learn_missing: bool = True
    missingness_confirmed: bool = False  # then it is learnt even where it predicts the outcome
    folds: int = 5
    repeats: int | None = None  # None repeats more often in a smaller cohort
    chosen: str | None = None  # None follows the verdict
    gate_target: float | None = None  # None takes the suggested one
    seed: int = 0
    max_predictors: int | None = None  # None uses them all
    forced: tuple[str, ...] = ()  # among those, whatever they add
    answers: tuple[Statement, ...] = ()
    # The latest comes last. Only edits read these, so settings that differ in them alone are equal.
    set_aside: tuple[SetAside, ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        check_models([*self.options, self.chosen])
        defaults = {key: kind.options() for key, kind in MODELS.items()}
        object.__setattr__(self, "options", defaults | self.options)
        check_count("folds", self.folds, 2, 20)
        check_count("repeats", 1 if self.repeats is None else self.repeats, 1, 50)
        check_count("The seed", self.seed, 0, 2**31 - 1)
        if self.max_predictors is not None:
            check_count("The number of predictors", self.max_predictors, 1, MOST_TO_CHOOSE)
        if self.gate_target is not None and not 0 < self.gate_target < 1:
            raise InputError("The gate's target error must lie between 0 and 1.")

    def of(self, kind: ModelKind[Any, Options]) -> Options:
        """One model's options."""
        return self.options[kind.key]

    def with_options(self, kind: ModelKind[Any, Options], options: Options) -> "Settings":
        """A copy with these options for one model."""
        return replace(self, options=self.options | {kind.key: options})

    def without(self, kind: ModelKind[Any, Any]) -> "Settings":
        """Leaves out a model that a run has only when it is asked for."""
        bare = self.with_options(kind, kind.options())
        return replace(bare, chosen=None, gate_target=None) if self.chosen == kind.key else bare

    @property
    def kinds(self) -> dict[str, ModelKind[Any, Any]]:
        """The models that a run has."""
        kinds = MODELS.items()
        return {key: kind for key, kind in kinds if kind.asked is None or kind.asked(self.of(kind))}

    @property
    def fits(self) -> Fits:
        """How each of those models is fitted."""
        return {key: kind.fit for key, kind in self.kinds.items()}

    @property
    def named_by_models(self) -> set[str]:
        """The columns of the models that name their own."""
        own = (each for each in self.options.values() if isinstance(each, NamesColumns))
        return {name for each in own for name in each.columns}

    def with_own_columns(self, new_name: Callable[[str], str]) -> "Settings":
        """Renames the columns that are forced in, and those of the models that name their own."""
        options = {
            key: each.with_names(new_name) if isinstance(each, NamesColumns) else each
            for key, each in self.options.items()
        }
        forced = tuple(dict.fromkeys(map(new_name, self.forced)))
        return replace(self, options=options, forced=forced)

    @property
    def forced_in(self) -> list[str]:
        """The predictors that the user asked for, or built a module on."""
        built_on = (each.column for m in self.of(MODULAR).modules for each in m.conditions)
        return list(dict.fromkeys([*(self.forced if self.max_predictors else ()), *built_on]))

    def check_model(self, kind: ModelKind[Any, Any], predictors: Sequence[str]) -> None:
        if kind.check:
            kind.check(self.of(kind), predictors)

    def check_options(self, predictors: Sequence[str]) -> None:
        for kind in self.kinds.values():
            self.check_model(kind, predictors)
        if self.chosen and self.chosen not in self.kinds:
            raise InputError(
                f"Decisions are set to come from {MODELS[self.chosen].in_a_sentence}, which this run "
                "does not have. Add it, or choose another deciding model."
            )
        if self.max_predictors is None:
            return
        present = match_names(list(predictors), self.forced)
        if absent := [name for name in self.forced if name not in present]:
            raise InputError(f"“{absent[0]}” is no predictor, so it cannot be forced in.")
        if len(self.forced_in) > self.max_predictors:
            raise InputError(
                f"{quoted(self.forced_in)} are forced in or used by your modules, which is more than "
                f"{counted(self.max_predictors, 'predictor')}. Allow more, or force fewer."
            )

    @property
    def column_choices(self) -> ReadOptions:
        """`reading`, with what the columns' purposes say of them."""
        patient = self.question.patient
        reading = self.reading.with_column(patient, kind="text") if patient else self.reading
        for name, cells in self.taken_as_written.items():
            reading = reading.confirming(name, *cells)
        return reading

    @property
    def taken_as_written(self) -> dict[str, tuple[str, ...]]:
        """The cells that are never presumed to be codes. The outcome's are asked about instead."""
        question, preparation = self.question, self.preparation
        of_zero = [
            *question.roles,
            *self.recipe.placing,
            *(name for step in preparation.further for name in step.needs),
            *(condition.column for condition in preparation.keep),
            *(name for step in preparation.derive if has_zero(step.formula) for name in step.needs),
        ]
        of_all = filter(None, (question.outcome, question.weight))
        return dict.fromkeys(of_zero, ("0",)) | dict.fromkeys(of_all, CODES)

    @property
    def columns_read(self) -> list[str]:
        """The columns that have a role, or that the preparation works with."""
        preparation = self.preparation
        named = [*self.recipe.placing, *self.question.roles, *preparation.quoted]
        named += preparation.follow_up.needs if preparation.follow_up else ()
        return named + [name for step in preparation.further for name in step.needs]

    def without_cells(self) -> "Settings":
        """Leaves out the choices that quote a patient's cell."""
        return replace(self, reading=self.reading.without_cells())

    @property
    def recipe(self) -> Recipe:
        return recipe_for(self.question, self.preparation)

    def own_cells(self, data: bytes, tables: Tables | None = None) -> tuple[Cells, Tables]:
        """Reads the main table of a file, or of a stored bundle, and finds the further tables."""
        data, stored = unbundled(data)
        further = [step.table for step in self.preparation.further]
        cells = read_main(data, self.reading, further)
        if not further:
            return cells, {}
        return cells, with_sheets(data, cells.options.sheet, {**stored, **(tables or {})})

    def cells(
        self, data: bytes, tables: Tables | None = None, learnt: Sequence[Joined] | None = None
    ) -> Cells:
        """Gives the main table's corrected cells, with the columns from further tables."""

        def convert(cells: Cells, names: Sequence[str]) -> Table:
            table = Table.of(cells, reading.rename, names)
            return with_guessed(table, self.column_choices, names[1:])

        reading = self.reading
        cells, tables = self.own_cells(data, tables)
        cells = corrected(cells, reading)
        if not self.preparation.further:
            return cells
        own = len(cells.columns)
        cells = joined(cells, self.preparation, tables, convert, reading.missing, learnt)
        added = corrected(replace(cells, columns=cells.columns[own:]), reading)
        return replace(added, columns=[*cells.columns[:own], *added.columns])

    def table(self, data: bytes, tables: Tables | None = None) -> Table:
        """Reads a file, and guesses what each of its columns is."""
        return guess_table(self.cells(data, tables), self.column_choices)

    def cohort(self, table: Table) -> Cohort:
        """The cohort as it was asked for. Training takes it from `doubts.review`."""
        return check_trainable(build_cohort(table, self.question, self.preparation))
