"""The words for notices about how a file was read."""

from riskcore.sources.dates import FIRST_YEAR_OF_TWO_DIGITS

_MIDDLE = "the training patients' 1st to 99th percentile ({low:number} to {high:number})"

# About cells of one column. These follow its name. {it} is one patient's value, or "a value".
_SAY_THE_MARK = "give the file's decimal mark (--decimal, or “How the file was read” in the app)"
OF_CELLS = {
    "marker": "markers were read as missing",
    "no_value": "words that say there is no value were read as missing",
    "no_answer": "codes that the file labels as no answer were read as missing",
    "declared_missing": "values that the file declares as missing were read as empty cells",
    "error_cells": "the workbook shows an error, which was read as missing",
    "uncomputed_cells": "formulas have no stored result, and were read as missing; "
    "open the workbook in a spreadsheet and save it again",
    "bare_among_percentages": "plain numbers stand among percentages, and were taken as they are, "
    "so 0.15 is not 15%; give the whole column one format",
    "bare_among_durations": "plain numbers stand among durations, and were taken as hours; "
    "give the whole column one format",
    "as_fraction": "percentages were read as fractions, such as 0.15 for 15%, to match the training values",
    "blank": "blank cells were read as “{blank_as}”",
    "merged": "values were given a label, or merged with another",
    "corrected": "values were corrected by the user, or made missing",
    "not_corrected": "a correction in the settings matches no cell of this file",
    "idle_label": "no cell holds “{text}”, so its label or merging changes nothing",
    "idle_blank": "no cell is blank, so what blanks are read as changes nothing",
    "idle_order": "it is not read as dates, so their order changes nothing",
    "implausible": "values lie far from all the others and may be typing errors",
    "mapped": "values were replaced as the mapping says; check that it fits this file",
    "labelled": "codes were replaced by their labels",
    "respelt": "other spellings of a level were merged with it",
    "other_letter": "{it} was taken for yes or no; map it if it means something else",
    "decimal_comma": "a comma was read as the decimal mark",
    "thousands": "thousands separators were removed",
    "limit": "a value beyond a limit keeps its side in comparisons, and is otherwise taken as that limit",
    "unknown_date": "words that say a date is not known were read as missing",
    "in_zone": "times that state no zone were read with the time zone set to “{zone}”",
    "no_date": "placeholders for no date were read as missing",
    "partial_date": "dates have only a month or a year; each counts where all of its days agree",
    "flag": "a laboratory's flag for high or low was removed",
    "unit": "the unit was removed",
    "converted": "values in another unit were converted to {unit}",
    "day_first": "dates were read with the day first",
    "month_first": "dates were read with the month first",
    "short_year": f"two-digit years were read as {FIRST_YEAR_OF_TWO_DIGITS} to {FIRST_YEAR_OF_TWO_DIGITS + 99}",
    "unreadable": "{it} is text among the numbers, and was read as missing",
    "code_or_label": "{it} could be a code or a label, and was read as missing; "
    "say which level it is (--map-level, or “Match values” in the app)",
    "ambiguous_number": f"{{it}} could have a decimal mark or a thousands separator; {_SAY_THE_MARK}",
    "mark_read_both_ways": "a mark that other cells use for decimals was read as a thousands separator, "
    f"so values may be a thousand times too large; {_SAY_THE_MARK}",
    "unreadable_date": "{it} is text among the dates, and was read as missing",
    "ambiguous_date": "{it} could have the day or the month first, and was read as missing",
    "other_date_order": "{it} has its day and month in the other order than usual",
    "other_unit": "{it} is in a unit that cannot be converted to the column's own, and was read as missing",
    "unstated_unit": "{it} has a unit, but the column's own unit is not known; the number was taken as it is",
    "column_unit": "the file gives it in {column_unit}, but training gave no unit; "
    "the numbers were taken as they are, so check that they agree",
    "other_column_unit": "the file gives it in {column_unit}, which cannot be converted to {unit}, "
    "so {it} was read as missing",
    "two_columns": "the file has two columns of this name, and the first was used; to use the other, map “{other}”",
    "old_and_new_name": "the file also has “{name}”, its earlier name, and that was used; remove the wrong one",
    "unknown_level": "{it} was unseen or rare in training, so the models know nothing about it",
    "rare_level": "{it} was unseen or rare in training, and is pooled with the other rare levels",
    "new_grade": "{it} is a grade that was unseen or rare in training",
    "far_outside": f"{{it}} lies far outside {_MIDDLE}; check its unit",
    "outside": f"{{it}} is outside {_MIDDLE}; regressions take the nearest end, "
    "but an equation extrapolates",
    "never_missing": "a value is missing, which the models did not learn from; they assume a typical one",
    "no_name": "column {place} has no name, so it was given this one",
    "repeated_name": "column {place} repeats the name “{name}”, so it was given this one",
    "mapped_column": "it was read from the column “{name}”, as the mapping says",
    "far_code": "{code} lies far from the other values, and may mean “missing”",
    "labelled_code": "{code} is labelled “{label}”, and may mean “missing”",
    "presumed_missing": "{it} seemed to mean “missing” in training, and was read so; nobody has confirmed that",
    "no_value_level": "“{code}” may mean “missing”",
    "blank_or_no": "cells hold “{yes}” or nothing",
    "other_codes": "{labelled} has a label but is not in the file, and {bare} is but has none; "
    "the labels may be for other codes",
    "date_order": "the day or the month could come first; the dates are kept as text until you say which",
    "numbers_or_dates": "these could be dates that were saved as numbers",
    "worded_cells": "{text}",
    "worded_question": "{text}",
}
SENTENCES = {
    "idle_marker": "No cell{where} holds “{text}”, so reading that as missing changes nothing.",
    "marker_list": "No cell{where} holds “{text}”, which was said to mean missing. Some hold a part of it.",
    "idle_dates": "No column is read as dates, so their order or time zone changes nothing.",
    "idle_sheet": "The file is no workbook, so the choice of a sheet changes nothing.",
    "idle_column": "The file has no column “{name}”, so the settings for it change nothing.",
    "encoding": "The text was read as {encoding}; if letters look wrong, name another encoding.",
    "separator": "Columns are separated by {separator}s.",
    "largest_sheet": "The largest of several sheets was read: “{sheet}”.",
    "hidden_sheets": "Hidden sheets were passed over: {sheets:quoted}. To read one, choose it.",
    "hidden_rows": "Hidden or filtered out in the sheet, and read all the same: {count:row}.",
    "failed_rows": "Nothing but errors, or formulas with no stored result, in {count:row}: skipped.",
    "merged_cells": "Merged cells were repeated over their ranges, which filled {count:cell}.",
    "heading_rows": "Headings merged across the table, in {count:row}: skipped.",
    "stray_cells": "Far from the table, starting at {cell}, {count:stray cell}: skipped.",
    "described_row": "Row {row} describes the columns, and was not read as a patient.",
    "described_rows": "Rows {row} to {last} describe the columns, and were not read as patients.",
    "text_above": "The table starts in row {row}; the text above it was skipped.",
    "no_header": "Row {row} looks like a patient, so the columns were numbered.",
    "units_row": "Row {row} was read as units, not as a patient.",
    "lost_in_csv": "A CSV file of the results does not keep the {what} of “{column}”, and could be misread "
    "if it were scored again or entered in the ledger. For that, save the results for Excel (.xlsx).",
    "blank_rows": "{count:blank row} between patients: skipped.",
    "blank_columns": "{columns:blank column}: skipped.",
    "repeated_header": "The header is repeated in {count:row}: skipped.",
    "footer_skipped": "From row {row} on, {count:row} of legend, notes or totals under the table: skipped.",
    "footer_kept": "From row {row} on, {count:row} may be a legend or totals. "
    "Any row may be a patient, so none was skipped.",
}
