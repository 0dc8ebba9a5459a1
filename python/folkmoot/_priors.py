"""The prior that a classifier's probabilities embody, measured from its output.

By Bayes' rule, a classifier gives q(k | x) ∝ prior(k) · p(x | k). Its output on rows
whose mix of classes is unknown does not tell the prior: more rows of a class look just
like a greater prior. So there are two ways, each with rows whose labels are known.
"""

import warnings
from collections.abc import Sequence
from enum import Enum
from importlib import import_module
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ._frames import library_of, to_numbers

Shares: TypeAlias = NDArray[np.float64]

_MAX_ITERATIONS = 2000
_TOLERANCE = 1e-6

# A copy is fitted to this many rows, or to more if the rarest class needs them.
_BLIND_ROWS = 2000
_MIN_ROWS_OF_CLASS = 50

# A loop may ask again for every row, so what each classifier gave is kept.
_measured: WeakKeyDictionary[Any, dict[str, Shares]] = WeakKeyDictionary()


class Unmeasurable(Exception):
    """Why a prior cannot be measured."""


class _Blur(Enum):
    """Which columns of numbers get noise, in the rows that a copy is fitted to."""

    NONE = 0
    # Those stuck at a fraction, whose rounding errors would pass for a spread. If rows
    # had to be drawn more than once, also those whose values seldom repeat.
    SOME = 1
    ALL = 2


def prior_on_rows(posteriors: NDArray[np.float64], is_of_class: NDArray[Any]) -> Shares:
    """From the output on labelled rows. Both arrays are rows × classes.

    Weigh the rows so that each class counts the same. Once the prior is divided out,
    the probabilities must then average to equal shares. Just one prior does that, and
    it is the one of least log loss. Scaling each class by its excess finds it.
    """
    weights = is_of_class @ (1 / is_of_class.sum(axis=0))
    prior: Shares = weights @ posteriors
    for _ in range(_MAX_ITERATIONS):
        excess = (weights / (posteriors @ (1 / prior))) @ posteriors / prior
        prior = prior * excess
        if np.abs(excess - 1).max() < _TOLERANCE:
            break
    return prior


def prior_when_blind(classifier: Any, table: Any, counts: Shares | None) -> Shares:
    """From the output of a copy that is fitted to labels unrelated to the rows.

    With nothing to learn from a row, all that it can give is its prior, whatever
    weighting, resampling or calibration leads there. The labels have the `counts` of
    each class that the classifier was fitted to, and the rows are drawn from `table`.
    """
    if not hasattr(classifier, "get_params"):
        raise Unmeasurable("it is not a scikit-learn estimator, which could be copied")
    learner = _as_chosen(classifier)
    recorded = _recorded_counts(learner)
    if recorded is not None:
        counts = recorded

    # AdaBoost's output is a squeezed score, so to divide a prior out overshoots.
    is_boosted = hasattr(_last_step(learner), "estimator_errors_")
    if is_boosted and counts is not None and counts.max() > 1.5 * counts.min():
        raise Unmeasurable(
            "its scores are not probabilities, and its classes are uneven"
        )

    known = _measured.setdefault(classifier, {})
    key = repr((learner, classifier.classes_, counts))
    if key not in known:
        _check_learns_afresh(learner)
        if counts is None:
            known[key] = _prior_of_any_labels(learner, classifier.classes_, table)
        else:
            known[key] = _blind_prior(learner, classifier.classes_, table, counts)
    return known[key]


def _clone(estimator: Any) -> Any:
    return import_module("sklearn.base").clone(estimator)


