"""Drawing the samples that a forest learns from, each from a fresh variation of an example."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from actpose.actions.forest import REACH
from actpose.actions.ground import follow_ground
from actpose.actions.poses import about_the_shoulders
from actpose.actions.recogniser import ARM, BODY, DELAY
from actpose.actions.relations import measure_sides, mirror
from actpose.actions.ticks import resample
from actpose.actions.windows import summarise
from actpose.body.joints import JOINTS, KNEES, NECK, PELVIS
from actpose.records import NO_GESTURE
from actpose.training.examples import LEAD_IN, LEAD_OUT, Example
from actpose.training.limbs import Hider, acting_arms, is_made_by_the_arms
from actpose.training.trees import Samples
from actpose.training.variation import as_another_person, as_filmed, as_tracked, on_a_belt

_LONGEST_PIECE = 60
_SAMPLES_A_PIECE = 8
_JUST_ARRIVED_SHARE = 0.1
_SHORT_LEAD_IN = 10
_FADE = 4
_BELT_SHARE = 0.25
_GROUND_ERROR = 0.09
"""Metres by which the ground is misjudged before the feet have been seen."""
_HIGHEST_BED = 0.6
"""Metres. Somebody who lies with hidden feet may do so this far above the ground on which they last stood."""
_NO_ARMS = np.zeros(2, bool)


@dataclass(frozen=True)
class Recipe:
    """What one recogniser is, and how it learns."""

    subject: str = BODY
    flat: bool = False
    handed: Collection[str] = ()
    """Classes that are not learned mirrored."""
    ignores_arms: bool = False
    """No class is made by the arms alone, as among postures."""
    joints: tuple[str, ...] = JOINTS
    """Those that it may look at."""
    samples: int = 0
    """Of each class, unless the settings say. 0: by how much is labelled."""
    emphasis: Mapping[str, float] = field(default_factory=dict)
    """Classes that get more or fewer samples than 1. In doubt, the one with more wins."""
    events: tuple[str, ...] = ()
    """Classes that are reported once."""
    told_late: Mapping[str, int] = field(default_factory=dict)
    """Classes that are told by what led up to the moment, and the ticks at their start that still look like others.

    Those ticks are not learned from. The votes of later features reach back to them.
    """
    changes: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """The cost of a change from one class to another, where it is not 1. A first label comes from ''."""
    spliced_share: float = 0.4
    """How often another action is put before an example, so that the order of a recording is not learned."""
    speed_spread: float = 0.15
    """The standard deviation of the logarithm of the speed."""

    @property
    def two_sided(self) -> bool:
        return self.subject == BODY and not self.handed


def _is_level(pose: np.ndarray) -> bool:
    trunk = pose[NECK] - pose[PELVIS]
    return bool(abs(trunk[2]) < 0.4 * np.linalg.norm(trunk))


class Sampler:
    def __init__(
        self,
        examples: list[Example],
        recipe: Recipe,
        relations: np.ndarray,
        windows: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._examples, self._recipe, self._rng = examples, recipe, rng
        self._relations, self._windows = relations, windows
        self._hider = Hider(examples)
        self._arms: dict[Example, np.ndarray] = {}
        self._endings: deque[np.ndarray] = deque(maxlen=64)

    def draw(self, classes: tuple[str, ...], each: int) -> tuple[Samples, np.ndarray]:
        """About `each` samples of every class that has examples, and the index of the example that each comes from."""
        turns = np.array(list(self._turns(each)))
        sources = turns.repeat(_SAMPLES_A_PIECE)
        responses = np.empty((len(sources), len(self._relations) * len(self._windows)), np.uint8)
        spans = np.empty((len(sources), 2))
        for turn, index in enumerate(turns):
            own = slice(turn * _SAMPLES_A_PIECE, (turn + 1) * _SAMPLES_A_PIECE)
            responses[own], spans[own] = self._sample(self._examples[index])
        numbers = np.array([classes.index(example.action) for example in self._examples])
        return Samples(responses, numbers[sources], spans), sources

    def _turns(self, each: int) -> Iterator[int]:
        """The classes take turns, and within one the examples come up by their chance."""
        members: dict[str, list[int]] = defaultdict(list)
        for index, example in enumerate(self._examples):
            members[example.action].append(index)
        turns: list[tuple[float, int]] = []
        for action, own in members.items():
            count = max(round(each * self._recipe.emphasis.get(action, 1) / _SAMPLES_A_PIECE), 1)
            chances = np.cumsum([self._examples[index].chance for index in own])
            drawn = chances.searchsorted((np.arange(count) + self._rng.random()) * chances[-1] / count)
            turns += zip(self._rng.permutation(count) / count, np.take(own, drawn, mode="clip").tolist())
        return (index for _, index in sorted(turns))

    def _sample(self, example: Example) -> tuple[np.ndarray, np.ndarray]:
        """Responses and spans of some instants, spread over one varied piece of the example."""
        rng, count, needs_past = self._rng, _SAMPLES_A_PIECE, example.action in self._recipe.told_late
        told = min(example.first + self._recipe.told_late.get(example.action, 0), example.end - 1)
        first = int(rng.integers(told, max(example.end - _LONGEST_PIECE, told) + 1))
        end = min(first + _LONGEST_PIECE, example.end)
        spliced = len(self._endings) > 0 and not needs_past and rng.random() < self._recipe.spliced_share
        has_just_arrived = not needs_past and rng.random() < _JUST_ARRIVED_SHARE
        lead_in = int(rng.integers(_SHORT_LEAD_IN)) if spliced or has_just_arrived else LEAD_IN
        speed = np.exp(rng.normal(0, self._recipe.speed_spread))
        at = np.arange(max(first - lead_in, 0), min(end + LEAD_OUT, len(example.poses)) - 0.5, speed)
        values = self._varied_values(example, at)
        history = self._splice(values) if spliced else values
        self._endings.append(values[:, -LEAD_IN:])

        began, low, high, ended = (np.array([example.first, first, end - 1, example.end - 1]) - at[0]) / speed
        low = (
            -DELAY if low == 0 and not (spliced or needs_past) else low
        )  # The first ticks of a track must get their label too.
        instants = np.floor(low + (np.arange(count) + rng.random(count)) * (high + 1 - low) / count)
        rows = np.clip(instants.astype(np.int64) + DELAY, 0, len(at) - 1)
        before, after = np.clip([rows - DELAY - began, ended - rows + DELAY], 0, REACH)
        responses = summarise(history, rows + history.shape[1] - len(at), self._windows)
        return responses, np.column_stack([after - before, after + before]) / 2

    def _varied_values(self, example: Example, at: np.ndarray) -> np.ndarray:
        recipe, rng = self._recipe, self._rng
        poses = as_another_person(resample(np.arange(len(example.poses), dtype=float), example.poses, at), rng)
        arms = self._acting_arms(example)
        if self._is_mirrored(example, arms):
            poses, arms = mirror(poses), arms[::-1]
        if recipe.subject == ARM:
            arms = arms & (example.action != NO_GESTURE) | (False, True)  # Nothing is asked of a hidden arm.
        grounds = np.zeros(len(poses))
        if recipe.flat:
            poses = as_filmed(poses, lambda own: self._hider.hide(own, example.action, arms, rng), rng)
        elif recipe.subject == ARM:
            poses = about_the_shoulders(self._hider.hide(as_tracked(poses, rng), example.action, arms, rng))
        else:
            poses = as_tracked(poses, rng)
            ground = follow_ground(poses[:1], np.array([0.0, np.nan, np.nan]))[0] + rng.normal(0, _GROUND_ERROR)
            if _is_level(poses[0]) and rng.random() < 0.5:
                ground -= rng.uniform(0, _HIGHEST_BED)
            poses = self._hider.hide(poses, example.action, arms, rng)
            if rng.random() < _BELT_SHARE and np.isfinite(poses[:, KNEES]).mean() > 0.9:
                poses = on_a_belt(poses, rng)
            grounds = follow_ground(poses, np.array([ground, np.nan, np.nan]))
        return measure_sides(poses, grounds, self._relations, 0, recipe.flat, recipe.two_sided)

    def _acting_arms(self, example: Example) -> np.ndarray:
        if example not in self._arms:
            if self._recipe.subject == ARM:
                acts = example.action != NO_GESTURE or bool(example.side)
            else:
                acts = not self._recipe.ignores_arms and is_made_by_the_arms(example)
            self._arms[example] = acting_arms(example) if acts else _NO_ARMS
        return self._arms[example]

    def _is_mirrored(self, example: Example, arms: np.ndarray) -> bool:
        if self._recipe.subject == ARM and arms.sum() == 1:
            return bool(arms[0])  # The forest knows right arms.
        return example.action not in self._recipe.handed and self._rng.random() < 0.5

    def _splice(self, values: np.ndarray) -> np.ndarray:
        """Put in front another action that ends in a like pose."""
        offered = [self._endings[index] for index in self._rng.integers(len(self._endings), size=4)]
        start = values[:, :2][:, -1:]
        gaps = np.abs(np.array([ending[:, -1:] for ending in offered]) - start)
        ending = offered[np.argmin(np.nan_to_num(gaps, nan=0.3).sum(axis=(1, 2, 3)))]
        share = np.linspace(0, 1, _FADE + 2, dtype=np.float32)[1:-1, None]
        values[:, :1] = np.where(np.isnan(values[:, :1]), start, values[:, :1])
        return np.concatenate([ending, (1 - share) * ending[:, -1:] + share * start, values], axis=1)
