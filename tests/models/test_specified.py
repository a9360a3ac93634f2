"""The user's own regression, beside statsmodels, R and simulated truths."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from scipy.special import expit, logit

from riskcore import InputError
from riskcore.formats.records import from_record, to_json
from riskcore.messages.notices import all_worded
from riskcore.models.formulas import work_out
from riskcore.models.sample import Sample
from riskcore.models.specified.fitting import Completed, fit_specified
from riskcore.models.specified.inference import infer
from riskcore.models.specified.kind import SPECIFIED, SpecifiedOptions, check_options
from riskcore.models.specified.terms import join_terms, parse_terms, split_terms
from riskcore.models.training_set import TrainingSet
from riskcore.stats.outcome import outcome_of
from riskcore.stats.sampling import Sampling
from tests.models.test_designs import DESIGNS

FOUR_DIGITS = {"rel": 1e-5}
HORIZON = 8.0


def through_json(part):
    return from_record(type(part), json.loads(to_json(type(part), part)))


def ward(patients=600, seed=0):
    """`died` is a yes/no outcome; `event` and `time` are another, with ties. Patients have three rows."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.normal(65, 10, patients).round(),
            "urea": random.lognormal(2, 0.5, patients).round(1),
            "sodium": random.normal(138, 5, patients).round(1),
            "sex": random.choice(["F", "M"], patients),
            "stage": random.choice(["I", "II", "III"], patients, p=[0.3, 0.45, 0.25]),
            "grade": random.integers(1, 4, patients).astype(float),
            "w": random.choice([1.0, 2.0, 5.0], patients),
            "id": np.arange(patients) // 3,
        }
    )
    score = 0.03 * (frame.age - 65) + 0.7 * (np.log(frame.urea) - 2) + 0.4 * (frame.sex == "M")
    score += 0.01 * (frame.sodium - 138) ** 2 + 0.5 * (frame.stage == "III")
    score += random.normal(0, 0.5, patients)[frame.id]
    death, leaving = random.exponential(14 / np.exp(score)), random.exponential(20, patients)
    return frame.assign(
        died=(random.random(patients) < expit(score - 1)).astype(int),
        event=(death <= leaving).astype(int),
        time=np.ceil(2 * np.minimum(death, leaving)) / 2,
        exact=np.minimum(death, leaving),
    )


def samples_of(frame, time=None, weights=False, clusters=False, horizons=(HORIZON,)):
    sampling = Sampling(frame.w.to_numpy()) if weights else None
    event = (frame.event if time else frame.died).to_numpy() > 0
    outcome = outcome_of(event, frame[time].to_numpy() if time else None, sampling=sampling)
    groups = frame.id.to_numpy() if clusters else None
    return [
        Sample.of(outcome, horizon, groups=groups) for horizon in (horizons if time else [None])
    ]


def fitted(frame, terms, references=None, samples=None, **design):
    samples = samples or samples_of(frame, **design)
    options = SpecifiedOptions(terms, references or {})
    model = fit_specified(TrainingSet(frame, samples), options)
    inference = infer(frame, samples, options, model, 0)
    all_worded(inference.notices)
    return model, inference


def table(inference, which="adjusted"):
    ratios = [getattr(each, which) for each in inference.coefficients]
    return np.array([(r.value, r.low, r.high) for r in ratios], dtype=float)


def theirs(result, positions):
    return np.exp(np.c_[np.asarray(result.params), np.asarray(result.conf_int())])[positions]


def notices(inference):
    return {notice.code: notice.values for notice in inference.notices}


def rcs(x, knots):
    *first, before, last = knots

    def cube(knot):
        return np.maximum(x - knot, 0) ** 3

    pieces = [
        cube(k)
        - cube(before) * (last - k) / (last - before)
        + cube(last) * (before - k) / (last - before)
        for k in first
    ]
    return np.column_stack([x, *(piece / (last - knots[0]) ** 2 for piece in pieces)])


