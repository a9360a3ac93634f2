"""Everything that a training run depends on."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from riskcore.cohort.cohort import Cohort, build_cohort
from riskcore.cohort.preparation import Preparation
from riskcore.cohort.question import Question
from riskcore.errors import InputError
from riskcore.models.methods import check_count
from riskcore.models.modular.fitting import ModularOptions
from riskcore.models.tops.fitting import ToPsOptions
from riskcore.reading.options import ReadOptions
from riskcore.reading.table import Table

ModelName = Literal["tops", "modular", "regression"]


@dataclass(frozen=True)
class Settings:
    __pydantic_config__: ClassVar[ConfigDict] = ConfigDict(extra="forbid", allow_inf_nan=False)

    reading: ReadOptions = field(default_factory=ReadOptions)
    preparation: Preparation = field(default_factory=Preparation)
    question: Question = field(default_factory=Question)
    tops: ToPsOptions = field(default_factory=ToPsOptions)
    modular: ModularOptions = field(default_factory=ModularOptions)
    edited_after_results: bool = False  # then cross-validation flatters the risk table
    learn_missing: bool = True
    folds: int = 5
    repeats: int | None = None  # None repeats more often in a smaller cohort
    chosen: ModelName | None = None  # None follows the verdict
    gate_target: float | None = None  # None takes the suggested one
    seed: int = 0

    def __post_init__(self) -> None:
        check_count("folds", self.folds, 2, 20)
        check_count("repeats", 1 if self.repeats is None else self.repeats, 1, 50)
        check_count("The seed", self.seed, 0, 2**31 - 1)
        if self.gate_target is not None and not 0 < self.gate_target < 1:
            raise InputError("The gate's target error must lie between 0 and 1.")

    def cohort(self, table: Table) -> Cohort:
        return build_cohort(table, self.question, self.preparation)

    def to_json(self) -> str:
        return _SCHEMA.dump_json(self, indent=1).decode()

    @staticmethod
    def from_json(text: str | bytes) -> "Settings":
        try:
            return _SCHEMA.validate_json(
                text.removeprefix(b"\xef\xbb\xbf") if isinstance(text, bytes) else text
            )
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the file"
            problem = first["msg"].removeprefix("Value error, ").rstrip(".")
            raise InputError(
                f"The settings cannot be used, at {where}: {problem}. Start from a settings file "
                "that riskcore saved."
            ) from None


_SCHEMA = TypeAdapter(Settings)
