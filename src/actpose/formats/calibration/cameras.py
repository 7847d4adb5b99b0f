"""What a calibration tells. Any part may be missing: the image size, or the camera's place."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from actpose.cameras.camera import Camera
from actpose.cameras.lens import CODEC_PADDING, Lens, is_centred
from actpose.errors import InputError
from actpose.formats.names import listed, match_names


@dataclass(frozen=True, eq=False)
class CameraCalibration:
    name: str
    matrix: np.ndarray
    distortion: np.ndarray
    fisheye: bool = False
    size: tuple[int, int] | None = None
    world_from_camera: np.ndarray | None = None
    time_offset: float = 0.0
    """Seconds by which this camera's stamps are ahead of the others'."""
    topic: str = ""
    moves: bool = False
    """Then its pose is only the first of a take, and says nothing of a recording."""

    def __post_init__(self) -> None:
        if min(self.matrix[0, 0], self.matrix[1, 1]) <= 0:
            raise ValueError("its focal length is not above zero, so it is not calibrated")
        if not np.allclose(self.matrix[2], (0, 0, 1)) or self.matrix[1, 0]:
            raise ValueError("its camera matrix is not laid out as fx 0 cx, 0 fy cy, 0 0 1")

    def for_recording(self) -> "CameraCalibration":
        return replace(self, world_from_camera=None) if self.moves else self

    def fits(self, size: tuple[int, int] | None) -> bool:
        if size is None:
            return True
        if self.size is None:  # Then the principal point is the only clue.
            return is_centred(self.matrix, size)
        return bool((np.abs(np.subtract(size, self.size)) <= CODEC_PADDING).all())

    def lens(self, size: tuple[int, int] | None = None, resized: bool = False) -> Lens:
        """For pictures of `size`. With `resized`, they may have been scaled since the calibration."""
        width, height = self.size or (round(2 * self.matrix[0, 2]), round(2 * self.matrix[1, 2]))
        if size is None or self.fits(size):
            return Lens(size or (width, height), self.matrix, self.distortion, self.fisheye)
        scale = np.divide(size, (width, height))
        same_shape = abs(scale[0] / scale[1] - 1) < 0.02
        if resized and same_shape:
            matrix = self.matrix.copy()
            matrix[:2] *= scale[:, None]
            matrix[:2, 2] += (scale - 1) / 2  # Pixel centres, not corners, have whole coordinates.
            return Lens(size, matrix, self.distortion, self.fisheye)
        if same_shape:
            remedy = "if they were only scaled, add `--set recording.resized=true`; else calibrate at this size"
        elif self.fits(size[::-1]):
            remedy = "they were turned on their side: turn them back, or calibrate them as they are"
        else:
            remedy = "calibrate at this size, or record at that one"
        raise InputError(
            f"camera {self.name} has pictures of {size[0]}x{size[1]} but is calibrated for the image size "
            f"{width}x{height}: {remedy}"
        )


@dataclass(frozen=True, eq=False)
class Calibration:
    path: Path
    cameras: list[CameraCalibration]
    fps: float | None = None
    unit: str | None = None
    """Where the format fixes it."""
    up: str | None = None
    """Where the format fixes it."""
    guesses: dict[str, str] = field(default_factory=dict)

    def placed_cameras(self) -> list[Camera]:
        placed = [(own, own.world_from_camera) for own in self.cameras if own.world_from_camera is not None]
        if not placed:
            raise InputError(f"{self.path} holds lenses only, and no camera's place: give one with extrinsics")
        return [Camera(own.name, own.lens(), pose) for own, pose in placed]

    def match(self, names: Sequence[str]) -> dict[str, CameraCalibration]:
        """The camera for each name. A lone camera fits a lone name, whatever they are called."""
        if len(names) == len(self.cameras) == 1:
            return {names[0]: self.cameras[0].for_recording()}
        own = {camera.name: camera for camera in self.cameras}
        topics = {camera.topic: camera for camera in self.cameras if camera.topic}
        found = {name: own[other] for name, other in match_names(names, list(own)).items()}
        found = {name: topics[other] for name, other in match_names(names, list(topics)).items()} | found
        if missing := [name for name in names if name not in found]:
            raise InputError(
                f"{self.path} has no calibration for camera {missing[0]}, only for {listed(list(own))}: "
                "add it, make the names agree, or leave it out with --cameras"
            )
        return {name: found[name].for_recording() for name in names}
