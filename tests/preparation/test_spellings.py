"""One extract, written in any zone, precision, spelling and format, gives one cohort."""

import io
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from riskcore.cohort.cohort import build_cohort
from riskcore.inputs.table import find_column
from riskcore.study.doubts.review import review_reading
from tests.preparation.extracts import files_of, settings_of

PATIENTS = 60
PLACES = ("Australia/Sydney", "America/New_York", "Asia/Kolkata", "Europe/Berlin")
WINDOW = {"key": "id", "time": "at", "origin": "admitted"}
RESULTS = {"table": "labs", "name": "test", "value": "value", "unit": "unit", "until": 24}
GROUPS = {"Heart failure": ["I50*", "428*"], "Metabolic": ["E88*"]}
PREPARATION = {
    "records": [WINDOW | RESULTS | {"summaries": ["last", "count"]}],
    "codes": [WINDOW | {"table": "dx", "code": "icd", "groups": GROUPS, "until": 0}],
    "follow_up": {"start": "admitted", "end": "died", "last_contact": "seen"},
    "derive": [
        {"name": "older", "formula": "years(born, admitted) >= 65"},
        {"name": "raised", "formula": "[CRP (mg/L)_last] >= 10"},
    ],
    "keep": [{"column": "admitted", "operator": "<=", "value": "2023-10-01"}],
}
QUESTION = {"outcome": "Had the event", "events": ["Yes"], "time": "Follow-up (days)"}
QUESTION |= {"time_unit": "days", "horizons": [30]}
CODES = {"I50.9": 10, "428.0": 9, "E88.09": 10, "E888.9": 9, "J44.9": 10}


def happened(random, zone):
    """What happened to each patient, in instants. Many stays take in a change of the clocks."""
    patients = []
    for _ in range(PATIENTS):
        day = random.choice(["2023-03-11", "2023-03-25", "2023-04-01", "2023-06-15", "2023-09-30"])
        minutes = timedelta(minutes=int(random.integers(3000)))
        admitted = datetime.fromisoformat(day).replace(tzinfo=UTC) + minutes
        local = admitted.astimezone(zone).date()
        born = date(2023 - random.choice([40, 65, 80]), local.month, local.day)
        hours = np.sort(random.choice(np.arange(-3, 40, 0.5), 5, replace=False))
        ends = admitted + timedelta(hours=float(random.choice([0.1, 5, 200, 2000])))
        patients.append(
            {
                "admitted": admitted,
                "born": born + timedelta(int(random.integers(-1, 2))),
                "ends": ends,
                "died": random.random() < 0.5,
                "labs": [(hour, int(random.integers(1, 25))) for hour in hours],
                "dx": {
                    days: random.choice(list(CODES), 2, replace=False)
                    for days in (-int(random.integers(400, 3000)), 400)
                },
            }
        )
    return patients


def by_hand(patients, zone):
    rows = []
    for each in patients:
        day, born = each["admitted"].astimezone(zone).date(), each["born"]
        results = [value for hour, value in each["labs"] if hour <= 24]
        history = {code for days, codes in each["dx"].items() if days < 0 for code in codes}
        if day <= date(2023, 10, 1):
            rows.append(
                {
                    "older": (day.year - 65, day.month, day.day)
                    >= (born.year, born.month, born.day),
                    "raised": results[-1] >= 10 if results else np.nan,
                    "CRP (mg/L)_count": len(results),
                    "Heart failure": bool(history & {"I50.9", "428.0"}),
                    "Metabolic": "E88.09" in history,
                    "event": each["died"],
                    "days": (each["ends"] - each["admitted"]) / timedelta(1),
                }
            )
    return pd.DataFrame(rows).astype(float)


