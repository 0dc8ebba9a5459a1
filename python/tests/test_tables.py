"""The commands that take tables, against the command line."""

import html
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import folkmoot

POLLS = "examples/polls/approval.csv"


def nullable(frame, dtype):
    holes = np.random.default_rng(1).random(frame.shape) < 0.1
    return frame.astype(dtype).mask(holes)


def strided(frame):
    wide = np.repeat(np.repeat(frame.to_numpy(), 2, axis=0), 3, axis=1)
    return pd.DataFrame(wide[::2, ::3], columns=frame.columns, copy=False)


# Each gives the numeric columns another type.
TYPES = {
    "float64": lambda frame: frame,
    "strided": strided,
    "float32": lambda frame: frame.astype("float32"),
    "integer": lambda frame: (frame * 10).round().astype("int32"),
    "nullable integer": lambda frame: nullable((frame * 10).round(), "Int64"),
    "nullable float": lambda frame: nullable(frame, "Float32"),
    "arrow": lambda frame: nullable(frame, "double[pyarrow]"),
    "object": lambda frame: nullable(frame, "object"),
}
HOLDERS = {
    "pandas": lambda frame: frame,
    "polars": lambda frame: pl.from_pandas(frame.infer_objects()),
}


def retyped(path, kind, holder, text, copy, rows=600):
    """An example as a frame of some type, whose exact values go to the file `copy`."""
    frame = pd.read_csv(path, nrows=rows)
    numbers = TYPES[kind](frame.drop(columns=text))
    pd.concat([frame[text], numbers.astype("Float64")], axis=1).to_csv(
        copy, index=False
    )
    return HOLDERS[holder](pd.concat([frame[text], numbers], axis=1))


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("kind", TYPES)
def test_every_type_gives_the_command_lines_numbers(kind, holder, assert_same):
    train, test = (
        retyped(
            f"examples/smart-watch/{name}.csv",
            kind,
            holder,
            ["time", "activity"],
            f"{name}.csv",
            900,
        )
        for name in ("train", "test")
    )
    model = folkmoot.fit(train, label="activity")
    assert_same(model, "fit train.csv --label activity")
    flags = "test.csv --train train.csv --label activity --graph ring"
    assert_same(
        folkmoot.detect(test, model=model, graph="ring", beliefs=True),
        f"detect {flags} --beliefs",
    )
    tuned = folkmoot.tune(
        test,
        train=train,
        label="activity",
        graph="ring",
        delta=np.array([0.5, 0.1]),
        weights="uniform",
    )
    assert_same(tuned, f"tune {flags} --delta 0.5,0.1 --weights uniform")
    polls = retyped(POLLS, kind, holder, ["date"], "polls.csv")
    assert_same(
        folkmoot.forecast(polls, outcome="average", delay=2),
        "forecast polls.csv --outcome average --delay 2",
    )


@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        lambda array: np.repeat(array, 2, axis=1)[::-1, ::2][::-1],
        lambda array: array.astype(np.float32),
        lambda array: array.astype(">i2"),
        lambda array: np.ma.masked_greater(array.astype(int), 45),
        lambda array: array.tolist(),
    ],
)
def test_so_do_plain_arrays(arrange, assert_same):
    array = arrange(np.loadtxt(POLLS, delimiter=",", skiprows=1, usecols=range(1, 7)))
    exact = np.ma.filled(np.ma.array(array, dtype=float), np.nan)
    np.savetxt("t.csv", exact, delimiter=",", header="0,1,2,3,4,5", comments="")
    result = folkmoot.forecast(array, outcome=0, graph="ring")
    assert_same(result, "forecast t.csv --outcome 0 --graph ring")
    assert np.array_equal(
        result.forecasts,
        np.genfromtxt("cli/forecasts.csv", delimiter=",")[1:, 1:],
        equal_nan=True,
    )
    apart = folkmoot.forecast(
        exact[:, 1:], outcome=exact[:, 0], columns=list("abcde"), graph="ring"
    )
    assert np.array_equal(apart.forecasts, result.forecasts, equal_nan=True)
    assert apart.names == list("abcde") and np.allclose(
        apart.weights.sum(axis=1), [1] * 5
    )


def test_evidence_can_be_three_dimensional():
    evidence = np.array([[[0, -2], [0, -np.inf]], [[-4, 0], [np.nan, np.nan]]])
    result = folkmoot.detect(
        evidence, evidence=True, delta=1, beliefs=True, label=[0, 1]
    )
    assert result.decisions.tolist() == [["0", "0"], ["1", "1"]]
    assert np.allclose(np.diff(result.log_beliefs)[..., 0], [[-351, -351], [2, 2]])
    assert result.agents[0]["accuracy"] == 1


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2024-03-30", periods=4, freq="12h", tz="Europe/Paris"),
        pd.period_range("2024Q1", periods=4, freq="Q"),
        pd.Index([9, 3, 3, 1]),
        pd.MultiIndex.from_product([["n", "s"], [1, 2]], names=["site", "visit"]),
    ],
)
def test_a_frame_keeps_its_index_even_through_an_empty_row(index):
    frame = pd.DataFrame(
        {"y": [1, None, 1, 1], "=a": [1, None, 1, 1], "b": [3, None, 3, 3]}, index=index
    )
    expected = pd.DataFrame({"forecast": [2, np.nan, 1, 1]}, index=index)
    result = folkmoot.forecast(frame, outcome="y", rule="mlpol")
    result = pickle.loads(pickle.dumps(result))
    pd.testing.assert_frame_equal(result.to_frame(), expected)
    assert result.to_frame("weights").to_dict("list") == {
        "agent": ["forecast"] * 2,
        "expert": ["=a", "b"],
        "weight": [1, 0],
    }


