"""Motion capture as takes: our joints, in metres, with z up and the floor at z = 0."""

import logging
from pathlib import Path

import numpy as np

from actpose.body.joints import ANKLES, HIPS, KNEES, NECK
from actpose.errors import InputError
from actpose.formats.mocap.acclaim import read_amc
from actpose.formats.mocap.bvh import read_bvh
from actpose.formats.mocap.hierarchy import Capture
from actpose.formats.mocap.naming import our_joints
from actpose.formats.mocap.points import read_c3d, read_trc
from actpose.formats.reading import blaming
from actpose.formats.space import METRES, Z_UP_FROM
from actpose.records import Motion, Segment, Take
from actpose.settings.recording import RecordingSettings

logger = logging.getLogger(__name__)

READERS = {".bvh": read_bvh, ".amc": read_amc, ".c3d": read_c3d, ".trc": read_trc}

_UNITS = (*METRES.values(), 0.0254 / 0.45)
"""The last is that of the CMU database."""
_USUAL_LEG = 0.82
_LEGS = (0.55, 1.15)
_RESTING_ANKLE = 0.08
_RESTING_ANKLES = (0.02, 0.16)


def read_motion_capture(path: Path, settings: RecordingSettings | None = None, action: str | None = None) -> Take:
    """One person's take, all labelled as `action`. The unit, up axis and floor are found from the body, unless set."""
    settings = settings or RecordingSettings()
    if path.suffix.lower() not in READERS:
        raise InputError(f"{path} holds no motion: those end in {', '.join(READERS)}")
    with blaming(path, "mend the file, or export it again"), np.errstate(all="ignore"):
        capture = READERS[path.suffix.lower()](path)
        positions = our_joints(capture.points, settings.markers)
        whole = np.isfinite(positions).all(axis=(1, 2))
        if not whole.any():
            raise ValueError("no frame has every joint")
        positions *= METRES.get(settings.unit) or _metres(path, capture, positions[whole])
    positions = positions @ Z_UP_FROM[_up(capture, positions[whole]) if settings.up == "auto" else settings.up].T
    if settings.up == "auto":
        positions[..., 2] -= _floor(positions[whole])
    times = np.arange(len(positions)) / settings.fps if settings.fps else capture.times
    return one_action(Motion(times, positions), action)


def one_action(motion: Motion, action: str | None) -> Take:
    """The label lasts until the frame after the last."""
    times = motion.times
    return Take(
        {0: motion}, [Segment(0, times[0], 2 * times[-1] - times[-2], action)] if action and len(times) > 1 else []
    )


def _metres(path: Path, capture: Capture, positions: np.ndarray) -> float:
    bones = np.diff(positions[:, [HIPS, KNEES, ANKLES]], axis=1)
    leg = float(np.median(np.linalg.norm(bones, axis=-1).sum(axis=1)))
    if leg < 1e-6:
        raise ValueError("the legs have no length")
    if capture.metres and 0.1 < leg * capture.metres < 2:
        return capture.metres
    unit = min(_UNITS, key=lambda unit: abs(np.log(leg * unit / _USUAL_LEG)))
    if _LEGS[0] < leg * unit < _LEGS[1]:
        return unit
    logger.warning("%s: no usual unit fits, so the body is scaled to a usual size. recording.unit sets one", path)
    return _USUAL_LEG / leg


def _up(capture: Capture, positions: np.ndarray) -> str:
    """The format's usual axis, unless the person stands along another one, on a floor that is at least as likely."""
    body = positions[:, NECK] - positions[:, ANKLES].mean(axis=1)
    along = (body / np.maximum(np.linalg.norm(body, axis=1, keepdims=True), 1e-9)).mean(axis=0)
    other = max(Z_UP_FROM, key=lambda up: along @ Z_UP_FROM[up][2])
    on_floor = {up: -0.1 < np.median((positions @ Z_UP_FROM[up][2]).min(axis=1)) < 0.25 for up in (other, capture.up)}
    return other if along @ Z_UP_FROM[other][2] > 0.7 and on_floor[other] >= on_floor[capture.up] else capture.up


def _floor(positions: np.ndarray) -> float:
    """0 where the file's own floor is believable, so that a result can be read back unchanged."""
    ankle = float(np.percentile(positions[:, ANKLES, 2].min(axis=1), 10))
    lowest = float(np.percentile(positions[..., 2].min(axis=1), 10))
    return 0.0 if _RESTING_ANKLES[0] < ankle < _RESTING_ANKLES[1] or 0 < lowest < 0.1 else lowest - _RESTING_ANKLE