class Writer:
    """Writes each column in a way of its own."""

    def __init__(self, random, zone):
        self.random, self.zone = random, zone
        self.format = self.pick("csv", "parquet", "xlsx")

    def pick(self, *ways):
        return ways[self.random.integers(len(ways))]

    def times(self, instants):
        zone = self.pick(self.zone, UTC, ZoneInfo(self.pick(*PLACES)), None)
        shown = [each.astimezone(zone or self.zone) for each in instants]
        # A clock alone cannot tell apart the two hours that it shows twice.
        is_repeated = any(each.utcoffset() != each.replace(fold=1).utcoffset() for each in shown)
        if zone is None and not is_repeated:
            shown = [each.replace(tzinfo=None) for each in shown]
        if self.format == "parquet" or (self.format == "xlsx" and not shown[0].tzinfo):
            return shown
        form = self.pick("%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S.%f", "%d %b %Y %I:%M %p")
        ending = self.pick("Z", " UTC", "+00") if zone is UTC else self.pick("%z", " %z")
        return [each.strftime(form + ending * bool(each.tzinfo)) for each in shown]

    def dates(self, days, partly=False):
        forms = ["%Y-%m-%d", "%d%b%Y", "%Y-%m-%d 00:00:00"]
        if partly:
            return [day.strftime(self.pick(*forms, "%Y-%m", "%Y", "UN-%b-%Y")) for day in days]
        form = self.pick(*forms)
        return [day.strftime(form) for day in days]

    def ends(self, instants):
        days = [each.astimezone(self.zone).date() for each in instants]
        return self.pick(self.times(instants), self.dates(days))

    def file(self, frame):
        buffer = io.BytesIO()
        getattr(frame, "to_excel" if self.format == "xlsx" else f"to_{self.format}")(
            buffer, index=False
        )
        return buffer.getvalue()

    def stays(self, patients):
        frame = pd.DataFrame(patients)[["died"]]
        died = pd.Series(self.ends([each["ends"] for each in patients]))
        none = self.pick(None, "9999-12-31", "1900-01-01") if died.dtype == "str" else None
        frame["died"] = died.where(frame["died"], none)
        frame["admitted"] = self.times([each["admitted"] for each in patients])
        frame["seen"] = self.ends([each["ends"] for each in patients])
        frame["born"] = self.dates([each["born"] for each in patients])
        return self.file(frame.assign(id=range(PATIENTS)))

    def labs(self, patients):
        limit = self.pick(0, 5, 10)
        rows = [
            (
                number,
                each["admitted"] + timedelta(hours=hour),
                f"<{limit}" if value < limit else str(value),
            )
            for number, each in enumerate(patients)
            for hour, value in each["labs"]
        ]
        numbers, instants, values = zip(*rows, strict=True)
        units = self.random.choice(["mg/L", "mg/L", "mg/l", "mg / L"], len(rows))
        frame = {"id": numbers, "at": self.times(instants), "value": values, "unit": units}
        return self.file(pd.DataFrame(frame).assign(test="CRP"))

    def diagnoses(self, patients):
        joiner = self.pick(None, ", ", ";", "|")
        rows = []
        for number, each in enumerate(patients):
            for days, codes in each["dx"].items():
                day = each["admitted"].date() + timedelta(days)
                cells = [(code.replace(".", ""), CODES[code]) for code in codes]
                rows += [
                    (number, day, *c) for c in ([(joiner.join(codes), 0)] if joiner else cells)
                ]
        frame = pd.DataFrame(rows, columns=["id", "at", "icd", "icd_version"])
        frame["at"] = self.dates(frame["at"], partly=True)
        return self.file(frame.drop(columns="icd_version") if joiner else frame)


@pytest.mark.parametrize("seed", range(24))
def test_every_way_to_write_an_extract_gives_the_same_cohort(seed):
    random = np.random.default_rng(seed)
    place = PLACES[seed % len(PLACES)]
    patients = happened(random, ZoneInfo(place))
    writer = Writer(random, ZoneInfo(place))
    settings = settings_of(PREPARATION, QUESTION, reading={"time_zone": place})
    tables = files_of({"labs": writer.labs(patients), "dx": writer.diagnoses(patients)})
    table = settings.table(writer.stays(patients), tables)
    assert not review_reading(table, settings).questions
    cohort = build_cohort(table, settings.question, settings.preparation)
    right = by_hand(patients, ZoneInfo(place))
    for name in right.columns[:-2]:
        np.testing.assert_array_equal(
            cohort.column(find_column(cohort.table, name)), right[name], name
        )
    np.testing.assert_array_equal(cohort.outcome.event, right["event"])
    assert (cohort.outcome.time >= 0).all()
    np.testing.assert_allclose(cohort.outcome.time, right["days"], atol=1.05)
