"""A study's deciding model, from the cells to the decision, as terms. It follows `Scorer.score`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from scipy import special

from riskcore.errors import InputError
from riskcore.exports.calculator.cells import Read, read_cell
from riskcore.exports.calculator.notes import GAP, NoteRule, filled, of_input, paragraph
from riskcore.expressions.formulas import UNREAD_PART, meets, work_out
from riskcore.expressions.language import (
    Expression,
    fixed,
    greatest,
    joined,
    pick,
    place_of,
    slot,
    total,
    where,
)
from riskcore.expressions.quantities import Quantity, leaves_open
from riskcore.inputs.levels import Levels
from riskcore.inputs.marks import NOTEWORTHY, UNRELIABLE
from riskcore.messages.notices import REASONS
from riskcore.models import calculator
from riskcore.models.registry import MODELS
from riskcore.notices import Notice
from riskcore.preparation.steps import Derive
from riskcore.report.blocks import in_people
from riskcore.report.content.patient import compared_with, decided
from riskcore.report.disclosure import for_printing
from riskcore.report.explanation import explain
from riskcore.sources.normalisation import name_key
from riskcore.study.evidence.influence import by_influence
from riskcore.study.study import Study

# A patient at the very edge of the close calls is decided, however the last digit of a logarithm falls.
_SAME_CONFIDENCE = 1e-12
_ANOTHER = "Let another model decide (on Results, or as “chosen” in a settings file)"


def why_not(study: Study) -> str:
    """Says why the deciding model cannot be handed out, if so."""
    if study.deciding.calculator is None:
        return f"No calculator can be made of {study.deciding.in_a_sentence}. {_ANOTHER}."
    return explain(study).why_no_calculator(_ANOTHER)


@dataclass(frozen=True)
class Program:
    study: Study
    paused: bool = False
    reads_limits: bool = True  # a workbook refers <10, and is the smaller for it

    def __post_init__(self) -> None:
        if refusal := why_not(self.study):
            raise InputError(refusal)

    @cached_property
    def used(self) -> list[str]:
        """The deciding model's predictors, the most influential first."""
        inputs = self.study.models[self.study.chosen].inputs
        return [name for name in by_influence(self.study) if name in inputs]

    @cached_property
    def _spelt(self) -> dict[str, str]:
        return {name_key(each): each for each in self.study.schema.inputs}

    def sources(self, name: str) -> list[str]:
        """The columns of a file that go into a column, as the schema spells them."""
        found = self.study.settings.preparation.sources([name])
        return list(dict.fromkeys(self._spelt.get(name_key(each), each) for each in found))

    @cached_property
    def cells(self) -> dict[str, Read]:
        """The columns that a calculator asks for."""
        names = dict.fromkeys(source for name in self.used for source in self.sources(name))
        names |= dict.fromkeys(self.study.scorer.bounding)
        return {name: read_cell(self.study.schema[name], self.reads_limits) for name in names}

    @cached_property
    def _columns(self) -> dict[str, tuple[Quantity, dict[str, Expression]]]:
        """By `name_key`, all that is asked for or can be worked out from it, and what marks it."""
        schema = self.study.schema
        found: dict[str, tuple[Quantity, dict[str, Expression]]] = {
            name_key(name): (read.quantity(schema[name]), {}) for name, read in self.cells.items()
        }
        for step in self.study.settings.preparation.makers():
            if isinstance(step, Derive) and found.keys() >= set(map(name_key, step.needs)):
                made, marked = work_out(step.formula, lambda name: found[name_key(name)][0])
                input = replace(made.input, name=step.name)
                passed_on = [found[name_key(name)][1].get("unsettled") for name in step.needs]
                if opened := [e for e in (marked.get("unsettled"), *passed_on) if e is not None]:
                    marked["unsettled"] = greatest(opened) * made.term.missing
                found[name_key(step.name)] = replace(made, input=input), marked
        return found

    @cached_property
    def predictors(self) -> dict[str, Quantity]:
        """Those that are used, and any other that the same columns give."""
        return {
            name: replace(found[0], term=slot(f"predictor {name}", found[0].term))
            for name in self.study.scorer.predictors
            if (found := self._columns.get(name_key(name)))
        }

    @cached_property
    def _calculators(self) -> dict[str, calculator.Calculator[Any]]:
        return {
            key: translate(model, self.predictors)
            for key, model in self.study.models.items()
            if (translate := MODELS[key].calculator)
        }

    @property
    def model(self) -> calculator.Calculator[Any]:
        return self._calculators[self.study.chosen]

    @cached_property
    def competing(self) -> Expression | None:
        """The risk of a competing event by the first horizon."""
        for each in self._calculators.values():
            if (share := each.competing_share()) is not None:
                return share * (1 - self.risks[0])
        return None

    @cached_property
    def terms(self) -> list[tuple[str, Expression]]:
        """An equation, term by term."""
        return self.model.terms()

    @cached_property
    def points(self) -> list[tuple[str, Expression]]:
        """A points score, item by item."""
        return self.model.points(self.study.phrasing)

    @cached_property
    def risks(self) -> list[Expression]:
        study = self.study
        risks = self.model.risks()
        if steps := study.recalibration.get(study.chosen):
            return calculator.recalibrated(risks, steps, study.question.axis)
        return risks

    @cached_property
    def notes(self) -> list[NoteRule]:
        """In the scorer's order."""
        of_inputs = sorted(self._of_inputs(), key=lambda note: not note.refers)
        return [*self._unscored(), *self._mostly_empty(), *of_inputs, *self._of_the_cohort()]

    def _unsettled(self) -> dict[str, list[Expression]]:
        """By column, whether a limit in it leaves a condition or a comparison of the model's open."""
        found = defaultdict(list)
        for name, when in self.model.unsettled():
            found[name_key(name)].append(when)
        for condition in self.study.scorer.limits:
            column = self._columns.get(key := name_key(condition.column))
            if column and (is_open := leaves_open(condition, column[0])) is not None:
                found[key].append(is_open)
        return found

    def _of_inputs(self) -> Iterator[NoteRule]:
        unsettled = self._unsettled()
        scorer = self.study.scorer
        checked = (
            n for n in scorer.with_sources(set(self.predictors)) if name_key(n) in self._columns
        )
        relied_on = scorer.with_sources(set(self.used)).union(self.cells)
        for name in sorted({*self.cells, *checked}):
            column, marked = self._columns[name_key(name)]
            read = self.cells.get(name)
            if opened := unsettled.get(name_key(name)):
                marked = marked | {"unsettled": greatest([*opened, marked.get("unsettled", 0)])}
            value = self.predictors.get(name, column).term
            value = value if read is None or read.side is None else read.value  # the limit itself
            for note in of_input(self.study.schema[name], value, read, marked):
                code = note.notice.code
                doubts = code in UNRELIABLE or code == UNREAD_PART
                is_told = doubts or code in NOTEWORTHY
                if doubts or name in self.predictors or code in (read.codes if read else marked):
                    yield replace(note, refers=doubts and name in relied_on, in_a_file=is_told)
        # A formula on the way to a predictor may be no input, but this doubt must not be lost.
        for step in self.study.settings.preparation.leading_to(self.used):
            marked = self._columns[name_key(step.makes[0])][1]
            if UNREAD_PART in marked and step.makes[0] not in self.study.schema.inputs:
                yield NoteRule(Notice(UNREAD_PART, step.makes[0]), marked[UNREAD_PART], refers=True)

    def _mostly_empty(self) -> Iterator[NoteRule]:
        telling = [name for name in self.used if self.study.schema[name].blank_as is None]
        empty = total(self.predictors[name].term.missing for name in telling)
        notice = Notice("mostly_empty", values={"empty": GAP, "inputs": len(telling)})
        yield NoteRule(notice, empty > len(telling) / 2, (empty,), refers=True)

    def _unscored(self) -> Iterator[NoteRule]:
        if not self.study.deciding.is_given:
            return
        key = self.study.chosen
        names, lacking = [], fixed(0)
        for name in sorted(self.used):
            missing = self.predictors[name].term.missing
            names.append(where(missing, joined([where(lacking, "” and “", ""), name]), ""))
            lacking = lacking + missing
        none = self.risks[0].missing
        notice = Notice("row_lacks_input", values={"model": key, "names": (GAP,)})
        yield NoteRule(notice, none * (lacking > 0), (joined(names),), refers=True)
        notice = Notice("row_undefined", values={"model": key})
        yield NoteRule(notice, none * lacking.equals(0), refers=True)

    def _of_the_cohort(self) -> Iterator[NoteRule]:
        for condition in self.study.scorer.limits:
            if found := self._columns.get(name_key(condition.column)):
                values = {"condition": str(condition)}
                notice = Notice("row_outside_cohort", condition.column, values={**values})
                input = found[0].input
                if isinstance(condition.value, str) and input.kind != "date":
                    level = Levels(input.levels, input.codes).find(condition.value)
                    condition = replace(condition, value=level or condition.value)
                met, is_open = meets(condition, found[0]), leaves_open(condition, found[0])
                met = met if is_open is None else where(is_open, int(condition.or_missing), met)
                yield NoteRule(notice, 1 - met, refers=True)
        for notice, when in self.model.remarks():
            yield NoteRule(notice, when, in_a_file=False)

    @cached_property
    def reason(self) -> Expression:
        plan = self.study.gate.plan
        stopped = "not_approved" if not plan.approved else ("model_paused" if self.paused else "")
        distance = calculator.logit(self.risks[0]) - float(special.logit(plan.threshold))
        passes = Expression("abs", distance) >= plan.cut.confidence - _SAME_CONFIDENCE
        doubts = [self.risks[0].missing, *(note.when for note in self.notes if note.refers)]
        return where(greatest(doubts), "check_input", stopped or where(passes, "", "close_call"))

    @cached_property
    def decision(self) -> Expression:
        side = where(self.risks[0] >= self.study.gate.plan.threshold, "flag", "no_flag")
        return where(Expression("same", self.reason, ""), side, "refer")

    @cached_property
    def results(self) -> dict[str, Expression]:
        """The columns that `predict` adds for the deciding model."""
        study = self.study
        names = (f"risk_{study.chosen}{suffix}" for suffix in study.suffixes)
        return {
            **dict(zip(names, self.risks, strict=True)),
            "decision": self.decision,
            "reason": self.reason,
            "decision_note": paragraph([note.said() for note in self.notes if note.in_a_file]),
        }

    @cached_property
    def decision_in_words(self) -> Expression:
        cases = [("flag", ""), ("no_flag", ""), *(("refer", reason) for reason in REASONS)]
        place = place_of(joined([self.decision, self.reason]), list(map("".join, cases)))
        return pick(["", *(decided(self.study, *case) for case in cases)], place)

    @cached_property
    def sentence(self) -> Expression:
        """The risk as so many in 100, or in 1,000 where it or the cohort's rate is low."""
        study, risk = self.study, self.risks[0]
        outcome = study.question.describe(study.question.axis[0])
        rates = for_printing(study).rates[:1]

        def out_of(whole: int) -> Expression:
            overall = in_people(1 / whole, *rates)[1:]
            beside = "".join(f" In {compared_with(study)} it was {each}." for each in overall)
            count = nearest(risk * whole)
            most = where(count.equals(whole), f"more than {whole - 1}", count)
            text = f"Risk of {outcome}: {GAP} in {whole:,} patients like this.{beside}"
            return filled(text, [where(count, most, "fewer than 1")])

        is_rare = fixed(1) if min([1, *rates]) < 0.0095 else risk < 0.0095
        none = f"No risk of {outcome} can be given."
        return where(risk.missing, none, where(is_rare, out_of(1000), out_of(100)))


def nearest(number: Expression) -> Expression:
    """Rounds as Python does, so a half goes to the even number."""
    above = Expression("floor", number + 0.5)
    return above - (above - number).equals(0.5) * (above - 2 * Expression("floor", above / 2))
