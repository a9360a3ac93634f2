"""Tables and equations as papers and programs print them."""

import json

import pytest

from riskcore.editing import published as form
from riskcore.errors import InputError
from riskcore.models.published.equation import score_in
from riskcore.models.published.pasting import number_lines
from riskcore.models.published.table import equation_of, read_lines
from riskcore.preparation.formula import named
from tests.published.papers import WARD, written

R_GLM = """Coefficients:
             Estimate Std. Error z value Pr(>|z|)
(Intercept) -6.000000   0.912000  -6.579 4.74e-11 ***
age          0.050000   0.010100   4.950  < 2e-16 ***
factor(grade)2 -0.400000   0.210000  -1.905   0.0568 .
---
Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1

(Dispersion parameter for binomial family taken to be 1)
    Null deviance: 412.30  on 299  degrees of freedom
AIC: 380.2
Number of Fisher Scoring iterations: 4"""
R_COX = """  n= 228, number of events= 165
         coef exp(coef)  se(coef)      z Pr(>|z|)
age  0.017045  1.017191  0.009223  1.848  0.06459 .
sex -0.513219  0.598566  0.167458 -3.065  0.00218 **"""
STATA = """Logistic regression                                     Number of obs =    189
                                                        LR chi2(3)    =  15.82
Log likelihood = -109.4311                              Pseudo R2     = 0.0674
------------------------------------------------------------------------------
         low | Odds ratio   Std. err.      z    P>|z|     [95% conf. interval]
-------------+----------------------------------------------------------------
         age |   .9657186   .0322573    -1.04   0.296     .9045206    1.031057
             |
        race |
      White  |          1  (base)
      Black  |   2.749483   1.356659     2.05   0.040     1.045318    7.231924
             |
     1.smoke |    3.00582   1.118001     2.96   0.003     1.449982    6.231081
       _cons |    .365111   .3146026    -1.17   0.242     .0674491    1.976395
------------------------------------------------------------------------------
Note: _cons estimates baseline odds."""
SPSS = """Variables in the Equation
\t\tB\tS.E.\tWald\tdf\tSig.\tExp(B)\t95% C.I.for EXP(B)
\t\t\t\t\t\t\t\tLower\tUpper
Step 1a\tage\t,049\t,010\t24,010\t1\t<,001\t1,050\t1,030\t1,071
\turea\t,100\t,020\t25,000\t1\t,000\t1,105\t1,063\t1,149
\tConstant\t-6,000\t,900\t44,444\t1\t,000\t,002
a. Variable(s) entered on step 1: age, urea."""
PDF = """Table 2. Multivariable model (n = 1,200)
Variable β SE OR (95% CI) P value
Age, per 10 years 0.50 0.07 1.65 (1.42–1.91) <0.001
urea > 7 0.90 0.20 2.46 (1.66 to 3.64) 0.002
OR, odds ratio; CI, confidence interval.
*p < 0.05"""
WORD = """Predictor\tn (%)\tAdjusted HR (95% CI)\tp
Smoking\t\t\t
  Never\t120 (40)\t1.00 (reference)\t
  Former\t90 (30)\t1.50 (1.1; 2.0)†\t0.01
age\t\t1.05\tNS"""


