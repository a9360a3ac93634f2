"""How uncertain the final models' effects are. It is worked out with their fit, whose work it shares."""

from dataclasses import dataclass

from riskcore.arrays import Floats
from riskcore.models.protocol import Models
from riskcore.models.regression.fitting import score_errors
from riskcore.models.specified.inference import Inference, infer
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.tops.kind import TOPS
from riskcore.models.tops.uncertainty import effect_errors
from riskcore.models.training_set import TrainingSet
from riskcore.study.evidence.leaf_groups import group_values
from riskcore.study.settings import Settings
from riskcore.validation.profile import Profile


@dataclass(frozen=True)
class StandardErrors:
    leaves: list[dict[int, Floats]]  # at each horizon, of each slot in each leaf of the first tree
    regression: Floats  # of each slot
    inference: Inference | None  # of the user's own regression


def standard_errors(
    patients: TrainingSet, chosen: list[str], models: Models, profile: Profile, settings: Settings
) -> StandardErrors:
    """Takes the patients whom the `models` were fitted to, and the predictors that were `chosen`."""
    few = patients.only(chosen)
    # A filled gap is no evidence, so here it takes the typical value, at which every term is zero.
    positions = few.positions if few.seen is few.frame else few.encoding.locate(few.frame)
    profile = profile.only(few.encoding.names)
    leaves = []
    for horizon, (tree, *_) in enumerate(TOPS.among(models).trees):
        references = {end: group_values(profile, tree, end)[1] for end in tree.leaves}
        leaves.append(effect_errors(tree, few, horizon, positions, references))
    inference = None
    if SPECIFIED.key in models:
        options, model = settings.of(SPECIFIED), SPECIFIED.among(models)
        inference = infer(patients.frame, patients.samples, options, model, settings.seed)
    return StandardErrors(leaves, score_errors(few.encoding, positions, few.samples), inference)
