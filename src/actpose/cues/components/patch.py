"""One person's window on a frame, with the maps that all the detectors read."""

from dataclasses import dataclass

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.cameras.window import Window
from actpose.cues.components.colours import colour_bins, skin_and_hair
from actpose.cues.foreground import Cutout
from actpose.records.components import COLUMNS, FOREGROUND, HIDDEN, ROWS, SHADOW

_MARGIN = 0.35
_HALO_REACH, _HALO_SHARE = np.ones((5, 5)), 0.25
_TRUNK = np.array([-0.35, 0.35, 0.05])
"""Metres from the pelvis to its left, right and lower side."""
_CORNERS = np.array([[0, 0], [COLUMNS - 1, 0], [0, ROWS - 1]])


@dataclass(frozen=True, eq=False)
class Patch:
    """Maps are (ROWS, COLUMNS). Places and sizes are columns first."""

    window: Window
    cutout: Cutout
    centre: np.ndarray
    cells_a_metre: np.ndarray
    """(2,) at the person."""
    rgb: np.ndarray
    scene: np.ndarray
    colours: np.ndarray
    room_colours: np.ndarray
    foreground: np.ndarray
    """float32, as are the next two, which are zero outside it."""
    skin: np.ndarray
    hair: np.ndarray

    @classmethod
    def around(cls, window: Window, centre: np.ndarray, cutout: Cutout, empty: np.ndarray) -> "Patch":
        """`cutout.states` are the layers of the scene, and `centre` is where the person is in the world."""
        where = cutout.image_from_layer()
        rgb, room, scene = (window.sample(each, where) for each in (cutout.rgb, empty, cutout.states))
        room = cv2.convertScaleAbs(room)
        _, down, ahead = window.projection[:, :3]
        rows_a_metre = np.linalg.norm(np.cross(down, ahead)) / np.linalg.norm(centre - window.camera.centre)
        scale = rows_a_metre * np.array([window.squeeze, 1])

        scene[window.in_picture() == 0] = HIDDEN
        # Shadows lie on the floor. What looks like one above the hips is more likely a grey shirt.
        left, right, bottom = (_place_of(window, centre)[[0, 0, 1]] + _TRUNK * scale[[0, 0, 1]]).clip(0).astype(int)
        trunk = scene[:bottom, left:right]
        trunk[trunk == SHADOW] = FOREGROUND
        scene[_halo(scene == FOREGROUND, cv2.absdiff(rgb, room))] = SHADOW
        foreground = (scene == FOREGROUND).astype(np.float32)
        skin, hair = (likeness * foreground for likeness in skin_and_hair(rgb))
        colours = colour_bins(rgb), colour_bins(room)
        return cls(window, cutout, centre, scale, rgb, scene, *colours, foreground, skin, hair)

    @property
    def projection(self) -> np.ndarray:
        return self.window.projection * np.array([[self.window.squeeze], [1], [1]], np.float32)

    @property
    def image_from_layer(self) -> np.ndarray:
        pixels = self.window.pixels[_CORNERS[:, 1], _CORNERS[:, 0]]
        return cv2.getAffineTransform(_CORNERS.astype(np.float32), pixels)

    def place_of(self, point: np.ndarray) -> np.ndarray:
        return _place_of(self.window, point)

    def pixel_of(self, place: np.ndarray) -> np.ndarray:
        """In the camera's picture."""
        column, row = np.clip(np.round(place), 0, (COLUMNS - 1, ROWS - 1)).astype(int)
        return self.window.pixels[row, column]

    def blurred(self, values: np.ndarray, metres: float) -> np.ndarray:
        across, down = metres * self.cells_a_metre
        return cv2.GaussianBlur(values, (0, 0), across, sigmaY=down, borderType=cv2.BORDER_CONSTANT)

    def bump(self, place: np.ndarray, metres: float) -> np.ndarray:
        """A Gaussian with a peak of 1."""
        across, down = (
            np.exp(-(((np.arange(count) - middle) / spread) ** 2) / 2, dtype=np.float32)
            for count, middle, spread in zip((COLUMNS, ROWS), place, metres * self.cells_a_metre)
        )
        return np.outer(down, across)


def window_on(camera: Camera, points: np.ndarray) -> Window:
    return Window(camera, points, _MARGIN, (COLUMNS, ROWS))


def _place_of(window: Window, point: np.ndarray) -> np.ndarray:
    x, row, depth = window.projection @ (*point, 1)
    return np.array([x * window.squeeze, row]) / depth


def _halo(foreground: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The rim of the foreground where it has changed far less than beside it: colour that the codec has smeared."""
    contrast = cv2.transform(change.astype(np.float32), np.ones((1, 3)))
    rim = foreground & ~cv2.erode(foreground.view(np.uint8), _HALO_REACH).view(bool)
    return rim & (contrast < _HALO_SHARE * cv2.dilate(contrast, _HALO_REACH))
