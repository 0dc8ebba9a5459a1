"""One step at a time, for loops that you own."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Arguments
from ._errors import InputError
from ._frames import library_of, to_numbers

_Native = TypeVar("_Native")


def _labels(kind: str, given: int | Iterable[Hashable]) -> tuple[Any, ...]:
    if isinstance(given, str):
        raise InputError(f"`{kind}` must be a number or a list of names")
    labels = tuple(range(given) if isinstance(given, int | np.integer) else given)
    if len({str(label) for label in labels}) < len(labels):
        raise InputError(f"each of the {kind} needs a name of its own")
    return labels


def _start(
    command: str, labels: Sequence[object], options: dict[str, Any], start: Callable[[list[str], Arguments], _Native]
) -> _Native:
    names = [str(label) for label in labels]
    return start(names, Arguments(command, options, names))


def _in_order(given: Mapping[Any, Any], labels: Sequence[Any], missing: object) -> list[Any]:
    """The values under some labels. A key that is none of them would be dropped without a word, and is refused."""
    if unknown := given.keys() - set(labels):
        raise InputError(f"{sorted(map(str, unknown))[0]!r} is not among {list(labels)[:10]}")
    return [given.get(label, missing) for label in labels]


class Detector:
    """A network that tracks which hypothesis holds, from each agent's log-likelihoods. It can be pickled.

    `agents` and `hypotheses` are each a number or a list of names. The other arguments are those of `detect`.
    """

    def __init__(
        self,
        agents: int | Iterable[Hashable],
        hypotheses: int | Iterable[Hashable],
        *,
        graph: Any = None,
        directed: bool = False,
        weights: Any = None,
        perron: Any = None,
        seed: int | None = None,
        delta: float | None = None,
        classic: bool = False,
    ) -> None:
        options = {key: value for key, value in locals().items() if key not in ("self", "agents", "hypotheses")}
        self.agents = _labels("agents", agents)
        self.hypotheses = _labels("hypotheses", hypotheses)
        count = len(self.hypotheses)
        self._native = _start(
            "detect", self.agents, options, lambda names, call: _native.Detector.start(names, count, call)
        )

    def step(self, log_likelihoods: Any) -> list[Any]:
        """Runs one round, and returns each agent's decision.

        `log_likelihoods` is agents × hypotheses, or a dict of rows by agent, or a pandas frame labelled with both. An
        agent that is left out, or has a NaN, has no reading.
        """
        if library_of(log_likelihoods) == "pandas":
            rows = log_likelihoods.to_dict("index")
            log_likelihoods = {agent: _in_order(row, self.hypotheses, np.nan) for agent, row in rows.items()}
        if isinstance(log_likelihoods, Mapping):
            log_likelihoods = _in_order(log_likelihoods, self.agents, [np.nan] * len(self.hypotheses))
        evidence, shape = to_numbers(log_likelihoods), (len(self.agents), len(self.hypotheses))
        if evidence.shape != shape:
            raise InputError(f"expected log-likelihoods of shape {shape}, agents by hypotheses, not {evidence.shape}")
        return [self.hypotheses[decision] for decision in self._native.step(evidence.ravel())]

    @property
    def log_beliefs(self) -> NDArray[np.float64]:
        """Agents × hypotheses. They are tempered scores, not calibrated probabilities."""
        return self._native.log_beliefs().reshape(len(self.agents), -1)


class Forecaster:
    """Combines experts' forecasts, and learns from outcomes that come at once or later. It can be pickled.

    `experts` is a number or a list of names. The other arguments are those of `forecast`.
    """

    def __init__(
        self,
        experts: int | Iterable[Hashable],
        *,
        rule: Literal["mlpol", "hedge", "boa", "fixed-share"] | None = None,
        signal: Literal["gradient", "regret", "loss"] | None = None,
        loss: str | None = None,
        eta: float | None = None,
        alpha: float | None = None,
        loss_bound: float | None = None,
        horizon: int | None = None,
        graph: Any = None,
        directed: bool = False,
        weights: Any = None,
        perron: Any = None,
        seed: int | None = None,
    ) -> None:
        options = {key: value for key, value in locals().items() if key not in ("self", "experts")}
        self.experts = _labels("experts", experts)
        self._native = _start("forecast", self.experts, options, _native.Forecaster.start)

    def predict(self, forecasts: Any) -> _native.Ticket:
        """Mixes a forecast per expert, given in order or by name in a dict or a pandas Series. Nothing is learnt.

        An expert that is left out, or gives NaN or None, sleeps. The ticket has the `forecast`, or on a graph each
        agent's `forecasts`. Keep it for `observe`.
        """
        if type(forecasts) is not np.ndarray and type(forecasts) is not list:
            if library_of(forecasts) == "pandas":
                forecasts = dict(zip(forecasts.index, to_numbers(forecasts).tolist(), strict=True))
            if isinstance(forecasts, Mapping):
                forecasts = _in_order(forecasts, self.experts, np.nan)
        numbers = to_numbers(forecasts)
        if numbers.ndim != 1:
            raise InputError(f"expected one forecast per expert, not the shape {numbers.shape}")
        return self._native.predict(numbers)

    def observe(self, ticket: _native.Ticket, outcome: float | None) -> list[Any]:
        """Learns an outcome against the forecasts on a ticket, once. None or NaN teaches nothing.

        Returns the experts whose values were wild, and so were not learnt from.
        """
        number = outcome if isinstance(outcome, float) else float(to_numbers([outcome])[0])
        return [self.experts[expert] for expert in self._native.observe(ticket, number)]

    @property
    def weights(self) -> NDArray[np.float64]:
        """For a next round in which every expert is awake: agents × experts, with one row if there is no graph."""
        return self._native.weights().reshape(-1, len(self.experts))

    @property
    def rounds(self) -> int:
        """The number of rounds learnt from."""
        return self._native.rounds()
