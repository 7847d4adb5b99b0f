"""The 3D view: floor, cameras and people, from a viewpoint that keeps the people large."""

from collections.abc import Iterable

import cv2
import numpy as np

from actpose.body.joints import BONES
from actpose.cameras.camera import Camera, looking_along
from actpose.cameras.lens import Lens
from actpose.drawing.shapes import draw_line, draw_path
from actpose.drawing.skeletons import draw_people
from actpose.drawing.text import draw_text
from actpose.records import Actions, People

_BACKGROUND, _GRID, _SHADOW, _RIG = (30, 34, 42), (66, 73, 87), (14, 16, 21), (150, 158, 172)
_PITCH = np.radians(16)
_ASIDE = np.radians(35)
"""From the first camera's direction, which shows the depth that the camera cannot."""
_FOCAL = 1.7
"""In lengths of the view's shorter side."""
_LEAST_EXTENT = 2.45
"""Metres that the view spans: a person with a raised hand and a label."""
_MARGIN = 0.9
"""Metres added to the extent of a group."""
_EYE_LEVEL = 1.0
"""Metres above the floor, of the point that is looked at."""
_GRID_METRES = 4
_EASING_SECONDS = 0.35
_CAMERA_DEPTH = 0.15
"""Metres, of the pyramid that stands for a camera."""


class RoomView:
    def __init__(self, size: tuple[int, int], first: Camera | None) -> None:
        focal = _FOCAL * min(size)
        self._lens = Lens(size, np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]]), np.zeros(4))
        self._heading = _heading(first) + _ASIDE
        self._focus = np.array([*((first.centre + 3 * first.rotation[:, 2])[:2] if first else (0, 0)), 4.0])
        """x, y and the metres that the view spans there."""
        self._followed_at: float | None = None
        self._background = np.full((*size[::-1], 3), _BACKGROUND, np.uint8)

    def draw(self, cameras: Iterable[Camera], people: People, actions: Actions) -> np.ndarray:
        eye, picture = self._follow(people), self._background.copy()
        self._draw_floor(picture, eye)
        for skeleton in people.skeletons:
            shadow = eye.project(skeleton.positions * (1, 1, 0))
            for parent, child in BONES:
                draw_line(picture, shadow[parent], shadow[child], _SHADOW, 5)
        for camera in cameras:
            if np.linalg.norm(camera.centre - eye.centre) > _FOCAL * self._focus[2] / 2:  # Else it blocks the view.
                draw_path(picture, eye.project(camera.pyramid(_CAMERA_DEPTH)), _RIG)
        draw_people(picture, eye, people, actions, solid=True)
        draw_text(picture, f"{people.stamp:.1f} s", (0, 0))
        return picture

    def _draw_floor(self, picture: np.ndarray, eye: Camera) -> None:
        """Squares of one metre."""
        steps = np.arange(-_GRID_METRES, _GRID_METRES + 1)
        points = np.stack(np.meshgrid(steps, steps, [0]), axis=-1).reshape(-1, 3) + np.r_[self._focus[:2].round(), 0]
        pixels = eye.project(points).reshape(len(steps), len(steps), 2)
        shown = [line[(np.abs(line) < 1e4).all(axis=1)] for line in (*pixels, *pixels.swapaxes(0, 1))]
        lines = [np.rint(16 * line[[0, -1]]).astype(np.int32) for line in shown if len(line)]
        cv2.polylines(picture, lines, False, _GRID, 1, cv2.LINE_AA, 4)

    def _follow(self, people: People) -> Camera:
        if people.skeletons:
            places = np.concatenate([skeleton.positions[:, :2] for skeleton in people.skeletons])
            low, high = np.nanmin(places, axis=0), np.nanmax(places, axis=0)
            extent = max(float(np.linalg.norm(high - low)) + _MARGIN, _LEAST_EXTENT)
            elapsed = np.inf if self._followed_at is None else people.stamp - self._followed_at
            self._focus += (np.r_[(low + high) / 2, extent] - self._focus) * -np.expm1(-elapsed / _EASING_SECONDS)
            self._followed_at = people.stamp
        rotation = looking_along(self._heading, -_PITCH).T
        world_from_eye = np.eye(4)
        world_from_eye[:3, :3] = rotation
        world_from_eye[:3, 3] = (*self._focus[:2], _EYE_LEVEL) - _FOCAL * self._focus[2] * rotation[:, 2]
        return Camera("room", self._lens, world_from_eye)


def _heading(camera: Camera | None) -> float:
    return float(np.arctan2(camera.rotation[1, 2], camera.rotation[0, 2])) if camera else np.pi
