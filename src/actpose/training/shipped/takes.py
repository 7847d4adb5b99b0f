"""The takes that the shipped model is trained on."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from actpose.actions.ticks import resample
from actpose.errors import InputError
from actpose.formats.mocap import read_motion_capture
from actpose.records import Motion, Take
from actpose.training.shipped.labelling import FPS, label_clip, segments_of
from actpose.training.shipped.synthesis import Synthesiser

_SETS = ("mhad", "accad", "cmu")
_SLOWER_THAN_ITS_HEADER = "141_"
_PERFORMER = re.compile(r"skl_s\d+|[^_]+")


def recorded_takes(folder: Path) -> dict[str, Take]:
    """A take for each performer, with a person for each clip."""
    takes: dict[str, Take] = defaultdict(lambda: Take({}))
    for name in _SETS:
        if not (paths := sorted((folder / name).glob("*.bvh"))):
            raise InputError(f"{folder / name} holds no BVH files: give the folder that has {', '.join(_SETS)}")
        for path in paths:
            [motion] = read_motion_capture(path).motions.values()
            times = (motion.times - motion.times[0]) * (2 if path.stem.startswith(_SLOWER_THAN_ITS_HEADER) else 1)
            even = np.arange(0, times[-1], 1 / FPS)
            take = takes[f"{name}/{_PERFORMER.findall(path.stem)[0]}"]
            person = len(take.motions)
            take.motions[person] = Motion(even, resample(times, motion.positions, even))
            take.segments.extend(label_clip(path.stem, take.motions[person], person))
    return dict(takes)


def synthetic_take(recorded: list[Take], seed: int = 0) -> Take:
    sources = defaultdict(list)
    for take in recorded:
        for segment in take.segments:
            frames = slice(round(segment.start * FPS), round(segment.end * FPS))
            sources[segment.action].append(take.motions[segment.person].positions[frames])
    made = Take({})
    for person, (poses, shown) in enumerate(Synthesiser(sources, np.random.default_rng(seed)).motions()):
        made.motions[person] = Motion(np.arange(len(poses)) / FPS, np.ascontiguousarray(poses))
        made.segments.extend(segments_of(list(shown.items()), len(poses), person))
    return made