def phreg(frame, columns, time="time", **fit):
    event = frame.event * (frame[time] <= HORIZON)
    return sm.PHReg(frame[time].clip(upper=HORIZON), columns, event, ties="efron").fit(**fit)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a*b*c", "a b c a:b a:c b:c a:b:c"),
        ("a+b:c*d", "a b:c d b:c:d"),
        ("a*b+a*c+b", "a b a:b c a:c"),
        ("(a*b)+a^-1+a/10+(a*1e+3)", "(a*b) a^-1 a/10 (a*1e+3)"),
        ("[a+b:c]+(s='+:(')", "[a+b:c] (s='+:(')"),
        ("spline(min(n,19),-1,1,9):category(g)", "spline(min(n,19),-1,1,9):category(g)"),
        ("((a+b))*c+(a+1)^2", "((a+b)) c ((a+b)):c (a+1)^2"),
        (" ", ""),
    ],
)
def test_terms_are_read_as_in_r(text, expected):
    assert [":".join(each.text for each in term) for term in parse_terms(text)] == expected.split()
    assert parse_terms(join_terms(split_terms(text))) == parse_terms(text)


@pytest.mark.parametrize(
    ("text", "words", "place"),
    [
        ("age - sex", "A minus", 5),
        ("y ~ age", "what follows the ~", 3),
        ("age + log(urea)", "Write ln", 7),
        ("ln(x) + ln( x )", "twice", 9),
        ("a:b + b:a", "twice", 7),
        ("age +", "lacking", 5),
        ("age**2", "x^2", 5),
        ("age*age", "itself", 1),
        ("age*2", "names no column", 5),
        ("(a + b)*c", "share out", 1),
        ("(a + b)^2", "share out", 1),
        ("a/b", "quotient", 2),
        ("a + grade = 3", "condition", 11),
        ("a, b", "Put +", 2),
        ("a + heart rate", "[brackets]", 11),
        ("ln(a + b", "never closed", 3),
        ("ln(spline(x))", "inside it", 4),
        ("factor(x)", "category(x)", 1),
        ("spline(x, 2)", "count of knots", 11),
        ("spline(x, 1, 5)", "count of knots", 11),
        ("spline(x, 3, 2, 1)", "rising", 11),
        ("+".join(f"x{n:02}" for n in range(61)), "limit of 60", 241),
    ],
)
def test_a_mistake_is_named_and_placed(text, words, place):
    with pytest.raises(InputError) as error:
        SpecifiedOptions(text)
    assert words in str(error.value) and f"character {place} of the terms" in str(error.value)


def test_names_match_in_any_case_and_can_be_changed():
    options = SpecifiedOptions("LN(Urea) + Spline(AGE, 3)*Sex + (sex = 'age')", {"SEX": "m"})
    spelt = options.spelt_as(["urea", "age", "sex"])
    assert spelt == SpecifiedOptions("LN(urea) + Spline(age, 3)*sex + (sex = 'age')", {"sex": "m"})
    renamed = spelt.with_names(lambda name: f"{name} 2")
    assert renamed.columns == ("urea 2", "age 2", "sex 2") and renamed.references == {"sex 2": "m"}
    with pytest.raises(InputError, match=r"no predictor “Urea”.*“uraea”.*character 4"):
        check_options(options, ["uraea", "age", "sex"])
    with pytest.raises(InputError, match="no term"):
        check_options(SpecifiedOptions("age", {"sex": "M"}), ["age", "sex"])


TERMS = "age*sex + ln(urea) + spline(sodium) + stage + category(grade)"


def by_hand(frame, knots):
    male = frame.sex == "M"
    levels = [frame.stage == "I", frame.stage == "III", frame.grade == 1, frame.grade == 2]
    columns = [frame.age, male, frame.age * male, np.log(frame.urea), rcs(frame.sodium, knots)]
    return np.column_stack([*columns, *levels]).astype(float)


