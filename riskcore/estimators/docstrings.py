"""The parts of the estimators' docstrings that several of them share."""

from inspect import cleandoc
from string import Template
from typing import TypeVar

Estimator = TypeVar("Estimator", bound=type)

_TREE_PARAMETERS = """\
method : {"refined", "published"}, default "refined"
    "refined" corrects a smooth additive model in subgroups. "published" follows the paper.
n_trees : int, default 1
    How many trees are averaged, from 1 to 200.
boosting : bool, default False
    Whether to blend in boosted trees, as far as held-out patients support them.
random_state : int, RandomState or None, default 0
    Seeds every random choice.
loss : {"log_loss", "auc"}, default "log_loss"
    What chooses splits and path weights. "auc" needs `method="published"`.
max_depth : int, default 3
    The most splits on a path, from 0 to 6.
learn_missing : bool, default True
    Whether a missing value may have its own effect. If not, it takes the typical value."""
_SHARED_PARAMETERS = """\
weight_kind : {"counts", "relative"}, default "counts"
    What `sample_weight` means. "counts" are numbers of patients; "relative" weights are scaled
    to a mean of 1.
max_predictors : int or None, default None
    The most columns to use, chosen from the training patients. None uses them all.
forced_predictors : sequence of str, default ()
    Columns that are always among those chosen. They count toward `max_predictors`."""
_INPUT_ATTRIBUTES = """\
n_features_in_ : int
    The number of columns in X.
feature_names_in_ : ndarray
    Their names, if X was a data frame with text names."""


def documented(estimator: Estimator) -> Estimator:
    """Fills the shared parts into a class's docstring, so that `help` shows it whole."""
    estimator.__doc__ = Template(cleandoc(estimator.__doc__ or "")).substitute(
        tree_parameters=_TREE_PARAMETERS,
        shared_parameters=_SHARED_PARAMETERS,
        input_attributes=_INPUT_ATTRIBUTES,
    )
    return estimator
