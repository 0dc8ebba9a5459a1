"""From NetworkX graphs and matrices to the arrays that the Rust code takes.

Neither NetworkX nor SciPy is imported. A node that is named `[3]` stands for the agent
in place 3, whatever its name. In each function, `agents` are the names that the agents
may have, or None if the nodes are to become the agents.
"""

from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._frames import frame_columns, library_of, to_numbers

_CONVENTION = (
    "weights[l, k] is the weight that agent k gives agent l, so each column must sum "
    "to 1"
)
_SUM_TOLERANCE = 1e-6


class GraphArrays(NamedTuple):
    """Edges, as places in `nodes`. A directed edge's target hears its source."""

    nodes: list[str]
    sources: NDArray[np.uintp]
    targets: NDArray[np.uintp]
    directed: bool
    # What to tell a user who seems to have meant its weights, which are not read.
    note: str | None


class WeightArrays(NamedTuple):
    """The weight that each target gives each source. Both are places in `nodes`."""

    nodes: list[str]
    sources: NDArray[np.uintp]
    targets: NDArray[np.uintp]
    weights: NDArray[np.float64]


class Shares(NamedTuple):
    """A Perron vector. Without `nodes`, it is in the agents' order."""

    nodes: list[str] | None
    shares: list[float]


def graph_arrays(graph: Any, agents: Collection[str] | None) -> GraphArrays:
    """A NetworkX graph, or a matrix in which an entry (i, j) means that j hears i."""
    if library_of(graph) != "networkx":
        entries = _entries(graph, agents)
        # A symmetric matrix lists each edge both ways, which makes it undirected.
        note = _note_on_weights(entries)
        return GraphArrays(entries.nodes, entries.sources, entries.targets, True, note)

    place_of = {node: place for place, node in enumerate(graph)}
    edges = list(graph.edges(data="weight"))
    nodes = _node_names(list(place_of), agents)
    sources = _places([place_of[source] for source, _, _ in edges])
    targets = _places([place_of[target] for _, target, _ in edges])

    # An edge's weight is mostly a length or a count, so only shares are worth a note.
    note = None
    weights = [weight for _, _, weight in edges]
    if all(isinstance(weight, Real) for weight in weights):
        entries = WeightArrays(nodes, sources, targets, to_numbers(weights))
        if not graph.is_directed():
            entries = _both_ways(entries)
        ends = (entries.sources, entries.targets)
        if any(_sum_to_one(entries, places) for places in ends):
            note = _note_on_weights(entries)
    return GraphArrays(nodes, sources, targets, graph.is_directed(), note)


def _both_ways(entries: WeightArrays) -> WeightArrays:
    is_link = entries.sources != entries.targets
    return WeightArrays(
        entries.nodes,
        np.append(entries.sources, entries.targets[is_link]),
        np.append(entries.targets, entries.sources[is_link]),
        np.append(entries.weights, entries.weights[is_link]),
    )


def _note_on_weights(entries: WeightArrays) -> str | None:
    if (entries.weights == 1).all():
        return None
    note = "Only the links of `graph=` were read, and not their weights."
    if _sum_to_one(entries, entries.targets):
        return f"{note} To use those, give their matrix as `weights=`."
    if _sum_to_one(entries, entries.sources):
        return f"{note} To use those, give the transpose of their matrix as `weights=`."
    return f"{note} To choose weights, give `weights=` a matrix whose columns sum to 1."


def _sum_to_one(entries: WeightArrays, places: NDArray[np.uintp]) -> bool:
    return bool((np.abs(_sums(entries, places) - 1) <= _SUM_TOLERANCE).all())


def weight_arrays(matrix: Any, agents: Collection[str] | None) -> WeightArrays:
    """A matrix whose columns sum to 1."""
    if library_of(matrix) == "networkx":
        raise InputError(
            "give a NetworkX graph as `graph=`, or its weights as a matrix in which "
            + _CONVENTION
        )
    entries = _entries(matrix, agents)
    if not entries.nodes:
        raise InputError("the matrix of weights is empty")

    column_sums = _sums(entries, entries.targets)
    worst = int(np.abs(column_sums - 1).argmax())
    if abs(column_sums[worst] - 1) > _SUM_TOLERANCE:
        problem = f"{_CONVENTION}, but column {worst} sums to {column_sums[worst]:.6g}"
        # Much of the literature has the rows sum to 1.
        if _sum_to_one(entries, entries.sources):
            problem += ". Its rows do, so give its transpose"
        raise InputError(problem)
    return entries


