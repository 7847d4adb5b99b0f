"""Growing the cameras' appearance forests from labelled runs of layers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actpose.actions.cuboids import PAIR_BOUNDS, SLACK, TICKS, CuboidForest, respond
from actpose.actions.forest import REACH
from actpose.training.trees import Samples, grow_forest

_SIDE = 15
_PAIRS, _TREES = 1024, 150
_CHANNEL_SHARES = np.array([2, 1, 1, 7, 7, 7, 14, 14]) / 53
"""Colour gets few of the tests, since it tells more of clothes than of actions."""
_INSTANTS, _VARIANTS = 12_000, 5
_OWN_WEIGHT = 2
"""How much more often a camera's own clips are drawn than another's, which show the headings that it missed."""
_SPEED_SPREAD, _GAIN_SPREAD = 0.15, 0.2
_KIND_OF_CHANNEL = np.array([0, 0, 0, 1, 1, 1, 2, 2])
"""Colour, gradients and flow."""


@dataclass(frozen=True, eq=False)
class Clip:
    """One labelled action, as one camera saw it."""

    action: str
    layers: np.ndarray
    """(ticks, ...) the values of appearance layers."""
    first: int
    end: int
    """The action covers `layers[first:end]`."""


def grow_cuboid_forests(
    clips: dict[str, list[Clip]], classes: tuple[str, ...], two_sided: bool, rng: np.random.Generator
) -> dict[str, CuboidForest]:
    """By camera, as `clips` is. With `two_sided`, mirror images are learned too."""
    everything = [clip for own in clips.values() for clip in own]
    return {name: _grow((_OWN_WEIGHT - 1) * own + everything, classes, two_sided, rng) for name, own in clips.items()}


def draw_pairs(rng: np.random.Generator) -> np.ndarray:
    """Each pair lies in one channel of a cuboid that has a random place in the box."""
    pairs = rng.integers((TICKS, _SIDE, _SIDE, 1), size=(_PAIRS, 2, 4))
    pairs[..., 1:3] += rng.integers(np.array(PAIR_BOUNDS[1:3]) - _SIDE + 1, size=(_PAIRS, 1, 2))
    pairs[..., 3] = rng.choice(len(_CHANNEL_SHARES), (_PAIRS, 1), p=_CHANNEL_SHARES)
    return pairs


def _grow(clips: Sequence[Clip], classes: tuple[str, ...], two_sided: bool, rng: np.random.Generator) -> CuboidForest:
    """It learns from equally many instants of each class that the clips show."""
    instants: dict[str, list[tuple[Clip, int]]] = defaultdict(list)
    for clip in clips:
        instants[clip.action] += [(clip, tick) for tick in range(clip.first, clip.end)]
    each = _INSTANTS // len(instants)
    drawn = [own[index] for own in instants.values() for index in np.resize(rng.permutation(len(own)), each)]
    pairs = draw_pairs(rng)
    before, after = np.minimum([(tick - clip.first, clip.end - 1 - tick) for clip, tick in drawn], REACH).T
    samples = Samples(
        np.concatenate([_variants(clip, tick, pairs, two_sided, rng) for clip, tick in drawn]),
        np.repeat([classes.index(clip.action) for clip, _ in drawn], _VARIANTS),
        np.repeat(np.column_stack([after - before, after + before]) / 2, _VARIANTS, axis=0),
    )
    return CuboidForest(pairs, grow_forest(samples, np.arange(len(samples.classes)), len(classes), _TREES, rng))


def _variants(clip: Clip, tick: int, pairs: np.ndarray, two_sided: bool, rng: np.random.Generator) -> np.ndarray:
    """Responses at a tick, as of people who move faster or more slowly, stand a little aside and wear other clothes."""
    ticks = tick + np.rint((np.arange(TICKS) - TICKS // 2) * rng.lognormal(0, _SPEED_SPREAD)).astype(int)
    layers = clip.layers.take(ticks, axis=0, mode="clip")
    if two_sided and rng.random() < 0.5:
        layers = layers[:, :, ::-1].copy()
    differences = respond(layers, rng.integers(SLACK + 1, size=(_VARIANTS, 2)), pairs) - np.float32(128)
    gains = rng.lognormal(0, _GAIN_SPREAD, (_VARIANTS, 3))[:, _KIND_OF_CHANNEL]
    gains[:, :3] *= rng.choice([-1, 1], (_VARIANTS, 3))
    return np.clip(128.5 + differences * gains[:, pairs[:, 0, 3]], 1, 255).astype(np.uint8)
