"""One step at a time, for loops that you own."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Arguments
from ._errors import InputError
from ._frames import library_of, to_numbers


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


def _in_order(
    given: Mapping[Any, Any], labels: Sequence[Any], missing: object
) -> list[Any]:
    """The value under each label, or `missing`."""
    # Any other key would be dropped without a word.
    unknown = given.keys() - set(labels)
    if unknown:
        first = min(str(key) for key in unknown)
        raise InputError(f"{first!r} is not among {list(labels)[:10]}")
    return [given.get(label, missing) for label in labels]


class Detector:
    """A network that tracks which hypothesis holds, from its agents' log-likelihoods.

    `agents` and `hypotheses` are each a number or a list of names. The other arguments
    are those of `detect`. It can be pickled.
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
        options = dict(locals())
        del options["self"], options["agents"], options["hypotheses"]

        self.agents = _labels("agents", agents)
        self.hypotheses = _labels("hypotheses", hypotheses)
        names = [str(agent) for agent in self.agents]
        call = Arguments("detect", options, names)
        self._native = _native.Detector.start(names, len(self.hypotheses), call)

    def step(self, log_likelihoods: Any) -> list[Any]:
        """Runs one round, and returns each agent's decision.

        `log_likelihoods` is agents × hypotheses, or a dict of rows by agent, or a
        pandas frame labelled with both. An agent that is left out, or has a NaN, has no
        reading.
        """
        given = log_likelihoods
        if library_of(given) == "pandas":
            rows = given.to_dict("index")
            given = {}
            for agent, row in rows.items():
                given[agent] = _in_order(row, self.hypotheses, np.nan)
        if isinstance(given, Mapping):
            no_reading = [np.nan] * len(self.hypotheses)
            given = _in_order(given, self.agents, no_reading)

        evidence = to_numbers(given)
        shape = (len(self.agents), len(self.hypotheses))
        if evidence.shape != shape:
            raise InputError(
                f"expected log-likelihoods of shape {shape}, agents by hypotheses, "
                f"not {evidence.shape}"
            )
        decisions = self._native.step(evidence.ravel())
        return [self.hypotheses[decision] for decision in decisions]

    @property
    def log_beliefs(self) -> NDArray[np.float64]:
        """Agents × hypotheses: tempered scores, not calibrated probabilities."""
        return self._native.log_beliefs().reshape(len(self.agents), -1)


class Forecaster:
    """Combines experts' forecasts, and learns from outcomes that come at any time.

    `experts` is a number or a list of names. The other arguments are those of
    `forecast`. It can be pickled.
    """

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
        graph: Any = None,
        directed: bool = False,
        weights: Any = None,
        perron: Any = None,
        seed: int | None = None,
    ) -> None:
        options = dict(locals())
        del options["self"], options["experts"]

        self.experts = _labels("experts", experts)
        names = [str(expert) for expert in self.experts]
        call = Arguments("forecast", options, names)
        self._native = _native.Forecaster.start(names, call)

    def predict(self, forecasts: Any) -> _native.Ticket:
        """Mixes a forecast per expert. Nothing is learnt.

        They are given in order, or by name in a dict or a pandas Series. An expert that
        is left out, or gives NaN or None, sleeps. The ticket has the `forecast`, or on
        a graph each agent's `forecasts`. Keep it for `observe`.
        """
        # The usual two types skip the tests for the others, which outweigh a round.
        if type(forecasts) is not np.ndarray and type(forecasts) is not list:
            if library_of(forecasts) == "pandas":
                values = to_numbers(forecasts).tolist()
                forecasts = dict(zip(forecasts.index, values, strict=True))
            if isinstance(forecasts, Mapping):
                forecasts = _in_order(forecasts, self.experts, np.nan)

        numbers = to_numbers(forecasts)
        if numbers.ndim != 1:
            raise InputError(
                f"expected one forecast per expert, not the shape {numbers.shape}"
            )
        return self._native.predict(numbers)

    def observe(self, ticket: _native.Ticket, outcome: float | None) -> list[Any]:
        """Learns an outcome against the forecasts on a ticket, once.

        None or NaN teaches nothing. Returns the experts whose values were outliers, and
        so were not learnt from.
        """
        if not isinstance(outcome, float):
            outcome = float(to_numbers([outcome])[0])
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
