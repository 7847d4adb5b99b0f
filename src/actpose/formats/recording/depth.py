"""Depth beside a camera's pictures: `<camera>_depth/`, with an image for each frame, or a 16-bit video of that name."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from actpose.cameras.camera import Camera
from actpose.errors import InputError
from actpose.formats.depth import DepthQueue, aligned_lens, in_metres, lazy_depth
from actpose.formats.faults import Faults
from actpose.formats.pictures import check_size, decoded
from actpose.formats.reading import entries
from actpose.formats.recording.base import Recording
from actpose.formats.recording.sequences import frame_files, frame_numbers
from actpose.formats.recording.streams import FilePicture, is_depth, name_words
from actpose.formats.recording.video import VIDEO_SUFFIXES, depth_frames
from actpose.records import Depth, Frame
from actpose.settings.recording import RecordingSettings

_Decode = Callable[[], np.ndarray]


def with_depth(recording: Recording, settings: RecordingSettings) -> Recording:
    """Depth that is missing or faulty is left out and counted, so the colour result stays as it is."""
    faults = Faults()

    def frames() -> Iterator[Frame]:
        sources: dict[str, _Source | None] = {}
        faults.begin()
        for frame in recording.frames():
            name, picture = frame.camera.name, frame.picture
            if isinstance(picture, FilePicture):
                if name not in sources:
                    sources[name] = _source_beside(picture.source, settings, faults)
                if source := sources[name]:
                    frame = replace(frame, depth=source.depth_of(frame, picture))
            yield frame
        faults.end()

    return replace(recording, frames=frames) if settings.depth else recording


class _Source:
    """One camera's depth, read along with its frames."""

    def __init__(self, path: Path, colour: Path, settings: RecordingSettings, faults: Faults) -> None:
        self._path, self._settings, self._faults = path, settings, faults
        self._queue: DepthQueue[_Decode] = DepthQueue(length=2)
        self._files = _files_by_index(path, colour) if path.is_dir() else None
        self._video: Iterator[tuple[float, np.ndarray]] | None = None
        self._size: tuple[int, int] | None = None
        self._cameras: tuple[Camera, Camera] | None = None
        """The last colour camera, and the depth camera that was made for it."""

    def depth_of(self, frame: Frame, picture: FilePicture) -> Depth | None:
        try:
            self._read_up_to(picture)
            found = self._queue.nearest(picture.time)
            if found is None:
                raise InputError(f"{self._path} {self._queue.why_none()}")
            time, pixels = found
            camera = self._camera(frame.camera, pixels)
        except InputError as error:
            self._faults.add(error)
            return None
        metres = functools.partial(self._metres, pixels)
        return lazy_depth(camera, frame.stamp + time - picture.time, metres, self._faults.add)

    def _read_up_to(self, picture: FilePicture) -> None:
        if self._files is None:
            self._video = self._video or depth_frames(self._path, self._settings.fps, picture.time)
            while self._queue.latest < picture.time and (following := next(self._video, None)):
                time, pixels = following
                self._queue.add(time, pixels, pixels.view)
        elif file := self._files.get(picture.index()):
            content = np.fromfile(file, np.uint8)
            decode = functools.partial(decoded, content, cv2.IMREAD_UNCHANGED, f"an image in {self._path}", None)
            self._queue.add(picture.time, content, decode)

    def _camera(self, colour: Camera, pixels: _Decode) -> Camera:
        self._size = self._size or pixels().shape[1::-1]
        if self._cameras is None or self._cameras[0].lens is not colour.lens:
            lens = aligned_lens(colour.lens, self._size, str(self._path))
        elif self._cameras[0] is colour:
            return self._cameras[1]
        else:
            lens = self._cameras[1].lens
        self._cameras = colour, Camera(colour.name, lens, colour.world_from_camera)
        return self._cameras[1]

    def _metres(self, decode: _Decode) -> np.ndarray:
        pixels = decode()
        check_size(pixels.shape[1::-1], self._size, f"an image in {self._path}")
        return in_metres(pixels, str(self._path), self._settings.depth_unit)


def _source_beside(colour: Path, settings: RecordingSettings, faults: Faults) -> _Source | None:
    stored = [path for path in entries(colour.parent) if path.is_dir() or path.suffix.lower() in VIDEO_SUFFIXES]
    name = name_words(colour)
    stems = (name, name[:-1]) if name[-1:] in (("rgb",), ("color",), ("colour",)) else (name,)
    found = [path for path in stored if is_depth(path) and name_words(path)[:-1] in stems]
    return _Source(found[0], colour, settings, faults) if found else None


def _files_by_index(folder: Path, colour: Path) -> dict[int, Path]:
    """By the index of the colour frame. As many files as frames go in order; otherwise their numbers count."""
    files = frame_files(folder)
    if not files:
        return {}
    numbers = frame_numbers(files)
    if not colour.is_dir():
        are_stamps = len(files) > 1 and np.median(np.diff(numbers)) > 1
        indices = range(len(files)) if are_stamps else [number - numbers[0] for number in numbers]
        return dict(zip(indices, files))
    by_number, wanted = dict(zip(numbers, files)), frame_numbers(frame_files(colour))
    if len(wanted) == len(files):
        return dict(enumerate(files))
    return {index: by_number[number] for index, number in enumerate(wanted) if number in by_number}