@pytest.mark.parametrize("time", [None, "time"])
def test_ratios_are_those_of_statsmodels(time):
    frame = ward()
    model, inference = fitted(frame, TERMS, {"stage": "ii", "grade": "3"}, time=time)
    knots = model.blueprint.variables[3].knots
    assert knots == pytest.approx(np.percentile(frame.sodium, [5, 35, 65, 95]), abs=0.7)
    x = by_hand(frame, knots)

    def oracle(columns):
        if time:
            return phreg(frame, columns)
        return sm.Logit(frame.died, sm.add_constant(columns, prepend=False)).fit(disp=0)

    result = oracle(x)
    assert table(inference) == pytest.approx(theirs(result, slice(11)), **FOUR_DIGITS)
    assert [c.adjusted.p for c in inference.coefficients] == pytest.approx(
        np.asarray(result.pvalues)[:11], rel=1e-4
    )
    assert inference.terms[4].joint.p == pytest.approx(
        float(result.wald_test(np.eye(len(result.params))[4:7], scalar=True).pvalue), rel=1e-4
    )
    alone = [
        ([0], [0]),
        ([1], [0]),
        ([0, 1, 2], [2]),
        ([3], [0]),
        ([4, 5, 6], [0, 1, 2]),
        ([7, 8], [0, 1]),
        ([9, 10], [0, 1]),
    ]
    expected = np.vstack([theirs(oracle(x[:, columns]), rows) for columns, rows in alone])
    assert table(inference, "unadjusted") == pytest.approx(expected, **FOUR_DIGITS)
    names = [each.term for each in inference.coefficients]
    assert names[:4] + names[-3:] == [
        "age",
        "sex = M",
        "age:sex = M",
        "ln(urea)",
        "stage = III",
        "grade = 1",
        "grade = 2",
    ]
    assert np.exp(model.equation.coefficients) == pytest.approx(table(inference)[:, 0])
    if not time:
        assert model.predict(frame)[:, 0] == pytest.approx(result.predict(), abs=1e-8)
    (curve,) = inference.curves
    contrast = rcs(np.array(curve.values), knots) - rcs(
        np.array([model.blueprint.variables[3].typical]), knots
    )
    error = np.sqrt(np.diag(contrast @ np.asarray(result.cov_params())[4:7, 4:7] @ contrast.T))
    assert np.log(curve.high) == pytest.approx(
        contrast @ np.asarray(result.params)[4:7] + 1.959964 * error, abs=1e-5
    )


@pytest.mark.parametrize(
    "terms", ["age:stage", "stage:sex", "stage + stage:sex", "age + age:stage", "age*stage*sex"]
)
def test_an_interaction_spans_what_it_does_in_patsy(terms):
    frame = ward()
    model, inference = fitted(frame, terms)
    result = smf.logit(f"died ~ {terms}", frame).fit(disp=0)
    assert len(inference.coefficients) == len(result.params) - 1
    assert model.predict(frame)[:, 0] == pytest.approx(result.predict(), abs=1e-7)


def test_a_cubic_in_a_calendar_year_loses_no_digits():
    frame = ward().assign(year=lambda f: 1950 + f.age)
    model, inference = fitted(frame, "year + year^2 + year^3")
    result = smf.logit("died ~ age + I(age**2) + I(age**3)", frame).fit(disp=0)
    assert model.predict(frame)[:, 0] == pytest.approx(result.predict(), abs=1e-6)
    assert (
        table(inference)[2] == pytest.approx(theirs(result, 3), rel=1e-8) and not inference.notices
    )


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_robust_errors_are_those_of_statsmodels():
    frame = ward()
    x = np.c_[frame.age, frame.sex == "M"].astype(float)
    whole = sm.add_constant(x, prepend=False)
    weighted = sm.GLM(frame.died, whole, sm.families.Binomial(), var_weights=frame.w)
    clusters = {"cov_type": "cluster", "cov_kwds": {"groups": frame.id}}
    for design, result in [
        ({"weights": True}, weighted.fit(cov_type="HC0")),
        ({"clusters": True}, sm.Logit(frame.died, whole).fit(disp=0, **clusters)),
        ({"weights": True, "clusters": True}, weighted.fit(**clusters)),
    ]:
        found = table(fitted(frame, "age + sex", **design)[1])
        assert found == pytest.approx(theirs(result, slice(2)), **FOUR_DIGITS)


