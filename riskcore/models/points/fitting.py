"""Fitting a points score: the additive model, then the card that follows it best, then the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from riskcore.models.candidates import Candidates
from riskcore.models.modular.teacher import Teacher
from riskcore.models.options import check_count
from riskcore.models.points.items import items_of
from riskcore.models.points.model import MOST_POINTS, PointsModel, total_of
from riskcore.models.points.search import find_card
from riskcore.models.points.table import risk_table
from riskcore.models.points.target import Target
from riskcore.models.protocol import ModelKind
from riskcore.models.sample import Sample
from riskcore.models.selection import shortlist
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.text import counted

MOST_ITEMS = 20
_COST_OF_AN_ITEM = 0.5  # in log-likelihood


@dataclass(frozen=True)
class PointsOptions:
    wanted: bool = False
    max_items: int = 10

    def __post_init__(self) -> None:
        check_count("max_items", self.max_items, 1, MOST_ITEMS)


def fit_points(
    frame: pd.DataFrame,
    samples: Sequence[Sample],
    options: PointsOptions,
    learn_missing: bool = True,
    seed: int = 0,
) -> PointsModel:
    """Fits a card and its table. Nothing in it is random, so `seed` has no effect.

    `samples` holds the same patients at each horizon. The first horizon fixes the card.
    """
    sample = samples[0]
    listed, _ = shortlist(frame, sample, (), learn_missing)
    teacher = Teacher.fit(frame[listed], sample, learn_missing)
    target = Target.of(teacher)
    candidates = Candidates(teacher.encoding, teacher.positions, sample.count, FEWEST_PATIENTS)
    card = find_card(candidates, target, options.max_items, _cost(target, len(candidates)))
    items = items_of({candidates.conditions[i]: card[i] for i in card}, teacher.encoding)
    total = total_of(frame, items)
    highest = sum(item.points for item in items)
    later = (Target.of(teacher.at_horizon_of(each)) for each in samples[1:])
    return PointsModel(
        tuple(each.horizon for each in samples),
        items,
        risk_table(total, highest, samples, chain([target], later)),
        np.bincount(total, sample.count, highest + 1).astype(float),
    )


def _cost(target: Target, candidates: int) -> float:
    """What an item must gain. On outcomes alone, the best of k useless ones gains about log k."""
    return _COST_OF_AN_ITEM + target.trust * float(np.log(max(candidates, 1)))


def _is_wanted(options: PointsOptions) -> bool:
    return options.wanted


def _describe(model: PointsModel, options: PointsOptions) -> str:
    return (
        f"We also fitted a points score with {counted(len(model.items), 'item')}, of at most "
        f"{options.max_items}, each worth 1 to {MOST_POINTS} points. Cut-points and points were "
        "chosen by local search to fit a blend of the outcomes and the risks of a penalised "
        "additive model, and a logistic curve took the total to a risk."
    )


POINTS = ModelKind(
    key="points",
    title="Points score",
    in_a_sentence="the points score",
    summary="a few conditions, each worth some points, and a table from their total to the risk",
    complexity=0,
    fitted=PointsModel,
    options=PointsOptions,
    fit=fit_points,
    describe=_describe,
    few_risks=True,
    asked=_is_wanted,
)
