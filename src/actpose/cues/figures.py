"""Where the network has lost somebody: which pixels still show them, and how those move."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np

from actpose.cues.foreground import Cutout
from actpose.cues.frame_context import FrameContext
from actpose.cues.palette import Palette, colour_bins
from actpose.cues.projected import ProjectedTrack
from actpose.cues.room import Room
from actpose.records import FIGURE, FLOW, Layer, Picture
from actpose.records.components import FOREGROUND, ROOM, SHADOW

_SIDE = 80
_MARGIN = 0.7
"""Metres around the joints that a patch takes in."""
_CORE, _HALO = -0.04, 0.25
"""Metres beyond the body's surface: within the first a pixel is the person's, and beyond the second it is not."""
_LESSON_SECONDS = 0.3
_EMPTY_LESSON_SECONDS = 1.0
_LEAST_LESSONS = 2
"""A figure that the network saw only once may be a coat on a chair."""
_MOST_COLOUR_ODDS = 2.5
_STATE_ODDS = np.zeros(256, np.float32)
_STATE_ODDS[[ROOM, SHADOW, FOREGROUND]] = -3.0, -0.5, 2.5
"""The log odds that a pixel in each state shows the person."""


@dataclass(frozen=True, eq=False)
class _Patch:
    """The part of a picture around one person, at a fixed size."""

    box: tuple[slice, slice]
    image_from_layer: np.ndarray

    @classmethod
    def around(cls, person: ProjectedTrack, size: tuple[int, int]) -> "_Patch | None":
        low, high = (corner.clip(0, size).astype(int) for corner in person.box(_MARGIN))
        if (high - low).min() < 2:
            return None
        steps = (high - low) / _SIDE
        return cls(np.s_[low[1] : high[1], low[0] : high[0]], np.column_stack([np.diag(steps), low + (steps - 1) / 2]))

    def of(self, pixels: np.ndarray) -> np.ndarray:
        """Every other row and column is plenty to average over."""
        stride = max(1, int(self.image_from_layer.diagonal().min() / 2))
        return cv2.resize(pixels[self.box][::stride, ::stride], (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)

    def states(self, cutout: Cutout) -> np.ndarray:
        cutout_from_layer = cv2.invertAffineTransform(cutout.image_from_layer()) @ [*self.image_from_layer, (0, 0, 1)]
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(cutout.states, cutout_from_layer, (_SIDE, _SIDE), flags=flags)

    def covered(self, people: Collection[ProjectedTrack], margin: float) -> np.ndarray:
        canvas = np.zeros((_SIDE, _SIDE), np.uint8)
        for one in people:
            one.draw(canvas, self.image_from_layer, margin)
        return canvas > 0


class Figures:
    """For one camera. While the network sees everybody it only learns, a few times a second."""

    def __init__(self) -> None:
        self._room = Room()
        self._palettes: dict[int, Palette] = defaultdict(Palette)
        self._learned: dict[int, float] = {}
        self._watched = -np.inf
        self._previous: Picture | None = None
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)

    def layers(self, scene: FrameContext, stamp: float, sighted: Collection[int], lost: Collection[int]) -> list[Layer]:
        """`sighted` are those whom the network saw in this picture, and `lost` those whom it sees in none."""
        previous, self._previous = self._previous, scene.picture
        present = {one.person for one in scene.expected}
        for person in self._palettes.keys() - present:
            del self._palettes[person], self._learned[person]

        held = [one for one in scene.expected if one.person in lost and self._is_known(one.person)]
        due = [one for one in scene.expected if stamp - self._learned.get(one.person, -np.inf) >= _LESSON_SECONDS]
        pupils = [one for one in due if one.person in sighted or one in held]
        if not (held or pupils or stamp - self._watched >= _EMPTY_LESSON_SECONDS):
            return []
        cutout = None
        if held or stamp - self._watched >= _LESSON_SECONDS or any(one.person not in self._learned for one in pupils):
            self._watched = stamp
            cutout = self._room.cut_out(scene.camera, scene.rgb(), stamp, scene.expected, list(sighted))

        layers = []
        for one in dict.fromkeys(pupils + held):
            if patch := _Patch.around(one, scene.camera.lens.size):
                bins = colour_bins(patch.of(scene.rgb()))
                room_odds = _STATE_ODDS[patch.states(cutout)] if cutout else np.zeros(bins.shape, np.float32)
                others = patch.covered([other for other in scene.expected if other is not one], -_CORE)
                if one in pupils:
                    self._learn(one, patch, bins, room_odds, others, stamp, is_sighted=one.person in sighted)
                if one in held:
                    layers.append(self._figure(one, patch, bins, room_odds, others))
                    layers += [self._motion(one, patch, previous, scene)] if previous else []
        return layers

    def _is_known(self, person: int) -> bool:
        return person in self._palettes and self._palettes[person].person.lessons >= _LEAST_LESSONS

    def _learn(
        self,
        one: ProjectedTrack,
        patch: _Patch,
        bins: np.ndarray,
        room_odds: np.ndarray,
        others: np.ndarray,
        stamp: float,
        is_sighted: bool,
    ) -> None:
        """Only the network can vouch for the person's own colours. The surroundings change without it."""
        palette, seconds = self._palettes[one.person], stamp - self._learned.get(one.person, stamp)
        self._learned[one.person] = stamp
        palette.surroundings.learn(bins[(room_odds < -1) | ~patch.covered([one], _HALO) & (room_odds <= 0)], seconds)
        if is_sighted:
            palette.person.learn(bins[patch.covered([one], _CORE) & ~others], seconds)

    def _figure(
        self, one: ProjectedTrack, patch: _Patch, bins: np.ndarray, room_odds: np.ndarray, others: np.ndarray
    ) -> Layer:
        colour_odds = self._palettes[one.person].log_odds(bins).clip(-_MOST_COLOUR_ODDS, _MOST_COLOUR_ODDS)
        odds = cv2.blur((colour_odds + room_odds).astype(np.float32), (3, 3))
        odds[others] = 0
        return Layer(FIGURE, odds, patch.image_from_layer, one.person)

    def _motion(self, one: ProjectedTrack, patch: _Patch, previous: Picture, scene: FrameContext) -> Layer:
        flow = self._flow.calc(patch.of(previous.luma()), patch.of(scene.luma()), None)  # type: ignore[call-overload]
        return Layer(FLOW, flow * np.float32(patch.image_from_layer.diagonal()), patch.image_from_layer, one.person)
