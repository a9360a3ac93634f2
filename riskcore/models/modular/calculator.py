"""The risk table as a calculator's expressions."""

from collections.abc import Iterator

import numpy as np

from riskcore.expressions.formulas import meets
from riskcore.expressions.language import Expression, joined, pick, place_of, total
from riskcore.models.calculator import Calculator, Patient
from riskcore.models.modular.model import ModularModel
from riskcore.models.modular.modules import Module
from riskcore.notices import Notice


def _state_of(module: Module, patient: Patient) -> Expression:
    met = (meets(condition, patient[condition.column]) for condition in module.conditions)
    return total(each * (1 << bit) for bit, each in enumerate(met))


class ModularCalculator(Calculator[ModularModel]):
    def risks(self) -> list[Expression]:
        model, patient = self.model, self.patient
        outputs = [
            pick(each.output.astype(int).tolist(), _state_of(each.module, patient))
            for each in model.functions
        ]
        names = ["row " + "".join(map(str, row)) for row in model.rows.outputs.astype(int).tolist()]
        row = place_of(joined(["row ", *outputs]), names)
        risks = np.vstack([model.rows.cohort_risk, model.rows.risk])
        # With every row listed, no patient gets the cohort's rate, a ratio of counts.
        if len(names) == 1 << len(outputs):
            risks[0] = 0
        return [pick(column, row) for column in risks.T.tolist()]

    def remarks(self) -> Iterator[tuple[Notice, Expression]]:
        for each in self.model.functions:
            guessed = (~each.supported).astype(int).tolist()
            notice = Notice("unsupported_state", count=1, values={"module": each.module.name})
            yield notice, pick(guessed, _state_of(each.module, self.patient))
