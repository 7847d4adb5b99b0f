"""A TF tree, fed with the TransformStamped messages of rclpy or rosbags."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from actpose.errors import InputError
from actpose.formats.names import listed
from actpose.formats.ros.images import stamp_of
from actpose.formats.trajectory import Trajectory

USUAL_WORLDS = ("odom", "world", "map")
"""Best first, since `map` may jump."""

_MOST_FRAMES = 5000
_MOST_POSES = 10_000
_ROUNDING = 1e-6


class NotConnected(InputError):
    """No chain of transforms joins the two frames."""


class NotAtStamp(InputError):
    """The frames are joined, but a moving link has no pose for the stamp."""

    def __init__(self, message: str, may_come: bool) -> None:
        super().__init__(message)
        self.may_come = may_come
        """The stamp is later than the link's last pose, so waiting may help."""


@dataclass(frozen=True, eq=False)
class _Link:
    parent: str
    static: bool
    poses: Trajectory


class TransformTree:
    """Keeps `history` seconds of each moving link, and forgets the stalest frames beyond a few thousand."""

    def __init__(self, history: float = 10.0) -> None:
        self._history = history
        self._links: dict[str, _Link] = {}

    def add(self, transforms: Iterable[Any], static: bool = False) -> None:
        """Takes a TFMessage's `transforms`. As in tf2, one with NaN or with no rotation is ignored."""
        for message in transforms:
            child, parent = plain_frame(message.child_frame_id), plain_frame(message.header.frame_id)
            link = self._links.get(child)
            if static or link is None or link.static or link.parent != parent:
                link = _Link(parent, static, Trajectory())
            place, turn = message.transform.translation, message.transform.rotation
            try:
                link.poses.add(stamp_of(message), (place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w))
            except ValueError:
                continue
            times = link.poses.times
            link.poses.forget_before(max(times[-1] - self._history, times[max(len(times) - _MOST_POSES, 0)]))
            self._links.pop(child, None)
            self._links[child] = link
        while len(self._links) > _MOST_FRAMES:
            del self._links[min(self._links, key=lambda child: self._links[child].static)]

    def clear_moving(self) -> None:
        """For when time goes back, as in a bag that loops."""
        self._links = {child: link for child, link in self._links.items() if link.static}

    def ancestors(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root."""
        chain = [plain_frame(frame)]
        while (link := self._links.get(chain[-1])) and link.parent not in chain:
            chain.append(link.parent)
        return chain

    def is_static(self, world: str, frame: str) -> bool:
        return all(self._links[child].static for side in self._path(world, frame) for child in side)

    def lookup(self, world: str, frame: str, stamp: float, hold: float = 0.0) -> np.ndarray:
        """(4, 4) world from frame. A moving link's first and last poses count for `hold` more seconds."""
        above_world, above_frame = (self._descent(side, stamp, hold) for side in self._path(world, frame))
        return np.linalg.solve(above_world, above_frame)

    def _path(self, world: str, frame: str) -> tuple[list[str], list[str]]:
        """The frames from each of the two up to, and without, the first that they share."""
        first, second = self.ancestors(world), self.ancestors(frame)
        shared = next((name for name in second if name in first), None)
        if shared is None:
            known = f"its tree is {listed(second)}" if len(second) > 1 else "it has no parent"
            raise NotConnected(f"TF does not join frame '{second[0]}' to '{first[0]}' ({known}): publish its pose")
        return first[: first.index(shared)], second[: second.index(shared)]

    def _descent(self, children: list[str], stamp: float, hold: float) -> np.ndarray:
        top_from_bottom = np.eye(4)
        for child in children:
            link = self._links[child]
            pose = link.poses.at(stamp, np.inf if link.static else hold + _ROUNDING)
            if pose is None:
                first, last = link.poses.times[0], link.poses.times[-1]
                raise NotAtStamp(
                    f"TF has '{link.parent}' to '{child}' from {first:.3f} to {last:.3f} s, but the image is stamped "
                    f"{stamp:.3f} s: make both use one clock",
                    may_come=stamp > last,
                )
            top_from_bottom = pose @ top_from_bottom
        return top_from_bottom


def usual_world(frames: list[str]) -> str:
    """The best of these frames to take for the world, whatever its prefix; empty if none has a usual name."""
    return next((name for usual in USUAL_WORLDS for name in frames if name.rpartition("/")[2] == usual), "")


def plain_frame(name: str) -> str:
    """ROS 1 may write `/map` for `map`."""
    return name.lstrip("/")
