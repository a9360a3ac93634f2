"""Reading a data dictionary: REDCap's, or a plain sheet with a row for each column."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from textwrap import shorten

from riskcore.errors import InputError
from riskcore.sources import typed_lists
from riskcore.sources.files import NoRows, read_cells
from riskcore.sources.further_tables import sheet_names
from riskcore.sources.normalisation import is_missing, key, name_key, tidy
from riskcore.sources.options import ChosenKind, ReadOptions
from riskcore.sources.units import is_known_unit
from riskcore.sources.value_lists import pairs_in

# The headings of each part of a row. Of two that a sheet has, the one that is listed first counts.
_HEADINGS = {
    "name": "Variable / Field Name; field_name; Field name; Variable name; Column name; Var name; "
    "Variable; Variables; Column; Columns; Field; Var; Name; Attribute; Feature",
    "label": "Field Label; field_label; Variable label; Column label; Label; Labels; Display name; "
    "Full name; Long name; Title; Description; Variable description; Definition; Question; Meaning; "
    "Details; Explanation",
    "unit": "Unit; Units; Unit of measurement; Units of measurement; Unit of measure; "
    "Measurement unit; Measurement units; UOM",
    "kind": "Kind; Field Type; field_type; Measure; Measurement level; Variable type; Type; Data type",
    "values": "Value labels; Value label; Codes and labels; Coding; Codes; Coded values; Values; "
    "Categories; Levels; Choices; Options; Response options; Allowed values; Possible values; "
    "Units / codes; Codes / values; Values / units; Units / coding",
    "code": "Code; Value; Level",
    "missing": "Missing codes; Missing code; Missing value codes; Values that mean missing",
    "identifier": "Identifier?; Identifier; Is identifier",
    "choices": "Choices, Calculations, OR Slider Labels; select_choices_or_calculations",
    "note": "Field Note; field_note",
    "validation": "Text Validation Type OR Show Slider Number; "
    "text_validation_type_or_show_slider_number",
}
# Words such as "integer" and "string" say how a value is stored, which is the same for a code.
_KINDS: dict[ChosenKind, str] = {
    "number": "number|continuous|measurement|quantitative|count",
    "category": "categor.*|nominal|ordinal|factor",
    "date": "date|date ?time|date/time",
    "text": "free.?text|notes?|comments?",
}
_VALIDATIONS: dict[ChosenKind, str] = {
    "number": "integer|int|float|number.*",
    "date": "date.*",
    "text": "email|phone.*|zipcode|postalcode.*|ssn|mrn.*",
}
_FIELD_TYPES: dict[ChosenKind, str] = {
    "number": "calc|slider",
    "category": "radio|dropdown|select|yesno|truefalse",
    "text": "notes|textarea|file",
}
_YES_OR_NO = {"0": "No", "1": "Yes"}
_FIXED_CHOICES = {"yesno": _YES_OR_NO, "truefalse": {"0": "False", "1": "True"}}
_MARKS = dict.fromkeys(("y", "yes", "x", "1", "true"), True)
_MARKS |= dict.fromkeys(("n", "no", "0", "false"), False)
_LONGEST_LABEL = 120

Row = dict[str, str]  # by the parts in `_HEADINGS`


@dataclass(frozen=True)
class Entry:
    """What a dictionary says of one column. A part that is empty says nothing."""

    name: str
    label: str = ""
    unit: str = ""
    kind: ChosenKind | None = None
    values: tuple[tuple[str, str], ...] = ()  # each code, with its label
    missing: tuple[str, ...] = ()
    identifier: bool | None = None
    heading: str = ""  # which the column has in REDCap's export of labels
    unread: tuple[str, ...] = field(default=(), compare=False)  # what could not be understood


def letters_of(text: str) -> str:
    """Folds a heading, so that only its letters and digits matter."""
    return re.sub(r"[\W_]", "", key(text))


def read_dictionary(data: bytes) -> list[Entry]:
    """Reads a dictionary from any file that a table can be read from, or from a workbook's first such sheet."""
    sheets: list[str | None] = [*sheet_names(data)] or [None]
    rows: list[Row] = []
    for sheet in sheets:
        with suppress(InputError if sheets[1:] else NoRows):  # one of several sheets may be empty
            rows = rows or _rows(data, sheet)
    if not rows:
        raise InputError(
            "That is no data dictionary. It needs a row for each column of your file, under the heading "
            "“Name” and at least one of “Label”, “Unit”, “Kind” and “Value labels”."
        )
    if "choices" in rows[0]:
        return [entry for row in rows if row["name"] for entry in _of_redcap(row)]
    return _of_sheet(rows)


