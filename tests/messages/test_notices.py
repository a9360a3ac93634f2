import re
from pathlib import Path

from riskcore import notice_types
from riskcore.inputs.marks import UNRELIABLE
from riskcore.messages import doubts
from riskcore.messages import notices as wording
from riskcore.messages.notices import all_worded, worded
from riskcore.notice_types import TYPES, Type
from riskcore.notices import Notice
from riskcore.stats.rounding import Rounding

PACKAGE = Path(notice_types.__file__).parent
CODES = wording._OF_CELLS.keys() | wording._SENTENCES.keys()


def sources_that_raise_notices():
    """Leaves out the words and the types, since those name every code."""
    return [
        path.read_text("utf-8")
        for path in PACKAGE.rglob("*.py")
        if path.relative_to(PACKAGE).parts[0] not in ("messages", "notice_types.py")
    ]


def unused(codes):
    """A code is used where it is a string, or where a file makes it as in f"sample_{grade}"."""
    used = set()
    for source in sources_that_raise_notices():
        strings = set(re.findall(r'"(\w+)"', source))
        starts = {"", *re.findall(r'f"(\w+_)\{', source)}
        used |= {start + end for start in starts for end in strings}
    return set(codes) - used


def test_every_code_that_the_source_names_has_words():
    named = re.findall(r'Notice\(\s*"(\w+)"', "".join(sources_that_raise_notices()))
    assert named and {*named, *UNRELIABLE} <= CODES


def test_every_code_that_has_words_is_used():
    assert unused(CODES | {"sample_never_raised"}) == {"sample_never_raised"}


def test_every_notice_has_one_type_and_every_question_its_words():
    assert TYPES.keys() == CODES
    listed = Path(notice_types.__file__).read_text("utf-8").split('_QUESTIONS = """')[1].split()
    assert [code for code in TYPES if listed.count(code) != 1] == []
    questions = {code for code, type in TYPES.items() if type is Type.QUESTION}
    assert questions == doubts.QUESTIONS.keys()


def test_a_small_count_is_hidden_in_any_notice():
    count = Rounding(5).count
    notices = [
        Notice("marker", "hb", count(3)),
        Notice("repeated_patients", "id", count(1)),
        Notice("marker", "hb", count(31)),
    ]
    assert [text[:45] for text in all_worded(notices)] == [
        "“hb”: markers were read as missing (<8 cells)",
        "“id” repeats in <8 rows.",
        "“hb”: markers were read as missing (30 cells)",
    ]


def test_users_text_is_no_template():
    assert worded(Notice("largest_sheet", values={"sheet": "{count:row}"})).endswith(
        "“{count:row}”."
    )