@pytest.mark.parametrize(
    ("design", "age", "risk"),
    [
        ({}, (1.0297031, 1.0179105, 1.0416324), 0.40138298),
        ({"weights": True}, (1.0318456, 1.0170271, 1.0468801), 0.36942362),
        ({"clusters": True}, (1.0297031, 1.0175781, 1.0419726), 0.40138298),
        ({"weights": True, "clusters": True}, (1.0318456, 1.0176833, 1.046205), 0.36942362),
    ],
)
def test_cox_is_that_of_r(design, age, risk):
    """From coxph, survfit and cox.zph of survival 3.8. statsmodels has no weights, nor Efron's residuals."""
    frame = ward()
    model, inference = fitted(frame, "age + log10(urea) + stage", time="time", **design)
    assert table(inference)[0] == pytest.approx(age, abs=1e-7)
    assert model.predict(frame)[0, 0] == pytest.approx(risk, abs=1e-7)
    if not design:
        tests = [*(each.proportional for each in inference.terms), inference.proportional]
        expected = [1.565869, 1.2263587, 2.9044291, 5.5952837]
        assert [each.statistic for each in tests] == pytest.approx(expected, abs=1e-6)


def test_ratios_are_cause_specific():
    frame = ward()
    moved = (frame.event == 0) & (frame.id % 2 == 0)
    outcome = outcome_of(frame.event.to_numpy() > 0, frame.time.to_numpy(), moved.to_numpy())
    model, inference = fitted(frame, "age", samples=[Sample.of(outcome, h) for h in (2.0, HORIZON)])
    assert table(inference) == pytest.approx(
        theirs(phreg(frame, frame[["age"]]), [0]), **FOUR_DIGITS
    )
    rival = phreg(frame.assign(event=moved), frame[["age"]])
    assert model.competing.equation.coefficients == pytest.approx(rival.params, **FOUR_DIGITS)


def test_a_prevalence_moves_only_the_intercept():
    frame = ward()
    died = frame.died.to_numpy() > 0
    samples = [Sample.of(outcome_of(died, sampling=Sampling.to_prevalence(died, 0.02)))]
    (moved, sampled), (model, _) = fitted(frame, TERMS, samples=samples), fitted(frame, TERMS)
    assert moved.equation.intercept - model.equation.intercept == pytest.approx(
        logit(0.02) - logit(died.mean())
    )
    assert (
        moved.equation.coefficients == pytest.approx(model.equation.coefficients)
        and not sampled.weighted
    )


@pytest.mark.parametrize("design", DESIGNS)
def test_risks_are_the_true_ones(design):
    frame, outcome, horizon, new, truth = DESIGNS[design](30_000, 0)
    model, _ = fitted(frame, "x0 + x1 + x2", samples=[Sample.of(outcome, horizon)])
    assert np.abs(model.predict(new)[:, 0] - truth).mean() < 0.06 * truth.mean()


def gappy(seed=0, patients=600):
    frame = ward(patients, seed)
    lost = np.random.default_rng(seed + 1).random((3, patients)) < 0.15
    return frame.assign(
        urea=frame.urea.mask(lost[0]),
        stage=frame.stage.mask(lost[1]),
        grade=frame.grade.mask(lost[2]),
    )


