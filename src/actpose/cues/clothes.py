"""The clothing cue: the colours and the pattern on each part of a body, to know somebody again by."""

from collections.abc import Sequence

import cv2
import numpy as np

from actpose.body.joints import KEYPOINTS, SIDES
from actpose.compiled import kernel
from actpose.records import Frame, Layer, People, Sighting, View
from actpose.records.clothes import CLOTHES, COLOUR_FROM_RGB, FEATURE_COUNT, FLARE, PARTS

_STRIPS = {
    "chest": ("shoulder", "hip", 0.1, 0.5),
    "belly": ("shoulder", "hip", 0.5, 0.85),
    "upper_arms": ("shoulder", "elbow", 0.2, 0.9),
    "forearms": ("elbow", "wrist", 0.1, 0.75),
    "thighs": ("hip", "knee", 0.2, 0.9),
    "shins": ("knee", "ankle", 0.1, 0.75),
}
"""Each part has a strip on either side of the body: between two keypoints, from one share of the way to another."""
_ENDS = np.array(
    [[[KEYPOINTS.index(f"{side}_{end}") for end in _STRIPS[part][:2]] for side in SIDES] for part in PARTS]
)
_SPANS = np.array([_STRIPS[part][2:] for part in PARTS])
_HALF_WIDTHS = np.array([0.1, 0.1, 0.04, 0.025, 0.07, 0.045])
"""As shares of the trunk's length: well within the outline, since keypoints err."""
_TRUNK_PARTS = 2
_INWARD = 0.3
"""The share of the way to the other side by which a strip of the trunk lies inside the shoulder and the hip."""
_ROWS, _COLUMNS = 10, 6
_SURE = 0.5
"""Keypoints that somebody or something hides have less confidence."""
_SHORTEST_TRUNK = 16
"""Pixels. A smaller figure's parts blend with the room."""


class ClothesCue:
    def layers(self, frame: Frame, view: View, people: People) -> Sequence[Layer]:
        if not view.sightings or frame.picture is None:
            return []
        rgb = frame.picture.rgb()
        return [Layer(CLOTHES, np.array([describe(rgb, sighting) for sighting in view.sightings]), np.eye(2, 3))]

    def reset(self) -> None:
        """It keeps nothing from frame to frame."""


def describe(rgb: np.ndarray, sighting: Sighting) -> np.ndarray:
    """(parts, features), as `records.clothes` defines them."""
    keypoints, confidence = (np.array(values, float) for values in (sighting.keypoints, sighting.confidence))
    pixels, shown = _strips(keypoints, confidence, rgb.shape[1], rgb.shape[0])
    colours = cv2.remap(rgb, pixels.reshape(-1, _COLUMNS, 2), None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
    return _features(colours.reshape(*pixels.shape[:-1], 3), shown)


@kernel
def _strips(keypoints: np.ndarray, confidence: np.ndarray, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """The pixels (parts, sides, rows, columns, 2) to read, and which strips (parts, sides) are in plain view."""
    pixels = np.zeros((len(_ENDS), 2, _ROWS, _COLUMNS, 2), np.float32)
    shown = np.zeros((len(_ENDS), 2), np.bool_)
    trunk = 0.0
    for side in range(2):
        shoulder, hip = keypoints[_ENDS[0, side, 0]], keypoints[_ENDS[0, side, 1]]
        trunk += np.hypot(shoulder[0] - hip[0], shoulder[1] - hip[1]) / 2
    for part in range(len(_ENDS) if trunk > _SHORTEST_TRUNK else 0):
        inward = _INWARD if part < _TRUNK_PARTS else 0.0
        for side in range(2):
            own, other = _ENDS[part, side], _ENDS[part, 1 - side]
            start, end = keypoints[own[0]], keypoints[own[1]]
            if inward:
                start, end = start + inward * (keypoints[other[0]] - start), end + inward * (keypoints[other[1]] - end)
            dx, dy = end[0] - start[0], end[1] - start[1]
            half_width = _HALF_WIDTHS[part] * trunk / np.hypot(dx, dy)
            shown[part, side] = min(confidence[own[0]], confidence[own[1]]) > _SURE
            for row in range(_ROWS):
                along = _SPANS[part, 0] + (_SPANS[part, 1] - _SPANS[part, 0]) * row / (_ROWS - 1)
                for column in range(_COLUMNS):
                    across = half_width * (2 * column / (_COLUMNS - 1) - 1)
                    x, y = start[0] + along * dx - across * dy, start[1] + along * dy + across * dx
                    if 0 <= x <= width - 1 and 0 <= y <= height - 1:
                        pixels[part, side, row, column, 0], pixels[part, side, row, column, 1] = x, y
                    else:
                        shown[part, side] = False
    return pixels, shown


@kernel
def _features(colours: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Each part's are the mean of its strips', which makes them the same from the front and the back."""
    features = np.zeros((len(colours), FEATURE_COUNT), np.float32)
    logs = np.empty((3, _ROWS * _COLUMNS))
    for part in range(len(colours)):
        for side in range(2):
            if shown[part, side]:
                _take_logarithms(colours[part, side], logs)
                _add_strip(logs, features[part])
        features[part] /= shown[part].sum()
    return features


@kernel
def _take_logarithms(strip: np.ndarray, logs: np.ndarray) -> None:
    for row in range(_ROWS):
        for column in range(_COLUMNS):
            point = row * _COLUMNS + column
            logs[:, point] = 0.0
            for channel in range(3):
                logarithm = np.log(strip[row, column, channel] + FLARE)
                for feature in range(3):
                    logs[feature, point] += COLOUR_FROM_RGB[feature, channel] * logarithm


@kernel
def _add_strip(logs: np.ndarray, features: np.ndarray) -> None:
    brightness, count = logs[0], logs.shape[1]
    middle = brightness.mean()
    for channel in range(3):
        mean = logs[channel].mean()
        features[channel] += mean
        for point in range(count):
            sign = 1.0 if brightness[point] > middle else -1.0
            features[3 + channel] += 2 * sign * (logs[channel, point] - mean) / count
    for point in range(count):
        if point >= _COLUMNS:
            features[6] += abs(brightness[point] - brightness[point - _COLUMNS]) / count
        if point % _COLUMNS:
            features[7] += abs(brightness[point] - brightness[point - 1]) / count
