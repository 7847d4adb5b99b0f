"""Recordings: videos, image folders, OpenPose files, bags and data sets, behind one interface."""

from pathlib import Path

from actpose.errors import InputError
from actpose.formats.recording.base import Recording
from actpose.formats.recording.folder import open_folder, open_lone_video
from actpose.settings import Settings

__all__ = ["Recording", "open_recording"]


def open_recording(
    path: Path, settings: Settings, calibration: Path | None = None, cameras: list[str] | None = None
) -> Recording:
    """`calibration` replaces the recording's own. `cameras` chooses some by name."""
    if not path.exists():
        raise InputError(f"{path} does not exist: name a video, a bag or a folder of videos")
    return (open_folder if path.is_dir() else open_lone_video)(path, settings, calibration, cameras)
