"""The calculator as a workbook: one patient, many patients, and hidden sheets that do the working.

The working fetches each input by its place in a range whose ends are locked. So cutting and pasting an
input cannot take a formula's reference along with it.
"""

import io
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

from riskcore.editing.patient import NOT_MEASURED
from riskcore.errors import Flag, InputError
from riskcore.exports.calculator.about import About
from riskcore.exports.calculator.notes import GAP, filled, paragraph
from riskcore.exports.calculator.program import Program
from riskcore.exports.calculator.spreadsheet_formulas import ROW, TABLES, Tables, Working
from riskcore.expressions.language import Expression, Steps, place_of, place_of_number, total, where
from riskcore.report.content.form import offered
from riskcore.sources.normalisation import name_key
from riskcore.text import number_text

PATIENT, MANY, ABOUT = "Patient", "Many patients", "About"
_FOR_ONE, _FOR_MANY = "Working", "Working2"

_ROWS = (1000, 500, 200, 100)
_MOST_FORMULAS = 120_000  # for many patients, so that the file opens in seconds
_MOST_COLUMNS = 16_384
_SPARE_COLUMNS = 200  # for those of a pasted table that the model does not use
_WIDTHS = (34, 20, 24, 42)  # of the patient's sheet, in characters
_LOOKS: dict[str, dict[str, Any]] = {
    "plain": {},
    "title": {"bold": True, "font_size": 15},
    "heading": {"bold": True, "bottom": 1},
    "small": {"font_color": "#505866", "font_size": 10},
    "warning": {"bg_color": "#FDF5E3", "font_size": 10},
    "note": {"font_color": "#A84300", "font_size": 10},
    "result": {"bold": True, "bg_color": "#F2F4F7"},
    "risk": {"bold": True, "num_format": "0.0%", "align": "left", "text_wrap": False},
    "line": {"text_wrap": False},
}
_ENTRY = {"locked": False, "bg_color": "#E3F1F9", "border": 1, "border_color": "#B4B8BF"}
# As text, a level such as 1-2 or =x stays what it is.
_KINDS = {"number": "General", "date": "yyyy-mm-dd", "category": "@", "text": "@"}
_EMPTY_MEANS = "An empty cell means “not measured”, as does NA."
_IF_NO_RESULT = "If no result appears, choose Enable Editing."
_UNNAMED = "No results: the headings must name each input once. Check"
_MISCODED = (
    "No results: a new value has taken the place of a known one, so all rows may be misread. Check"
)
_ROW_OF_UNITS = (
    "No results: the first row has words in place of numbers. If they are units, convert the values to the "
    "units above the headings, and clear that row."
)


def to_workbook(program: Program, about: About) -> bytes:
    file = io.BytesIO()
    _Workbook(replace(program, reads_limits=False), about, file).write()
    return file.getvalue()


def _height(text: str, width: float, size: float = 11) -> float:
    """A spreadsheet does not fit a row to a merged cell, or to a formula's result."""
    return min(1.35 * size * (int(len(text) * size / 11 / (0.95 * width)) + 1) + 3, 409)


class _Sheet(Worksheet):
    def _prepare_formula(self, formula: str, expand_future_functions: bool = False) -> str:
        """Ours are written as a file stores them, so the slow search for newer functions is skipped."""
        return formula.removeprefix("=")


