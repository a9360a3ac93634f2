"""Made-up tables in the layouts of journals and programs give the right terms, or a refusal with its cause."""

import math

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from riskcore.errors import InputError
from riskcore.models.published.definition import Definition
from riskcore.models.published.model import PublishedModel
from riskcore.models.published.table import equation_of, read_lines
from tests.published.papers import WARD, written

JAMA = """Table 3. Multivariable Model of 30-Day Mortality
Variable\tNo. (%)\tOdds ratio (95% CI)a\tP value
Age, y\t\t\t
  <65\t410 (41)\t1 [Reference]\tNA
  65-74\t350 (35)\t1.52 (1.10-2.09)\t.01
  ≥75\t240 (24)\t2.48 (1.80-3.41)\t<.001
Sex\t\t\t
  Female\t480 (48)\t1 [Reference]\tNA
  Male\t520 (52)\t1.31 (1.02-1.68)b\t.03
Abbreviation: NA, not applicable.
a Adjusted for all variables shown.
b Significant at P < .05."""
LANCET = """\tUnivariable OR (95% CI)\tp value\tMultivariable OR (95% CI)\tp value
Age, years*\t1·14 (1·09–1·18)\t<0·0001\t1·10 (1·03–1·17)\t0·0043
dimer, μg/mL\t\t\t\t
 ≤0·5\t1 (ref)\t..\t1 (ref)\t..
 >0·5 to 1\t1·96 (0·52–7·43)\t0·32\t2·14 (0·21–21·39)\t0·52
 >1\t20·04 (6·52–61·56)\t<0·0001\t18·42 (2·64–128·55)\t0·0033
OR=odds ratio. *Per 1 unit increase."""
GTSUMMARY = """Characteristic\tN\tOR1\t95% CI1\tp-value
age\t183\t1.02\t1.00, 1.04\t0.10
grade\t183\t\t\t0.03
    I\t\t—\t—\t
    II\t\t0.85\t0.39, 1.85\t
    III\t\t1.01\t0.47, 2.16\t
1 OR = Odds Ratio, CI = Confidence Interval"""
OUR_OWN = """Term\tUnadjusted\tAdjusted\tp, adjusted
(age/10)\t1.53 (1.31 to 1.78)\t1.60 (1.37 to 1.88)\t<0.001
grade, overall\t\t\t0.34
grade: 1\t1 (reference)\t1 (reference)\t
grade: 2\t1.58 (1.08 to 2.32)\t1.59 (1.07 to 2.38)\t0.023"""
COXPH = """Call:
coxph(formula = Surv(time, status == 2) ~ log(bili) + I(age^2) +
    edema, data = pbc)

  n= 418, number of events= 161
   (2 observations deleted due to missingness)

               coef exp(coef)  se(coef)      z Pr(>|z|)
log(bili) 9.500e-01 2.586e+00 8.000e-02 11.875  < 2e-16 ***
I(age^2)  4.000e-04 1.000e+00 7.000e-05  5.714 1.10e-08 ***
edema     1.200e+00 3.320e+00 2.600e-01  4.615 3.93e-06 ***
---
Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1

          exp(coef) exp(-coef) lower .95 upper .95
log(bili)     2.586     0.3867     2.210     3.025
I(age^2)      1.000     0.9996     1.000     1.001
edema         3.320     0.3012     1.995     5.527

Concordance= 0.83  (se = 0.019 )
Likelihood ratio test= 200.1  on 3 df,   p=<2e-16
Wald test            = 210.4  on 3 df,   p=<2e-16
Score (logrank) test = 270  on 3 df,   p=<2e-16"""
GLM = """Call:
glm(formula = died ~ age + log2(crp), family = binomial, data = d)

Deviance Residuals:
    Min       1Q   Median       3Q      Max
-1.6268  -0.8662  -0.6388   1.1490   2.0790

Coefficients:
             Estimate Std. Error z value Pr(>|z|)
(Intercept) -3.989979   1.139951  -3.500 0.000465 ***
age          0.020000   0.010000   2.000 0.045500 *
log2(crp)    0.300000   0.100000   3.000 0.002700 **"""
STCOX = """Cox regression with Breslow method for ties
No. of subjects =  48                                   Number of obs =     48
No. of failures =  31
Time at risk    = 744
                                                        LR chi2(2)    =  33.18
Log likelihood = -83.323546                             Prob > chi2   = 0.0000
------------------------------------------------------------------------------
          _t | Haz. ratio   Std. err.      z    P>|z|     [95% conf. interval]
-------------+----------------------------------------------------------------
        drug |   .1048772   .0477017    -4.96   0.000     .0430057    .2557622
         age |   1.120325   .0417711     3.05   0.002     1.041375     1.20526"""
