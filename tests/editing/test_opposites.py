"""An edit and its opposite give the settings back, and make nothing a predictor."""

import random
from dataclasses import replace

import pytest

from riskcore import InputError
from riskcore.cli.options import CompetingOptions, QuestionOptions
from riskcore.cli.settings import settings_of, with_competing, with_question
from riskcore.cohort.question import Question
from riskcore.editing import columns, competing, forms, levels, preparation, question
from riskcore.editing.edit import NeedsConfirming, checked, problem_with, with_preparation
from riskcore.editing.file_replacement import carry_over
from riskcore.formats.settings import settings_to_json
from riskcore.preparation.steps import Derive, FollowUp
from riskcore.preparation.visits import Visits
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload
from tests.editing import opposites
from tests.editing.desk import Desk
from tests.editing.opposites import GROUPS, HOMES, PAIRS, TIMED, YES_NO, State, clinic
from tests.preparation.extracts import files_of
from tests.simulate import as_csv


@pytest.fixture
def start(workspace):
    desk = Desk(workspace, as_csv(clinic()), Settings())
    desk.editor.change_tables("Added", lambda _: files_of({"Homes": HOMES}))
    file = desk.project.file(desk.project.info().data)
    return lambda asked: State(file, Settings(question=asked))


def chosen(state):
    """Leaves out the two records of what the user has seen, which rightly outlast an opposite."""
    lists = ("exclude", "include", "events", "competing", "no_events", "unknown")
    asked = replace(state.asked, **{part: frozenset(getattr(state.asked, part)) for part in lists})
    asked = replace(asked, earlier_outcomes=())
    keep = tuple(map(str, state.settings.preparation.keep))  # a category's 1 is its "1"
    settings = with_preparation(state.settings, keep=keep)
    settings = replace(settings, edited_after_results=False, set_aside=())
    return vars(settings) | vars(asked) | {"question": None}


def walk(state, seed, pairs):
    """Tries each pair in turn, with or without another edit in between. Some of the edits then stay."""
    pick = (chance := random.Random(seed)).choice
    tried = set()
    for pair in chance.sample(pairs, len(pairs)):
        related = {each for group in GROUPS if pair in group for each in group}
        other = pick([None, opposites.name, pick(PAIRS), pick(PAIRS)])
        if not (made := pair(state, pick)):
            continue
        edit, opposite = made
        try:
            edited = between = state.after(edit(state))
            expected = state
            if other and other not in related and (also := other(state, pick)):
                between, expected = (each.after(also[0](each)) for each in (edited, state))
        except InputError:
            continue
        back = between.after(opposite(between))
        where = (pair.__name__, other and other.__name__)
        assert chosen(back) == chosen(expected), where
        assert back.predictors <= expected.predictors, where
        assert back.asked.earlier_outcomes or back.predictors == expected.predictors, where
        tried.add(pair)
        new = pick([back, back, between])
        if new.asked.is_complete and not problem_with(new.settings, new.file):
            state = new
    return tried


def test_every_edit_and_its_opposite_give_the_settings_back(start):
    left = PAIRS
    for seed in range(12):
        tried = walk(start([replace(TIMED, patient="MRN"), YES_NO][seed % 2]), seed, left)
        left = [pair for pair in left if pair not in tried]
    assert left == []


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12, 16))
def test_so_they_do_after_many_other_edits(start, seed):
    assert len(walk(start([YES_NO, TIMED][seed % 2]), seed, PAIRS * 4)) > len(PAIRS) / 2


def outcomes(state):
    """The columns that tell of a relapse or of the second event, among the predictors."""
    return state.predictors & {"status", "days", "second", "second_at", "twice"}


def made(state, pair, *choices):
    picks = iter(choices)
    edit, opposite = pair(state, lambda options: options[next(picks)])
    return state.after(edit(state)), opposite


def with_twice(state, column="second_at"):
    return state.after(preparation.add_formulas([Derive("twice", f"{column} * 2")]))


@pytest.mark.parametrize(
    "leave",
    [
        lambda _: competing.NO_SECOND_COLUMN,
        lambda _: competing.set_preventable(False),
        lambda _: preparation.remove_formula("First event"),
        lambda now: now.role("grade", "outcome"),
        lambda now: now.role(None, "time"),
        lambda now: question.follow_up_from(now.table, FollowUp("start", "end")),
    ],
)
@pytest.mark.parametrize("included", [(), ("second",)])
def test_no_way_of_leaving_a_second_column_makes_it_a_predictor(start, leave, included):
    state = with_twice(start(replace(TIMED, include=included)))
    assert outcomes(state) == {"second", "second_at", "twice"}
    second = competing.SecondColumn("second", ("1",), "second_at")
    state = state.after(competing.from_second_column(state.table, state.settings, second))
    assert outcomes(state) == outcomes(state.after(leave(state))) == set()


def test_a_column_that_was_held_back_can_be_included_again(start):
    state, stop = made(with_twice(start(TIMED)), opposites.second_column, 0)
    state = state.after(stop(state))
    assert not {"second", "second_at", "twice"} & set(state.file.cohort(state.settings).predictors)
    assert outcomes(state.after(state.role("second_at", "predictor"))) == {"second_at", "twice"}


