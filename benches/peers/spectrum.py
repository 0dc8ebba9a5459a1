"""What an engineer would write instead: the mixing rate of Metropolis weights in SciPy.

usage: spectrum.py shift-invert|lanczos|lobpcg EDGES.npy

Prints one JSON line. Loading the edges is left out of the time, and nothing is written.
"""

import json
import sys
import time

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import LinearOperator, eigsh, lobpcg, splu


def laplacian(edges):
    """I - A for the Metropolis weights A. Its second least eigenvalue is the gap."""
    n = edges.max() + 1
    heard = np.bincount(edges.ravel()) + 1
    weights = 1 / np.maximum(heard[edges[:, 0]], heard[edges[:, 1]])
    links = scipy.sparse.coo_array((weights, edges.T), shape=(n, n)).tocsr()
    links = links + links.T
    return (scipy.sparse.diags_array(links.sum(1)) - links).tocsr()


def shift_invert(matrix):
    n = matrix.shape[0]
    # Grounding one node makes the matrix invertible.
    ground = scipy.sparse.coo_array(([1.0], ([0], [0])), shape=(n, n))
    grounded = (matrix + ground).tocsc()
    factor = splu(
        grounded,
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )

    def solve(vector):
        # Taking off the mean removes the constant eigenvector.
        solved = factor.solve(vector - vector.mean())
        return solved - solved.mean()

    inverse = LinearOperator((n, n), solve, dtype=float)
    return 1 / eigsh(inverse, k=1, ncv=10, tol=1e-6, return_eigenvectors=False)[0]


def lanczos(matrix):
    def weights(vector):
        return vector - matrix @ vector - vector.mean()

    operator = LinearOperator(matrix.shape, weights, dtype=float)
    return 1 - eigsh(operator, k=1, which="LA", tol=1e-6, return_eigenvectors=False)[0]


def by_lobpcg(matrix):
    n = matrix.shape[0]
    start = np.random.default_rng(1).normal(size=(n, 1))
    constant = np.ones((n, 1))
    values, _ = lobpcg(
        matrix, start, Y=constant, largest=False, tol=1e-6, maxiter=100_000
    )
    return values[0]


METHODS = {"shift-invert": shift_invert, "lanczos": lanczos, "lobpcg": by_lobpcg}


def main():
    peer = sys.argv[1]
    method = METHODS[peer]
    edges = np.load(sys.argv[2])

    began = time.perf_counter()
    gap = method(laplacian(edges))
    seconds = time.perf_counter() - began

    print(json.dumps({"peer": peer, "seconds": seconds, "gap": float(gap)}))


if __name__ == "__main__":
    main()
