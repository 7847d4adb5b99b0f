"""A camera's views of the room, as clues to up."""

import numpy as np

from actpose.calibration.ground import Levels
from actpose.calibration.lines import Room, find_room
from actpose.calibration.watching import Watch
from actpose.cameras.lens import Lens

_FARTHEST_ROOM, _FARTHEST_PLANE = np.radians([35, 25])
"""From the expected up. What is further off is some other axis, or a wall."""
_PLANE_TILT = np.radians(0.5)
_ROOM_VOICES = 2


def rooms_of(watch: Watch, lens: Lens, has_lens: bool, ups: list[np.ndarray]) -> dict[int, Room]:
    """By their place in `watch.edges`, for each of which `ups` has the expected up in the optical frame."""
    rooms = enumerate(find_room(ends, lens, has_lens, up) for (_, ends), up in zip(watch.edges, ups))
    return {index: room for index, room in rooms if room}


def room_levels(rooms: dict[int, Room], poses: list[np.ndarray], world_up: np.ndarray) -> Levels:
    """`poses` go with the watch's edges."""
    kept, ups = [], []
    for index, room in rooms.items():
        expected = world_up @ poses[index][:3, :3]
        if room.axis_near(expected) @ expected > np.cos(_FARTHEST_ROOM):
            kept.append(index)
            ups.append(room.axis_near(expected))
    doubts = np.array([rooms[index].doubt for index in kept])
    return Levels.across(np.reshape([poses[index] for index in kept], (-1, 4, 4)), np.array(ups), doubts, _ROOM_VOICES)


def depth_floor(watch: Watch, poses: list[np.ndarray], world_up: np.ndarray) -> tuple[Levels, np.ndarray]:
    """The lowest level plane of each depth image: as a clue to up, and as its distance below the camera."""
    kept, floors = [], []
    for pose, (_, planes) in zip(poses, watch.planes):
        if len(level := planes[planes[:, :3] @ (world_up @ pose[:3, :3]) > np.cos(_FARTHEST_PLANE)]):
            kept.append(pose)
            floors.append(level[level[:, 3].argmax()])
    normals, drops = np.hsplit(np.reshape(floors, (-1, 4)), [3])
    return Levels.across(np.reshape(kept, (-1, 4, 4)), normals, np.full(len(kept), _PLANE_TILT), 2), drops[:, 0]
