"""Choosing a few predictors: those whose refit comes closest to the additive model of them all.

The additive model's risks are far less noisy than the outcomes, so they make a steadier target.
Near its fit the loss is quadratic in the coefficients, and the choice never touches the patients.
"""

from collections.abc import Sequence

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.errors import InputError
from riskcore.models.additive import Additive, first_guess, fit_additive
from riskcore.models.basis import Basis, TermKind, dense_width
from riskcore.models.training_set import TrainingSet, most_rows
from riskcore.text import counted, quoted

_MOST_ROWS = 60_000
_MOST_WORK = 3e10  # rows × terms², past which the additive model sees only a shortlist
_SHORTLIST = 60  # predictors
_BLOCK_ROWS = 8192


def choose_predictors(patients: TrainingSet, most: int, forced: Sequence[str] = ()) -> list[str]:
    """Names at most `most` predictors: the forced ones, then the others in the order of choice.

    A smaller `most` gives the beginning of the same list.
    """
    names = list(patients.frame.columns)
    forced = check_selection(most, forced, names)
    if len(forced) == min(most, len(names)):
        return forced
    listed, others = shortlist(patients, forced)
    additive = additive_on(patients.only(listed), patients.samples[0].subsample(_MOST_ROWS, seed=0))
    fit = additive.fit
    pull = fit.information @ additive.coefficients
    ranked = _forward(additive.basis, fit.information, fit.penalty, pull, forced, most)
    return [*ranked, *others][:most]


def additive_on(patients: TrainingSet, rows: Ints) -> Additive:
    """The additive model of some rows at the first horizon. That of all rows is fitted only once."""
    encoding, sample = patients.encoding, patients.samples[0]
    if len(sample) == len(rows) <= most_rows(encoding):
        return patients.additive()[1]
    return fit_additive(encoding, encoding.locate(patients.seen.iloc[rows]), sample.take(rows))


def check_selection(
    most: int | None, forced: Sequence[str], predictors: Sequence[str]
) -> list[str]:
    """Refuses a choice that cannot be made. Gives the forced predictors, each once."""
    whole = isinstance(most, int | np.integer) and not isinstance(most, bool)
    if most is not None and not (whole and most >= 1):
        raise InputError(
            f"The most predictors to use must be a whole number, at least 1, not {most!r}."
        )
    names = list(dict.fromkeys([forced] if isinstance(forced, str) else forced))
    if unknown := [name for name in names if name not in predictors]:
        raise InputError(
            f"Only a predictor can be forced in, and there is none called {quoted(unknown, ' or ')}. "
            "Correct the name, or leave it out."
        )
    if most is not None and len(names) > most:
        raise InputError(
            f"{counted(len(names), 'predictor')} must be kept ({quoted(names)}), but the limit is "
            f"{most}. Raise the limit, or keep fewer."
        )
    return names


def shortlist(patients: TrainingSet, forced: Sequence[str] = ()) -> tuple[list[str], list[str]]:
    """The predictors that an additive model can afford, and the others from the most promising.

    Only a cohort both long and wide has others. One pass over it ranks the predictors by what each
    adds to those before it, with a slope and a single bend for a number.
    """
    frame, sample = patients.frame, patients.samples[0]
    if frame.shape[1] <= _SHORTLIST + len(forced):
        return list(frame.columns), []
    if len(rows := sample.subsample(_MOST_ROWS, seed=0)) < len(sample):
        sample = sample.take(rows)
        patients = TrainingSet(frame.iloc[rows], [sample], patients.learn_missing)
    if len(rows) * dense_width(patients.encoding) ** 2 <= _MOST_WORK:
        return list(frame.columns), []
    encoding, positions = patients.encoding, patients.positions
    basis = _plainer(Basis.fit(encoding, positions, sample, curves=True))
    weight = sample.evidence
    information = np.zeros((len(basis.terms),) * 2)
    pull = np.zeros(len(basis.terms))
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        design = basis.design(positions[block])
        information += design.gram(weight[block] * sample.rate * (1 - sample.rate))
        pull += design.total(weight[block] * (sample.y[block] - sample.rate))
    penalty = 1 / first_guess(basis)
    ranked = _forward(basis, information, penalty, pull, forced, frame.shape[1], noisy=True)
    return ranked[: _SHORTLIST + len(forced)], ranked[_SHORTLIST + len(forced) :]


def _plainer(basis: Basis) -> Basis:
    """Keeps one trend and the slowest wave of each number."""
    first: dict[tuple[int, bool], int] = {}
    kept = []
    for index, term in enumerate(basis.terms):
        shape = (term.predictor, term.kind == TermKind.CURVE)
        smooth = term.kind in (TermKind.LINEAR, TermKind.RANK, TermKind.CURVE)
        if not smooth or first.setdefault(shape, index) == index:
            kept.append(term)
    return Basis(basis.encoding, tuple(kept))


def _forward(
    basis: Basis,
    information: Floats,
    penalty: Floats,
    pull: Floats,
    forced: Sequence[str],
    most: int,
    noisy: bool = False,
) -> list[str]:
    """Adds predictors one at a time, each with all its terms, by the fall in a quadratic ridge loss.

    `noisy` says that `pull` comes from outcomes, so that many terms would gain more by chance alone.
    """
    names = basis.encoding.names
    owners = basis.predictors[:-1]
    waiting = {name: np.flatnonzero(owners == index) for index, name in enumerate(names)}
    # What is left of each predictor's terms, and of their pull, once those chosen are accounted for.
    left = information + np.diag(penalty)
    pull = pull.copy()

    def enter(terms: Ints) -> None:
        through = np.linalg.solve(left[np.ix_(terms, terms)], left[terms])
        pull[:] -= through.T @ pull[terms]
        left[:] -= left[terms].T @ through

    def gain(name: str) -> float:
        terms = waiting[name]
        if not len(terms):
            return -np.inf
        inverse = np.linalg.inv(left[np.ix_(terms, terms)])
        by_chance = len(terms) - penalty[terms] @ inverse.diagonal() if noisy else 0.0
        return float(pull[terms] @ inverse @ pull[terms] - by_chance)

    enter(np.array([len(owners)]))
    chosen: list[str] = []
    while waiting and len(chosen) < most:
        name = forced[len(chosen)] if len(chosen) < len(forced) else max(waiting, key=gain)
        chosen.append(name)
        enter(waiting.pop(name))
    return chosen
