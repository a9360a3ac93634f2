"""Whether there are enough patients: to develop a model, to validate one, and for a planned study."""

import math

from riskcore.report.blocks import Block, Listing, Text, sentence
from riskcore.report.charts.chart import Axis, Chart, Series, Style, rows_axis
from riskcore.report.content.parameters import count_parameters, sample_size
from riskcore.study.external.validation import FEW_EVENTS
from riskcore.study.plan import Plan
from riskcore.study.study import Study
from riskcore.text import counted
from riskcore.validation.performance import Performance
from riskcore.validation.planning import WIDTHS, needed_for_precision

_MEASURES = {"oe_ratio": "O/E", "calibration_slope": "the calibration slope", "auc": "the AUC"}
_GRADES = {
    "enough": "which is enough",
    "borderline": "which is short, but at least half",
    "too_small": "which is too few",
}
_CRITERIA = (
    "Effects that need at most 10% shrinkage",
    "An R² that flatters by at most 0.05 of its maximum",
    "The overall risk, to within 5 in 100",
)


def of_development(study: Study) -> str:
    """Says whether there were enough patients for the deciding model."""
    if study.deciding.is_given:
        judged = of_validation(study.performance, study.chosen)
        return f"The published model spends no parameter on these patients. {judged}"
    spent, size = count_parameters(study), sample_size(study)
    model = sentence(study.deciding.in_a_sentence)
    text = f"{model} spends {'at least ' if not spent.is_complete else ''}{counted(spent.parameters, 'parameter')}"
    if spent.further:
        text += f": {spent.candidates:,} on the candidate predictors, and {spent.further:,} on {spent.on}"
    elif not spent.is_prespecified:
        text += ", counting every candidate predictor"
    text += (
        f". With {size.expected}, Riley's criteria ask for at least {size.needed:,} patients. There are "
        f"{size.patients:,}, {_GRADES[size.grade]}."
    )
    if (expected := study.manuscript.expected) != size.expected:
        text += f" The author gave {expected}, which this event rate rules out."
    return text


def about(count: int) -> int:
    """Rounds a number of patients up, to two digits."""
    step = 10 ** max(len(str(count)) - 2, 0)
    return step * math.ceil(count / step)


def of_validation(result: Performance, model: str) -> str:
    """Judges a cohort by the widths of its own intervals."""
    patients = result.with_a_risk(model)
    if not (needed := needed_for_precision(result.models[model], patients)):
        return "This cohort is too small to validate the model."
    enough = [_MEASURES[name] for name, count in needed.items() if count <= patients]
    short = [
        f"{_MEASURES[name]} to a width of {WIDTHS[name]} takes about {about(count):,} such patients"
        for name, count in needed.items()
        if count > patients
    ]
    said = ["This cohort is large enough for precise estimates."]
    if short:
        but = f", except of {' and '.join(enough)}" if enough else ""
        said = [
            f"This cohort is too small for precise estimates{but}.",
            f"Narrowing the 95% interval of {', and that of '.join(short)}.",
        ]
    if min(result.events, result.patients - result.events) < FEW_EVENTS:
        said.append(
            f"It lacks the usual minimum of {FEW_EVENTS} patients with the event and as many without."
        )
    return " ".join(said)


def plan_chart(plan: Plan) -> Chart:
    """Sets the patients that are needed beside those that are to be had."""
    sizes = {
        "To develop a model": max(plan.to_develop, default=0),
        "To validate one": max(plan.to_validate.values()),
        "You have": plan.patients or 0,
    }
    shown = {name: count for name, count in sizes.items() if count}
    bars = Series("bars", list(shown.values()), range(len(shown)), style=Style(), sideways=True)
    height = 80 + 34 * len(shown)
    return Chart("Patients", "", Axis("Patients"), rows_axis(list(shown)), (bars,), height=height)


def planned(plan: Plan) -> list[Block]:
    """Says how many patients a planned study needs."""

    def against(needed: int, purpose: str) -> Text:
        text = f"To {purpose}, you need at least {counted(needed, 'patient')}."
        if plan.patients:
            verdict = "enough" if plan.patients >= needed else "too few"
            text += f" Your {plan.patients:,} are {verdict}."
        return Text(text, "lead")

    def table(title: str, needs: dict[str, int], share: float, note: str) -> Listing:
        rows = [(aim, count, math.ceil(count * share)) for aim, count in needs.items()]
        return Listing(title, ["For", "Patients", "Events"], rows, note)

    blocks: list[Block] = []
    if sizes := plan.to_develop:
        note = (
            f"Riley's criteria, with {plan.expected}{f', so R² = {plan.r2:.3f}' if not plan.expected.r2 else ''}. "
            "Count a parameter for each candidate measurement and each level but one, and more for curves."
        )
        parameters = counted(plan.parameters or 0, "parameter")
        criteria = dict(zip(_CRITERIA, sizes, strict=True))
        blocks.append(against(max(sizes), f"develop a model with {parameters}"))
        blocks.append(table("Development", criteria, plan.events, note))
    needs = {
        f"A 95% interval of {_MEASURES[name]} that is {WIDTHS[name]} wide": count
        for name, count in plan.to_validate.items()
    }
    note = f"For a calibrated model with an AUC of {plan.auc:.2f}, whose score is normal in both classes."
    if plan.is_timed:
        note += (
            " These are patients whose outcome at the horizon is known: add those who will be lost."
        )
    lead = against(max(needs.values()), "validate a model precisely")
    return [*blocks, lead, table("Validation", needs, plan.risk, note)]
