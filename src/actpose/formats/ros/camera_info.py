"""Lenses from CameraInfo messages of ROS 2 or ROS 1."""

from typing import Any

import numpy as np

from actpose.cameras.lens import Lens
from actpose.errors import InputError
from actpose.formats.calibration.cameras import CameraCalibration
from actpose.formats.calibration.layouts import distortion_terms
from actpose.formats.reading import blaming
from actpose.formats.space import rigid

USUAL_STREAMS = ("image_raw", "image_color", "image", "image_rect_color", "image_rect_raw", "image_rect", "image_mono")
"""The topics that drivers and image_proc make of one camera, best first."""


def looks_rectified(topic: str) -> bool:
    """No field tells, so the topic's name is the only hint."""
    return any(word.startswith(("rect", "undist")) for word in topic.replace("/", "_").split("_"))


def lens_of(info: Any, name: str, size: tuple[int, int] | None = None, rectified: bool = False) -> Lens:
    """For images of `size` from the camera `name`, with the message's binning and region of interest applied."""
    with blaming(f"camera {name}", "publish a calibrated CameraInfo, or give a calibration file"):
        matrix = _field(info, "p").reshape(3, 4)[:, :3] if rectified else _field(info, "k").reshape(3, 3)
        model = ("", np.zeros(0)) if rectified else (info.distortion_model, _field(info, "d"))
        distortion, fisheye = distortion_terms(*model)
        binning = np.maximum([info.binning_x, info.binning_y], 1)
        matrix[:2, 2] -= (info.roi.x_offset, info.roi.y_offset)
        matrix[:2] /= binning[:, None]
        width, height = (np.array([info.roi.width or info.width, info.roi.height or info.height]) // binning).tolist()
        calibration = CameraCalibration(
            name, matrix, distortion, fisheye, (width, height) if width and height else None
        )
    return calibration.lens(size)


def frame_from_view(info: Any, rectified: bool = False, shares_frame: bool = False) -> np.ndarray:
    """(4, 4): where the lens of `lens_of` is, in the TF frame that the header names.

    A stereo pair's right camera may name the same frame as the left one (`shares_frame`). Only then does the baseline
    come from the message, since TF would otherwise add it a second time.
    """
    projection, rectified_from_raw = _field(info, "p"), _field(info, "r").reshape(3, 3)
    if abs(np.linalg.det(rectified_from_raw) - 1) > 0.01:  # Drivers of single cameras leave it zero.
        rectified_from_raw = np.eye(3)
    if shares_frame and projection[0] and projection[5] and (projection[3] or projection[7]):
        baseline = -np.array([projection[3] / projection[0], projection[7] / projection[5], 0])
        return rigid(np.eye(3) if rectified else rectified_from_raw, baseline)
    return rigid(rectified_from_raw.T if rectified else np.eye(3), np.zeros(3))


def _field(info: Any, letter: str) -> np.ndarray:
    values = np.array(getattr(info, letter if hasattr(info, letter) else letter.upper()), dtype=float)
    if not np.isfinite(values).all():
        raise ValueError(f"`{letter}` in its CameraInfo is not finite")
    return values


def check_suits(calibration: CameraCalibration, camera: str, topic: str, rectified: bool) -> None:
    """A file's distortion must not be taken out of images that have none left."""
    if rectified and calibration.distortion.any():
        raise InputError(
            f"{topic} is rectified, but the calibration file describes the raw lens: use the raw topic or "
            f"CameraInfo, or set ros.rectified={camera}=false"
        )
