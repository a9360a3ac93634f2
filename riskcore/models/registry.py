"""The models that a study trains. All other code learns of them here."""

from typing import Any

from riskcore.models.modular.fitting import MODULAR
from riskcore.models.protocol import ModelKind
from riskcore.models.regression import REGRESSION
from riskcore.models.tops.fitting import TOPS

MODELS: dict[str, ModelKind[Any, Any]] = {kind.key: kind for kind in (TOPS, MODULAR, REGRESSION)}
BASELINE = REGRESSION.key  # the model that the others must beat
