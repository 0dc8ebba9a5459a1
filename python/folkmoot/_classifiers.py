"""Evidence from scikit-learn classifiers. The library is not imported."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._frames import to_array, to_numbers

# What stands in for a probability of 0, as a tree gives, which would silence every other agent for many rounds.
_LEAST = 1e-3


def log_likelihoods(
    classifiers: Sequence[Any],
    readings: Sequence[Any],
    *,
    train_labels: Any = None,
    priors: Mapping[Any, float] | None = None,
) -> NDArray[np.float64]:
    """Rows × agents × classes, from one fitted classifier and one table of readings per agent.

    The classes are in the order of the first classifier's `classes_`. A classifier's probabilities include the share of
    each class in its training data, which the network would count anew in every round, so that is divided out. The
    shares are `priors` if given, or else the classifier's own (naive Bayes, discriminant analysis, or
    `class_weight="balanced"`), or else those in `train_labels`, times any `class_weight`.
    """
    if len(classifiers) != len(readings) or not len(classifiers):
        raise InputError(f"give one table of readings per classifier, not {len(readings)} for {len(classifiers)}")
    classes, evidence = list(classifiers[0].classes_), []
    for agent, (classifier, table) in enumerate(zip(classifiers, readings, strict=True)):
        own = list(classifier.classes_)
        if set(own) != set(classes):
            raise InputError(f"classifier {agent} has other classes than the first; fit each to rows of every class")
        with np.errstate(divide="ignore"):
            exact = hasattr(classifier, "predict_log_proba")
            logs = to_numbers(classifier.predict_log_proba(table) if exact else np.log(classifier.predict_proba(table)))
        floor = np.where(np.isfinite(logs), logs, 0).min(axis=1, keepdims=True, initial=np.log(_LEAST))
        shares = _priors(classifier, own, train_labels, priors)
        if shares is None or not (shares > 0).all():
            raise InputError(
                f"classifier {agent} needs a positive prior for each class; give `train_labels` or `priors`"
            )
        logs = np.where(logs == -np.inf, floor, logs) - np.log(shares / shares.sum())
        evidence.append(logs[:, [own.index(name) for name in classes]])
    if len({len(logs) for logs in evidence}) > 1:
        raise InputError("the agents' tables must have the same number of rows")
    return np.stack(evidence, axis=1)


def _priors(
    classifier: Any, classes: list[Any], labels: Any, given: Mapping[Any, float] | None
) -> NDArray[np.float64] | None:
    """Each class's share, up to a factor, or None if nothing says."""
    if given is not None:
        return to_numbers([given.get(name, 0) for name in classes])
    while hasattr(classifier, "steps") or hasattr(classifier, "best_estimator_"):
        classifier = classifier.steps[-1][1] if hasattr(classifier, "steps") else classifier.best_estimator_
    if hasattr(classifier, "class_log_prior_"):
        return np.exp(to_numbers(classifier.class_log_prior_))
    for name in ("class_prior_", "priors_"):
        if hasattr(classifier, name):
            return to_numbers(getattr(classifier, name))
    weight = getattr(classifier, "class_weight", None) or {}
    if isinstance(weight, str):
        return np.ones(len(classes))
    if labels is None:
        return None
    seen = to_array(labels)
    return to_numbers([np.count_nonzero(seen == name) * weight.get(name, 1) for name in classes])
