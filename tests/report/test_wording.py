import re
from pathlib import Path

from riskcore.inputs.marks import UNRELIABLE
from riskcore.notices import Notice
from riskcore.report import wording
from riskcore.report.wording import all_worded, worded
from riskcore.stats.rounding import Rounding
from riskcore.validation.leaks import REMEDIES


def test_every_code_that_the_source_names_has_words():
    source = "".join(
        path.read_text("utf-8")
        for path in Path(wording.__file__).parents[1].rglob("*.py")
        if path.name != "wording.py"
    )
    known = wording._OF_CELLS.keys() | wording._SENTENCES.keys()
    assert set(re.findall(r'Notice\(\s*"(\w+)"', source)) | UNRELIABLE | REMEDIES.keys() <= known
    assert [
        code for code in known if f'"{code}"' not in source and not code.startswith("sample_")
    ] == []


def test_a_small_count_is_hidden_in_any_notice():
    count = Rounding(5).count
    notices = [
        Notice("marker", "hb", count(3)),
        Notice("repeated_patients", "id", count(1)),
        Notice("marker", "hb", count(31)),
    ]
    assert [text[:45] for text in all_worded(notices)] == [
        "“hb”: markers were read as missing (<8 cells)",
        "“id” repeats in <8 rows. If those are the sam",
        "“hb”: markers were read as missing (30 cells)",
    ]


def test_users_text_is_no_template():
    assert worded(Notice("largest_sheet", values={"sheet": "{count:row}"})).endswith(
        "“{count:row}”."
    )
