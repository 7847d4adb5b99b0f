"""The Markov chain of section 4: Metropolis-Hastings, with a mixture of proposals."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import literal_unroll, njit

from actpose.body.joints import mirrored
from actpose.body.kinematics import place_links
from actpose.body.skeleton import HEADING, HIGH, LOW, PARAMETER_COUNT, PARAMETER_INDEX, POSE, POSE_COUNT, POSTURE
from actpose.compiled import kernel
from actpose.pose.costs.heading import Heading, probability_of
from actpose.pose.costs.motion import whole_turns
from actpose.pose.costs.term import Bodies, Term, add_costs_of
from actpose.pose.solvers.mcmc.jumps import Maps, flip_limb, jump_to_map

WALK, DATA, PAN, DYNAMIC, FLIP_LIMB, MIRROR = range(6)
_NAMES = tuple(PARAMETER_INDEX)[POSE]


def _named(*words: str) -> np.ndarray:
    return np.array([any(word in name for word in words) for name in _NAMES])


_ARM, _LEG, _LEFT = _named("clavicle", "shoulder", "elbow"), _named("hip", "knee"), _named("left")
_BLOCKS = np.array([*(limb & side for limb in (_ARM, _LEG) for side in (_LEFT, ~_LEFT)), _named("")])
"""What a dynamic proposal takes from a neighbouring frame: one limb, or the whole pose."""
_MIRRORED = np.array([np.arange(POSE_COUNT) >= POSTURE.start, _LEG, _ARM])
MIRROR_COUNT = len(_MIRRORED)
_TWINS = np.array(mirrored(_NAMES))
_TWIN_SIGNS = np.array([-1.0 if name.endswith((".x", ".z")) else 1.0 for name in _NAMES])
"""A posture's mirror image has each angle's twin, times this."""
_DYNAMIC_NOISE = 0.5
"""Of the dynamic model's spread."""


class Neighbours(NamedTuple):
    """The clusters of the frame before or after, moved to this one. There may be none."""

    bodies: np.ndarray
    costs: np.ndarray
    """Minus the logarithm of each weight."""
    spread: np.ndarray


class Proposals(NamedTuple):
    mixture: np.ndarray
    """The running sum of the chances of `WALK`, `DATA` and the others."""
    steps: np.ndarray
    """(n, parameters) the random walk goes along one of these."""
    maps: Maps
    pans: Heading
    """Its first heading is that of somebody here who faces the camera."""
    neighbours: Neighbours
    eye: np.ndarray
    """The camera's centre."""


