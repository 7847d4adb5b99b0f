"""What differs from the empty room, for fixed cameras. Both papers' presets start from here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.cues.foreground_model import Background
from actpose.errors import InputError
from actpose.records import Frame, People, Site

_LONGEST_SIDE = 800
_EMPTY_FRAMES = 12
_BODY_MARGIN = 0.3
"""Metres around a person's joints in which the background is not learned."""
_STEADY = 1e-3
_EDGE_STEP = 80
"""Of Sobel's operator, which answers a step of one grey level with 4."""


@dataclass(frozen=True, eq=False)
class Cutout:
    """A picture, reduced if it was large, with what is new in it."""

    rgb: np.ndarray
    states: np.ndarray
    """(height, width) uint8: `records.components.ROOM`, `SHADOW` or `FOREGROUND`."""
    shrink: int
    """How many of the camera's pixels one of these spans."""

    def reduced(self, mask: np.ndarray) -> np.ndarray:
        """A bool mask of the camera's picture, at this size."""
        return cv2.resize(mask.view(np.uint8), self.states.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0

    def image_from_layer(self, left: int = 0, top: int = 0) -> np.ndarray:
        """As `records.Layer` has it, for a crop that begins at this column and row."""
        middle = (self.shrink - 1) / 2
        return np.array([[self.shrink, 0, self.shrink * left + middle], [0, self.shrink, self.shrink * top + middle]])


class Foreground:
    """A camera that has no frames of the empty room learns it as it runs."""

    def __init__(self, site: Site, longest_side: int = _LONGEST_SIDE) -> None:
        self._site, self._longest_side = site, longest_side
        self._cameras: dict[str, Camera] = {}
        self._backgrounds: dict[str, Background] = {}
        self._empty = self._empty_room()

    def reset(self) -> None:
        """The room is still the same, so what was learned of it stays."""
        self._cameras = {}

    def cut_out(self, frame: Frame, people: People, spared: Sequence[np.ndarray] = ()) -> Cutout:
        """`people` never fade into the background, however long they keep still. Nor do the `spared` boxes."""
        camera = frame.camera
        self._check_is_fixed(camera)
        rgb, shrink = self._reduced(frame)
        if camera.name not in self._backgrounds:
            empty = self._empty.pop(camera.name, [rgb])
            if empty[0].shape != rgb.shape:
                raise InputError(f"the background of camera {camera.name} differs in size from its frames: replace it")
            self._backgrounds[camera.name] = Background(empty)
        bodies = (body_box(camera, skeleton.positions) for skeleton in people.skeletons)
        boxes = [box / shrink for box in (*bodies, *spared) if box is not None]
        return Cutout(rgb, self._backgrounds[camera.name].segment(rgb, frame.stamp, boxes), shrink)

    def background(self, camera: str) -> np.ndarray:
        """(height, width, 3) float32: the empty room as it would look in that camera's latest cutout."""
        return self._backgrounds[camera].picture()

    def take_as_room(self, camera: str, rgb: np.ndarray, box: tuple[slice, slice], which: np.ndarray) -> None:
        """Learn at once `which` pixels of a box in the latest cutout, such as those that a door has uncovered."""
        self._backgrounds[camera].replace(rgb, box, which)

    def _empty_room(self) -> dict[str, list[np.ndarray]]:
        pictures: dict[str, list[np.ndarray]] = defaultdict(list)
        for frame in self._site.backgrounds():
            if len(pictures[frame.camera.name]) < _EMPTY_FRAMES:
                pictures[frame.camera.name].append(self._reduced(frame)[0])
        return pictures

    def _reduced(self, frame: Frame) -> tuple[np.ndarray, int]:
        if frame.picture is None:
            raise InputError(f"camera {frame.camera.name} gives keypoints and no pictures: use the default preset")
        return reduced(frame.picture.rgb(), self._longest_side)

    def _check_is_fixed(self, camera: Camera) -> None:
        if has_moved(self._cameras.setdefault(camera.name, camera), camera):
            raise InputError(
                f"camera {camera.name} moves, and this preset subtracts a fixed background: use the default preset"
            )


def reduced(rgb: np.ndarray, longest_side: int) -> tuple[np.ndarray, int]:
    """The picture shrunk by a whole factor, and that factor."""
    shrink = -(-max(rgb.shape) // longest_side)
    if shrink > 1:
        rgb = cv2.resize(rgb, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(rgb), shrink


def has_moved(before: Camera, now: Camera) -> bool:
    return before is not now and np.abs(before.world_from_camera - now.world_from_camera).max() > _STEADY


def body_box(camera: Camera, joints: np.ndarray, margin: float = _BODY_MARGIN) -> np.ndarray | None:
    """Left, top, right and bottom in pixels, `margin` metres around the joints. None if the lens sees none of them."""
    pixels = camera.project(joints)
    pixels = pixels[np.isfinite(pixels[:, 0])]
    if not len(pixels):
        return None
    reach = margin * camera.lens.focal / max(float(np.linalg.norm(joints[0] - camera.centre)), margin)
    return np.concatenate([pixels.min(axis=0) - reach, pixels.max(axis=0) + reach])


def sobel_edges(rgb: np.ndarray) -> np.ndarray:
    """(height, width) bool."""
    across, down = cv2.spatialGradient(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    return np.abs(across) + np.abs(down) > _EDGE_STEP
