"""Calibrations of Anipose, Pose2Sim, FreeMoCap, caliscope, EasyMocap, Panoptic, Kalibr, ROS, OpenCV and HumanEva."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from actpose.cameras.camera import Camera
from actpose.errors import InputError
from actpose.formats.calibration.cameras import Calibration, CameraCalibration
from actpose.formats.calibration.layouts import calibration_in
from actpose.formats.calibration.trees import PARSERS, Tree, read_tree, text
from actpose.formats.calibration.world import in_our_world
from actpose.formats.names import listed, match_names
from actpose.formats.reading import blaming, entries, read_text
from actpose.settings import Settings

__all__ = [
    "Calibration",
    "CameraCalibration",
    "find_calibration",
    "load_calibration",
    "read_calibration",
    "write_calibration",
]

_REMEDY = "mend the calibration, or give another with --calibration"
_USUAL_NAMES = (
    r"calibration\.toml",
    r"camera_array\.toml",
    r".*calib.*\.toml|camera_array.*\.toml",
    r".*intri(nsics)?\.(ya?ml|xml)",
    r".*(calib|camchain|imucam).*\.(ya?ml|json|xml)",
)
"""In order of preference."""
_NAMES_NO_CAMERA = ("config", "calibration", "calib", "camera_info", "ost", "intrinsics")


def load_calibration(path: Path, settings: Settings) -> Calibration:
    """From a file, or a folder with a file for each camera. Cameras may lack their place or their image size."""
    if not path.exists():
        raise InputError(f"{path} does not exist: name a calibration file, or a folder with one for each camera")
    source = (_by_usual_name(path) or path) if path.is_dir() else path
    parts = [_read_file(file) for file in (_camera_files(source) if source.is_dir() else [source])]
    parts = [part for part in parts if part.cameras]
    cameras = [camera for part in parts for camera in part.cameras]
    if not cameras:
        raise InputError(f"{source} holds no calibrated camera in a layout that is known here; {_REMEDY}")
    name, count = Counter(camera.name for camera in cameras).most_common(1)[0]
    if count > 1:
        raise InputError(f"{source} has {count} cameras that are named {name}: give each its own name")
    return in_our_world(replace(parts[0], path=source, cameras=cameras), settings.recording)


def read_calibration(path: Path, settings: Settings) -> list[Camera]:
    """Every camera of a calibration that tells their places."""
    return load_calibration(path, settings).placed_cameras()


def find_calibration(folder: Path, cameras: Sequence[str] = ()) -> Path | None:
    """A recording's own calibration, under any tool's usual name or under the names of its `cameras`."""
    for place in (folder, *(path for path in entries(folder) if path.name.lower() == "calibration")):
        if found := _by_usual_name(place):
            return found
        if match_names(cameras, [_camera_name(file) for file in _camera_files(place)]):
            return place
    return None


def _by_usual_name(folder: Path) -> Path | None:
    for pattern in _USUAL_NAMES:
        found = [path for path in entries(folder) if re.fullmatch(pattern, path.name.lower())]
        if len(found) == 1:
            return found[0]
        if found and found[0].suffix.lower() == ".toml":
            names = listed([path.name for path in found])
            raise InputError(f"{folder} holds several calibrations ({names}): choose one with --calibration")
    config = folder / "config.toml"  # Anipose and Pose2Sim keep mere settings under this name.
    return config if config.is_file() and re.search(r"(?m)^\[cam_\d+\]", read_text(config)) else None


def _camera_files(folder: Path) -> list[Path]:
    """`cam1.yaml` and the like, or `cam1/config.xml`."""
    nested = [
        path for inner in entries(folder) for name in _NAMES_NO_CAMERA for path in sorted(inner.glob(f"{name}.*"))
    ]
    files = [path for path in entries(folder) if not _is_second_half(path)] + nested
    return [path for path in files if path.suffix.lower() in PARSERS]


def _camera_name(path: Path) -> str:
    return path.resolve().parent.name if path.stem.lower() in _NAMES_NO_CAMERA else path.stem


def _is_second_half(path: Path) -> bool:
    return "extri" in path.name and path.with_name(path.name.replace("extri", "intri")).exists()


def _read_file(path: Path) -> Calibration:
    """EasyMocap and OpenCV's stereo sample keep lenses and places in two files; either name gives both."""
    if path.suffix.lower() not in PARSERS:
        raise InputError(f"{path} is no calibration: those end in {', '.join(PARSERS)}")
    halves = [path.with_name(path.name.replace(*names)) for names in (("intri", "extri"), ("extri", "intri"))]
    tree: Tree = {}
    for half in filter(Path.exists, dict.fromkeys(halves)):
        with blaming(half, _REMEDY):
            tree |= read_tree(half)
    with blaming(path, _REMEDY):
        unnamed = path.stem.lower() in _NAMES_NO_CAMERA
        return calibration_in(tree, path, (unnamed and text(tree, "camera_name")) or _camera_name(path))


def write_calibration(
    path: Path,
    cameras: Sequence[Camera],
    time_offsets: Mapping[str, float] = {},
    fps: float | None = None,
    moving: Collection[str] = (),
) -> None:
    """In the layout of Anipose and Pose2Sim, in metres with z up. A `moving` camera has its first pose."""
    import tomli_w

    tables: dict[str, dict] = {}
    for index, camera in enumerate(cameras):
        camera_from_world = np.linalg.inv(camera.world_from_camera)
        table = tables[f"cam_{index}"] = {
            "name": camera.name,
            "size": list(camera.lens.size),
            "matrix": camera.lens.matrix.tolist(),
            "distortions": camera.lens.distortion.tolist(),
            "rotation": Rotation.from_matrix(camera_from_world[:3, :3]).as_rotvec().tolist(),
            "translation": camera_from_world[:3, 3].tolist(),
            "fisheye": camera.lens.fisheye,
        }
        if camera.name in moving:
            table["moves"] = True
        if time_offsets.get(camera.name):
            table["time_offset"] = float(time_offsets[camera.name])
    path.write_text(tomli_w.dumps(tables | {"metadata": {"fps": fps} if fps else {}}), encoding="utf-8")
