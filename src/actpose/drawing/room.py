"""The 3D view: floor, cameras and people, from a viewpoint that follows the people."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from actpose.cameras.camera import Camera, looking_along
from actpose.cameras.lens import Lens
from actpose.drawing.figures import draw_line, draw_people, draw_text
from actpose.records import Actions, People

_BACKGROUND, _GRID, _SHADOW, _RIG = (24, 27, 33), (58, 64, 76), (90, 98, 112), (150, 158, 172)
_PITCH = np.radians(22)
_ASIDE = np.radians(40)
_GRID_METRES = 3
_EASING = 0.08
_CAMERA_DEPTH = 0.15


class RoomView:
    def __init__(self, size: tuple[int, int], first: Camera) -> None:
        self._lens = Lens.usual(size)
        # From beside the first camera, which shows the depth that it cannot.
        yaw = np.arctan2(first.rotation[1, 2], first.rotation[0, 2]) + _ASIDE
        self._rotation = looking_along(yaw, -_PITCH).T
        self._focus = np.array([*(first.centre + 3 * first.rotation[:, 2])[:2], 5.0])
        """x, y and the distance from there."""
        self._has_followed = False

    def draw(self, cameras: Iterable[Camera], people: People, actions: Actions) -> np.ndarray:
        eye = self._follow(people)
        picture = np.full((*self._lens.size[::-1], 3), _BACKGROUND, np.uint8)
        middle = np.array([*self._focus[:2].round(), 0])
        for step in range(-_GRID_METRES, _GRID_METRES + 1):
            across = np.linspace((step, -_GRID_METRES, 0), (step, _GRID_METRES, 0), 7)
            for points in (across, across[:, [1, 0, 2]]):
                _draw_path(picture, eye.project(middle + points), _GRID)
        for camera in cameras:
            _draw_path(picture, eye.project(camera.pyramid(_CAMERA_DEPTH)), _RIG)
        for skeleton in people.skeletons:
            _draw_path(picture, eye.project(skeleton.positions[0] * [(1, 1, 1), (1, 1, 0)]), _SHADOW)
        draw_people(picture, eye, people, actions)
        draw_text(picture, f"{people.stamp:.2f} s", (0, 0))
        return picture

    def _follow(self, people: People) -> Camera:
        if people.skeletons:
            places = np.array([skeleton.positions[0, :2] for skeleton in people.skeletons])
            wanted = np.array([*places.mean(axis=0), 3.6 + np.ptp(places, axis=0).max()])
            self._focus += (wanted - self._focus) * (_EASING if self._has_followed else 1)
            self._has_followed = True
        world_from_eye = np.eye(4)
        world_from_eye[:3, :3] = self._rotation
        world_from_eye[:3, 3] = (*self._focus[:2], 0.9) - self._focus[2] * self._rotation[:, 2]
        return Camera("room", self._lens, world_from_eye)


def _draw_path(picture: np.ndarray, pixels: np.ndarray, colour: tuple[int, int, int]) -> None:
    for start, end in pairwise(pixels):
        draw_line(picture, start, end, colour)
