"""Saving results loses nothing of the user's."""

from pathlib import Path

import pytest

import folkmoot

MONDAY = "examples/polls/monday.csv"


def test_save_replaces_only_the_same_commands_unedited_files():
    ring = folkmoot.network("ring", agents=5, out="r")
    ring.save("r")
    with pytest.raises(folkmoot.InputError, match="`network` wrote this"):
        folkmoot.forecast(MONDAY, outcome="average").save("r")

    Path("r/weights.csv").write_text("mine")
    with pytest.raises(folkmoot.InputError, match="has changed since"):
        ring.save("r")
    assert Path("r/weights.csv").read_text() == "mine"


def test_out_is_refused_before_the_work_and_before_the_state_moves():
    Path("report.html").write_text("mine")
    with pytest.raises(folkmoot.InputError, match="report.html"):
        folkmoot.simulate("examples/pipeline.toml", trials=1e9, out=".")
    with pytest.raises(folkmoot.InputError, match="report.html"):
        folkmoot.forecast(MONDAY, outcome="average", state="s", out=".")
    assert not Path("s").exists()
