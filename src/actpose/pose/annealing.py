"""The two steps of interacting simulated annealing, selection and mutation: algorithm 1 of Yao et al."""

import math
from collections.abc import Callable

import numpy as np

from actpose.compiled import kernel
from actpose.pose.cholesky import factorise

Energies = Callable[[np.ndarray], np.ndarray]
"""From particles (n, dimensions) to their energies (n,)."""

_COOLING = 0.7
_MUTATION = 0.4
_LEAST_VARIANCE = 1e-4


def anneal(
    energies: Energies, states: np.ndarray, steps: range, selectivity: float, random: np.random.Generator
) -> np.ndarray:
    """Algorithm 1, from the particles `states` (n, dimensions). Returns their weighted mean after the last step."""
    for step in steps:
        states = states[select(weights(energies(states), step, selectivity), random)]
        mutate(states, random.standard_normal(states.shape), np.zeros(len(states), int), 0, states.shape[1])
    return np.average(states, axis=0, weights=weights(energies(states), steps.stop, selectivity))


def weights(energies: np.ndarray, step: int, selectivity: float) -> np.ndarray:
    """Eq. 14 and 22, with the best particle at 1.

    The paper leaves the energy's scale open. Here a particle of mean energy weighs exp(-selectivity) in step 0.
    """
    excess = energies - energies.min()
    return np.exp(excess * (-selectivity * (step + 1) ** _COOLING * len(excess) / (excess.sum() + 1e-9)))


def select(weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each particle's parent: itself with the chance of its weight, or else one drawn by weight."""
    stay, draw = random.random((2, len(weights)))
    running = weights.cumsum()
    return np.where(stay <= weights, np.arange(len(weights)), running.searchsorted(draw * running[-1]))


@kernel
def mutate(states: np.ndarray, noise: np.ndarray, groups: np.ndarray, start: int, stop: int) -> None:
    """Eq. 23, in place on these columns: give standard `noise` a share of the covariance of each particle's group.

    A particle that is alone in its group has no covariance, and gets only the least variance.
    """
    size = stop - start
    mean, away, factor = np.empty(size), np.empty(size), np.empty((size, size))
    for group in range(groups.max() + 1):
        members = [particle for particle in range(len(groups)) if groups[particle] == group]
        if not members:
            continue
        mean[:], factor[:] = 0.0, 0.0
        for member in members:
            for i in range(size):
                mean[i] += states[member, start + i] / len(members)
        for member in members:
            for i in range(size):
                away[i] = states[member, start + i] - mean[i]
                for j in range(i + 1):
                    factor[i, j] += away[i] * away[j]
        for i in range(size):
            factor[i, i] += _LEAST_VARIANCE
        factorise(factor)
        scale = math.sqrt(_MUTATION / max(len(members) - 1, 1))
        for member in members:
            for i in range(size):
                shift = 0.0
                for j in range(i + 1):
                    shift += factor[i, j] * noise[member, start + j]
                states[member, start + i] += scale * shift
