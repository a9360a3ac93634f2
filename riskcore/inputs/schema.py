"""The input schema: all that is stored about how a model's columns are written and what they hold."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import Field

from riskcore.arrays import Floats, Ints
from riskcore.detection_limits import limits_of
from riskcore.inputs.levels import same_word
from riskcore.inputs.values import as_levels, tally, without_sides
from riskcore.sources.cells import Column, Joined
from riskcore.sources.normalisation import name_key
from riskcore.sources.units import unit_in_name
from riskcore.stats.percentiles import FEWEST_PATIENTS, Percentiles, roundest

MOST_GRADES = 10  # a number with no more values than this is a grade, a count or a code


@dataclass(frozen=True)
class Input:
    """How one column is read, and what its values were like in training."""

    name: str
    kind: Literal["number", "category", "date", "text"]
    label: str = ""
    # The user's corrections.
    missing: tuple[str, ...] = ()
    blank_as: str | None = None
    merge: dict[str, str] = field(default_factory=dict)
    # Of a category.
    levels: tuple[str, ...] = ()
    codes: dict[str, str] = field(default_factory=dict)  # a code or a spelling, and its level
    # Of a number.
    unit: str = ""
    decimal: str = "."
    thousandths: bool = False  # whether training wrote three decimals or more
    grouped: bool = False  # whether it wrote thousands with a separator
    usual: tuple[float, float] | None = None  # about the 1st and 99th percentiles
    plausible: tuple[float, float] | None = None
    grades: tuple[float, ...] = ()
    presumed: tuple[str, ...] = ()  # codes that are read as missing, though nobody has said so
    # Of a date.
    day_first: bool | None = None
    zone: str = ""  # of the times that state none
    by_day: bool = False  # whether training wrote dates as midnights with a zone
    # What the models could learn from.
    pooled: bool = False  # whether they know what rare levels or grades do
    learnt_missing: bool = True
    # Which rows with no time of visit give it: those before the visits, or any if a patient has it once.
    baseline: Literal["", "opening", "once"] = ""
    typical: float | str | None = None  # of a formula's source, for a form that leaves it empty
    # Of a published model alone.
    untrained: bool = False
    open: bool = False  # while nothing says what it holds, so that any level, or yes and no, may

    @property
    def title(self) -> str:
        """Its label or name, with its unit unless that is in it already."""
        title = self.label or self.name
        return f"{title} ({self.unit})" if self.unit and not unit_in_name(title) else title

    @property
    def is_flag(self) -> bool:
        """Whether it is a number that says yes or no."""
        return bool(self.grades) and set(self.grades) <= {0, 1}

    def is_plausible(self, values: Floats | float) -> Any:
        """Whether values lie in the range that training made plausible."""
        low, high = self.plausible or (-np.inf, np.inf)
        return (low <= values) & (values <= high)

    def is_conceivable(self, values: Floats | float) -> Any:
        """As `is_plausible`, but a column that runs into the thousands may run ten times as far."""
        low, high = self.plausible or (-np.inf, np.inf)
        return (low <= values) & (values <= (10 * high if high >= 1000 else high))

    def settled(self, values: pd.Series, learn_missing: bool = True) -> "Input":
        """Records what the training patients' values were like, and forgets levels that few had."""
        gaps = np.count_nonzero(pd.isna(values.array))
        settled = replace(self, learnt_missing=learn_missing and bool(gaps >= FEWEST_PATIENTS))
        if self.kind in ("category", "text"):
            sizes = without_sides(values).value_counts()
            levels = tuple(as_levels(pd.Series(sizes.index[sizes >= FEWEST_PATIENTS]))[1])
            pooled = _is_pooled(np.asarray(sizes))
            # The file's own labels say nothing about a patient, and still tell what its codes mean.
            known_codes = self.codes.items()
            codes = {
                code: level for code, level in known_codes if level in levels or code.isdigit()
            }
            return replace(settled, kind="category", levels=levels, codes=codes, pooled=pooled)
        if self.kind == "date" or gaps == len(values):
            return settled
        written, counts = tally(values.to_numpy(float))
        known = np.repeat(limits_of(written)[1], counts)
        distinct, counts = tally(known)
        percentiles = Percentiles(distinct, counts.astype(float))
        low, high = percentiles.ends()
        floor, ceiling = plausible_range(low, percentiles.median(), high)
        # A long tail is plausible too, as far as several reach.
        if len(known) >= 2 * FEWEST_PATIENTS:
            ranks = [FEWEST_PATIENTS, len(known) + 1 - FEWEST_PATIENTS]
            least, most = distinct[np.searchsorted(np.cumsum(counts), ranks)].tolist()
            floor = min(floor, roundest(least - abs(least) / 4, least))
            ceiling = max(ceiling, roundest(most, most + abs(most) / 4))
        common = counts >= FEWEST_PATIENTS
        graded = len(counts) <= MOST_GRADES and 2 * counts[common].sum() > len(known)
        grades = tuple(distinct[common].tolist()) if graded else ()
        if not graded and not (distinct % 1).any():  # a count that starts at 1 may be 0
            floor = float(np.floor(floor))
        pooled = bool(graded and _is_pooled(counts))
        plausible = (floor, ceiling)
        return replace(
            settled, usual=(low, high), plausible=plausible, grades=grades, pooled=pooled
        )


