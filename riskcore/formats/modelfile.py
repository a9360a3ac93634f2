"""A whole study as a .riskcore file: a zip of JSON. Nothing in it is ever run."""

import json
from collections.abc import Mapping, Sized
from dataclasses import fields, replace
from typing import Any, get_type_hints

from riskcore.errors import refusing
from riskcore.formats.archive import INCONSISTENT, SCORER, STUDY, pack, unpack
from riskcore.formats.patients import read_array
from riskcore.formats.records import from_record, from_stored, to_json
from riskcore.formats.scorer import check_known, check_scorer, predictor_from_json
from riskcore.formats.settings import upgraded_settings
from riskcore.formats.v2 import upgrade as to_format_2
from riskcore.formats.v3 import upgrade as to_format_3
from riskcore.formats.versions import MODEL_FORMAT, upgrades_from
from riskcore.models.modular.kind import MODULAR
from riskcore.models.registry import BASELINE
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.tops.kind import TOPS
from riskcore.scoring.predictor import Predictor
from riskcore.scoring.scorer import Scorer
from riskcore.study.anonymity import without_identifiers
from riskcore.study.study import Study

_UPGRADES: dict[int, Any] = {1: to_format_2.study, 2: to_format_3.study}
_WHAT = "This model file"
# Fields of a study that `scorer.json` holds, and those of `study.json` that could change a decision.
IN_THE_SCORER = {"key", "pause", "schema", "models", "recalibration"}
_NOT_EVIDENCE = {"settings", "gates"}


def study_to_bytes(study: Study, with_corrections: bool = False) -> bytes:
    """Corrections and conditions can quote patients' cells, so only a workspace, which has those, keeps them."""
    assert not study.rounding
    if not with_corrections:
        study = without_identifiers(study)
        study = replace(study, settings=study.settings.without_cells())
    evidence = to_json(Study, study, is_evidence=True, exclude=IN_THE_SCORER)
    return pack(to_json(Predictor, study.predictor), evidence)


def study_from_bytes(data: bytes) -> Study:
    """Opens a model file of any format."""
    return tried_out(untried_study(data))


def tried_out(study: Study) -> Study:
    """Refuses a study that fails a trial prediction."""
    with refusing(INCONSISTENT):
        check_scorer(study.scorer, study.description.profile.reference())
    return study


def untried_study(data: bytes) -> Study:
    """Reads a model file and checks its parts. It must be `tried_out` before it gives any risk."""
    found, entries = unpack(data)
    with refusing(INCONSISTENT):
        document = json.loads(entries.pop(STUDY))
        stored = predictor_from_json(entries.pop(SCORER)) if SCORER in entries else None
        for step in upgrades_from(found, MODEL_FORMAT, _UPGRADES, _WHAT):
            document = step(document, [read_array(each).tolist() for each in entries.values()])
        if stored:
            parts = vars(stored) | vars(stored.scorer)
            document |= {name: parts[name] for name in IN_THE_SCORER}
        else:
            check_known(document["models"])
        document["settings"] = upgraded_settings(document["settings"], _WHAT)
        types = get_type_hints(Study, include_extras=True)
        for name in (_NOT_EVIDENCE if stored else _NOT_EVIDENCE | IN_THE_SCORER) & document.keys():
            document[name] = from_stored(types[name], document[name], _WHAT)
        study = from_record(Study, document, is_evidence=True)
        if not (_is_whole(study) and (stored is None or _is_its_scorer(stored, study))):
            raise ValueError("inconsistent")
    return study


def _is_its_scorer(stored: Predictor, study: Study) -> bool:
    """Whether `predict`, which opens the scorer alone, would do what the whole study does."""
    derived = {each.name for each in fields(Scorer)} - IN_THE_SCORER
    same = all(getattr(stored.scorer, name) == getattr(study.scorer, name) for name in derived)
    return same and stored.data_digest == study.provenance.data_digest


def _is_whole(study: Study) -> bool:
    """Whether the evidence is about these models and horizons."""
    described = study.description
    performances = study.validation.performances if study.training else ()
    by_model: list[Mapping[str, object]] = [study.gates, *(each.models for each in performances)]
    if update := study.update:
        by_model += [update.before.models, update.after.models]
        by_model += [update.answering_before, update.answering_after]
    by_horizon: list[Sized] = [*filter(None, [performances, described.unweighted])]
    if study.has_met_patients:
        by_horizon += [described.rates, study.rates]
    if competition := described.competition:
        by_horizon += [competition.rates, competition.if_censored]
    return (
        all(each.keys() == study.models.keys() for each in by_model)
        and all(len(each) == len(study.question.axis) for each in by_horizon)
        and all(each.replay or not study.has_met_patients for each in study.gates.values())
        and study.question.outcome in study.schema.inputs
        and (_fits_its_training(study) if performances else study.deciding.is_given)
    )


def _fits_its_training(study: Study) -> bool:
    profile, summaries, instability = study.tree_profile, study.summaries, study.instability
    tops, modular = study.model(TOPS), study.model(MODULAR)
    errors = [node.errors for nodes in summaries.nodes for node in nodes]
    errors.append(summaries.regression_errors)
    return (
        BASELINE in study.models
        and (SPECIFIED.key in study.models) == (summaries.inference is not None)
        and tops.encoding == profile.encoding
        and list(map(len, summaries.nodes)) == [len(trees[0].nodes) for trees in tops.trees]
        and all(each is None or each.shape == profile.shares.shape for each in errors)
        and (instability is None or instability.suits(study.description.profile.encoding))
        and len(summaries.conflicts) == len(modular.modules)
        and len(study.validation.recurrence) == sum(len(m.conditions) for m in modular.modules)
        and all(0 <= curve.row < len(modular.rows.risk) for curve in summaries.row_curves)
    )
