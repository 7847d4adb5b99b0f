"""Skeletons, their labels and rays, and cameras as markers for RViz."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from actpose.body.joints import BONES, HEAD
from actpose.cameras.camera import Camera
from actpose.formats.ros.messages import Build, geometry
from actpose.formats.ros.people import labels_of
from actpose.records import FACE, NO_GESTURE, POINT, Actions, People

_MARKER = "visualization_msgs/msg/Marker"
_ARROW, _LINE_LIST, _TEXT = 0, 5, 9
_DELETE = 2
_LIFETIME_SECONDS = 1
"""So that a node that dies leaves nothing behind."""
_INFERRED_ALPHA = 0.3
_BLENDED_ALPHA = 0.99
"""rviz2 heeds the alpha of a line's points only if the marker's own is below 1."""
_ARROW_SIZE = [0.015, 0.05, 0.08]
"""Metres: the diameters of the shaft and the head, and the head's length."""
_RAY_METRES = {FACE: 0.4, POINT: 2.0}
_COLOURS = [(0, 200, 255), (255, 170, 0), (90, 230, 110), (255, 100, 180), (250, 235, 70), (170, 140, 255)]
_WHITE = (1.0, 1.0, 1.0)
_CAMERA_DEPTH = 0.25


def colour_of(person: int) -> tuple[int, int, int]:
    """In RViz and in the overlays alike."""
    return _COLOURS[person % len(_COLOURS)]


def _rgb_of(person: int) -> list[float]:
    return [value / 255 for value in colour_of(person)]


class Markers:
    """Makes the markers of one publisher, and deletes those that it no longer shows."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self._shown: set[tuple[str, int]] = set()

    def message(self, header: Any, markers: list[Any]) -> Any:
        """A MarkerArray that leaves only `markers` on show."""
        shown = {(marker.ns, marker.id) for marker in markers}
        gone = [self._build(_MARKER, header=header, ns=ns, id=id_, action=_DELETE) for ns, id_ in self._shown - shown]
        self._shown = shown
        return self._build("visualization_msgs/msg/MarkerArray", markers=markers + gone)

    def skeletons(self, header: Any, people: People) -> list[Any]:
        """A colour for each person; bones fade towards inferred joints."""
        ends = np.ravel(BONES)
        markers = []
        for skeleton in people.skeletons:
            rgb = _rgb_of(skeleton.person)
            shades = self._colour(rgb, _INFERRED_ALPHA), self._colour(rgb)
            colors = [shades[seen] for seen in skeleton.seen[ends].tolist()]
            markers.append(self._lines(header, "skeletons", skeleton.person, skeleton.positions[ends], 0.03, colors))
        return markers

    def labels(self, header: Any, people: People, actions: Actions) -> list[Any]:
        """Each person's posture, under their gesture if they make one."""
        markers = []
        for skeleton in people.skeletons:
            posture, gesture = labels_of(actions, skeleton.person)
            lines = [posture.label]
            if gesture.label != NO_GESTURE:  # No spaces, which rviz2 draws far too wide.
                lines.insert(0, f"{gesture.label}({gesture.side})" if gesture.side else gesture.label)
            above = skeleton.positions[HEAD] + (0, 0, 0.4)
            markers.append(self._text(header, "actions", skeleton.person, above, 0.15, "\n".join(lines)))
        return markers

    def rays(self, header: Any, actions: Actions) -> list[Any]:
        markers = []
        for ray in actions.rays:
            ends = np.array([ray.origin, ray.origin + _RAY_METRES[ray.kind] * ray.direction])
            shape = {"type": _ARROW, "points": self._points(ends), "color": self._colour(_rgb_of(ray.person))}
            markers.append(self._marker(header, f"{ray.kind}_rays", ray.person, np.zeros(3), _ARROW_SIZE, **shape))
        return markers

    def cameras(self, header: Any, cameras: Iterable[Camera]) -> list[Any]:
        markers = []
        for number, camera in enumerate(cameras):
            points = camera.pyramid(_CAMERA_DEPTH).repeat(2, axis=0)[1:-1]
            markers.append(self._lines(header, "cameras", number, points, 0.01, []))
            markers.append(
                self._text(header, "camera_names", number, camera.centre + np.array([0, 0, 0.2]), 0.1, camera.name)
            )
        return markers

    def _points(self, points: np.ndarray) -> list[Any]:
        return [geometry(self._build, "Point", point) for point in points.tolist()]

    def _lines(self, header: Any, ns: str, number: int, ends: np.ndarray, width: float, colors: list[Any]) -> Any:
        shape = {"type": _LINE_LIST, "points": self._points(ends), "colors": colors}
        color = self._colour(_WHITE, _BLENDED_ALPHA)
        return self._marker(header, ns, number, np.zeros(3), [width, 0.0, 0.0], color=color, **shape)

    def _text(self, header: Any, ns: str, number: int, position: np.ndarray, height: float, text: str) -> Any:
        return self._marker(
            header, ns, number, position, [0.0, 0.0, height], type=_TEXT, text=text, color=self._colour(_WHITE)
        )

    def _marker(
        self, header: Any, ns: str, number: int, position: np.ndarray, scale: list[float], **fields: Any
    ) -> Any:
        build = self._build
        pose = build(
            "geometry_msgs/msg/Pose",
            position=geometry(build, "Point", position.tolist()),
            orientation=geometry(build, "Quaternion", [0.0, 0.0, 0.0, 1.0]),
        )
        return build(
            _MARKER,
            header=header,
            ns=ns,
            id=int(number),
            pose=pose,
            scale=geometry(build, "Vector3", scale),
            lifetime=build("builtin_interfaces/msg/Duration", sec=_LIFETIME_SECONDS),
            **fields,
        )

    def _colour(self, rgb: Iterable[float], alpha: float = 1.0) -> Any:
        return self._build("std_msgs/msg/ColorRGBA", **dict(zip("rgb", rgb)), a=alpha)
