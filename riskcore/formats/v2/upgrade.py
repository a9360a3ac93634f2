"""From format 1 to format 2: the settings and the model file, as plain JSON."""

import math
import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

from riskcore.inputs.schema import plausible_range
from riskcore.sources.normalisation import key
from riskcore.sources.units import unit_in_name

Json = dict[str, Any]

_YES = ("1", "yes", "true", "y", "t", "ja", "oui", "si", "sí", "sim")
_NO = ("0", "no", "false", "n", "f", "nein", "nee", "non", "não")
_LEFT_OUT = {
    "is the outcome": "outcome",
    "is the follow-up time": "time",
    "is the patient identifier": "patient",
    "is the site": "site",
    "is the date": "date",
    "is the existing score": "score",
    "was excluded": "excluded",
    "looks like an identifier": "identifier",
    "looks like a name, a phone number or an address": "personal",
    "holds free text or codes": "free_text",
    "holds dates": "dates",
    "is empty": "empty",
}
# Format 1 wrote an array as its number. Each kind of record is known by one of its fields.
_ARRAYS = {
    "shares": "shares",
    "table": "table",
    "roots": "inputs roots feature threshold left right value",
    "supported": "output patients supported",
    "cohort_risk": "outputs patients known events risk low high cohort_risk",
    "roc": "roc histogram",
    "thresholds": "thresholds flagged caught",
    "at_risk": "risk at_risk",
    "steps": "steps probability answered error",
    "predicted": "predicted observed low high",  # in a band these are floats, and so are left alone
}


def settings(old: Json) -> Json:
    """Moves each model's options under `options`."""
    options = {key: old[key] for key in ("tops", "modular") if key in old}
    others = {key: old[key] for key in old if key not in options}
    return others | {"format": 2, "options": old.get("options", {}) | options}


def identifier(text: str) -> str:
    """Spells a patient's identifier as format 1 stored it, which dropped the zeros of 1.10."""
    return text.rstrip("0").rstrip(".") if re.fullmatch(r"-?(0|[1-9]\d{0,14})\.\d+", text) else text


def study(old: Json, arrays: list[Any]) -> Json:
    """Adds an input schema, and keeps the key. Sentences stay as they were worded."""
    new = _with_arrays(old, arrays)
    cohort = new.pop("cohort")
    new["settings"] = settings(old["settings"])
    inputs = _inputs(cohort, old["settings"])
    new["schema"] = {"inputs": inputs, "aliases": old["settings"]["reading"]["rename"]}
    question = new["settings"]["question"]
    question["events"] = [_level(each, inputs[question["outcome"]]) for each in question["events"]]
    _upgrade_models(new["models"], inputs)
    for step in (step for steps in new["recalibration"].values() for step in steps):
        step["link"] = "cloglog" if step.pop("timed") else "logit"
    new["recalibrated_on"] = _worded(old["recalibrated_on"]) if old["recalibrated_on"] else None
    new["update"] = None
    for gate in new["gates"].values():
        gate["plan"]["patients_to_approve"] = None
    conflicts = old["summaries"]["conflicts"]
    new["summaries"]["conflicts"] = [None if n is None else arrays[n] for n in conflicts]
    for node in (node for nodes in new["summaries"]["nodes"] for node in nodes):
        node["errors"] = None
    new["validation"]["skipped"] = list(map(_worded, new["validation"]["skipped"]))
    for result in (new["validation"], *new["external"]):
        result["verdict"]["notices"] = [_worded(result["verdict"].pop("text"))]
    for result in (cohort, *new["external"]):
        flow = result["flow"]
        result["flow"] = [_notice("worded_step", None, s["rows"], text=s["text"]) for s in flow]
    for external in new["external"]:
        name = external["name"].removesuffix(", before recalibration")
        external |= {"name": name, "before_recalibration": name != external["name"]}
        external["warnings"] = list(map(_worded, external["warnings"]))
    return new | {"description": _description(cohort)}


def _description(cohort: Json) -> Json:
    dropped = ("in_words", "outcome_values", "columns", "notes")
    new = {key: value for key, value in cohort.items() if key not in dropped}
    new["left_out"] = {name: _LEFT_OUT[why] for name, why in cohort["left_out"].items()}
    new["findings"] = [_worded(e["text"]) for e in cohort["findings"] if e["remedy"] != "none"]
    new["reading"] = []
    for note in cohort["notes"]:
        code = "worded_question" if note["is_question"] else "worded_cells"
        new["reading"].append(_notice(code, note["column"], note["count"], text=note["text"]))
    return new


def _upgrade_models(models: Json, inputs: Json) -> None:
    del models["modular"]["encoding"]
    for function in models["modular"]["functions"]:
        for condition in function["module"]["conditions"]:
            if isinstance(condition["value"], str):
                condition["value"] = _level(condition["value"], inputs[condition["column"]])
    nodes = [node for trees in models["tops"]["trees"] for tree in trees for node in tree["nodes"]]
    for scored in (models["regression"], *nodes):
        scored["slot_scores"] = scored.pop("table")


