"""What a keypoint detector declares of itself, so that the tracker can take every detector's sightings alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from actpose.body.joints import KEYPOINTS, SIDES
from actpose.records import Sighting
from actpose.settings.tracking import KeypointSettings

FULL_CONFIDENCE = 0.85
"""What the tracker expects of a keypoint in plain view."""
_LEAST_FULL_CONFIDENCE = 0.35
"""A detector that has never been surer than this may have seen nobody yet."""
_PLAIN_KEYPOINTS = 7
"""A person in plain view shows at least so many keypoints well."""


@dataclass(frozen=True)
class KeypointDetector:
    """Keypoints come in COCO's order: `formats/openpose.py` reads other layouts."""

    full_confidence: float = FULL_CONFIDENCE
    """What it gives a keypoint in plain view."""
    offsets: Mapping[str, tuple[str, float]] = field(default_factory=dict)
    """For a landmark that is off its joint's centre: the landmark towards which that lies, and the share of the way."""
    too_near: Mapping[str, float] = field(default_factory=dict)
    """Metres by which its depths put a landmark too near the camera."""

    def standardised(self, sighting: Sighting) -> Sighting:
        """With joint centres for landmarks, and confidences on the tracker's scale."""
        confidence = np.minimum(sighting.confidence * (FULL_CONFIDENCE / self.full_confidence), 1.0)
        keypoints = self._centred(sighting.keypoints)
        depths = None if sighting.depths is None else self._centred(sighting.depths[:, None])[:, 0] + self._too_near
        return replace(sighting, keypoints=keypoints, confidence=confidence, depths=depths)

    def _centred(self, landmarks: np.ndarray) -> np.ndarray:
        """A share of the way between two landmarks is the same from every side."""
        towards, shares = self._offsets
        steps = landmarks[towards] - landmarks
        steps[np.isnan(steps)] = 0.0
        return landmarks + shares * steps

    @cached_property
    def _offsets(self) -> tuple[np.ndarray, np.ndarray]:
        towards, shares = np.arange(len(KEYPOINTS)), np.zeros((len(KEYPOINTS), 1))
        for (part, (other, share)), side in product(self.offsets.items(), SIDES):
            own = KEYPOINTS.index(f"{side}_{part}")
            towards[own], shares[own] = KEYPOINTS.index(f"{side}_{other}"), share
        return towards, shares

    @cached_property
    def _too_near(self) -> np.ndarray:
        return np.array([self.too_near.get(name.rpartition("_")[2], 0.0) for name in KEYPOINTS])


class OwnDetector:
    """The user's. Unless they declare its confidence scale, the surest person that it has seen so far gives it."""

    def __init__(self, settings: KeypointSettings) -> None:
        self._is_declared = bool(settings.full_confidence)
        full_confidence = settings.full_confidence or _LEAST_FULL_CONFIDENCE
        self._detector = KeypointDetector(full_confidence, settings.landmark_offsets())

    def standardised(self, sightings: tuple[Sighting, ...]) -> list[Sighting]:
        if not self._is_declared:
            surest = max((np.sort(one.confidence)[-_PLAIN_KEYPOINTS] for one in sightings), default=0.0)
            if (full_confidence := min(surest, FULL_CONFIDENCE)) > self._detector.full_confidence:
                self._detector = replace(self._detector, full_confidence=full_confidence)
        return [self._detector.standardised(one) for one in sightings]