class _Workbook:
    def __init__(self, program: Program, about: About, file: io.BytesIO) -> None:
        self.program, self.study, self.about = program, program.study, about
        self.book = xlsxwriter.Workbook(file, {"in_memory": True})
        self.book.set_properties({"title": about.title[:250], "comments": about.identity})
        self.looks = {
            name: self.book.add_format({"text_wrap": True, "valign": "top", **look})
            for name, look in _LOOKS.items()
        }
        for kind, shown in _KINDS.items():
            look = {**_ENTRY, "num_format": shown, "align": "left", "valign": "top"}
            self.looks[kind] = self.book.add_format(look)
        self.looks["open"] = self.book.add_format({"locked": False})
        self.looks["name"] = self.book.add_format({**_ENTRY, "bold": True, "num_format": "@"})
        sheets = (PATIENT, MANY, ABOUT, _FOR_ONE, _FOR_MANY, TABLES)
        self.sheets = {name: self.book.add_worksheet(name, _Sheet) for name in sheets}
        self.steps, self.tables = Steps(), Tables()
        self.names = list(program.cells)

    def write(self) -> None:
        self._patient()
        self._many()
        self._about()
        for row, value in enumerate(self.tables.values):
            if isinstance(value, str):
                self._text(TABLES, row, 0, value, "line")
            elif value is not None:
                self.sheets[TABLES].write_number(row, 0, value)
        for name, sheet in self.sheets.items():
            sheet.protect("", {"format_columns": True, "format_rows": True})
            sheet.set_paper(9)  # A4
            sheet.fit_to_pages(1, int(name == PATIENT))
            if name not in (PATIENT, MANY, ABOUT):
                sheet.hide()
        self.book.close()

    def _text(self, sheet: str, row: int, column: int, text: str, look: str = "plain") -> None:
        if text:
            self.sheets[sheet].write_string(row, column, text, self.looks[look])

    def _formula(self, sheet: str, row: int, column: int, formula: str, look: str = "") -> None:
        """No result is stored, so a viewer that cannot calculate shows none."""
        written = formula.replace(ROW, str(row + 1))
        self.sheets[sheet].write_formula(row, column, written, self.looks.get(look), "")

    def _across(self, row: int, text: str, look: str) -> None:
        """A text across the patient's sheet, or room for a result about as long."""
        sheet = self.sheets[PATIENT]
        sheet.merge_range(row, 0, row, len(_WIDTHS) - 1, "", self.looks[look])
        sheet.set_row(row, _height(text, sum(_WIDTHS), _LOOKS[look].get("font_size", 11)))
        self._text(PATIENT, row, 0, text, look)

    def _working(self, terms: Sequence[Expression], read: Callable[[str], str]) -> Working:
        working = Working(self.steps, list(map(self.steps.add, terms)), self.tables, read, 1)
        if len(working.formulas) >= _MOST_COLUMNS:
            problem = "The model is too large for a workbook. Train it with fewer inputs"
            raise InputError(problem, Flag("--max-predictors"), ".")
        return working

    def _work(self, sheet: str, row: int, is_filled: str, working: Working) -> None:
        self._formula(sheet, row, 0, is_filled)
        for column, formula in enumerate(working.formulas, start=1):
            self._formula(sheet, row, column, f'IF($A{ROW},{formula},"")')

    def _patient(self) -> None:
        program, study, sheet = self.program, self.study, self.sheets[PATIENT]
        question = study.question
        for column, width in enumerate(_WIDTHS):
            sheet.set_column(column, column, width)
        sheet.hide_gridlines(2)
        how = f"Fill in the blue cells. {_EMPTY_MEANS} {_IF_NO_RESULT} For validation, see About."
        lines = [
            (self.about.title, "title"),
            (self.about.identity, "small"),
            (f"Intended patients. {' '.join(self.about.intended)}", "small"),
            *((text, "warning") for text in self.about.warnings),
            (how, "plain"),
        ]
        for row, (text, look) in enumerate(lines):
            self._across(row, text, look)
        top = len(lines)
        heading = top + 3 + len(program.risks)
        entries = f"{PATIENT}!$B${heading + 1}:$B${heading + len(self.names) + 2}"

        beside = defaultdict(list)
        for note in program.notes:
            named = note.notice.column
            beside[named if named in program.cells else None].append(note)

        def notes(name: str | None) -> Expression:
            return paragraph([note.said(study.labels.notice) for note in beside[name]])

        def read(name: str) -> str:
            return f"INDEX({entries},{self.names.index(name) + 2})"

        remarks = paragraph([self._how_many_are_empty(), notes(None)])
        said = [program.sentence, program.decision_in_words, remarks]
        checks = list(map(notes, self.names))
        working = self._working([*said, *program.risks, *checks], read)
        self._work(_FOR_ONE, 0, f"COUNTA({entries})>1", working)

        def result(term: Expression) -> str:
            return working.result(self.steps.add(term), _FOR_ONE).replace(ROW, "1")

        by_time = sorted(zip(question.axis, program.risks, strict=True), key=lambda at: at[0] or 0)
        self._across(top, " " * (len(self.about.title) + 110), "result")
        self._formula(PATIENT, top, 0, result(said[0]), "result")
        self._across(top + 1, " " * 150, "result")
        self._formula(PATIENT, top + 1, 0, result(said[1]), "result")
        for row, (horizon, risk) in enumerate(by_time, start=top + 2):
            self._text(PATIENT, row, 0, f"Risk by {question.span(horizon)}" if horizon else "Risk")
            self._formula(PATIENT, row, 1, result(risk), "risk")
        self._across(heading - 1, " " * 280, "note")
        self._formula(PATIENT, heading - 1, 0, result(said[2]), "note")
        usual = "1st to 99th percentile" if study.training else "Usual range"
        for column, text in enumerate(("Input", "Value", usual, "Check")):
            self._text(PATIENT, heading, column, text, "heading")
        for row, (name, check) in enumerate(zip(self.names, checks, strict=True), heading + 1):
            self._text(PATIENT, row, 0, study.label(name))
            self._entry(sheet, name, row, row, 1)
            blank_as = study.schema[name].blank_as
            hint = f"Empty means “{blank_as}”" if blank_as else offered(study, name).usual
            self._text(PATIENT, row, 2, hint, "small")
            self._formula(PATIENT, row, 3, result(check), "note")
            sheet.set_row(row, max(_height(study.label(name), _WIDTHS[0]), 28))
        sheet.set_selection(heading + 1, 1, heading + 1, 1)

    def _how_many_are_empty(self) -> Expression:
        schema, cells = self.study.schema, self.program.cells
        telling = [read for name, read in cells.items() if schema[name].blank_as is None]
        empty = total(Expression("same", read.text, "") for read in telling)
        said = f"Empty, and so taken as not measured: {GAP} of {len(cells)} inputs. That can change the risk."
        return where(empty, filled(said, [empty]), "")

    def _entry(self, sheet: Any, name: str, first: int, last: int, column: int) -> None:
        """Cells to fill in, each with its list or its range. A pasted value skips these, but not the working."""
        input, choices = self.study.schema[name], offered(self.study, name).choices
        for row in range(first, last + 1):
            sheet.write_blank(row, column, None, self.looks[input.kind])
        rule: dict[str, Any] = {}
        if choices:
            source = f"={self.tables.range(choices)}"
            rule = {"validate": "list", "source": source, "error_message": "Choose from the list."}
        elif input.kind == "date":
            rule = {"validate": "decimal", "criteria": ">", "value": 3653, "error_type": "warning"}
            rule["error_message"] = "That is no date. Write it as in 1950-01-31."
        elif input.kind == "number":
            low, high = input.plausible or (-1e300, 1e300)
            ends = f"{number_text(low, 6)} to {number_text(high, 6)}" if input.plausible else ""
            expected = f"A number from {ends} is expected." if ends else "A number is expected."
            advice = f"Check the value and its unit. Keep it if it is right, or {NOT_MEASURED}."
            rule = {"validate": "decimal", "criteria": "between", "minimum": low, "maximum": high}
            rule |= {"error_type": "warning", "error_message": f"{expected} {advice}"[:255]}
        if rule:
            sheet.data_validation(first, column, last, column, rule)

    def _many(self) -> None:
        """Results stand at the left, and a table of any layout at the right. Its columns are found by name."""
        results, sheet = self.program.results, self.sheets[MANY]
        heading = 4
        edge = len(results)  # a narrow locked column, like the one at the far end
        end = edge + len(self.names) + _SPARE_COLUMNS + 2

        def line(row: object) -> str:
            return f"'{MANY}'!${xl_col_to_name(edge)}{row}:${xl_col_to_name(end)}{row}"

        def read(name: str) -> str:
            return f"INDEX({line(ROW)},${xl_col_to_name(self.names.index(name) + 1)}$1)"

        lacking = self._find_headings(line(f"${heading + 1}"), edge)
        only_words = self._has_only_words()
        pairs = self._pairs()
        working = self._working([*results.values(), only_words, *pairs.values()], read)
        rows = next((n for n in _ROWS if n * len(working.formulas) <= _MOST_FORMULAS), _ROWS[-1])
        last = heading + rows
        self._text(MANY, 0, 0, f"{self.about.identity} {' '.join(self.about.warnings)}", "line")
        advice = (
            f"Type up to {rows:,} patients in the blue cells, or paste a table's values, with its headings, at "
            f"{xl_col_to_name(edge + 1)}{heading + 1}. Clear the earlier table first. {_EMPTY_MEANS} {_IF_NO_RESULT}"
        )
        self._text(MANY, 1, 0, advice, "line")
        first = working.result(self.steps.add(only_words), _FOR_MANY).replace(ROW, str(heading + 2))
        units, unnamed = (self.tables.range([each]) for each in (_ROW_OF_UNITS, _UNNAMED))
        miscoded = self._find_miscoded(pairs, working, range(heading + 2, last + 2))
        coding = f'IF({miscoded}="","",{self.tables.range([_MISCODED])}&{miscoded})'
        problem = f'IF({lacking}="",IF({first}=1,{units},{coding}),{unnamed}&{lacking})'
        self._formula(MANY, 2, 0, problem, "line")
        self._units_above(heading, range(edge + 1, end), edge)
        alarm = self.book.add_format({"bold": True, "font_color": "#A84300"})
        sheet.conditional_format(2, 0, 2, 0, {"type": "no_blanks", "format": alarm})
        for column, name in enumerate(results):
            self._text(MANY, heading, column, name, "heading")
            width = 40 if name == "decision_note" else max(len(name) + 2, 13)
            sheet.set_column(column, column, width)
        sheet.set_column(edge, edge, 1)
        sheet.set_column(edge + 1, end - 1, 16, self.looks["open"])
        identifier = self.study.identifier
        for column, name in enumerate([identifier, *self.names], start=edge + 1):
            self._text(MANY, heading, column, name, "name")
            if column > edge + 1:
                self._entry(sheet, name, heading + 1, last, column)
        fetched = [working.result(self.steps.add(term), _FOR_MANY) for term in results.values()]
        for row in range(heading + 1, last + 1):
            sheet.write_blank(row, edge + 1, None, self.looks["text"])
            self._work(_FOR_MANY, row, f'AND({lacking}="",COUNTA({line(ROW)})>0)', working)
            for column, formula in enumerate(fetched):
                look = "risk" if column < len(self.program.risks) else "line"
                self._formula(MANY, row, column, f'IF($A$3="",{formula},"")', look)
        self._text(MANY, last + 1, 0, "Patients below this row get no result.", "line")
        sheet.freeze_panes(heading + 1, 0)
        sheet.set_landscape()
        sheet.print_area(0, 0, last, edge + len(self.names) + 1)
        sheet.set_selection(heading + 1, edge + 1, heading + 1, edge + 1)

    def _has_only_words(self) -> Expression:
        """Whether a row has words in place of all its numbers, as a row of units does."""
        schema = self.study.schema
        numbers = [
            read
            for name, read in self.program.cells.items()
            if schema[name].kind == "number" and schema[name].blank_as is None
        ]
        words = total(Expression("same", read.code, read.other_code) for read in numbers)
        return (words > 0) * total(read.value.known for read in numbers).equals(0)

    def _pairs(self) -> dict[str, Expression]:
        """For each input with two values: 1 or 2 for those, 3 for a new one, and 0 for none."""
        found = {}
        for name, read in self.program.cells.items():
            input = self.study.schema[name]
            if len(input.levels or input.grades) == 2 and not (input.pooled or input.open):
                if input.levels:
                    place = place_of(read.value, input.levels)
                else:
                    place = place_of_number(read.value, input.grades)
                found[name] = where(read.value.missing, 0, where(place, place, 3))
        return found

    def _find_miscoded(self, pairs: dict[str, Expression], working: Working, rows: range) -> str:
        """Gives the cell that lists the inputs in which a new value stands beside just one of the known two."""
        for column, (name, term) in enumerate(pairs.items(), start=1):
            cell = working.cell(self.steps.add(term))
            cells = ":".join(cell.replace(ROW, str(row)) for row in (rows[0], rows[-1]))
            one, two, new = (f"(COUNTIF({cells},{place})>0)" for place in (1, 2, 3))
            named = self.tables.range([f" “{name}”"])
            before = f"{xl_col_to_name(column - 1)}3"
            self._formula(_FOR_MANY, 2, column, f'{before}&IF({new}*({one}<>{two}),{named},"")')
        return f'({_FOR_MANY}!${xl_col_to_name(len(pairs))}$3&"")'

    def _units_above(self, heading: int, columns: range, edge: int) -> None:
        """Each input's unit and usual range, which follow its heading to wherever that is pasted."""
        hints = [
            ", ".join(filter(None, [self.study.schema[name].unit, offered(self.study, name).usual]))
            for name in self.names
        ]
        places = f"{_FOR_MANY}!$B$1:${xl_col_to_name(len(self.names))}$1"
        for column in columns:
            found = f"INDEX({self.tables.range(hints)},MATCH({column - edge + 1},{places},0))"
            self._formula(MANY, heading - 1, column, f'IFERROR({found}&"","")', "small")
        self.sheets[MANY].set_row(heading - 1, 28)

    def _find_headings(self, headings: str, edge: int) -> str:
        """Notes each input's place among the headings. Gives the cell that lists those not found just once."""

        def folded(cells: str) -> str:
            return f'LOWER(SUBSTITUTE({cells}," ",""))'

        aliases = self.study.schema.aliases
        taken = Counter(map(name_key, [*aliases, *self.names, *map(self.study.label, self.names)]))
        for column, name in enumerate(self.names, start=1):
            own = xl_col_to_name(column)
            earlier = (old for old, new in aliases.items() if new == name)
            label = self.study.label(name)
            spellings = [name, *earlier, *([label] if taken[name_key(label)] == 1 else [])]
            is_it = "+".join(
                f"EXACT({folded(headings)},{folded(self.tables.range([each]))})"
                for each in spellings
            )
            place = f"SUMPRODUCT(({is_it}>0)*(COLUMN({headings})-{edge}))"
            if_once = f"IFERROR(IF(SUMPRODUCT(1*({is_it}>0))=1,{place},0),0)"
            self._formula(_FOR_MANY, 0, column, if_once)
            before = f"{xl_col_to_name(column - 1)}2"
            named = self.tables.range([f" “{name}”"])
            self._formula(_FOR_MANY, 1, column, f'{before}&IF({own}1=0,{named},"")')
        return f'({_FOR_MANY}!${xl_col_to_name(len(self.names))}$2&"")'

    def _about(self) -> None:
        about, sheet = self.about, self.sheets[ABOUT]
        workings = (
            "This workbook has no macros, and sends nothing anywhere. Its formulas are on hidden sheets, which "
            "are locked without a password. Once saved, it holds the patients that you entered."
        )
        sections = {
            "Warnings": about.warnings,
            "Intended patients": about.intended,
            **about.sections,
            "This file": [about.identity, workings],
        }
        lines = [(about.title, "title")]
        for heading, texts in sections.items():
            lines += [(heading, "heading"), *((text, "plain") for text in texts), ("", "plain")]
        sheet.set_column(0, 0, 110)
        sheet.hide_gridlines(2)
        for row, (text, look) in enumerate(lines):
            self._text(ABOUT, row, 0, text, look)
