"""Labelling whole takes: frame by frame as a live run does, or with hindsight."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from actpose.actions.labels import with_hindsight
from actpose.actions.polls import Poll
from actpose.actions.segments import SegmentLog
from actpose.actions.stages import Actions3D, Body, gather
from actpose.actions.ticks import check_frame_rate, unbroken
from actpose.actions.tiers import Summary
from actpose.actions.voting import SMOOTH_TRUST
from actpose.body.joints import HIPS, JOINTS, SHOULDERS
from actpose.errors import InputError
from actpose.records import GESTURE, NO_GESTURE, Actions, Model, Motion, RayTrace, Segment, Take
from actpose.settings import Settings

log = logging.getLogger(__name__)

_SAME_TIME = 0.002


def recognize(motions: dict[int, Motion], model: Model, settings: Settings, smooth: bool = False) -> list[Segment]:
    """The summary of everybody's actions, by person and time."""
    return labelled(motions, model, settings, smooth).segments


def labelled(motions: dict[int, Motion], model: Model, settings: Settings, smooth: bool = False) -> Take:
    """A take with the model's labels in every tier."""
    summary: list[Segment] = []
    tiers: dict[str, list[Segment]] = defaultdict(list)
    summary_log, tier_logs = SegmentLog(summary.append), {}
    for report in reports(motions, model, settings, smooth):
        summary_log.add(report)
        for tier, actions in report.tiers.items():
            if tier not in tier_logs:
                tier_logs[tier] = SegmentLog(tiers[tier].append)
            tier_logs[tier].add(Actions(report.stamp, actions))
    for own in (summary_log, *tier_logs.values()):
        own.close()
    if GESTURE in tiers:
        tiers[GESTURE] = [segment for segment in tiers[GESTURE] if segment.action != NO_GESTURE]
    return Take(motions, summary, dict(tiers))


def reports(
    motions: dict[int, Motion],
    model: Model,
    settings: Settings,
    smooth: bool = False,
    faces: Mapping[int, RayTrace] | None = None,
) -> Iterator[Actions]:
    """A report for each frame, one person after another. Without `smooth`, they are those of a live run."""
    stage = Actions3D(model, settings)
    _check_joints(motions, {joint for tier in stage.tiers.values() for joint in tier.base.joints})
    check_frame_rate(motions.values())
    for person, motion in motions.items():
        bodies = _bodies(person, motion, faces.get(person) if faces else None)
        if smooth:
            yield from _with_hindsight(motion, bodies, stage, settings)
        else:
            stage.reset()
            yield from (stage.step_bodies(time, [body]) for time, body in zip(motion.times.tolist(), bodies))


def _check_joints(motions: dict[int, Motion], used: set[str]) -> None:
    """Limbs can be done without. The trunk cannot, and neither can everything."""
    given = np.any([np.isfinite(motion.positions).any(axis=(0, 2)) for motion in motions.values()], axis=0)
    missing = [joint for index, joint in enumerate(JOINTS) if motions and joint in used and not given[index]]
    if len(missing) == len(used) or {JOINTS[index] for index in HIPS + SHOULDERS} & set(missing):
        raise InputError(f"the model needs {', '.join(missing)}: add these joints, or train a model without them")
    if missing:
        log.warning("There is no %s: actions are told from the other joints.", ", ".join(missing))


def _bodies(person: int, motion: Motion, face: RayTrace | None) -> list[Body]:
    nothing = [None] * len(motion.times)
    directions = face.directions_at(motion.times, _SAME_TIME) if face else ()
    faces = [None if np.isnan(direction[0]) else direction for direction in directions] or nothing
    seen = nothing if motion.seen is None else motion.seen
    return [Body(person, *frame) for frame in zip(motion.positions, seen, faces)]


def _with_hindsight(motion: Motion, bodies: list[Body], stage: Actions3D, settings: Settings) -> Iterator[Actions]:
    polls = {
        name: Poll.on_poses(tier, settings.actions.strangeness, SMOOTH_TRUST) for name, tier in stage.tiers.items()
    }
    poses = stage.evidence(motion.positions, motion.seen)
    present = np.flatnonzero(np.isfinite(poses).any(axis=(1, 2)))
    for stretch in unbroken(motion.times[present]):
        rows, summary, person = present[stretch], Summary(), bodies[0].person
        times = motion.times[rows]
        labels = [
            with_hindsight(person, times, poses[rows], poll, settings.actions.steadiness) for poll in polls.values()
        ]
        for row, time, *actions in zip(rows, times.tolist(), *labels):
            yield gather(time, [bodies[row]], {person: summary.of(dict(zip(polls, actions)))})
