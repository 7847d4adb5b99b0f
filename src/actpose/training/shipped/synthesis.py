"""Motion that the recordings lack, made from the recorded: the scripts, longer and slower gaits, and odd movements."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from actpose.body.joints import ANKLES, HEAD, PELVIS
from actpose.records import UNKNOWN
from actpose.training.shipped.dice import Dice, ease
from actpose.training.shipped.keyframes import Key, Script
from actpose.training.shipped.labelling import FPS
from actpose.training.shipped.puppet import ARMS, LEGS, Puppet, limbs
from actpose.training.shipped.scripts import DROPPING, Playwright

Made = tuple[np.ndarray, np.ndarray]
"""Poses (n, 15, 3) at FPS, and the posture in each frame, or ''."""
_FALLEN = 0.58
"""Until the head is down to this share of its standing height, a fall looks like sitting down, and is not taught."""
_SHORTEST = {"walk": 2.0, "run": 1.0, "stand": 1.0}
"""Seconds that a recording needs to hold a whole stride."""
_APPROACHED = 0.35
"""The chance that somebody walks up to the place where a script begins."""
_JOIN = 12
"""Frames in which a walk blends into a script."""


def _repeat_stride(poses: np.ndarray, frames: int) -> np.ndarray:
    """Loop between the two frames, at least half a second apart, that are most alike."""
    shape, steps = poses - poses[:, :1] * (1, 1, 0), np.gradient(poses[:, :1] * (1, 1, 0), axis=0)
    states = np.hstack([shape, 3 * np.gradient(poses, axis=0)]).reshape(len(poses), -1)
    firsts, ends = np.triu_indices(len(poses), FPS // 2)
    best = np.linalg.norm(states[firsts] - states[ends], axis=1).argmin()
    order = np.resize(np.arange(firsts[best], ends[best]), frames)
    return gaussian_filter1d(shape[order], 0.7, axis=0) + steps[order].cumsum(axis=0)


def _played(poses: np.ndarray, at: np.ndarray) -> np.ndarray:
    before = np.minimum(at.astype(int), len(poses) - 2)
    share = (at - before)[:, None, None]
    return (1 - share) * poses[before] + share * poses[before + 1]


def _turned(poses: np.ndarray, radians: np.ndarray) -> np.ndarray:
    """Each pose about the vertical through the origin."""
    return poses @ Rotation.from_rotvec(np.outer(radians, (0, 0, 1))).as_matrix().transpose(0, 2, 1)


def _all(poses: np.ndarray, label: str) -> Made:
    return poses, np.full(len(poses), label, object)


class Synthesiser:
    def __init__(self, recorded: dict[str, list[np.ndarray]], dice: Dice) -> None:
        """`recorded` holds the poses of each posture's segments, at FPS."""
        self._dice = dice
        self._recorded = {
            name: [own for own in recorded[name] if len(own) >= least * FPS] for name, least in _SHORTEST.items()
        }

    def motions(self) -> Iterator[Made]:
        recipes: dict[Callable[[], Made], int] = {
            partial(self._act, write): count for write, count in Playwright(self._dice).recipes().items()
        }
        recipes |= {
            self._stand: 110,
            partial(self._gait, "walk"): 80,
            partial(self._gait, "run"): 50,
            self._upside_down: 10,
        }
        return (recipe() for recipe, count in recipes.items() for _ in range(count))

    def _act(self, write: Callable[[], Script]) -> Made:
        script = write()
        labels = script.labels()
        stander = self._stander(len(labels))
        poses = script.acted_by(stander, self._dice)
        standing = stander.poses()[0]
        is_low = poses[:, HEAD, 2] < _FALLEN * (standing[HEAD, 2] - standing[:, 2].min() + 0.08)
        labels[labels == DROPPING] = np.where(is_low, "fall", "")[labels == DROPPING]
        if labels[0] == "stand" and self._dice.chance(_APPROACHED):
            return self._after_a_walk(poses, labels)
        return poses, labels

    def _after_a_walk(self, poses: np.ndarray, labels: np.ndarray) -> Made:
        """The walk takes the place of the standing with which the script begins."""
        cut = max(int((labels != "stand").argmax()) - _JOIN, 0)
        poses, labels, walk = poses[cut:], labels[cut:].copy(), self._gait("walk")[0][-2 * FPS :]
        forward = Puppet.of(walk[-1:]).trunk[0, :, 0]
        walk = _turned(walk, np.full(len(walk), -np.arctan2(forward[1], forward[0])))
        steps = np.gradient(walk[:, PELVIS] * (1, 1, 0), axis=0)
        share = ease(np.arange(_JOIN) / _JOIN)[:, None, None]
        steps[-_JOIN:] *= 1 - share[:, 0]
        walk -= walk[:, :1] * (1, 1, 0)
        walk[-_JOIN:] = (1 - share) * walk[-_JOIN:] + share * poses[:_JOIN]
        walk += (steps.cumsum(axis=0) - steps.sum(axis=0))[:, None]
        labels[:_JOIN] = ""
        return np.concatenate([walk, poses[_JOIN:]]), np.concatenate(
            [np.full(len(walk) - _JOIN, "walk", object), labels]
        )

    def _stand(self) -> Made:
        """Also a little stooped, and turning on the spot."""
        frames = round(self._dice.uniform(7, 11) * FPS)
        stander = self._stander(frames)
        poses = stander.leaning(self._dice.uniform(-4, 14) + self._dice.wander(frames, 3, 1)).poses()
        poses -= poses[:, ANKLES].mean(axis=(0, 1)) * (1, 1, 0)
        return _all(_turned(poses, self._dice.wander(frames, self._dice.pick([0, 0, 0.5]), 1)), "stand")

    def _gait(self, action: str) -> Made:
        """Recorded strides are few, straight and brisk. These go on, round bends, and down to a jog on the spot."""
        uniform, frames = self._dice.uniform, (5 if action == "walk" else 3) * FPS
        pace = uniform(0.6, 1.1) if action == "walk" else uniform(0.9, 1.05)
        poses = _played(_repeat_stride(self._dice.pick(self._recorded[action]), 2 * frames), np.arange(frames) * pace)
        body, vigour = Puppet.of(poses), uniform(0.45, 1)
        body = body.posed(ARMS, body.bones[:, ARMS].mean(axis=0), uniform(0, 0.7))
        hips, knees = (5, 10) if action == "walk" else (20, 35)
        body = body.posed(LEGS, limbs(np.array([hips, hips - knees] * 2), np.zeros(4)), 1 - vigour)
        steps = np.gradient(body.pelvis, axis=0) * (1, 1, 0) * vigour * (1 if action == "walk" else uniform(0, 1))
        headings = np.arange(frames) / FPS * np.radians(self._dice.normal(0, 25))
        poses = _turned(body.poses() - body.pelvis[:, None], headings) + _turned(steps[:, None], headings).cumsum(
            axis=0
        )
        poses[..., 2] += uniform(vigour, 1) * body.pelvis[:, 2:]
        poses[..., 2] += 0.08 - np.percentile(poses[..., 2].min(axis=1), 20)
        return _all(poses, action)

    def _upside_down(self) -> Made:
        """Nearer to lying than to anything else, and still not that."""
        key = Key(
            pitch=self._dice.uniform(145, 215), shoulders=self._dice.uniform(0, 180), seat=self._dice.uniform(0, 1.1)
        )
        script = Script.starting(key).hold(UNKNOWN, 2)
        return _all(script.acted_by(self._stander(2 * FPS), self._dice), UNKNOWN)

    def _stander(self, frames: int) -> Puppet:
        """A recording of somebody who stands. One that is too short runs to and fro."""
        poses = self._dice.pick(self._recorded["stand"])
        last = len(poses) - 1
        return Puppet.of(_played(poses, np.abs((np.arange(frames) + self._dice.integers(last)) % (2 * last) - last)))
