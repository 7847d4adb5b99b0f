"""Stage 1 of Yao et al.: silhouettes and edges."""

import cv2
import numpy as np

from actpose.cues.appearance import Appearance
from actpose.cues.foreground import Cutout, Foreground, sobel_edges
from actpose.records import EDGE, SILHOUETTES, SOLID, UNSURE, Frame, FrameSet, Layer, Observations, People, Site, View
from actpose.records.components import FOREGROUND, SHADOW
from actpose.settings import Settings


class SilhouetteCue:
    def __init__(self, settings: Settings, site: Site, appearance: bool = False) -> None:
        self._appearance = Appearance() if appearance else None
        self._foreground = Foreground(site)
        self._occluders = {name: site.occluders(name) for name in site.masks}

    def reset(self) -> None:
        self._foreground.reset()
        if self._appearance:
            self._appearance.reset()

    def observe(self, frames: FrameSet, people: People) -> Observations:
        return Observations(frames.stamp, tuple(self._view(frame, people) for frame in frames.frames))

    def _view(self, frame: Frame, people: People) -> View:
        cutout = self._foreground.cut_out(frame, people)
        looks = self._appearance.layers(frame, cutout, people) if self._appearance else []
        return View(frame.camera, layers=(_silhouettes(cutout, self._occluders.get(frame.camera.name)), *looks))


def _silhouettes(cutout: Cutout, occluders: np.ndarray | None) -> Layer:
    """Only the part of the picture in which there is anything."""
    states = cutout.states
    if occluders is not None:
        states = np.maximum(states, SHADOW * cutout.reduced(occluders).view(np.uint8))
    box = _bounds(states)
    solid = (states[box] == FOREGROUND).view(np.uint8)
    values = SOLID * solid | UNSURE * (states[box] == SHADOW).view(np.uint8)
    near = cv2.dilate(solid, None)  # type: ignore[call-overload]
    inner = _bounds(near)
    values[inner] |= EDGE * (sobel_edges(cutout.rgb[box][inner]) & near[inner])
    return Layer(SILHOUETTES, values, cutout.image_from_layer(box[1].start, box[0].start))


def _bounds(mask: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns that hold all but its zeros; one pixel if it is empty."""
    left, top, width, height = cv2.boundingRect(mask)
    return slice(top, top + max(height, 1)), slice(left, left + max(width, 1))
