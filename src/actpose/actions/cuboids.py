"""Stage 2 on appearance layers (Yao et al., section 4.2): cuboids, pixel-pair tests, and a forest for each camera."""

from dataclasses import dataclass

import numpy as np

from actpose.actions.forest import REACH, Forest, class_beliefs, cover, find_leaves
from actpose.actions.recogniser import AGREEMENT
from actpose.actions.ticks import next_samples
from actpose.actions.voting import OPEN_TICKS, VoteAccumulator
from actpose.cameras.camera import Camera
from actpose.compiled import kernel
from actpose.errors import InputError
from actpose.records import APPEARANCE_SHAPE, Part

TICKS = 5
"""A cuboid's length. It stands for its middle tick."""
SLACK = 2
"""Pixels by which the cuboids are shifted down and to the right, since no box sits exactly."""
PAIR_BOUNDS = (TICKS, APPEARANCE_SHAPE[0] - SLACK, APPEARANCE_SHAPE[1] - SLACK, APPEARANCE_SHAPE[2])
_SHIFTS = np.array([(0, 0), (0, SLACK), (SLACK, 0), (SLACK, SLACK), (SLACK // 2, SLACK // 2)])
_FARTHEST_SHIFT, _WIDEST_TURN = 0.3, np.radians(10)
"""A camera that was only calibrated again stays well within these metres and this angle."""


@kernel
def respond(layers: np.ndarray, shifts: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Equation 4's differences in TICKS layers, as bytes (shifts, pairs)."""
    responses = np.empty((len(shifts), len(pairs)), np.uint8)
    for row in range(len(shifts)):
        shifted = layers[:, shifts[row, 0] :, shifts[row, 1] :]
        for k in range(len(pairs)):
            p, q = pairs[k, 0], pairs[k, 1]
            difference = int(np.int64(shifted[p[0], p[1], p[2], p[3]]) - np.int64(shifted[q[0], q[1], q[2], q[3]]))
            responses[row, k] = min(max(128 + difference, 1), 255)
    return responses


@dataclass(frozen=True, eq=False)
class CuboidForest:
    pairs: np.ndarray
    """(tests, 2, 4) int64: the tick, row, column and channel of two pixels that lie in one cuboid."""
    forest: Forest

    def leaves(self, layers: np.ndarray) -> np.ndarray:
        """Those that TICKS layers reach, in every tree and at every shift."""
        return find_leaves(*self.forest[:3], respond(layers, _SHIFTS, self.pairs)).ravel()

    def votes(self, layers: np.ndarray) -> np.ndarray:
        """(2 * REACH + 1, classes): what TICKS layers say of the ticks around their middle."""
        forest, leaves = self.forest, self.leaves(layers)
        beliefs = class_beliefs(forest.weights, float(forest.weight_unit) / len(_SHIFTS), leaves)
        covers = [cover(forest.shares, forest.spans, leaves, action) for action in range(len(beliefs))]
        return beliefs * np.column_stack(covers) ** AGREEMENT


class CuboidVoter(VoteAccumulator):
    """One person's layers, as one camera sees them, turned into class confidences over time."""

    def __init__(self, forest: CuboidForest, trust: np.ndarray) -> None:
        super().__init__(forest.forest.shares.shape[1])
        self._forest, self._trust = forest, trust[:, None]
        self._layers = np.empty((0, *APPEARANCE_SHAPE), np.uint8)

    def add(self, times: np.ndarray, layers: np.ndarray) -> bool:
        """Take further layers' values. True if they reached a new tick, and so voted."""
        ticks = self._advance(times)
        if not len(self._layers):
            self._layers = layers[[0] * TICKS]
        for row, index in enumerate(next_samples(times, ticks), OPEN_TICKS - TICKS // 2):
            self._layers = np.concatenate([self._layers[1:], layers[None, index]])
            votes = (self._trust * self._forest.votes(self._layers))[max(REACH - row, 0) :]
            reached = self._votes[max(row - REACH, 0) :][: len(votes)]
            reached += votes[: len(reached)]
        return len(ticks) > 0


@dataclass(frozen=True, eq=False)
class SiteForests:
    """A model's `appearance` part."""

    classes: tuple[str, ...]
    forests: dict[str, CuboidForest]
    places: dict[str, np.ndarray]
    """Each camera's `world_from_camera` in training."""

    def check(self, camera: Camera) -> None:
        remedy = "train it on a recording of these cameras with --preset silhouette, or use the default preset"
        if camera.name not in self.places:
            known = ", ".join(self.places)
            raise InputError(f"the model learned appearance from cameras {known}, not from {camera.name}: {remedy}")
        if not stands_at(camera, self.places[camera.name]):
            raise InputError(f"the model learned appearance with camera {camera.name} in another place: {remedy}")

    def to_arrays(self) -> Part:
        arrays = {"classes": np.array(self.classes), "cameras": np.array(list(self.forests))}
        for index, (name, own) in enumerate(self.forests.items()):
            parts = {"place": self.places[name], "pairs": own.pairs, **own.forest._asdict()}
            arrays |= {f"{index}/{key}": array for key, array in parts.items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Part) -> "SiteForests":
        try:
            site = cls(tuple(map(str, arrays["classes"])), {}, {})
            for index, name in enumerate(map(str, arrays["cameras"])):
                forest = Forest(*(arrays[f"{index}/{key}"] for key in Forest._fields))
                site.forests[name] = CuboidForest(arrays[f"{index}/pairs"], forest)
                site.places[name] = arrays[f"{index}/place"].astype(float).reshape(4, 4)
            if site.forests and all(_is_sound(own, len(site.classes)) for own in site.forests.values()):
                return site
        except (KeyError, TypeError, ValueError):
            pass
        raise InputError("the model's appearance forests are damaged: make it again with `actpose train`")


def stands_at(camera: Camera, place: np.ndarray) -> bool:
    shift, cosine = np.linalg.norm(camera.centre - place[:3, 3]), (np.vdot(camera.rotation, place[:3, :3]) - 1) / 2
    return bool(shift <= _FARTHEST_SHIFT and cosine >= np.cos(_WIDEST_TURN))


def _is_sound(own: CuboidForest, classes: int) -> bool:
    return (
        (own.pairs.dtype, own.pairs.shape[1:]) == (np.int64, (2, 4))
        and bool(((own.pairs >= 0) & (own.pairs < PAIR_BOUNDS)).all())
        and own.forest.is_sound(len(own.pairs), classes)
    )
