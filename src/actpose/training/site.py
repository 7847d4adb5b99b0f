"""Learning how actions look to the cameras of one site, from its recordings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from actpose.actions.cuboids import SiteForests, stands_at
from actpose.actions.model import summary_classes, tiers_from_arrays
from actpose.actions.segments import by_person
from actpose.actions.takes import recognize
from actpose.actions.ticks import RATE, next_samples, tick_at, unbroken
from actpose.cues.appearance import Appearance
from actpose.cues.foreground import Foreground
from actpose.errors import InputError
from actpose.formats.frame_sets import synchronize
from actpose.formats.labels import with_one_spelling
from actpose.formats.recording import Recording
from actpose.pipeline import Pipeline
from actpose.pose.smoothing import smoothed_motions
from actpose.records import Model, Motion, People, Segment, Skeleton, Take
from actpose.settings import Settings
from actpose.training.cuboids import Clip, grow_cuboid_forests

_NEAREST_POSE = 0.2
"""Seconds. Without a pose as near to a frame as this, a person is not there."""


class Footage:
    """Recordings of one site, by their paths. They must agree on where each camera stands."""

    def __init__(self, recordings: dict[Path, Recording]) -> None:
        self._recordings = recordings
        self.places: dict[str, np.ndarray] = {}
        for path, recording in recordings.items():
            if recording.moving or not recording.calibrated:
                raise InputError(f"{path}: appearance is learned for fixed, calibrated cameras: use the default preset")
            for camera in recording.cameras:
                if not stands_at(camera, self.places.setdefault(camera.name, camera.world_from_camera)):
                    raise InputError(f"{path} has camera {camera.name} in another place: train a model for each site")

    def teach(
        self, model: Model, takes: dict[Path, Take], settings: Settings, progress: Callable[[], object] = int
    ) -> tuple[Model, dict[str, float]]:
        """The model with appearance forests for its classes, and the seconds of each class that a camera saw.

        The model labels a recording that has no take. `progress` is called for each recording, and once more.
        """
        classes = summary_classes(tiers_from_arrays(model.actions_3d))
        flat = next(iter(tiers_from_arrays(model.actions_2d).values()))
        two_sided = all(recogniser.two_sided for recogniser in filter(None, (flat.base, flat.taught)))
        clips: dict[str, list[Clip]] = {camera: [] for camera in self.places}
        for path, recording in self._recordings.items():
            take = takes.get(path) or _self_labelled(recording, model, settings)
            take = replace(take, segments=with_one_spelling(take.segments, classes))
            for camera, clip in _clips(recording, take):
                if clip.action in classes:
                    clips[camera].append(clip)
            progress()
        if blind := [camera for camera, own in clips.items() if not own]:
            raise InputError(f"camera {blind[0]} saw nobody act: record somebody in its view, or omit it by --cameras")
        rng = np.random.default_rng(settings.training.seed)
        forests = grow_cuboid_forests(clips, classes, two_sided, rng)
        progress()
        shown = Counter(clip.action for own in clips.values() for clip in own for _ in range(clip.first, clip.end))
        seconds = {action: ticks / RATE / len(clips) for action, ticks in sorted(shown.items())}
        return replace(model, appearance=SiteForests(classes, forests, self.places).to_arrays()), seconds


def _self_labelled(recording: Recording, model: Model, settings: Settings) -> Take:
    """The poses that we track, and the actions that the 3D recogniser finds in them with hindsight."""
    pipeline = Pipeline(replace(model, appearance={}), settings, recording.site)
    sets = synchronize(recording.frames(), [camera.name for camera in recording.cameras], settings)
    motions = smoothed_motions(pipeline.step(frames).people for frames in sets)
    return Take(motions, recognize(motions, model, settings, smooth=True) if motions else [])


def _clips(recording: Recording, take: Take) -> Iterator[tuple[str, Clip]]:
    """Each with the name of its camera."""
    segments = by_person(take.segments)
    for (camera, person), (times, layers) in _layers_of(recording, take).items():
        for stretch in unbroken(np.array(times)):
            for clip in clips_of(np.array(times[stretch]), np.array(layers[stretch]), segments.get(person, [])):
                yield camera, clip


def clips_of(times: np.ndarray, layers: np.ndarray, segments: Sequence[Segment]) -> list[Clip]:
    """The labelled parts of one unbroken run of layers."""
    ticks = np.arange(tick_at(times[0]), tick_at(times[-1]) + 1)
    layers = layers[next_samples(times, ticks)]
    spans = ((segment.action, (ticks / RATE).searchsorted([segment.start, segment.end])) for segment in segments)
    return [Clip(action, layers, first, end) for action, (first, end) in spans if first < end]


def _layers_of(recording: Recording, take: Take) -> dict[tuple[str, int], tuple[list[float], list[np.ndarray]]]:
    """Times and layers by camera and person. The take's poses say whose silhouette is where."""
    foreground, appearance = Foreground(recording.site), Appearance()
    found: dict[tuple[str, int], tuple[list[float], list[np.ndarray]]] = defaultdict(lambda: ([], []))
    for frame in recording.frames():
        poses = {person: _pose_at(motion, frame.stamp) for person, motion in take.motions.items()}
        people = People(frame.stamp, tuple(_standing(person, pose) for person, pose in poses.items() if len(pose)))
        for layer in appearance.layers(frame, foreground.cut_out(frame, people), people):
            assert layer.person is not None
            times, layers = found[frame.camera.name, layer.person]
            times.append(frame.stamp)
            layers.append(layer.values)
    return found


def _pose_at(motion: Motion, stamp: float) -> np.ndarray:
    """The joints that are known at that time, if any."""
    row = min(int(motion.times.searchsorted(stamp)), len(motion.times) - 1)
    pose = motion.positions[row]
    return pose[np.isfinite(pose).all(axis=1) & (abs(motion.times[row] - stamp) <= _NEAREST_POSE)]


def _standing(person: int, pose: np.ndarray) -> Skeleton:
    """Stage 1 reads only the positions."""
    unread = np.empty(0)
    return Skeleton(person, pose, unread, unread, unread, unread)