def _rows(data: bytes, sheet: str | None) -> list[Row]:
    spellings = {part: listed.split("; ") for part, listed in _HEADINGS.items()}
    expected = {name_key(each): None for listed in spellings.values() for each in listed}
    found = read_cells(data, ReadOptions(sheet=sheet), expected).options
    # With its header named, no row below is taken for one of units or descriptions.
    columns = read_cells(data, found, expected).columns
    written = [letters_of(re.sub(r"\(.*\)$", "", column.name)) for column in columns]
    places = {
        part: [written.index(each) for each in map(letters_of, listed) if each in written]
        for part, listed in spellings.items()
    }
    # In a sheet with a row for each code, the code's label stands beside it.
    if places["code"] and (beside := places["code"][0] + 1) in places["label"] + places["values"]:
        places = {part: [at for at in each if at != beside] for part, each in places.items()}
        places["meaning"] = [beside]
    else:
        places["values"] += places.pop("code")
    place = {part: each[0] for part, each in places.items() if each}
    if "name" not in place or len(place) < 2:
        return []
    cells = {part: columns[at].texts.fill_null("").to_pylist() for part, at in place.items()}
    if "kind" in place and written[place["kind"]] == "kind":  # as on the Data page
        cells["kind"] = ["free text" if key(each) == "text" else each for each in cells["kind"]]
    # A CSV file has an apostrophe before what a spreadsheet would take for a formula.
    return [
        {part: re.sub(r"^'(?=[-=+@])", "", x.strip()) for part, x in zip(cells, row, strict=True)}
        for row in zip(*cells.values(), strict=True)
    ]


def _kind(word: str, patterns: dict[ChosenKind, str]) -> ChosenKind | None:
    return next((kind for kind, each in patterns.items() if re.fullmatch(each, key(word))), None)


def _unit_in(note: str) -> str:
    unit = tidy(note).strip("()[]").removeprefix("in ")
    return unit if is_known_unit(unit) else ""


def _of_sheet(rows: list[Row]) -> list[Entry]:
    """A row with no name, or with the name of an earlier one, adds to that."""
    groups: dict[str, list[Row]] = {}
    name = ""
    for row in rows:
        if row["name"] or not any(map(row.get, ("label", "unit", "kind"))):
            name = tidy(row["name"]) or name
            groups.setdefault(name, []).append(row)
    return [_of_rows(name, own) for name, own in groups.items() if name]


def _of_rows(name: str, rows: list[Row]) -> Entry:
    unread = []

    def said(part: str) -> str:
        texts = dict.fromkeys(tidy(row.get(part, "")) for row in rows)
        given = [text for text in texts if text.strip("-–—") and not is_missing(text)]
        unread.extend([f"the dictionary has more than one {part} for it"] if given[1:] else [])
        return given[0] if len(given) == 1 else ""

    unit, listed = said("unit"), "\n".join(row.get("values", "") for row in rows).strip()
    if "=" in unit:  # one column may serve for both
        unit, listed = "", f"{listed}\n{unit}".strip()
    values = pairs_in(listed)
    # A range, a unit or a bare list of values labels nothing.
    beside = re.findall(
        r"[^\W\d]{2,}\W*\b\d\b|\b\d\b\W*[^\W\d]{2,}", re.sub(r"\bto\b|\bor\b", "-", listed)
    )
    if not values and ("=" in listed or len(beside) > 1):
        unread.append("its value labels are not written as in 1 = Male; 2 = Female")
    values += [(tidy(row["code"]), tidy(row["meaning"])) for row in rows if row.get("code")]
    return Entry(
        name,
        said("label"),
        unit or _unit_in(listed),
        _kind(said("kind"), _KINDS),
        tuple(values),
        typed_lists.markers(said("missing")),
        _MARKS.get(key(said("identifier"))),
        unread=tuple(unread),
    )


def _without_html(text: str) -> str:
    text = re.sub(r"(?i)</?(?:br|p|div|li|td|h\d)\b[^<>]*>", " ", text)
    return tidy(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", text)))


def _of_redcap(row: Row) -> Iterator[Entry]:
    """A checkbox field has a column for each of its choices, and a descriptive one has none."""
    field_type = key(row.get("kind", ""))
    heading = _without_html(row.get("label", ""))
    label = shorten(heading.rstrip(": "), _LONGEST_LABEL, placeholder="…")
    marked = _MARKS.get(key(row["identifier"]), False) if "identifier" in row else None
    entry = Entry(tidy(row["name"]), label, identifier=marked, heading=heading)
    parted = (each.partition(",") for each in re.split(r"\||\n|\\n", row["choices"]))
    choices = [(tidy(code), _without_html(text)) for code, comma, text in parted if comma]
    if field_type == "checkbox":
        for code, text in choices:
            yield replace(
                entry,
                name=f"{entry.name}___{re.sub(r'[^a-z0-9]', '_', code.lower())}",
                label=f"{label}: {text}" if label else text,
                kind="category",
                values=tuple(_YES_OR_NO.items()),
                heading=f"{heading} (choice={text})",
            )
    elif field_type != "descriptive":
        kind = _kind(field_type, _FIELD_TYPES) or _kind(row.get("validation", ""), _VALIDATIONS)
        values = _FIXED_CHOICES.get(field_type, {}).items() or choices * (kind == "category")
        unit = _unit_in(_without_html(row.get("note", "")))
        yield replace(entry, unit=unit, kind=kind, values=tuple(values))
