"""Questions and settled doubts in a terminal, each with the options that answer it."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from riskcore.cli.terminal import remark
from riskcore.errors import InputError
from riskcore.inputs.table import Table
from riskcore.messages.notices import button_of, question_of, worded
from riskcore.sources.bundles import Tables
from riskcore.study.doubts.doubt import Answer, Doubt, Unanswered
from riskcore.study.doubts.review import Review, answered
from riskcore.study.settings import Settings


def flag_of(doubt: Doubt, answer: Answer, own_options: bool = True) -> str:
    """What to add to a command. Only `train` has options of its own; the others take --answer alone."""
    is_own = answer.options and (own_options or not answer.change)
    parts = answer.options if is_own else ("--answer", doubt.typed(answer))
    return " ".join(map(_quoted, parts))


def _any_command_takes(answer: Answer) -> bool:
    return bool(answer.change) or answer.kind == "zone"


def _quoted(text: str) -> str:
    """Double quotes suit every shell, unless the text has a sign that some would still act on."""
    if re.fullmatch(r"[\w.:=+/-]+", text):
        return text
    return "'" + text.replace("'", "'\\''") + "'" if re.search(r'["$`\\!]', text) else f'"{text}"'


def as_json(doubt: Doubt, own_options: bool = True) -> dict[str, object]:
    answers = [
        {"answer": button_of(doubt.found, each), "option": flag_of(doubt, each, own_options)}
        for each in doubt.choices
        if own_options or _any_command_takes(each)
    ]
    asked = {"question": question_of(doubt.found)} if doubt.is_open else {}
    return {"name": doubt.name, **asked, "text": worded(doubt.notice), "answers": answers}


@dataclass
class ReviewedFile:
    """A file that is read again only when an answer changes how it is read."""

    data: bytes
    tables: Tables
    reviewing: Callable[[Table, Settings], Review]
    _read: tuple[object, Table] | None = None

    def table(self, settings: Settings) -> Table:
        how = (settings.column_choices, settings.preparation.further, settings.preparation.tables)
        if self._read is None or self._read[0] != how:
            self._read = (how, settings.table(self.data, self.tables))
        return self._read[1]

    def review(self, settings: Settings) -> Review:
        return self.reviewing(self.table(settings), settings)

    def answered(self, settings: Settings, typed: Sequence[str] | None) -> Settings:
        settings, needless = answered(settings, typed or (), self.review)
        for text in needless:
            remark(f"Note: this file does not raise the question that “{text}” answers.")
        return settings


@contextmanager
def listing_questions(in_json: bool = False, own_options: bool = False) -> Iterator[None]:
    """Lists every open question at once. The error then ends the command as any other does."""
    try:
        yield
    except Unanswered as error:
        for number, doubt in enumerate(error.questions, start=1):
            remark(f"{number}. {question_of(doubt.found)}\n   {worded(doubt.notice)}")
            _list(doubt, own_options, "     ")
            remark("")
        if in_json:
            questions = [as_json(each, own_options) for each in error.questions]
            print(json.dumps({"questions": questions}, indent=2))
        raise InputError(
            f"{error} Add the option of one answer to each, and run it again."
        ) from None


def settled_alone(doubts: Sequence[Doubt]) -> list[Doubt]:
    """The doubts that riskcore settled safely, without asking."""
    return [doubt for doubt in doubts if doubt.taken and not doubt.given]


def tell(doubts: Sequence[Doubt]) -> None:
    """Says what was settled safely, and how to overturn it."""
    for doubt in settled_alone(doubts):
        remark(f"Settled: {worded(doubt.notice)}")
        _list(doubt, True, "    ")


def ways_to_answer(doubt: Doubt, own_options: bool) -> list[str]:
    """Each answer in words, with its option."""
    return [
        f"{button_of(doubt.found, each)}:  {flag_of(doubt, each, own_options)}"
        for each in doubt.choices
        if own_options or _any_command_takes(each)
    ]


def _list(doubt: Doubt, own_options: bool, indent: str) -> None:
    for way in ways_to_answer(doubt, own_options):
        remark(indent + way)
