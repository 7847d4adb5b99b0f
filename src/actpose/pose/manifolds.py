"""A low-dimensional manifold of postures for each action, with the three Gaussian-process maps of eq. 15-18."""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.skeleton import POSTURE, SPREAD
from actpose.compiled import kernel
from actpose.errors import InputError

POSTURE_SCALE = np.sqrt(SPREAD[POSTURE] * 0.8)
"""Postures are divided by this before they are compared, so that no angle drowns the others."""


class Maps(NamedTuple):
    """The means of sparse Gaussian processes, one for each action. The kernel is linear plus squared-exponential."""

    inducing: np.ndarray
    """(actions, points, inputs)"""
    metric: np.ndarray
    """(actions, inputs) one over each input's squared length scale."""
    weights: np.ndarray
    """(actions, points + inputs + 1, outputs) of the kernel's values, the inputs and a constant."""

    def __call__(self, actions: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Each row of `given` (n, inputs) through the map of its action (n,)."""
        return _evaluate(*self, actions, np.ascontiguousarray(given))


class Manifolds(NamedTuple):
    embed: Maps
    """f: from a posture to the manifold."""
    restore: Maps
    """g: back to a posture."""
    flow: Maps
    """h, as a velocity on the manifold, so that it holds at any frame rate."""
    scatter: np.ndarray
    """(actions, angles, angles) covariance of real postures around their image on the manifold."""

    def spread_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Actions (n,) and points (n, dimension) from all over the manifolds, equally many of each."""
        actions, count, dimension = self.restore.inducing.shape
        return np.arange(actions).repeat(count), self.restore.inducing.reshape(-1, dimension)


def to_arrays(actions: list[str], manifolds: Manifolds) -> dict[str, np.ndarray]:
    """As a model file holds them."""
    maps = {
        f"{name}_{key}": array
        for name in Manifolds._fields[:3]
        for key, array in getattr(manifolds, name)._asdict().items()
    }
    return {"actions": np.array(actions), "scatter": manifolds.scatter, **maps}


def from_arrays(arrays: dict[str, np.ndarray]) -> tuple[list[str], Manifolds]:
    """The kernels do not check their indices, so the shapes are checked here."""
    try:
        actions = [str(action) for action in arrays["actions"]]
        _, points, dimension = arrays["restore_inducing"].shape
        angles = len(POSTURE_SCALE)

        def checked(key: str, *shape: int) -> np.ndarray:
            return np.ascontiguousarray(np.asarray_chkfinite(arrays[key], float).reshape(len(actions), *shape))

        def maps(name: str, inputs: int, outputs: int) -> Maps:
            shapes = (points, inputs), (inputs,), (points + inputs + 1, outputs)
            return Maps(*(checked(f"{name}_{key}", *shape) for key, shape in zip(Maps._fields, shapes)))

        embed, restore = maps("embed", angles, dimension), maps("restore", dimension, angles)
        return actions, Manifolds(
            embed, restore, maps("flow", dimension, dimension), checked("scatter", angles, angles)
        )
    except (KeyError, ValueError, TypeError) as error:
        raise InputError("the model's pose manifolds are damaged: copy the model again, or train it again") from error


@kernel
def _evaluate(
    inducing: np.ndarray, metric: np.ndarray, weights: np.ndarray, actions: np.ndarray, given: np.ndarray
) -> np.ndarray:
    _, points, inputs = inducing.shape
    results = np.zeros((len(given), weights.shape[2]))
    for row, action in enumerate(actions):
        for term in range(points + inputs + 1):
            if term < points:
                apart = 0.0
                for axis in range(inputs):
                    apart += metric[action, axis] * (given[row, axis] - inducing[action, term, axis]) ** 2
                value = math.exp(-0.5 * apart)
            else:
                value = given[row, term - points] if term < points + inputs else 1.0
            for axis in range(results.shape[1]):
                results[row, axis] += value * weights[action, term, axis]
    return results
