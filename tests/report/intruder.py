"""An integer program that tries to work a report's small counts out from everything that it prints.

It knows the rule of rounding, and every way in which the tables must add up.
"""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from tests.report.printed import blocks_of, tables, text_of

SIDES = ("without", "with")
_COUNT = r"<?[\d,]+"


class Intruder:
    """Each unknown count has a name. `step` and `limit` are the rounding that the report states."""

    def __init__(self, document, step=1, limit=0):
        self.step, self.limit = step, limit
        self.bounds = defaultdict(lambda: (0, np.inf))
        self.equations = []
        self._read_totals(document)
        self._read_characteristics(document)
        self._read_both_sides(document)
        self._read_risk_table(document)
        for table in tables(document, "Held-out rates"):
            self._read_groups("band", table)
        for table in tables(document, ". By ", "Appendix C")[: self._own_subgroups(document)]:
            self._read_groups(table.columns[0], table)
        for table in tables(document, "Performance by subgroup"):
            self._read_subgroups(table)
        for table in tables(document, "Leaves")[-1:]:
            self._read_groups("leaf", table)
        for table in tables(document, "From total to risk")[:1]:
            self._read_groups("total", table, "Training patients")
        for table in tables(document, "Who is referred")[:1]:
            for column, part, patients, _ in table.texts:
                self.printed((column, part), patients)

    def printed(self, name, text):
        text = re.match(_COUNT, str(text))[0].replace(",", "")
        low, high = 0, int(text[1:] or 0) - 1
        if text[0] != "<":
            low, high = int(text) - self.step // 2, int(text) + (self.step - 1) // 2
        old = self.bounds[name]
        self.bounds[name] = (max(low, old[0]), min(high, old[1]))

    def adds_up(self, parts, *wholes):
        self.equations.append(dict.fromkeys(parts, 1) | dict.fromkeys(wholes, -1))

    def _own_subgroups(self, document):
        return sum("Development" in each.note for each in tables(document, ". By ", "Appendix C"))

    def _read_totals(self, document):
        text = text_of(blocks_of(document))
        events, patients = re.search(
            f"({_COUNT}) of ({_COUNT}) [a-z]+ had the event", text
        ).groups()
        self.printed("with", events)
        self.printed("patients", patients)
        self.adds_up(SIDES, "patients")
        note = tables(document, "Cross-validated performance")[0].note
        self.printed("events", re.search(f"({_COUNT}) had the event", note)[1])
        self.adds_up(["events", "later events"], "with")
        if "at some time" not in text:
            self.bounds["later events"] = (0, 0)
        (first, *steps, _) = tables(document, "From rows read")[0].texts
        for name, count in (first, *steps):
            self.printed(name, count)
            self.bounds[name] = (max(self.bounds[name][0], 1), self.bounds[name][1])
        self.adds_up(["patients", *(name for name, _ in steps)], first[0])

    def _read_characteristics(self, document):
        lines = defaultdict(dict)
        table = tables(document, "Patient characteristics")[0]
        self.printed("without", table.columns[2].partition("(")[2])
        for title, value, *cells in table.texts:
            name = title or next(reversed(lines))
            lines[name]["measured" if value.startswith("median") else value] = cells
        for name, values in lines.items():
            if "missing" not in values:
                values["missing"] = [f"<{self.limit or 1}"] * 2
                self.printed((name, "missing"), values["missing"][0])
            for value, cells in values.items():
                for side, cell in zip(SIDES, cells, strict=True):
                    if value != "measured":
                        self.printed((name, value, side), cell)
                    elif cell != "too few measured":
                        self.bounds[name, value, side] = (10, np.inf)
                    else:
                        self.bounds[name, value, side] = (0, max(self.limit - 1, 9))
                self.adds_up([(name, value, side) for side in SIDES], (name, value))
            for side in SIDES:
                self.adds_up([(name, value, side) for value in values], side)

    def _read_both_sides(self, document):
        name = ""
        for title, value, cell in tables(document, "Characteristics of the")[0].texts:
            if (name := title or name) == "Event":
                break
            if not value.startswith("median"):
                self.printed((name, value), cell)

    def _read_groups(self, kind, table, size="Patients"):
        events = next((name for name in table.columns if name.startswith("Events")), None)
        rows = [dict(zip(table.columns, row, strict=True)) for row in table.texts]
        names = [(kind, row[table.columns[0]]) for row in rows]
        for name, row in zip(names, rows, strict=True):
            if row[size] != "withheld":
                self.printed(name, row[size])
            if events:
                self.printed((*name, "events"), row[events])
                self.adds_up([(*name, "events"), (*name, "others")], name)
        self.adds_up(names, "patients")
        if events:
            self.adds_up([(*name, "events") for name in names], "events")
        return names

    def _read_subgroups(self, table):
        """The main text has several columns' subgroups in one table."""
        lines = defaultdict(list)
        for title, *cells in table.texts if "Development" in table.note else ():
            lines[title or next(reversed(lines))].append(cells)
        for name, rows in lines.items():
            self._read_groups(name, replace(table, columns=table.columns[1:], rows=rows))

    def _read_risk_table(self, document):
        table = tables(document, ". Risk table")[0]
        rows = self._read_groups("row", table)
        for truth in tables(document, "Truth table of "):
            module = truth.title.partition("Truth table of ")[2]
            states = [(module, "state", index) for index in range(len(truth.rows))]
            for state, (*_, patients, _) in zip(states, truth.texts, strict=True):
                self.printed(state, patients)
            at = table.columns.index(module)
            for side in ("On", "off"):
                self.adds_up(
                    [s for s, line in zip(states, truth.texts, strict=True) if line[-3] == side],
                    *(r for r, line in zip(rows, table.texts, strict=True) if line[at] == side),
                )

    def forget(self, names):
        """Blanks these cells, as plain suppression would."""
        for name in names:
            self.bounds[name] = (0, np.inf)

    def ranges(self, wanted):
        """The least and the most that each count could be."""
        names = list(dict.fromkeys([*self.bounds, *(n for each in self.equations for n in each)]))
        place = {name: index for index, name in enumerate(names)}
        matrix = sparse.lil_array((len(self.equations), len(names)))
        for row, equation in enumerate(self.equations):
            for name, sign in equation.items():
                matrix[row, place[name]] = sign
        bounds = Bounds(*np.array([self.bounds[name] for name in names], dtype=float).T)
        constraint = LinearConstraint(matrix.tocsr(), 0, 0)
        found = {}
        for name in place.keys() & wanted:  # a points score's merged lines can differ once rounded
            aim = np.arange(len(names)) == place[name]
            ends = [
                milp(
                    sign * aim,
                    constraints=constraint,
                    bounds=bounds,
                    integrality=np.ones(len(names)),
                )
                for sign in (1.0, -1.0)
            ]
            assert all(end.success for end in ends), "the printed counts contradict each other"
            found[name] = (round(ends[0].fun), round(-ends[1].fun))
        return found

    def exact_counts(self):
        """For a report that hides nothing: every count that follows from its lines one at a time."""
        known = {name: low for name, (low, high) in self.bounds.items() if low == high}
        for _ in range(3):
            for equation in self.equations:
                if len(unknown := equation.keys() - known.keys()) == 1:
                    (name,) = unknown
                    rest = sum(sign * known[n] for n, sign in equation.items() if n != name)
                    known[name] = -rest * equation[name]
        return known
