"""The one notion of a recording, whatever it is stored as."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from actpose.cameras.camera import Camera
from actpose.formats.calibration import Calibration
from actpose.records import Frame, Site, Take


@dataclass(frozen=True, eq=False)
class Recording:
    cameras: tuple[Camera, ...]
    """A camera that moves is here as it stands at first."""
    frames: Callable[[], Iterator[Frame]]
    """Streams the frames of all cameras in the order of their stamps; each call begins anew.

    Stamp 0 is the first frame of the whole recording, also where `start` skips it.
    """
    truth: Callable[[], Take | None] = lambda: None
    start: float = 0.0
    duration: float | None = None
    """Seconds from `start` to the end, where the files tell."""
    calibrated: bool = True
    """False where the cameras' poses are unknown. They are the identity then."""
    moving: frozenset[str] = frozenset()
    """Names of the cameras that move. Any other is the same object in every frame."""
    calibration: Calibration | None = None
    """The file that the cameras come from, if they do."""
    site: Site = field(default_factory=Site)
    retimed: Callable[[Mapping[str, float]], "Recording"] | None = None
    """Where each camera has a file of its own: the same, less the seconds by which each one's clock is ahead."""
    live: bool = False
    """True for a webcam or a stream, whose frames can be read only once."""

    @property
    def fixed_cameras(self) -> list[Camera]:
        """Those whose place is known and stays."""
        return [camera for camera in self.cameras if self.calibrated and camera.name not in self.moving]

    @property
    def guesses(self) -> dict[str, str]:
        """What had to be guessed about the `unit`, `up` or `floor`, each as a sentence with its remedy."""
        return self.calibration.guesses if self.calibration else {}
