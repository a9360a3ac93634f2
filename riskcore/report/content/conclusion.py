"""A study's verdict, with the limits that bear on it."""

from dataclasses import replace

from riskcore.cohort.excluded_columns import LEAK
from riskcore.notices import Notice
from riskcore.report.content.parameters import sample_size
from riskcore.study.study import Study
from riskcore.text import quoted
from riskcore.validation.transportability import Transportability


def faults_elsewhere(study: Study, model: str) -> list[Notice]:
    """Where a model failed on the later patients or at other sites. A recalibration mends its level."""
    later, sites = study.validation.later_patients, study.validation.sites
    found = Transportability(study.performance, later, sites).faults(model)
    mended = ("fails_later", "off_later") if model in study.recalibration else ()
    return [each for each in found if each.code not in mended]


def of_size(study: Study) -> list[Notice]:
    """Says if the sample is short. With under half of the needed patients, the model is exploratory."""
    if study.deciding.is_given:  # it was not developed on these patients
        return []
    size = sample_size(study)
    if size.grade == "too_small":
        return [replace(size.notice, code="exploratory")]
    return [] if size.grade == "enough" else [size.notice]


def verdict_of(study: Study) -> list[Notice]:
    """What cross-validation found, and then what the other tests and the sample's size add."""
    if not study.training:
        return []
    verdict = study.validation.verdict
    if not (model := verdict.recommended or verdict.fallback):
        leaks = [name for name, why in study.description.left_out.items() if why == LEAK]
        held = [Notice("held_back", values={"names": quoted(leaks[:5])})] if leaks else []
        return [*verdict.notices, *held]
    exploratory = [each for each in of_size(study) if each.code == "exploratory"]
    return [*verdict.notices, *faults_elsewhere(study, model), *exploratory]
