"""The appearance channels of Yao et al., section 4.2, in a smoothed box around each person."""

from dataclasses import dataclass

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.cues.foreground import Cutout, body_box
from actpose.records import APPEARANCE, APPEARANCE_SHAPE, Frame, Layer, People
from actpose.records.components import FOREGROUND

CROP = (48, 64)
"""The width and height at which the channels are computed."""
_SHORTEST_STEP, _LONGEST_STEP = 0.06, 0.5
"""Seconds between two layers. Actions are read at 15 Hz, so the frames in between cost nothing."""
_MARGIN = 1.12
_SETTLING = np.array([0.05, 0.15, 0.4])
"""Seconds in which a box follows its silhouette: sideways, up and down, and in height."""
_FEWEST_PIXELS = 30
_LEVELS_A_SPEED = 2.0
"""Of the flow channels, for a pixel of the crop a second."""
_LEVELS = np.arange(256.0)
_ROOT = np.sqrt(255 * _LEVELS).astype(np.uint8)
_SIGNED_ROOT = 128 + np.sign(_LEVELS - 128) * np.sqrt(127 * np.abs(_LEVELS - 128))
_CURVES = np.dstack([*[_LEVELS] * 3, *[_ROOT] * 4, _SIGNED_ROOT]).astype(np.uint8)
"""Square roots of gradients and flow, so that faint and strong movements look more alike."""


@dataclass(frozen=True, eq=False)
class _Past:
    stamp: float
    rgb: np.ndarray
    boxes: dict[int, np.ndarray]
    """Each person's middle column, middle row and height."""


class Appearance:
    def __init__(self) -> None:
        self._past: dict[str, _Past] = {}

    def reset(self) -> None:
        self._past.clear()

    def layers(self, frame: Frame, cutout: Cutout, people: People) -> list[Layer]:
        """One for each person whom the camera sees, but none if its last ones are still fresh."""
        past = self._past.get(frame.camera.name)
        step = frame.stamp - past.stamp if past else np.inf
        if 0 <= step < _SHORTEST_STEP:
            return []
        found = {one.person: _silhouette_box(cutout, frame.camera, one.positions) for one in people.skeletons}
        boxes = {person: box for person, box in found.items() if box is not None}
        self._past[frame.camera.name] = _Past(frame.stamp, cutout.rgb, boxes)
        if past is None or not 0 < step <= _LONGEST_STEP:
            return []
        for person, box in boxes.items():
            box += (past.boxes.get(person, box) - box) * np.exp(-step / _SETTLING)
        return [_layer(person, box, cutout, past.rgb, step) for person, box in boxes.items()]


def channels(crop: np.ndarray, earlier: np.ndarray, step: float) -> np.ndarray:
    """A layer's values, from two RGB crops of size CROP that are `step` seconds apart."""
    # The root brings out what moves in dark clothes.
    grey, before = (cv2.LUT(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), _ROOT) for each in (crop, earlier))
    flow = cv2.calcOpticalFlowFarneback(before, grey, None, 0.5, 1, 7, 2, 5, 1.1, 0)  # type: ignore[call-overload]
    flow *= _LEVELS_A_SPEED / step
    planes = [
        cv2.cvtColor(crop, cv2.COLOR_RGB2LAB),
        *(cv2.convertScaleAbs(slope, alpha=0.5) for slope in cv2.spatialGradient(grey)),
        cv2.convertScaleAbs(cv2.absdiff(grey, before), alpha=0.2 / step),
        cv2.convertScaleAbs(flow[..., 0]),
        np.clip(128 + flow[..., 1], 0, 255).astype(np.uint8),
    ]
    values = cv2.resize(np.dstack(planes), APPEARANCE_SHAPE[1::-1], interpolation=cv2.INTER_AREA)
    return cv2.blur(cv2.LUT(values, _CURVES), (3, 3))


def _silhouette_box(cutout: Cutout, camera: Camera, joints: np.ndarray) -> np.ndarray | None:
    """Of the foreground near the joints. Its middle column is the mean one, which an outstretched arm hardly moves."""
    if (near := body_box(camera, joints)) is None:
        return None
    left, top, right, bottom = np.clip(near / cutout.shrink, 0, max(cutout.states.shape)).astype(int)
    solid = cutout.states[top:bottom, left:right] == FOREGROUND
    columns = solid.sum(axis=0)
    if columns.sum() < _FEWEST_PIXELS:
        return None
    _, first, _, height = cv2.boundingRect(solid.view(np.uint8))
    return np.array([left + np.average(np.arange(len(columns)), weights=columns), top + first + height / 2, height])


def _layer(person: int, box: np.ndarray, cutout: Cutout, earlier: np.ndarray, step: float) -> Layer:
    """Both pictures are cut at the same place, so that the flow includes the person's travel."""
    values = channels(_crop(cutout.rgb, box), _crop(earlier, box), step)
    cutout_from_layer = np.vstack([_cutout_from_grid(box, APPEARANCE_SHAPE[1::-1]), [0, 0, 1]])
    return Layer(APPEARANCE, values, cutout.image_from_layer() @ cutout_from_layer, person)


def _crop(rgb: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Sampled twice as finely and then averaged, against aliasing."""
    size = 2 * CROP[0], 2 * CROP[1]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(rgb, _cutout_from_grid(box, size), size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(fine, CROP, interpolation=cv2.INTER_AREA)


def _cutout_from_grid(box: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    scale = _MARGIN * box[2] / size[1]
    return np.column_stack([scale * np.eye(2), box[:2] - scale * (np.array(size) - 1) / 2])
