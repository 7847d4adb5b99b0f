"""A trial of HumanEva-I or -II (Sigal, Balan and Black 2010), as it is downloaded."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from actpose.errors import InputError
from actpose.formats.calibration import load_calibration
from actpose.formats.mocap import one_action
from actpose.formats.mocap.naming import our_joints
from actpose.formats.mocap.points import read_c3d
from actpose.formats.names import choose, listed
from actpose.formats.reading import blaming, entries, read_text
from actpose.formats.recording.base import Recording
from actpose.formats.recording.folder import open_stream
from actpose.formats.recording.rig import CameraInput, camera_inputs, recording_of
from actpose.formats.space import METRES
from actpose.formats.tables import number
from actpose.records import Frame, Motion, Site, Take
from actpose.settings import Settings
from actpose.settings.recording import RecordingSettings

logger = logging.getLogger(__name__)

_RATE = 60.0
_REPEATED_FRAMES = 5
"""The codec of HumanEva-I's videos repeats the first ones."""
_ACTIONS = ("Walking", "Jog", "ThrowCatch", "Gestures", "Box")
_LAST_FRAMES = {
    "S1": ((590, 1203), (367, 740), (473, 945), (395, 801), (385, 789)),
    "S2": ((438, 876), (398, 795), (550, 1128), (500, 901), (382, 734)),
    "S3": ((448, 939), (401, 842), (493, 1027), (533, 1102), (512, 1021)),
}
"""Of the validation part and of the training part that follows it, in the first trial of each action."""
_LONGEST_MARKER_NAME = 4
"""Longer names are angles and forces."""


@dataclass(frozen=True)
class Trial:
    subject: Path
    name: str
    """Such as `Walking_1`."""

    def open(self, settings: Settings, calibration_path: Path | None, cameras: list[str] | None) -> Recording:
        found = _by_camera(self.subject / "Image_Data", self.name)
        if not found:
            raise InputError(f"{self.subject / self.name} has motion capture but no video: train on it, or convert it")
        rate = settings.recording.fps or _RATE
        streams = {name: open_stream(found[name], rate) for name in choose(self.subject, cameras, list(found))}
        calibration = load_calibration(calibration_path or self.subject / "Calibration_Data", settings)
        first_images = self._clock[0]
        feeds = [
            replace(feed, time_offset=feed.time_offset + (first_images.get(feed.camera.name, 1) - 1) / rate)
            for feed in camera_inputs(streams, calibration, settings.recording)
        ]
        recording = recording_of(feeds, calibration, self._part(settings.recording))
        return replace(recording, site=Site(lambda: self._backgrounds(feeds)))

    def truth(self, settings: RecordingSettings) -> Take | None:
        """Vicon's joint centres at each video frame. A frame in which any marker is missing is NaN."""
        path = self.subject / "Mocap_Data" / f"{self.name}.c3d"
        if not path.exists():
            return None
        capture = read_c3d(path)
        with blaming(path, "fetch the trial again"):
            joints = our_joints(capture.points) * METRES["mm"]
        markers = [own for name, own in capture.points.items() if len(name.rpartition(":")[2]) <= _LONGEST_MARKER_NAME]
        missing = np.isnan(np.array(markers)[..., 0])
        joints[missing[~missing.all(axis=1)].any(axis=0)] = np.nan

        _, first_sample, step = self._clock
        samples = np.arange(first_sample - 1, len(joints) - 1 + 1e-6, step).round(6)
        times, part = np.arange(len(samples)) / (settings.fps or _RATE), self._part(settings)
        inside = (times >= part.start) & (times < (part.end or np.inf))
        samples, times = samples[inside], times[inside]
        before, after = joints[np.floor(samples).astype(int)], joints[np.ceil(samples).astype(int)]
        positions = before + (samples % 1)[:, None, None] * (after - before)
        invalid = np.isnan(positions).any(axis=(1, 2))
        logger.info("%s: %d of %d frames lack a marker and are masked as invalid", path, invalid.sum(), len(times))
        action = self.name.partition("_")[0]
        return one_action(Motion(times, positions), action if action in _ACTIONS else None)

    @cached_property
    def _clock(self) -> tuple[dict[str, int], float, float]:
        """At the first frame that all cameras share: each one's image and the sample, from 1; and samples a frame."""
        files = _by_camera(self.subject / "Sync_Data", self.name)
        if not files:
            return {}, 1.0, 2.0
        if missing := [name for name in _by_camera(self.subject / "Image_Data", self.name) if name not in files]:
            raise InputError(f"{self.subject / 'Sync_Data'} lacks {self.name}_({missing[0]}).ofs: fetch it again")
        images, samples, steps = np.array([_read_offsets(path) for path in files.values()]).T
        sample, step = samples[0], steps.mean()
        images = images + (sample - samples) / steps
        sample, images = sample - step * (images.min() - 1), images - (images.min() - 1)
        if sample < 1:
            sample, images = 1.0, images + (1 - sample) / step
        return dict(zip(files, np.floor(images + 0.5).astype(int).tolist())), float(sample), float(step)

    def _part(self, settings: RecordingSettings) -> RecordingSettings:
        videos = any(path.is_file() for path in _by_camera(self.subject / "Image_Data", self.name).values())
        first, last = _REPEATED_FRAMES if videos else 0, np.inf
        if settings.part != "all":
            action, _, trial = self.name.partition("_")
            subject = self.subject.resolve().name
            if subject not in _LAST_FRAMES or action not in _ACTIONS or trial != "1":
                raise InputError(
                    f"{self.subject / self.name} has no {settings.part} part: only first trials of S1-S3 do"
                )
            validation, training = _LAST_FRAMES[subject][_ACTIONS.index(action)]
            first, last = (validation, training) if settings.part == "train" else (_REPEATED_FRAMES, validation)
        rate = settings.fps or _RATE
        end = min(last / rate, settings.end or np.inf)
        return msgspec.structs.replace(
            settings, start=max(first / rate, settings.start), end=end if end < np.inf else 0
        )

    def _backgrounds(self, feeds: list[CameraInput]) -> Iterator[Frame]:
        for folder in (self.subject / "Background", self.subject.resolve().parent / "Background"):
            for feed in feeds:
                for path in entries(folder):
                    if path.name.removesuffix(".avi").endswith(f"({feed.camera.name})"):
                        yield from CameraInput(feed.camera, open_stream(path, _RATE)).frames()