def _is_frozen(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba") and _clone(estimator) is estimator


def _as_chosen(estimator: Any) -> Any:
    """An estimator with each search replaced by its choice, which noise would upset."""
    if hasattr(estimator, "best_estimator_"):
        return _as_chosen(estimator.best_estimator_)
    if _is_frozen(estimator):
        return _as_chosen(estimator.estimator)
    if hasattr(estimator, "steps"):
        *earlier, (name, last) = estimator.steps
        return _clone(estimator).set_params(steps=[*earlier, (name, _as_chosen(last))])
    return estimator


def _check_learns_afresh(learner: Any) -> None:
    # A calibrator sets the prior, whatever is inside it.
    if hasattr(_last_step(learner), "calibrated_classifiers_"):
        return
    for part in learner.get_params().values():
        is_search = hasattr(part, "param_grid") or hasattr(part, "param_distributions")
        if is_search or _is_frozen(part):
            raise Unmeasurable("it holds a search or a classifier that is frozen")


def _last_step(learner: Any) -> Any:
    while hasattr(learner, "steps"):
        _, learner = learner.steps[-1]
    return learner


def _recorded_counts(learner: Any) -> Shares | None:
    """The mix that it was fitted to, if it kept that. Sample weights count in it."""
    last = _last_step(learner)
    for attribute in ("class_count_", "priors_"):
        if hasattr(last, attribute):
            counts = to_numbers(getattr(last, attribute))
            return counts * (_BLIND_ROWS / min(counts.sum(), _BLIND_ROWS))
    return None


def _prior_of_any_labels(learner: Any, classes: Any, table: Any) -> Shares:
    """The prior, if it is the same for two opposite mixes of labels."""
    skewed = np.linspace(1, 4, len(classes))
    skewed *= _BLIND_ROWS / skewed.sum()
    one = _blind_prior(learner, classes, table, skewed)
    other = _blind_prior(learner, classes, table, skewed[::-1])
    if not np.allclose(one, other, rtol=0.02, atol=0):
        raise Unmeasurable("its prior follows the labels that it was fitted to")
    return one


def _blind_prior(learner: Any, classes: Any, table: Any, counts: Shares) -> Shares:
    mix = counts / counts.sum()
    enough = max(_BLIND_ROWS, _MIN_ROWS_OF_CLASS / mix.min())
    fewer = counts * min(1, enough / counts.sum())

    # Some estimators cannot take fewer rows, and some no value that they never saw.
    # Others cannot take a column that is stuck.
    try:
        output = _blind_output(learner, classes, table, fewer, _Blur.SOME)
    except Unmeasurable:
        try:
            output = _blind_output(learner, classes, table, counts, _Blur.NONE)
        except Unmeasurable:
            output = _blind_output(learner, classes, table, fewer, _Blur.ALL)

    # The measurement has noise, which a weak sensor would feel. So where it agrees
    # with the labels' own mix, equal shares or a stated prior, that stands for it.
    measured: Shares = output.mean(axis=0)
    margin = 5 * output.std(axis=0) / np.sqrt(len(output)) + 0.02 * measured
    exact = [mix, np.full(len(mix), 1 / len(mix))]
    for attribute in ("class_prior_", "priors_"):
        if hasattr(_last_step(learner), attribute):
            exact.append(to_numbers(getattr(_last_step(learner), attribute)))
    nearest = min(exact, key=lambda shares: np.abs(shares - measured).max())
    return nearest if (np.abs(nearest - measured) <= margin).all() else measured


def _blind_output(
    learner: Any, classes: Any, table: Any, counts: Shares, blur: _Blur
) -> NDArray[np.float64]:
    random = np.random.default_rng(0)
    rows_of_class = np.maximum(counts.round().astype(int), 1)
    labels = random.permutation(np.repeat(classes, rows_of_class))

    copy = _clone(learner)
    unseeded = [
        name
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    try:
        copy.set_params(**dict.fromkeys(unseeded, 0))
        fitting, asking = _draw_rows(table, len(labels), random, blur)
        # That it does not converge on noise is no news.
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            output = to_numbers(copy.fit(fitting, labels).predict_proba(asking))
    except Exception as error:
        raise Unmeasurable(f"a copy of it could not be fitted ({error})") from error

    if not (output.mean(axis=0) > 0).all():
        raise Unmeasurable("a copy of it gave no probabilities")
    return output


def _draw_rows(
    table: Any, count: int, random: np.random.Generator, blur: _Blur
) -> Sequence[Any]:
    """Two tables of `count` rows each, which repeat about as much as the table's do.

    A tree follows class weights among equal rows, and ignores them among distinct ones.
    """
    resample = import_module("sklearn.utils").resample
    is_short = np.shape(table)[0] < 2 * count
    drawn = resample(table, n_samples=2 * count, replace=is_short, random_state=0)
    if blur is not _Blur.NONE:
        drawn = _blurred(drawn, table, random, blur, is_short)
    return drawn[:count], drawn[count:]


def _blurred(
    drawn: Any, table: Any, random: np.random.Generator, which: _Blur, is_short: bool
) -> Any:
    """The drawn rows, with noise in some columns of numbers."""

    def blur(values: NDArray[Any], source: NDArray[Any]) -> NDArray[Any]:
        if source.dtype.kind not in "fiu":
            return values
        distinct = len(np.unique(source))
        is_stuck = distinct == 1 and source[0] % 1 > 0
        was_repeated = is_short and distinct > len(source) / 2
        if not (which is _Blur.ALL or is_stuck or was_repeated):
            return values
        # It is positive, since some classifiers take only counts.
        scale = (np.nanstd(source) if distinct > 1 else 0) or 1.0
        blurred: NDArray[Any] = values + 0.1 * scale * random.random(len(values))
        return blurred

    if library_of(table) in ("pandas", "polars"):
        columns = {}
        for name in table.columns:
            columns[name] = blur(drawn[name].to_numpy(), table[name].to_numpy())
        return type(table)(columns)

    if library_of(table) == "scipy" or np.ndim(table) != 2:
        return drawn
    pairs = zip(np.asarray(drawn).T, np.asarray(table).T, strict=True)
    return np.column_stack([blur(values, source) for values, source in pairs])
