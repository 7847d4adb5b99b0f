"""A video with no calibration: watch the people in it for a moment, and put the floor under them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from actpose.calibration.floor import camera_pose, estimate_camera_pose
from actpose.cameras.camera import Camera
from actpose.formats.recording import Recording
from actpose.pose.rays import Rays
from actpose.settings import Settings

_INTERVAL = 0.25
_SIGHTINGS = 40
_CLOSE_SEARCH_EVERY = 8


def with_floor(recording: Recording, settings: Settings) -> Recording:
    """The same recording, with its one camera placed in a world that has z up."""
    find_pose = _pose_by_keypoints if settings.cues.kind == "keypoints" else _pose_by_foreground
    camera = replace(recording.cameras[0], world_from_camera=find_pose(recording, settings))
    return replace(
        recording, cameras=(camera,), frames=lambda: (replace(one, camera=camera) for one in recording.frames())
    )


def describe_guess(camera: Camera) -> str:
    pitch = np.degrees(np.arcsin(-camera.rotation[2, 2]))
    return (
        f"there is no calibration, so the scale is approximate. Going by the people, the camera is "
        f"{camera.centre[2]:.1f} m above the floor and looks {abs(pitch):.0f} degrees {'down' if pitch >= 0 else 'up'}"
    )


def _pose_by_foreground(recording: Recording, settings: Settings) -> np.ndarray:
    """For the papers' presets, which have no network."""
    from actpose.calibration.foreground_floor import pitch_and_height, upright_people

    if not (people := list(islice(upright_people(recording.frames(), recording.site), _SIGHTINGS))):
        return camera_pose()
    pitch, height = pitch_and_height(np.array(people))
    return camera_pose(pitch, height=height)


def _pose_by_keypoints(recording: Recording, settings: Settings) -> np.ndarray:
    return estimate_camera_pose(_sightings(recording, settings))


def _sightings(recording: Recording, settings: Settings) -> Iterator[Rays]:
    from actpose.cues.keypoints import KeypointCue

    cue, camera = KeypointCue(settings), replace(recording.cameras[0], world_from_camera=camera_pose())
    due, samples = -np.inf, 0
    for frame in recording.frames():
        if frame.stamp >= due:
            closely = samples % _CLOSE_SEARCH_EVERY == 0
            found = cue.search.in_picture(camera, frame.picture, closely) if frame.picture else frame.sightings
            yield from (Rays.of(sighting, camera, frame.stamp) for sighting in found)
            due, samples = frame.stamp + _INTERVAL, samples + 1