def test_imputations_are_pooled_by_rubins_rules():
    frame = gappy()
    terms = "age + ln(urea) + stage"
    model, inference = fitted(frame, terms)
    completed = Completed.of(model.blueprint, frame, samples_of(frame), 0)
    results = [sm.Logit(frame.died, sm.add_constant(x)).fit(disp=0) for x in completed.designs()]
    each, m = np.array([r.params for r in results]), len(results)
    between = (1 + 1 / m) * each.var(axis=0, ddof=1)
    total = np.mean([r.bse**2 for r in results], axis=0) + between
    old, observed = (m - 1) * (total / between) ** 2, 596 / 598 * 595 * (1 - between / total)
    reach = stats.t.ppf(0.975, old * observed / (old + observed)) * np.sqrt(total)
    expected = np.exp(each.mean(axis=0)[:, None] + np.outer(reach, [0, -1, 1]))
    assert table(inference) == pytest.approx(expected[1:], **FOUR_DIGITS)
    complete = smf.logit("died ~ age + np.log(urea) + stage", frame).fit(disp=0)
    assert table(inference, "complete_case") == pytest.approx(
        theirs(complete, [3, 4, 1, 2]), **FOUR_DIGITS
    )
    assert (inference.complete_cases, inference.imputations) == (complete.nobs, m)
    with pytest.raises(ValueError, match="this seed"):
        infer(frame, samples_of(frame), SpecifiedOptions(terms), model, 1)


def missing_at_random(patients, seed, time):
    """Gaps depend on the outcome and on z. The middle level has the largest effect, so its code would mislead."""
    random = np.random.default_rng(seed)
    z = random.normal(size=patients)
    x = 0.5 * z + random.normal(size=patients)
    level = np.argmax(random.gumbel(size=(patients, 3)) + np.outer(z, [0, 0.6, -0.4]), axis=1)
    score = 0.6 * x + 0.5 * z + np.array([0, 0.9, -0.4])[level]
    death = random.exponential(25 / np.exp(score))
    event = death < HORIZON if time else random.random(patients) < expit(score - 1)
    lost = random.random((2, patients)) < expit(-1.8 + event * (0.7 + z))
    frame = pd.DataFrame(
        {"x": x, "z": z, "c": np.array(list("abc"))[level], "died": event, "event": event}
    )
    frame = frame.assign(
        x=frame.x.mask(lost[0]), c=frame.c.mask(lost[1]), time=np.minimum(death, HORIZON)
    )
    return frame, np.array([0.6, 0.5, 0.9, -0.4])


@pytest.mark.slow
@pytest.mark.parametrize("time", [None, "time"])
def test_imputation_removes_the_bias_of_complete_cases(time):
    frame, truth = missing_at_random(20_000, 0, time)
    _, inference = fitted(frame, "x + z + c", time=time)
    assert np.log(table(inference)[:, 0]) == pytest.approx(truth, abs=0.07)
    assert np.log(inference.coefficients[1].complete_case.value) < truth[1] - 0.2


def test_imputation_keeps_an_interaction():
    random = np.random.default_rng(0)
    x, male = random.normal(size=12_000), random.random(12_000) < 0.5
    died = random.random(12_000) < expit(x * np.where(male, 0.7, -0.7))
    frame = pd.DataFrame(
        {"x": np.where(random.random(12_000) < 0.4, np.nan, x), "male": male, "died": died}
    )
    assert fitted(frame, "x*male")[0].equation.coefficients[2] == pytest.approx(1.4, abs=0.12)


def test_imputation_keeps_a_u_shape():
    frame = ward(8000)
    terms = SpecifiedOptions("(sodium - 138)^2 + sodium + age")
    gaps = frame.assign(sodium=frame.sodium.mask(frame.index % 3 == 0))
    whole, imputed = (
        fit_specified(TrainingSet(each, samples_of(each)), terms).equation for each in (frame, gaps)
    )
    assert imputed.coefficients[0] == pytest.approx(whole.coefficients[0], rel=0.15)