def _is_pooled(counts: Ints) -> bool:
    """Whether the rare values together have enough patients to learn from."""
    return bool(counts[counts < FEWEST_PATIENTS].sum() >= FEWEST_PATIENTS)


def plausible_range(low: float, median: float, high: float) -> tuple[float, float]:
    """Widens the usual range to where another unit or a typing error is likelier than a patient.

    >>> plausible_range(30, 65, 95), plausible_range(0, 0, 4)
    ((10.0, 190.0), (0.0, 16.0))
    """
    if low == high in (0, 1):  # a flag, of which one side was too rare to show
        return 0.0, 1.0
    floor = low - max(high - low, 3 * (median - low))
    floor = max(floor, low / 3) if low >= 0 else floor
    ceiling = high + max(high - low, 3 * (high - median))
    return roundest(floor - abs(floor) / 10, floor), roundest(ceiling, ceiling + abs(ceiling) / 20)


@dataclass(frozen=True)
class InputSchema:
    """How each of a model's columns is read."""

    inputs: dict[str, Input]
    # A name in the training file, and its input.
    aliases: dict[str, str] = field(default_factory=dict)
    joined: tuple[Joined, ...] = ()  # what each step took from its further table

    def __getitem__(self, name: str) -> Input:
        return self.inputs[name]


@dataclass(frozen=True)
class FileMapping:
    """How a new file's names, levels and unit of time correspond to a model's."""

    columns: dict[str, str] = field(default_factory=dict)  # the file's name, and the model's
    # For a column of the file, by `name_key`: its value, and the model's. "" is missing. What is true
    # of "survived" must not be applied to a later file's "died".
    levels: dict[str, dict[str, str]] = field(default_factory=dict)
    # Of the file's follow-up; SAME_UNIT vouches that it is the model's. It is not kept for the next file.
    time_unit: Annotated[str, Field(exclude=True)] = ""

    def levels_of(self, column: Column) -> dict[str, str]:
        """The values of a file's column that are mapped, and what each is read as."""
        return self.levels.get(name_key(column.name), {})

    def tests_of(self, table: str) -> dict[str, str]:
        """A further table's names of tests, and the model's."""
        return self.levels_of(tests_in(table))

    def inputs_by_heading(self, schema: InputSchema) -> dict[str, str]:
        """Gives, by `name_key`, each heading that a new file may have, and the input that it is read as."""
        names = {name: name for name in schema.inputs} | schema.aliases | self.columns
        return {name_key(heading): name for heading, name in names.items()}

    def with_column(self, old: str | None, new: str) -> "FileMapping":
        """Reads the model's column `new` from the file's `old`, or from no other name."""
        others = {source: name for source, name in self.columns.items() if name != new}
        return replace(self, columns=others | ({old: new} if old else {}))

    def with_level(self, column: Column, old: str, new: str | None) -> "FileMapping":
        """Reads the value `old` as `new`, or as itself."""
        others = {k: v for k, v in self.levels_of(column).items() if same_word(k) != same_word(old)}
        chosen = {} if new is None else {old: new}
        return replace(self, levels=self.levels | {name_key(column.name): others | chosen})


def tests_in(table: str) -> Column:
    """Stands for a further table's names of tests, which are mapped as a column's values are."""
    return Column(pa.chunked_array([], pa.string()), f"tests in the table {table}")


NO_MAPPING = FileMapping()
SAME_UNIT = "same"
