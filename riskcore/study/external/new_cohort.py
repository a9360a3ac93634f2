"""A new file's outcomes, and the checks that it means what the training file meant."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from riskcore.arrays import Floats, Ints
from riskcore.cohort.cohort import Cohort, check_outcomes, either_way, select_patients
from riskcore.cohort.question import Question, is_unknown
from riskcore.errors import Flag, InputError
from riskcore.inputs.conditions import Condition
from riskcore.inputs.conversion import CellReader
from riskcore.inputs.guessing import with_guessed
from riskcore.inputs.marks import UNRELIABLE, check_values, coded_otherwise
from riskcore.inputs.schema import SAME_UNIT, Input, InputSchema
from riskcore.inputs.table import Table, find_column, has_column, with_converted
from riskcore.inputs.values import as_levels, level_positions
from riskcore.models.published.kind import PUBLISHED
from riskcore.notices import Notice, of_counts
from riskcore.preparation.first_event import DOUBTS
from riskcore.preparation.visits import COUNTED_FROM
from riskcore.scoring.scorer import Scores
from riskcore.sources.normalisation import match_names, name_key
from riskcore.sources.options import ReadOptions
from riskcore.sources.units import in_unit
from riskcore.stats.outcome import Outcome, TimeToEvent
from riskcore.study.doubts import of_new_files
from riskcore.study.external.local_values import check_any_risk, check_levels_named
from riskcore.study.study import Study
from riskcore.text import number_text, quoted

_OTHER_UNIT = 3.0  # times as long; the nearest two units, weeks and months, differ by 4.3
_FAR_OFF = 2.0  # times as many events
_EARLY_SHARE = 0.25  # of the events that are predicted by the horizon, this many may come at once
_TELLING_EVENTS = 10


@dataclass(frozen=True)
class RowChoice:
    """Which of a file's rows a validation takes, and how they were sampled."""

    off: tuple[Condition, ...] = ()
    left_out: bool = False  # takes the rows that fail a condition, in place of those that meet all
    prevalence: float | None = None
    weight: str | None = None  # None takes training's column if the file has it, and "" takes none
    score: str | None = None  # likewise, for an existing score
    answers: tuple[str, ...] = ()  # to this file's questions, as `--answer` takes them
    external: bool = False  # the user's word that the models have learnt from none of them

    def named(self, file_name: str) -> str:
        """The name under which these rows of a file are reported."""
        without = f", without the condition {' or '.join(map(str, self.off))}" if self.off else ""
        return file_name + (", the rows left out" if self.left_out else "") + without


AS_IN_TRAINING = RowChoice()


def has_outcomes(study: Study, table: Table) -> bool:
    """Whether a new file has the outcome, or the columns that it is worked out from."""
    outcome = study.question.outcome
    if outcome in table.frame:
        return bool(table.frame[outcome].notna().any())
    needed = study.settings.preparation.sources([outcome])
    return set(needed) <= set(match_names(list(table.sources), needed))


def with_roles(study: Study, table: Table, names: Iterable[str | None]) -> Table:
    """Reads further columns of a new file, such as dates. They describe a cohort, and change no risk."""
    trained = study.settings.column_choices
    columns = trained.columns
    if table.cells.options.day_first is not None:
        columns = {name: replace(each, day_first=None) for name, each in columns.items()}
    options = ReadOptions(missing=trained.missing, columns=columns, day_first=trained.day_first)
    options = replace(options, time_zone=trained.time_zone)
    return with_guessed(table, options.overridden_by(table.cells.options), [n for n in names if n])