def test_a_term_may_ask_whether_a_value_is_missing():
    frame = gappy()
    _, inference = fitted(frame, "missing(urea) + if(missing(urea), 0, urea)")
    result = smf.logit("died ~ I(1.0 * urea.isna()) + urea.fillna(0)", frame).fit(disp=0)
    assert table(inference) == pytest.approx(theirs(result, [1, 2]), **FOUR_DIGITS)
    assert (
        fitted(frame, "missing(urea) + urea")[1].coefficients[0].complete_case.reason == "too_few"
    )


def test_complete_cases_never_change_the_reference():
    frame = ward()
    frame = frame.assign(age=frame.age.mask(frame.stage == "I"))
    found = fitted(frame, "stage + age")[1].coefficients
    assert [each.complete_case.reason for each in found] == ["too_few", "too_few", ""]


@pytest.mark.parametrize("time", [None, "time"])
@pytest.mark.parametrize("gaps", [False, True])
def test_separation_is_named(time, gaps):
    frame = gappy() if gaps else ward()
    spared = frame.index[(frame.died == 0) & (frame.event == 0)][:12]
    frame = frame.assign(unit=np.where(frame.index.isin(spared), "day", np.resize(["a", "b"], 600)))
    frame["unit"] = frame.unit.mask(gaps & (frame.index % 5 == 0) & (frame.unit != "day"))
    model, inference = fitted(frame, "urea + unit", time=time)
    assert notices(inference)["separation"] == {"terms": ("unit = day",)}
    assert [each.adjusted.reason for each in inference.coefficients] == ["", "", "separated"]
    assert inference.coefficients[2].adjusted.value is None
    assert 0.005 < model.predict(frame.loc[spared]).mean() < 0.1
    against_it = fitted(frame, "urea + unit", {"unit": "day"}, time=time)[1]
    assert notices(against_it)["separation"] == {"terms": ("unit = a", "unit = b")}


@pytest.mark.parametrize("time", [None, "exact"])
def test_complete_separation_by_a_number(time):
    frame = ward().assign(marker=lambda f: -f.exact if time else f.died + f.urea / 100)
    model, inference = fitted(frame, "marker + age", time=time)
    assert "marker" in notices(inference)["separation"]["terms"]
    assert np.isfinite(model.predict(frame)).all()


def test_an_outlier_is_no_separation():
    frame = ward()
    frame.loc[frame.died.idxmax(), "urea"] = 1e6
    _, inference = fitted(frame, "urea")
    rest = smf.logit("died ~ urea", frame[frame.urea < 1e6]).fit(disp=0)
    assert table(inference) == pytest.approx(theirs(rest, [1]), **FOUR_DIGITS)


@pytest.mark.parametrize("time", [None, "time"])
@pytest.mark.parametrize("gaps", [False, True])
def test_collinearity_is_named(time, gaps):
    frame = (gappy() if gaps else ward()).assign(total=lambda f: f.age + 2 * f.urea, one=1.0)
    _, inference = fitted(frame, "age + sex + urea + total + one", time=time)
    assert notices(inference)["collinear"] == {"term": "total", "terms": ("age", "urea")}
    assert notices(inference)["term_constant"] == {"terms": ("one",)}
    assert [each.adjusted.reason for each in inference.coefficients[3:]] == [
        "collinear",
        "constant",
    ]
    if not gaps:
        assert table(inference)[:3] == pytest.approx(
            table(fitted(frame, "age + sex + urea", time=time)[1])
        )


def test_variance_inflation_is_named_unless_it_is_by_design():
    frame = ward().assign(twin=lambda f: f.age + np.resize([-1, 1], 600))
    found = notices(fitted(frame, "age + twin")[1])["nearly_collinear"]
    assert found == {
        "terms": ("age", "twin"),
        "inflation": round(1 / (1 - frame.age.corr(frame.twin) ** 2)),
    }
    assert not fitted(frame, "age*sex + age^2 + spline(sodium)")[1].notices
    assert "few_events_a_coefficient" in notices(fitted(frame[:150], TERMS)[1])


