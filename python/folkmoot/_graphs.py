"""From NetworkX graphs and matrices to the files that the Rust code reads. Neither library is imported."""

import csv
import io
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any
from xml.sax.saxutils import quoteattr

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._frames import library_of, to_numbers

CONVENTION = "weights[l, k] is the weight that agent k gives agent l, so each column must sum to 1"


def _by_position(count: int, agents: Collection[str] | None) -> list[str]:
    """Nodes for the agents in order. If there are none yet, the nodes become agents 1 to N."""
    return [str(index + 1) if agents is None else f"[{index}]" for index in range(count)]


def _named(nodes: Sequence[object], agents: Collection[str] | None) -> list[str]:
    """Nodes 0 to N − 1 stand for the agents in order, unless those are agents' names."""
    names = [str(node) for node in nodes]
    if len(set(names)) < len(names):
        raise InputError("two nodes have the same name as text; rename one")
    if agents is not None and set(nodes) == set(range(len(nodes))) and not set(names) <= set(agents):
        return [f"[{node}]" for node in nodes]
    return names


def _entries(matrix: Any, agents: Collection[str] | None) -> tuple[list[str], NDArray[Any], NDArray[Any], NDArray[Any]]:
    """A square matrix's names, and the rows, columns and values of its entries that are not 0."""
    sparse, labelled = library_of(matrix) == "scipy", library_of(matrix) == "pandas" and hasattr(matrix, "columns")
    if labelled and set(matrix.index) != set(matrix.columns):
        raise InputError("a frame that holds a matrix needs the same names in its index and its columns")
    array = matrix.tocsr().tocoo() if sparse else to_numbers(matrix.loc[matrix.columns] if labelled else matrix)
    if array.ndim != 2 or array.shape[0] != array.shape[1]:
        raise InputError(f"expected a name, a path, a graph or a square matrix, not the shape {array.shape}")
    rows, columns = (array.row, array.col) if sparse else array.nonzero()  # type: ignore[union-attr]
    values = np.asarray(array.data if sparse else array[rows, columns], dtype=np.float64)
    if not np.isfinite(values).all():
        raise InputError("the matrix holds a NaN or an infinity")
    names = _named(list(matrix.columns), agents) if labelled else _by_position(array.shape[0], agents)
    return names, rows[values != 0], columns[values != 0], values[values != 0]


def _csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def graph_text(graph: Any, agents: Collection[str] | None) -> str:
    """GraphML for a NetworkX graph or an adjacency matrix. An entry (i, j) alone means that j hears i."""
    if library_of(graph) == "networkx":
        place = {node: index for index, node in enumerate(graph)}
        names, directed = _named(list(place), agents), graph.is_directed()
        edges = [(place[source], place[target]) for source, target in graph.edges()]
    else:
        names, rows, columns, _ = _entries(graph, agents)
        edges = list(zip(rows.tolist(), columns.tolist(), strict=True))
        directed = set(edges) != {(target, source) for source, target in edges}
    ids = [quoteattr(name) for name in names]
    lines = [f'<graphml><graph edgedefault="{"directed" if directed else "undirected"}">']
    lines += [f"<node id={node}/>" for node in ids]
    lines += [f"<edge source={ids[source]} target={ids[target]}/>" for source, target in edges]
    return "\n".join([*lines, "</graph></graphml>"])


def weights_text(weights: Any, agents: Collection[str] | None) -> str:
    """A table of from,to,weight for a matrix. The self-weights come first, which keeps the agents' order."""
    if library_of(weights) == "networkx":
        raise InputError(f"give a NetworkX graph as `graph`, or its weights as a matrix in which {CONVENTION}")
    names, rows, columns, values = _entries(weights, agents)
    into, out_of = (np.bincount(side, values, len(names)) for side in (columns, rows))
    worst = int(np.abs(into - 1).argmax()) if names else 0
    if names and abs(into[worst] - 1) > 1e-6:
        remedy = ". Its rows do, so give its transpose" if np.abs(out_of - 1).max() <= 1e-6 else ""
        raise InputError(f"{CONVENTION}, but column {worst} sums to {into[worst]:.6g}{remedy}")
    own = np.bincount(rows[rows == columns], values[rows == columns], len(names))
    others = zip(rows.tolist(), columns.tolist(), values.tolist(), strict=True)
    links = [(names[source], names[target], weight) for source, target, weight in others if source != target]
    return _csv([("from", "to", "weight"), *zip(names, names, own.tolist(), strict=True), *links])


def perron_text(shares: Any, agents: Collection[str] | None) -> str:
    """A table of agent,perron for a dict or a pandas Series, and otherwise a list in the agents' order."""
    if isinstance(shares, Mapping) or library_of(shares) == "pandas":
        nodes, values = zip(*shares.items(), strict=True) if len(shares) else ((), ())
        return _csv([("agent", "perron"), *zip(_named(nodes, agents), to_numbers(values).tolist(), strict=True)])
    return str(to_numbers(shares).ravel().tolist())