def with_outcomes(study: Study, table: Table, time_unit: str = "") -> Table:
    """Adds the outcome and the follow-up to a new file's table, in the study's levels and unit."""
    question = study.question
    wanted = [name for name in (question.outcome, question.time) if name]
    recipe = study.settings.recipe
    lacking = recipe.preparation.sources(wanted, table.inputs)
    table = recipe.apply(with_roles(study, table, lacking), wanted)
    for name in wanted:
        for source in recipe.preparation.sources([name], table.inputs):
            if source != name and not has_column(table, source):
                raise InputError(
                    f"There is no column “{source}”, which “{name}” is worked out from. "
                    f"Add it, or “{name}” itself."
                )
            find_column(table, source)
    recoded = [
        mark
        for name in table.made_from.get(question.outcome, ())
        if name in study.schema.inputs and name in table.sources
        for mark in check_values(study.schema[name], table.frame[name], table.sources[name])
        if mark.code == "unknown_level"
    ]
    table = replace(table, marks=(*table.marks, *recoded))
    is_worked_out = table.start is not None or question.time in table.made_from
    if time_unit not in ("", SAME_UNIT) and is_worked_out:
        raise InputError(
            f"The model works “{question.time}” out from the file's times, so those must be in its unit "
            f"({question.time_unit or 'as in training'}). Convert them yourself."
        )
    of_the_time = {mark.code for mark in table.marks if mark.input.name == question.time}
    if time_unit == SAME_UNIT and "other_column_unit" in of_the_time:  # the file has its own word
        time_unit = study.schema[str(question.time)].unit
    if time_unit not in ("", SAME_UNIT) and question.time in table.sources:
        time = table.inputs[question.time]
        if in_unit(1, time_unit, time.unit) is None:
            raise InputError(
                f"Follow-up in “{time_unit}” cannot be converted to the model's unit ({time.unit or 'not stated'}). "
                f"Convert “{time.name}” yourself, and give the unit as “{SAME_UNIT}”."
            )
        column = replace(table.sources[time.name], unit=time_unit)
        mapped = table.mapping.levels_of(column)
        reader = CellReader(time, column, mapped, table.cells.options.decimal)
        table = with_converted(table, [(time, *reader.convert())])
    check_outcomes(table, question)
    # What is left in the outcome's column and is not one of its values can only be a total.
    input = study.schema[question.outcome]
    if input.open:  # then every value but the events means no event
        values = table.frame[input.name].mask(table.cells.in_footer)
        input = replace(input, levels=tuple({*input.levels, *as_levels(values)[1]}))
        return table.with_values([(input, values, [])])
    positions = level_positions(table.frame[question.outcome], input.levels)
    is_known = (positions < len(input.levels)) & ~is_unknown(table, question)
    outcome = pd.Categorical.from_codes(np.where(is_known, positions, -1), pd.Index(input.levels))
    return table.with_values([(input, pd.Series(outcome), [])])


def outcome_notices(study: Study, table: Table, rows: Ints | None = None) -> list[Notice]:
    """Says where a mapping, a unit or a thousands separator changed the outcome or the follow-up."""
    question, name = study.question, study.question.outcome
    restarted = question.time and table.start is not None and table.start.any()
    said = []
    if restarted and COUNTED_FROM not in table.sources:
        said.append(Notice("follow_up_restarted", question.time))
    said += [each for each in table.cells.notices if each.code in DOUBTS]
    if study.schema[name].open:
        ends = (*question.events, *question.competing)
        others = tuple(each for each in as_levels(table.frame[name])[1] if each not in ends)
        if len(others) > 1:
            code = "several_censored" if question.time else "several_non_events"
            said.append(Notice(code, name, values={"values": others[:8]}))
    return said + [
        mark.notice(count=count)
        for mark in table.marks
        if mark.code in ("mapped", "converted", "column_unit", "thousands")
        and (count := len((mark if rows is None else mark.among(rows)).rows))
        and mark.input.name in (name, question.time)
    ]


def check_time_unit(
    study: Study, outcome: Outcome, risk: Floats, awaited: Callable[[], Floats] | None = None
) -> None:
    """Refuses follow-up that is far longer or shorter than in training, if the events say so too.

    A longer study alone is no fault: its risk at the horizon is still about what was predicted. A ledger's
    early outcomes are short and mostly events, so they are set against the risks of all who are `awaited`.
    """
    question = study.question
    if not (isinstance(outcome, TimeToEvent) and question.time and len(outcome)):
        return
    usual = study.schema[question.time].usual
    longest = usual[1] if usual else max(question.horizons)
    reach = float(np.quantile(outcome.time, 0.95))
    until = min(question.horizons[0], reach)
    expected = np.nansum(outcome.share * risk) * until / question.horizons[0]
    observed = len(outcome) * outcome.risk(until, np.ones(len(outcome)))
    longer = reach > _OTHER_UNIT * longest and expected > _FAR_OFF * observed
    shorter = _OTHER_UNIT * reach < longest and observed > _FAR_OFF * expected
    if not max(observed, expected) >= _TELLING_EVENTS:
        return
    if shorter and awaited:
        share = max(until / question.horizons[0], _EARLY_SHARE)
        shorter = outcome.event.sum() > _FAR_OFF * share * np.nansum(awaited())
    if longer or shorter:
        remedy = "Say which unit this file uses"
        if not study.schema[question.time].unit:
            remedy = (
                "The model was trained with no unit of time, so convert the column yourself, or state "
                "the unit and train again. Then give this file's unit"
            )
        raise InputError(
            f"The follow-up “{question.time}” seems to be in another unit. It runs to about {number_text(reach, 2)} "
            f"here, but {'training ran to about' if usual else 'the horizon is'} "
            f"{question.span(longest)}, and there are far "
            f"{'fewer' if longer else 'more'} events by then than predicted. {remedy}",
            Flag("--time-unit"),
            f", or “{SAME_UNIT}” if it is the model's.",
        )