@pytest.mark.parametrize(
    ("scale", "table", "equation"),
    [
        ("ratios", "age\t1.05**\nurea\t1.2", "ln(1.05) * age + ln(1.2) * urea"),
        ("ratios", "age 1.05**\nurea 1.2a", "ln(1.05) * age + ln(1.2) * urea"),
        ("ratios", "age\t1.05 per year\nurea\t1.2", "ln(1.05) * age + ln(1.2) * urea"),
        ("ratios", "age 1.65 (1.4-1.9) per 10 years", "ln(1.65) * (age / 10)"),
        ("ratios", "age\t1.65 per 10 years (1.4-1.9)\t<0.001", "ln(1.65) * (age / 10)"),
        ("ratios", "age\tper 10 years\t1.65", "ln(1.65) * (age / 10)"),
        ("ratios", "age  1.65  (per 10 years)", "ln(1.65) * (age / 10)"),
        ("ratios", "age (per 10 years)  1.65  1.42  1.91  0.001", "ln(1.65) * (age / 10)"),
        ("ratios", "Effect\tUnit\tOR\nage\t10.0000\t1.65", "ln(1.65) * (age / 10)"),
        ("ratios", "sex = male\t1.8 (ref: female)", "ln(1.8) * (sex = 'male')"),
        ("ratios", "sex = male (ref: female) 1.8", "ln(1.8) * (sex = 'male')"),
        ("ratios", "sex = M\t1.8\tref: F\n* age 2", "ln(1.8) * (sex = 'M') + ln(2) * age"),
        ("ratios", "male; 1.8; (reference = female)", "ln(1.8) * male"),
        ("ratios", "diabetes (ref: no)\t1.8", "ln(1.8) * (diabetes = 'yes')"),
        ("ratios", "sex (ref: female)\n  male\t1.8", "ln(1.8) * (sex = 'male')"),
        ("ratios", "sex: F\t1 (reference)\nsex: M\t1.8", "ln(1.8) * (sex = 'M')"),
        ("ratios", "sex\tF\tRef.\n\tM\t1.8\nage\t\t1.1", "ln(1.8) * (sex = 'M') + ln(1.1) * age"),
        ("ratios", "Term\tLevel\tOR\ngrade\t1\t—\n\t2\t1.8", "ln(1.8) * (grade = 2)"),
        ("ratios", "age: OR 1.05 (95% CI 1.02-1.08), p=0.01", "ln(1.05) * age"),
        ("ratios", "HR\t1.02\nIL-6\t1.1\nstage 2 0.8", "ln(1.02) * HR + ln(1.1) * [IL-6] + ln(0.8) * [stage 2]"),
        ("ratios", "age,1.05\nreferred,1.2", "ln(1.05) * age + ln(1.2) * referred"),
        ("coefficients", "Term\tFormula\tCoefficient\nIntercept\t1\t-2\nsex = M\t(sex = 'M')\t0.5",
         "-2 + 0.5 * ((sex = 'M'))"),
        ("coefficients", "age ≥ 65 1\nurea > 7 2 points", "1 * (age ≥ 65) + 2 * (urea > 7)"),
        ("coefficients", R_GLM, "-6 + 0.05 * age - 0.4 * (grade = 2)"),
        ("coefficients", R_COX, "0.017045 * age - 0.513219 * sex"),
        ("ratios", R_COX, "ln(1.017191) * age + ln(0.598566) * sex"),
        ("ratios", "  OR  2.5 %  97.5 %\nage 1.05 1.02 1.08", "ln(1.05) * age"),
        ("ratios", STATA,
         "ln(0.9657186) * age + ln(2.749483) * (race = 'Black') + ln(3.00582) * (smoke = 1) + ln(0.365111)"),
        ("coefficients", SPSS, "0.049 * age + 0.1 * urea - 6"),
        ("ratios", SPSS, "ln(1.05) * age + ln(1.105) * urea + ln(0.002)"),
        ("ratios", PDF, "ln(1.65) * (Age / 10) + ln(2.46) * (urea > 7)"),
        ("coefficients", PDF, "0.5 * (Age / 10) + 0.9 * (urea > 7)"),
        ("ratios", WORD, "ln(1.5) * (Smoking = 'Former') + ln(1.05) * age"),
    ],
)  # fmt: skip
def test_every_line_of_a_table_is_accounted_for(scale, table, equation):
    assert equation_of(table, scale) == equation
    lines = read_lines(table, scale)
    assert len(lines) == sum(bool(line.strip()) for line in table.splitlines())
    assert all(bool(line.part) != bool(line.passed_over) for line in lines)


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("age\t1.05 or so\nurea\t1.2", "needs a term|not understood"),
        ("age\tNA\nurea\t1.2", "needs a term|not understood"),
        ("urea\t1.2\nage", "needs a term"),
        ("sex\t1.8 (ref: female)", "which level is compared"),
        ("sex = M\t1.8 (ref)", "marked as a reference"),
        ("smoke(1)\t1.8", "which level"),
        ("age\t1.4 per SD", "for certain"),
        ("age, 10-year increase\t1.4", "for certain"),
        ("age (10 years)\t1.4", "for certain"),
        ("Term\tModel 1\tModel 2\nage\t1.05\t0.9", "one column"),
        ("age\t10 years\t1.4", "not understood"),
        ("Term\tOR per 10 units\nage\t1.4", "are per|needs a term|not understood"),
        ("age*\t1.4\n*per 10 years", "footnote"),
        ("age\t1.07 (1.0–1.1)\t1.05 (1.0–1.1)", "several numbers"),
        ("age\t120\t0.95", "several numbers"),
        ("age\t0.049\t0.01\t1.05", "several numbers"),
        ("age\t1.02–1.08", "needs a term"),
        ("age\t1.05\nAge\t1.04", "same term"),
        ("age\t1.05\nlactate\t1,200", "thousand"),
        ("Demographics\n  age\t1.05", "needs a term"),
        ("age\t1.05\nBaseline survival\t0.9", "no term"),
    ],
)
def test_a_ratio_that_cannot_be_placed_is_refused(table, said):
    with pytest.raises(InputError, match=said):
        equation_of(table, "ratios")


def test_a_first_line_of_risks_is_no_heading():
    assert list(number_lines("Low\t1.5%\n2+\t9%")) == ["Low", "2+"]