def drifting(seed, drift, weights=False, clusters=False):
    """With `drift`, the treated have a Weibull hazard of another shape."""
    random = np.random.default_rng(seed)
    x, treated = random.normal(size=300), random.random(300) < 0.5
    time = (random.exponential(size=300) / np.exp(0.5 * x)) ** np.where(treated, 1 / (1 + drift), 1)
    frame = pd.DataFrame(
        {"x": x, "treated": treated, "time": 5 * time, "event": 1, "id": range(300)}
    )
    frame = frame.assign(w=random.choice([1.0, 5.0], 300))
    frame = pd.concat([frame] * 3, ignore_index=True) if clusters else frame
    return fitted(frame, "x + treated", time="time", weights=weights, clusters=clusters)[1]


@pytest.mark.slow
@pytest.mark.parametrize("design", [{}, {"weights": True}, {"clusters": True}])
def test_the_check_of_proportional_hazards_keeps_its_size(design):
    p = [drifting(seed, 0, **design).proportional.p for seed in range(150)]
    assert np.mean(np.array(p) < 0.05) < 0.1 and stats.kstest(p, "uniform").pvalue > 0.01


def test_the_check_of_proportional_hazards_has_power():
    found = [notices(drifting(seed, 0.8)).get("hazards_not_proportional") for seed in range(20)]
    assert sum(bool(each) and "treated" in each["terms"] for each in found) >= 18


def test_a_value_that_a_term_cannot_take_is_named():
    frame = ward()
    model, _ = fitted(frame, "ln(urea) + stage")
    odd = frame[:3].assign(urea=[0, np.nan, 1e300], stage=["II", None, "IV"])
    with pytest.raises(InputError, match=r"“ln\(urea\)” has no value in 1 row"):
        fitted(pd.concat([frame, odd]), "ln(urea) + stage")
    typical = frame[:1].assign(urea=model.blueprint.stand_ins[0], stage="II")
    assert model.predict(odd)[:, 0] == pytest.approx(
        [*[model.predict(typical)[0, 0]] * 2, 1 - 1e-6]
    )
    assert [(n.code, n.count) for n in model.remarks(odd)] == [
        ("term_undefined", 1),
        ("term_level_unlisted", 1),
    ]
    assert "stage: II" in SPECIFIED.describe(model, SpecifiedOptions("ln(urea) + stage"))
    assert len(all_worded(model.remarks(odd))) == 2 and model.predict(frame[:0]).shape == (0, 1)


@pytest.mark.parametrize(
    ("rare", "counted_as"), [(["secret"] * 4, "II"), (["secret", "secret2"] * 3, "other levels")]
)
def test_a_rare_level_is_pooled_and_never_stored(rare, counted_as):
    frame = ward()
    frame.loc[: len(rare) - 1, "stage"] = rare
    model, inference = fitted(frame, "stage")
    assert notices(inference)["term_levels_pooled"] == {"term": "stage", "value": counted_as}
    assert "secret" not in repr((model, inference))
    with pytest.raises(InputError, match="cannot be the reference"):
        fitted(frame, "stage", {"stage": "secret"})


def test_a_flag_that_few_patients_have_gets_no_coefficient():
    model, inference = fitted(ward().assign(rare=lambda f: 1.0 * (f.index < 4)), "age + rare")
    assert notices(inference) == {"term_constant": {"terms": ("rare",)}}
    assert model.equation.coefficients[1] == 0
    assert inference.coefficients[1].unadjusted.value is None


def test_rows_of_few_patients_are_a_rare_level():
    frame = ward()
    frame.loc[:8, "stage"] = "secret"
    assert "secret" not in repr(fitted(frame, "stage", clusters=True))


