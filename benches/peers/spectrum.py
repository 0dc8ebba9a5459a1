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
    n = edges.max() + 1
    heard = np.bincount(edges.ravel()) + 1
    weights = 1 / np.maximum(heard[edges[:, 0]], heard[edges[:, 1]])
    links = scipy.sparse.coo_array((weights, edges.T), shape=(n, n)).tocsr()
    links = links + links.T
    return (scipy.sparse.diags_array(links.sum(1)) - links).tocsr()


def shift_invert(matrix):
    n = matrix.shape[0]
    grounded = (matrix + scipy.sparse.coo_array(([1.0], ([0], [0])), shape=(n, n))).tocsc()
    factor = splu(grounded, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})

    def solve(vector):
        solved = factor.solve(vector - vector.mean())
        return solved - solved.mean()

    return 1 / eigsh(LinearOperator((n, n), solve, dtype=float), k=1, ncv=10, tol=1e-6, return_eigenvectors=False)[0]


def lanczos(matrix):
    def weights(vector):
        return vector - matrix @ vector - vector.mean()

    operator = LinearOperator(matrix.shape, weights, dtype=float)
    return 1 - eigsh(operator, k=1, which="LA", tol=1e-6, return_eigenvectors=False)[0]


def by_lobpcg(matrix):
    n = matrix.shape[0]
    start = np.random.default_rng(1).normal(size=(n, 1))
    return lobpcg(matrix, start, Y=np.ones((n, 1)), largest=False, tol=1e-6, maxiter=100_000)[0][0]


def main():
    method = {"shift-invert": shift_invert, "lanczos": lanczos, "lobpcg": by_lobpcg}[sys.argv[1]]
    edges = np.load(sys.argv[2])
    began = time.perf_counter()
    gap = method(laplacian(edges))
    print(json.dumps({"peer": sys.argv[1], "seconds": time.perf_counter() - began, "gap": float(gap)}))


if __name__ == "__main__":
    main()
