"""Vectors as tuples, which kernels keep in registers, and as arrays."""

import numpy as np

from actpose.compiled import kernel

Vector = tuple[float, float, float]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@kernel
def dot(u: Vector, v: Vector) -> float:
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


@kernel
def cross(u: Vector, v: Vector) -> Vector:
    return u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]
