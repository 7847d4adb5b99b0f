"""A stored take together with the pictures that it was made from."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from actpose.errors import InputError
from actpose.formats.frame_sets import synchronize
from actpose.formats.read_ahead import read_ahead
from actpose.formats.recording import bag_parts, open_recording
from actpose.formats.recording.folder import find_cameras
from actpose.formats.recording.video import VIDEO_SUFFIXES
from actpose.formats.run import RUN_FILE, read_origin, stored_run
from actpose.formats.views import TakeCameras, as_written
from actpose.records import FrameSet
from actpose.settings import Settings

_READING_SETTINGS = ("recording", "cameras", "ros")


def recording_path(folder: Path) -> Path | None:
    """Where the take's recording was."""
    stored = read_origin(folder).recording
    return folder / stored if stored else None


def first_video(folder: Path) -> Path | None:
    """That of the take's first camera, if it is a video and still there."""
    path = recording_path(folder)
    if path and path.is_dir():
        found = find_cameras(path) if not bag_parts(path) else {}
        path = next((found[name] for name in read_origin(folder).cameras if name in found), None)
    return path if path and path.is_file() and path.suffix.lower() in VIDEO_SUFFIXES else None


class Replay:
    """The frames of `path`, read and grouped as the tracker did, with the cameras as it had them."""

    def __init__(self, folder: Path, path: Path, cameras: TakeCameras) -> None:
        self._cameras, self._settings = cameras, _stored_settings(folder)
        settings = as_written(self._settings) if cameras.path else self._settings
        chosen = stored_run(folder).get("options", {}).get("cameras", "").split(",")
        names = chosen if any(chosen) else read_origin(folder).cameras
        self.recording = open_recording(path, settings, cameras.path, names or None)
        if not (cameras.first or self.recording.calibrated):
            raise InputError(f"neither {folder} nor {path} tells where the cameras were: track the recording again")

    def frame_sets(self) -> Iterator[FrameSet]:
        names = [camera.name for camera in self.recording.cameras]
        for own in synchronize(read_ahead(self.recording.frames()), names, self._settings):
            frames = [
                replace(frame, camera=self._cameras.at(frame.camera.name, own.stamp))
                if frame.camera.name in self._cameras.first
                else frame
                for frame in own.frames
            ]
            yield FrameSet(own.stamp, tuple(frames))


def _stored_settings(folder: Path) -> Settings:
    stored = stored_run(folder).get("settings", {})
    try:
        settings = msgspec.convert({key: stored[key] for key in _READING_SETTINGS if key in stored}, Settings)
    except (msgspec.ValidationError, TypeError) as error:
        raise InputError(f"{folder / RUN_FILE}: {error}; mend the file, or track the recording again") from error
    return msgspec.structs.replace(settings, recording=msgspec.structs.replace(settings.recording, depth=False))
