"""Labelled motion at the recogniser's rate: what training draws from, and what a model keeps of it."""

import math
import zlib
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from actpose.actions.ground import follow_ground, unknown_ground
from actpose.actions.poses import visible
from actpose.actions.segments import by_person
from actpose.actions.ticks import RATE, check_frame_rate, resample, tick_at, unbroken
from actpose.body.joints import JOINTS
from actpose.errors import InputError
from actpose.records import Motion, Segment, Take

LEAD_IN = 45
"""Ticks kept before an action, for its windows to look back on."""
LEAD_OUT = 8
_STORED_STEP = 0.004
_HIDDEN = 1 << 30


@dataclass(frozen=True, eq=False)
class Example:
    """One labelled action, with what came just before and after it."""

    action: str
    poses: np.ndarray
    """(ticks, 15, 3); NaN where hidden."""
    first: int
    end: int
    """The action covers `poses[first:end]`."""
    side: str = ""
    weight: float = 1.0

    @property
    def chance(self) -> float:
        """How often it is drawn beside the others of its class. A long one more often, but not in proportion."""
        return self.weight * math.sqrt((self.end - self.first) / RATE + 1)


def examples_of(take: Take) -> dict[int, list[Example]]:
    """Those of the take's segments, by person. Time without a label teaches nothing: it may hold any action."""
    check_frame_rate(take.motions.values())
    examples: dict[int, list[Example]] = defaultdict(list)
    for person, own in by_person(take.segments).items():
        motion = take.motions[person]
        poses = visible(motion.positions, motion.seen)
        for stretch in unbroken(motion.times):
            piece = Motion(motion.times[stretch], poses[stretch])
            grounds = follow_ground(piece.positions, unknown_ground())
            found = (_example(piece, grounds, segment) for segment in own)
            examples[person] += [example for example in found if example is not None]
    return {person: own for person, own in examples.items() if own}


def _example(motion: Motion, grounds: np.ndarray, segment: Segment) -> Example | None:
    """It is moved to the origin, and starts on ground at z = 0."""
    arrival, departure = tick_at(motion.times[0]), tick_at(motion.times[-1]) + 1
    first = max(round(segment.start * RATE), arrival)
    end = min(max(round(segment.end * RATE), round(segment.start * RATE) + 1), departure)
    if end <= first:
        return None
    ticks = np.arange(max(first - LEAD_IN, arrival), min(end + LEAD_OUT, departure))
    poses = resample(motion.times, motion.positions, ticks / RATE)
    if not np.isfinite(poses).any():
        return None
    poses[..., :2] -= np.nanmean(poses[..., :2], axis=(0, 1))
    poses[..., 2] -= np.interp(ticks[0] / RATE, motion.times, grounds)
    return Example(segment.action, poses, first - int(ticks[0]), end - int(ticks[0]), segment.side)


def pack(examples: list[Example]) -> dict[str, np.ndarray]:
    """Small steps from tick to tick compress well. They stay compressed until a model is extended."""
    poses = np.concatenate([example.poses for example in examples])
    levels = np.nan_to_num(np.rint(poses / _STORED_STEP), nan=_HIDDEN).astype("<i4").reshape(len(poses), -1)
    steps = np.diff(levels, axis=0, prepend=levels[:1] * 0).T.copy()
    planes = ((steps << 1) ^ (steps >> 31)).astype("<i4").view(np.uint8).reshape(-1, 4).T
    return {
        "actions": np.array([example.action for example in examples]),
        "sides": np.array([example.side for example in examples]),
        "ticks": np.array([(len(example.poses), example.first, example.end) for example in examples], np.int32),
        "poses": np.frombuffer(zlib.compress(planes.tobytes()), np.uint8),
    }


def unpack(arrays: dict[str, np.ndarray]) -> list[Example]:
    try:
        lengths = arrays["ticks"][:, 0]
        size = int(lengths.sum()) * len(JOINTS) * 3 * 4
        planes = np.frombuffer(zlib.decompressobj().decompress(arrays["poses"].tobytes(), size), np.uint8)
        folded = planes.reshape(4, -1).T.copy().view("<u4").reshape(len(JOINTS) * 3, lengths.sum())
    except (KeyError, IndexError, ValueError, zlib.error) as error:
        raise InputError("the model to extend holds no examples: train from all the takes instead") from error
    steps = (folded >> 1).astype(np.int32) ^ -(folded & 1).astype(np.int32)
    levels = steps.cumsum(axis=1, dtype=np.int32).T.reshape(-1, len(JOINTS), 3)
    poses = np.split(np.ascontiguousarray(np.where(levels == _HIDDEN, np.nan, levels * _STORED_STEP)), lengths.cumsum())
    sides = arrays["sides"].tolist() if "sides" in arrays else [""] * len(lengths)
    rows = zip(arrays["actions"].tolist(), poses, arrays["ticks"].tolist(), sides)
    return [Example(action, own, first, end, side) for action, own, (_, first, end), side in rows]
