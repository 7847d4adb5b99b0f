"""Where the network has lost somebody: which pixels still show them, and how those move."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from actpose.cues.exposure import gain_for
from actpose.cues.foreground import Cutout
from actpose.cues.frame_context import FrameContext
from actpose.cues.palette import Palette, colour_bins
from actpose.cues.projected import ProjectedTrack, is_plain
from actpose.cues.room import Room
from actpose.records import FIGURE, FLOW, Layer, Picture, Sighting, View
from actpose.records.components import FOREGROUND, ROOM, SHADOW

_SIDE = 80
_MARGIN = 0.7
"""Metres around the joints that a patch takes in."""
_CORE, _HALO = -0.04, 0.25
"""Metres beyond the body's surface: within the first a pixel is the person's, and beyond the second it is not."""
_LESSON_SECONDS = 0.3
"""At twice as long, filmed people who lie down are held less well."""
_EMPTY_LESSON_SECONDS = 1.0
_LEAST_LESSONS = 2
_FAINT_HOLD_SECONDS = 5.0
_MOST_COLOUR_ODDS = 2.5
_STATE_ODDS = np.zeros(256, np.float32)
_STATE_ODDS[[ROOM, SHADOW, FOREGROUND]] = -3.0, -0.5, 1.8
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


@dataclass
class _Person:
    palette: Palette = field(default_factory=Palette)
    learned_at: float = -np.inf
    sighted_at: float = -np.inf
    plain_lessons: int = 0

    def may_be_held(self, stamp: float) -> bool:
        """What the network saw only once, or never plainly, may be a coat on a chair."""
        is_proven = self.plain_lessons >= _LEAST_LESSONS or stamp - self.sighted_at < _FAINT_HOLD_SECONDS
        return is_proven and self.palette.person.lessons >= _LEAST_LESSONS


class _Surroundings(NamedTuple):
    """What one patch shows, pixel by pixel."""

    patch: _Patch
    colours: np.ndarray
    room_odds: np.ndarray
    others: np.ndarray
    """Bool: where somebody else is."""


class Figures:
    """For one camera. While the network sees everybody it only learns, a few times a second."""

    def __init__(self) -> None:
        self._room = Room()
        self._people: dict[int, _Person] = {}
        self._watched = -np.inf
        self._gain = 1.0
        self._previous: Picture | None = None
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)

    def layers(self, context: FrameContext, view: View, stamp: float, lost: Collection[int]) -> list[Layer]:
        """`lost` are those whom the network sees in no view."""
        previous, self._previous = self._previous, context.picture
        self._people = people = {one.person: self._people.get(one.person) or _Person() for one in context.expected}
        sightings = {one.person: one for one in view.sightings if one.person is not None}
        held = [one for one in context.expected if one.person in lost and people[one.person].may_be_held(stamp)]
        due = [one for one in context.expected if stamp - people[one.person].learned_at >= _LESSON_SECONDS]
        pupils = [one for one in due if one.person in sightings or one in held]

        cutout = None
        if held or stamp - self._watched >= (_LESSON_SECONDS if pupils else _EMPTY_LESSON_SECONDS):
            self._watched, self._gain = stamp, gain_for(context.rgb())
            cutout = self._room.cut_out(context, stamp, self._gain, sightings)

        layers = []
        for one in dict.fromkeys(pupils + held):
            if around := self._surroundings(one, context, cutout):
                if one in pupils:
                    self._learn(one, around, sightings.get(one.person), stamp)
                if one in held:
                    layers.append(self._figure(one, around))
                    layers += [self._motion(one, around.patch, previous, context)] if previous else []
        return layers

    def _surroundings(self, one: ProjectedTrack, context: FrameContext, cutout: Cutout | None) -> _Surroundings | None:
        if not (patch := _Patch.around(one, context.camera.lens.size)):
            return None
        colours = colour_bins(cv2.convertScaleAbs(patch.of(context.rgb()), alpha=self._gain))
        room_odds = _STATE_ODDS[patch.states(cutout)] if cutout else np.zeros(colours.shape, np.float32)
        others = patch.covered([other for other in context.expected if other is not one], -_CORE)
        return _Surroundings(patch, colours, room_odds, others)

    def _learn(self, one: ProjectedTrack, around: _Surroundings, sighting: Sighting | None, stamp: float) -> None:
        """Only the network can vouch for the person's own colours. The surroundings change without it."""
        person = self._people[one.person]
        seconds, person.learned_at = stamp - person.learned_at, stamp
        is_apart = ~around.patch.covered([one], _HALO) & ((around.room_odds <= 0) | bool(sighting))
        is_room = is_apart | (around.room_odds < -1)
        person.palette.surroundings.learn(around.colours[is_room], seconds)
        if sighting:
            person.palette.person.learn(around.colours[around.patch.covered([one], _CORE) & ~around.others], seconds)
            person.sighted_at = stamp
            person.plain_lessons += is_plain(sighting)

    def _figure(self, one: ProjectedTrack, around: _Surroundings) -> Layer:
        colour_odds = self._people[one.person].palette.log_odds(around.colours)
        colour_odds = colour_odds.clip(-_MOST_COLOUR_ODDS, _MOST_COLOUR_ODDS).astype(np.float32)
        odds = cv2.blur(colour_odds + around.room_odds, (3, 3))
        odds[around.others] = 0
        return Layer(FIGURE, odds, around.patch.image_from_layer, one.person)

    def _motion(self, one: ProjectedTrack, patch: _Patch, previous: Picture, context: FrameContext) -> Layer:
        flow = self._flow.calc(patch.of(previous.luma()), patch.of(context.luma()), None)  # type: ignore[call-overload]
        return Layer(FLOW, flow * np.float32(patch.image_from_layer.diagonal()), patch.image_from_layer, one.person)
