"""SafePredict: Kocak, Ramirez, Erkip and Shasha, arXiv:1708.06425."""

import hashlib
import math
from typing import Any, TypeVar

from riskcore.errors import InputError

Prediction = TypeVar("Prediction")

# Neither probability may reach zero, or the gate could never change its mind again.
_LEAST_REFUSAL = 1e-12
_LEAST_ANSWER = 1e-300
_SAVED = ("target_error", "n_steps", "alpha", "beta", "learning_rate", "initial", "random_state")
_RUNNING = ("_answer", "_refusal", "_rate", "_epoch", "_variance", "steps", "_answered", "_lost")


class SafePredict:
    """Lets any predictor answer only as often as keeps its error near `target_error`.

    At each step, pass the prediction through `guard`, then give its loss to `update`.

    Parameters
    ----------
    target_error : float
        The mean loss of an answer to stay within in the long run, between 0 and 1.
    n_steps : int or None, default None
        The number of steps planned. Needed if `alpha` is above 0 with no `learning_rate`.
    alpha : float, default 0.0
        The least probability of answering after an update. Above 0, the gate recovers sooner.
    beta : float, default 1.0
        The greatest such probability. Below 1, the gate starts to refuse sooner.
    learning_rate : float or None, default None
        How far one loss moves the gate: above 0, and at most 100. None uses the doubling trick,
        which now and then lowers the rate and restarts from `initial`.
    initial : float, default 0.5
        The first probability of answering, between 0 and 1.
    random_state : int, default 0
        Seeds the draws of `guard`.

    Attributes
    ----------
    answer_probability : float
        The probability of answering at this step.
    efficiency : float
        The expected share of steps answered so far. NaN before the first update.
    error_rate : float
        The expected loss of an answer so far. NaN before the first update.
    steps : int
        The number of updates so far.

    Examples
    --------
    >>> from riskcore import SafePredict
    >>> gate = SafePredict(target_error=0.05, n_steps=1000, alpha=1 / 1000)
    >>> for _ in range(200):  # the predictor is right
    ...     gate.update(0.0)
    >>> gate.guard("flag")
    'flag'
    >>> for _ in range(20):  # and then wrong
    ...     gate.update(1.0)
    >>> gate.guard("flag") is None
    True
    """

    _answer: float
    _refusal: float  # kept apart, because 1 − _answer would round to zero
    _rate: float
    _variance: float

    def __init__(
        self,
        target_error: float,
        n_steps: int | None = None,
        alpha: float = 0.0,
        beta: float = 1.0,
        *,
        learning_rate: float | None = None,
        initial: float = 0.5,
        random_state: int = 0,
    ) -> None:
        if not (0 < target_error < 1 and 0 < initial < 1):
            raise InputError("target_error and initial must lie between 0 and 1.")
        _check_shifting(alpha, beta)
        if learning_rate is not None and not 0 < learning_rate <= 100:
            raise InputError("learning_rate must be above 0, and at most 100.")
        lacks_steps = n_steps is None and alpha and not learning_rate
        if lacks_steps or (n_steps is not None and n_steps < 1):
            raise InputError("n_steps, the number of steps planned, must be at least 1.")
        self.target_error = target_error
        self.n_steps = n_steps
        self.alpha = alpha
        self.beta = beta
        self.learning_rate = learning_rate
        self.initial = initial
        self.random_state = random_state
        self.steps = 0
        self._answered = 0.0
        self._lost = 0.0
        self._epoch = 0
        self._start_epoch()

    @property
    def answer_probability(self) -> float:
        """The probability of answering at this step."""
        return self._answer

    @property
    def efficiency(self) -> float:
        """The expected share of steps answered so far."""
        return self._answered / self.steps if self.steps else math.nan

    @property
    def error_rate(self) -> float:
        """The expected loss of an answer so far."""
        return self._lost / self._answered if self.steps else math.nan

    def guard(self, prediction: Prediction) -> Prediction | None:
        """The prediction, or None for a refusal. Asking twice in one step gives one answer."""
        return prediction if draw(self.random_state, self.steps) < self._answer else None

    def update(self, loss: float, alpha: float | None = None, beta: float | None = None) -> None:
        """Learns the predictor's loss, from 0 to 1, whether or not it answered.

        `alpha` and `beta` replace the gate's own for this step.
        """
        if not 0 <= loss <= 1:
            raise InputError(f"A loss must lie from 0 to 1, and this one is {loss}.")
        least = self.alpha if alpha is None else alpha
        most = self.beta if beta is None else beta
        if alpha is not None or beta is not None:
            _check_shifting(least, most)
        answer = self._answer
        refusal = self._refusal
        self.steps += 1
        self._answered += answer
        self._lost += answer * float(loss)
        answer *= math.exp(self._rate * (self.target_error - loss))
        shifted = (most - least) / (answer + refusal)
        self._answer = max(least + shifted * answer, _LEAST_ANSWER)
        self._refusal = max(1 - most + shifted * refusal, _LEAST_REFUSAL)
        if self.learning_rate is None:
            self._variance += self._answer * self._refusal
            if self._variance > 1 << self._epoch:
                self._start_epoch()

    def _start_epoch(self) -> None:
        self._answer = self.initial
        self._refusal = 1 - self.initial
        self._epoch += 1
        self._variance = 0.0
        cost = -math.log1p(-self.initial) - ((self.n_steps or 1) - 1) * math.log1p(-self.alpha)
        doubling = math.sqrt(cost / 2**self._epoch) / (1 - self.target_error)
        self._rate = self.learning_rate or min(doubling, 500.0)

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers, fit for JSON, from which `from_dict` resumes exactly."""
        return {name.lstrip("_"): getattr(self, name) for name in _SAVED + _RUNNING}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "SafePredict":
        """Resumes a gate from what `to_dict` gave."""
        try:
            gate = cls(**{name: saved[name] for name in _SAVED})
            for name in _RUNNING:
                setattr(gate, name, type(getattr(gate, name))(saved[name.lstrip("_")]))
        except (KeyError, TypeError):
            raise InputError("This is not a saved gate. Pass what to_dict returned.") from None
        return gate


def _check_shifting(alpha: float, beta: float) -> None:
    if not (0 <= alpha <= beta <= 1 and alpha < 1):
        raise InputError("alpha and beta must satisfy 0 ≤ alpha ≤ beta ≤ 1, with alpha below 1.")


def draw(*keys: object) -> float:
    """A number from 0 to 1 that looks random, and depends on the keys alone."""
    digest = hashlib.sha256("\x1f".join(map(str, keys)).encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48
