"""A live camera's lens and pose: from the calibration file as far as it tells, else from CameraInfo and TF.

What none of them has ever told is guessed, for the people to correct.
"""

import time
from typing import Any

import numpy as np

from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.errors import InputError
from actpose.formats.ros.camera_info import check_suits, frame_from_view, lens_of, looks_rectified
from actpose.formats.ros.depth import DepthCamera
from actpose.formats.ros.images import stamp_of
from actpose.formats.ros.transforms import NotConnected
from actpose.ros.rig import CameraPlan
from actpose.ros.tf_listener import TfListener

_PATIENCE = 2.0
"""Seconds after the first image in which CameraInfo and TF are expected. If they come later, they still take over."""


class CameraModel:
    def __init__(self, plan: CameraPlan, tf: TfListener) -> None:
        self.plan, self._tf = plan, tf
        self.frame, self.floor_height = "", 0.0
        """Those of the latest image."""
        self.guesses_lens = self.guesses_pose = False
        self._was_given_lens = self._was_given_pose = False
        self._info: Any = None
        self._optics: dict[tuple, tuple[Lens, np.ndarray]] = {}
        self._frame_from_camera = np.eye(4)
        self._camera: Camera | None = None
        self._patient_until = 0.0

    @property
    def is_patient(self) -> bool:
        return time.monotonic() < self._patient_until

    def learn(self, info: Any) -> None:
        """Keep a CameraInfo, whatever its stamp: drivers send it once, or stamp it zero."""
        if self._info is None or _content(info) != _content(self._info):
            self._info = info
            self._optics.clear()

    def camera(self, topic: str, image: Any, size: tuple[int, int] | None, hold: float) -> Camera:
        """At the image's stamp. It is the same object for as long as nothing changes."""
        self._patient_until = self._patient_until or time.monotonic() + _PATIENCE
        frame = image.header.frame_id or (self._info.header.frame_id if self._info else "")
        key = topic, size, self._tf.claim(frame, self.plan.name)
        if key not in self._optics:
            self._optics = {key: self._read_optics(*key)}
        lens, self._frame_from_camera = self._optics[key]
        pose = self.plan.pose
        if pose is None:
            pose = self._pose(topic, frame, stamp_of(image) - self.plan.offset, hold)
        self.frame = frame
        if not (self._camera and self._camera.lens is lens and (self._camera.world_from_camera == pose).all()):
            self._camera = Camera(self.plan.name, lens, pose)
        return self._camera

    def camera_from(self, frame: str) -> np.ndarray:
        """(4, 4) this camera's lens from a TF frame that is fixed to it."""
        return np.linalg.solve(self._frame_from_camera, self._tf.between(self.frame, frame))

    def _pose(self, topic: str, frame: str, stamp: float, hold: float) -> np.ndarray:
        try:
            if not frame:
                raise NotConnected(f"{topic} has no frame_id, so TF cannot place it: set one, or give a calibration")
            world_from_frame = self._tf.lookup(frame, stamp, hold, self.is_patient)
        except NotConnected:
            if self.is_patient or self._was_given_pose or self._tf.is_demanded:
                raise
            self.guesses_pose = True
            return np.eye(4)
        self.guesses_pose, self._was_given_pose = False, True
        self.floor_height = self._tf.floor_height(frame, stamp)
        return world_from_frame @ self._frame_from_camera

    def _read_optics(self, topic: str, size: tuple[int, int] | None, shares_frame: bool) -> tuple[Lens, np.ndarray]:
        rectified = looks_rectified(topic) if self.plan.rectified is None else self.plan.rectified
        if self.plan.calibration:
            check_suits(self.plan.calibration, self.plan.name, topic, rectified)
            return self.plan.calibration.lens(size, self.plan.resized), np.eye(4)
        is_calibrated = self._info is not None and self._info.k[0] != 0
        if size and not (is_calibrated or self.is_patient or self._was_given_lens):
            self.guesses_lens = True
            return Lens.usual(size), np.eye(4)
        if self._info is None:
            raise InputError(f"no CameraInfo has come beside {topic}: publish one, or give a calibration file")
        lens = lens_of(self._info, self.plan.name, size, rectified)
        self.guesses_lens, self._was_given_lens = False, True
        return lens, frame_from_view(self._info, rectified, shares_frame)


class DepthModel:
    """The depth camera that is fixed to a colour camera."""

    def __init__(self, colour: CameraModel) -> None:
        self._colour = colour
        self._info: Any = None
        self._known: dict[tuple, DepthCamera] = {}
        self._beside: dict[Camera, Camera] = {}

    def learn(self, info: Any) -> None:
        """An uncalibrated CameraInfo counts as none, which will do for depth that is aligned."""
        if info.k[0] and (self._info is None or _content(info) != _content(self._info)):
            self._info = info
            self._known.clear()

    def camera(self, topic: str, image: Any, colour: Camera) -> Camera:
        """It is the same object for as long as nothing changes."""
        key = topic, image.header.frame_id, getattr(image, "width", 0), getattr(image, "height", 0), colour.lens
        if key not in self._known:
            own = DepthCamera.of(topic, image, self._info, colour.lens, self._colour.frame, self._colour.camera_from)
            self._known, self._beside = {key: own}, {}
        if colour not in self._beside:
            self._beside = {colour: self._known[key].beside(colour)}
        return self._beside[colour]


def _content(info: Any) -> tuple:
    numbers = (values.tobytes() for values in (info.k, info.d, info.r, info.p))
    return *numbers, info.distortion_model, info.width, info.height, info.binning_x, info.binning_y, info.roi
