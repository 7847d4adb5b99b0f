"""Labelling whole takes: frame by frame as a live run does, or with hindsight."""

import logging
from collections.abc import Callable, Iterator

import numpy as np

from actpose.actions.decoding import decode
from actpose.actions.poses import visible
from actpose.actions.recogniser import Recogniser
from actpose.actions.segments import SegmentLog
from actpose.actions.stages import Actions3D, action_of
from actpose.actions.ticks import RATE, check_frame_rate, tick_at, unbroken
from actpose.actions.voting import SMOOTH_TRUST, Voter
from actpose.body.joints import HIPS, JOINTS, SHOULDERS
from actpose.errors import InputError
from actpose.records import Actions, Model, Motion, Segment
from actpose.settings import Settings

log = logging.getLogger(__name__)

_HINDSIGHT_STEADINESS = 1.5


def recognize(
    motions: dict[int, Motion],
    model: Model,
    settings: Settings,
    smooth: bool = False,
    on_report: Callable[[Actions], object] = id,
) -> list[Segment]:
    """Everybody's actions, by person and time. Without `smooth`, no label depends on more than the next 0.5 s.

    `on_report` is told each moment's label and confidences.
    """
    recogniser, stage = Recogniser.from_arrays(model.actions_3d), Actions3D(model, settings)
    _check_joints(motions, recogniser)
    check_frame_rate(motions.values())
    segments: list[Segment] = []
    for person, motion in motions.items():
        own = Motion(motion.times, visible(motion.positions, motion.seen))
        record = SegmentLog(segments.append)
        for report in _with_hindsight(person, own, recogniser, settings) if smooth else _live(person, own, stage):
            record.add(report)
            on_report(report)
        record.close()
    return segments


def _check_joints(motions: dict[int, Motion], recogniser: Recogniser) -> None:
    """Limbs can be done without. The trunk cannot, and neither can everything."""
    given = np.any([np.isfinite(motion.positions).any(axis=(0, 2)) for motion in motions.values()], axis=0)
    missing = [joint for joint in recogniser.joints if motions and not given[JOINTS.index(joint)]]
    if len(missing) == len(recogniser.joints) or {JOINTS[index] for index in HIPS + SHOULDERS} & set(missing):
        raise InputError(f"the model needs {', '.join(missing)}: add these joints, or train a model without them")
    if missing:
        log.warning("There is no %s: actions are told from the other joints.", ", ".join(missing))


def _live(person: int, motion: Motion, stage: Actions3D) -> Iterator[Actions]:
    stage.reset()
    for time, pose in zip(motion.times.tolist(), motion.positions):
        yield stage.step_poses(time, {person: pose})


def _with_hindsight(person: int, motion: Motion, recogniser: Recogniser, settings: Settings) -> Iterator[Actions]:
    present = np.flatnonzero(np.isfinite(motion.positions).any(axis=(1, 2)))
    for stretch in unbroken(motion.times[present]):
        times, poses = motion.times[present[stretch]], motion.positions[present[stretch]]
        voter = Voter(recogniser, settings.actions.strangeness, SMOOTH_TRUST)
        voter.add(times, poses)
        first, last = tick_at(times[0]), tick_at(times[-1])
        confidences = voter.confidences(first, last)
        stamps = np.maximum(np.arange(first, last + 1) / RATE, times[0]).tolist()
        for start, end, label in decode(confidences, _HINDSIGHT_STEADINESS * settings.actions.steadiness):
            for row in range(start, end):
                action = action_of(person, recogniser.classes, label, confidences[row], stamps[start])
                yield Actions(stamps[row], (action,))
