"""The calculator as one web page. The model and all users' text reach its script as JSON."""

import base64
import hashlib
import json
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from riskcore.editing.patient import OTHER_LEVEL, read_field
from riskcore.errors import Flag, InputError
from riskcore.exports.calculator.about import About
from riskcore.exports.calculator.notes import GAP, filled
from riskcore.exports.calculator.program import Program, nearest
from riskcore.expressions.language import Steps, least
from riskcore.inputs.schema import Input
from riskcore.report.content import patient
from riskcore.report.content.form import SPECIAL, offered
from riskcore.sources.cells import cell_text
from riskcore.sources.numbers import parse_number
from riskcore.study.form_inputs import typical_values
from riskcore.study.whatif import turns

MOST_BYTES = 500_000

_JINJA = Environment(
    loader=PackageLoader("riskcore.exports.calculator"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def to_page(program: Program, about: About) -> bytes:
    folder = files("riskcore.exports.calculator") / "templates"
    style = (folder / "page.css").read_text("utf-8")
    parts = ((folder / f"{name}.js").read_text("utf-8") for name in ("engine", "patient", "page"))
    script = '"use strict";\n{\n' + "\n".join(parts) + "}\n"
    model = json.dumps(_model(program), separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    page = _JINJA.get_template("page.html").render(
        about=about,
        assumes=not program.study.deciding.is_given,
        policy=f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; "
        "img-src data:; form-action 'none'; base-uri 'none'",
        style=Markup(style),
        script=Markup(script),
        model=Markup(model.replace("<", "\\u003c")),
        no_effect=patient.NO_TREATMENT_EFFECT,
    )
    if len(content := page.encode()) >= MOST_BYTES:
        raise InputError(
            f"With {len(program.cells):,} inputs, the page would have {len(content) // 1000:,} KB, and the "
            f"limit is {MOST_BYTES // 1000} KB. Train with fewer inputs",
            Flag("--max-predictors"),
            ", or make the workbook.",
        )
    return content


def _allowed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _codes(input: Input) -> list[tuple[str | float, dict[str, Any]]]:
    """What the Patient page makes of each code that can be typed: a text, or a number in any spelling."""
    own = [*input.missing, *input.presumed, *input.merge] if input.kind != "category" else []
    numbers = filter(None, map(parse_number, own if input.kind == "number" else ()))
    values = sorted({number.value(mark) for number in numbers for mark in ".,"})
    found: list[tuple[str | float, dict[str, Any]]] = []
    codes: list[str | float] = [*own, *values]
    for code in codes:
        try:
            value = read_field(input, cell_text(code))
        except InputError as error:
            found.append((code, {"problem": str(error)}))
        else:
            found += [] if isinstance(value, str) else [(code, {"value": value})]
    return found


def _model(program: Program) -> dict[str, Any]:
    study = program.study
    steps = Steps()
    risk = steps.add(program.risks[0])  # first, so that explaining it needs no later step
    typical = typical_values(study)
    reference = study.description.profile.reference()

    def field(name: str) -> dict[str, Any]:
        read, input, offer = program.cells[name], study.schema[name], offered(study, name)
        return {
            "name": name,
            "aliases": [old for old, new in study.schema.aliases.items() if new == name],
            "label": study.label(name),
            "kind": input.kind,
            "unit": input.unit,
            "plausible": input.plausible,
            "codes": _codes(input),
            "choices": [[each, SPECIAL.get(each, each)] for each in offer.choices],
            "other": [OTHER_LEVEL, read.other_code] if input.kind == "category" else None,
            "whenEmpty": offer.when_empty,
            "required": not offer.is_assumed,
            "typical": typical.get(name),
            "steps": [steps.add(each) for each in (read.text, read.value, read.code)],
        }

    def predictor(name: str) -> dict[str, Any]:
        return {
            "name": name,
            "label": study.labels(name),
            "sources": program.sources(name),
            "used": name in program.used,
            "typical": reference[name],
            "turns": orders[study.scorer.predictors.index(name)],
            "step": steps.add(program.predictors[name].term),
        }

    orders = turns(study).T.tolist()
    question = study.question
    events = nearest(100 * program.risks[0])
    others = 0 * events
    caption = filled(f"Filled circles: {question.describe(question.axis[0])}.", [])
    if program.competing is not None:
        others = least([nearest(100 * program.competing), 100 - events])
        said = patient.three_ways(study, GAP, GAP, GAP)
        caption = filled(said, [events, others, 100 - events - others])
    by_time = sorted(zip(question.axis, program.risks, strict=True), key=lambda at: at[0] or 0)
    model = {
        "fingerprint": study.key,
        "risk": risk,
        "fields": list(map(field, program.cells)),
        "predictors": list(map(predictor, program.predictors)),
        "results": {name: steps.add(term) for name, term in program.results.items()},
        "risks": [
            [f"Risk by {question.span(h)}" if h else "Risk", steps.add(r)] for h, r in by_time
        ],
        "sentence": steps.add(program.sentence),
        "decision": steps.add(program.decision_in_words),
        "notes": [steps.add(note.said(study.labels.notice)) for note in program.notes],
        "circles": [steps.add(each) for each in (events, others, caption)],
        "terms": [[text, steps.add(term)] for text, term in program.terms],
        "points": [[text, steps.add(term)] for text, term in program.points],
        "recalibrated": study.chosen in study.recalibration,
        "mostReasons": patient.MOST_CONTRIBUTIONS,
    }
    listed = [
        [step.operation, *step.parts] if step.parts else {"is": step.value} for step in steps.steps
    ]
    return model | {"steps": listed}
