"""Which versions of a project share a question, and which a pause."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass

from riskcore.inputs.levels import Levels, same_word
from riskcore.inputs.translation import Translation
from riskcore.inputs.values import level_text
from riskcore.scoring.fingerprint import share_a_decider
from riskcore.scoring.predictor import Predictor
from riskcore.sources.normalisation import name_key
from riskcore.study.study import Study
from riskcore.study.updating.column_definitions import Definitions, moment_of
from riskcore.study.updating.staleness import FROM_THE_LEDGER


@dataclass(frozen=True)
class Lineage:
    family: str  # versions of one family are judged on the same patients, and share any pause
    question: str  # versions of one question share the patients' outcomes


@dataclass(frozen=True)
class Relative:
    lineage: Lineage
    key: str
    data: str | None  # the digest of its training file
    study: Study | None  # None if its file is damaged


def lineage_of(study: Study, earlier: Sequence[Relative]) -> Lineage:
    """Places a new version among the earlier ones, of which the first that fits is taken."""
    own = Lineage(study.key, _asked(study))

    def is_kin(other: Relative) -> bool:
        if other.study:
            return share_a_pause(other.study.predictor, study.predictor)
        # Damage to a model's file must not be a way out of its pause.
        same_data = other.data == study.provenance.data_digest
        return same_data and other.lineage.question == own.question and not study.recalibration

    same = (other for other in earlier if other.key == study.key)
    if kin := next(same, None) or next(filter(is_kin, earlier), None):
        return kin.lineage
    for other in earlier:
        if other.study and _ask_alike(other.study, study):
            return Lineage(own.family, other.lineage.question)
    return own


def share_a_pause(one: Predictor, other: Predictor) -> bool:
    """Whether two are of one family: the model that decides is the same fit, or gives the same risks."""
    deciding = {one.scorer.deciding, other.scorer.deciding}
    for key in deciding & one.fits.keys() & other.fits.keys():
        first, second = one.fits[key], other.fits[key]
        figures = zip(first[2:], second[2:], strict=True)
        if first[:2] == second[:2] and all(math.isclose(*pair, rel_tol=1e-5) for pair in figures):
            return True
    return share_a_decider(one.scorer, other.scorer)


def _asked(study: Study) -> str:
    question = study.question
    timing = question.time and study.schema[question.time].unit
    parts = [name_key(question.outcome), sorted(map(same_word, question.events)), timing]
    definitions = Definitions(study)
    made = [definitions.of(name)[0] for name in (question.outcome, question.time or "")]
    # A corrected label may leave the event's word to other patients.
    labels = study.schema[question.outcome].merge.items()
    ends = (question.events, question.competing)
    codes = sorted((code, label) for code, label in labels if any(label in each for each in ends))
    how = filter(None, [*made, moment_of(study), sorted(map(same_word, question.competing)), codes])
    return hashlib.sha256(json.dumps([*parts, *how]).encode()).hexdigest()[:12]


def _made_alike(old: Study, new: Study) -> bool:
    """Whether both work the outcome and the follow-up out in one way, and from one moment."""
    if moment_of(old) != moment_of(new):
        return False
    # The ledger gives both as plain columns.
    if new.provenance.file_name == FROM_THE_LEDGER and not new.settings.preparation.makers():
        return True
    then, now = Definitions(old), Definitions(new)
    names = ((each.question.outcome, each.question.time or "") for each in (old, new))
    return all(then.agree(one, now, other) for one, other in zip(*names, strict=True))


def _ask_alike(old: Study, new: Study) -> bool:
    """Whether an outcome that was entered for one means the same for the other, at any horizon."""
    then, now = old.question, new.question
    if bool(then.time) != bool(now.time) or not _made_alike(old, new):
        return False
    units = {each.schema[each.question.time].unit for each in (old, new) if each.question.time}
    if len(units - {""}) > 1:
        return False
    translation = Translation(old.schema, new.schema)
    levels = Levels(new.schema[now.outcome].levels, new.schema[now.outcome].codes)

    def followed(values: Sequence[str]) -> set[str | None]:
        found = (translation.values({then.outcome: value}).get(now.outcome) for value in values)
        return {None if each is None else levels.find(level_text(each)) for each in found}

    events, competing = followed(then.events), followed(then.competing)
    # A version that was retrained from the ledger has one value for all the events.
    if new.provenance.file_name == FROM_THE_LEDGER:
        competes_alike = competing & set(now.competing) or not (competing or now.competing)
        return bool(events & set(now.events) and competes_alike)
    same = (events, competing) == (set(now.events), set(now.competing))
    return old.provenance.file_name != FROM_THE_LEDGER and same
