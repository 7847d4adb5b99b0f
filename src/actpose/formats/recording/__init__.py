"""Recordings: videos, image folders, OpenPose files, bags and data sets, behind one interface."""

import re
from dataclasses import replace
from pathlib import Path

import msgspec

from actpose.errors import InputError
from actpose.formats.calibration import find_calibration, load_calibration
from actpose.formats.reading import entries
from actpose.formats.recording import humaneva, tum_kitchen
from actpose.formats.recording.addresses import is_live, without_secrets
from actpose.formats.recording.base import Recording
from actpose.formats.recording.depth import with_depth
from actpose.formats.recording.folder import open_folder, open_lone_video
from actpose.formats.recording.live import LiveRig
from actpose.formats.recording.site import open_site
from actpose.formats.takes import read_take
from actpose.records import Take
from actpose.settings import Settings

__all__ = ["Recording", "bag_parts", "open_recording", "open_site", "read_truth"]

_BAG_FILE = re.compile(r".+\.(bag|mcap|db3)(\.zstd|\.active)?")


def open_recording(
    path: Path | str, settings: Settings, calibration: Path | None = None, cameras: list[str] | None = None
) -> Recording:
    """`calibration` replaces the recording's own. `cameras` chooses some by name.

    A `str` may also be a webcam's number or device, or a stream's URL.
    """
    if is_live(path):
        if isinstance(path, Path):
            raise InputError(f"{without_secrets(path)} is no file: keep its video with `actpose track --record`")
        return LiveRig([path], settings, calibration, cameras).recording
    path = Path(path)
    if trial := humaneva.find_trial(path):
        recording = trial.open(settings, calibration, cameras)
    else:
        recording = _open(path, settings, calibration, cameras)
        recording = replace(recording, site=open_site(path, recording.cameras))
    return replace(recording, truth=lambda: read_truth(path, settings))


def read_truth(path: Path, settings: Settings) -> Take | None:
    """A recording's true poses and actions, if it has any. Needs neither its videos nor a calibration."""
    if trial := humaneva.find_trial(path):
        return trial.truth(settings.recording)
    if (path / "truth").is_dir():
        return read_take(path / "truth")
    return tum_kitchen.read_episode(path, settings.recording) if tum_kitchen.is_episode(path) else None


def bag_parts(path: Path) -> list[Path]:
    """If the path is a bag, each file that it is split into."""
    folder = path.parent if path.name == "metadata.yaml" else path
    files = entries(folder) if folder.is_dir() else [path]
    parts = [file for file in files if _BAG_FILE.fullmatch(file.name)]
    # A power cut may come while the recorder compresses a file.
    parts = [part for part in parts if part.suffix != ".zstd" or part.with_suffix("") not in parts]
    if not (folder / "metadata.yaml").is_file():
        return parts
    # It only tells the bag's own files from others that were put beside them.
    metadata = (folder / "metadata.yaml").read_text(errors="replace")
    named = {_series(part) for part in parts if part.name in metadata}
    return [part for part in parts if _series(part) in named] or parts


def _series(part: Path) -> str:
    return re.sub(r"_\d+(?=\.\w+$)", "_", part.name.removesuffix(".zstd"))


def _open(path: Path, settings: Settings, calibration: Path | None, cameras: list[str] | None) -> Recording:
    if not path.exists():
        raise InputError(f"{path} does not exist: name a video, a bag or a folder of videos")
    if parts := bag_parts(path):
        from actpose.formats.recording.bag import open_bag  # `rosbags` is slow to import.

        calibration = calibration or find_calibration(path)
        return open_bag(
            path, parts, settings, load_calibration(calibration, settings) if calibration else None, cameras
        )
    if tum_kitchen.is_episode(path) and not settings.recording.fps:
        timed = msgspec.structs.replace(settings.recording, fps=tum_kitchen.RATE)
        settings = msgspec.structs.replace(settings, recording=timed)
    recording = (open_folder if path.is_dir() else open_lone_video)(path, settings, calibration, cameras)
    return with_depth(recording, settings.recording)
