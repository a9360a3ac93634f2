"""A doubt, and its answers. The type of its notice says whether it needs one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from riskcore.errors import InputError
from riskcore.notice_types import Type
from riskcore.notices import Notice
from riskcore.preparation.steps import Derive
from riskcore.study.settings import Settings, Statement
from riskcore.text import counted

Change = Callable[[Settings], Settings]
AS_IT_IS = "as_it_is"  # the answer that what looks wrong is right


@dataclass(frozen=True)
class Answer:
    kind: str  # `report.words_of_doubts` has its words
    change: Change | None = None  # None for what is done anyway, and for what needs a typed value
    options: tuple[str, ...] = ()  # of `train`, where it has its own for this
    value: str = ""  # tells answers of one kind apart

    @property
    def key(self) -> str:
        return self.value or self.kind.replace("_", "-")


@dataclass(frozen=True)
class Doubt:
    found: Notice
    answers: tuple[Answer, ...] = ()  # the cautious one first
    given: str = ""  # the kind of the user's answer

    @property
    def taken(self) -> str:
        """The kind of the answer that holds, if any does."""
        is_settled = self.found.type is Type.SETTLED and self.answers
        return self.given or (self.answers[0].kind if is_settled else "")

    @property
    def is_open(self) -> bool:
        return self.found.type is Type.QUESTION and not self.given

    @property
    def notice(self) -> Notice:
        """What was found, and what is done about it."""
        return self.found.answered(self.taken, bool(self.given)) if self.taken else self.found

    @property
    def choices(self) -> list[Answer]:
        """The answers that would change something."""
        others = (each for each in self.answers if each.kind != self.given)
        return [each for each in others if each.change or each.options]

    @property
    def name(self) -> str:
        """Tells it from a study's other doubts, as in far-code:age:999."""
        found = self.found
        parts = (found.column, *map(found.values.get, ("table", "code", "condition")))
        return ":".join([found.code.replace("_", "-"), *map(str, filter(None, parts))])

    def typed(self, answer: Answer) -> str:
        """An answer as `--answer` takes it."""
        return f"{self.name}={answer.key}"


class Unanswered(InputError):
    def __init__(self, questions: Sequence[Doubt]) -> None:
        self.questions = questions
        count = counted(len(questions), "question")
        super().__init__(f"Nothing was done, because {count} must be answered first.")


def stated(
    found: Notice,
    settings: Settings,
    others: Iterable[Answer] = (),
    kinds: Sequence[str] = (AS_IT_IS,),
    about: str = "",
) -> Doubt:
    """A doubt with answers of these `kinds`, which are kept as statements, after any `others`."""
    if found.type is Type.LIMIT:
        return Doubt(found)
    statements = {kind: Statement(found.code, kind, found.column, about) for kind in kinds}

    def saying(kind: str, first: Change | None = None) -> Change:
        def change(old: Settings) -> Settings:
            kept = tuple(each for each in old.answers if each not in statements.values())
            new = replace(old, answers=kept + tuple(filter(None, [statements.get(kind)])))
            return first(new) if first else new

        return change

    given = next((kind for kind, each in statements.items() if each in settings.answers), "")
    answers = []
    for each in others:
        restates = each.change or (given and not each.options)
        answers.append(replace(each, change=saying(each.kind, each.change)) if restates else each)
    offered = {each.kind for each in answers}
    answers += [Answer(kind, saying(kind)) for kind in kinds if kind not in offered]
    return Doubt(found, tuple(answers), given)


def also_stating(statement: Statement, change: Change) -> Change:
    """Answers in advance the doubt that this change would raise."""
    return lambda old: change(replace(old, answers=(*old.answers, statement)))


def of_question(**parts: Any) -> Change:
    return lambda old: replace(old, question=replace(old.question, **parts))


def of_preparation(**parts: Any) -> Change:
    return lambda old: replace(old, preparation=replace(old.preparation, **parts))


def of_column(name: str, **parts: Any) -> Change:
    return lambda old: replace(old, reading=old.reading.with_column(name, **parts))


def including(*names: str) -> Answer:
    def change(old: Settings) -> Settings:
        return of_question(include=tuple(dict.fromkeys((*old.question.include, *names))))(old)

    options = tuple(part for name in names for part in ("--include", name))
    return Answer("include", change, options if len(names) == 1 else ())


def excluding(name: str) -> Answer:
    def change(old: Settings) -> Settings:
        asked = old.question
        include = tuple(other for other in asked.include if other != name)
        return of_question(exclude=(*asked.exclude, name), include=include)(old)

    return Answer("exclude", change, ("--exclude", name))


def with_formula(step: Derive, **parts: object) -> Change:
    def change(old: Settings) -> Settings:
        derive = (*(each for each in old.preparation.derive if each != step), step)
        return of_question(**parts)(of_preparation(derive=derive)(old))

    return change


def about_share(found: Notice, settings: Settings, share: float) -> str:
    """An answer about a share of the rows holds in a later file, unless the share has grown by half."""
    given = (each.about for each in settings.answers if each.doubt == found.code)
    return next((text for text in given if f"{share / 1.5:.3f}" <= text), f"{share:.3f}")
