"""Interacting simulated annealing, on the manifolds and in the full pose space: algorithms 1 and 2 of Yao et al."""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.kinematics import place_links
from actpose.body.skeleton import JOINT_LINKS, LINK_COUNT, PLACE_COUNT, POSE_COUNT
from actpose.compiled import kernel
from actpose.pose.energy import Evidence, energy
from actpose.pose.manifolds import Manifolds, apply

_COOLING = 0.7
_MUTATION = 0.4
_LEAST_VARIANCE = 1e-4
_SELECTIVITY = 1.0
"""The paper leaves the energy's scale open. Here a particle of mean energy weighs exp(-this) of the best one at first."""


class Goal(NamedTuple):
    evidence: Evidence
    predicted: np.ndarray
    """The body that the filter expects. Particles take its sizes."""
    joints: np.ndarray
    """(15, 3) of that body."""
    joint_precisions: np.ndarray


@kernel
def energies(poses: np.ndarray, goal: Goal) -> np.ndarray:
    """The energy of each pose, with a term for motion, which keeps unseen joints near where they were."""
    positions, rotations = np.empty((LINK_COUNT, 3)), np.empty((LINK_COUNT, 3, 3))
    body, values = goal.predicted.copy(), np.empty(len(poses))
    for particle in range(len(poses)):
        _copy(poses[particle], body)
        place_links(body, positions, rotations)
        motion = 1.0
        for joint, link in enumerate(JOINT_LINKS):
            apart = 0.0
            for axis in range(3):
                apart += (positions[link, axis] - goal.joints[joint, axis]) ** 2
            motion *= 1 + apart * goal.joint_precisions[joint]
        values[particle] = energy(body, positions, goal.evidence) + math.log(motion)
    return values


@kernel
def restored(states: np.ndarray, actions: np.ndarray, manifolds: Manifolds) -> np.ndarray:
    """Poses from particles on the manifolds, each a place followed by a point of its action's manifold."""
    poses = np.empty((len(states), POSE_COUNT))
    for particle in range(len(states)):
        _copy(states[particle, :PLACE_COUNT], poses[particle])
        apply(manifolds.restore, actions[particle], states[particle, PLACE_COUNT:], poses[particle, PLACE_COUNT:])
    return poses


@kernel
def optimise_on_manifolds(
    states: np.ndarray, actions: np.ndarray, manifolds: Manifolds, goal: Goal, rounds: int, random: np.random.Generator
) -> None:
    """Optimisation A, in place. Selection is over all manifolds at once, so particles move to those that fit."""
    everybody = np.arange(len(states))
    for step in range(rounds):
        parents = _select(weights(energies(restored(states, actions, manifolds), goal), step), random)
        _inherit(states, parents)
        _inherit(actions.reshape(-1, 1), parents)
        _mutate(states, everybody, 0, PLACE_COUNT, random)
        for action in range(len(manifolds.scatter)):
            _mutate(states, np.flatnonzero(actions == action), PLACE_COUNT, states.shape[1], random)


@kernel
def optimise_in_full(poses: np.ndarray, goal: Goal, first: int, rounds: int, random: np.random.Generator) -> None:
    """Optimisation B, in place. The cooling goes on from round `first`."""
    everybody = np.arange(len(poses))
    for step in range(first, first + rounds):
        _inherit(poses, _select(weights(energies(poses, goal), step), random))
        _mutate(poses, everybody, 0, POSE_COUNT, random)


@kernel
def weights(values: np.ndarray, step: int) -> np.ndarray:
    """Eq. 14 and 22, scaled so that the best particle weighs 1."""
    least, total = np.inf, 0.0
    for value in values:
        least, total = min(least, value), total + value
    rate = _SELECTIVITY * (step + 1) ** _COOLING / (total / len(values) - least + 1e-9)
    result = np.empty(len(values))
    for particle, value in enumerate(values):
        result[particle] = math.exp(-rate * (value - least))
    return result


@kernel
def _select(weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each particle stays with the chance of its weight, or else gives way to one drawn by weight."""
    parents = np.arange(len(weights))
    for particle in range(len(weights)):
        while random.random() > weights[parents[particle]]:
            parents[particle] = int(random.random() * len(weights))
    return parents


@kernel
def _inherit(states: np.ndarray, parents: np.ndarray) -> None:
    before = states.copy()
    for particle, parent in enumerate(parents):
        _copy(before[parent], states[particle])


@kernel
def _mutate(states: np.ndarray, members: np.ndarray, start: int, stop: int, random: np.random.Generator) -> None:
    """Eq. 23: add noise with a share of the members' own covariance. A lone member gets only the least variance."""
    size = stop - start
    if len(members) == 0:
        return
    mean, factor, noise = np.zeros(size), np.zeros((size, size)), np.empty(size)
    for member in members:
        for i in range(size):
            mean[i] += states[member, start + i] / len(members)
    for member in members:
        for i in range(size):
            noise[i] = states[member, start + i] - mean[i]
            for j in range(i + 1):
                factor[i, j] += noise[i] * noise[j]
    for i in range(size):  # Cholesky, in place.
        factor[i, i] += _LEAST_VARIANCE
        for j in range(i + 1):
            for k in range(j):
                factor[i, j] -= factor[i, k] * factor[j, k]
            factor[i, j] = math.sqrt(factor[i, j]) if i == j else factor[i, j] / factor[j, j]
    scale = math.sqrt(_MUTATION / max(len(members) - 1, 1))
    for member in members:
        for i in range(size):
            noise[i] = scale * random.standard_normal()
            for j in range(i + 1):
                states[member, start + i] += factor[i, j] * noise[j]


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Slice assignment would do, but takes seconds to compile."""
    for index in range(len(source)):
        target[index] = source[index]
