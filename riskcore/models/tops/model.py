"""A fitted Tree of Predictors, and how it predicts."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.inputs.conditions import Condition, meets
from riskcore.models.encoding import Encoding, of_rows
from riskcore.models.protocol import Model
from riskcore.models.tops.booster import Booster
from riskcore.stats.links import Learner, never_falling, shifted, to_risk
from riskcore.stats.outcome import Horizon


@dataclass(frozen=True)
class Node:
    """The patients of `parent` who meet `condition`, or who do not. The root has neither."""

    parent: int | None
    condition: Condition | None
    met: bool
    learner: Learner
    trained_on: int  # the node, itself or an ancestor, whose patients the learner was fitted to
    slot_scores: Floats
    weights: tuple[float, ...] = ()  # in a leaf, one for each node on its path, root first


@dataclass(frozen=True)
class Tree:
    nodes: tuple[Node, ...]  # a parent comes before its children
    booster: Booster | None = None
    booster_weight: float = 0.0
    # The effective degrees of freedom beyond straight lines. Only the refined method knows them.
    flexibility: float | None = None
    closest: Condition | None = None  # in a refined tree of one leaf, the split that came closest

    def __post_init__(self) -> None:
        if not self.nodes or self.nodes[0].parent is not None or not 0 <= self.booster_weight <= 1:
            raise ValueError("a tree is malformed")
        for index, node in enumerate(self.nodes[1:], start=1):
            if node.condition is None or node.parent is None or not 0 <= node.parent < index:
                raise ValueError("a node has no parent")
        for index, node in enumerate(self.nodes):
            sides = [self.nodes[child] for child in self.children(index)]
            if sides:
                whole = sorted(s.met for s in sides) == [False, True]
                whole = whole and sides[0].condition == sides[1].condition
            else:
                whole = len(node.weights) == len(self.path(index)) and min(node.weights) >= 0
                whole = whole and abs(sum(node.weights) - 1) < 1e-6
            if not whole or node.trained_on not in self.path(index):
                raise ValueError("a node is malformed")

    @property
    def leaves(self) -> list[int]:
        """The leaves from left to right, where the left side does not meet the condition."""
        ends = [index for index in range(len(self.nodes)) if not self.children(index)]
        return sorted(ends, key=lambda leaf: [self.nodes[step].met for step in self.path(leaf)])

    def children(self, index: int) -> list[int]:
        """The nodes that a node splits into."""
        return [child for child, node in enumerate(self.nodes) if node.parent == index]

    def path(self, index: int) -> list[int]:
        """The nodes from the root down to this one."""
        parent = self.nodes[index].parent
        return [index] if parent is None else [*self.path(parent), index]

    def leaf_of(self, frame: pd.DataFrame) -> Ints:
        """Each patient's leaf, as an index into `nodes`."""
        at = np.zeros(len(frame), dtype=np.int64)
        answers: dict[Condition, Bools] = {}
        for index, node in enumerate(self.nodes):
            if node.condition is not None:
                if node.condition not in answers:
                    answers[node.condition] = meets(frame, node.condition)
                at[(at == node.parent) & (answers[node.condition] == node.met)] = index
        return at

    def node_risk(self, index: int, encoding: Encoding, positions: Floats) -> Floats:
        node = self.nodes[index]
        return to_risk(node.learner, encoding.score(node.slot_scores, positions))

    def leaf_risk(self, leaf: int, encoding: Encoding, positions: Floats) -> Floats:
        """The weighted sum of the regressions on a leaf's path."""
        risk = np.zeros(len(positions))
        nodes = [self.nodes[step] for step in self.path(leaf)]
        scores = encoding.score(np.column_stack([node.slot_scores for node in nodes]), positions)
        for node, score, weight in zip(nodes, scores.T, self.nodes[leaf].weights, strict=True):
            risk += weight * to_risk(node.learner, score)
        return risk

    def predict(self, frame: pd.DataFrame, encoding: Encoding, positions: Floats) -> Floats:
        at = self.leaf_of(frame)
        risk = np.empty(len(frame))
        for leaf in np.unique(at):
            rows = np.flatnonzero(at == leaf)
            risk[rows] = self.leaf_risk(leaf, encoding, of_rows(positions, rows))
        if self.booster is not None:
            risk += self.booster_weight * (self.booster.predict(encoding, positions) - risk)
        return risk


@dataclass(frozen=True)
class ToPsModel(Model):
    encoding: Encoding
    horizons: tuple[Horizon, ...]
    trees: tuple[tuple[Tree, ...], ...]  # for each horizon, the trees that are averaged
    # For each horizon, the log odds that take a sample's risks to its population.
    tilts: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if len(self.trees) != len(self.horizons) or not all(self.trees):
            raise ValueError("a horizon has no tree")
        if len(self.tilts) not in (0, len(self.horizons)):
            raise ValueError("the tilts do not fit the horizons")
        for tree in chain.from_iterable(self.trees):
            for node in tree.nodes:
                self.encoding.check_slots(node.slot_scores)
            if tree.booster is not None:
                tree.booster.check(self.encoding)

    @cached_property
    def inputs(self) -> set[str]:
        used: set[str] = set()
        for tree in chain.from_iterable(self.trees):
            used.update(*(self.encoding.varying(node.slot_scores) for node in tree.nodes))
            used.update(node.condition.column for node in tree.nodes if node.condition)
            if booster := tree.booster:
                used.update(self.encoding.names[i] for i in booster.feature[booster.left > 0])
        return used

    @property
    def conditions(self) -> set[Condition]:
        trees = chain.from_iterable(self.trees)
        return {node.condition for tree in trees for node in tree.nodes if node.condition}

    @property
    def readable(self) -> bool:
        """Whether one tree is the whole model at each horizon."""
        return all(len(trees) == 1 and trees[0].booster is None for trees in self.trees)

    def predict(self, frame: pd.DataFrame) -> Floats:
        positions = self.encoding.locate(frame)
        risks = [
            np.mean([tree.predict(frame, self.encoding, positions) for tree in averaged], axis=0)
            for averaged in self.trees
        ]
        risks = list(map(shifted, risks, self.tilts)) or risks
        return never_falling(np.column_stack(risks), self.horizons)
