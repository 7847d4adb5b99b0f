"""Motion that the recordings lack, made from the recorded: falls, sitting and lying for longer, small waves."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from actpose.body.joints import HEAD, PELVIS, WRISTS
from actpose.records import UNKNOWN
from actpose.training.shipped.labelling import FPS, Frames
from actpose.training.shipped.puppet import ARMS, LEGS, Puppet, limbs

T = TypeVar("T")
Made = tuple[np.ndarray, Frames]
_FALLEN = 0.65
_SHORTEST = {"walk": 2.0, "run": 1.0}
"""Seconds that a recording needs to hold a whole stride."""


def _ease(progress: np.ndarray) -> np.ndarray:
    return np.sin(np.pi / 2 * np.clip(progress, 0, 1)) ** 2


def _is_down(poses: np.ndarray) -> np.ndarray:
    """Until the head is this low, a fall looks like stooping or sitting down, and must not be taught."""
    return poses[:, HEAD, 2] < _FALLEN * poses[0, HEAD, 2]


def _repeat_stride(poses: np.ndarray, frames: int) -> np.ndarray:
    """Loop between the two frames, at least half a second apart, that are most alike."""
    shape, steps = poses - poses[:, :1] * (1, 1, 0), np.gradient(poses[:, :1] * (1, 1, 0), axis=0)
    states = np.hstack([shape, 3 * np.gradient(poses, axis=0)]).reshape(len(poses), -1)
    firsts, ends = np.triu_indices(len(poses), FPS // 2)
    best = np.linalg.norm(states[firsts] - states[ends], axis=1).argmin()
    order = np.resize(np.arange(firsts[best], ends[best]), frames)
    return gaussian_filter1d(shape[order], 0.7, axis=0) + steps[order].cumsum(axis=0)


@dataclass(frozen=True, eq=False)
class Synthesiser:
    recorded: dict[str, list[np.ndarray]]
    """The poses of each class's segments, at FPS."""
    rng: np.random.Generator

    def motions(self) -> Iterator[Made]:
        recipes: dict[Callable[[], Made], int] = {
            self._fall: 110,
            self._fall_seat_first: 50,
            self._lie_down: 24,
            self._get_up: 12,
            self._sit: 70,
            self._sit_on_the_floor: 12,
            self._stoop: 40,
            self._squat: 30,
            self._wave: 60,
            self._clap: 24,
            self._busy_hands: 140,
            self._gait: 110,
            self._flail: 30,
            self._upside_down: 12,
        }
        return (recipe() for recipe, count in recipes.items() for _ in range(count))

    def _fall(self) -> Made:
        duration = self.rng.uniform(0.7, 1.8)
        poses, times = self._go_down(self._choose("stand", "stand", "walk", "sit"), duration)
        return poses, {"fall": _is_down(poses), "": times > duration + 0.3, "lie": times > duration + 0.6}

    def _fall_seat_first(self) -> Made:
        """The legs fold and the person lands sitting, then rolls on to the back."""
        uniform = self.rng.uniform
        drop, roll = uniform(0.7, 1.4), uniform(0.5, 1.2)
        times = np.arange(-1.0, drop + roll + uniform(1, 2), 1 / FPS)
        down, back = _ease(times / drop), _ease((times - uniform(0.6, 1.1) * drop) / roll)
        start = self._source("stand", len(times))
        raised = uniform(15, 55)
        fold = uniform(20, 70) * np.sin(np.pi * down**1.5)
        legs = self._legs(((90 + raised) * down)[:, None], (2 * raised * down + fold)[:, None])
        body = start.posed(LEGS, legs, np.sqrt(down)).posed(ARMS, self._any_arms(len(times)), down * uniform(0.3, 1))
        lean = uniform(15, 65) * np.sin(0.8 * np.pi * down) * (1 - back) - uniform(70, 90) * back
        poses = self._settle(body.leaning(lean).grounded(start), down, 0.0, "stand")
        return poses, {"fall": _is_down(poses) & (times < drop + roll), "lie": times > drop + roll + 0.4}

    def _lie_down(self) -> Made:
        duration = self.rng.uniform(3.5, 6)
        poses, times = self._go_down("sit", duration)
        return poses, {"sit": times < 0.5 * duration, "lie": times > 0.8 * duration}

    def _get_up(self) -> Made:
        duration = self.rng.uniform(2, 3.5)
        poses, times = (array[::-1] for array in self._go_down("stand", duration))
        return poses, {"lie": times > duration, "stand_up": (times > 0.25 * duration) & (times < 0.75 * duration)}

    def _go_down(self, before: str, duration: float) -> tuple[np.ndarray, np.ndarray]:
        """Poses, and seconds since the balance was lost. The knees give way, the trunk follows and the arms fly."""
        uniform = self.rng.uniform
        times = np.arange(-1.0, duration + uniform(1, 3.5), 1 / FPS)
        start = self._source(before, len(times), still_after=1.0 + duration / 2 if before == "walk" else np.inf)
        towards = self._choose(0, 90, -90, 180, 180) + self.rng.normal(0, 20)
        progress = np.clip(times / duration, 0, 1) ** uniform(1.2, 2)
        tipped = gaussian_filter1d(progress ** uniform(1, 2.2), 1.5)
        onto_bed = abs(towards) > 60 and self.rng.random() < 0.25
        hips, knees = (uniform(0, 25), uniform(50, 95)) if onto_bed else self._lying_legs(towards)
        give = uniform(0.2, 1) * np.sin(np.pi * progress) * (0.5 if before == "sit" else 1)
        body = start.posed(LEGS, self._legs(hips, knees), tipped).posed(LEGS, self._legs(80, 120), give * 0.8)
        body = body.posed(ARMS, self._any_arms(len(times)), np.sqrt(progress) * uniform(0.4, 1))
        body = body.leaning(uniform(0, 45) * np.sin(np.pi * np.sqrt(progress)), towards * (abs(towards) < 135))
        upright = np.degrees(np.arcsin(start.trunk[-1, 2, 0])) * np.cos(np.radians(towards))
        body = body.tipped(tipped * (uniform(68, 95) + upright), towards)
        poses = body.grounded(start)
        surface = uniform(0.35, 0.6) if onto_bed or (duration > 3 and self.rng.random() < 0.6) else 0.0
        surface = min(surface, start.pelvis[0, 2] - 0.13)
        return self._settle(poses, progress, surface, before), times

    def _lying_legs(self, towards: float) -> tuple[float, float]:
        bent = self.rng.uniform(0, 1) * (0.25 if abs(towards) < 45 else 1)
        return 65 * bent, 100 * bent * self.rng.uniform(0.5, 1.2)

    def _settle(self, poses: np.ndarray, progress: np.ndarray, surface: float, before: str) -> np.ndarray:
        """The pelvis sinks to what it lands on, and the limbs stay above the floor. Feet may slip from under it."""
        height = poses[:, PELVIS, 2]
        weight = progress**2
        wanted = np.maximum((1 - weight) * height + weight * (surface + 0.13), surface + 0.1)
        slip = self.rng.uniform(0.3 if before == "sit" else 0, 0.8) * (poses[FPS, PELVIS] - poses[-1, PELVIS])
        shift = np.column_stack([np.outer(progress, slip[:2]), wanted - height])
        poses = poses + gaussian_filter1d(shift, 1.5, axis=0)[:, None]
        poses[..., 2] = np.maximum(poses[..., 2], 0.05)
        return poses

    def _sit(self) -> Made:
        frames = 5 * FPS
        start = self._source("sit", frames)
        reach = self._hold(frames) * self.rng.uniform(30, 70) * (self.rng.random() < 0.3)
        body = self._hands_at_work(start, 0.7).leaning(self._wander(frames, 10) + reach, self.rng.normal(0, 25))
        return self._from_behind(body.grounded(start)), {"sit": np.full(frames, True)}

    def _sit_on_the_floor(self) -> Made:
        frames = 3 * FPS
        start = self._source("sit", frames)
        raised = self.rng.uniform(0, 45)
        body = self._hands_at_work(start, 0.7).posed(LEGS, self._legs(90 + raised, 2 * raised))
        poses = body.leaning(self._wander(frames, 10)).poses()
        poses[..., 2] = np.maximum(poses[..., 2] - poses[:, :1, 2] + 0.13, 0.06)
        return poses, {"sit": np.full(frames, True)}

    def _stoop(self) -> Made:
        lean, knees = self.rng.uniform(45, 105), self.rng.uniform(0, 100)
        poses, share = self._lower(lean, 0.75 * knees, knees, arms=lean + self.rng.uniform(-15, 25))
        return poses, {"stand": share < 0.1, "bend": share * lean > 30}

    def _squat(self) -> Made:
        lean, knees = self.rng.uniform(10, 45), self.rng.uniform(115, 150)
        poses, share = self._lower(lean, knees - self.rng.uniform(30, 45), knees, arms=self.rng.uniform(10, 60))
        return poses, {"stand": share < 0.1, "crouch": share > 0.45}

    def _lower(self, lean: float, hips: float, knees: float, arms: float) -> tuple[np.ndarray, np.ndarray]:
        """Poses of somebody who goes from standing into a posture and back, and how far they are into it."""
        frames = round(self.rng.uniform(3, 6) * FPS)
        start, share = self._source("stand", frames), self._hold(frames)
        hanging = limbs(arms + self.rng.normal(0, 12, 4) + np.tile([0, self.rng.uniform(0, 50)], 2), np.zeros(4))
        legs = self._legs(hips * share[:, None], knees * share[:, None])
        body = start.posed(LEGS, legs, np.sqrt(share)).posed(ARMS, hanging, share).leaning(lean * share)
        return body.grounded(start), share

    def _wave(self) -> Made:
        """A forearm that swings about the elbow, as most people greet."""
        uniform, frames = self.rng.uniform, 4 * FPS
        body = self._source(self._choose("stand", "stand", "stand", "sit", "walk"), frames)
        frames, share = len(body.bones), self._hold(len(body.bones), rise=0.4)
        swing = uniform(12, 40) * np.sin(2 * np.pi * np.cumsum(uniform(1, 2.6) + self._wander(frames, 0.2)) / FPS)
        upper = (uniform(20, 140), uniform(10, 60))
        lower = (uniform(145, 185), uniform(-10, 20))
        spreads = np.column_stack([upper[1] + swing * uniform(0, 0.4), lower[1] + swing] * 2)
        sides = slice(0 if self.rng.random() < 0.15 else 2, 4)
        arms = limbs(np.array([upper[0], lower[0]] * 2) * share[:, None], spreads * share[:, None])
        return body.posed(ARMS[sides], arms[:, sides], np.sqrt(share)).poses(), {"wave": share > 0.8}

    def _clap(self) -> Made:
        """A recorded clap, made smaller, on a standing or sitting body."""
        clap = self._source("clap", 3 * FPS)
        wrists = clap.poses()[:, ARMS[1::2]]
        closed = clap.bones[np.linalg.norm(wrists[:, 0] - wrists[:, 1], axis=1).argmin(), ARMS]
        arms = clap.posed(ARMS, closed, self.rng.uniform(0, 0.4)).bones[:, ARMS]
        body = self._source(self._choose("stand", "sit"), len(arms))
        return body.posed(ARMS, arms).poses(), {"clap": np.full(len(arms), True)}

    def _busy_hands(self) -> Made:
        """Standing or walking, also slowly, while holding or handling something."""
        action = self._choose("stand", "stand", "walk")
        body = self._hands_at_work(self._source(action, 4 * FPS, speed=self.rng.uniform(0.55, 1)), 0.9)
        poses = body.leaning(np.full(len(body.bones), self.rng.uniform(-3, 15))).poses()
        return self._from_behind(poses), {action: np.full(len(poses), True)}

    def _from_behind(self, poses: np.ndarray) -> np.ndarray:
        """At times with hidden hands. Else the few waves and claps whose hands training hides would claim these."""
        if self.rng.random() < 0.35:
            poses[:, self._choose(WRISTS, WRISTS, WRISTS[:1], WRISTS[1:])] = np.nan
        return poses

    def _flail(self) -> Made:
        """Brisk movement to no pattern, so that `unknown` is more than the recorded punches and kicks."""
        frames = 3 * FPS
        start = self._source("stand", frames)
        swings, spreads = (self._wander((frames, 4), spread, self.rng.uniform(0.12, 0.3)) for spread in (60, 40))
        body = start.posed(ARMS, limbs(60 + swings, 20 + spreads))
        body = body.posed(LEGS[2:], limbs(np.roll(swings, FPS, 0), spreads)[:, 2:], self.rng.uniform(0, 1))
        lean = self._wander(frames, self.rng.uniform(0, 20), 0.3)
        return body.leaning(lean, self.rng.uniform(0, 180)).poses(), {UNKNOWN: np.full(frames, True)}

    def _upside_down(self) -> Made:
        """Nearer to lying than to anything else, and still not that."""
        start = self._source("stand", 2 * FPS)
        frames = len(start.bones)
        body = start.posed(ARMS, self._any_arms(frames)).posed(LEGS, self._legs(*self._lying_legs(180)))
        body = body.tipped(np.full(frames, self.rng.uniform(135, 180)), self.rng.uniform(0, 360))
        poses = body.grounded(start)
        poses[..., 2] += self.rng.uniform(0, 0.4)
        return poses, {UNKNOWN: np.full(frames, True)}

    def _gait(self) -> Made:
        """Recorded strides are few, straight and brisk. These go on, round bends, and down to a jog on the spot."""
        action, uniform = self._choose("walk", "run", "run"), self.rng.uniform
        poses = _repeat_stride(self._recording(action), 4 * FPS)
        body, vigour = Puppet.of(poses), uniform(0.45, 1)
        body = body.posed(ARMS, body.bones[:, ARMS].mean(axis=0), uniform(0, 0.7))
        body = body.posed(LEGS, self._legs(*((5, 10) if action == "walk" else (20, 35))), 1 - vigour)
        shape = self._hands_at_work(body, 0.2).poses() - body.pelvis[:, None]
        steps = np.gradient(body.pelvis, axis=0) * (1, 1, 0) * vigour * (1 if action == "walk" else uniform(0, 1))
        turns = Rotation.from_euler("z", np.arange(len(poses))[:, None] / FPS * self.rng.normal(0, 35), degrees=True)
        poses = shape @ turns.as_matrix().transpose(0, 2, 1) + turns.apply(steps).cumsum(axis=0)[:, None]
        poses[..., 2] += uniform(vigour, 1) * body.pelvis[:, 2:]
        poses[..., 2] += 0.08 - np.percentile(poses[..., 2].min(axis=1), 20)
        return poses, {action: np.full(len(poses), True)}

    def _hands_at_work(self, body: Puppet, chance: float) -> Puppet:
        """Each arm, by this `chance`, moves slowly in front of the body, anywhere up to the face."""
        frames, uniform = len(body.bones), self.rng.uniform
        swings, spreads = uniform((-10, 40), (60, 160), (2, 2)), uniform((0, -55), (35, 5), (2, 2))
        if self.rng.random() < 0.4:  # Both hands on one thing, which is not clapping.
            swings[1], spreads[1] = swings[0], spreads[0]
        fidgets = self._wander((frames, 4, 2), uniform(0, 12), uniform(0.25, 0.5))
        arms = limbs(swings.ravel() + fidgets[..., 0], spreads.ravel() + fidgets[..., 1])
        for side in (slice(0, 2), slice(2, 4)):
            if self.rng.random() < chance:
                body = body.posed(ARMS[side], arms[:, side])
        return body

    def _recording(self, action: str) -> np.ndarray:
        return self._choose(*(own for own in self.recorded[action] if len(own) >= _SHORTEST.get(action, 0) * FPS))

    def _source(self, action: str, frames: int, speed: float = 1.0, still_after: float = np.inf) -> Puppet:
        """Up to `frames` of a recorded segment. One that is too short runs to and fro, but a walk just ends."""
        poses = self._recording(action)
        last = len(poses) - 1
        at = np.minimum(np.arange(frames) * speed, still_after * FPS)
        at = gaussian_filter1d(at, 4, mode="nearest") if still_after < np.inf else at
        if action == "sit":  # A recorded seat is brief and mostly the tail of a movement, so its upright end is held.
            puppet = Puppet.of(poses)
            at = np.full(frames, puppet.trunk[:, 2, 2].argmax())
        elif action == "walk":
            at = at[at <= last]
        else:
            at = np.abs((at + self.rng.integers(last)) % (2 * last) - last)
        before = np.minimum(at.astype(int), last - 1)
        share = (at - before)[:, None, None]
        return Puppet.of((1 - share) * poses[before] + share * poses[before + 1])

    def _legs(self, hips: np.ndarray | float, knees: np.ndarray | float) -> np.ndarray:
        swings = hips - knees * np.array([0, 1, 0, 1]) + self.rng.normal(0, 7, 4)
        return limbs(swings, np.tile([self.rng.uniform(0, 20), self.rng.uniform(-8, 8)], 2))

    def _any_arms(self, frames: int) -> np.ndarray:
        swings = np.repeat(self.rng.uniform(-20, 110, 2), 2) + self.rng.uniform(0, 80, 4) * (0, 1, 0, 1)
        return limbs(swings + self._wander((frames, 4), 10), self.rng.uniform(-10, 70, 4))

    def _hold(self, frames: int, rise: float = 0.9) -> np.ndarray:
        """From 0 up to 1 in about `rise` seconds, and back at the end."""
        to_edge = np.minimum(np.arange(frames), np.arange(frames)[::-1]) / FPS - 0.4
        return _ease(to_edge / rise / self.rng.uniform(0.7, 1.3))

    def _wander(self, shape: int | tuple[int, ...], spread: float, seconds: float = 0.5) -> np.ndarray:
        """Smooth noise."""
        width = seconds * FPS
        return spread * np.sqrt(2 * np.sqrt(np.pi) * width) * gaussian_filter1d(self.rng.normal(size=shape), width, 0)

    def _choose(self, *options: T) -> T:
        return options[self.rng.integers(len(options))]
