"""Where an uncalibrated camera hangs, told from the heads and feet of the foreground."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from actpose.calibration.findings import CameraEstimate, Correction, Estimate
from actpose.calibration.lone_camera import camera_pose, describe
from actpose.cues.components.blobs import blobs, ends_of
from actpose.cues.foreground import Foreground
from actpose.formats.recording import Recording
from actpose.records import Frame, People, Site

_INTERVAL, _SIGHTINGS = 0.25, 40
_BORDER = 0.01
_LEAST_HEIGHT, _SLENDERNESS = 0.15, (2.0, 6.0)
"""As a share of the picture, and over the width."""

_STATURE, _STATURE_SPREAD = 1.75, 0.06
_PITCHES = np.radians(np.arange(-15, 60))
_USUAL_PITCH, _PITCH_SPREAD = np.radians([15, 12])
_VOICES = 6
"""Sightings err alike, so however many there are, they count as no more than this."""


def place_by_foreground(recording: Recording) -> Estimate:
    [camera] = recording.cameras
    people = list(islice(upright_people(recording.frames(), recording.site), _SIGHTINGS))
    pose = camera_pose(*pitch_and_height(np.array(people))) if people else camera_pose()
    own = CameraEstimate(camera, Correction(pose))
    return Estimate({camera.name: own}, summary=describe(own.corrected))


def upright_people(frames: Iterable[Frame], site: Site) -> Iterator[np.ndarray]:
    """For whoever stands wholly in the picture: the angles (2,) by which head and feet lie below the camera's axis."""
    foreground, due = Foreground(site), -np.inf
    for frame in frames:
        if frame.stamp < due:
            continue
        due, lens = frame.stamp + _INTERVAL, frame.camera.lens
        for blob in blobs(foreground.cut_out(frame, People(frame.stamp))):
            width, height = np.ptp(blob, axis=0)
            is_whole = (np.abs(blob / lens.size - 0.5) < 0.5 - _BORDER).all()
            is_slender = _SLENDERNESS[0] * width < height < _SLENDERNESS[1] * width
            rays = lens.rays(ends_of(blob))
            if is_whole and is_slender and height > _LEAST_HEIGHT * lens.size[1] and np.isfinite(rays).all():
                yield np.arctan2(rays[:, 1], rays[:, 2])


def pitch_and_height(angles: np.ndarray) -> tuple[float, float]:
    """Under which the people at these `angles` (n, 2) are all of usual stature, near or far."""
    heads, feet = np.tan(_PITCHES[:, None] + angles.T[:, None])
    heights = np.log(_STATURE * np.maximum(feet, 1e-3) / np.maximum(feet - heads, 1e-3))
    height = np.median(heights, axis=1)
    misfits = np.log1p(((heights - height[:, None]) / _STATURE_SPREAD) ** 2).mean(axis=1) * min(len(angles), _VOICES)
    best = (misfits + ((_PITCHES - _USUAL_PITCH) / _PITCH_SPREAD) ** 2).argmin()
    return float(_PITCHES[best]), float(np.exp(height[best]))
