"""What the preset cannot work with: a second camera, grey pictures, a camera that moves, or masks that do not fit."""

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.cameras.lens import CODEC_PADDING
from actpose.errors import InputError
from actpose.records import Site

_LEAST_TINT, _LEAST_CONTRAST = 4, 20
_SHIFT_EVERY, _SHIFT_SIZE = 5, (128, 96)
_LEAST_SHIFT, _LEAST_RESPONSE, _SHIFTS_IN_A_ROW = 1.5, 0.3, 3


class Suitability:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._camera = ""
        self._room = np.empty(0)
        self._has_colour = False
        self._frames = self._shifts = 0

    def check(self, camera: Camera, rgb: np.ndarray, room: np.ndarray) -> None:
        if not self._camera:
            self._check_masks(camera)
            self._camera, self._room = camera.name, _thumbnail(room)
        if camera.name != self._camera:
            raise InputError(
                f"this preset takes one camera, not {self._camera} and {camera.name}: choose with --cameras"
            )
        self._has_colour = self._has_colour or _has_colour(rgb, camera.name)
        self._frames += 1
        if self._frames % _SHIFT_EVERY == 0:
            self._shifts = self._shifts + 1 if _is_shifted(rgb, self._room) else 0
        if self._shifts >= _SHIFTS_IN_A_ROW:
            raise InputError(
                f"the picture of camera {camera.name} moves against its background: "
                "fix the camera and film the empty room again, or use the default preset"
            )

    def _check_masks(self, camera: Camera) -> None:
        """The nodes read the masks before they know the pictures' size."""
        for name, mask in self._site.masks.get(camera.name, {}).items():
            if np.abs(np.subtract(mask.shape[::-1], camera.lens.size)).max() > CODEC_PADDING:
                found, wanted = ("{}x{}".format(*size) for size in (mask.shape[::-1], camera.lens.size))
                raise InputError(f"mask {name} is {found}, but camera {camera.name} is {wanted}: make it that size")


def _has_colour(rgb: np.ndarray, camera: str) -> bool:
    """False for a blank picture, as at the start of a fade."""
    some = rgb[::4, ::4]
    if np.ptp(some, axis=2).max() > _LEAST_TINT:
        return True
    if np.ptp(some) > _LEAST_CONTRAST:
        raise InputError(f"camera {camera} is grey, and this preset needs colour to find skin: use the default preset")
    return False


def _thumbnail(picture: np.ndarray) -> np.ndarray:
    small = cv2.resize(picture[::2, ::2, 1].astype(np.float32), _SHIFT_SIZE, interpolation=cv2.INTER_AREA)
    return small * cv2.createHanningWindow(_SHIFT_SIZE, cv2.CV_32F)


def _is_shifted(rgb: np.ndarray, room: np.ndarray) -> bool:
    """A camera in somebody's hand has no poses that would give it away."""
    shift, response = cv2.phaseCorrelate(room, _thumbnail(rgb))
    return bool(np.linalg.norm(shift) > _LEAST_SHIFT and response > _LEAST_RESPONSE)