def test_define_shows_what_became_of_each_line(command):
    table = ["Term; OR", "age; 1.65** per 10 years", "smoke = N; ref", "smoke = F; 4.48 (ref: N)"]
    file = written(WARD, equation="", ratios=table, intercept=-6)
    found = json.loads(command("define", file, "--out", "m.riskcore", "--json").out)
    assert found["equation"] == "-6 + ln(1.65) * (age / 10) + ln(4.48) * (smoke = 'F')"
    assert [bool(line["term"]) for line in found["lines"]] == [False, True, False, True]
    assert "a reference level" in command("define", file, "--out", "m.riskcore").out


SCORE = "-1.5 + 0.05 * age + (sex = 'F')"


@pytest.mark.parametrize(
    "typed",
    [
        *(f"{left} {SCORE}" for left in ("LP =", "score =", "lp <-", "Risk score =", "z :=")),
        *(f"{left} = {SCORE}" for left in ("logit(p)", "ln(p / (1 - p))", "Log odds of death")),
        f"logit(p) = ln[p/(1−p)] = {SCORE}",
        f"Linear predictor (LP): {SCORE}",
        f"score = {SCORE}\n\nrisk = 1 / (1 + exp(-score))",
        f"“Ward”. Risk = 1 ÷ (1 + exp(−s)), where s is:\n{SCORE}",
    ],
)
def test_a_name_before_the_score_is_no_comparison(typed):
    assert form.bare_definition({"terms": typed}).equation == SCORE


@pytest.mark.parametrize(
    ("kind", "typed"),
    [
        *(("logistic", f"{left} = {SCORE}") for left in ("p", "risk", "odds", "probit(p)", "ln(p)")),
        ("logistic", f"competing score = {SCORE}"),
        ("logistic", f"1 / (1 + exp(-({SCORE})))"),
        ("logistic", f"exp({SCORE}) / (1 + exp({SCORE}))"),
        ("logistic", f"LP == {SCORE}"),
        ("logistic", "-1.5 + 0.05 * age + 2 * grade = 3"),
        ("logistic", "-1.5 + 2 * age > 65"),
        ("logistic", "LP = -4 + 0.03*age + 0.7 * grade = 2 or grade = 3"),
        ("logistic", "LP = -4 + 0.03*age + 0.7 * age > 65 and N > 1"),
        ("logistic", "-4 + 0.7 * (grade = 2) or (grade = 3)"),
        ("points", "2 * (age > 65) and not dm"),
        ("logistic", "-4 + (0.7 × age > 65)"),
        *(("logistic", f"{left} = {SCORE}") for left in ("logit(1-p)", "-logit(p)", "logit(survival)")),
        ("logistic", "ln((1-p)/p) = 4 - 0.03*age"),
        ("logistic", "1/(1+2.718^(4-0.03*age))"),
        ("logistic", "(1 + exp(4 - 0.03*age))^-1"),
        ("logistic", "0.02 * 1.05^age * 2^dm"),
        ("cox", "S5 = 0.9^exp(0.03*age)"),
        ("cox", "100 * (1 - 0.9^(2.718^(0.03*age)))"),
        ("cox", f"logit(p) = {SCORE}"),
        ("cox", f"1 - 0.9 ^ exp({SCORE})"),
        ("cox", f"score = {SCORE}\nrisk = 1 / (1 + exp(-score))"),
        ("cox", f"score = {SCORE}\ncompeting score = {SCORE}"),
    ],
)  # fmt: skip
def test_what_is_not_the_score_is_refused(kind, typed):
    with pytest.raises(InputError, match=r"not the score|one comparison|a product|the kind"):
        score_in(typed, kind)


@pytest.mark.parametrize(
    "typed", ["sex = 'F'", "grade = 3", "(a = b + 1)", "2 * [a: b]", "age > 65"]
)
def test_a_lone_condition_stays_one(typed):
    assert score_in(typed, "points") == typed
    assert named(typed, "new") == ("new", typed)


@pytest.mark.parametrize(
    "typed", ["-4 + 0.5 * exp(-age / 10)", "-4 + 0.7 * (na * 2 > 280 or k > 5)", "2^2 * age^2"]
)
def test_a_score_may_hold_powers_and_conditions(typed):
    assert score_in(f"ln(p / (1 ‐ p)) = {typed}", "logistic") == typed


def test_a_formula_may_start_with_its_columns_name():
    for name in ("", "BMI"):
        assert named("bmi = weight / height^2", name) == (name or "bmi", "weight / height^2")
    assert named("is old = age > 65", "") == ("is old", "age > 65")
    assert named("total == a + b", "adds up") == ("adds up", "total == a + b")
    with pytest.raises(InputError, match="starts with “bmi =”"):
        named("bmi = weight / height^2", "index")
