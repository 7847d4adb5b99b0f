"""Labelling whole takes: frame by frame as a live run does, or with hindsight."""

import logging
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from actpose.actions.poses import visible
from actpose.actions.rays import rays_of
from actpose.actions.recogniser import Recogniser
from actpose.actions.segments import SegmentLog
from actpose.actions.stages import Actions3D, action_of
from actpose.actions.ticks import RATE, check_frame_rate, tick_at, unbroken
from actpose.actions.tiers import OneLabelTiers
from actpose.actions.viterbi import decode
from actpose.actions.voting import SMOOTH_TRUST, Voter
from actpose.body.joints import HIPS, JOINTS, SHOULDERS
from actpose.errors import InputError
from actpose.records import GESTURE, Actions, Model, Motion, RayTrace, Segment
from actpose.settings import Settings

log = logging.getLogger(__name__)

_HINDSIGHT_STEADINESS = 1.5


_SAME_TIME = 0.002


def recognize(
    motions: dict[int, Motion],
    model: Model,
    settings: Settings,
    smooth: bool = False,
    on_report: Callable[[Actions], object] = id,
) -> list[Segment]:
    """The summary of everybody's actions, by person and time."""
    segments: list[Segment] = []
    record = SegmentLog(segments.append)
    for report in reports(motions, model, settings, smooth):
        record.add(report)
        on_report(report)
    record.close()
    return segments


def reports(
    motions: dict[int, Motion],
    model: Model,
    settings: Settings,
    smooth: bool = False,
    faces: Mapping[int, RayTrace] | None = None,
) -> Iterator[Actions]:
    """A report for each frame, one person after another. Without `smooth`, they are those of a live run."""
    recogniser, stage = Recogniser.from_arrays(model.actions_3d), Actions3D(model, settings)
    _check_joints(motions, recogniser)
    check_frame_rate(motions.values())
    for person, motion in motions.items():
        own = _faces_at(motion.times, faces.get(person) if faces else None)
        yield from (
            _with_hindsight(person, motion, own, recogniser, settings) if smooth else _live(person, motion, own, stage)
        )


def _check_joints(motions: dict[int, Motion], recogniser: Recogniser) -> None:
    """Limbs can be done without. The trunk cannot, and neither can everything."""
    given = np.any([np.isfinite(motion.positions).any(axis=(0, 2)) for motion in motions.values()], axis=0)
    missing = [joint for joint in recogniser.joints if motions and not given[JOINTS.index(joint)]]
    if len(missing) == len(recogniser.joints) or {JOINTS[index] for index in HIPS + SHOULDERS} & set(missing):
        raise InputError(f"the model needs {', '.join(missing)}: add these joints, or train a model without them")
    if missing:
        log.warning("There is no %s: actions are told from the other joints.", ", ".join(missing))


def _faces_at(times: np.ndarray, face: RayTrace | None) -> list[np.ndarray | None]:
    if face is None:
        return [None] * len(times)
    return [None if np.isnan(row[0]) else row for row in face.directions_at(times, _SAME_TIME)]


def _live(person: int, motion: Motion, faces: list, stage: Actions3D) -> Iterator[Actions]:
    stage.reset()
    for row, (time, face) in enumerate(zip(motion.times.tolist(), faces)):
        seen = None if motion.seen is None else motion.seen[row]
        yield stage.step_pose(time, person, motion.positions[row], seen, face)


def _with_hindsight(
    person: int, motion: Motion, faces: list, recogniser: Recogniser, settings: Settings
) -> Iterator[Actions]:
    poses = visible(motion.positions, motion.seen)
    present = np.flatnonzero(np.isfinite(poses).any(axis=(1, 2)))
    for stretch in unbroken(motion.times[present]):
        rows = present[stretch]
        times = motion.times[rows]
        voter, tiers = Voter(recogniser, settings.actions.strangeness, SMOOTH_TRUST), OneLabelTiers()
        voter.add(times, poses[rows])
        first, last = tick_at(times[0]), tick_at(times[-1])
        confidences = voter.confidences(first, last)
        actions = [
            action_of(person, recogniser.classes, label, confidences[tick], max((first + start) / RATE, times[0]))
            for start, end, label in decode(confidences, _HINDSIGHT_STEADINESS * settings.actions.steadiness)
            for tick in range(start, end)
        ]
        for row, time in zip(rows, times.tolist()):
            action = actions[tick_at(time) - first]
            labels = tiers.split(action)
            rays = rays_of(person, motion.positions[row], faces[row], labels[GESTURE])
            yield Actions(time, (action,), {tier: (own,) for tier, own in labels.items()}, tuple(rays))
