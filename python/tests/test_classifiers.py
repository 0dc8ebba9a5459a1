"""Evidence from classifiers, against the true likelihoods."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import (
    LinearDiscriminantAnalysis,
    QuadraticDiscriminantAnalysis,
)
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import ComplementNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

import folkmoot

pytestmark = pytest.mark.filterwarnings("ignore:The `probability` parameter")

# Each reading is two Poisson counts.
RATES = {"calm": [10, 10], "leak": [13, 7.5]}


def draw(labels, seed):
    return np.random.default_rng(seed).poisson([RATES[label] for label in labels])


TRAIN_LABELS = np.repeat(["calm", "leak"], [1900, 100])
TRAIN = draw(TRAIN_LABELS, 1)
# These two have other mixes of the classes, so a mean output is not the prior.
HELD_OUT_LABELS = np.repeat(["calm", "leak"], [300, 900])
HELD_OUT = draw(HELD_OUT_LABELS, 2)
LABELS = np.tile(np.repeat(["calm", "leak"], [200, 400]), 2)
READINGS = draw(LABELS, 3)


def accuracy(evidence, labels=LABELS, **options):
    result = folkmoot.detect(evidence, evidence=True, label=labels, **options)
    return result.agents[0]["balanced_accuracy"]


def bayes_accuracy():
    rates = np.array(list(RATES.values()))
    true = READINGS @ np.log(rates).T - rates.sum(axis=1)
    return accuracy(true[:, None], columns=RATES)


def balanced():
    return LogisticRegression(class_weight="balanced")


def search():
    grid = {"class_weight": [None, "balanced"]}
    return GridSearchCV(LogisticRegression(), grid, scoring="balanced_accuracy", cv=2)


def forest(**options):
    return RandomForestClassifier(10, random_state=1, **options)


CLASSIFIERS = {
    "svc": SVC(class_weight="balanced", probability=True, random_state=1),
    "complement": ComplementNB(),
    "multinomial": MultinomialNB(),
    "discriminant": LinearDiscriminantAnalysis(),
    "weighted": LogisticRegression(class_weight={"leak": 4}),
    "pipeline": make_pipeline(StandardScaler(), balanced()),
    "search": search(),
    "search in a pipeline": make_pipeline(StandardScaler(), search()),
    "calibrated": CalibratedClassifierCV(balanced(), cv=2),
    "frozen": FrozenEstimator(balanced().fit(TRAIN, TRAIN_LABELS)),
    "voting": VotingClassifier([("a", balanced()), ("b", GaussianNB())], voting="soft"),
    "bagging": BaggingClassifier(balanced(), 3, random_state=1),
    "forest": forest(max_depth=3),
    "balanced forest": forest(min_samples_leaf=30, class_weight="balanced"),
}


@pytest.mark.parametrize("classifier", CLASSIFIERS.values(), ids=CLASSIFIERS)
def test_any_classifier_comes_near_the_true_likelihoods(classifier):
    classifier.fit(TRAIN, TRAIN_LABELS)
    best = bayes_accuracy()
    assert best > 0.95
    for known in (
        {"train_labels": TRAIN_LABELS},
        {"held_out": [HELD_OUT], "held_out_labels": HELD_OUT_LABELS},
    ):
        evidence = folkmoot.log_likelihoods([classifier], [READINGS], **known)
        assert accuracy(evidence) > best - 0.04


class Opaque:
    def __init__(self, inner):
        self.classes_ = inner.classes_
        self.predict_proba = inner.predict_proba


def test_held_out_rows_measure_what_a_copy_cannot():
    weights = compute_sample_weight("balanced", TRAIN_LABELS)
    weighted = LogisticRegression().fit(TRAIN, TRAIN_LABELS, sample_weight=weights)
    boosted = AdaBoostClassifier(n_estimators=10).fit(TRAIN, TRAIN_LABELS)
    for classifier in (weighted, Opaque(weighted), boosted):
        evidence = folkmoot.log_likelihoods(
            [classifier],
            [READINGS],
            held_out=[HELD_OUT],
            held_out_labels=HELD_OUT_LABELS,
        )
        assert accuracy(evidence) > bayes_accuracy() - 0.04

    frozen = FrozenEstimator(weighted)
    voting = VotingClassifier([("a", frozen)], voting="soft").fit(TRAIN, TRAIN_LABELS)
    for classifier in (Opaque(weighted), voting):
        with pytest.raises(folkmoot.InputError, match="give `held_out=`.* `priors=`"):
            folkmoot.log_likelihoods(
                [classifier], [READINGS], train_labels=TRAIN_LABELS
            )


@pytest.mark.parametrize(
    ("classifier", "odds"),
    [
        (GaussianNB(), 1 / 19),
        (GaussianNB(priors=[0.25, 0.75]), 3),
        (ComplementNB(), 1),
        (LinearDiscriminantAnalysis(), 1 / 19),
        (balanced(), 1),
    ],
)
def test_some_need_no_labels_and_one_row_is_enough(classifier, odds):
    classifier.fit(TRAIN, TRAIN_LABELS)
    row = [[10, 10]]
    removed = classifier.predict_log_proba(row) - folkmoot.log_likelihoods(
        [classifier], [row]
    )
    assert np.allclose(np.diff(removed), np.log(odds), atol=0.01)


@pytest.mark.parametrize("holder", [pd.DataFrame, pl.DataFrame])
def test_a_pipeline_may_pick_and_encode_a_frames_columns(holder):
    frame = holder({"count": TRAIN[:, 0], "is_low": (TRAIN[:, 1] < 9).astype(int)})
    encoder = make_column_transformer(
        (OneHotEncoder(), ["is_low"]), remainder="passthrough"
    )
    classifier = make_pipeline(encoder, balanced()).fit(frame, TRAIN_LABELS)
    for rows in (frame, frame[:1]):
        evidence = folkmoot.log_likelihoods(
            [copy.deepcopy(classifier)], [rows], train_labels=pl.Series(TRAIN_LABELS)
        )
        assert np.allclose(
            np.diff(evidence)[:, 0], np.diff(classifier.predict_log_proba(rows))
        )


def test_probabilities_too_coarse_for_a_rare_class_are_pointed_out():
    classifier = KNeighborsClassifier(3).fit(TRAIN, TRAIN_LABELS)
    with pytest.warns(UserWarning, match="probability of 0"):
        folkmoot.log_likelihoods([classifier], [READINGS], train_labels=TRAIN_LABELS)


def three_classes(names, seen=((0, 1, 2),) * 2):
    """Evidence that points to each class for 100 rows in turn, and the labels."""
    random = np.random.default_rng(1)
    places = np.repeat([0, 1, 2], 100)
    labels = np.array(names)[places]
    readings = [random.normal(3 * places)[:, None] for _ in seen]
    rows = [np.isin(places, own) for own in seen]
    classifiers = [
        LogisticRegression().fit(table[own], labels[own])
        for table, own in zip(readings, rows, strict=True)
    ]
    train_labels = [labels[own] for own in rows]
    evidence = folkmoot.log_likelihoods(
        classifiers, readings, train_labels=train_labels
    )
    return evidence, labels


@pytest.mark.parametrize("names", [["wet", "dry", "ice"], [1, 2, 3], [7.0, 0.0, 1.0]])
def test_the_classes_keep_their_names(names):
    evidence, labels = three_classes(names)
    assert evidence.classes == tuple(sorted(names))
    assert isinstance(evidence, np.ndarray) and evidence.shape == (300, 2, 3)
    for changed in (
        evidence,
        pickle.loads(pickle.dumps(evidence)),
        copy.deepcopy(evidence).astype(np.float32),
        np.clip(0.5 * evidence, -20, 20),
        evidence[:, :1, ::-1],
        evidence[..., [2, 0, 1]],
        np.concatenate([evidence[:100], evidence[100:]]),
    ):
        assert accuracy(changed, labels, delta=0.5) > 0.9

    # Labels may also give each class by its place, as a plain array needs them.
    places = np.searchsorted(evidence.classes, labels)
    assert accuracy(evidence, places) == accuracy(evidence, labels)

    detector = folkmoot.Detector(2, names)
    decisions = [detector.step(row)[0] for row in evidence]
    assert np.isclose(np.mean(decisions == labels), accuracy(evidence, labels))


@pytest.mark.parametrize("names", [["a", "b", "c"], [1, 2, 3]])
def test_an_array_without_its_names_is_not_scored_against_them(names):
    evidence, labels = three_classes(names)
    for plain in (np.asarray(evidence), np.roll(evidence, 1, axis=2)):
        with pytest.raises(folkmoot.InputError, match="in order as `columns=`"):
            accuracy(plain, labels)
    assert accuracy(np.asarray(evidence), labels, columns=names) > 0.9


def test_classifiers_may_have_seen_different_classes():
    with pytest.warns(UserWarning, match="never saw"):
        evidence, labels = three_classes(["a", "b", "c"], [(1, 2), (0, 1), (0, 2)])
    assert evidence.classes == ("b", "c", "a")
    assert accuracy(evidence, labels) > 0.9


def test_scores_that_are_no_probabilities_need_held_out_rows():
    boosted = AdaBoostClassifier(n_estimators=10).fit(TRAIN, TRAIN_LABELS)
    with pytest.raises(folkmoot.InputError, match="held_out="):
        folkmoot.log_likelihoods([boosted], [READINGS], train_labels=TRAIN_LABELS)


@pytest.mark.parametrize(
    "kind", [GaussianNB, LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis]
)
def test_readings_may_be_stuck_or_few(kind):
    one_stuck = np.column_stack([READINGS[:, 0], np.full(len(READINGS), 0.1)])
    stuck = [np.full((rows, 2), 9.1) for rows in (1, 2, 5, 5000)]
    in_two_places = np.tile([[9.1, 8.3], [12.7, 7.1]], (5, 1))
    for readings in [
        one_stuck,
        one_stuck.round(),
        in_two_places,
        np.zeros((5, 2)),
        *stuck,
    ]:
        classifier = kind().fit(TRAIN, TRAIN_LABELS)
        evidence = folkmoot.log_likelihoods([classifier], [readings])
        expected = classifier.predict_log_proba(readings) - np.log([0.95, 0.05])
        assert np.allclose(evidence[:, 0], expected)


def test_a_detector_takes_classes_by_place_only_if_one_side_has_no_names():
    def decision(labels, hypotheses):
        classifier = GaussianNB().fit(TRAIN, labels)
        step = folkmoot.log_likelihoods([classifier], [[[20, 2]]])[0]
        decided = folkmoot.Detector(1, hypotheses).step(step)
        assert folkmoot.Detector(1, hypotheses).step(list(step)) == decided
        return decided[0]

    assert decision(TRAIN_LABELS, ["Leak", "Calm"]) == "Leak"
    assert decision(TRAIN_LABELS, 2) == 1
    assert decision((TRAIN_LABELS == "leak").astype(int), ["dry", "wet"]) == "wet"
    with pytest.raises(folkmoot.InputError, match="'calm' is not among"):
        decision(TRAIN_LABELS, ["wet", "dry"])
