"""Graphs, weights and studies as objects, against the command line."""

import tomllib
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import folkmoot

# Its columns sum to 1, and its rows do not.
LEFT = np.array([[0.5, 0.25, 0.0], [0.5, 0.5, 0.75], [0.0, 0.25, 0.25]])
LEFT_FILE = (
    "from,to,weight\n1,1,.5\n2,2,.5\n3,3,.25\n1,2,.25\n2,1,.5\n2,3,.75\n3,2,.25\n"
)
EVIDENCE = {"b:x": [0], "b:y": [-4], "c:x": [0], "c:y": [0], "a:x": [0], "a:y": [0]}
MATRICES = {
    "strided": lambda matrix: np.repeat(matrix, 2, axis=1)[:, ::2],
    "float32": lambda matrix: matrix.astype(np.float32),
    "sparse": scipy.sparse.csc_array,
    "old sparse": scipy.sparse.lil_matrix,
    "nullable": lambda matrix: pd.DataFrame(
        matrix, index=[1, 2, 3], columns=[1, 2, 3], dtype="Float64"
    )[::-1],
}


def ratios(**network):
    result = folkmoot.detect(EVIDENCE, evidence=True, delta=1, beliefs=True, **network)
    return (-np.diff(result.log_beliefs)).ravel().round(9).tolist()


@pytest.mark.parametrize("form", MATRICES.values(), ids=MATRICES)
def test_matrices_give_the_command_lines_numbers(form, assert_same):
    result = folkmoot.network(weights=form(LEFT))
    # The headline names the weights, so the file gets the name that the matrix has.
    Path("<weights>").write_text(LEFT_FILE)
    assert_same(result, "network --weights <weights>")
    assert np.array_equal(result.to_matrix(), LEFT)
    assert np.array_equal(result.to_matrix(sparse=True).toarray(), LEFT)
    assert np.allclose(LEFT @ result.perron, result.perron)
    assert_same(
        folkmoot.network(form((LEFT > 0).astype(int)), weights="laplacian"),
        "network path --agents 3 --weights laplacian",
    )


@pytest.mark.parametrize("form", MATRICES.values(), ids=MATRICES)
def test_a_transposed_matrix_is_refused_with_the_convention(form):
    convention = (
        r"weights\[l, k\] is the weight that agent k gives agent l, "
        r"so each column must sum to 1.*transpose"
    )
    for call in (
        lambda weights: folkmoot.network(weights=weights),
        lambda weights: ratios(weights=weights),
        lambda weights: folkmoot.Detector(3, 2, weights=weights),
        lambda weights: folkmoot.analyze({"policies": [{"weights": weights}]}),
    ):
        with pytest.raises(folkmoot.InputError, match=convention):
            call(form(LEFT.T))


def test_nodes_are_matched_by_name_or_else_by_place():
    assert ratios(weights=LEFT) == [2, 1, 0]
    assert ratios(graph=nx.path_graph(["c", "a", "b"]), weights="uniform") == [
        2,
        0,
        1.333333333,
    ]
    assert ratios(graph=nx.path_graph([1, 2, 0]), weights="uniform") == [
        2,
        0,
        1.333333333,
    ]
    one_way = nx.DiGraph([("b", "a"), ("a", "c"), ("c", "b")])
    assert (
        ratios(graph=one_way)
        == ratios(graph=nx.to_scipy_sparse_array(one_way, nodelist="bca"))
        == [2, 0, 2]
    )
    shares = {"a": 1, "b": 2, "c": 5}
    assert (
        ratios(graph="path", perron=shares)
        == ratios(graph="path", perron=np.array([2, 5, 1]))
        != ratios(graph="path")
    )
    with pytest.raises(
        folkmoot.InputError, match="^<graph>: .*nodes that are not agents: `d`"
    ):
        ratios(graph=nx.path_graph("abd"))


def test_a_networkx_graph_gives_what_its_file_does(assert_same):
    graph = nx.relabel_nodes(nx.karate_club_graph(), {0: 'Mr "Hi", <x> & 温度'})
    nx.write_graphml(graph, "g.graphml")
    assert_same(
        folkmoot.network(graph, weights="uniform", encoding="latin1"),
        "network g.graphml --weights uniform",
    )


def as_arrays(study):
    for group in study["agents"]:
        group.update(
            {
                key: np.repeat(np.array(value), 2)[::2]
                for key, value in group.items()
                if key in ("location", "rate")
            }
        )
        group["count"] = group.get("count") and np.int16(group["count"])
    study["agents"][1]["data"]["scale"] = np.float32(2.5)
    return {
        **study,
        "delta": pd.Series(study["delta"], dtype="Float64"),
        "network": {"graph": nx.cycle_graph(7)},
        "steps": None,
    }


@pytest.mark.parametrize(
    "form",
    [lambda study: Path("examples/pipeline.toml"), lambda study: study, as_arrays],
)
def test_studies_give_the_command_lines_numbers(form, assert_same):
    path = "examples/pipeline.toml"
    study = form(tomllib.loads(Path(path).read_text()))
    assert_same(
        folkmoot.analyze(study, agents="alarm"), f"analyze {path} --agents alarm"
    )
    assert_same(
        folkmoot.simulate(study, trials=2e3, seed=7),
        f"simulate {path} --trials 2000 --seed 7",
    )
    assert_same(folkmoot.design(study, error=1e-2), f"design {path} --error 1e-2")


def test_results_feed_later_calls_and_become_frames(assert_same):
    design = folkmoot.design("examples/pipeline.toml", error=1e-2, out="design")
    result = folkmoot.simulate(design, method="rare", trials=2000)
    assert_same(result, "simulate design/study.toml --method rare --trials 2000")
    pd.testing.assert_frame_equal(result.to_frame(), pd.read_csv("cli/errors.csv"))
    assert folkmoot.analyze(design).to_frame(library="polars")["reliable"][-1] is True
    study = tomllib.loads(design.text("study.toml"))
    study["policies"] = [
        {"weights": "design/weights.csv"},
        {"weights": design.to_matrix(sparse=True)},
        {"weights": design},
    ]
    runs = folkmoot.analyze(study).runs
    assert [run["policy"] for run in runs] == [
        "design/weights.csv",
        "<weights>",
        "<weights-2>",
    ]
    assert runs[0]["error_upper"] == runs[1]["error_upper"] == runs[2]["error_upper"]
    with pytest.raises(folkmoot.InputError, match="did you mean `delta`"):
        folkmoot.analyze({**study, "detla": 0.1})


@pytest.mark.parametrize("form", [*MATRICES.values(), nx.DiGraph])
def test_weights_given_as_a_graph_are_pointed_out(form):
    for matrix, advice in [(LEFT, "give their matrix"), (LEFT.T, "the transpose")]:
        assert advice in folkmoot.network(form(matrix)).notes[0]
    with pytest.warns(UserWarning, match="`weights=`"):
        folkmoot.Detector([1, 2, 3], 2, graph=form(LEFT))

    said = folkmoot.network(form(LEFT), weights="uniform").notes
    said += folkmoot.network(form((LEFT > 0).astype(int))).notes
    assert not any("links of `graph=`" in note for note in said)


def test_a_polars_matrix_is_matched_by_its_names():
    named = pl.DataFrame(LEFT[::-1, ::-1], schema=["a", "c", "b"], orient="row")
    assert ratios(weights=named) == ratios(weights=LEFT)
