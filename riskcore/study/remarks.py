"""What a user should know about the new patients that were scored."""

from collections import Counter
from typing import Self

import numpy as np
import pandas as pd

from riskcore.cohort.preparation import kept_by
from riskcore.cohort.profile import as_notes, find_surprises
from riskcore.models.modular.predictor import unsupported_note
from riskcore.reading.table import Note, Table, counted
from riskcore.study.description import Description
from riskcore.study.fitted import Models
from riskcore.study.settings import Settings


class Remarks:
    """Adds up over the parts of a file. Its sentences hold counts, never patients' values."""

    def __init__(self, cohort: Description, models: Models, settings: Settings) -> None:
        self._cohort = cohort
        self._modular = models.modular
        self._settings = settings
        self._reading: Counter[tuple[str | None, str]] = Counter()
        self._surprises: Counter[tuple[str, str]] = Counter()
        self._outside: Counter[str] = Counter()
        self._unsupported = np.zeros(len(self._modular.functions), dtype=np.int64)

    def add(self, table: Table, predictors: pd.DataFrame) -> Self:
        for note in table.notes:
            if note.column is None or note.column in self._cohort.columns:
                self._reading[note.column, note.text] += note.count
        self._surprises += find_surprises(self._cohort.profile.encoding, predictors)
        self._unsupported += self._modular.unsupported(predictors).sum(axis=0)
        for condition in self._settings.preparation.keep:
            if condition.column in table.frame:
                self._outside[str(condition)] += int(
                    (~kept_by(table, condition))[predictors.index].sum()
                )
        return self

    def sentences(self) -> list[str]:
        notes = [Note(text, column, count) for (column, text), count in self._reading.items()]
        outside = [
            f"The models were built only on patients with {condition}. That is not true of "
            f"{counted(count, 'row')} here."
            for condition, count in (+self._outside).items()
        ]
        unsupported = [
            unsupported_note(module.name, count)
            for module, count in zip(self._modular.modules, self._unsupported.tolist(), strict=True)
            if count
        ]
        return [*outside, *map(str, as_notes(self._surprises)), *unsupported, *map(str, notes)]
