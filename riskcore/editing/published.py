"""The texts of the form for a published model, as a definition and its question; and back."""

import re
from collections.abc import Mapping
from dataclasses import replace

from riskcore.cohort.question import Question
from riskcore.editing import typed
from riskcore.editing.edit import Edit
from riskcore.errors import InputError
from riskcore.models.published import pasting
from riskcore.models.published.definition import Definition, Described, Example, Kind
from riskcore.models.published.equation import score_in
from riskcore.models.published.example import as_percent, example_values
from riskcore.models.published.kind import PUBLISHED, PublishedOptions
from riskcore.models.published.table import Line, read_lines, whole_equation
from riskcore.models.published.table_rows import Scale
from riskcore.sources import typed_lists
from riskcore.sources.normalisation import tidy
from riskcore.study.settings import Settings
from riskcore.text import number_text

KINDS: dict[Kind, str] = {"logistic": "Logistic", "cox": "Cox", "points": "Points score"}
Texts = Mapping[str, str]


def _scale(texts: Texts) -> Scale | None:
    scales: dict[str, Scale] = {"ratios": "ratios", "coefficients": "coefficients"}
    return scales.get(texts.get("way", ""))


def pasted_lines(texts: Texts) -> list[Line]:
    """What became of each line of the form's table. An equation has none."""
    return read_lines(texts.get("terms", ""), scale) if (scale := _scale(texts)) else []


def _equation(texts: Texts, kind: Kind) -> str:
    text = texts.get("terms", "")
    if scale := _scale(texts):
        intercept = texts.get("intercept", "").strip() if kind == "logistic" else ""
        return whole_equation(text, scale, intercept, kind == "logistic")
    if not text.strip():
        raise InputError("Type the equation, as in: -6 + 0.05 * age + 1.5 * (smoke = 'F')")
    return score_in(text, kind)


def bare_definition(texts: Texts) -> Definition:
    """Without what is said about each input, which the form can only ask once it knows them."""
    kind = next(each for each in KINDS if each == texts.get("kind", "logistic"))
    equation = _equation(texts, kind)
    horizons = typed.numbers(texts.get("horizons", ""))
    survival = re.split(r"[;\s]+|,(?=\s|0?\.\d)", texts.get("survival", "").replace(" %", "%"))
    table = pasting.number_lines(texts.get("risks", "")) if kind == "points" else {}
    return Definition(
        tidy(texts.get("name", "")) or "unnamed",
        kind,
        equation,
        horizons,
        texts.get("time_unit", "") if horizons else "",
        tuple(map(pasting.number, filter(None, survival))) if kind == "cox" else (),
        tuple(pasting.totals(text, risks) for text, risks in table.items()),
        source=tidy(texts.get("source", "")),
    )


def _described(texts: Texts, name: str, is_category: bool) -> Described:
    values = texts.get(f"values:{name}", "").strip()
    said = Described(tidy(texts.get(f"label:{name}", "")), tidy(texts.get(f"unit:{name}", "")))
    if not is_category and len(ends := re.split(r" to |(?<=\d) ?[-–] ?", values)) == 2:
        return replace(said, range=(typed.number(ends[0]), typed.number(ends[1])))
    return replace(said, levels=typed_lists.values(values))


def definition_in(texts: Texts) -> Definition:
    """A worked example counts once its risk is typed."""
    bare = bare_definition(texts)
    inputs = {name: _described(texts, name, name in bare.named_levels) for name in bare.columns}
    example = None
    if risk := texts.get("example risk", "").strip():
        given = {name: tidy(texts.get(f"example:{name}", "")) for name in bare.columns}
        for text in given.values():
            typed.refuse_if_ambiguous(text)
        example = Example({**given}, risk.removesuffix("%").strip() + "%")
    described = {name: each for name, each in inputs.items() if each != Described()}
    return replace(bare, inputs=described, example=example)


def question_in(texts: Texts, definition: Definition) -> Question:
    """Reads the form's outcome, events and threshold."""
    outcome, events = tidy(texts.get("outcome", "")), typed_lists.values(texts.get("events", ""))
    time = tidy(texts.get("time", "")) if definition.horizons else ""
    if not (outcome and events):
        raise InputError(
            "Say which column of your files holds the outcome, and which value means the event."
        )
    threshold = texts.get("threshold", "").strip()
    return Question(
        outcome,
        events,
        tidy(texts.get("event_name", "")),
        time or None,
        threshold=typed.threshold(threshold) if threshold else None,
        competing=typed_lists.values(texts.get("competing", "")) if time else (),
    )


def texts_of(definition: Definition | None, question: Question) -> dict[str, str]:
    """Fills the form from a definition and its question."""
    texts = {
        "outcome": question.outcome,
        "events": typed_lists.as_text(question.events),
        "event_name": question.event_name,
        "time": question.time or "",
        "competing": typed_lists.as_text(question.competing),
        "threshold": f"{number_text(100 * question.threshold)}%" if question.threshold else "",
    }
    if definition is None:
        horizons = "; ".join(map(number_text, question.horizons))
        return texts | {"horizons": horizons, "time_unit": question.time_unit}
    lines = ("; ".join([str(line), *map(number_text, line.risks)]) for line in definition.risks)
    texts |= {
        "name": definition.name,
        "source": definition.source,
        "kind": definition.kind,
        "way": "equation",
        "terms": definition.equation,
        "horizons": "; ".join(map(number_text, definition.horizons)),
        "time_unit": definition.time_unit,
        "survival": " ".join(map(number_text, definition.baseline_survival)),
        "risks": "\n".join(lines),
    }
    for name, said in definition.inputs.items():
        values = typed_lists.as_text(said.levels) or " to ".join(map(number_text, said.range or ()))
        texts |= {f"label:{name}": said.label, f"unit:{name}": said.unit, f"values:{name}": values}
    if example := definition.example:
        patient = example_values(definition, example.values).iloc[0]
        texts |= {
            f"example:{name}": each if isinstance(each, str) else number_text(each)
            for name, each in zip(definition.columns, patient, strict=True)
        }
        texts["example risk"] = as_percent(example.risk)
    return texts


def compared(definition: Definition) -> Edit:
    """Adds a published model, to be compared with those that are trained."""

    def change(old: Settings) -> Settings:
        return old.with_options(PUBLISHED, PublishedOptions(definition))

    return Edit(f"Added the published model “{definition.name}”", change)
