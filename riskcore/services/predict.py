"""Scoring patients. Every patient is referred while the model is paused, which no caller can skip.

It needs only a `Predictor`, and loads nothing that trains, validates or reports.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from riskcore.inputs.schema import NO_MAPPING, FileMapping
from riskcore.monitoring.pause_lookup import PauseLookup, Place, look_up_pause
from riskcore.scoring.coding import Census
from riskcore.scoring.predictor import Predictor
from riskcore.scoring.scorer import Scores
from riskcore.sources.cells import Cells

Written = TypeVar("Written")


def predict(
    predictor: Predictor, cells: Cells, place: Place = None, mapping: FileMapping = NO_MAPPING
) -> Scores:
    """Gives each patient's risks and decision. `place` is the project or workspace that monitors the model."""
    paused = look_up_pause(predictor, place).pause is not None
    return predictor.scorer.score(cells, mapping, paused)


def predict_in_parts(
    predictor: Predictor,
    read: Callable[[], Iterable[tuple[Cells, FileMapping]]],
    write: Callable[[Iterator[Scores]], Written],
    place: Place = None,
) -> tuple[Written, PauseLookup]:
    """Does the same for a file of any length, and gives what `write` made of the parts' scores.

    Only all the parts together show that a column is coded otherwise. The file is then read and
    written a second time, so `write` must begin afresh when it is called.
    """
    scorer, found = predictor.scorer, look_up_pause(predictor, place)
    census = Census()

    def scored(known: Census) -> Iterator[Scores]:
        nonlocal census
        for cells, mapping in read():
            scores = scorer.score(cells, mapping, found.pause is not None, census=known)
            census = census + scores.census
            yield scores

    written = write(scored(Census()))
    if census.miscoded(scorer.schema):
        written = write(scored(census))
    return written, found
