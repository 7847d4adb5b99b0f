"""What a camera would show without the people, learned while they are there."""

from collections.abc import Collection

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.cues.foreground import Cutout, has_moved, reduced
from actpose.cues.foreground_model import Background
from actpose.cues.frame_context import FrameContext
from actpose.records.components import FOREGROUND, ROOM

UNKNOWN = 255
"""The state of a pixel that has never been seen without somebody before it."""

_LONGEST_SIDE = 400
_MARGIN = 0.15
"""Metres around a body that it may cover."""
_REACH, _LOST_REACH = 0.35, 0.9
"""And those within which a change may be a limb that the tracker has wrong."""
_UPHEAVAL = 0.5
"""If such a share of the rest is new, the camera has moved or the lights have changed."""


class Room:
    """It starts anew whenever the camera moves, and knows nothing until that is at rest again."""

    def __init__(self) -> None:
        self._camera: Camera | None = None
        self._background: Background | None = None
        self._unknown: np.ndarray = np.zeros((0, 0), bool)

    def cut_out(self, context: FrameContext, stamp: float, gain: float, sighted: Collection[int]) -> Cutout | None:
        """Of the picture brightened by `gain`. The people in `sighted` are certainly where they are expected."""
        camera, people = context.camera, context.expected + context.candidates
        if self._camera is not None and has_moved(self._camera, camera):
            self._camera, self._background = camera, None
            return None
        self._camera = self._camera or camera
        rgb, shrink = reduced(context.rgb(), _LONGEST_SIDE)
        rgb = cv2.convertScaleAbs(rgb, alpha=gain)
        self._background = self._background or self._first(rgb)
        states = self._background.segment(rgb, stamp, [np.concatenate(one.box(_MARGIN)) / shrink for one in people])
        cutout = Cutout(rgb, states, shrink)

        near, covered, certain = np.zeros((3, *states.shape), np.uint8)
        for one in people:
            one.draw(near, cutout.image_from_layer(), _REACH if one.person in sighted else _LOST_REACH)
            one.draw(covered, cutout.image_from_layer(), _MARGIN)
            if one.person in sighted:
                one.draw(certain, cutout.image_from_layer(), 0.0)
        # A change away from everybody is a door, a chair or a lamp.
        changed = (states == FOREGROUND) & (near == 0)
        if np.count_nonzero(changed) > _UPHEAVAL * np.count_nonzero(near == 0):
            self._background = None
            return None
        if (learned := changed | self._unknown & (covered == 0)).any():
            self._background.replace(rgb, np.s_[:, :], learned)
            states[learned] = ROOM
        # Where somebody is and nothing differs, they were there from the start, or furniture hides them.
        self._unknown &= covered > 0
        self._unknown |= cv2.dilate(certain & (states == ROOM), np.ones((5, 5))) > 0
        states[self._unknown] = UNKNOWN
        return cutout

    def _first(self, rgb: np.ndarray) -> Background:
        self._unknown = np.ones(rgb.shape[:2], bool)
        return Background([rgb])