def test_a_fold_may_lack_the_reference():
    frame = ward()
    fold = frame[frame.stage != "III"]
    model = fit_specified(
        TrainingSet(fold, samples_of(fold)), SpecifiedOptions("stage*age", {"stage": "III"})
    )
    assert np.isfinite(model.predict(frame)).all()
    with pytest.raises(InputError, match="is a number"):
        fitted(frame, "grade", {"grade": "2"})


def awkward():
    frame = gappy()
    return {
        "nothing varies": (frame.assign(a=1.0, b="same"), "a + b + a:b"),
        "an empty column": (frame.assign(a=np.nan), "spline(a) + age"),
        "an empty column among gaps": (frame.assign(a=np.nan), "a + urea + stage"),
        "one known value": (frame.assign(a=frame.age.where(frame.index == 3)), "a + stage"),
        "every level is rare": (frame.assign(a=frame.index.astype(str)), "a + urea"),
        "more columns than patients": (
            frame[:14].assign(time=np.arange(1.0, 15)),
            "spline(age, 7)*sex + spline(sodium, 7) + urea",
        ),
        "one event": (
            frame.assign(died=frame.index == 0, event=frame.index == frame.time.idxmin()),
            TERMS,
        ),
        "huge and tiny": (
            frame.assign(age=frame.age * 1e100, urea=frame.urea * 1e-100),
            "age + urea",
        ),
        "a spline of few values": (frame, "spline(grade) + spline((age > 60))"),
        "a spline of levels": (frame.assign(a=frame.age.astype(int).astype(str)), "spline(a)"),
        "knots beyond the values": (frame, "spline(age, 200, 300, 400) + age"),
    }


@pytest.mark.parametrize("time", [None, "time"])
@pytest.mark.parametrize("case", awkward())
def test_awkward_cohorts_get_risks_and_can_be_stored(case, time):
    frame, terms = awkward()[case]
    model, inference = fitted(frame, terms, time=time)
    assert ((model.predict(frame) > 0) & (model.predict(frame) < 1)).all()
    assert (through_json(model).predict(frame) == model.predict(frame)).all()
    assert through_json(inference) == inference


def test_a_damaged_model_is_refused():
    model, _ = fitted(ward(), TERMS)
    with pytest.raises(ValueError, match="do not fit"):
        replace(model, equation=replace(model.equation, coefficients=np.zeros(2)))
    with pytest.raises(ValueError, match="baseline"):
        replace(model, learner="cox")


def test_only_the_values_matter():
    frame = gappy()
    before = frame.copy()
    retyped = (
        frame.iloc[:, ::-1]
        .astype({"stage": "category", "age": "Int64", "urea": "Float64"})
        .set_axis([7] * 600)
    )
    (one, _), (other, _) = fitted(frame, TERMS), fitted(retyped, TERMS)
    assert (one.predict(retyped) == other.predict(frame)).all()
    assert one.predict(frame[5:6])[0] == pytest.approx(one.predict(frame)[5])
    pd.testing.assert_frame_equal(frame, before)


def test_the_equation_is_a_formula_that_gives_the_risks():
    frame = ward().rename(columns={"age": "age (y)"})
    frame.loc[:5, "stage"] = list("uvwxyz")
    terms = (
        "[age (y)]^2*sex + ((urea + 1) / (grade + 1)) + spline(sodium - 140):sex + stage + category(grade)"
        " + if(urea > 9, 'it''s high', 'low') + [age (y)]/10"
    )
    model, inference = fitted(frame, terms, time="time", horizons=(4.0, HORIZON))
    formula = " ".join(model.equation.lines(model.blueprint, inference.digits))
    score = work_out(formula, frame, model.blueprint.sources).values.to_numpy()
    risk = 1 - np.exp(-np.exp(model.log_hazards)) ** np.exp(score)[:, None]
    assert risk == pytest.approx(model.predict(frame), abs=1e-5)