def test_columns_that_were_excluded_beforehand_leave_no_trace(start):
    before = start(replace(TIMED, exclude=("second", "second_at")))
    for pair, choice in [
        ("second_column", 0),
        ("composite", 0),
        ("follow_up", 0),
        ("follow_up", 1),
    ]:
        state, opposite = made(before, getattr(opposites, pair), choice)
        assert state.after(opposite(state)).settings == before.settings


def test_what_is_worked_out_from_an_earlier_outcome_stays_out(start):
    state = with_twice(start(TIMED), "days")
    assert "twice" not in state.after(state.role("stay (months)", "time")).predictors
    state = start(YES_NO).after(preparation.add_formulas([Derive("twice", "days(start, end) * 2")]))
    state, remove = made(state, opposites.follow_up, 0)
    assert "twice" not in state.predictors | state.after(remove(state)).predictors


def test_a_part_that_is_taken_out_of_an_outcome_stays_out(start):
    state, _ = made(start(YES_NO), opposites.composite, 1)
    state = state.after(
        preparation.change_formula("Either", Derive("Either", "status = 'relapse'"))
    )
    assert "second" not in state.predictors


def test_removing_a_composite_says_which_question_returns(start):
    state, remove = made(start(TIMED), opposites.composite, 0)
    with pytest.raises(NeedsConfirming, match="would again be “a relapse within 200 days"):
        checked(remove(state), state.settings, state.file)


@pytest.mark.parametrize(
    ("kind", "read_as"), [(None, "number"), ("number", "number"), ("category", "category")]
)
def test_labels_leave_the_kind_as_it_was_chosen(start, kind, read_as):
    before = start(YES_NO).after(columns.set_kind("grade", kind))
    state, remove = made(before, opposites.all_labels, 0)
    assert state.table.inputs["grade"].levels == ("Word", "2", "3")
    with pytest.raises(InputError, match="Remove them in the Values step"):
        state.after(columns.set_kind("grade", "number"))
    state = state.after(remove(state))
    assert (state.settings, state.table.inputs["grade"].kind) == (before.settings, read_as)


def test_a_source_is_out_while_a_formula_stands_in_its_place(start):
    before = start(YES_NO)
    state = before.after(preparation.add_formulas(forms.split(["high", "low"], "bp", "/"), ["bp"]))
    assert state.file.cohort(state.settings).left_out["bp"] == "excluded"
    assert "bp" in state.after(state.role("bp", "predictor")).predictors
    state = state.after(preparation.change_formula("low", Derive("dia", "part(bp, '/', 2) + 0")))
    state = state.after(preparation.remove_formula("high"))
    assert "bp" not in state.predictors
    assert state.after(preparation.remove_formula("dia")).settings == before.settings


def test_the_patient_identifier_outlasts_taking_one_row_each(start):
    state = start(YES_NO).after(preparation.set_visits(Visits(at="first"), "MRN"))
    assert state.after(preparation.set_visits(None)).asked == replace(YES_NO, patient="MRN")


def test_a_command_overrules_a_replacement_and_holds_back_a_second_column(start):
    state, _ = made(start(TIMED), opposites.second_column, 0)
    settings = state.after(
        preparation.add_formulas([forms.groups("band", "age", [65])], ["age"])
    ).settings
    upload = Upload("clinic.csv", as_csv(clinic()))
    settings = with_question(settings, QuestionOptions(include=["age"]), upload)
    settings = with_competing(settings, CompetingOptions(no_competing=True), upload)
    predictors = set(state.file.cohort(settings).predictors)
    assert predictors & {"age", "band", "second", "second_at"} == {"age", "band"}


def test_a_replaced_column_stays_out_when_a_command_reads_the_saved_settings(start, tmp_path):
    state = start(YES_NO).after(
        preparation.add_formulas([forms.groups("band", "age", [65])], ["age"])
    )
    (tmp_path / "settings.json").write_text(settings_to_json(state.settings), encoding="utf-8")
    read = settings_of(tmp_path / "settings.json", ReadOptions())
    assert set(state.file.cohort(read).predictors) & {"age", "band"} == {"band"}
    assert read == state.settings


def test_an_identifier_that_was_renamed_in_its_role_is_no_predictor_without_it(start):
    state = start(replace(YES_NO, patient="MRN"))
    state = state.after(columns.rename(state.table, "MRN", "Code"))
    assert state.after(state.role(None, "patient")).roles["Code"] == "excluded"


def test_an_overruled_check_stays_overruled_after_a_turn_among_the_excluded(start):
    before = start(replace(YES_NO, include=("age",)))
    state = before.after(before.role("age", "excluded"))
    assert "age" not in state.file.cohort(state.settings).predictors
    assert state.after(state.role("age", "predictor")).settings == before.settings


def test_an_outcome_that_is_set_aside_follows_labels_and_is_forgotten_with_other_codes(start):
    state = start(Question("second", ("0",), "recovery"))
    state = state.after(state.role("status", "outcome"))
    labelled = state.after(levels.label_value(state.table, "second", "0", "Well"))
    asked = labelled.after(labelled.role("second", "outcome")).asked
    assert (asked.events, asked.event_name) == (("Well",), "recovery")
    recoded = as_csv(clinic().assign(second=lambda frame: frame["second"] - 1))
    found = carry_over(state.settings, as_csv(clinic()), recoded, ReadOptions())
    assert (len(state.settings.set_aside), found.settings.set_aside) == (1, ())
