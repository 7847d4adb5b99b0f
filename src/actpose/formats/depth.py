"""What all sources of depth share: the unit, the lens of an aligned image, and pairing with colour by time."""

import functools
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.errors import InputError
from actpose.records import Depth, Frame

Item = TypeVar("Item")

MILLIMETRE = 0.001
LARGEST_SKEW = 0.04
"""Seconds between a colour image and its depth: half a frame at 15 Hz, and some jitter."""
_USEFUL_RANGE = (0.8, 10.0)
"""Metres. An image that lies wholly nearer or farther is in another unit, or can show no body."""
_SAMPLE_STRIDE = 8
"""Pixels between the readings that the unit is judged by."""
_SHAPE_TOLERANCE = 0.02
"""Of width over height. 848x480 passes for 16:9."""


def in_metres(pixels: np.ndarray, source: str, unit: float = MILLIMETRE) -> np.ndarray:
    """float32, with 0 for no reading. Whole numbers count in `unit`; floats are metres."""
    if pixels.ndim != 2 or pixels.dtype.str[1:] not in ("u2", "f4"):
        channels = pixels.shape[2] if pixels.ndim == 3 else 1
        raise InputError(
            f"{source} has {channels} x {8 * pixels.itemsize} bits a pixel: depth needs one channel, of 16-bit "
            "millimetres or 32-bit metres"
        )
    if pixels.dtype.kind == "u":
        metres = np.multiply(pixels, np.float32(unit), dtype=np.float32)
    else:
        metres = np.where((pixels > 0) & (pixels < np.inf), pixels, 0).astype(np.float32, copy=False)
    _check_range(metres, source)
    return metres


def _check_range(metres: np.ndarray, source: str) -> None:
    sample = metres[::_SAMPLE_STRIDE, ::_SAMPLE_STRIDE]
    readings = np.sort(sample[sample > 0])
    if not len(readings):
        raise InputError(f"{source} has no depth readings: check the depth camera's range")
    strays = len(readings) // 50
    nearest, farthest = _USEFUL_RANGE
    if readings[-1 - strays] < nearest or readings[strays] > farthest:
        where = f"nearer than {nearest:g}" if readings[strays] < nearest else f"farther than {farthest:g}"
        raise InputError(
            f"{source} shows only depths {where} m: the unit must be millimetres in 16 bits (or recording.depth_unit), "
            "or metres in 32 bits"
        )


def aligned_lens(colour: Lens, size: tuple[int, int], source: str) -> Lens:
    """The lens of a depth image that shows the same view as the colour image, at another size."""
    across, down = np.divide(size, colour.size)
    if abs(across / down - 1) > _SHAPE_TOLERANCE:
        raise InputError(
            f"{source} has the size {size[0]}x{size[1]}, but depth that is aligned to pictures of "
            f"{colour.size[0]}x{colour.size[1]} must have their shape"
        )
    # Whole numbers are the centres of pixels.
    scaling = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    return replace(colour, size=size, matrix=scaling @ colour.matrix)


def lazy_depth(
    camera: Camera, stamp: float, decode: Callable[[], np.ndarray], on_fault: Callable[[InputError], object]
) -> Depth:
    """`decode` gives metres, and is called at most once. If it fails, the image has no readings."""

    @functools.cache
    def metres() -> np.ndarray:
        try:
            return decode()
        except InputError as error:
            on_fault(error)
            return np.zeros(camera.lens.size[::-1], np.float32)

    return Depth(camera, stamp, metres)


def with_camera(frame: Frame, camera: Camera) -> Frame:
    """The frame with a corrected pose or lens. Its depth camera is fixed to the colour camera, and moves along."""
    if frame.depth is None or camera is frame.camera:
        return replace(frame, camera=camera)
    before, own = frame.camera, frame.depth.camera
    colour_from_depth = np.linalg.inv(before.world_from_camera) @ own.world_from_camera
    lens = own.lens
    if camera.lens is not before.lens and np.allclose(colour_from_depth, np.eye(4)):
        lens = replace(lens, matrix=lens.matrix @ np.linalg.inv(before.lens.matrix) @ camera.lens.matrix)
    moved = Camera(own.name, lens, camera.world_from_camera @ colour_from_depth)
    return replace(frame, camera=camera, depth=replace(frame.depth, camera=moved))


class DepthQueue(Generic[Item]):
    """One camera's latest depth images, from which each colour image takes the nearest in time."""

    def __init__(self, length: int = 8) -> None:
        self._images: deque[tuple[float, Item]] = deque(maxlen=length)
        self._content: np.ndarray | None = None
        self._frozen = False
        self.latest = -np.inf
        """The stamp of the last image that was added."""

    def add(self, stamp: float, content: np.ndarray, item: Item) -> None:
        """An image that repeats the last one's `content` is passed over: no sensor is that free of noise."""
        self._frozen = self._content is not None and np.array_equal(content, self._content)
        self._content, self.latest = content, stamp
        if not self._frozen:
            self._images.append((stamp, item))

    def nearest(self, stamp: float) -> tuple[float, Item] | None:
        near = [image for image in self._images if abs(image[0] - stamp) <= LARGEST_SKEW]
        return min(near, key=lambda image: abs(image[0] - stamp), default=None)

    def forget_before(self, stamp: float) -> None:
        """Drop what no colour image from `stamp` on can take."""
        while self._images and self._images[0][0] < stamp - LARGEST_SKEW:
            self._images.popleft()

    def why_none(self) -> str:
        """Why `nearest` has just found nothing."""
        if self._frozen:
            return "repeats one depth image, so the sensor is frozen"
        return f"has no depth within {1000 * LARGEST_SKEW:.0f} ms of the colour image"
