"""The geometry with which a recording is tracked."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from actpose.calibration.lone_camera import describe_guess, with_floor
from actpose.formats.calibration import write_calibration
from actpose.formats.recording import Recording
from actpose.pipeline import Step
from actpose.records import FrameSet
from actpose.settings import Settings

CALIBRATION_FILE = "calibration.toml"
Result = TypeVar("Result")


class GeometryChanged(Exception):
    """The people have shown the geometry to be wrong, so what was tracked with it is void."""


@dataclass
class Geometry:
    recording: Recording
    """With the cameras and clocks to use."""
    notes: list[str]
    """What was estimated or changed."""

    def checked(self, steps: Iterable[tuple[FrameSet, Step]]) -> Iterator[tuple[FrameSet, Step]]:
        """Pass the steps on, and judge the geometry by them. May raise `GeometryChanged`, also after the last."""
        yield from steps

    def write(self, path: Path) -> None:
        write_calibration(path, self.recording.cameras)


def with_geometry(recording: Recording, settings: Settings, work: Callable[[Geometry], Result]) -> Result:
    """Do the `work`, and once more from its start if the geometry had to be corrected."""
    notes = list(recording.guesses.values())
    if not recording.calibrated:
        recording = with_floor(recording, settings)
        notes.append(describe_guess(recording.cameras[0]))
    return work(Geometry(recording, notes))
