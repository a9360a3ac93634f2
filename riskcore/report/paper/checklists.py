"""Where each item of TRIPOD+AI is answered, and the evidence for PROBAST+AI's questions on analysis."""

from riskcore.messages.notices import worded
from riskcore.report.blocks import Listing
from riskcore.report.content import instability, performance, size
from riskcore.report.content.origin import how_tested
from riskcore.report.explanation import explain
from riskcore.report.paper import evidence
from riskcore.report.paper.accounts import account_of
from riskcore.study.manuscript import TOPICS
from riskcore.study.study import Study

OPEN = "Open: for the author to write"
_TRIPOD = {
    1: ("Title", "First page"),
    2: ("Abstract", "First page"),
    3: ("Background", "Introduction"),
    4: ("Objectives", "Introduction"),
    5: ("Sources and dates of the data", "Methods"),
    6: ("Participants", "Methods"),
    7: ("Data preparation", "Methods; Appendix B"),
    8: ("Outcome", "Methods"),
    9: ("Predictors", "Methods"),
    10: ("Sample size", "Methods; Results"),
    11: ("Missing data", "Methods; Appendix B"),
    12: ("Analytical methods", "Methods"),
    13: ("Class imbalance", "Methods"),
    14: ("Fairness", "Methods"),
    15: ("Model output", "Methods"),
    16: ("Training versus evaluation", "Methods"),
    17: ("Ethical approval", "Declarations"),
    18: ("Open science", "Declarations"),
    19: ("Patient and public involvement", "Declarations"),
    20: ("Flow and characteristics of participants", "Results; Appendix B"),
    21: ("Patients and events in each analysis", "Results; Appendix C"),
    22: ("The full model", "Appendix A"),
    23: ("Model performance", "Results; Appendix C"),
    24: ("Model updating", "Methods; Results"),
    25: ("Interpretation", "Discussion"),
    26: ("Limitations", "Discussion"),
    27: ("Usability in care", "Discussion"),
}


def tripod(study: Study) -> Listing:
    rows = []
    for item, (topic, where) in _TRIPOD.items():
        keys = [key for key, each in TOPICS.items() if each.item == item]
        written = [bool(study.manuscript.paragraphs(key)) for key in keys]
        if item == 16 and not (any(written) or evidence.separate(study)):
            where = "Does not apply: there is no separate cohort"
        elif item == 22 and not explain(study).is_printable:
            where = "The model file"
        elif not all(written):
            where = f"{where}, in part. {OPEN}" if any(written) else OPEN
        rows.append([str(item), topic, where])
    note = (
        "A section is named where it has material for the item. Check every item against the full "
        "statement (doi:10.1136/bmj-2023-078378)."
    )
    return Listing("TRIPOD+AI checklist", ["Item", "Topic", "Where"], rows, note)


def _gaps(study: Study) -> str:
    account = account_of(study)
    said = [account.missing_values(), *account.handling_of_gaps()]
    if study.question.time:
        said.append("Censored patients were kept, by Cox models and inverse probability weights.")
        if study.question.competing:
            said.append("The competing event was not counted as censoring.")
    lost = [step for step in study.description.flow if step.code in ("no_outcome", "no_time")]
    return " ".join(said + [f"{worded(step)} ({step.count:,})." for step in lost])


def _balance(study: Study) -> str:
    if study.question.is_sampled:
        return "Classes were not rebalanced. Risks and measures are weighted from the sample to its population."
    return "Classes were not rebalanced, for fitting or for evaluation."


def _development(study: Study) -> dict[str, str]:
    form, restraint = explain(study).handling()
    slope = performance.short(study.performance.models[study.chosen].calibration_slope)
    moved = instability.in_words(study) or "Instability was not measured."
    return {
        "4.1 Size of the sample": size.of_development(study),
        "4.2 Handling of measurements and categories": form,
        "4.3 Missing and censored data": _gaps(study),
        "4.4 Recalibration after any rebalancing": _balance(study),
        "4.5 Guards against overfitting": f"{restraint} The cross-validated calibration slope is {slope}. {moved}",
    }


def _leakage(study: Study) -> str:
    said = account_of(study).leakage()
    overlapping = [each.name for each in study.external if each.overlaps]
    said += [f"“{name}” holds patients whom the model had learnt from." for name in overlapping]
    return " ".join([*said, "riskcore cannot know when a predictor was measured."])


def _evaluation(study: Study) -> dict[str, str]:
    tests = evidence.ranked(study)
    names = [each.name for each in tests] + (
        [f"Sites, {how_tested(study).each_site}"] if study.sites else []
    )
    sizes = [
        f"{each.name}: {each.performance.patients:,} patients, {each.performance.events:,} events. "
        + size.of_validation(each.performance, study.chosen)
        for each in tests
    ]
    none = "The model has not been evaluated."
    tested = f"No apparent performance is reported. Tests: {'; '.join(names)}."
    measured = "Discrimination, calibration and net benefit, with intervals; see Results."
    return {
        "4.1 More than apparent performance": tested if names else none,
        "4.2 Size of the sample": " ".join(sizes) or none,
        "4.3 Missing and censored data": _gaps(study),
        "4.4 Evaluation without rebalancing": _balance(study),
        "4.5 Leakage between training and test": _leakage(study),
        "4.6 Every step repeated in resampling": account_of(study).resampling(),
        "4.7 Measures of performance": measured if tests else none,
    }


def probast(study: Study) -> list[Listing]:
    note = "This is evidence, not a rating: the judgement is the reader's (doi:10.1136/bmj-2024-082505)."
    parts = {"evaluation": _evaluation(study)}
    if not study.deciding.is_given:
        parts = {"development": _development(study)} | parts
    title, columns = "PROBAST+AI, analysis: model", ["Question", "Evidence"]
    return [
        Listing(f"{title} {name}", columns, list(answers.items()), note)
        for name, answers in parts.items()
    ]
