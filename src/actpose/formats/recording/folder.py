"""A folder with a video, or a folder of frames, for each camera. Also a lone video."""

import logging
import re
from pathlib import Path

from actpose.errors import InputError
from actpose.formats.calibration import Calibration, find_calibration, load_calibration
from actpose.formats.names import choose, listed
from actpose.formats.reading import entries
from actpose.formats.recording.base import Recording
from actpose.formats.recording.rig import camera_inputs, recording_of
from actpose.formats.recording.sequences import IMAGE_SUFFIXES, frame_files, open_sequences, sequence
from actpose.formats.recording.streams import Stream, is_depth
from actpose.formats.recording.video import VIDEO_SUFFIXES, open_video
from actpose.formats.trajectory import Trajectory, read_trajectory
from actpose.settings import Settings

logger = logging.getLogger(__name__)

_NOT_CAMERAS = frozenset(("background", "calibration", "scene", "truth", "reference", "preview.mp4"))
_CAMERA_FOLDERS = ("videos", "synchronized_videos", "hdVideos", "images", "pose")
"""Where Pose2Sim, EasyMocap, FreeMoCap and Panoptic keep their cameras."""


def open_folder(
    folder: Path, settings: Settings, calibration_path: Path | None, cameras: list[str] | None
) -> Recording:
    found = find_cameras(folder)
    chosen = {name: found[name] for name in choose(folder, cameras, list(found))}
    calibration_path = calibration_path or find_calibration(folder, list(found))
    calibration = load_calibration(calibration_path, settings) if calibration_path else None
    if calibration and not cameras:
        _mention_missing(folder, calibration, list(chosen))
    rate = settings.recording.fps or None
    folders = [path for path in chosen.values() if path.is_dir()]
    sequence_rate = rate or (calibration.fps if calibration else None)
    sequences = dict(zip(folders, open_sequences(folders, sequence_rate, settings.keypoints.layout)))
    streams = {name: sequences.get(path) or open_video(path, rate) for name, path in chosen.items()}
    inputs = camera_inputs(streams, calibration, settings.recording, _trajectories(folder, list(found)))
    return recording_of(inputs, calibration, settings.recording)


def open_lone_video(
    path: Path, settings: Settings, calibration_path: Path | None, cameras: list[str] | None
) -> Recording:
    """`--cameras` tells which of the calibration's cameras filmed it, where the file's name does not."""
    if cameras and len(cameras) > 1:
        raise InputError(f"{path} is one camera's video: for several cameras, give the folder that holds them")
    poses = [read_trajectory(file) for file in _poses_beside(path)[:1]]
    if poses:  # Its poses are of little use without its lens.
        calibration_path = calibration_path or find_calibration(path.parent, [path.stem])
    calibration = load_calibration(calibration_path, settings) if calibration_path else None
    streams = {cameras[0] if cameras else path.stem: open_video(path, settings.recording.fps)}
    inputs = camera_inputs(streams, calibration, settings.recording, dict.fromkeys(streams, *poses) if poses else {})
    return recording_of(inputs, calibration, settings.recording)


def find_cameras(folder: Path) -> dict[str, Path]:
    """Each camera's video or folder of frames, by the camera's name."""
    for place in (folder, *(folder / name for name in _CAMERA_FOLDERS)):
        if found := cameras_in(place):
            return found
    if frame_files(folder):
        return {_camera_name(folder.resolve()): folder}
    raise InputError(f"{folder} holds no video, no folder of images or OpenPose files and no bag: name a recording")


def cameras_in(folder: Path) -> dict[str, Path]:
    """Of a camera's video, images and keypoints, the first that exists is taken."""
    inside = [path for path in entries(folder) if path.name.lower() not in _NOT_CAMERAS and not is_depth(path)]
    videos = [path for path in inside if path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()]
    sequences = [path for path in inside if path.is_dir() and frame_files(path)]
    found: dict[str, Path] = {}
    for path in videos + sorted(sequences, key=lambda path: path.name.lower().endswith("json")):
        earlier = found.setdefault(_camera_name(path), path)
        if earlier != path and path in videos:
            raise InputError(f"{earlier} and {path.name} are videos of the same camera: move one away")
    return found


def _camera_name(path: Path) -> str:
    return re.sub(r"(?i)[_-]json$", "", path.name) if path.is_dir() else path.stem


def open_stream(path: Path, rate: float) -> Stream:
    """A video, a folder of frames or one image, on its own."""
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return sequence(path, [path], [0.0])
    return open_sequences([path], rate)[0] if path.is_dir() else open_video(path, rate)


def _mention_missing(folder: Path, calibration: Calibration, found: list[str]) -> None:
    filmed = [camera.name for camera in calibration.match(found).values()]
    if missing := [camera.name for camera in calibration.cameras if camera.name not in filmed]:
        logger.info("%s has no video of %s from %s: going on without", folder, listed(missing), calibration.path.name)


def _poses_beside(video: Path) -> list[Path]:
    """`camera_poses.txt` counts only where it cannot be another video's."""
    own, shared = video.with_name(f"{video.stem}_poses.txt"), video.with_name("camera_poses.txt")
    is_alone = shared.exists() and list(cameras_in(video.parent).values()) == [video]
    return [own] * own.exists() + [shared] * is_alone


def _trajectories(folder: Path, names: list[str]) -> dict[str, Trajectory]:
    files = {name: folder / f"{name}_poses.txt" for name in names}
    if (only := folder / "camera_poses.txt").exists() and only not in files.values():
        if len(names) > 1:
            raise InputError(
                f"{only} does not tell which camera moves: name it after that one, as {names[0]}_poses.txt"
            )
        files[names[0]] = only
    return {name: read_trajectory(path) for name, path in files.items() if path.exists()}
