"""What the later patients and the unseen sites say of a model. Cross-validation mixes both, and hides it."""

from dataclasses import dataclass

import numpy as np

from riskcore.models.registry import MODELS
from riskcore.notices import Notice
from riskcore.validation.estimates import Estimate
from riskcore.validation.performance import Performance, Scored
from riskcore.validation.subgroups import Breakdown, pool_sites

_FEWEST_TO_JUDGE = 20  # patients with the event, and without it
_NOTABLE_LOSS = 0.03  # of AUC
_TOLERATED_LOSS = 0.005
_MANY_SITES = 0.25


def clearly_off(ratio: Estimate) -> int:
    """−1 or 1 if a ratio is clearly a fifth off, or a half however uncertain; else 0."""
    if ratio.value < 2 / 3 or (ratio.value < 0.8 and ratio.high < 1):
        return -1
    return int(ratio.value > 1.5 or (ratio.value > 1.25 and ratio.low > 1))


def _can_judge(result: Performance) -> bool:
    fewest = min(result.events, result.patients - result.events)
    return not result.problem and fewest >= _FEWEST_TO_JUDGE


def fails_later(later: Performance | None, name: str) -> bool:
    """Whether a model's decisions were no better than flagging everybody or nobody."""
    return later is not None and _can_judge(later) and not later.beats_simple_rules(name)


@dataclass(frozen=True)
class Transportability:
    """Compares cross-validation with the tests on later patients and on unseen sites."""

    mixed: Performance  # in cross-validation
    later: Performance | None = None
    sites: Breakdown | None = None

    def faults(self, name: str) -> list[Notice]:
        """The worst finding of each of the two tests, if it has one."""
        return [*self._later(name)[:1], *self._at_sites(name)[:1]]

    def does_worse(self, name: str, other: str) -> bool:
        """Whether a model ranks these patients worse than another does."""
        pairs = zip(self._aucs(name), self._aucs(other), strict=True)
        return any(mine < theirs - _TOLERATED_LOSS for mine, theirs in pairs)

    def _aucs(self, name: str) -> list[float]:
        later = [self.later.models[name].auc] if self.later and _can_judge(self.later) else []
        pooled = [pool_sites(self.sites, name, "auc").mean] if self.sites else []
        return [each.value for each in (*later, *pooled)]

    def _values(self, name: str, auc: Estimate) -> dict[str, str | float]:
        mixed, threshold = self.mixed.models[name].auc.value, self.mixed.threshold
        given = {"untrained": 1} if name in MODELS and MODELS[name].is_given else {}
        return {"model": name, "auc": auc.text(2), "mixed": mixed, "threshold": threshold, **given}

    def _later(self, name: str) -> list[Notice]:
        if self.later is None or not _can_judge(self.later):
            return []
        scored = self.later.models[name]
        if not scored.auc.estimable:
            return []
        ratio = scored.oe_ratio
        values = self._values(name, scored.auc)
        values |= {"value": ratio.value, "way": "high" if ratio.value < 1 else "low"}
        mixed = self.mixed.models[name].auc.value
        found = {
            "fails_later": fails_later(self.later, name),
            "off_later": clearly_off(ratio),
            "worse_later": scored.auc.high < mixed and scored.auc.value < mixed - _NOTABLE_LOSS,
        }
        return [Notice(code, values={**values}) for code, is_so in found.items() if is_so]

    def _at_sites(self, name: str) -> list[Notice]:
        if self.sites is None or not (auc := pool_sites(self.sites, name, "auc").mean).estimable:
            return []
        judged = [part.performance for part in self.sites.parts if _can_judge(part.performance)]
        scores: list[Scored] = [each.models[name] for each in judged]
        useless = sum(not each.beats_simple_rules(name) for each in judged)
        off = sum(bool(clearly_off(each.oe_ratio)) for each in scores)
        enough = max(np.ceil(_MANY_SITES * len(judged)), 1)
        found = {
            "fails_at_sites": useless if useless >= enough else 0,
            "worse_at_sites": int(auc.value < self.mixed.models[name].auc.value - _NOTABLE_LOSS),
            "off_at_sites": off if off >= enough else 0,
        }
        values = self._values(name, auc) | {"judged": len(judged)}
        return [Notice(code, values={**values, "sites": n}) for code, n in found.items() if n]
