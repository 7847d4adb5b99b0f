"""The Markov chain of section 4: Metropolis-Hastings, with a mixture of proposals."""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.skeleton import HEADING, PLACE_COUNT, POSE_COUNT
from actpose.compiled import kernel
from actpose.pose.components.jumps import Maps, flip_limb, jump_to_map
from actpose.pose.components.likelihood import Evidence, picture_energy
from actpose.pose.components.painting import Canvas, paint, pose
from actpose.pose.components.prior import Neighbours, Postures, clearance, dynamic_energy, posture_energy, solid_energy
from actpose.pose.components.state import HIGH, LOW, NAMES, STATE_COUNT, TWIN_SIGNS, TWINS, difference
from actpose.records.components import PANS

WALK, DATA, PAN, DYNAMIC, FLIP_LIMB, MIRROR = range(6)
_PAN_COUNT = len(PANS)


def _named(*words: str) -> list[bool]:
    return [any(word in name for word in words) for name in NAMES]


_ARM, _LEG = np.array([_named("clavicle", "shoulder", "elbow"), _named("hip", "knee")])
_LEFT, _INDICES = np.array(_named("left")), np.arange(STATE_COUNT)
_POSTURE = (_INDICES >= PLACE_COUNT) & (_INDICES < POSE_COUNT)
_BLOCKS = np.array([*(limb & side for limb in (_ARM, _LEG) for side in (_LEFT, ~_LEFT)), _INDICES < POSE_COUNT])
"""What a dynamic proposal takes from a neighbouring frame: one limb, or the whole pose."""
_MIRRORED = np.array([_POSTURE, _LEG, _ARM])
MIRROR_COUNT = len(_MIRRORED)
_DYNAMIC_NOISE = 0.5


class Posterior(NamedTuple):
    """What the chain samples, for one person in one frame."""

    evidence: Evidence
    postures: Postures
    neighbours: Neighbours
    pans: np.ndarray
    """The probability of each of `PANS`."""
    eye: np.ndarray
    """The camera's centre."""
    towards: float
    """The heading of somebody here who faces the camera."""


class Proposals(NamedTuple):
    mixture: np.ndarray
    """The running sum of the chances of `WALK`, `DATA` and the others."""
    steps: np.ndarray
    """(n, STATE_COUNT) the random walk goes along one of these."""
    maps: Maps