STATSMODELS = """==============================================================================
                 coef    std err          z      P>|z|      [0.025      0.975]
------------------------------------------------------------------------------
const         -4.0000      0.900     -4.444      0.000      -5.764      -2.236
age            0.0300      0.010      3.000      0.003       0.010       0.050"""
TWO_ROWS = """\tUnivariate analysis\t\tMultivariate analysis\t
Variables\tHR (95% CI)\tP\tHR (95% CI)\tP
Age (≥60 vs <60)\t1.8 (1.2–2.7)\t0.004\t1.6 (1.1–2.4)\t0.02
N stage\t\t0.001\t\t0.01
  N0\tRef\t\tRef\t
  N1\t2.2 (1.5–3.2)\t<0.001\t1.9 (1.2–3.0)\t0.006"""
PLOS = """Variables\tCategory\tCOR (95% CI)\tAOR (95% CI)
Residence\tUrban\t1\t1
\tRural\t2.4 (1.6, 3.6)\t1.9 (1.2, 3.0)*
Age\t15–24\t1\t1
\t25–34\t1.2 (0.8, 1.8)\t1.1 (0.7, 1.7)
\t35+\t2.0 (1.2, 3.3)\t1.7 (1.1, 2.6)**
* p < 0.05, ** p < 0.01"""
FINALFIT = """Dependent: died\t\tAlive\tDead\tOR (univariable)\tOR (multivariable)
sex\tFemale\t243 (55.6)\t194 (44.4)\t-\t-
\tMale\t268 (56.1)\t210 (43.9)\t0.98 (0.76-1.27, p=0.889)\t0.95 (0.72-1.25, p=0.7)"""
SJPLOT = """Predictors\tOdds Ratios\tCI\tp
(Intercept)\t0.02\t0.01 – 0.05\t<0.001
age\t1.03\t1.01 – 1.05\t0.004
Observations\t875
R2 Tjur\t0.191"""
MARKDOWN = """| Predictor | Crude HR | Adjusted HR | p |
|---|---|---|---|
| age per 10 years | 1.5 (1.3-1.7) | 1.4 (1.2-1.6) | <0.001 |
| dm (ref: no) | 2.2 (1.5-3.2) | 2.0 (1.3-3.1) | 0.002 |"""
FROM_PDF = """Variable Crude OR (95% CI) P Adjusted OR (95% CI) P
Age 1.05 (1.02–1.08) 0.001 1.03 (1.01–1.05) 0.01
urea > 7 2.50 (1.70–3.68) <0.001 2.10 (1.40–3.15) <0.001"""
WILEY = """Predictor\tβ (SE)\tOR (95% CI)
Intercept\t‐4.21 (0.50)\t
alb\t‑0.08 (0.02)\t0.92 (0.88‐0.96)"""
POINTS = """Risk factor\tPoints
Age 65–74\t1
Age ≥75\t2
Diabetes\t1"""
TREND = """bmi\tHR (95% CI)
bmi <18.5\t1.4 (1.1-1.8)
bmi 18.5-24.9\t1.00 (reference)
bmi 25.0-29.9\t1.1 (0.9-1.3)
bmi ≥30\t1.5 (1.2-1.9)
P for trend\t0.02"""
AGE = "age\t1.03 (1.01-1.05)"
BOTH = "age\t1.05 (1.02-1.08)\t1.03 (1.01-1.05)"
GRADE = "grade = 2\t1.5 (1.1-2.0)\t0.01"


