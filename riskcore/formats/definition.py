"""The JSON file that defines a published model. People write it by hand, so it takes several spellings."""

import json
from typing import Literal

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from riskcore.cohort.question import Question
from riskcore.editing import typed
from riskcore.errors import InputError
from riskcore.models.published.definition import Definition, Described, Example
from riskcore.models.published.equation import score_in
from riskcore.models.published.example import check_example
from riskcore.models.published.pasting import number, totals
from riskcore.models.published.table import Line, read_lines, whole_equation
from riskcore.models.published.table_rows import Scale
from riskcore.sources.normalisation import match_names
from riskcore.text import number_text

_MOST_BYTES = 1_000_000
Share = float | str  # 0.12 or "12%"


class _Written(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class _Input(_Written):
    label: str = ""
    unit: str = ""
    levels: tuple[str, ...] = ()
    range: tuple[float, float] | None = None


class _Example(_Written):
    values: dict[str, float | str]
    risk: str


class _File(_Written):
    name: str
    kind: Literal["logistic", "cox", "points"]
    equation: str = ""
    coefficients: str | list[str] = ""  # a pasted table, or its lines, in place of the equation
    ratios: str | list[str] = ""
    intercept: str = ""
    question: Question = Question()
    baseline_survival: dict[str, Share] | list[Share] | Share = []
    risks: dict[str, list[Share] | Share] = {}
    inputs: dict[str, _Input] = {}
    example: _Example | None = None
    source: str = ""


def _shares(given: list[Share] | Share) -> tuple[float, ...]:
    listed = given if isinstance(given, list) else [given]
    return tuple(number(each) if isinstance(each, str) else each for each in listed)


def _once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
    names = [name for name, _ in pairs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The definition gives “{twice[0]}” twice. Keep one.")
    return dict(pairs)


def _read(text: bytes) -> _File:
    if len(text) > _MOST_BYTES:
        raise InputError("A definition is at most 1 MB of JSON. Is this the right file?")
    try:
        record = json.loads(text, object_pairs_hook=_once_each)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        at = f" See line {error.lineno}." if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"The definition is not JSON in UTF-8.{at}") from None
    if isinstance(record, dict) and isinstance(asked := record.get("question"), dict):
        for part in {"events", "competing"} & asked.keys():
            values = asked[part] if isinstance(asked[part], list) else [asked[part]]
            asked[part] = [each if isinstance(each, str) else json.dumps(each) for each in values]
    try:
        return _File.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"][:2])) or "the file"
        raise InputError(
            f"The definition cannot be used, at {where}: {first['msg'].rstrip('.')}. "
            f"Its parts are: {', '.join(_File.model_fields)}."
        ) from None


def _table(file: _File) -> tuple[str, Scale] | None:
    if sum(map(bool, (file.equation, file.coefficients, file.ratios))) != 1:
        raise InputError("The definition needs just one of equation, coefficients and ratios.")
    if file.intercept and (file.equation or file.kind != "logistic"):
        raise InputError(
            "The definition cannot be used, at intercept: only the table of a logistic model takes "
            "one. Write it into the equation."
        )
    if not (table := file.ratios or file.coefficients):
        return None
    text = table if isinstance(table, str) else "\n".join(table)
    return text, "ratios" if file.ratios else "coefficients"


def _equation(file: _File) -> str:
    if table := _table(file):
        return whole_equation(*table, file.intercept, file.kind == "logistic")
    return score_in(file.equation, file.kind)


def lines_in_json(text: bytes) -> list[Line]:
    """What became of each line of a definition's table. An equation has none."""
    return read_lines(*table) if (table := _table(_read(text))) else []


def definition_from_json(text: bytes) -> tuple[Definition, Question]:
    """Refuses a definition whose worked example does not agree."""
    file = _read(text)
    question = file.question
    horizons, baseline = question.horizons, file.baseline_survival
    if isinstance(baseline, dict):
        by_horizon = {typed.number(horizon): share for horizon, share in baseline.items()}
        horizons = horizons or tuple(by_horizon)
        if lacking := [each for each in horizons if each not in by_horizon]:
            raise InputError(f"There is no baseline survival at the horizon {lacking[0]:g}.")
        baseline = [by_horizon[each] for each in horizons]
    bare = Definition(file.name, "logistic", _equation(file))
    names = match_names(list(file.inputs), bare.columns)
    definition = Definition(
        file.name,
        file.kind,
        bare.equation,
        horizons,
        question.time_unit,
        _shares(baseline),
        tuple(totals(text, _shares(risks)) for text, risks in file.risks.items()),
        {n: Described(**dict(each)) for n, each in zip(names, file.inputs.values(), strict=True)},
        Example(file.example.values, file.example.risk) if file.example else None,
        file.source,
    )
    check_example(definition)
    return definition, question


def definition_to_json(definition: Definition, question: Question) -> str:
    """Writes what `definition_from_json` reads, without the parts that are empty."""
    record = TypeAdapter(Definition).dump_python(definition)
    asked = TypeAdapter(Question).dump_python(question, exclude_defaults=True)
    if definition.horizons:
        asked |= {"horizons": definition.horizons, "time_unit": definition.time_unit}
    survival = zip(definition.horizons, definition.baseline_survival, strict=False)
    parts = {
        **{name: record.get(name) for name in ("name", "source", "kind", "equation")},
        "question": asked,
        "baseline_survival": {number_text(horizon): share for horizon, share in survival},
        "risks": {str(line): line.risks for line in definition.risks},
        "inputs": record["inputs"],
        "example": record["example"],
    }
    return json.dumps({k: v for k, v in parts.items() if v}, indent=1, ensure_ascii=False)
