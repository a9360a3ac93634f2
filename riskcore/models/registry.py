"""The models that a study trains. All other code learns of them here."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic_core import core_schema

from riskcore.models.modular.kind import MODULAR
from riskcore.models.points.kind import POINTS
from riskcore.models.protocol import Model, ModelKind
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.regression.kind import REGRESSION
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.tops.kind import TOPS

MODELS: dict[str, ModelKind[Any, Any]] = {
    kind.key: kind for kind in (TOPS, MODULAR, REGRESSION, SPECIFIED, POINTS, PUBLISHED)
}
BASELINE = REGRESSION.key  # the model that the others must beat
RECALIBRATED = "_recalibrated"  # ends the key of an existing score or model that was recalibrated


def title_of(key: str) -> str:
    """Names a model, or a form of the existing score that the models are compared with."""
    bare = key.removesuffix(RECALIBRATED)
    title = "Existing score" if bare == "score" else MODELS[bare].title
    return title if bare == key else f"{title}, recalibrated"


@dataclass(frozen=True)
class _ByKind:
    """Has pydantic read and write each entry of a dictionary as the type that its model names."""

    part: str  # of `ModelKind`

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> core_schema.CoreSchema:
        entries = {}
        for key, kind in MODELS.items():
            schema = handler.generate_schema(getattr(kind, self.part))
            entries[key] = core_schema.typed_dict_field(schema, required=False)
        return core_schema.typed_dict_schema(entries)


FittedModels = Annotated[dict[str, Model], _ByKind("fitted")]
ModelOptions = Annotated[dict[str, Any], _ByKind("options")]
