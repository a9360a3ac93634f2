"""Another threshold for the same fitted models. Training with that threshold would give the same study."""

from dataclasses import replace

import numpy as np

from riskcore.cohort.cohort import Cohort
from riskcore.errors import InputError
from riskcore.models.protocol import Risks
from riskcore.study.evidence.gates import Gate, build_gate
from riskcore.study.study import Study
from riskcore.study.training.measuring import measured
from riskcore.study.updating.recalibration import at_threshold, judged
from riskcore.validation.performance import ranked_as
from riskcore.validation.transportability import fails_later


def why_fixed(study: Study, patients: tuple[Cohort, Risks] | None) -> str:
    """Why the threshold cannot be set on the patients that the gate was planned on, if so."""
    if patients is None:
        return (
            "Setting the threshold needs the patients that this version was trained or recalibrated on, "
            "and the project does not have them. You can set one when you recalibrate, on New data."
        )
    if not (study.recalibrated_on or study.validation.rests_on(patients[1])):
        return (
            "An earlier release stored this version without the risks behind all of its checks. Set the "
            "threshold on Data and train again. After that, it can be set at any time."
        )
    return ""


def with_new_threshold(
    study: Study, patients: tuple[Cohort, Risks] | None, threshold: float
) -> Study:
    """Plans each gate again, and measures again what depends on the threshold, the verdict too."""
    if why := why_fixed(study, patients):
        raise InputError(why)
    assert patients is not None
    cohort, held_out = patients
    new = at_threshold(study, threshold)
    if threshold == study.gate.plan.threshold:
        return new
    seed, later = study.settings.seed, None
    if study.training and not study.recalibrated_on:
        columns = [each.column for each in study.subgroups]
        found = measured(study.validation, cohort, study.models, held_out, threshold, columns, seed)
        new = replace(new, training=replace(study.training, validation=found))
        later = found.later_patients

    def gate(key: str) -> Gate:
        risk, old = held_out[key][:, 0], study.gates[key]
        if np.isnan(risk).all():  # it gave none of these patients a risk, and so decides nothing
            return replace(old, plan=replace(old.plan, threshold=threshold))
        return build_gate(cohort, risk, threshold, None, seed, fails_later(later, key))

    new = replace(new, key="", gates={key: gate(key) for key in study.gates})
    if (update := study.update) is None:
        return new
    now, answering = judged(new, cohort, held_out)
    after = {key: ranked_as(x, update.after.models[key]) for key, x in now.models.items()}
    changed = replace(update, after=replace(now, models=after), answering_after=answering)
    return replace(new, update=changed)
