"""Where a conversion goes. Its suffix tells the format, and a failure costs no earlier result."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rosbags.convert import ConverterError

from actpose.body.joints import JOINTS, KEYPOINTS
from actpose.errors import InputError
from actpose.files import check_is_free, claimed, keep_aside, staged
from actpose.formats import takes
from actpose.formats.annotations.elan import write_eaf
from actpose.formats.annotations.takes import import_labels
from actpose.formats.calibration import Calibration, write_calibration
from actpose.formats.export import bag, pixels
from actpose.formats.export.angles import write_angles
from actpose.formats.export.bvh import visits, write_bvh
from actpose.formats.export.trc import write_trc
from actpose.formats.recording import Recording, bag_parts
from actpose.formats.run import RUN_FILE
from actpose.formats.tables import text_cell, write_table
from actpose.formats.take_folder import replacing, take_files
from actpose.formats.views import TakeCameras, read_keypoints
from actpose.records import Motion, Segment, Take

_BAG_FILES = (".mcap", ".bag")
_WRITTEN = (*_BAG_FILES, ".trc", ".bvh", ".eaf", ".csv", ".json", ".toml")
_ENDING = re.compile(r"\.(?=.*[a-z])[a-z0-9]{1,8}")
"""Any other suffix, as in `take_1.5`, is part of a folder's name."""


@dataclass(frozen=True)
class Destination:
    path: Path
    overwrite: bool
    written: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._expect("", *_WRITTEN, what="actpose")

    @property
    def suffix(self) -> str:
        """Empty for a folder."""
        suffix = self.path.suffix.lower()
        return suffix if suffix in _WRITTEN or (_ENDING.fullmatch(suffix) and not self.path.is_dir()) else ""

    def write_calibration(self, calibration: Calibration) -> None:
        offsets = {camera.name: camera.time_offset for camera in calibration.cameras}
        with self._staged(self.path) as place:
            write_calibration(place, calibration.placed_cameras(), offsets, calibration.fps)

    def write_recording(self, recording: Recording, codec: str, on_frame: Callable[[float], object]) -> None:
        if self.suffix not in ("", *_BAG_FILES):
            raise InputError(f"{self.path} needs joints: run `actpose track` on the recording, and convert the result")
        with self._bag() as writer:
            bag.write_recording(writer, recording, codec, on_frame)

    def write_motion_capture(self, take: Take) -> None:
        """As `write_take`, but a folder becomes a take, not a bag. Nothing of an earlier take stays beside it."""
        if self.suffix:
            self.write_take(take)
            return
        check_is_free(take_files(self.path), self.overwrite)
        with claimed(self.path), replacing(self.path, take_files(self.path)) as place:
            takes.write_take(place, take)
        self.written.append(self.path)

    def write_annotations(self, source: Path) -> None:
        self._expect("", what="labels from ELAN or BORIS")
        self.written.extend(import_labels(source, self.path, self.overwrite))

    def write_elan(self, tiers: dict[str, list[Segment]], people: list[int], video: Path | None) -> None:
        """An earlier document may hold work that was never brought back, so it is kept."""
        with self._staged(self.path) as place:
            write_eaf(place, tiers, people, video, self.path.parent)
            keep_aside(self.path)

    def write_take(self, take: Take) -> None:
        self._expect("", *_BAG_FILES, ".trc", ".bvh", ".csv", what="joints")
        if not take.motions:
            raise InputError(f"the take has nobody in it, so there is nothing to write to {self.path}")
        if self.suffix == ".csv":
            with self._staged(self.path) as place:
                write_angles(place, take.motions)
        elif self.suffix in (".trc", ".bvh"):
            self._write_skeletons(take)
        else:
            with self._bag() as writer:
                bag.write_results(writer, take)

    def write_pixels(self, folder: Path, projected: bool) -> None:
        self._expect(".csv", ".json", what="2D keypoints")
        if projected:
            if not (cameras := TakeCameras(folder)).first:
                raise InputError(f"{folder} does not tell its cameras in {RUN_FILE}: track the recording again")
            names, rows = JOINTS, pixels.projected(takes.read_motions(folder), cameras)
        else:
            names, rows = KEYPOINTS, read_keypoints(folder)
        with self._staged(self.path) as place:
            pixels.write_pixels(place, names, rows)

    def _expect(self, *suffixes: str, what: str) -> None:
        if self.suffix not in suffixes:
            choices = ", ".join(suffix or "a folder" for suffix in suffixes)
            raise InputError(f"{self.path} cannot be written: for {what}, choose from {choices}")

    def _write_skeletons(self, take: Take) -> None:
        """These formats hold one person. BVH has no gaps and no time of its own, so it holds one visit."""
        parts: dict[Path, tuple[int, Motion]] = {}
        for person, motion in take.motions.items():
            stem = f"{self.path.stem}_person{person}" if len(take.motions) > 1 else self.path.stem
            for number, part in enumerate(visits(motion) if self.suffix == ".bvh" else [motion], 1):
                parts[self.path.with_stem(stem if number == 1 else f"{stem}_{number}")] = person, part
        starts = [self.path.with_name(f"{self.path.stem}_starts.csv")] * (self.suffix == ".bvh" and len(parts) > 1)
        check_is_free([*parts, *starts], self.overwrite)
        for file, (_, motion) in parts.items():
            with self._staged(file) as place:
                (write_trc if self.suffix == ".trc" else write_bvh)(place, motion)
        for file in starts:
            rows = [(text_cell(own.name), person, f"{motion.times[0]:.4f}") for own, (person, motion) in parts.items()]
            with self._staged(file) as place:
                write_table(place, ("file", "person", "start"), rows)

    @contextmanager
    def _bag(self) -> Iterator[bag.BagWriter]:
        metadata = self.path / "metadata.yaml"
        check_is_free([self.path if self.suffix else metadata], self.overwrite)
        if not metadata.exists() and any(self.path.glob("*")):
            raise InputError(f"{self.path} holds other files: a bag needs a folder of its own")
        with staged(self.path) as place:
            try:
                with bag.new_bag(place) as writer:
                    yield writer
            except (sqlite3.Error, ConverterError) as error:
                raise InputError(f"{self.path} could not be written: {error}; is the disk full?") from error
            for earlier in bag_parts(self.path) if metadata.exists() else ():
                earlier.unlink()
        self.written.append(self.path)

    @contextmanager
    def _staged(self, path: Path) -> Iterator[Path]:
        check_is_free([path], self.overwrite)
        with staged(path) as place:
            yield place
        self.written.append(path)
