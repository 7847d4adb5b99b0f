"""Where a conversion goes. Its suffix tells the format, and a failure costs no earlier result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from actpose.errors import InputError
from actpose.files import check_is_free, staged
from actpose.formats import takes
from actpose.formats.calibration import Calibration, write_calibration
from actpose.formats.export import bag
from actpose.formats.export.bvh import write_bvh
from actpose.formats.export.trc import write_trc
from actpose.formats.recording import Recording, bag_parts
from actpose.records import Take

_SKELETON_FILES = (".trc", ".bvh")
_BAG_FILES = (".mcap", ".bag")
_NOT_WRITTEN = (".c3d", ".amc", ".asf", ".csv", ".json", ".yaml", ".yml", ".mp4", ".avi", ".fbx", ".db3")


@dataclass(frozen=True)
class Destination:
    path: Path
    overwrite: bool
    written: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.suffix in _NOT_WRITTEN:
            raise InputError(f"{self.suffix} cannot be written: name a folder, or end it in .mcap, .bag, .trc or .bvh")

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def write_calibration(self, calibration: Calibration) -> None:
        check_is_free([self.path], self.overwrite)
        offsets = {camera.name: camera.time_offset for camera in calibration.cameras}
        with self._staged(self.path) as place:
            write_calibration(place, calibration.placed_cameras(), offsets, calibration.fps)

    def write_recording(self, recording: Recording, codec: str, on_frame: Callable[[float], object]) -> None:
        if self.suffix in _SKELETON_FILES:
            raise InputError(f"{self.path} needs joints: run `actpose track` on the recording, and convert the result")
        with self._bag() as writer:
            bag.write_recording(writer, recording, codec, on_frame)

    def write_motion_capture(self, take: Take) -> None:
        """As `write_take`, but a folder becomes a take, not a bag."""
        if self.suffix in (*_SKELETON_FILES, *_BAG_FILES):
            self.write_take(take)
            return
        check_is_free(
            [self.path / takes.JOINTS_FILE, *([self.path / takes.ACTIONS_FILE] if take.segments else [])],
            self.overwrite,
        )
        with self._staged(self.path) as place:
            takes.write_take(place, take)

    def write_take(self, take: Take) -> None:
        if not take.motions:
            raise InputError(f"the take has nobody in it, so there is nothing to write to {self.path}")
        if self.suffix in _SKELETON_FILES:
            self._write_skeletons(take)
        else:
            with self._bag() as writer:
                bag.write_results(writer, take)

    def _write_skeletons(self, take: Take) -> None:
        """These formats hold one person, so several people get a file each."""
        numbered = [self.path.with_stem(f"{self.path.stem}_person{person}") for person in take.motions]
        files = numbered if len(numbered) > 1 else [self.path]
        check_is_free(files, self.overwrite)
        start = min(motion.times[0] for motion in take.motions.values())
        for file, motion in zip(files, take.motions.values()):
            with self._staged(file) as place:
                if self.suffix == ".trc":
                    write_trc(place, motion)
                else:
                    write_bvh(place, motion, start)

    @contextmanager
    def _bag(self) -> Iterator[bag.BagWriter]:
        metadata = self.path / "metadata.yaml"
        check_is_free([self.path if self.suffix in _BAG_FILES else metadata], self.overwrite)
        if not metadata.exists() and any(self.path.glob("*")):
            raise InputError(f"{self.path} holds other files: a bag needs a folder of its own")
        with self._staged(self.path) as place:
            with bag.new_bag(place) as writer:
                yield writer
            for earlier in self.path.glob("*"):
                if earlier.is_file() and bag_parts(earlier) == [earlier]:
                    earlier.unlink()

    @contextmanager
    def _staged(self, path: Path) -> Iterator[Path]:
        with staged(path) as place:
            yield place
        self.written.append(path)