@pytest.mark.parametrize(
    ("scale", "table", "equation"),
    [
        ("ratios", JAMA, "ln(1.52) * ([Age, y] >= 65 and [Age, y] < 75) + ln(2.48) * ([Age, y] >= 75)"
         " + ln(1.31) * (Sex = 'Male')"),
        ("ratios", LANCET, "ln(1.1) * [Age, years] + ln(2.14) * ([dimer, μg/mL] > 0.5 and [dimer, μg/mL] <= 1)"
         " + ln(18.42) * ([dimer, μg/mL] > 1)"),
        ("ratios", GTSUMMARY, "ln(1.02) * age + ln(0.85) * (grade = 'II') + ln(1.01) * (grade = 'III')"),
        ("ratios", OUR_OWN, "ln(1.6) * ((age/10)) + ln(1.59) * (grade = 2)"),
        ("coefficients", COXPH, "0.95 * ln(bili) + 0.0004 * (age^2) + 1.2 * edema"),
        ("coefficients", GLM, "-3.989979 + 0.02 * age + 0.3 * ((ln(crp) / ln(2)))"),
        ("ratios", STCOX, "ln(0.1048772) * drug + ln(1.120325) * age"),
        ("coefficients", STATSMODELS, "-4 + 0.03 * age"),
        ("ratios", TWO_ROWS, "ln(1.6) * (Age ≥ 60) + ln(1.9) * ([N stage] = 'N1')"),
        ("ratios", PLOS, "ln(1.9) * (Residence = 'Rural')"
         " + ln(1.1) * if(Age >= 15, Age >= 25 and Age < 35)"
         " + ln(1.7) * if(Age >= 15, Age >= 35)"),
        ("ratios", FINALFIT, "ln(0.95) * (sex = 'Male')"),
        ("ratios", SJPLOT, "ln(0.02) + ln(1.03) * age"),
        ("ratios", MARKDOWN, "ln(1.4) * (age / 10) + ln(2) * (dm = 'yes')"),
        ("ratios", FROM_PDF, "ln(1.03) * Age + ln(2.1) * (urea > 7)"),
        ("coefficients", WILEY, "-4.21 - 0.08 * alb"),
        ("coefficients", POINTS, "1 * (Age >= 65 and Age < 75) + 2 * (Age >= 75) + 1 * Diabetes"),
        ("ratios", TREND, "ln(1.4) * (bmi < 18.5) + ln(1.1) * (bmi >= 25 and bmi < 30) + ln(1.5) * (bmi >= 30)"),
        *(("ratios", f"Variable\t{heading}\n{BOTH}", "ln(1.03) * age") for heading in (
            "OR (95% CI)\tAOR (95% CI)", "HR\tAHR", "OR\tORadj", "Crude OR\tAdjusted", "cOR\taOR")),
        ("ratios", "Term\tUnivariable OR\tp\tMultivariable\tp\nage\t1.05\t0.01\t1.03\t0.04", "ln(1.03) * age"),
        ("ratios", f"{AGE}\t0.004\ngrade\t\t0.03\n{GRADE}", "ln(1.03) * age + ln(1.5) * (grade = 2)"),
        ("ratios", f"Variable\tMultivariable\tP\ngrade\t\t0.03\n{GRADE}", "ln(1.5) * (grade = 2)"),
        ("ratios", f"OR\tP\ngrade\t\t0.03\n{GRADE}", "ln(1.5) * (grade = 2)"),
        ("ratios", "N = 2\t3.0 (2.0-4.5)\nN = 3\t4", "ln(3) * (N = 2) + ln(4) * (N = 3)"),
        *(("ratios", f"{name}\t0.55", f"ln(0.55) * [{name}]") for name in (
            "No. of failed organs", "Number of events in last year", "Concordance with therapy")),
        ("ratios", "age†\t1.2¹\n† Adjusted for sex", "ln(1.2) * age"),
        ("ratios", OUR_OWN.replace("\t", " "), "ln(1.6) * ((age/10)) + ln(1.59) * (grade = 2)"),
        ("ratios", "Age (y)\n  <65\tRef\n  ≥65\t2", "ln(2) * ([Age (y)] ≥ 65)"),
        ("ratios", "age\n  Under 65\tRef\n  65 and over\t2", "ln(2) * (age >= 65)"),
        ("ratios", "bmi\n  Lean (<30)\tRef\n  Obese (≥30)\t2", "ln(2) * (bmi >= 30)"),
        ("coefficients", "Table salt\t2", "2 * [Table salt]"),
        ("ratios", "statin (ref: yes)\t1.3", "ln(1.3) * (statin = 'no')"),
        ("ratios", "urea (mmol/L), per 5 mmol/l\t1.3", "ln(1.3) * ([urea (mmol/L)] / 5)"),
        ("ratios", "band\n  '<65'\tRef\n  '65-74'\t1.5", "ln(1.5) * (band = '65-74')"),
        ("ratios", "sex\n  F\t1.00\n  M\t1.5 (1.1-2.0)", "ln(1.5) * (sex = 'M')"),
    ],
)  # fmt: skip
def test_a_layout_gives_its_models_terms(scale, table, equation):
    assert equation_of(table, scale) == equation


