"""Stage 1 of Yao et al.: silhouettes and edges, and the appearance of each person."""

import cv2
import numpy as np

from actpose.cues.foreground import Cutout, Foreground, body_box, sobel_edges
from actpose.cues.foreground_model import FOREGROUND, SHADOW
from actpose.records import EDGE, SILHOUETTES, SOLID, UNSURE, Frame, FrameSet, Layer, Observations, People, Site, View
from actpose.settings import Settings

_MARGIN = 8


class SilhouetteCue:
    def __init__(self, settings: Settings, site: Site) -> None:
        self._foreground = Foreground(site)
        self._occluders = {name: site.occluders(name) for name in site.masks}

    def reset(self) -> None:
        self._foreground.reset()

    def observe(self, frames: FrameSet, people: People) -> Observations:
        return Observations(frames.stamp, tuple(self._view(frame, people) for frame in frames.frames))

    def _view(self, frame: Frame, people: People) -> View:
        cutout = self._foreground.cut_out(frame, people)
        solid = (cutout.states == FOREGROUND).view(np.uint8)
        layers = [_silhouettes(cutout, solid, self._occluders.get(frame.camera.name))]
        return View(frame.camera, layers=tuple(layers))


def _silhouettes(cutout: Cutout, solid: np.ndarray, occluders: np.ndarray | None) -> Layer:
    """Only the part of the picture in which there is anything."""
    unsure = cutout.states == SHADOW
    if occluders is not None:
        unsure |= cv2.resize(occluders.view(np.uint8), solid.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
    left, top, width, height = cv2.boundingRect(solid | unsure)
    box = np.s_[top : top + max(height, 1), left : left + max(width, 1)]
    edges = sobel_edges(cutout.rgb[box]) & cv2.dilate(solid[box], None)
    values = SOLID * solid[box] | UNSURE * unsure[box].view(np.uint8) | EDGE * edges
    return Layer(SILHOUETTES, values, cutout.image_from_layer(left, top))
