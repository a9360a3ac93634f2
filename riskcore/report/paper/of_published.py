"""The paper's account of a model that was entered from a paper, and checked on local patients."""

from riskcore.messages.notices import worded
from riskcore.report.content import gate
from riskcore.report.paper import evidence
from riskcore.report.paper.account import Account
from riskcore.text import counted


class OfPublished(Account):
    def aim(self) -> str:
        return f"This report checks the published model “{self.study.provenance.file_name}”."

    def recommendation(self) -> str:
        return "" if evidence.ranked(self.study) else gate.approval_in_words(self.study)

    def data(self) -> str:
        question, version = self.study.question, self.study.provenance.versions["riskcore"]
        outcome = question.describe(question.axis[0])
        return f"We used riskcore {version} to predict {outcome}, with no training."

    def missing_values(self) -> str:
        return "A patient who lacks one of the model's inputs gets no risk, and is left out."

    def validation(self) -> str:
        study = self.study
        cohorts = len({each.name for each in study.external if each.separate})
        said = [f"It was validated on {counted(cohorts, 'cohort')}."] if cohorts else []
        if study.recalibrated_on:
            verb = "recalibrated" if study.recalibration else "checked"
            said.append(f"It was {verb} on {worded(study.recalibrated_on)}.")
        if not said:
            return "It has not been validated on local patients."
        if study.question.horizons:
            said.append("Censoring was handled by inverse probability weights.")
        return " ".join([*said, "The 95% intervals come from influence functions."])
