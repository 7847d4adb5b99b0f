"""Drawing the samples that a forest learns from: equally many of each class, each from a fresh variation."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from actpose.actions.forest import REACH
from actpose.actions.recogniser import DELAY
from actpose.actions.relations import measure_sides, mirror
from actpose.actions.ticks import resample
from actpose.actions.windows import summarise
from actpose.training.examples import LEAD_IN, LEAD_OUT, Example
from actpose.training.trees import Samples
from actpose.training.variation import as_another_person, as_filmed, as_tracked

_LONGEST_PIECE = 60
_SAMPLES_A_PIECE = 8
_SPEED_SPREAD = 0.15
_SPLICED_SHARE = 0.4
_JUST_ARRIVED_SHARE = 0.1
_SHORT_LEAD_IN = 10
_FADE = 4


@dataclass(frozen=True, eq=False)
class Sampler:
    relations: np.ndarray
    windows: np.ndarray
    flat: bool
    handed: Collection[str]
    rng: np.random.Generator

    def draw(self, examples: list[Example], classes: tuple[str, ...], each: int) -> tuple[Samples, np.ndarray]:
        """`each` samples of every class that has examples, and the index of the example that each comes from."""
        total = each * len({example.action for example in examples})
        responses = np.empty((total, len(self.relations) * len(self.windows)), np.uint8)
        spans, sources = np.empty((total, 2)), np.empty(total, np.int64)
        endings: deque[np.ndarray] = deque(maxlen=64)
        filled = 0
        for index, count in self._turns(examples, each):
            own = slice(filled, filled + count)
            responses[own], spans[own] = self._sample(examples[index], count, endings)
            sources[own] = index
            filled += count
        numbers = np.array([classes.index(example.action) for example in examples])
        return Samples(responses, numbers[sources], spans), sources

    def _turns(self, examples: list[Example], each: int) -> Iterator[tuple[int, int]]:
        """The classes take turns. Within one, a long example comes up more often, but not in proportion."""
        members: dict[str, list[int]] = defaultdict(list)
        for index, example in enumerate(examples):
            members[example.action] += [index] * round(np.sqrt((example.end - example.first) / 15 + 1))
        orders = [self.rng.permutation(own) for own in members.values()]
        for turn, done in enumerate(range(0, each, _SAMPLES_A_PIECE)):
            for order in orders:
                yield order[turn % len(order)], min(_SAMPLES_A_PIECE, each - done)

    def _sample(self, example: Example, count: int, endings: deque[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Responses and spans of `count` instants, spread over one varied piece of the example."""
        rng = self.rng
        first = int(rng.integers(example.first, max(example.end - _LONGEST_PIECE, example.first) + 1))
        end = min(first + _LONGEST_PIECE, example.end)
        spliced = len(endings) > 0 and rng.random() < _SPLICED_SHARE
        lead_in = int(rng.integers(_SHORT_LEAD_IN)) if spliced or rng.random() < _JUST_ARRIVED_SHARE else LEAD_IN
        speed = np.exp(rng.normal(0, _SPEED_SPREAD))
        at = np.arange(max(first - lead_in, 0), min(end + LEAD_OUT, len(example.poses)) - 0.5, speed)
        values = self._varied_values(example, at)
        history = self._splice(endings, values) if spliced else values
        endings.append(values[:, -LEAD_IN:])

        began, low, high, ended = (np.array([example.first, first, end - 1, example.end - 1]) - at[0]) / speed
        low = -DELAY if low == 0 and not spliced else low  # The first ticks of a track must get their label too.
        instants = np.floor(low + (np.arange(count) + rng.random(count)) * (high + 1 - low) / count)
        rows = np.clip(instants.astype(np.int64) + DELAY, 0, len(at) - 1)
        before, after = np.clip([rows - DELAY - began, ended - rows + DELAY], 0, REACH)
        responses = summarise(history, rows + history.shape[1] - len(at), self.windows)
        return responses, np.column_stack([after - before, after + before]) / 2

    def _varied_values(self, example: Example, at: np.ndarray) -> np.ndarray:
        poses = as_another_person(resample(np.arange(len(example.poses), dtype=float), example.poses, at), self.rng)
        if example.action not in self.handed and self.rng.random() < 0.5:
            poses = mirror(poses)
        poses = (as_filmed if self.flat else as_tracked)(poses, self.rng)
        return measure_sides(poses, self.relations, 0, self.flat, two_sided=not self.handed)

    def _splice(self, endings: deque[np.ndarray], values: np.ndarray) -> np.ndarray:
        """Put in front another action that ends in a like pose, so that the order of a recording is not learned."""
        offered = [endings[index] for index in self.rng.integers(len(endings), size=4)]
        start = values[:, :2][:, -1:]
        gaps = np.abs(np.array([ending[:, -1:] for ending in offered]) - start)
        ending = offered[np.argmin(np.nan_to_num(gaps, nan=0.3).sum(axis=(1, 2, 3)))]
        share = np.linspace(0, 1, _FADE + 2, dtype=np.float32)[1:-1, None]
        values[:, :1] = np.where(np.isnan(values[:, :1]), start, values[:, :1])
        return np.concatenate([ending, (1 - share) * ending[:, -1:] + share * start, values], axis=1)