@pytest.mark.parametrize(
    ("table", "line", "said"),
    [
        ("Variable OR (95% CI) P\ngrade 0.03\ngrade = 2 1.5 (1.1-2.0) 0.01", "grade 0.03", "p-value"),
        (f"Variable\tOR\tP\ngrade\t0.03\n{GRADE}", "grade 0.03", "p-value"),
        (f"{AGE}\t0.004\nurea\t\t0.03", "urea", "p-value"),
        ("Variable\tn\tOR\tP\nage\t1.03 (1.01-1.05)\t0.01", "age", "not under “OR”"),
        ("Term\tOR\tAOR\nage\t1.05 (1.02-1.08)\t—", "age", "not under “AOR”"),
        ("Term\tOR\tAOR\nsex = M\t1.05 (1.02-1.08)\t—", "sex", "not under “AOR”"),
        (f"Term\tOR\tAll\n{BOTH}", "age", "adjusted one"),
        (f"Term\tCrude OR\tAdjusted OR\tAll\n{BOTH}\t1.02 (1.01-1.04)", "age", "adjusted one"),
        (f"Term\tAge-adjusted HR\tMultivariable HR\n{BOTH}", "Term", "one column"),
        (f"Term\tModel 1 OR\tModel 2 OR\n{BOTH}", "Term", "one column"),
        ("Term\tOR\tLower\tUpper\tFinal\tLower\tUpper\nage\t2\t1\t4\t3\t1\t9", "Term", "one column"),
        ("Term\tOR\tFinal model\nage\t1.05\t1.03", "Term", "one column"),
        (f"Term\tOR\tP\ngrade\t0.03\t\n{GRADE}", "grade 0.03", "p-value"),
        (f"{AGE}\nHazard ratios are for a 10-year increase", "Hazard", "are per"),
        ("job\n  None\tRef\n  Hotel and bar\t2", "Hotel", "in quotes"),
        ("age\t0.9\t0.95", "age", "several numbers"),
        (f"{AGE}\nC-statistic\t0.78 (0.74-0.82)", "C-statistic", "about the fit"),
        ("age*\t1.5 (1.2-1.9)\n* For each 10-year increase", "age*", "footnote"),
        ("urea*\t2.0 (1.2-2.9)\n* ln-transformed", "urea*", "footnote"),
        ("urea† (mmol/L)\t2.0", "urea†", "footnote"),
        ("plt\t0.9†\n* p < 0.05; † In thousands", "* p", "footnote"),
        ("Agea\t1.5\na Modelled in decades", "a Modelled", "footnote"),
        ("Variable\tOR for each SD increase\nsbp\t1.2", "Variable", "are per"),
        ("sbp\t1.2\nNote: continuous variables were log-transformed", "Note", "transformed"),
        ("creatinine (mg/dL), per 10 µmol/L\t1.1", "creatinine", "is in mg/dL"),
        ("Age, years (per 6 months)\t1.1", "Age", "is in years"),
        ("creatinine (mg/dL) > 100 µmol/L\t1.1", "creatinine", "is in mg/dL"),
        ("grade (ref: 0)\t2", "grade", "which level"),
        ("Male (ref: male)\t2", "Male", "which level"),
        ("Grade (2/3 vs 1)\t2", "Grade", "one level or several"),
        ("urea\n  <7\tRef\n  7-10\t1.5\n  10-20\t2.5", "7-10", "overlap"),
        ("age\n  <65\tRef\n  65-74\t1.5\n  >75\t2.5", "65-74", "gap"),
        ("age\n  <65\tRef\n  65-74\t1.5\n  Unknown\t2.5", "65-74", "Unknown"),
        ("Laboratory values\n  Creatinine\t1.3 (1.1-1.5)\t0.01\n  Platelets\t1.00\t0.04", "Lab", "no part"),
        ("Comorbidities\n  Diabetes\t1.5\n  Hypertension\t1.00", "Comorbidities", "no part"),
        (COXPH.replace("3.320     0.3", "2.320     0.3"), "edema", "one model"),
    ],
)  # fmt: skip
def test_a_doubt_is_refused_with_its_line_and_cause(table, line, said):
    with pytest.raises(InputError, match=said) as refusal:
        equation_of(table, "ratios")
    assert str(refusal.value).startswith(f"The line “{line}")


def test_the_adjusted_column_is_named():
    assert read_lines(OUR_OWN, "ratios")[0].passed_over.endswith("under “Adjusted”")


def test_a_value_falls_in_one_band_or_has_no_risk():
    equation = equation_of("urea\t\n  <7\tRef\n  7-10\t1.5\n  10.1-20\t2.5", "ratios")
    patients = pd.DataFrame({"urea": [6.9, 7, 10, 10.1, 20, 25]})
    score = PublishedModel.alone(Definition("Bands", "logistic", equation)).value(patients)
    assert np.exp(score) == pytest.approx([1, 1.5, 1.5, 2.5, 2.5, math.nan], nan_ok=True)


def test_a_reference_of_no_holds_however_a_file_codes_it(command):
    labels = {"dm": {1: "Yes", 2: "No"}}
    pyreadstat.write_sav(pd.DataFrame({"dm": [1, 2]}), "d.sav", variable_value_labels=labels)
    pd.DataFrame({"dm": [1, 0]}).to_csv("d.csv", index=False)
    file = written(WARD, equation="", ratios="dm (ref: no)\t3", intercept=0.0001)
    command("define", file, "--out", "m.riskcore")
    for patients in ("d.sav", "d.csv"):
        command("predict", "m.riskcore", patients, "--out", f"{patients}.out.csv")
        risks = pd.read_csv(f"{patients}.out.csv")["risk_published"]
        assert list(risks) == pytest.approx([0.75, 0.5], abs=0.001)
