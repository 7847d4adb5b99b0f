"""BlazePose's landmark network: one look at one person."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from actpose.body.joints import FACE_KEYPOINTS, KEYPOINTS, mirrored
from actpose.compiled import kernel
from actpose.cues.crop import Crop
from actpose.cues.detectors import KeypointDetector
from actpose.cues.legs import without_false_leg
from actpose.cues.network import faceless, weights
from actpose.cues.network.runtime import Network, Recipe
from actpose.records import Sighting

_SIDE = 256
_CELL = 4
"""Crop pixels in a cell of the heat maps."""
_COCO = np.array([0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28])
_TWINS = np.array(mirrored(KEYPOINTS))
_HIPS_AND_CROWN = [33, 34]

WHOLE = Recipe(
    "landmarks2",
    weights.LANDMARKS,
    _SIDE,
    black=0.0,
    border=cv2.BORDER_REPLICATE,
    outputs=(337, 342, 298, 339),
    eight_bit=(213, 272),
    small_filters=(300, 335),
    channels=(298, _COCO.tolist()),
)
NARROW = replace(WHOLE, name="narrow2", window=(slice(32, 256), slice(32, 224), 300))
"""Leaves out what a well-placed crop shows of the background. A third cheaper, with heat maps that are as good."""

BLAZEPOSE = KeypointDetector(
    offsets={
        "shoulder": ("hip", 0.05),  # It marks the top of the shoulder, 2.5 cm above the centre of the humeral head.
        "hip": ("knee", -0.06),  # It marks the crease of the groin. On film that is 4 cm below a reference's hips.
        "ankle": ("knee", -0.04),  # On film it stands 14 cm above the floor. The joint in a shoe is at 10.
    },
    too_near={"elbow": 0.04, "wrist": 0.08, "knee": 0.02},
)

_LEAST_PRESENCE = 0.5
_LEAST_CONFIDENCE = 0.45
_SURE_KEYPOINTS = 4
_SAME_KEYPOINT = 0.04
"""As a share of the crop's side: about 9 cm."""


@dataclass(frozen=True, eq=False)
class Inference:
    sighting: Sighting
    crop: Crop
    """Where the network would rather have looked."""


class Landmarks:
    def __init__(self, recipe: Recipe, own_weights: str) -> None:
        self._network = Network(recipe, own_weights)
        rows, columns = recipe.part
        self._corner = np.array([columns.start, rows.start])

    def infer(self, rgb: np.ndarray, crop: Crop) -> Inference | None:
        """None if nobody is in the crop."""
        plain = self._run(rgb, crop)
        if plain and faceless.may_face_us(rgb, plain.sighting, crop):
            drawn = self._run(faceless.with_face(rgb, plain.sighting, crop), crop)
            if drawn and faceless.is_borne_out(drawn.sighting, plain.sighting, crop):
                drawn.sighting.confidence[:FACE_KEYPOINTS] = plain.sighting.confidence[:FACE_KEYPOINTS]
                return drawn
        return plain

    def infer_both_ways(self, rgb: np.ndarray, crop: Crop) -> Inference | None:
        """The mean of the crop and its mirror image. Where they disagree, the surer of the two counts alone."""
        both = (self.infer(rgb, replace(crop, is_mirrored=is_mirrored)) for is_mirrored in (False, True))
        found = sorted(filter(None, both), key=lambda one: -one.sighting.confidence.sum())
        if len(found) < 2:
            return next(iter(found), None)
        surer, other = (one.sighting for one in found)
        agree = np.linalg.norm(surer.keypoints - other.keypoints, axis=1) < _SAME_KEYPOINT * crop.side
        weights = np.array([surer.confidence, other.confidence * agree]) ** 4 + [[1e-9], [0]]
        keypoints = np.average([surer.keypoints, other.keypoints], axis=0, weights=np.dstack([weights, weights]))
        depths = np.average(np.array([surer.depths, other.depths]), axis=0, weights=weights)
        return replace(found[0], sighting=replace(surer, keypoints=keypoints, depths=depths))

    def settle(self, rgb: np.ndarray, crop: Crop) -> Inference | None:
        """A look from a rough crop: the first pass only centres the second."""
        first = self._run(rgb, crop)
        return first and self.infer(rgb, first.crop)

    def _run(self, rgb: np.ndarray, crop: Crop) -> Inference | None:
        landmarks, presence, heat, solid = self._network.run(rgb, crop)
        landmarks = landmarks.reshape(-1, 5).astype(float)
        cells, peaks = _climb(heat, (landmarks[_COCO, :2] - self._corner) / _CELL)
        keypoints = crop.to_image((cells * _CELL + self._corner) / _SIDE)
        # The height of the peak tells the error far better than the network's own visibility does.
        visible = 0.5 + 0.5 * np.tanh(landmarks[_COCO, 3] / 2)
        inside = ((keypoints >= 0) & (keypoints < rgb.shape[1::-1])).all(axis=1)
        confidence = peaks * (0.7 + 0.3 * visible) * inside
        if presence[0] < _LEAST_PRESENCE or np.count_nonzero(confidence > _LEAST_CONFIDENCE) < _SURE_KEYPOINTS:
            return None
        depths = solid.reshape(-1, 3)[_COCO, 2].astype(float)
        better = Crop.around(*crop.to_image(landmarks[_HIPS_AND_CROWN, :2] / _SIDE))
        order = _TWINS if crop.is_mirrored else slice(None)
        sighting = without_false_leg(Sighting(keypoints[order], confidence[order], depths[order]), rgb)
        return Inference(BLAZEPOSE.standardised(sighting), replace(better, is_mirrored=crop.is_mirrored))


@kernel
def _climb(heat: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean shift from each start to the nearest peak of its heat map, in cells; and the height of that peak."""
    reach, width = 6, 2.5
    found, peaks = starts.copy(), np.zeros(len(starts))
    for index in range(len(starts)):
        x, y = starts[index, 0], starts[index, 1]
        for _ in range(3):
            total = sum_x = sum_y = peak = 0.0
            for row in range(max(0, round(y) - reach), min(heat.shape[0], round(y) + reach + 1)):
                for column in range(max(0, round(x) - reach), min(heat.shape[1], round(x) + reach + 1)):
                    if heat[row, column, index] > -5:
                        height = 1 / (1 + math.exp(-heat[row, column, index]))
                        nearness = math.exp(-((column - x) ** 2 + (row - y) ** 2) / (2 * width**2))
                        weight = height**3 * nearness
                        total, sum_x, sum_y = total + weight, sum_x + weight * column, sum_y + weight * row
                        peak = max(peak, height * nearness)
            if total > 0:
                x, y = sum_x / total, sum_y / total
            peaks[index] = peak
        found[index, 0], found[index, 1] = x, y
    return found, peaks
