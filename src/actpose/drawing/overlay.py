"""A camera's picture with what was found in it."""

import cv2
import numpy as np

from actpose.drawing.layers import draw_silhouettes
from actpose.drawing.proposals import draw_proposals
from actpose.drawing.shapes import draw_dot
from actpose.drawing.skeletons import draw_people
from actpose.drawing.text import draw_text
from actpose.records import Actions, People, View

_KEYPOINT = (255, 60, 60)
_LEAST_CONFIDENCE = 0.3


def draw_overlay(rgb: np.ndarray, view: View, people: People, actions: Actions, zoom: float = 1.0) -> np.ndarray:
    """A copy of the picture, scaled by `zoom`, with the skeletons, their actions, and this frame's keypoints."""
    picture = cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR)
    draw_proposals(picture, view)
    draw_silhouettes(picture, view, zoom)
    draw_text(picture, view.camera.name, (0, 0))
    draw_people(picture, view.camera, people, actions, zoom)
    for sighting in view.sightings:
        for keypoint in sighting.keypoints[sighting.confidence > _LEAST_CONFIDENCE]:
            draw_dot(picture, keypoint * zoom, _KEYPOINT, max(1, round(max(picture.shape) / 400)))
    return picture
