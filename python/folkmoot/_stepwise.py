"""One step at a time, for loops that you own."""

import copy
import warnings
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Arguments
from ._attributes import Guarded
from ._errors import InputError
from ._frames import to_numbers
from ._native import Ticket
from ._steps import Labels, evidence_of, row_of


def _labels(kind: str, given: int | Iterable[Hashable]) -> tuple[Any, ...]:
    """The labels of agents, hypotheses or experts, from their number or their names."""
    if isinstance(given, str):
        raise InputError(f"`{kind}=` must be a number or a list of names")
    if isinstance(given, int | np.integer):
        return tuple(range(given))

    labels = tuple(given)
    if len({str(label) for label in labels}) < len(labels):
        raise InputError(f"each of the {kind} needs a name of its own")
    return labels


def _arguments(command: str, options: dict[str, Any], names: list[str]) -> Arguments:
    call = Arguments(command, options, names)
    # There is no summary to hold them.
    for note in call.notes:
        warnings.warn(note, stacklevel=3)
    return call


def _number(keyword: str, value: Any) -> float:
    numbers = to_numbers(value)
    if numbers.size != 1:
        raise InputError(f"`{keyword}` must be one number, not {numbers.size}")
    return float(numbers.item())


class _Stepped(Guarded):
    """What the two classes share."""

    _native: Any

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(value, Labels)
        }

    def __copy__(self) -> Self:
        """A copy goes its own way. It would otherwise step the original too."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _native=copy.copy(self._native))
        return twin


class Detector(_Stepped):
    """A network that tracks which hypothesis holds, from its agents' log-likelihoods.

    `agents` and `hypotheses` are each a number or a list of names. The other arguments
    are those of `detect`. It can be pickled. Only `delta` can be changed later.
    """

    agents: tuple[Any, ...]
    hypotheses: tuple[Any, ...]
    _native: _native.Detector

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
        options = dict(locals())
        del options["self"], options["agents"], options["hypotheses"]

        vars(self)["agents"] = _labels("agents", agents)
        vars(self)["hypotheses"] = _labels("hypotheses", hypotheses)
        names = [str(agent) for agent in self.agents]
        call = _arguments("detect", options, names)
        self._native = _native.Detector.start(names, len(self.hypotheses), call)

    @cached_property
    def _agents(self) -> Labels:
        return Labels("agents", self.agents)

    @cached_property
    def _hypotheses(self) -> Labels:
        return Labels("hypotheses", self.hypotheses)

    def step(self, log_likelihoods: Any) -> list[Any]:
        """Runs one round, and returns each agent's decision.

        `log_likelihoods` is agents × hypotheses. Whatever has names is matched by them:
        a dict of rows by agent, a frame or a structured array with a column for each
        hypothesis, or a row of AGENT:HYPOTHESIS. An agent that is left out, or has a
        missing value, has no reading.
        """
        evidence = evidence_of(log_likelihoods, self._agents, self._hypotheses)
        decisions = self._native.step(evidence.ravel())
        return [self.hypotheses[decision] for decision in decisions]

    @property
    def delta(self) -> float | None:
        """The step size, or None if `classic`. A new one keeps the beliefs so far."""
        return self._native.delta()

    @delta.setter
    def delta(self, delta: float) -> None:
        self._native.set_delta(_number("delta", delta))

    @property
    def log_beliefs(self) -> NDArray[np.float64]:
        """Agents × hypotheses: tempered scores, not calibrated probabilities."""
        return self._native.log_beliefs().reshape(len(self.agents), -1)


class Forecaster(_Stepped):
    """Combines experts' forecasts, and learns from outcomes that come at any time.

    `experts` is a number or a list of names. The other arguments are those of
    `forecast`. It can be pickled.
    """

    experts: tuple[Any, ...]
    _native: _native.Forecaster

    def __init__(
        self,
        experts: int | Iterable[Hashable],
        *,
        rule: str | None = None,
        signal: Literal["gradient", "regret", "loss"] | None = None,
        loss: str | None = None,
        eta: float | None = None,
        alpha: float | None = None,
        loss_bound: float | None = None,
        horizon: int | None = None,
        no_correction: bool = False,
        keep_outliers: bool = False,
        interval: float | None = None,
        graph: Any = None,
        directed: bool = False,
        weights: Any = None,
        perron: Any = None,
        seed: int | None = None,
    ) -> None:
        options = dict(locals())
        del options["self"], options["experts"]

        vars(self)["experts"] = _labels("experts", experts)
        names = [str(expert) for expert in self.experts]
        call = _arguments("forecast", options, names)
        self._native = _native.Forecaster.start(names, call)

    @cached_property
    def _experts(self) -> Labels:
        return Labels("experts", self.experts)

    def predict(self, forecasts: Any) -> Ticket:
        """Mixes a forecast per expert. Nothing is learnt.

        They are given in order, or by name in a dict, a pandas Series, a record or a
        frame of one row. An expert that is left out, or whose value is missing, sleeps.
        The ticket has the `forecast`, or on a graph each agent's `forecasts`, and with
        an `interval` its `lower` and `upper`. Keep it for `observe`.

        Call it once a round: "auto" counts the calls to know how far ahead of the
        outcomes it is.
        """
        # The usual two types skip the tests for the others, which outweigh a round.
        is_plain_array = type(forecasts) is np.ndarray and not forecasts.dtype.names
        if not is_plain_array and type(forecasts) is not list:
            forecasts = row_of(forecasts, self._experts)

        numbers = to_numbers(forecasts)
        if numbers.ndim != 1:
            raise InputError(
                f"expected one forecast per expert, not the shape {numbers.shape}"
            )
        return self._native.predict(numbers)

    def observe(self, ticket: Ticket, outcome: float | None) -> list[Any]:
        """Learns an outcome against the forecasts on one of its own tickets, once.

        A missing outcome teaches nothing. Returns the experts whose values were
        outliers, which are all that were awake if the outcome was one.
        """
        if not isinstance(outcome, float):
            outcome = _number("outcome", outcome)
        outliers = self._native.observe(ticket, outcome)
        return [self.experts[expert] for expert in outliers]

    @property
    def weights(self) -> NDArray[np.float64]:
        """Agents × experts, for a next round in which every expert is awake.

        With no graph, there is one row.
        """
        return self._native.weights().reshape(-1, len(self.experts))

    @property
    def rounds(self) -> int:
        """The number of rounds learnt from."""
        return self._native.rounds()