def listed_weights(table: Mapping[str, NDArray[Any]]) -> WeightArrays:
    """The table of weights in a result of `network` or `design`."""
    if not {"from", "to", "weight"} <= table.keys():
        raise InputError("only a result of `network` or `design` can be the weights")

    # The self-weights come first, so the nodes come in the agents' order.
    nodes = list(dict.fromkeys(table["from"].tolist()))
    place_of = {node: place for place, node in enumerate(nodes)}
    return WeightArrays(
        nodes=nodes,
        sources=_places([place_of[node] for node in table["from"]]),
        targets=_places([place_of[node] for node in table["to"]]),
        weights=to_numbers(table["weight"]),
    )


def perron_shares(shares: Any, agents: Collection[str] | None) -> Shares:
    """A dict, a pandas Series or a row by agent, or a list in the agents' order."""
    columns = frame_columns(shares)
    if columns is not None and all(len(values) == 1 for _, values in columns):
        shares = {name: to_numbers(values)[0] for name, values in columns}
    if not isinstance(shares, Mapping) and library_of(shares) != "pandas":
        return Shares(None, to_numbers(shares).ravel().tolist())

    nodes = [node for node, _ in shares.items()]
    values = to_numbers([share for _, share in shares.items()])
    return Shares(_node_names(nodes, agents), values.ravel().tolist())


def _places(places: Any) -> NDArray[np.uintp]:
    return np.asarray(places, dtype=np.uintp)


def _sums(entries: WeightArrays, places: NDArray[np.uintp]) -> NDArray[Any]:
    """For each node, the sum of the weights that have it in `places`."""
    return np.bincount(places.astype(np.intp), entries.weights, len(entries.nodes))


def _node_names(nodes: Sequence[object], agents: Collection[str] | None) -> list[str]:
    """Nodes 0 to N − 1 stand for the agents in order, unless agents have such names."""
    # A table's column names lose the spaces around them too.
    names = [str(node).strip() for node in nodes]
    if len(set(names)) < len(names):
        raise InputError("two nodes have the same name as text; rename one")

    are_places = set(nodes) == set(range(len(nodes)))
    if are_places and agents is not None and not set(names) <= set(agents):
        return [f"[{name}]" for name in names]
    return names


def _entries(matrix: Any, agents: Collection[str] | None) -> WeightArrays:
    """The entries of a square matrix that are not 0. A row is a source."""
    labels = None
    if library_of(matrix) == "pandas" and hasattr(matrix, "columns"):
        if set(matrix.index) != set(matrix.columns):
            raise InputError(
                "a frame that holds a matrix needs the same names in its index and its "
                "columns"
            )
        labels = list(matrix.columns)
        matrix = matrix.loc[labels]
    elif (named := frame_columns(matrix)) is not None:
        # With no index, the rows are in the order of the columns.
        names = [name for name, _ in named]
        if agents is not None and set(names) <= set(agents):
            labels = names
        matrix = np.transpose([to_numbers(values) for _, values in named])

    if library_of(matrix) == "scipy":
        order = _order(matrix.shape)
        # The way through CSR adds up any entries that are listed twice.
        listed = matrix.tocsr().tocoo()
        rows = listed.row
        columns = listed.col
        values = np.asarray(listed.data, dtype=np.float64)
    else:
        dense = to_numbers(matrix)
        order = _order(dense.shape)
        rows, columns = dense.nonzero()
        values = dense[rows, columns]
    if not np.isfinite(values).all():
        raise InputError("the matrix holds a NaN or an infinity")

    if labels is not None:
        nodes = _node_names(labels, agents)
    elif agents is None:
        nodes = [str(place + 1) for place in range(order)]
    else:
        nodes = [f"[{place}]" for place in range(order)]

    # A sparse matrix may store zeros.
    kept = values != 0
    return WeightArrays(
        nodes, _places(rows[kept]), _places(columns[kept]), values[kept]
    )


def _order(shape: tuple[int, ...]) -> int:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(
            "expected a name, a path, a graph or a square matrix, not the shape "
            f"{shape}"
        )
    return shape[0]
