"""Competing events and sampled cohorts, by command and through to the report."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcore import evaluate, load_study
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.formats.settings import settings_to_json
from tests import designs
from tests.report.printed import whole
from tests.simulate import survival

TIMED = ("--outcome", "status", "--event", "relapse", "--time", "years", "--horizon", "1")
CASES = ("--outcome", "group", "--event", "case")
RELAPSE = designs.relapse(400)


@pytest.fixture
def train(command):
    Path("quick.json").write_text('{"format": 2, "folds": 2, "repeats": 1}')

    def run(frame, *flags):
        frame.to_csv("t.csv", index=False)
        return command("train", "t.csv", "--out", "m.riskcore", "--settings", "quick.json", *flags)

    return run


def observed(frame, competing=True):
    y = survival(frame.status == "relapse", frame.years)
    mask = (frame.status == "died") & competing
    weight = frame.get("w")
    return evaluate(y, np.ones(len(frame)), 1, competing=mask, sample_weight=weight).oe_ratio.value


def report(command):
    assert command("report", "m.riskcore", "--out", "r.html").status == 0
    return Path("r.html").read_text("utf-8")


def test_both_estimates_are_read_back_and_reported(train, command):
    ended = train(RELAPSE, *TIMED, "--competing", "DIED")
    right, naive = observed(RELAPSE), observed(RELAPSE, competing=False)
    assert f"the risk is {right:.0%} by 1. Counting the competing event as censoring" in ended.out
    assert f"would give {naive:.0%}" in ended.out and "overstated" not in ended.out + ended.err
    text = report(command)
    assert "cumulative incidence" in text and "overstates" not in text
    everything = repr(whole(study_from_bytes(Path("m.riskcore").read_bytes())))
    assert "Aalen–Johansen curves" in everything and "Kaplan–Meier curves" not in everything


def test_several_values_may_compete(train):
    frame = RELAPSE.assign(
        status=RELAPSE.status.mask((RELAPSE.status == "died") & (RELAPSE.x1 > 0), "graft")
    )
    found = train(frame, *TIMED, "--competing", "died", "--competing", "graft", "--json").json
    assert found["competing_events"] == (RELAPSE.status == "died").sum()
    assert found["observed_risk"] == pytest.approx(observed(RELAPSE))


@pytest.mark.usefixtures("blank_charts")
@pytest.mark.parametrize(
    ("event", "flags", "asks", "stated"),
    [
        ("relapse", (), True, "was not answered"),
        ("relapse", ("--no-competing",), False, "stated that nothing can prevent"),
        ("Dead", (), False, "taken to be death from any cause"),
        ("cancer death", (), True, "was not answered"),
    ],
)
def test_an_unseen_competing_event_is_a_limit_until_it_is_ruled_out(
    train, command, event, flags, asks, stated
):
    frame = RELAPSE.assign(status=np.where(RELAPSE.status == "relapse", event, "alive"))
    ended = train(frame, *TIMED[:3], event, *TIMED[4:], *flags)
    assert ended.out.count("does not show whether something can prevent") == asks
    assert stated in report(command)


def in_two_columns(frame):
    """Those who relapse may die later, and the others are followed for relapse until they die."""
    later = np.where(np.arange(len(frame)) % 2, frame.years + 0.5, np.nan)
    died = np.select(
        [frame.status == "died", frame.status == "relapse"], [frame.years, later], np.nan
    )
    return frame.assign(status=frame.status.replace("died", "well"), death=died)


def as_flag(frame):
    return frame.assign(dead=frame.death.notna() * 1, death=frame.death.fillna(frame.years))


def as_dates(frame):
    start = pd.Timestamp("2015-03-01") + pd.to_timedelta(np.arange(len(frame)), "D")
    death = start + pd.to_timedelta(frame.death * 365.25, "D")
    return frame.assign(entry=start, death=death.dt.round("s"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "flags"),
    [
        (lambda frame: frame, "death"),
        (as_flag, "dead --competing 1 --competing-time death"),
        (lambda frame: as_flag(frame).drop(columns="death"), "dead --competing 1"),
        (as_dates, "death --competing-origin entry --time-unit years"),
    ],
)
def test_a_second_column_gives_what_one_column_does(train, command, shape, flags):
    frame = shape(in_two_columns(RELAPSE))
    found = train(frame, *TIMED, "--competing-column", *flags.split(), "--json").json
    assert found["observed_risk"] == pytest.approx(observed(RELAPSE), abs=1e-4)
    assert load_study("m.riskcore").required_columns == ["x0", "x1", "x2"]
    shape(in_two_columns(new := designs.relapse(500, 3))).to_csv("new.csv", index=False)
    found = command("validate", "m.riskcore", "new.csv", "--json").json
    assert found["observed_risk"] == pytest.approx(observed(new), abs=1e-4)
    Path("quick.json").write_text(settings_to_json(load_study("m.riskcore").settings), "utf-8")
    assert train(frame, "--json").json["observed_risk"] == pytest.approx(
        observed(RELAPSE), abs=1e-4
    )


def test_a_second_column_does_not_make_an_unknown_outcome_no_event(train):
    frame = in_two_columns(RELAPSE)
    frame.loc[frame.index[:60], "status"] = "lost"
    flags = (*TIMED, "--competing-column", "death", "--json")
    assert "First say what “lost” in “status” means" in train(frame, *flags).err
    found = train(frame, *flags, "--unknown", "lost").json
    assert found["observed_risk"] == pytest.approx(observed(RELAPSE[60:]), abs=1e-4)


def test_times_that_disagree_are_counted(train):
    frame = in_two_columns(RELAPSE)
    frame.loc[frame.index[frame.status == "relapse"][:3], "death"] = 0.00001
    frame.loc[RELAPSE.index[RELAPSE.status == "died"][:7], "years"] /= 2
    ended = train(frame, *TIMED, "--competing-column", "death", "--json")
    assert "before the event in 3 rows" in " ".join(ended.json["notes"])
    assert "had ended in 7 rows" in " ".join(ended.json["warnings"])
    assert ended.json["events"] == (RELAPSE.status == "relapse").sum() - 3


def test_cells_that_could_hide_a_competing_event_are_named_or_refused(train, command):
    frame = as_flag(in_two_columns(RELAPSE)).drop(columns="death")
    frame["dead"] = frame.dead.mask(
        (RELAPSE.status == "well").cumsum().le(9) & (RELAPSE.status == "well")
    )
    found = train(
        frame, *TIMED, "--competing-column", "dead", "--competing", 1, "--project", "p", "--json"
    ).json
    assert any("is blank in 9 rows" in each for each in found["warnings"])
    new = as_flag(in_two_columns(later := designs.relapse(200, 1)))
    new.assign(dead=new.dead.map({0: "alive", 1: "deceased"})).to_csv("new.csv", index=False)
    entering = ("monitor", "p", "--patients", "new.csv", "--outcomes", "new.csv")
    for ended in (command(*entering), command("validate", "m.riskcore", "new.csv")):
        assert ended.status == 2 and "--map-level" in ended.err
    mapping = ("--map-level", "dead:alive=0", "--map-level", "dead:deceased=1")
    assert (
        command(*entering, *mapping).status == command("monitor", "p", "--out", "l.csv").status == 0
    )
    assert (
        Path("l.csv").read_text("utf-8").count("Competing event") == (later.status == "died").sum()
    )


def test_a_condition_that_changes_the_mix_asks_whose_prevalence_it_is(train):
    keep = '{"keep": [{"column": "x0", "operator": ">", "value": 1}]}'
    Path("quick.json").write_text(
        f'{{"format": 2, "folds": 2, "repeats": 1, "preparation": {keep}}}', "utf-8"
    )
    frame = designs.matched(600)
    asked = train(frame, *CASES, "--prevalence", 0.05)
    kept = (frame.x0 > 1).groupby(frame.group).mean()
    right = 5 * kept["case"] / (0.05 * kept["case"] + 0.95 * kept["control"])
    assert (
        asked.status == 2 and f"would be {right:.3g}%" in asked.err and "far too" not in asked.err
    )
    for answer, risk in (("of-whole-file", right / 100), ("as-it-is", 0.05)):
        flags = ("--prevalence", 0.05, "--answer", f"prevalence-of-kept={answer}", "--json")
        assert train(frame, *CASES, *flags).json["observed_risk"] == pytest.approx(risk, rel=0.01)


@pytest.mark.parametrize(
    ("weights", "warning"),
    [
        (np.resize([0.1, 1], 400), "chances of being sampled"),
        (np.r_[5000, np.ones(399)], "One patient has 93%"),
    ],
)
def test_doubtful_weights(train, weights, warning):
    asked = train(RELAPSE.assign(w=weights), *TIMED, "--competing", "died", "--weight", "w")
    assert asked.status == 2 and warning in asked.err


def test_chances_of_being_sampled_become_weights(train):
    frame = designs.survey(600)
    flags = ("--competing", "died", "--weight", "w", "--answer", "weights-below-one:w=invert")
    found = train(frame.assign(w=1 / frame.w), *TIMED, *flags, "--json").json
    assert found["observed_risk"] == pytest.approx(observed(frame)) and "w" in found["left_out"]


def test_the_ledger_asks_about_patients_who_seem_sampled(train, command):
    frame = designs.matched(300)
    weighted = frame.assign(w=np.where(frame.group == "case", 1, 19))
    assert train(weighted, *CASES, "--weight", "w", "--project", "p").status == 0
    entering = ("monitor", "p", "--patients", "new.csv", "--outcomes", "new.csv", "--json")
    designs.matched(15, 2, controls=285).to_csv("new.csv", index=False)
    assert "weights" not in " ".join(command(*entering, "--preview").json["notes"])
    designs.matched(300, 1).assign(w=weighted.w).to_csv("new.csv", index=False)
    assert "the ledger takes no weights" in command(*entering).err
    entering += ("--answer", "ledger-ignores-weights:w=not-sampled")
    assert "If they too were sampled" in command(*entering).err
    assert command(*entering, "--answer", "taken-as-unsampled=not-sampled").json["patients"] == 600
    assert "If they too were sampled" in command("update", "p", "--recalibrate", "intercept").out
    assert "If they too were sampled" in command("update", "p", "--retrain", "--json").err


def test_retraining_needs_as_many_patients_as_the_population_would(train):
    def size(frame, *flags):
        assert train(frame, *flags).status == 0
        return load_study("m.riskcore").description.sample_size

    sample = size(designs.matched(100), *CASES, "--prevalence", 0.05)
    population = size(
        designs.matched(100, controls=1900), *CASES, "--answer", "looks-sampled:group=not-sampled"
    )
    assert sample.unsampled == population.needed > 2 * sample.needed
    frame = designs.survey(600).drop(columns="id")
    copies = frame.loc[frame.index.repeat(frame.w)].drop(columns="w")
    sample = size(frame, *TIMED, "--competing", "died", "--weight", "w")
    separate = ("--answer", "many-copies=separate", "--answer", "uneven-copies=separate")
    population = size(copies, *TIMED, "--competing", "died", *separate)
    assert sample.unsampled == population.needed != sample.needed
    assert population.unsampled is None


def test_visits_end_at_the_first_event_of_either_kind(train):
    died = RELAPSE[RELAPSE.status == "died"]
    rows = pd.concat(
        [
            RELAPSE.assign(day=0),
            died.assign(day=died.years, years=died.years + 0.1, status="relapse"),
        ]
    )
    Path("quick.json").write_text(
        '{"format": 2, "folds": 2, "repeats": 1, "preparation": {"visits": {"time": "day", "at": 0.2}}}'
    )
    found = train(rows, *TIMED, "--patient", "id", "--competing", "died", "--json").json
    at_risk = RELAPSE[RELAPSE.years > 0.2]
    assert found["observed_risk"] == pytest.approx(
        observed(at_risk.assign(years=at_risk.years - 0.2))
    )


def test_a_column_that_gives_the_competing_event_away_is_named(train):
    frame = RELAPSE.assign(autopsy=(RELAPSE.status == "died") * 1)
    found = train(frame, *TIMED, "--competing", "died", "--json").json
    assert "“autopsy” gives away who had the competing" in found["doubts"][-1]["text"]
    assert "autopsy" in found["left_out"]


def test_a_case_control_study_describes_its_population(train, command):
    frame = designs.matched(500)
    assert "--prevalence P" in train(frame, *CASES).err
    found = train(frame, *CASES, "--prevalence", 0.05, "--json").json
    assert (found["patients"], found["events"], found["threshold"]) == (1000, 500, 0.05)
    study = load_study("m.riskcore")
    population = designs.matched(500, 1, controls=9500)
    risks = study.predict(population)
    assert risks.filter(like="risk_").mean().tolist() == pytest.approx([0.05] * 3, abs=0.005)
    assert (risks.reason == "close_call").mean() == pytest.approx(
        1 - study.gate.plan.cut.answered, abs=0.04
    )
    assert max(shift.index for shift in study.description.profile.shifts(population)) < 0.05
    assert "weighted to a prevalence of 5%" in report(command)


@pytest.mark.usefixtures("blank_charts")
def test_a_new_file_says_for_itself_how_it_was_sampled(command, matched):
    Path("m.riskcore").write_bytes(study_to_bytes(matched.study))

    def validate(frame, *flags):
        frame.to_csv("new.csv", index=False)
        found = command("validate", "m.riskcore", "new.csv", "--json", *flags).json
        return found["models"]["tops"]["oe_ratio"], " ".join(found["warnings"])

    assert validate(designs.matched(300, 1, controls=5700)) == (pytest.approx(1, abs=0.1), "")
    sample = designs.matched(600, 2)
    sample.to_csv("new.csv", index=False)
    asked = command("validate", "m.riskcore", "new.csv")
    assert asked.status == 2 and "give the prevalence" in asked.err
    as_it_is = ("--answer", "looks-sampled:group=as-it-is")
    assert "If it is a case-control sample" in validate(sample, *as_it_is)[1]
    assert validate(sample, "--prevalence", 0.05) == (pytest.approx(1, abs=0.1), "")
    weights = sample.assign(Stands_for=np.where(sample.group == "case", 1, 19))
    assert validate(weights, "--weight", "stands_for")[0] == pytest.approx(
        validate(sample, "--prevalence", 0.05)[0]
    )
    assert "400 training" not in validate(sample, *as_it_is)[1]
    assert "800 training" in validate(matched.frame, *as_it_is)[1]
    validate(sample, "--prevalence", 0.15, "--recalibrate", "intercept", "--out", "new.riskcore")
    risks = load_study("new.riskcore").predict(designs.matched(1500, 3, controls=8500))
    assert risks.risk_tops.mean() == pytest.approx(0.15, abs=0.01)
    Path("new.riskcore").replace("m.riskcore")
    assert "population of another cohort, whose risk is 15%" in report(command)


def test_weights_in_training_and_in_a_new_file(train, command):
    frame = designs.survey(1500)
    frame.loc[:4, "w"] = 0
    found = train(frame, *TIMED, "--competing", "died", "--weight", "W", "--json").json
    assert (
        found["patients"] == len(frame) - 5 and found["left_out"]["w"] == "is the sampling weight"
    )
    assert found["observed_risk"] == pytest.approx(observed(frame[5:]))
    (new := designs.survey(1500, 1)).to_csv("new.csv", index=False)
    found = command("validate", "m.riskcore", "new.csv", "--json").json
    assert found["weighted"] and found["observed_risk"] == pytest.approx(observed(new))
    assert not command("validate", "m.riskcore", "new.csv", "--weight", "", "--json").json[
        "weighted"
    ]
    new.drop(columns="w").replace("died", "well").to_csv("new.csv", index=False)
    again = ("validate", "m.riskcore", "new.csv", "--json")
    assert command(*again).status == 2
    warnings = " ".join(
        command(*again, "--answer", "looks-sampled:status=as-it-is").json["warnings"]
    )
    assert (
        "these patients are not weighted" in warnings
        and "No patient here has the competing" in warnings
    )


WEIGHTS = RELAPSE.assign(w=2.5)


@pytest.mark.parametrize(
    ("frame", "flags", "message"),
    [
        (RELAPSE, (*TIMED, "--competing", "relapse"), "both the event and a competing event"),
        (RELAPSE, (*TIMED, "--competing", "dead"), "No patient has the competing value “dead”"),
        (RELAPSE, (*TIMED[:4], "--competing", "died"), "needs a follow-up time"),
        (
            RELAPSE.assign(years=RELAPSE.years.mask(RELAPSE.status == "died")),
            (*TIMED, "--competing", "died"),
            "competing event has no follow-up time in",
        ),
        (RELAPSE, (*TIMED, "--competing", "died", "--no-competing"), "not both"),
        (as_flag(in_two_columns(RELAPSE)), (*TIMED, "--competing-column", "dead"), "which value"),
        (as_flag(in_two_columns(RELAPSE)), (*TIMED, "--competing-column", "death"), "which value"),
        (
            as_dates(in_two_columns(RELAPSE)),
            (*TIMED, "--competing-column", "death"),
            "at which date",
        ),
        *((RELAPSE, (*TIMED[:4], "--prevalence", p), "between 0 and 1") for p in (0, 1, 5, -0.1)),
        (RELAPSE, (*TIMED[:4], "--prevalence", "nan"), "not a plain number"),
        (RELAPSE, (*TIMED, "--prevalence", 0.1), "for a yes/no outcome"),
        (WEIGHTS, (*TIMED[:4], "--prevalence", 0.1, "--weight", "w"), "not both"),
        (
            WEIGHTS.assign(w=WEIGHTS.w.mask(WEIGHTS.index < 2, -1)),
            (*TIMED, "--weight", "w"),
            "negative in 2 rows",
        ),
        (
            WEIGHTS.assign(w=WEIGHTS.w.mask(WEIGHTS.index < 1)),
            (*TIMED, "--weight", "w"),
            "missing in 1 row",
        ),
        (RELAPSE, (*TIMED, "--weight", "id"), "does not hold numbers"),
    ],
)
def test_bad_input(train, frame, flags, message):
    ended = train(frame, *flags)
    assert ended.status == 2 and message in ended.err and not Path("m.riskcore").exists()
