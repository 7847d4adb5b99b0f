"""OpenPose's JSON layout, which many other 2D detectors write too."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from actpose.body.joints import KEYPOINTS, SIDES
from actpose.errors import InputError
from actpose.formats.reading import blaming, read_text
from actpose.records import Sighting

_COCO = list(range(17))
_LAYOUTS = {
    "coco_17": (17, _COCO),
    "coco_18": (18, [0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10]),
    "body_25": (25, [0, 16, 15, 18, 17, 5, 2, 6, 3, 7, 4, 12, 9, 13, 10, 14, 11]),
    "body_25b": (25, _COCO),
    "halpe_26": (26, _COCO),
    "wholebody_133": (133, _COCO),
}
"""The number of keypoints, and the rows that hold COCO's 17."""
_USUAL_BONES = {
    ("shoulder", "elbow"): 0.27,
    ("elbow", "wrist"): 0.24,
    ("shoulder", "hip"): 0.48,
    ("hip", "knee"): 0.41,
    ("knee", "ankle"): 0.41,
}
_BONES = np.array([[KEYPOINTS.index(f"{side}_{end}") for end in bone] for side in SIDES for bone in _USUAL_BONES])
_USUAL_LENGTHS = np.tile(list(_USUAL_BONES.values()), len(SIDES))
_JUDGED_FILES = 40
_FARTHEST_PIXEL = 1e6


class _Person(msgspec.Struct):
    pose_keypoints_2d: list[float | None]


class _File(msgspec.Struct):
    people: list[_Person]


def find_layout(files: Sequence[Path]) -> str:
    """Of two layouts with as many keypoints, the wrong one gives limbs of odd proportions."""
    people = [rows for path in files[:: len(files) // _JUDGED_FILES + 1] for rows in _readable(path)]
    # Somebody may show for a moment only.
    people = people or next(filter(None, map(_readable, files)), [])
    fitting = [name for name, (count, _) in _LAYOUTS.items() if people and count == len(people[0])]
    if len(fitting) < 2:
        return "auto"

    alike = [rows for rows in people if len(rows) == len(people[0])]
    keypoints = np.array([[_sighting(rows, name).keypoints for rows in alike] for name in fitting])
    lengths = np.linalg.norm(keypoints[:, :, _BONES[:, 0]] - keypoints[:, :, _BONES[:, 1]], axis=-1)
    scales = np.ma.masked_invalid(np.log((lengths + 1) / _USUAL_LENGTHS))
    return fitting[scales.std(axis=2).mean(axis=1).argmin()]


def read_sightings(path: Path, layout: str = "auto") -> tuple[Sighting, ...]:
    """`auto` takes the first layout that has the right number of keypoints."""
    with blaming(path, "each frame's file must hold OpenPose's `people` with `pose_keypoints_2d`", RecursionError):
        sightings = [_sighting(rows, layout) for rows in _people(path)]
    return tuple(sighting for sighting in sightings if sighting.confidence.any())


def _people(path: Path) -> list[np.ndarray]:
    """For each, rows of x, y and confidence."""
    # Python writes a missing number as NaN, which is not JSON.
    people = msgspec.json.decode(read_text(path).replace("NaN", "null"), type=_File).people
    values = [np.array(person.pose_keypoints_2d, float) for person in people if person.pose_keypoints_2d]
    if odd := [len(own) for own in values if len(own) % 3]:
        raise ValueError(f"a person has {odd[0]} values, not x, y and confidence of each of their keypoints")
    return [own.reshape(-1, 3) for own in values]


def _readable(path: Path) -> list[np.ndarray]:
    """A damaged file is reported when its turn comes."""
    try:
        return _people(path)
    except (ValueError, RecursionError, InputError):
        return []


def _sighting(rows: np.ndarray, layout: str) -> Sighting:
    allowed = _LAYOUTS if layout == "auto" else {layout: _LAYOUTS[layout]}
    order = next((order for count, order in allowed.values() if count == len(rows)), None)
    if order is None:
        raise ValueError(f"a person has {3 * len(rows)} values, for {len(rows)} keypoints, unlike {', '.join(allowed)}")
    rows = rows[order]
    given = (np.abs(rows) < _FARTHEST_PIXEL).all(axis=1) & (rows[:, 2] > 0) & rows[:, :2].any(axis=1)
    return Sighting(np.where(given[:, None], rows[:, :2], np.nan), np.where(given, np.minimum(rows[:, 2], 1), 0))