def new_cohort(
    study: Study, scores: Scores, time_unit: str = "", selection: RowChoice = AS_IN_TRAINING
) -> Cohort:
    """Finds the scored patients who have an outcome, and refuses a file that the models misread."""
    question = study.question
    table = with_outcomes(study, scores.table, time_unit)
    table = with_roles(study, table, (question.patient, *question.subgroups))
    asked = study.question_for(table.frame)
    table, weight = _with_weights(study, table, selection)
    table, score = _with_score(study, table, selection.score)
    asked = replace(asked, score=score, prevalence=selection.prevalence, weight=weight)
    asked.check()
    cohort = replace(_selected(table, asked, selection), predictors=tuple(scores.values.columns))
    # Beyond a condition, its own column is bound to hold values that training did not see.
    beyond = {name_key(c.column) for c, rows in table.outside.items() if rows[cohort.rows].any()}
    used = set().union(*(model.inputs for model in study.models.values()))
    used = study.scorer.with_sources(used)
    for mark in scores.marks:
        if mark.code == "code_or_label" and mark.input.name in used:
            raise either_way(mark)
    for name in sorted(n for n in used if n in table.frame and name_key(n) not in beyond):
        _check_recognised(study.schema[name], scores, cohort.rows)
    if not study.training:
        cohort = _with_a_risk(study, cohort, scores)
    risk = scores.risks[study.chosen][cohort.rows, 0]
    if not time_unit:
        check_time_unit(study, cohort.outcome, risk)
    answered = of_new_files.confirmed(study, cohort, risk, selection.answers)
    return replace(cohort, losses=(*cohort.losses, *(each.notice for each in answered)))


def _with_a_risk(study: Study, cohort: Cohort, scores: Scores) -> Cohort:
    """Leaves out, and counts, the patients to whom a published model alone gives no risk."""
    check_levels_named(study.model(PUBLISHED), cohort.frame, "Map its values", Flag("--map-level"))
    question = cohort.question
    if study.schema[question.outcome].open and not cohort.outcome.event.any():
        raise InputError(
            f"No patient has {quoted(question.events, ' or ')} in “{question.outcome}”, which holds "
            f"{quoted(text[:40] for text in cohort.censored_values[:8])}. Map its values",
            Flag("--map-level"),
            ".",
        )
    risk = scores.risks[study.chosen][cohort.rows, 0]
    check_any_risk(risk)
    scored = ~np.isnan(risk)
    steps = of_counts({"lacks_input": (~scored).sum(), "analysed": scored.sum()})
    return replace(cohort.take(scored), flow=(*cohort.flow[:-1], *steps))


def own_score(study: Study, table: Table) -> str | None:
    """Training's existing score, if this file has it or what it is worked out from."""
    return _if_present(study, table, study.question.score)


def _with_score(study: Study, table: Table, name: str | None) -> tuple[Table, str | None]:
    table, found = _with_column(study, table, own_score(study, table) if name is None else name)
    if found in (study.question.outcome, study.question.time) and found:
        raise InputError(f"“{found}” is the outcome or its time, and no existing score.")
    if found and table.frame[found].dtype.kind != "f" and table.frame[found].notna().any():
        if name is None:
            return table, None
        raise InputError(f"“{found}” does not hold numbers, so it cannot be an existing score.")
    return table, found


