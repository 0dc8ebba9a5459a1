"""Arrays in any layout, and arrays that stand for a column."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import folkmoot


def packed(array):
    """A field after an int32, whose strides are no multiple of its items' size."""
    records = np.zeros(array.shape, [("pad", "i4"), ("cell", array.dtype)])
    records["cell"] = array
    return records["cell"]


def unaligned(array):
    bytes_ = b"\0" + array.tobytes()
    return np.frombuffer(bytes_, array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "packed": packed,
    "unaligned": unaligned,
    "backwards": lambda array: np.flip(np.flip(array).copy()),
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "Fortran": np.asfortranarray,
    "masked": lambda array: np.ma.array(packed(array), mask=False),
    "matrix": lambda array: array.view(np.matrix) if array.ndim == 2 else array,
}


def every_use(arrange):
    random = np.random.default_rng(1)
    table = arrange(random.normal(size=(40, 3)))
    outcomes = arrange(random.normal(size=40))
    labels = arrange(np.arange(40) // 20)
    days = arrange(np.arange(40).astype("datetime64[D]").astype("datetime64[us]"))
    weights = arrange(np.array([[0.5, 0.25, 0], [0.5, 0.5, 0.75], [0, 0.25, 0.25]]))
    links = arrange(np.array([[0.0, 1, 1], [1, 0, 0], [1, 0, 0]]))
    evidence = arrange(random.normal(size=(40, 3, 2)))
    results = [
        folkmoot.forecast(table, outcome=outcomes, time=days, by=labels, delay=labels),
        folkmoot.forecast({"y": outcomes, "a": arrange(-outcomes)}, outcome="y"),
        folkmoot.fit(table, label=labels),
        folkmoot.detect(evidence, evidence=True, label=labels, weights=weights),
        folkmoot.network(links, perron=arrange(np.array([1.0, 2, 3]))),
    ]

    detector = folkmoot.Detector(3, 3, weights=weights)
    detector.step(arrange(random.normal(size=(3, 3))))
    ticket = folkmoot.Forecaster(40).predict(outcomes)
    return (
        [each.files for each in results],
        detector.log_beliefs.tolist(),
        ticket.forecast,
    )


@pytest.mark.parametrize("arrange", LAYOUTS.values(), ids=LAYOUTS)
def test_no_layout_changes_a_result(arrange):
    assert every_use(arrange) == every_use(np.array)


def test_an_array_may_repeat_one_item():
    assert folkmoot.Forecaster(3).predict(np.broadcast_to(2.0, 3)).forecast == 2


def table():
    random = np.random.default_rng(1)
    y = random.normal(size=80)
    frame = pd.DataFrame({"a": y + random.normal(size=80), "y": y, "b": y + 1})
    frame.loc[[0, 79], "y"] = np.nan
    return frame


def test_a_structured_array_is_its_table():
    frame = table().assign(b=lambda frame: (10 * frame.b).astype("int32"))[
        ["b", "y", "a"]
    ]
    expected = folkmoot.forecast(frame, outcome="y").files
    records = frame.to_records(index=False)
    assert records.itemsize == 20
    for given in (records, np.asarray(records), np.ma.array(np.asarray(records))):
        assert folkmoot.forecast(given, outcome="y").files == expected


def from_polars(frame, name):
    frame = pl.from_pandas(frame)
    return frame, frame[name]


def from_dict(frame, name):
    columns = frame.to_dict("list")
    return columns, columns[name]


def from_records(frame, name):
    records = frame.to_records(index=False)
    return records, records[name]


# Each gives a table, and one of its columns as an array.
TAKINGS = {
    "Series": lambda frame, name: (frame, frame[name]),
    "frame of one column": lambda frame, name: (frame, frame[[name]]),
    "values": lambda frame, name: (frame, frame[name].values),
    "copy": lambda frame, name: (frame, frame[name].to_numpy().copy()),
    "renamed": lambda frame, name: (frame, frame[name].copy().rename("other")),
    "categorical": lambda frame, name: (frame, frame[name].astype("category")),
    "list": lambda frame, name: (frame, frame[name].tolist()),
    "polars": from_polars,
    "polars to NumPy": lambda frame, name: (pl.from_pandas(frame), frame[name].array),
    "dict": from_dict,
    "structured": from_records,
}


@pytest.mark.parametrize("take", TAKINGS.values(), ids=TAKINGS)
def test_a_column_given_as_an_array_is_not_data_too(take):
    given, outcome = take(table(), "y")
    result = folkmoot.forecast(given, outcome=outcome)
    expected = folkmoot.forecast(table(), outcome="y")
    assert result.files["weights.csv"] == expected.files["weights.csv"]

    for states in ([3, 8], ["dry", "wet"]):
        frame = table().assign(state=np.repeat(states, 40))
        given, label = take(frame, "state")
        expected = folkmoot.fit(frame, label="state").text("model.toml")
        assert folkmoot.fit(given, label=label).text("model.toml") == expected

    for keyword, cells in [
        ("by", [5, 9] * 40),
        ("delay", [0, 3, 1, 2] * 20),
        ("time", np.arange(80) ** 2),
    ]:
        frame = table().assign(extra=cells)
        given, array = take(frame, "extra")
        result = folkmoot.forecast(given, outcome="y", **{keyword: array})
        expected = folkmoot.forecast(frame, outcome="y", **{keyword: "extra"})
        assert result.files["forecasts.csv"] == expected.files["forecasts.csv"]


def experts(result):
    return result.to_dict("weights")["expert"].tolist()


def test_a_changed_copy_is_left_out_with_a_note_until_it_is_named():
    frame = table()
    for outcome in (
        frame.y.fillna(0).to_numpy(),
        frame.y.mask(frame.index > 20).to_numpy(),
        frame.y.to_numpy(dtype=np.float32),
        frame.y.round(1),
    ):
        result = folkmoot.forecast(frame, outcome=outcome)
        assert experts(result) == ["a", "b"]
        assert '`include="y"` takes it in' in result.notes[0]
    taken_in = folkmoot.forecast(frame, outcome=frame.y.shift(-1), include="y")
    assert experts(taken_in) == ["a", "y", "b"]

    array = frame.to_numpy()
    assert experts(folkmoot.forecast(array, outcome=array[:, 1])) == ["0", "2"]


def test_an_expert_that_happens_to_be_right_stays():
    result = folkmoot.forecast({"a": [2], "b": [3]}, outcome=[2])
    assert experts(result) == ["a", "b"]
    frame = table().assign(perfect=lambda frame: frame.y)
    assert "perfect" in experts(folkmoot.forecast(frame, outcome=frame.y))


def test_arrays_that_are_no_column_join_the_table():
    frame = table()
    delays = np.arange(80) % 3
    sites = pd.DataFrame({"site": ["n", "s"] * 40, "floor": [1, 1, 2, 2] * 20})
    whole = frame.join(sites).assign(late=delays)
    expected = folkmoot.forecast(whole, outcome="y", delay="late", by=["site", "floor"])
    for by in (sites, [sites.site, sites.floor]):
        result = folkmoot.forecast(frame, outcome="y", delay=delays, by=by)
        assert result.files["forecasts.csv"] == expected.files["forecasts.csv"]
    by_labels = folkmoot.forecast(whole, outcome="y", delay="late", by=sites.columns)
    assert by_labels.files == expected.files


def test_a_training_tables_own_column_can_be_the_label():
    frame = table().assign(state=np.repeat([0, 1], 40))
    result = folkmoot.detect(frame[::2], train=frame, label=frame.state)
    assert result.names == ["a", "y", "b"]


@pytest.mark.parametrize("keyword", ["outcome", "by", "delay", "time"])
def test_a_series_in_another_order_is_refused(keyword):
    frame = table()
    series = pd.Series(np.arange(80))[::-1]
    with pytest.raises(folkmoot.InputError, match="different indexes"):
        folkmoot.forecast(frame, **{"outcome": "y", keyword: series})
    with pytest.raises(folkmoot.InputError, match="has 79 rows"):
        folkmoot.forecast(frame, **{"outcome": "y", keyword: np.arange(79)})
    with pytest.raises(folkmoot.InputError, match="different indexes"):
        folkmoot.forecast({"y": frame.y, "a": frame.a[::-1]}, outcome="y")


def test_a_copy_is_known_in_any_precision_and_a_name_in_any_case():
    frame = table()
    result = folkmoot.forecast(frame.astype("float32"), outcome=frame.y.to_numpy())
    assert experts(result) == ["a", "b"]
    result = folkmoot.forecast(frame, outcome=frame.y.shift(-1).rename("Y"))
    assert experts(result) == ["a", "b"]


def test_a_series_must_line_up_with_a_dict_of_series():
    frame = table()
    columns = {"a": frame.a, "b": frame.b}
    assert experts(folkmoot.forecast(columns, outcome=frame.y)) == ["a", "b"]
    with pytest.raises(folkmoot.InputError, match="different indexes"):
        folkmoot.forecast(columns, outcome=frame.y[::-1])
