"""People in the pictures: the detector's keypoints, or the tracked joints as each camera sees them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from actpose.formats.tables import text_cell, write_table
from actpose.formats.views import TakeCameras
from actpose.records import Motion

Row = tuple[float, str, int | None, np.ndarray]
"""Time, camera, person, and (points, 3) pixels and confidence."""


def projected(motions: Mapping[int, Motion], cameras: TakeCameras) -> Iterator[Row]:
    """Of every pose that some joint of is in a camera's picture."""
    poses = sorted(
        (time, person, row) for person, own in motions.items() for row, time in enumerate(own.times.tolist())
    )
    for time, person, row in poses:
        motion = motions[person]
        confidence = np.ones(motion.positions.shape[1]) if motion.confidence is None else motion.confidence[row]
        for name in cameras.first:
            camera = cameras.at(name, time)
            pixels = camera.project(motion.positions[row])
            if camera.lens.contains(pixels).any():
                yield time, name, person, np.column_stack([pixels, confidence])


def write_pixels(path: Path, names: Sequence[str], rows: Iterable[Row]) -> None:
    """As a table, or in JSON as COCO lists keypoints: x, y and confidence in turn, and zeros for a missing one."""
    if path.suffix.lower() == ".csv":
        columns = [f"{name}_{value}" for name in names for value in ("x", "y", "confidence")]
        cells = (
            [f"{time:.4f}", text_cell(camera), person, *("" if np.isnan(x) else f"{x:.2f}" for x in points.ravel())]
            for time, camera, person, points in rows
        )
        write_table(path, ["time", "camera", "person", *columns], cells)
        return
    annotations = [
        {"time": time, "camera": camera, "track_id": person, "category_id": 1, "keypoints": _listed(points)}
        for time, camera, person, points in rows
    ]
    categories = [{"id": 1, "name": "person", "keypoints": list(names)}]
    path.write_text(json.dumps({"categories": categories, "annotations": annotations}) + "\n", encoding="utf-8")


def _listed(points: np.ndarray) -> list[float]:
    return np.where(np.isfinite(points).all(axis=1, keepdims=True), points, 0).round(2).ravel().tolist()
