"""Calls work in memory, speak of keywords, and give results that can be pickled."""

import os
import pickle
import re
import tempfile
import tomllib
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import folkmoot


@pytest.fixture(scope="module")
def inputs():
    examples = Path(__file__).resolve().parents[2] / "examples"
    study = tomllib.loads((examples / "pipeline.toml").read_text())
    watch = pd.read_csv(examples / "smart-watch/train.csv", nrows=900)
    polls = pd.read_csv(examples / "polls/approval.csv", nrows=60)
    return study, watch, polls.assign(site=["n", "s"] * 30)


def every_command(study, watch, polls):
    model = folkmoot.fit(watch, label="activity")
    network = folkmoot.network(nx.path_graph(6), perron=[1, 2, 3, 3, 2, 1])
    design = folkmoot.design(study, error=1e-2)
    return [
        model,
        network,
        design,
        folkmoot.detect(watch, model=model, weights=network.to_matrix(), beliefs=True),
        folkmoot.tune(watch, model=model, graph=nx.cycle_graph(6), delta=[0.1]),
        folkmoot.forecast(polls, outcome="average", by="site", graph=nx.path_graph(5)),
        folkmoot.analyze(study),
        folkmoot.simulate(design, trials=100),
    ]


def test_a_call_with_no_out_creates_no_file(inputs, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    # A file that is made and removed again still changes its folder's time.
    for folder in (tmp_path, scratch):
        os.utime(folder, ns=(0, 0))

    results = every_command(*inputs)
    folkmoot.Forecaster(3, graph=nx.path_graph(3)).predict([1, 2, 3])
    folkmoot.Detector(2, 2, weights=np.full((2, 2), 0.5)).step(np.zeros((2, 2)))
    assert [folder.stat().st_mtime_ns for folder in (tmp_path, scratch)] == [0, 0]

    results[0].save("saved")
    assert tmp_path.stat().st_mtime_ns > 0


def test_every_result_is_the_same_after_a_pickle(inputs):
    for result in every_command(*inputs):
        loaded = pickle.loads(pickle.dumps(result))
        assert (loaded.summary, loaded.files) == (result.summary, result.files)
        for name in result.files:
            if name.endswith(".csv"):
                assert loaded._fields(name) == result._fields(name)
                pd.testing.assert_frame_equal(
                    loaded.to_frame(name), result.to_frame(name)
                )


def test_a_result_pickled_in_the_first_format_opens():
    stored = (Path(__file__).parent / "fixtures/result-1.pickle").read_bytes()
    result = pickle.loads(stored)
    # Each site starts with the plain mean, and then follows the expert that was right.
    assert result.forecasts[:, 0].tolist() == [2, 2, 1, 3]
    assert result.weights.tolist() == [[[1, 0]], [[0, 1]]]
    assert result.to_dict()["site"].tolist() == ["n", "=s", "n", "=s"]


def test_no_note_or_error_names_a_flag_or_a_file(inputs):
    study, watch, polls = inputs
    said = [note for result in every_command(*inputs) for note in result.notes]
    polls = polls.drop(columns="site")
    folkmoot.forecast(polls, outcome="average", graph="ring", state="s")
    for call in [
        lambda: folkmoot.forecast(polls, outcome="average", rule="fixed-share"),
        lambda: folkmoot.forecast(polls, outcome="average", loss="log"),
        lambda: folkmoot.forecast(polls, outcome="average", graph=nx.path_graph(3)),
        lambda: folkmoot.forecast(polls, outcome="average", delay=1, state="s"),
        lambda: folkmoot.detect(watch),
        lambda: folkmoot.detect(watch, train=watch, label="activity", delta=2),
        lambda: folkmoot.fit(watch, label="time"),
        lambda: folkmoot.network("ring"),
        lambda: folkmoot.network(nx.empty_graph(3)),
        lambda: folkmoot.design(study),
        lambda: folkmoot.analyze({**study, "steps": "many"}),
        lambda: folkmoot.simulate(study, threads=0),
        lambda: folkmoot.Forecaster(2, horizon=5),
    ]:
        with pytest.raises(folkmoot.InputError) as caught:
            call()
        said.append(str(caught.value))
    assert [
        text for text in said if re.search(r"--\w|\.(csv|graphml|toml)", text)
    ] == []
