"""Finding modules: the conditions whose risk table comes closest to a smooth model's risks.

A search over thousands of conditions finds strata in pure noise when it is judged on the outcomes.
Judged on the additive learner's risks, it inherits that model's shrinkage. A second search on the
outcomes can find interactions that the additive learner cannot. It wins if it is clearly better
than the first, or than that learner itself.
"""

import numpy as np
import pandas as pd

from riskcore.arrays import Ints
from riskcore.models.candidates import Candidates
from riskcore.models.modular.modules import Module
from riskcore.models.modular.search import Search, size
from riskcore.models.modular.teacher import HALF_TRUST_AT, Teacher
from riskcore.models.sample import Sample

_MOST_ROWS = 12_000
_LEAST_GAIN = 0.15  # in log-likelihood, for which a condition is worth reading
_REBUILDS = 4
_FEWEST_A_SIDE = 10


def discover(
    frame: pd.DataFrame,
    sample: Sample,
    given: tuple[Module, ...],
    given_row: Ints,
    room: int,
    learn_missing: bool,
    seed: int,
) -> tuple[Module, ...]:
    """Up to `room` modules to go with those `given`, the most telling first."""
    teacher = Teacher.fit(frame, sample, learn_missing)
    rows = sample.subsample(_MOST_ROWS, seed)
    part = sample.take(rows)
    trust = part.maturity(HALF_TRUST_AT)
    weight = (1 - trust) * part.count * sample.independence + trust * part.evidence
    events = (weight - trust * part.evidence) * teacher.risk[rows] + trust * part.evidence * part.y
    candidates = Candidates(teacher.encoding, teacher.positions[rows], part.count, _FEWEST_A_SIDE)
    taken = {condition for module in given for condition in module.conditions}
    allowed = np.array([condition not in taken for condition in candidates.conditions], dtype=bool)
    if not allowed.any():
        return ()
    luck = np.log(len(candidates))  # about what the best of so many conditions gains by chance
    search = Search(
        candidates,
        allowed,
        given_row[rows],
        weight,
        events,
        _LEAST_GAIN + trust**2 * luck,
        trust**2,
    )
    found = search.run([], room, _REBUILDS, seed)
    direct = Search(
        candidates, allowed, given_row[rows], part.evidence, part.evidence * part.y, luck, 1
    )
    rival = max((direct.run(start, room, 0, seed) for start in ([], found)), key=direct.score)
    margin = luck * max(size(rival) - size(found) / 2, 1)
    teacher_fit = part.evidence @ np.log(
        np.where(part.y, teacher.risk[rows], 1 - teacher.risk[rows])
    )
    if direct.fit(rival) > direct.fit(found) + margin or direct.score(rival) > teacher_fit:
        search = direct
        found = rival
    found.sort(key=lambda module: search.score([other for other in found if other is not module]))
    names = {module.name for module in given}
    modules = []
    for module in found:
        order = sorted(module.conditions, key=lambda c: -search.agreement(c, module))
        conditions = tuple(candidates.conditions[c] for c in order)
        name = _unused_name([condition.column for condition in conditions], names)
        names.add(name)
        modules.append(Module(name, conditions))
    return tuple(modules)


def _unused_name(columns: list[str], names: set[str]) -> str:
    options = [*columns, *(f"{columns[0]} {number}" for number in range(2, len(names) + 3))]
    return next(name for name in (f"{option} module" for option in options) if name not in names)
