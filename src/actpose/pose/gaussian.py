"""Gaussians, and Cholesky's factor for use inside kernels, where numpy.linalg takes many seconds to compile."""

import math
from typing import NamedTuple

import numpy as np

from actpose.compiled import kernel


class Gaussian(NamedTuple):
    mean: np.ndarray
    precision: np.ndarray


@kernel
def factorise(matrix: np.ndarray) -> None:
    """Turn the lower triangle of a positive definite matrix into its factor."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = math.sqrt(rest) if i == j else rest / matrix[j, j]


@kernel
def solve_positive(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    factor, solution = matrix.copy(), vector.copy()
    factorise(factor)
    for i in range(len(vector)):
        for j in range(i):
            solution[i] -= factor[i, j] * solution[j]
        solution[i] /= factor[i, i]
    for i in range(len(vector) - 1, -1, -1):
        solution[i] /= factor[i, i]
        for j in range(i):
            solution[j] -= factor[i, j] * solution[i]
    return solution
