"""The takes that the shipped model is trained on."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from actpose.actions.ticks import resample
from actpose.actions.tiers import summarise_tiers
from actpose.errors import InputError
from actpose.formats.mocap import read_motion_capture
from actpose.records import GESTURE, NO_GESTURE, POSTURE, Model, Motion, Segment, Take
from actpose.training.shipped.arms import Arms
from actpose.training.shipped.dice import Dice
from actpose.training.shipped.filming import OneCamera
from actpose.training.shipped.labelling import FPS, label_clip, segments_of
from actpose.training.shipped.synthesis import Synthesiser

_SETS = ("mhad", "accad", "cmu")
_SLOWER_THAN_ITS_HEADER = "141_"
_PERFORMER = re.compile(r"skl_s\d+|[^_]+")
_MARGIN = 0.25
"""Seconds beside a gesture that are not labelled, since the arm is on its way."""
_TRACKED_SECONDS = 5.0
"""Of a recorded clip, which mostly repeats itself."""


def recorded_takes(folder: Path) -> dict[str, Take]:
    """A take for each performer, with a person for each clip."""
    takes: dict[str, Take] = defaultdict(_empty_take)
    for name in _SETS:
        if not (paths := sorted((folder / name).glob("*.bvh"))):
            raise InputError(f"{folder / name} holds no BVH files: give the folder that has {', '.join(_SETS)}")
        for path in paths:
            [motion] = read_motion_capture(path).motions.values()
            times = (motion.times - motion.times[0]) * (2 if path.stem.startswith(_SLOWER_THAN_ITS_HEADER) else 1)
            poses = resample(times, motion.positions, np.arange(0, times[-1], 1 / FPS))
            take = takes[f"{name}/{_PERFORMER.findall(path.stem)[0]}"]
            _add_person(take, poses, *label_clip(path.stem, poses, len(take.motions)))
    return dict(takes)


def synthetic_take(recorded: list[Take], seed: int = 0, points_down: bool = False) -> Take:
    sources = defaultdict(list)
    for take in recorded:
        for segment in take.segments:
            frames = slice(round(segment.start * FPS), round(segment.end * FPS))
            sources[segment.action].append(take.motions[segment.person].positions[frames])
    made, dice = _empty_take(), Dice(seed)
    arms = Arms(dice, points_down)
    for person, (poses, labels) in enumerate(Synthesiser(sources, dice).motions()):
        postures = segments_of(labels, person)
        poses, moves = arms.overlaid(poses, postures)
        idle = np.full(len(poses), NO_GESTURE, object)
        for move in moves:
            idle[max(round((move.start - _MARGIN) * FPS), 0) : round((move.end + _MARGIN) * FPS)] = ""
        _add_person(made, poses, postures, moves + segments_of(idle, person))
    return made


def as_one_camera_tracks(takes: list[Take], manifolds: Model, seed: int = 0) -> list[Take]:
    """The same takes and labels, with the joints that the tracker gives."""
    camera, tracked = OneCamera(manifolds, Dice(seed)), []
    for take in takes:
        labelled = {segment.person for segment in take.segments}
        frames = None if take is takes[-1] else round(_TRACKED_SECONDS * FPS)
        found = {person: camera.track(take.motions[person].positions[:frames]) for person in sorted(labelled)}
        motions = {person: motion for person, motion in found.items() if motion}
        tiers = {tier: [segment for segment in own if segment.person in motions] for tier, own in take.tiers.items()}
        tracked.append(Take(motions, summarise_tiers(tiers), tiers))
    return tracked


def _empty_take() -> Take:
    return Take({}, [], {POSTURE: [], GESTURE: []})


def _add_person(take: Take, poses: np.ndarray, postures: list[Segment], gestures: list[Segment]) -> None:
    take.motions[len(take.motions)] = Motion(np.arange(len(poses)) / FPS, np.ascontiguousarray(poses))
    take.tiers[POSTURE].extend(postures)
    take.tiers[GESTURE].extend(gestures)
    take.segments.extend(summarise_tiers({POSTURE: postures, GESTURE: gestures}))
