"""Which account a study's paper gives."""

from riskcore.report.paper.account import Account
from riskcore.report.paper.of_published import OfPublished
from riskcore.report.paper.of_training import OfTraining
from riskcore.study.study import Study


def account_of(study: Study) -> Account:
    """The parts of this study's paper that depend on where its models came from."""
    return OfTraining(study) if study.training else OfPublished(study)
