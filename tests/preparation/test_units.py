"""A test is one however its unit is spelt, and two if its units differ."""

import pandas as pd
import pytest

from riskcore.preparation import results
from riskcore.sources.units import unit_key
from tests.preparation.extracts import prepared, values

# Each line is one unit, and no two lines are the same.
UNITS = """
mg/dL; mg/dl; MG/DL; mg / dL; mg%; milligram per deciliter
mg/L; ug/mL; µg/ml; mcg/mL
g/dL; gm/dl; g%
g/L
ng/mL; ug/L
ng/mL{FEU}
ng/mL{DDU}
mmol/L; millimole per liter
umol/L; µmol/l; μmol/L; micromol/L
mEq/L; meq/l
mmHg; mm Hg; mm[Hg]; mmHg.; Torr
cmH2O; cm H2O; cm[H2O]
kPa
10^9/L; x10^9/L; 10*9/L; ×10⁹/L; 10E9/L; x 10(9)/L; 10**9/l; GI/L; K/uL; 10^3/uL; 10*3/mm3; x10E3/uL; THOU/mcL; /nL
10^12/L; M/uL; m/uL; 10*6/uL; TI/L; MILL/cumm
/uL; cells/uL; #/uL; {cells}/mm3; /mm³; 10^6/L
bpm; /min; 1/min; beats/min; BEATS/MIN; {beats}/min; per minute; breaths/min; insp/min
degC; °C; ℃; ºC; Cel; C; Deg. C; degrees Celsius
degF; °F; [degF]; F
IU/L; U/L; [IU]/L; [iU]/L; Units/L; mIU/mL
mIU/L; uIU/mL; mU/L; m[IU]/L
mL/min/1.73m2; mL/min/1.73 m²; mL/min/{1.73_m2}; ml/min/1.73m^2
mL/min
L/min; lpm
mm/h; mm/hr
m/s
kg/m2; kg/m^2; kg/m²
s; sec; seconds
%; percent
mmol/mol
L/L
kg
lb; lbs; [lb_av]
"""
STEP = {"table": "labs", "key": "id", "time": "at", "name": "test", "value": "value", "until": 9}
STEP |= {"unit": "unit", "summaries": ["mean"]}


def test_units_are_one_only_if_a_result_is_the_same_number_in_both():
    lines = UNITS.strip().splitlines()
    keys = [{unit_key(unit) for unit in line.split("; ")} for line in lines]
    assert [line for line, own in zip(lines, keys, strict=True) if len(own) > 1] == []
    assert len(set.union(*keys)) == len(lines)


@pytest.mark.parametrize(
    ("tests", "units", "means"),
    [
        (["HR", "hr"], ["bpm", "/min"], [70]),
        (["WBC (K/uL)", "WBC (x10(9)/L)"], ["", ""], [70]),
        (["Ca", "Ca"], ["mEq/L", "mmol/L"], [60, 80]),
        (["44H6.", "44h6."], ["", ""], [60, 80]),
    ],
)
def test_results_are_summarised_together_if_they_are_of_one_test(tests, units, means):
    labs = pd.DataFrame({"id": 1, "at": [1, 2], "test": tests, "value": [60, 80], "unit": units})
    table = prepared("id,age\n1,1\n2,5\n", {"records": [STEP]}, labs=labs)
    assert sorted(values(table, name)[0] for name in table.frame.columns[2:]) == means


def test_a_model_keeps_apart_the_spellings_that_it_learnt_as_two_tests():
    tests = results.Tests(["HR (/min)", "HR (bpm)", "T (°C)"])
    names = ["hr (/MIN)", "HR (BPM)", "HR (beats/min)", "T (Cel)"]
    assert [tests.add(name, ("", "")) for name in names] == [0, 1, 0, 2]
    assert tests.find("T (°C)") == 2
