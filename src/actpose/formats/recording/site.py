"""What a folder tells of the room: `background/` shows it empty, and `scene/` has masks of doors and occluders."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.errors import InputError
from actpose.formats.names import listed, match_names
from actpose.formats.reading import entries
from actpose.formats.recording.folder import cameras_in, open_stream
from actpose.formats.recording.rig import CameraInput
from actpose.formats.recording.sequences import IMAGE_SUFFIXES, image_file
from actpose.records import Frame, Site


def open_site(folder: Path, cameras: Sequence[Camera | str]) -> Site:
    """Where a camera is given only by its name, the sizes of its files cannot be checked."""
    known = {own: None for own in cameras if isinstance(own, str)} | {
        own.name: own for own in cameras if not isinstance(own, str)
    }
    return Site(lambda: _backgrounds(folder / "background", known), _masks(folder / "scene", known))


def _images(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


def _check_size(path: Path, size: tuple[int, ...], camera: Camera | None) -> None:
    if camera and size != camera.lens.size:
        found, wanted = ("x".join(map(str, own)) for own in (size, camera.lens.size))
        raise InputError(f"{path} is {found}, but camera {camera.name} has pictures of {wanted}: make it that size")


def _backgrounds(folder: Path, cameras: dict[str, Camera | None]) -> Iterator[Frame]:
    found = {path.stem: path for path in _images(folder)} | cameras_in(folder)
    for name, other in match_names(list(cameras), list(found)).items():
        stream = open_stream(found[other], rate=1.0)
        if stream.size:
            _check_size(stream.path, stream.size, cameras[name])
            yield from CameraInput(cameras[name] or Camera(name, Lens.usual(stream.size), np.eye(4)), stream).frames()


def _masks(folder: Path, cameras: dict[str, Camera | None]) -> dict[str, dict[str, np.ndarray]]:
    inner = {path.name: path for path in entries(folder) if path.is_dir()}
    folders = {name: inner[other] for name, other in match_names(list(cameras), list(inner)).items()}
    if _images(folder):
        if len(cameras) > 1:
            names = listed(list(cameras))
            raise InputError(
                f"{folder} does not tell which camera its masks are for: move them to a folder named {names}"
            )
        folders = dict.fromkeys(cameras, folder) | folders
    return {
        name: {path.stem.lower(): _mask(path, cameras[name]) for path in _images(own)} for name, own in folders.items()
    }


def _mask(path: Path, camera: Camera | None) -> np.ndarray:
    """The brighter half is inside, whether that is written as 255 or as 1."""
    grey = image_file(path).luma()
    _check_size(path, grey.shape[::-1], camera)
    return grey > grey.max() // 2