def find_trial(path: Path) -> Trial | None:
    """From `S1/Walking_1`, from any of a trial's files, or from the folder of a subject who has only one."""
    if (path / "Image_Data").is_dir():
        subject, name = path, ""
    elif (path.parent / "Image_Data").is_dir() and not path.exists():
        subject, name = path.parent, path.name
    elif path.absolute().parent.name in ("Image_Data", "Mocap_Data"):
        subject, name = path.absolute().parent.parent, _trial_name(path)
    elif any(path.glob("S[1-4]/Image_Data")):
        raise InputError(f"{path} is all of HumanEva: name one trial, such as {path / 'S2' / 'Combo_1'}")
    else:
        return None
    filmed = list(dict.fromkeys(map(_trial_name, entries(subject / "Image_Data"))))
    captured = [file.stem for file in entries(subject / "Mocap_Data") if file.suffix == ".c3d"]
    if not name and len(filmed) == 1:
        return Trial(subject, filmed[0])
    if name not in filmed + captured:
        raise InputError(
            f"{path} does not name one trial: write {subject}/TRIAL, for one of {listed(sorted({*filmed, *captured}))}"
        )
    return Trial(subject, name)


def _trial_name(path: Path) -> str:
    return path.stem.partition("_(")[0]


def _by_camera(folder: Path, trial: str) -> dict[str, Path]:
    """Colour cameras come first, and an image folder wins over a video."""
    pattern = re.compile(rf"{re.escape(trial)}_\((\w+)\)(\.avi|\.ofs)?", re.IGNORECASE)
    paths = sorted(entries(folder), key=lambda path: ("(BW" in path.name, path.stem, path.is_dir()))
    return {match[1]: path for path in paths if (match := pattern.fullmatch(path.name))}


def _read_offsets(path: Path) -> list[float]:
    with blaming(path, "it must hold an image's number, its sample's number, and the samples a frame"):
        values = [number(cell) for cell in read_text(path).split()]
        if len(values) != 3 or not (abs(values[0]) + abs(values[1]) < 1e6 and 0.1 < values[2] < 100):
            raise ValueError("these are not the offsets of a camera")
    return values