@kernel
def run_chain(
    start: np.ndarray,
    posterior: Posterior,
    proposals: Proposals,
    canvas: Canvas,
    count: int,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The states (count, STATE_COUNT) and their energies. The first is `start`.

    The walk is Gustafson's guided one: along each step it keeps its way until a move is refused.
    """
    states, energies = np.empty((count, STATE_COUNT)), np.empty(count)
    whitened = np.empty(posterior.postures.whitening.shape[1], np.float32)
    state, current, step = start.copy(), np.inf, 0
    ways = np.sign(random.standard_normal(len(proposals.steps)))
    for sample in range(count):
        kind, odds = np.searchsorted(proposals.mixture, random.random() * proposals.mixture[-1], "right"), 0.0
        if sample and kind == WALK:
            step = (step + 1) % len(ways)
            length = ways[step] * random.standard_exponential()
            for index in range(STATE_COUNT):
                state[index] += length * proposals.steps[step, index]
        elif sample:
            odds = _jump(kind, state, posterior, proposals.maps, canvas, random)
        proposed = (
            _energy(state, posterior, canvas, whitened) if odds > -np.inf and _is_within_limits(state) else np.inf
        )
        if not sample or math.log(random.random()) < odds + current - proposed:
            current = proposed
        else:
            _copy(states[sample - 1], state)
            ways[step] *= -1 if kind == WALK else 1
        _copy(state, states[sample])
        energies[sample] = current
    return states, energies


@kernel
def grounded_energies(states: np.ndarray, posterior: Posterior, canvas: Canvas) -> np.ndarray:
    """Each state's energy, once it has been moved up or down onto the floor."""
    energies, whitened = np.empty(len(states)), np.empty(posterior.postures.whitening.shape[1], np.float32)
    for index, state in enumerate(states):
        pose(state, canvas)
        state[2] -= clearance(canvas.links)
        energies[index] = _energy(state, posterior, canvas, whitened)
    return energies


@kernel
def mirror(state: np.ndarray, towards: float, which: int) -> None:
    """In place, into a pose that looks much the same: the body's reflection in depth, or legs or arms swapped."""
    for index in range(STATE_COUNT):
        twin = TWINS[index]
        if _MIRRORED[which, index] and twin >= index:
            state[index], state[twin] = TWIN_SIGNS[index] * state[twin], TWIN_SIGNS[index] * state[index]
    if which == 0:
        state[HEADING] = 2 * towards + math.pi - state[HEADING]


@kernel
def _energy(state: np.ndarray, posterior: Posterior, canvas: Canvas, whitened: np.ndarray) -> float:
    pose(state, canvas)
    paint(state, posterior.evidence.sight, canvas)
    return (
        picture_energy(canvas.painted, posterior.evidence)
        - math.log(posterior.pans[_pan_of(state, posterior.towards)])
        + posture_energy(state, posterior.postures, whitened)
        + solid_energy(canvas.links)
        + dynamic_energy(state, posterior.neighbours)
    )


@kernel
def _jump(
    kind: int, state: np.ndarray, posterior: Posterior, maps: Maps, canvas: Canvas, random: np.random.Generator
) -> float:
    """Change `state`, and return log(q(back) / q(forth)). NaN if the move is impossible."""
    if kind == PAN:
        return _turn(state, posterior, random)
    if kind == DYNAMIC:
        return _borrow(state, posterior.neighbours, random)
    if kind == MIRROR:
        mirror(state, posterior.towards, int(random.random() * MIRROR_COUNT))
        return 0.0
    pose(state, canvas)
    if kind == DATA:
        return jump_to_map(state, canvas.links, canvas.rotations, maps, random)
    return flip_limb(state, canvas.links, canvas.rotations, posterior.eye, random)


@kernel
def _turn(state: np.ndarray, posterior: Posterior, random: np.random.Generator) -> float:
    """To a pan drawn from the cues."""
    before = posterior.pans[_pan_of(state, posterior.towards)]
    pan = np.searchsorted(np.cumsum(posterior.pans), random.random())
    state[HEADING] = posterior.towards + (pan + random.random() - 0.5) * 2 * math.pi / _PAN_COUNT
    return math.log(before / posterior.pans[_pan_of(state, posterior.towards)])


@kernel
def _borrow(state: np.ndarray, neighbours: Neighbours, random: np.random.Generator) -> float:
    """Section 4.3: draw a block of the state around one of the neighbouring frame's clusters."""
    states, costs, spread = neighbours
    if not len(costs):
        return np.nan
    block, running = _BLOCKS[int(random.random() * len(_BLOCKS))], np.cumsum(np.exp(-costs))
    before, cluster = _log_borrowed(state, neighbours, block), np.searchsorted(running, random.random() * running[-1])
    for index in range(STATE_COUNT):
        if block[index]:
            state[index] = states[cluster, index] + _DYNAMIC_NOISE * spread[index] * random.standard_normal()
    return before - _log_borrowed(state, neighbours, block)


@kernel
def _log_borrowed(state: np.ndarray, neighbours: Neighbours, block: np.ndarray) -> float:
    states, costs, spread = neighbours
    total = -np.inf
    for cluster in range(len(costs)):
        squares = 0.0
        for index in range(STATE_COUNT):
            squares += block[index] * (difference(state, states[cluster], index) / spread[index]) ** 2
        total = np.logaddexp(total, -costs[cluster] - squares / _DYNAMIC_NOISE**2 / 2)
    return total


@kernel
def _pan_of(state: np.ndarray, towards: float) -> int:
    return math.floor((state[HEADING] - towards) / (2 * math.pi) * _PAN_COUNT + 0.5) % _PAN_COUNT


@kernel
def _is_within_limits(state: np.ndarray) -> bool:
    within = True
    for index in range(STATE_COUNT):
        within &= LOW[index] <= state[index] <= HIGH[index]
    return within


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Assigning to a slice would check for overlap and shape, which takes longer than this."""
    for index in range(STATE_COUNT):
        target[index] = source[index]
