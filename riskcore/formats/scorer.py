"""Opening a model file's scorer alone, without its evidence or any code that trains."""

import json
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from riskcore.errors import InputError, refusing
from riskcore.formats.archive import INCONSISTENT, SCORER, unpack
from riskcore.formats.records import from_stored
from riskcore.formats.versions import MODEL_FORMAT
from riskcore.models.registry import MODELS
from riskcore.scoring.predictor import Predictor
from riskcore.scoring.scorer import Scorer
from riskcore.sources.files import cells_of
from riskcore.text import quoted


def read_scorer(data: bytes) -> Predictor:
    """Opens what `predict` needs of a model file of any format."""
    found, entries = unpack(data)
    if found < MODEL_FORMAT:  # an upgrade takes the whole study
        from riskcore.formats.modelfile import study_from_bytes

        return study_from_bytes(data).predictor
    with refusing(INCONSISTENT):
        predictor = predictor_from_json(entries[SCORER])
        check_scorer(predictor.scorer)
    return predictor


def predictor_from_json(content: bytes) -> Predictor:
    record = json.loads(content)
    check_known(record["scorer"]["models"])
    return from_stored(Predictor, record, "This model file")


def check_known(models: Iterable[str]) -> None:
    if unknown := quoted(set(models) - set(MODELS)):
        raise InputError(f"This model file needs a model that this riskcore lacks: {unknown}.")


def check_scorer(scorer: Scorer, patient: Mapping[str, object] | None = None) -> None:
    """Checks that its parts belong together, by a trial prediction. The default patient has no value."""
    values = patient or dict.fromkeys(scorer.predictors, np.nan)
    with np.errstate(all="raise", under="ignore"):
        risks = scorer.score(cells_of(pd.DataFrame([values]), converted=True)).risks
    horizons = len(scorer.horizons)
    learnt = (risk for key, risk in risks.items() if not MODELS[key].is_given)
    if not (
        all(name == each.name for name, each in scorer.schema.inputs.items())
        and all(len(each) == horizons for each in scorer.recalibration.values())
        and all(risk.shape == (1, horizons) for risk in risks.values())
        and all(((risk >= 0) & (risk <= 1)).all() for risk in learnt)
    ):
        raise ValueError("inconsistent")
