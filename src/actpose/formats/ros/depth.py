"""Depth from Image and CompressedImage messages, whether rclpy's or rosbags', and back (REP-118)."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.errors import InputError
from actpose.formats.depth import MILLIMETRE, aligned_lens, in_metres
from actpose.formats.pictures import check_size, decoded
from actpose.formats.ros.camera_info import frame_from_view, lens_of, looks_rectified
from actpose.formats.ros.images import rows_of
from actpose.formats.ros.rvl import decode_rvl
from actpose.formats.ros.transforms import plain_frame

_TYPES = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
_HEADER = struct.Struct("<iff")
"""Before a `compressedDepth` image: a format number, and the two constants of inverse depth."""
_RVL_SIZE = struct.Struct("<II")
_MOST_PIXELS = 50_000_000


def metres_of(message: Any, source: str, size: tuple[int, int] | None = None, unit: float = MILLIMETRE) -> np.ndarray:
    """As `Depth.metres` gives them. `size` is the width and height that the image must have."""
    pixels = _raw(message, source) if hasattr(message, "encoding") else _compressed(message, source)
    check_size(pixels.shape[1::-1], size, source)
    return in_metres(pixels, source, unit)


def content_of(message: Any) -> np.ndarray:
    """What `DepthQueue.add` compares."""
    return np.frombuffer(message.data, np.uint8)


@dataclass(frozen=True, eq=False)
class DepthCamera:
    """A depth camera that is fixed to a colour camera."""

    lens: Lens
    colour_from_depth: np.ndarray

    @classmethod
    def of(
        cls,
        topic: str,
        image: Any,
        info: Any,
        colour_lens: Lens,
        colour_frame: str,
        colour_from: Callable[[str], np.ndarray],
    ) -> "DepthCamera":
        """From a depth `image` and its CameraInfo. Only depth in the colour image's frame can do with None for that.

        `colour_from(frame)` gives (4, 4) the colour lens from another TF frame.
        """
        pixels = _raw(image, topic) if hasattr(image, "encoding") else _compressed(image, topic)
        size = pixels.shape[1], pixels.shape[0]
        frame = plain_frame(image.header.frame_id or (info.header.frame_id if info else ""))
        aligned = frame in ("", plain_frame(colour_frame))
        if info is None and not aligned:
            raise InputError(f"{topic} has a frame of its own, '{frame}', but no calibrated CameraInfo: publish one")
        if info is None:
            return cls(aligned_lens(colour_lens, size, topic), np.eye(4))
        rectified = looks_rectified(topic)
        lens = lens_of(info, topic, size, rectified)
        return cls(lens, np.eye(4) if aligned else colour_from(frame) @ frame_from_view(info, rectified))

    def beside(self, colour: Camera) -> Camera:
        return Camera(colour.name, self.lens, colour.world_from_camera @ self.colour_from_depth)


def depth_message(build: Callable[..., Any], header: Any, metres: np.ndarray, compressed: bool) -> tuple[str, Any]:
    """The end of the topic's name, and a `16UC1` image, raw or as PNG."""
    steps = np.rint(metres / MILLIMETRE)
    pixels = np.where(steps <= np.iinfo(np.uint16).max, steps, 0).astype("<u2")
    if compressed:
        data = np.concatenate([np.zeros(_HEADER.size, np.uint8), cv2.imencode(".png", pixels)[1].ravel()])
        fields = {"header": header, "data": data, "format": "16UC1; compressedDepth png"}
        return "image_raw/compressedDepth", build("sensor_msgs/msg/CompressedImage", **fields)
    layout = {"height": pixels.shape[0], "width": pixels.shape[1], "step": 2 * pixels.shape[1], "encoding": "16UC1"}
    return "image_raw", build("sensor_msgs/msg/Image", header=header, data=pixels.view(np.uint8).ravel(), **layout)


def _raw(message: Any, source: str) -> np.ndarray:
    kind = _TYPES.get(message.encoding.lower())
    if kind is None:
        raise InputError(f"{source} has the encoding '{message.encoding}': depth must be 16UC1, mono16 or 32FC1")
    stored = np.dtype((">" if message.is_bigendian else "<") + kind)
    used = message.width * stored.itemsize
    rows = rows_of(message, source, message.height, used)[:, :used]
    return np.ascontiguousarray(rows).view(stored).astype(kind, copy=False)


def _compressed(message: Any, source: str) -> np.ndarray:
    data, text = content_of(message), message.format.lower()
    if data[1:4].tobytes() == b"PNG":
        return decoded(data, cv2.IMREAD_UNCHANGED, source, None)
    if data[:2].tobytes() == b"\xff\xd8":
        raise InputError(f"{source} is a JPEG, which keeps only 8 bits of depth: use the raw or compressedDepth topic")
    body = data[_HEADER.size :]
    pixels = _rvl(body, source) if "rvl" in text else decoded(body, cv2.IMREAD_UNCHANGED, source, None)
    if not text.startswith("32fc1") or pixels.dtype != np.uint16:
        return pixels
    _, scale, shift = _HEADER.unpack_from(data.data)
    with np.errstate(all="ignore"):
        return np.where(pixels > 0, np.float32(scale) / (pixels - np.float32(shift)), 0).astype(np.float32)


def _rvl(data: np.ndarray, source: str) -> np.ndarray:
    width, height = _RVL_SIZE.unpack_from(data.data) if len(data) >= _RVL_SIZE.size else (0, 0)
    pixels = decode_rvl(data[_RVL_SIZE.size :], (width, height)) if 0 < width * height <= _MOST_PIXELS else None
    if pixels is None:
        raise InputError(f"{source} has a damaged RVL image: check the camera's driver")
    return pixels
