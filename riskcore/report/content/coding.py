"""What someone who holds the raw file needs, to find a model's labels in it."""

import re

from riskcore.inputs.levels import same_word
from riskcore.inputs.schema import Input
from riskcore.report.blocks import Listing
from riskcore.sources.missing_values import says_no_value
from riskcore.sources.normalisation import is_missing
from riskcore.study.study import Study

_SHORT_CODE = re.compile(r"-?\d{1,2}")
_NUMBER = re.compile(r"-?[\d.,]+")


def columns_and_codes(study: Study) -> list[Listing]:
    """Each column that has a label or another name, or whose cells are not taken as they are written."""
    reading = study.settings.reading
    written = {new: old for old, new in reading.rename.items()}
    rows = []
    for name in dict.fromkeys([*study.schema.inputs, *study.labels.by_name]):
        input = study.schema.inputs.get(name)
        codes = "; ".join(_codes(study, input)) if input else ""
        if codes or name in study.labels.by_name or name in written:
            renamed = f" (in the file, {written[name]})" if name in written else ""
            rows.append([study.labels(name), name + renamed, codes])
    columns = ["Label", "Column's name", "How its cells are read"]
    width = 3 if any(row[2] for row in rows) else 2
    note = "Files, equations, reading notes and the workbook's sheets of scores use the names."
    table = Listing("Columns and codes", columns[:width], [row[:width] for row in rows], note)
    return [table] if rows else []


def _level_text(level: str) -> str:
    return f"“{level}”" if re.search("[;=<>]", level) else level or "missing"


def _codes(study: Study, input: Input) -> list[str]:
    """A merged level or a marker in words may be one patient's cell, so it is not quoted."""
    reading = study.settings.reading
    is_labelled = reading.column(input.name).labelled
    markers = dict.fromkeys((*input.missing, *input.presumed))
    missing = [
        x for x in markers if _NUMBER.fullmatch(x) or says_no_value(x) or x in reading.missing
    ]
    changed = {
        code: level
        for code, level in (input.merge | input.codes).items()
        if same_word(code) != same_word(level) and code not in markers
    }

    def is_quotable(code: str) -> bool:
        is_code = input.kind == "category" and _SHORT_CODE.fullmatch(code)
        return bool(is_labelled or is_code or is_missing(code) or code not in input.merge)

    shown = list(filter(is_quotable, changed))
    said = [f"{code or 'blank'} = {_level_text(changed[code])}" for code in shown]
    said += [f"{code} = missing" for code in missing]
    said += [f"blank = {input.blank_as}"] if input.blank_as else []
    is_whole = (len(shown), len(missing)) == (len(changed), len(markers))
    return said + ([] if is_whole else ["some values are recoded as the settings say"])
