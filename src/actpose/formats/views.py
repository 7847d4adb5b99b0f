"""What a take keeps of each camera: `keypoints.csv`, and `camera_poses.csv` if a camera moves."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs
from scipy.spatial.transform import Rotation

from actpose.body.joints import KEYPOINTS
from actpose.cameras.camera import Camera
from actpose.errors import InputError
from actpose.formats.calibration import load_calibration
from actpose.formats.run import read_origin
from actpose.formats.space import rigid
from actpose.formats.tables import cell_text, read_table, text_cell
from actpose.records import Observations
from actpose.settings import Settings

KEYPOINTS_FILE = "keypoints.csv"
CAMERA_POSES_FILE = "camera_poses.csv"
KEYPOINT_COLUMNS = [f"{name}_{value}" for name in KEYPOINTS for value in ("x", "y", "confidence")]
_POSE_COLUMNS = ("x", "y", "z", "qx", "qy", "qz", "qw")
_ROUNDING = 1e-4
"""Seconds, of the times in the files."""


class ViewWriter(ExitStack):
    """Each file appears with its first row. A pose is written whenever it differs from the one before."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._writers: dict[str, Any] = {}
        self._latest: dict[str, Camera] = {}
        self._unwritten: dict[str, list[object]] = {}
        """Each camera's first pose, until a second one shows that it moves."""

    def add(self, observations: Observations) -> None:
        time = f"{observations.stamp:.4f}"
        for view in observations.views:
            self._add_pose(time, view.camera)
            for sighting in view.sightings:
                values = np.column_stack([sighting.keypoints, sighting.confidence]).ravel().tolist()
                cells = (("%.1f,%.1f,%.2f," * len(KEYPOINTS)) % tuple(values)).replace("nan", "").split(",")[:-1]
                row = [time, text_cell(view.camera.name), sighting.person, *cells]
                self._write(KEYPOINTS_FILE, ("person", *KEYPOINT_COLUMNS), row)

    def _add_pose(self, time: str, camera: Camera) -> None:
        before, self._latest[camera.name] = self._latest.get(camera.name), camera
        if before is camera or (before and np.array_equal(before.world_from_camera, camera.world_from_camera)):
            return
        pose = (*camera.centre, *Rotation.from_matrix(camera.rotation).as_quat())
        row: list[object] = [time, text_cell(camera.name), *(f"{value:.6f}" for value in pose)]
        if before is None:
            self._unwritten[camera.name] = row
            return
        for own in filter(None, (self._unwritten.pop(camera.name, None), row)):
            self._write(CAMERA_POSES_FILE, _POSE_COLUMNS, own)

    def _write(self, name: str, columns: Sequence[str], row: Sequence[object]) -> None:
        if name not in self._writers:
            file = self.enter_context((self._folder / name).open("w", buffering=1, encoding="utf-8"))
            self._writers[name] = csv.writer(file, lineterminator="\n")
            self._writers[name].writerow(["time", "camera", *columns])
        self._writers[name].writerow(row)


def read_keypoints(folder: Path) -> Iterator[tuple[float, str, int | None, np.ndarray]]:
    """Time, camera, person, and (17, 3) pixels and confidence."""
    if not (folder / KEYPOINTS_FILE).is_file():
        raise InputError(f"{folder} has no {KEYPOINTS_FILE}: track the recording again, with a preset that finds them")
    table = read_table(folder / KEYPOINTS_FILE, ("time", "camera", "person", *KEYPOINT_COLUMNS))
    for line, cells in table.rows:
        time, person, *values = table.numbers(line, cells, ("time", "person", *KEYPOINT_COLUMNS))
        camera = cell_text(cells[table.columns["camera"]])
        yield time, camera, int(person) if np.isfinite(person) else None, np.reshape(values, (-1, 3))


class TakeCameras:
    """The cameras as they were when the take was tracked. There are none for a take that does not tell."""

    def __init__(self, folder: Path) -> None:
        name = read_origin(folder).geometry_file
        self.path = folder / name if name and (folder / name).is_file() else None
        cameras = load_calibration(self.path, as_written(Settings())).placed_cameras() if self.path else []
        self.first = {camera.name: camera for camera in cameras}
        rows = defaultdict(list)
        if (folder / CAMERA_POSES_FILE).is_file():
            table = read_table(folder / CAMERA_POSES_FILE, ("time", "camera", *_POSE_COLUMNS))
            for line, cells in table.rows:
                values = table.numbers(line, cells, ("time", *_POSE_COLUMNS))
                if np.isfinite(values).all() and any(values[4:]):
                    rows[cell_text(cells[table.columns["camera"]])].append(values)
        self._poses = {name: np.array(sorted(own)) for name, own in rows.items()}

    def at(self, name: str, time: float) -> Camera:
        if name not in self._poses:
            return self.first[name]
        rows = self._poses[name]
        row = rows[max(int(rows[:, 0].searchsorted(time + _ROUNDING)) - 1, 0)]
        return replace(self.first[name], world_from_camera=rigid(Rotation.from_quat(row[4:]).as_matrix(), row[1:4]))


def as_written(settings: Settings) -> Settings:
    """For reading a take's calibration, about which nothing is to be guessed."""
    return structs.replace(settings, recording=structs.replace(settings.recording, unit="m", up="z"))
