"""The baseline regression as a calculator's expressions."""

from riskcore.expressions.language import Expression, greatest
from riskcore.models.calculator import Calculator, Patient, bounded, incidences, slot_score, to_risk
from riskcore.models.regression.model import RegressionModel
from riskcore.stats.links import LEAST_RISK


def _of_both(model: RegressionModel, patient: Patient) -> list[tuple[Expression, Expression]]:
    assert model.competing is not None
    scores = (slot_score(model.encoding, m.slot_scores, patient) for m in (model, model.competing))
    return incidences(model.competing.baseline, *scores)


class RegressionCalculator(Calculator[RegressionModel]):
    def risks(self) -> list[Expression]:
        model, patient = self.model, self.patient
        if model.competing:
            return [bounded(risk) for risk, _ in _of_both(model, patient)]
        score = slot_score(model.encoding, model.slot_scores, patient)
        return [to_risk(model.learner, score + shift) for shift in model.shifts]

    def competing_share(self) -> Expression | None:
        if not self.model.competing:
            return None
        risk, other = _of_both(self.model, self.patient)[0]
        return (other / greatest([1 - risk, LEAST_RISK])).clip(0, 1)