def _with_arrays(old: Any, arrays: list[Any]) -> Any:
    if isinstance(old, list):
        return [_with_arrays(each, arrays) for each in old]
    if not isinstance(old, dict):
        return old
    new = {key: _with_arrays(value, arrays) for key, value in old.items()}
    for sign, names in _ARRAYS.items():
        if type(old.get(sign)) is int and old.keys() >= set(names.split()):
            new |= {name: arrays[old[name]] for name in names.split()}
    return new


def _notice(code: str, column: str | None, count: int, **values: str) -> Json:
    return {"code": code, "column": column, "count": count, "values": values}


def _worded(text: str) -> Json:
    """Keeps a sentence, with its count apart so that a report can still hide it."""
    if found := re.fullmatch(r"(.*?)(?<![\d,])(\d+) (cell|row|patient)s?\b(.*)", text):
        before, count, thing, after = found.groups()
        return _notice("worded_count", None, int(count), before=before, thing=thing, after=after)
    return _notice("worded", None, 0, text=text)


def _level(text: str, input: Json) -> str:
    """Finds the level that format 1 took a user's value for."""
    word = identifier(input["codes"].get(identifier(text), text))
    side = next((side for side in (_YES, _NO) if key(word) in side), ())
    alike = [level for level in input["levels"] if key(level) == key(word)]
    alike += [level for level in input["levels"] if key(level) in side]
    return word if word in input["levels"] or not alike else alike[0]


def _inputs(cohort: Json, chosen: Json) -> Json:
    """Puts the schema together from the user's choices, the encoding and the notes on reading."""
    reading = chosen["reading"]
    question = chosen["question"]
    counts = {(note["column"], note["text"]): note["count"] for note in cohort["notes"]}
    notes = {text for _, text in counts}
    comma = "a comma was read as the decimal mark"
    inputs: Json = {}

    def add(name: str, kind: str, **learnt: Any) -> None:
        options = reading["columns"].get(name, {})
        column = cohort["columns"].get(name, options)
        unit = column.get("unit", "")
        # A unit that only a few cells had says nothing about the others.
        removed = counts.get((name, f"the unit “{unit}” was removed"), math.inf)
        if not options.get("unit") and 2 * removed < cohort["patients"]:
            unit = ""
        merge = options.get("merge", {})
        names = [name, *(old for old, new in reading["rename"].items() if new == name)]
        if not unit and kind == "number":
            unit = next(filter(None, map(unit_in_name, names)), "")
        codes = {code: merge.get(label, label) for code, label in column.get("codes", {}).items()}
        inputs[name] = {
            "name": name,
            "kind": kind,
            "label": column.get("label", ""),
            "missing": [*reading["missing"], *options.get("missing", [])],
            "blank_as": options.get("blank_as"),
            "merge": merge,
            "levels": [],
            "codes": codes,
            "unit": unit or "",
            "decimal": reading["decimal"] or ("," if comma in notes else "."),
            "usual": None,
            "plausible": None,
            "grades": [],
            "day_first": options.get("day_first"),
            "pooled": False,
            "learnt_missing": True,
        } | learnt

    for condition in chosen["preparation"]["keep"]:
        if isinstance(condition["value"], float):
            add(condition["column"], "number")
        else:
            levels = [condition["value"]] if condition["value"] else []
            add(condition["column"], "category", levels=levels, pooled=True)
    if question["time"]:
        add(question["time"], "number", unit=question["time_unit"])
    add(question["outcome"], "category", levels=cohort["outcome_values"])
    _add_predictors(cohort, add)
    _merge_yes_and_no(inputs, counts)
    step = chosen["preparation"]["follow_up"]
    described = {each["column"] for each in cohort["characteristics"]}
    if step and described & {"Follow-up (days)", "Had the event"}:
        for name in filter(None, step.values()):
            add(name, "date")
    return inputs


def _add_predictors(cohort: Json, add: Callable[..., None]) -> None:
    shares = iter(cohort["profile"]["shares"])
    two_valued = {each["column"] for each in cohort["characteristics"] if each["levels"]}
    for each in cohort["profile"]["encoding"]["predictors"]:
        add_own = partial(add, each["name"], learnt_missing=each["has_missing"])
        if each["kind"] == "number":
            knots = each["knots"]
            list(islice(shares, len(knots) + 1))
            plausible = plausible_range(knots[0], each["typical"], knots[-1])
            grades = knots if each["name"] in two_valued else []
            add_own("number", usual=(knots[0], knots[-1]), plausible=plausible, grades=grades)
        else:
            *_, other, _ = islice(shares, len(each["levels"]) + 2)
            pooled = round(other * cohort["patients"]) >= 5
            add_own("category", levels=each["levels"], pooled=pooled)


def _merge_yes_and_no(inputs: Json, counts: dict[tuple[str, str], int]) -> None:
    """Format 1 merged every word for yes, and for no."""
    for name, input in inputs.items():
        merged = (name, "other spellings of a level were merged with it") in counts
        if merged and all(key(level) in _YES + _NO for level in input["levels"]):
            for level in input["levels"]:
                input["codes"] |= dict.fromkeys(_YES if key(level) in _YES else _NO, level)