def run_chain(
    terms: Sequence[Term], start: np.ndarray, proposals: Proposals, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The samples (count, parameters) and their costs. The first is `start`."""
    # The cache on disk would not notice a change to somebody else's term, and could not be read without it.
    are_ours = all(type(term).__module__.startswith("actpose.") for term in terms)
    run = _cached_run if are_ours else _uncached_run
    samples, costs = np.empty((count, PARAMETER_COUNT)), np.empty(count)
    ways = random.choice([-1.0, 1.0], len(proposals.steps))
    run(tuple(terms), Bodies.of(start.copy()), proposals, ways, random, samples, costs)
    return samples, costs


def _run(
    terms: tuple,
    trial: Bodies,
    proposals: Proposals,
    ways: np.ndarray,
    random: np.random.Generator,
    samples: np.ndarray,
    costs: np.ndarray,
) -> None:
    """The walk is Gustafson's guided one: along each step it keeps its way until a move is refused."""
    body, links, rotations = trial.parameters[0], trial.links[0], trial.rotations[0]
    current, step = np.inf, 0
    for sample in range(len(samples)):
        kind = np.searchsorted(proposals.mixture, random.random() * proposals.mixture[-1], "right")
        odds = 0.0
        if sample and kind == WALK:
            step = (step + 1) % len(ways)
            length = ways[step] * random.standard_exponential()
            for index in range(PARAMETER_COUNT):
                body[index] += length * proposals.steps[step, index]
        elif sample:
            odds = _jump(kind, body, links, rotations, proposals, random)

        proposed = costs[sample : sample + 1]
        proposed[0] = 0.0 if odds > -np.inf and _is_within_limits(body) else np.inf
        if proposed[0] == 0:
            place_links(body, links, rotations)
            for term in literal_unroll(terms):
                add_costs_of(term, trial, proposed)
        if not sample or math.log(random.random()) < odds + current - proposed[0]:
            current = proposed[0]
        else:
            _copy(samples[sample - 1], body)
            ways[step] *= -1 if kind == WALK else 1
        _copy(body, samples[sample])
        costs[sample] = current


# Counting references to the terms' arrays would take a fifth of the time, and the loop allocates nothing.
_cached_run = kernel(_run, _nrt=False)
_uncached_run: Any = njit(error_model="numpy")(_run)


@kernel
def mirror(body: np.ndarray, towards: float, which: int) -> None:
    """In place, into a pose that looks much the same: the body's reflection in depth, or legs or arms swapped."""
    for index in range(POSE_COUNT):
        twin, sign = _TWINS[index], _TWIN_SIGNS[index]
        if _MIRRORED[which, index] and twin >= index:
            body[index], body[twin] = sign * body[twin], sign * body[index]
    if which == 0:
        body[HEADING] = 2 * towards + math.pi - body[HEADING]


@kernel
def _jump(
    kind: int,
    body: np.ndarray,
    links: np.ndarray,
    rotations: np.ndarray,
    proposals: Proposals,
    random: np.random.Generator,
) -> float:
    """Change `body`, and return log(q(back) / q(forth)). NaN if the move is impossible."""
    if kind == PAN:
        return _turn(body, proposals.pans, random)
    if kind == DYNAMIC:
        return _borrow(body, proposals.neighbours, random)
    if kind == MIRROR:
        mirror(body, proposals.pans.first, int(random.random() * MIRROR_COUNT))
        return 0.0
    place_links(body, links, rotations)
    if kind == DATA:
        return jump_to_map(body, links, rotations, proposals.maps, random)
    return flip_limb(body, links, rotations, proposals.eye, random)


@kernel
def _turn(body: np.ndarray, pans: Heading, random: np.random.Generator) -> float:
    """To a heading drawn from the cues."""
    before = probability_of(body[HEADING], pans)
    drawn = np.searchsorted(np.cumsum(pans.probabilities), random.random()) + random.random() - 0.5
    body[HEADING] = pans.first + drawn * 2 * math.pi / len(pans.probabilities)
    return math.log(before / probability_of(body[HEADING], pans))


@kernel
def _borrow(body: np.ndarray, neighbours: Neighbours, random: np.random.Generator) -> float:
    """Section 4.3: draw a block of the pose around one of the neighbouring frame's clusters."""
    bodies, costs, spread = neighbours
    if not len(costs):
        return np.nan
    block = _BLOCKS[int(random.random() * len(_BLOCKS))]
    running = np.cumsum(np.exp(-costs))
    cluster = np.searchsorted(running, random.random() * running[-1])
    before = _log_borrowed(body, neighbours, block)
    for index in range(POSE_COUNT):
        if block[index]:
            body[index] = bodies[cluster, index] + _DYNAMIC_NOISE * spread[index] * random.standard_normal()
    return before - _log_borrowed(body, neighbours, block)


@kernel
def _log_borrowed(body: np.ndarray, neighbours: Neighbours, block: np.ndarray) -> float:
    bodies, costs, spread = neighbours
    total = -np.inf
    for cluster in range(len(costs)):
        squares = 0.0
        for index in range(POSE_COUNT):
            away = body[index] - bodies[cluster, index]
            away -= whole_turns(away) if index == HEADING else 0.0
            squares += block[index] * (away / spread[index]) ** 2
        total = np.logaddexp(total, -costs[cluster] - squares / _DYNAMIC_NOISE**2 / 2)
    return total


@kernel
def _is_within_limits(body: np.ndarray) -> bool:
    within = True
    for index in range(PARAMETER_COUNT):
        within &= LOW[index] <= body[index] <= HIGH[index]
    return within


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Assigning to a slice would check for overlap and shape, which takes longer than this."""
    for index in range(PARAMETER_COUNT):
        target[index] = source[index]
