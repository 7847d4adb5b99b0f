"""A live camera's lens and place: from the calibration file as far as it tells, else from CameraInfo and TF."""

from typing import Any

import numpy as np

from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.errors import InputError
from actpose.formats.ros.camera_info import check_suits, frame_from_view, lens_of, looks_rectified
from actpose.formats.ros.images import stamp_of
from actpose.ros.places import Places
from actpose.ros.rig import CameraPlan


class Mount:
    def __init__(self, plan: CameraPlan, places: Places) -> None:
        self.plan, self._places = plan, places
        self._info: Any = None
        self._optics: dict[tuple, tuple[Lens, np.ndarray]] = {}
        self._camera: Camera | None = None

    def learn(self, info: Any) -> None:
        """Keep a CameraInfo, whatever its stamp: drivers send it once, or stamp it zero."""
        if self._info is None or _content(info) != _content(self._info):
            self._info = info
            self._optics.clear()

    def camera(self, topic: str, image: Any, size: tuple[int, int] | None, hold: float) -> Camera:
        """At the image's stamp. It is the same object for as long as nothing changes."""
        frame = image.header.frame_id or (self._info.header.frame_id if self._info else "")
        key = topic, size, self._places.claim(frame, self.plan.name)
        if key not in self._optics:
            self._optics = {key: self._read_optics(*key)}
        lens, frame_from_camera = self._optics[key]
        if self.plan.pose is not None:
            pose = self.plan.pose
        elif frame:
            pose = self._places.lookup(frame, stamp_of(image) - self.plan.offset, hold) @ frame_from_camera
        else:
            raise InputError(f"{topic} has no frame_id, so TF cannot place it: set one, or give a calibration file")
        if not (self._camera and self._camera.lens is lens and (self._camera.world_from_camera == pose).all()):
            self._camera = Camera(self.plan.name, lens, pose)
        return self._camera

    def _read_optics(self, topic: str, size: tuple[int, int] | None, shares_frame: bool) -> tuple[Lens, np.ndarray]:
        rectified = looks_rectified(topic) if self.plan.rectified is None else self.plan.rectified
        if self.plan.calibration:
            check_suits(self.plan.calibration, self.plan.name, topic, rectified)
            return self.plan.calibration.lens(size, self.plan.resized), np.eye(4)
        if self._info is None:
            raise InputError(f"no CameraInfo has come beside {topic}: publish one, or give a calibration file")
        lens = lens_of(self._info, self.plan.name, size, rectified)
        return lens, frame_from_view(self._info, rectified, shares_frame)


def _content(info: Any) -> tuple:
    numbers = (values.tobytes() for values in (info.k, info.d, info.r, info.p))
    return *numbers, info.distortion_model, info.width, info.height, info.binning_x, info.binning_y, info.roi
