"""The what-if form's texts, as values. A number is read as the same cell of a file would be."""

import re
from collections.abc import Mapping

import pyarrow as pa

from riskcore.editing.typed import number, refuse_if_ambiguous
from riskcore.errors import InputError
from riskcore.inputs.conversion import GROUPED, CellReader
from riskcore.inputs.levels import Levels
from riskcore.inputs.marks import UNRELIABLE
from riskcore.inputs.schema import Input, InputSchema
from riskcore.sources.cells import Column
from riskcore.sources.dates import parse_date, year_alone
from riskcore.sources.normalisation import key, tidy
from riskcore.sources.numbers import parse_number
from riskcore.study.form_inputs import Value, form_inputs, never_assumed, still_needed, worked_out
from riskcore.study.study import Study
from riskcore.text import number_text

NOT_MEASURED = "NA"
OTHER_LEVEL = "(another level)"
TO_ENTER = "Enter it: the published model assumes no value."


def read_form(study: Study, texts: Mapping[str, str]) -> tuple[dict[str, Value], dict[str, str]]:
    """Gives the values that were entered, with the predictors that they give, and why any cannot be read."""
    entered: dict[str, Value] = {}
    problems = {}
    names = {*study.scorer.predictors, *form_inputs(study)}
    for name, text in texts.items():
        if name in names and tidy(text):
            try:
                entered[name] = read_field(study.schema[name], tidy(text))
            except InputError as error:
                problems[name] = str(error)
    needed = {
        source: f"It is needed to work out {study.labels(name)}. Enter it, or NA."
        for source, name in still_needed(study, entered).items()
    }
    entered |= worked_out(study, entered)
    behind = study.scorer.behind
    lacking = (name for name in never_assumed(study) if name not in entered)
    sources = (source for name in lacking for source in behind.get(name, [name]))
    awaited = {source: TO_ENTER for source in sources if source not in entered}
    return entered, awaited | needed | problems


def _reader(input: Input) -> CellReader:
    return CellReader(input, Column(pa.chunked_array([], pa.string()), input.name), decimal=".")


def read_field(input: Input, text: str) -> Value:
    """Reads one tidy text that is not empty, or says why it cannot."""
    if text == NOT_MEASURED:
        return None
    if input.kind == "date":
        if _reader(input).read(text) == (None, ["marker"]):
            return None
        date = parse_date(text) or year_alone(text)
        if date is None or date.short_year or date.day_first != date.month_first:
            raise InputError("Write the date with the year first, as in 1950-01-31.")
        return str(date.day_first)
    if input.kind != "number":  # it may have been chosen under a version with other labels
        return Levels(input.levels, {**input.merge, **input.codes}).find(text) or text
    if key(text) == "not measured":
        return None
    if input.is_flag and text in ("0", "1"):  # these are chosen from a list, and are no codes
        return float(text)
    refuse_if_ambiguous(text)
    _refuse_if_it_may_be_thousands(input, text)
    value, codes = _reader(input).read(text)
    if "presumed_missing" in codes:
        raise InputError(f"“{text}” seems to be a code for no value. Type NA if it is.")
    if UNRELIABLE.intersection(codes):
        unit = f" in {input.unit}" if input.unit else ""
        raise InputError(f"“{text}” is not a number{unit}. Type one, or NA if it was not measured.")
    return value if isinstance(value, float) else None


def read_follow_up(study: Study, text: str) -> float:
    """Reads a typed follow-up time, and refuses one that may be in thousands."""
    input = study.schema[str(study.question.time)]
    _refuse_if_it_may_be_thousands(input, tidy(text))
    value = _reader(input).read(_plainly(number(text)))[0]
    if not isinstance(value, float):
        raise InputError(f"“{tidy(text)}” is a code for no value. Give the follow-up time.")
    return value


def _refuse_if_it_may_be_thousands(input: Input, text: str) -> None:
    found = parse_number(text)
    if found and found.ambiguous and input.plausible and input.is_plausible(found.with_comma):
        small, large = _plainly(found.with_point), _plainly(found.with_comma)
        raise InputError(f"“{text}” could be {small} or {large}. Type one of those.")


def _plainly(value: float) -> str:
    """A final zero shows that 1.234 is no thousand."""
    return re.sub(GROUPED, r"\g<0>0", number_text(value, 15))


def as_typed(values: Mapping[str, Value], schema: InputSchema) -> dict[str, str]:
    """Writes values as the form's texts. A number that is itself a code is written as its own code."""

    def written(input: Input, value: float) -> str:
        plain = _plainly(value)
        codes = [plain, *input.merge] if input.merge and not input.is_flag else []
        return next((code for code in codes if _reader(input).read(code)[0] == value), plain)

    return {
        name: written(schema[name], value) if isinstance(value, float) else value or NOT_MEASURED
        for name, value in values.items()
    }
