"""Evidence from scikit-learn classifiers. The library is not imported."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._frames import to_array, to_numbers

# This stands in for a probability of 0, as a tree gives. That would overrule every
# other agent for many rounds.
_MIN_PROBABILITY = 1e-3


def log_likelihoods(
    classifiers: Sequence[Any],
    readings: Sequence[Any],
    *,
    train_labels: Any = None,
    priors: Mapping[Any, float] | None = None,
) -> NDArray[np.float64]:
    """Rows × agents × classes, from a fitted classifier and a table for each agent.

    The classes are in the order of the first classifier's `classes_`. A classifier's
    probabilities include the share of each class in its training data, which the
    network would count anew in every round, so that is divided out. The shares are
    `priors` if given, or else the classifier's own (naive Bayes, discriminant analysis,
    or `class_weight="balanced"`), or else those in `train_labels`, times any
    `class_weight`.
    """
    if len(classifiers) == 0 or len(classifiers) != len(readings):
        raise InputError(
            "give one table of readings per classifier, "
            f"not {len(readings)} for {len(classifiers)}"
        )

    classes = list(classifiers[0].classes_)
    evidence = []
    tables = list(readings)
    for agent, classifier in enumerate(classifiers):
        own_classes = list(classifier.classes_)
        if set(own_classes) != set(classes):
            raise InputError(
                f"classifier {agent} has other classes than the first; "
                "fit each to rows of every class"
            )

        shares = _priors(classifier, own_classes, train_labels, priors)
        if shares is None or not (shares > 0).all():
            raise InputError(
                f"classifier {agent} needs a positive prior for each class; "
                "give `train_labels=` or `priors=`"
            )

        # By Bayes' rule, p(x | class) is proportional to p(class | x) / p(class).
        posteriors = _log_probabilities(classifier, tables[agent])
        logs = posteriors - np.log(shares / shares.sum())
        in_common_order = [own_classes.index(name) for name in classes]
        evidence.append(logs[:, in_common_order])

    if len({len(logs) for logs in evidence}) > 1:
        raise InputError("the agents' tables must have the same number of rows")
    return np.stack(evidence, axis=1)


def _log_probabilities(classifier: Any, table: Any) -> NDArray[np.float64]:
    """Rows × classes, with no −∞."""
    with np.errstate(divide="ignore"):
        if hasattr(classifier, "predict_log_proba"):
            logs = to_numbers(classifier.predict_log_proba(table))
        else:
            logs = to_numbers(np.log(classifier.predict_proba(table)))

    # An impossible class must not end up above one that was merely unlikely.
    finite = np.where(np.isfinite(logs), logs, 0)
    floor = finite.min(axis=1, keepdims=True, initial=np.log(_MIN_PROBABILITY))
    return np.where(logs == -np.inf, floor, logs)


def _unwrapped(classifier: Any) -> Any:
    """The classifier inside any pipelines and searches."""
    if hasattr(classifier, "steps"):
        _, last_step = classifier.steps[-1]
        return _unwrapped(last_step)
    if hasattr(classifier, "best_estimator_"):
        return _unwrapped(classifier.best_estimator_)
    return classifier


def _priors(
    classifier: Any, classes: list[Any], labels: Any, given: Mapping[Any, float] | None
) -> NDArray[np.float64] | None:
    """Each class's share, up to a factor, or None if nothing says."""
    if given is not None:
        return to_numbers([given.get(name, 0) for name in classes])

    # Naive Bayes and discriminant analysis keep theirs.
    classifier = _unwrapped(classifier)
    if hasattr(classifier, "class_log_prior_"):
        return np.exp(to_numbers(classifier.class_log_prior_))
    for attribute in ("class_prior_", "priors_"):
        if hasattr(classifier, attribute):
            return to_numbers(getattr(classifier, attribute))

    class_weight = getattr(classifier, "class_weight", None) or {}
    if isinstance(class_weight, str):
        # "balanced" and its kin make the classes equally likely.
        return np.ones(len(classes))
    if labels is None:
        return None

    seen = to_array(labels)
    counts = [np.count_nonzero(seen == name) for name in classes]
    factors = [class_weight.get(name, 1) for name in classes]
    return to_numbers(counts) * to_numbers(factors)
