"""The Tree of Predictors, and each of its leaves."""

import pandas as pd

from riskcore.models.tops.kind import TOPS
from riskcore.models.tops.model import Tree
from riskcore.report.blocks import Block, Cell, Listing, Text, percent, with_interval
from riskcore.report.charts.chart import Chart
from riskcore.report.charts.diagrams import tree_diagram
from riskcore.report.charts.models import effect_charts
from riskcore.report.charts.performance import leaf_calibration_chart
from riskcore.report.content import design
from riskcore.report.content.measures import observed_text
from riskcore.study.evidence.effects import Effect, leaf_in_words, node_in_words
from riskcore.study.study import Study

_LEARNERS = {
    "additive": "additive logistic",
    "linear": "linear",
    "logistic": "logistic",
    "cox": "Cox",
}
CAVEAT = (
    "A leaf is a place where another regression predicted better. It is not a disease subtype, "
    "and path weights are not the importance of predictors."
)


def _tree(study: Study, horizon: int) -> Tree:
    return study.model(TOPS).trees[horizon][0]


def leaf_of(study: Study, patient: pd.DataFrame) -> int:
    """The leaf of one row of converted values, at the primary horizon."""
    return int(_tree(study, 0).leaf_of(patient)[0])


def leaf_name(study: Study, horizon: int, leaf: int) -> str:
    """The name by which people know a leaf."""
    return f"Group {_tree(study, horizon).leaves.index(leaf) + 1}"


def conclusion(study: Study, horizon: int) -> list[Block]:
    """Says how many groups needed a model of their own."""
    trees = study.model(TOPS).trees[horizon]
    outcome = study.question.describe(study.question.axis[horizon])
    first, groups = trees[0], len(trees[0].leaves)
    text = f"No subgroup needed its own model for {outcome}: one regression serves all patients."
    if groups > 1:
        text = f"For {outcome}, {groups} groups of patients needed models of their own."
    if len(trees) == 1 and not first.booster:
        return [Text(text, "lead")]
    warning = f"The model averages {len(trees)} of these trees"
    if first.booster:
        warning += f", and gives {percent(first.booster_weight)} of its weight to boosted trees"
    warning += ". Only the first is shown, so it does not fully explain the risks."
    return [Text(text, "lead"), Text(warning, "warning")]


def closest_split(study: Study, horizon: int) -> str:
    """Names the split that came closest, in a tree of one leaf that knows it."""
    if (condition := _tree(study, horizon).closest) is None:
        return ""
    return (
        f"The split that came closest was at “{study.phrasing.words(condition)}”. Chance could explain the "
        "difference between its two sides, so it was not made."
    )


def diagram(study: Study, horizon: int, marked_leaf: int | None = None) -> Chart:
    """Draws the first tree of a horizon."""
    tree = _tree(study, horizon)
    texts = []
    for index, node in enumerate(tree.nodes):
        who = node_in_words(study, node) or "All patients"
        if index and index in tree.leaves:
            who = f"{leaf_name(study, horizon, index)}: {who}"
        patients = f"{study.summaries.nodes[horizon][index].whole.patients:,} patients"
        texts.append([who, patients, _LEARNERS[node.learner]])
    span = study.question.span(study.question.axis[horizon])
    title = f"The tree for {span}" if span else "The tree"
    return tree_diagram(tree, texts, marked_leaf if len(texts) > 1 else None, title)


def leaves_table(study: Study, horizon: int) -> Listing:
    """Lists each leaf's patients, observed rate and weights."""
    tree = _tree(study, horizon)
    rows: list[list[Cell]] = []
    for leaf in tree.leaves:
        whole = study.summaries.nodes[horizon][leaf].whole
        name, who = leaf_name(study, horizon, leaf), leaf_in_words(study, horizon, leaf)
        observed, predicted = observed_text(study, whole), percent(whole.predicted)
        weights = " + ".join(percent(weight) for weight in tree.nodes[leaf].weights)
        rows.append([name, who, whole.patients, whole.events, observed, predicted, weights])
    columns = [
        "Leaf",
        "Who",
        "Patients",
        "Events",
        "Observed (95% interval)",
        "Mean held-out risk",
        "Path weights, root first",
    ]
    return Listing("Leaves", columns, rows, f"{CAVEAT} {design.what_risks_mean(study)}".strip())


def leaf_detail(study: Study, horizon: int, leaf: int) -> list[Block]:
    """One leaf's patients, the regressions on its path, and its calibration."""
    tree = _tree(study, horizon)
    summary = study.summaries.nodes[horizon][leaf]
    whole = summary.whole
    who = f"the patients with {leaf_in_words(study, horizon, leaf)}" if leaf else "everyone"
    weighted = ", weighted to the population," if study.question.is_sampled else ""
    text = (
        f"This group is {who}: {whole.patients:,} patients, of whom {whole.events:,} had the event. "
        f"The observed rate{weighted} is {with_interval(whole.observed, whole.low, whole.high)}, "
        f"against a mean held-out risk of {percent(whole.predicted)}."
    )
    rows = []
    for step, weight in zip(tree.path(leaf), tree.nodes[leaf].weights, strict=True):
        node = tree.nodes[step]
        own, fitted_to = (leaf_in_words(study, horizon, each) for each in (step, node.trained_on))
        rows.append([own, _LEARNERS[node.learner], fitted_to, percent(weight)])
    note = "A patient's risk is the weighted sum of these regressions' risks."
    if study.question.is_sampled:
        note += " It is then moved from the sample's level to the population's."
    columns = ["Node", "Learner", "Fitted to", "Weight"]
    weights = Listing("Weights along the path", columns, rows, note)
    return [Text(text), weights, leaf_calibration_chart(summary.bands, TOPS.key)]


def effects_note(shown: list[Effect]) -> Text:
    note = (
        "An odds ratio above 1 means a higher risk than at the typical value, and below 1 a lower one. "
        "They are associations, not causes. "
    )
    if all(effect.interval for effect in shown):
        note += "The intervals are approximate, and take the groups as given."
    else:
        note += "This version was stored without intervals. Train again to get them."
    return Text(note, "small")


def effects(study: Study, shown: list[Effect]) -> list[Block]:
    """Draws a leaf's effects, with a note on how to read them."""
    if not shown:
        return [Text("No predictor varies in this group.")]
    return [effects_note(shown), *effect_charts(shown, study, TOPS.key, "Odds ratio")]
