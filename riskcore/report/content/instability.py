"""How far the risks would move if the models were built from other, similar patients."""

from riskcore.models.registry import MODELS
from riskcore.report.blocks import Block, Listing, Text, percent
from riskcore.report.charts.instability import crossings_chart, instability_chart
from riskcore.report.content.threshold import threshold_in_words
from riskcore.study.study import Study
from riskcore.study.training.bootstrap import USUAL_RESAMPLES
from riskcore.study.whatif import Assessment
from riskcore.text import counted
from riskcore.validation.instability import Instability


def _known(study: Study) -> Instability | None:
    """A published model is not refitted, so nothing is learnt of its instability."""
    return study.instability if study.instability and not study.deciding.is_given else None


def _rough(found: Instability) -> str:
    is_rough = found.refits + found.failed < USUAL_RESAMPLES
    return f" With under {USUAL_RESAMPLES} refits, these figures are rough." if is_rough else ""


def in_words(study: Study) -> str:
    """Says how far the deciding model's risks moved in the refits, if that is known."""
    if not (found := _known(study)):
        return ""
    own = found.models[study.chosen]
    text = (
        f"Over {found.refits:,} refits on resampled patients, a patient's risk from "
        f"{study.deciding.in_a_sentence} moved by {100 * own.change:.1f} percentage points on average, and "
        f"{percent(own.crossed)} of decisions at the threshold of {threshold_in_words(study, found.threshold)} changed."
    )
    text += " That is before recalibration." if study.recalibration else ""
    text += _rough(found)
    if found.failed:
        text += f" The models could not be fitted to {counted(found.failed, 'more resample')}."
    return text


def charts(study: Study) -> list[Block]:
    """Draws the deciding model's instability, if that is known."""
    if not (found := _known(study)):
        return []
    own, threshold = found.models[study.chosen], found.threshold
    return [instability_chart(study.chosen, own), crossings_chart(study.chosen, own, threshold)]


def table(study: Study) -> list[Block]:
    """Lists each model's instability, if that is known."""
    if (found := study.instability) is None:
        return []
    rows = [
        [MODELS[key].title, f"{100 * each.change:.1f}", percent(each.crossed)]
        for key, each in found.models.items()
        if not MODELS[key].is_given
    ]
    note = (
        f"Every step was repeated on {found.refits:,} bootstrap samples, and the original patients were scored. "
        f"A decision changes if the risk crosses the threshold of {threshold_in_words(study, found.threshold)}."
    ) + (" Weighted to the population." if study.question.is_sampled else "")
    columns = ["Model", "Mean absolute change in risk (percentage points)", "Decisions that change"]
    return [Listing("Instability of each model", columns, rows, note)]


def of_patient(study: Study, patient: Assessment) -> list[Block]:
    if patient.could_move is None or study.instability is None:
        return []
    low, high = patient.could_move.tolist()
    text = (
        "Had the model been built from other, similar patients, this risk could have been from "
        f"{percent(low)} to {percent(high)} (95% of {study.instability.refits:,} refits)."
    )
    text += " That range crosses the threshold." if low < study.gate.plan.threshold <= high else ""
    text += " It leaves out the uncertainty of the recalibration." if study.recalibration else ""
    return [Text(text + _rough(study.instability))]
