"""A study without the identifiers that its settings quote, for everything that is shared."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from riskcore.cohort.excluded_columns import IDENTIFIER, PERSONAL, is_patient_name
from riskcore.inputs.conditions import Condition, opposite
from riskcore.inputs.idle_settings import IDLE
from riskcore.inputs.schema import Input
from riskcore.notices import Notice
from riskcore.preparation.formula import WITHHELD_TEXT, with_constants_withheld
from riskcore.sources.missing_values import is_code, says_no_value
from riskcore.sources.normalisation import name_key
from riskcore.study.doubts.of_conditions import WITHHELD
from riskcore.study.settings import Statement
from riskcore.study.study import Study


def without_identifiers(study: Study) -> Study:
    """Drops conditions, markers and merges on a column of identifiers, and blanks its values in formulas.

    Only the patients who were named could get another result from it. To train by its settings raises a question.
    """
    settings, described = study.settings, study.description
    preparation, reading = settings.preparation, settings.reading
    named = {*described.left_out, *study.schema.inputs, *filter(None, [study.question.patient])}
    columns = {
        name_key(name)
        for name in named - {*study.scorer.predictors, study.question.outcome}
        if described.left_out.get(name) in (IDENTIFIER, PERSONAL)
        or name == study.question.patient
        or is_patient_name(name)
    }

    def identifies(name: str | None) -> bool:
        return name_key(name or "") in columns

    quoting = [c for c in preparation.keep if identifies(c.column) and c.value is not None]
    derive = tuple(
        replace(each, formula=with_constants_withheld(each.formula, identifies))
        for each in preparation.derive
    )

    def markers(cells: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(c for c in cells if c in reading.missing or is_code(c) or says_no_value(c))

    for name in filter(identifies, reading.columns):
        missing = markers(reading.column(name).missing)
        reading = reading.with_column(name, missing=missing, merge={}, codes={}, blank_as=None)
    inputs = {}
    for name, each in study.schema.inputs.items():
        if identifies(name):
            kind: Literal["number", "text"] = "number" if each.kind == "number" else "text"
            inputs[name] = Input(name, kind, each.label, markers(each.missing))
    unchanged = (derive, reading) == (preparation.derive, settings.reading)
    if unchanged and not quoting and inputs.items() <= study.schema.inputs.items():
        return study
    withheld = [Statement(WITHHELD, "", each.column) for each in quoting]
    for step in (each for each in derive if each not in preparation.derive):
        withheld += [Statement(WITHHELD, "", n, step.formula) for n in step.needs if identifies(n)]
    study = _without_quotes(study, quoting, identifies)
    answers = study.settings.answers
    if derive != preparation.derive:
        answers = tuple(each for each in answers if each.doubt != "no_such_level")
    answers += tuple(dict.fromkeys(withheld))
    keep = tuple(each for each in preparation.keep if each not in quoting)
    preparation = replace(preparation, keep=keep, derive=derive)
    settings = replace(settings, reading=reading, preparation=preparation, answers=answers)
    schema = replace(study.schema, inputs=study.schema.inputs | inputs)
    return replace(study, settings=settings, schema=schema)


def _without_quotes(
    study: Study, quoting: list[Condition], identifies: Callable[[str], bool]
) -> Study:
    """Blanks these conditions, and texts from identifying columns, in the notices and the answers."""
    phrases = [(str(form), form.column) for each in quoting for form in (opposite(each), each)]

    def text(said: str) -> str:
        for phrase, column in sorted(phrases, key=lambda pair: -len(pair[0])):
            said = said.replace(phrase, f"{column} {WITHHELD_TEXT}")
        return said

    def notice(found: Notice) -> Notice:
        values = {k: text(v) if isinstance(v, str) else v for k, v in found.values.items()}
        if identifies(str(values.get("source", ""))) and "text" in values:
            values["text"] = WITHHELD_TEXT
        if found.code in IDLE and identifies(found.column or ""):
            values |= dict.fromkeys(values.keys() & {"text", "code"}, WITHHELD_TEXT)
        return replace(found, values=values)

    def notices(found: tuple[Notice, ...]) -> tuple[Notice, ...]:
        return tuple(map(notice, found))

    described = study.description
    answers = tuple(
        replace(each, about=text(each.about))
        for each in study.settings.answers
        if not (each.doubt in IDLE and identifies(each.column or ""))
    )
    flow, read, findings = map(notices, (described.flow, described.reading, described.findings))
    return replace(
        study,
        settings=replace(study.settings, answers=answers),
        description=replace(described, flow=flow, reading=read, findings=findings),
        recalibrated_on=study.recalibrated_on and notice(study.recalibrated_on),
        external=tuple(
            replace(e, name=text(e.name), flow=notices(e.flow), warnings=notices(e.warnings))
            for e in study.external
        ),
    )