def own_weight(study: Study, table: Table) -> str | None:
    """Training's column of sampling weights, if this file has it or what it is worked out from."""
    return _if_present(study, table, study.question.weight)


def _if_present(study: Study, table: Table, column: str | None) -> str | None:
    needed = study.settings.preparation.sources(filter(None, [column]), table.sources)
    return column if all(has_column(table, name) for name in needed) else None


def _with_weights(study: Study, table: Table, selection: RowChoice) -> tuple[Table, str | None]:
    name = selection.weight
    if name is None and selection.prevalence is None:
        name = own_weight(study, table)
    return _with_column(study, table, name)


def _with_column(study: Study, table: Table, name: str | None) -> tuple[Table, str | None]:
    if not name:
        return table, None
    recipe = study.settings.recipe
    table = with_roles(study, table, recipe.preparation.sources([name], table.sources))
    table = table if has_column(table, name) else recipe.apply(table, [name])
    return table, find_column(table, name)


def _selected(table: Table, question: Question, selection: RowChoice) -> Cohort:
    applied = {each: rows for each, rows in table.outside.items() if each not in selection.off}
    failing = np.logical_or.reduce([np.zeros(len(table.frame), dtype=bool), *applied.values()])
    if not selection.left_out:
        if failing.all():
            raise InputError(
                f"No patient in this file meets the training conditions ({'; '.join(map(str, applied))}). "
                "To validate on them all the same, switch the condition off",
                Flag("--ignore-condition"),
                ".",
            )
        return select_patients(replace(table, outside=applied), question)
    if not failing.any():
        raise InputError("The conditions leave no row of this file out.")
    outcome = table.frame[question.outcome].where(failing)
    frame = table.frame.assign(**{question.outcome: outcome})
    cohort = select_patients(replace(table, frame=frame, outside={}), question)
    inside = int((~np.logical_or.reduce([failing, *table.gone.values()])).sum())
    read, *rest = cohort.flow
    rest = [replace(s, count=s.count - inside) if s.code == "no_outcome" else s for s in rest]
    flow = (read, Notice("meets_conditions", count=inside), *rest)
    return replace(cohort, flow=tuple(step for step in flow if step.count))


def _check_recognised(input: Input, scores: Scores, rows: Ints) -> None:
    """Refuses a column whose values are mostly doubtful or, if rare levels were pooled, all unknown."""
    values = scores.table.frame[input.name]
    own = [mark for mark in scores.marks if mark.input.name == input.name]
    if any(mark.code == "mapped" and coded_otherwise(mark, values) for mark in own):
        raise InputError(
            f"The mapping joins two values of “{input.name}”, and leaves one of the model's with no "
            "patient. Map all of its values",
            Flag("--map-level"),
            ".",
        )
    marks = [mark for mark in own if mark.code in (*UNRELIABLE, "rare_level")]
    doubted = np.isin(rows, np.concatenate([[], *(mark.rows for mark in marks)]))
    filled = int((doubted | values.notna().to_numpy()[rows]).sum())
    tolerated = filled - 1 if input.pooled and input.levels else filled / 2
    recoded = any(coded_otherwise(mark, values) for mark in marks)
    if len(input.grades) > 2 and scores.census.miscoded(InputSchema({input.name: input})):
        raise InputError(
            f"“{input.name}” seems to be coded otherwise: in training it held "
            f"{', '.join(map(number_text, input.grades))}. Map all of its values",
            Flag("--map-level"),
            ".",
        )
    if recoded or (doubted.any() and doubted.sum() > tolerated):
        usual = f"{' to '.join(map(number_text, input.usual or ()))} {input.unit}".strip()
        held = quoted(input.levels[:8]) or usual or "numbers"
        examples = quoted(text[:40] for text in marks[0].summary().examples)
        such_as = f", such as {examples}" if examples else ""
        holds, remedy = "In training it held", ", correct its unit, or leave its cells empty."
        if input.untrained:
            holds, remedy = "It should hold", ", or correct its unit."
        raise InputError(
            f"The models cannot be validated on this file: they do not recognise {doubted.sum():,} of "
            f"the {filled:,} values of “{input.name}”{such_as}. {holds} {held}. Map its values",
            Flag("--map-level"),
            remedy,
        )
