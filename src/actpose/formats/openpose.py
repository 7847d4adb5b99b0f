"""OpenPose's JSON layout, which many other 2D detectors write too."""

from pathlib import Path

import msgspec
import numpy as np

from actpose.formats.reading import blaming, read_text
from actpose.records import Sighting

_COCO_ROWS = {
    17: list(range(17)),
    18: [0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10],  # OpenPose's COCO model
    25: [0, 16, 15, 18, 17, 5, 2, 6, 3, 7, 4, 12, 9, 13, 10, 14, 11],  # BODY_25
    26: list(range(17)),  # Halpe-26
    133: list(range(17)),  # COCO-WholeBody
}
"""By the number of keypoints: the rows that hold COCO's 17."""
_FARTHEST_PIXEL = 1e6


class _Person(msgspec.Struct):
    pose_keypoints_2d: list[float | None]


class _File(msgspec.Struct):
    people: list[_Person]


def read_sightings(path: Path) -> tuple[Sighting, ...]:
    with blaming(path, "each frame's file must hold OpenPose's `people` with `pose_keypoints_2d`", RecursionError):
        # Python writes a missing number as NaN, which is not JSON.
        people = msgspec.json.decode(read_text(path).replace("NaN", "null"), type=_File).people
        sightings = [_sighting(person.pose_keypoints_2d) for person in people if person.pose_keypoints_2d]
    return tuple(sighting for sighting in sightings if sighting.confidence.any())


def _sighting(values: list[float | None]) -> Sighting:
    if len(values) % 3 or len(values) // 3 not in _COCO_ROWS:
        counts = ", ".join(map(str, _COCO_ROWS))
        raise ValueError(f"a person has {len(values)} values, not x, y and confidence of one of {counts} keypoints")
    rows = np.array(values, dtype=float).reshape(-1, 3)[_COCO_ROWS[len(values) // 3]]
    given = (np.abs(rows) < _FARTHEST_PIXEL).all(axis=1) & (rows[:, 2] > 0) & rows[:, :2].any(axis=1)
    return Sighting(np.where(given[:, None], rows[:, :2], np.nan), np.where(given, np.minimum(rows[:, 2], 1), 0))
