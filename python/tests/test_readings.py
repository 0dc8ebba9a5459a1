"""The keywords of detection, and a `Detector` that has a model, against `detect`."""

import copy
import pickle
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import folkmoot

COLUMNS = ["a_x", "a_y", "b_x", "c_x", "d_x", "e_x"]
GROUPED = {"group_by_prefix": "_"}


def recording(rows, seed):
    """Every sensor rises a little in a leak, which comes and goes each 50 rows."""
    is_leak = np.arange(rows) // 50 % 2
    noise = np.random.default_rng(seed).normal(size=(rows, len(COLUMNS)))
    frame = pd.DataFrame(noise + 1.5 * is_leak[:, None], columns=COLUMNS)
    return frame.assign(time=range(rows), state=np.where(is_leak, "leak", "calm"))


TRAIN = recording(600, seed=1)
NORMAL = TRAIN[TRAIN.state == "calm"].drop(columns="state")


def faulty():
    """No sensor has the first 3 rows. One then stops, one sticks and one jumps."""
    frame = recording(130, seed=2)
    frame.loc[:2, COLUMNS] = np.nan
    frame.loc[100:, "a_y"] = np.nan
    frame.loc[90:, "c_x"] = 0.25
    frame.loc[129, "e_x"] = 20
    return frame


def fitted(**options):
    return folkmoot.fit(TRAIN, label="state", **GROUPED, **options)


def pickled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize(
    ("fit", "options", "fusion"),
    [
        (fitted, {}, "relay"),
        (fitted, {"graph": "path"}, "relay"),
        (fitted, {"graph": "path", "exchanges": 2, "switch_rate": 0.2}, "relay"),
        (fitted, {"graph": "ring", "fusion": "average"}, "average"),
        (fitted, {"graph": "ring", "weights": "uniform"}, "average"),
        (lambda: fitted(likelihood="gaussian"), {"graph": "ring"}, "average"),
        (lambda: folkmoot.fit(NORMAL, normal=True), {"graph": "ring"}, "relay"),
    ],
)
def test_steps_equal_detect_through_pickles_and_copies(fit, options, fusion):
    model, table = fit(), faulty()
    batch = folkmoot.detect(table[COLUMNS], model=model, beliefs=True, **options)
    detector = folkmoot.Detector(model=model, **options)
    assert detector.fusion == fusion
    assert list(detector.agents) == batch.names
    assert list(detector.hypotheses) == batch.hypotheses

    twins = [pickled, copy.copy, copy.deepcopy]
    for number, row in enumerate(table[COLUMNS].to_numpy()):
        assert detector.step(row) == batch.decisions[number].tolist()
        original, detector = detector, twins[number % 3](detector)
        original.step(row + 1)
        assert np.array_equal(detector.log_beliefs, batch.log_beliefs[number])


def test_log_likelihoods_can_be_relayed():
    evidence = np.random.default_rng(1).normal(size=(30, 5, 3))
    options = {"graph": "path", "switch_rate": 0.1}
    batch = folkmoot.detect(evidence, evidence=True, beliefs=True, **options)
    detector = folkmoot.Detector(5, 3, **options)
    for row, beliefs in zip(evidence, batch.log_beliefs, strict=True):
        detector.step(row)
        detector = pickled(detector)
        assert np.array_equal(detector.log_beliefs, beliefs)


ROWS = {
    "lists": lambda frame: frame[COLUMNS].to_numpy(object, na_value=None).tolist(),
    "dicts": lambda frame: frame.iloc[:, ::-1].to_dict("records"),
    "absent": lambda frame: [row.dropna().to_dict() for _, row in frame.iterrows()],
    "series": lambda frame: [row[::-1] for _, row in frame.iterrows()],
    "tuples": lambda frame: frame.itertuples(),
    "records": lambda frame: frame.to_records(index=False),
    "frames": lambda frame: pl.DataFrame(frame.to_dict("list")).iter_slices(1),
}


@pytest.mark.parametrize("rows_of", ROWS.values(), ids=ROWS)
def test_readings_go_by_name(rows_of):
    batch = folkmoot.detect(faulty(), model=fitted(out="fit"), beliefs=True)
    detector = folkmoot.Detector(model="fit/model.toml")
    assert detector.columns == tuple(COLUMNS)
    assert [detector.step(row) for row in rows_of(faulty())] == batch.decisions.tolist()
    assert np.array_equal(detector.log_beliefs, batch.log_beliefs[-1])


def test_a_row_that_raises_changes_nothing():
    detector = folkmoot.Detector(model=fitted(), graph="ring")
    detector.step(np.ones(6))
    before = pickle.dumps(detector)
    for row, message in [
        ({"a_x": 1, "b_z": 1}, "'b_z' is not among the columns"),
        (pd.Series({"a": 1.0}), "'a' is not among"),
        ({"a_x": 1, "e_x": np.inf}, "column `e_x`: inf is not within"),
        ({"a_x": 1, "e_x": "high"}, "expected numbers"),
        ([1, 2, 3], "expected 6 readings"),
        (np.ones((3, 2)), r"shape \(3, 2\)"),
    ]:
        with pytest.raises(folkmoot.InputError, match=message):
            detector.step(row)
        assert pickle.dumps(detector) == before