def test_polars_and_files_keep_their_time(assert_same):
    frame = pl.read_csv(POLLS, try_parse_dates=True)
    result = folkmoot.forecast(frame, outcome="average")
    assert_same(result, f"forecast {POLLS} --outcome average")
    assert result.to_frame().equals(
        frame.select("date", forecast=result.forecasts[:, 0])
    )
    from_file = folkmoot.forecast(Path(POLLS), outcome="average").to_frame()
    pd.testing.assert_frame_equal(
        from_file, pd.read_csv("cli/forecasts.csv", index_col="date")
    )


def test_series_can_be_told_apart_by_an_index_level(assert_same):
    frame = pd.read_csv(POLLS, nrows=60, parse_dates=["date"]).assign(
        site=pd.Categorical([1, 2, 3] * 20)
    )
    frame.to_csv("t.csv", index=False)
    result = folkmoot.forecast(
        frame.set_index(["site", "date"]), outcome="average", by="site"
    )
    assert_same(result, "forecast t.csv --outcome average --by site")
    assert (result.forecasts.shape, result.weights.shape) == ((60, 1), (3, 1, 5))


def test_a_state_is_shared_with_the_command_line(program):
    polls = pd.read_csv(POLLS, index_col="date", parse_dates=True, nrows=40)
    polls[:25].to_csv("early.csv")
    assert (
        program(
            "forecast early.csv --outcome average --state s --remember 5"
        ).returncode
        == 0
    )
    resumed = folkmoot.forecast(polls, outcome="average", state="s").to_frame()
    whole = folkmoot.forecast(polls, outcome="average").to_frame()[20:]
    assert (
        resumed["forecast"].tolist() == whole["forecast"].tolist()
        and resumed.index[0] == "2017-03-21"
    )


def test_errors_are_the_command_lines_with_keywords_for_flags(program):
    with pytest.raises(folkmoot.InputError) as caught:
        folkmoot.forecast(POLLS, outcome="avrage")
    printed = program(f"forecast {POLLS} --outcome avrage").stderr
    assert printed.replace("--outcome", "`outcome=`") == f"error: {caught.value}\n"
    for table, options, message in [
        ({"y": [1, 2], "a": [1, "x"]}, {}, "row 1, column `a`: `x` is not a number"),
        ({"y": [1, 2], "a": [1, np.inf]}, {}, "row 1, column `a`: `inf` is not within"),
        ({"y": [1, 2], "a": [1]}, {}, "`a` has 1 rows"),
        ({"y": [], "a": []}, {}, "no rows"),
        (np.ones(3), {}, "a table must be"),
        (POLLS, {"rule": "best"}, "`rule=`: .*mlpol"),
        (POLLS, {"eta": 1}, '^`eta=` does not apply to `rule="auto"`$'),
        (POLLS, {"horizon": -1}, "`horizon=`"),
        (POLLS, {"eta": np.nan}, "`eta=` cannot be nan"),
    ]:
        with pytest.raises(folkmoot.InputError, match=message):
            folkmoot.forecast(table, outcome="y", **options)
    with pytest.raises(folkmoot.InputError, match="different indexes"):
        folkmoot.forecast(
            pd.DataFrame({"a": [1, 2]}), outcome=pd.Series([1, 2], index=[1, 0])
        )
    with pytest.raises(TypeError, match="did you mean 'loss_bound'"):
        folkmoot.forecast(POLLS, outcome="y", lossbound=1)


def test_saving_keeps_inputs_and_the_report_stays_text():
    Path("forecasts.csv").write_text("y,<script>,b\n1,1,2\n2,2,3\n3,3,5\n4,4,4\n")
    result = folkmoot.forecast("forecasts.csv", outcome="y", out="out")
    assert Path("out/report.html").read_text() == result.text("report.html")
    with pytest.raises(folkmoot.InputError, match="this input would be overwritten"):
        result.save(".")
    assert result._repr_html_().count("<") == 2
    page = html.unescape(result._repr_html_())
    assert "<script>" not in page and "<script>" in html.unescape(page)
    folkmoot.forecast("forecasts.csv", outcome="y", out="out", no_report=True)
    assert sorted(path.name for path in Path("out").iterdir()) == [
        ".folkmoot-files.json",
        "forecasts.csv",
        "summary.json",
        "weights.csv",
    ]


def test_an_index_of_years_is_the_time(tmp_path):
    years = pd.period_range("2001", periods=6, freq="Y")
    values = np.random.default_rng(0).normal(10, 1, (6, 3))
    frame = pd.DataFrame(values, index=years, columns=["y", "a", "b"])
    folkmoot.forecast(frame[:4], outcome="y", state=tmp_path / "s")
    again = folkmoot.forecast(frame, outcome="y", state=tmp_path / "s")
    assert again.summary["state"]["new_rows"] == 2
