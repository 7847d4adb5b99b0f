"""The two steps of interacting simulated annealing, selection and mutation: algorithm 1 of Yao et al."""

from collections.abc import Callable

import numpy as np

from actpose.compiled import kernel
from actpose.pose.gaussian import factorise

Energies = Callable[[np.ndarray], np.ndarray]
"""From particles (n, dimensions) to their energies (n,)."""

_COOLING, _MUTATION, _LEAST_VARIANCE = 0.7, 0.4, 1e-4
"""The paper's exponent of the schedule, share of the covariance, and least variance (eq. 22 and 23)."""
_FRESH_SHARE, _FADING = 0.12, 0.72
"""Of the predicted covariance, what joins the first mutation, and what each further one keeps of that."""


def anneal(
    energies: Energies,
    states: np.ndarray,
    steps: range,
    selectivity: float,
    random: np.random.Generator,
    covariance: np.ndarray | None = None,
) -> np.ndarray:
    """Algorithm 1, from the particles `states` (n, dimensions). Returns their mean under the last step's weights.

    A fading share of `covariance` joins each mutation, or else few particles soon lose whole directions.
    """
    for done, step in enumerate(steps[:-1]):
        states = states[select(weights(energies(states), step, selectivity), random)]
        least = None if covariance is None else _FRESH_SHARE * _FADING**done * covariance
        mutate(states, random.standard_normal(states.shape), np.zeros(len(states), int), 0, states.shape[1], least)
    last = weights(energies(states), max(steps.stop - 1, 0), selectivity)
    return last @ states / last.sum()


@kernel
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
def mutate(
    states: np.ndarray, noise: np.ndarray, groups: np.ndarray, start: int, stop: int, least: np.ndarray | None = None
) -> None:
    """Eq. 23, in place on these columns: give standard `noise` a share of the covariance of each particle's group.

    A particle that is alone in its group has no covariance, and gets only the least: eq. 23's, and `least`.
    """
    size = stop - start
    for group in range(groups.max() + 1):
        members = np.flatnonzero(groups == group)
        if not len(members):
            continue
        mean, away, drawn = np.zeros(size), np.empty((len(members), size)), np.empty((len(members), size))
        for member in members:
            for i, value in enumerate(states[member, start:stop]):
                mean[i] += value
        mean /= len(members)
        for row, member in enumerate(members):
            for i, value in enumerate(states[member, start:stop]):
                away[row, i], drawn[row, i] = value - mean[i], noise[member, start + i]
        factor, share = away.T @ away, _MUTATION / max(len(members) - 1, 1)
        factor *= share
        if least is not None:
            factor += least
        for i in range(size):
            factor[i, i] += share * _LEAST_VARIANCE
            factor[i, i + 1 :] = 0
        factorise(factor)
        shifts = drawn @ factor.T
        for row, member in enumerate(members):
            for i in range(size):
                states[member, start + i] += shifts[row, i]