def test_settings_that_conflict_are_refused():
    model = fitted()
    for options, message in [
        ({}, "give either `model=`"),
        ({"agents": 2}, "give either `model=`"),
        ({"model": model, "hypotheses": 2}, "give either `model=`"),
        ({"model": model, "delta": 0.1, "exchanges": 2}, "drop one"),
        ({"model": "absent.toml"}, "absent.toml"),
        ({"agents": 2, "hypotheses": 2, "fusion": "relay"}, "`switch_rate=0.01`"),
    ]:
        with pytest.raises(folkmoot.InputError, match=message):
            folkmoot.Detector(**options)
    with pytest.raises(folkmoot.InputError, match="the relay has no step size"):
        folkmoot.Detector(model=model).delta = 0.1
    with pytest.raises(folkmoot.InputError, match="tables"):
        fitted(likelihood="forest")


def test_a_new_delta_keeps_the_model_and_its_features():
    model = fitted()
    steady, reset = (folkmoot.Detector(model=model, delta=0.3) for _ in range(2))
    for row in TRAIN[COLUMNS].to_numpy()[:20]:
        reset.delta = 0.3
        assert steady.step(row) == reset.step(row)
    assert np.array_equal(steady.log_beliefs, reset.log_beliefs)


def test_health_names_what_is_wrong_at_the_last_row():
    detector = folkmoot.Detector(model=fitted())
    for row in faulty()[COLUMNS].to_numpy():
        detector.step(row)
    assert detector.health == pickled(detector).health
    assert detector.health == [
        {"name": "a_y", "condition": "silent"},
        {"name": "c_x", "condition": "stuck"},
        {"name": "e_x", "condition": "out_of_range"},
    ]
    detector.step(np.zeros(6))
    assert detector.health == []


def test_health_counts_up_to_that_of_the_summary():
    # With this guard, any score of its agent is odd.
    text = fitted().text("model.toml")
    model, table = Path("strict.toml"), faulty()
    model.write_text(re.sub(r"(?s)(guards\.d\].*?usual = )\S+", r"\g<1>1e-6", text))
    detector = folkmoot.Detector(model=model, graph="ring")
    rows = Counter()
    for row in table[COLUMNS].to_numpy():
        detector.step(row)
        rows.update((each["name"], each["condition"]) for each in detector.health)

    health = folkmoot.detect(table, model=model, graph="ring").health
    assert rows == {(each["name"], each["condition"]): each["rows"] for each in health}
    assert ("d", "muted") in rows


def test_spells_of_alarm_are_a_table():
    table = pd.DataFrame(0.0, index=range(12), columns=COLUMNS)
    table.loc[10:, "d_x"] = 9
    result = folkmoot.detect(table, train=NORMAL, normal=True, **GROUPED)
    for each in (result, pickled(result)):
        assert each.to_frame().index.equals(table.index)
        assert each.to_frame("alarms").to_dict("records") == [
            {"start": "11", "end": "12", "rows": 2, "suspect": "d"}
        ]


def test_tune_takes_a_list_of_rates(assert_same):
    faulty().to_csv("test.csv", index=False)
    options = {"model": fitted(out="fit"), "graph": "path"}
    result = folkmoot.tune("test.csv", switch_rate=[0.01, 0.1], exchanges=2, **options)
    flags = "--model fit/model.toml --graph path --switch-rate 0.01,0.1 --exchanges 2"
    assert_same(result, f"tune test.csv {flags}")
    assert pickled(result).to_frame().equals(result.to_frame())

    relays = result.to_frame().query("fusion == 'relay'")
    assert set(relays.switch_rate) == {0.01, 0.1} and relays.delta.isna().all()
    averaged = folkmoot.tune("test.csv", fusion="average", **options).to_frame()
    assert set(averaged.fusion) == {"average"}


def test_an_alarm_names_its_suspect():
    detector = folkmoot.Detector(model=folkmoot.fit(NORMAL, normal=True, **GROUPED))
    assert detector.step(np.zeros(6)) == ["normal"] * 5
    assert detector.suspects == [None] * 5
    assert detector.step({"a_x": 0, "d_x": 9}) == ["abnormal"] * 5
    assert detector.suspects == ["d"] * 5


def test_no_evidence_is_no_decision():
    table, model = faulty()[COLUMNS], fitted()
    result = folkmoot.detect(table, model=model)
    for each in (result, pickled(result)):
        assert each.decisions[:3].tolist() == [[None] * 5] * 3
        assert each.to_frame().isna().sum().tolist() == [3] * 5
        assert each.to_frame(library="polars")["a"].null_count() == 3
    assert folkmoot.Detector(model=model).step({}) == [None] * 5
    assert folkmoot.Detector(2, 2).step([None, None]) == [None, None]


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"private": True, "exchanges": 2}, "--private --exchanges 2"),
        ({"fusion": "average"}, "--fusion average"),
        (
            {"likelihood": "gaussian", "switch_rate": 0.01},
            "--likelihood gaussian --switch-rate 0.01",
        ),
    ],
)
def test_keywords_do_what_their_flags_do(options, flags, assert_same):
    TRAIN.to_csv("train.csv", index=False)
    faulty().to_csv("test.csv", index=False)
    given = {"train": "train.csv", "label": "state", "graph": "path", **options}
    flags = f"test.csv --train train.csv --label state --graph path {flags}"
    assert_same(pickled(folkmoot.detect("test.csv", **given)), f"detect {flags}")


def test_an_alarm_needs_no_label(assert_same):
    NORMAL.to_csv("normal.csv", index=False)
    model = folkmoot.fit(NORMAL, normal=True, false_alarms=0.05)
    assert_same(model, "fit normal.csv --normal --false-alarms 0.05")
    assert model.held_out["false_alarm_rate"] < 0.2
    found = folkmoot.detect(faulty(), train=NORMAL, normal=True, false_alarms=0.05)
    assert np.array_equal(
        found.decisions, folkmoot.detect(faulty(), model=model).decisions
    )
