"""The one notion of a recording, whatever it is stored as."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from actpose.cameras.camera import Camera
from actpose.records import Frame, Take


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
    """False for one camera whose place is unknown. Its pose is the identity, and its lens may be a guess."""
    guesses: dict[str, str] = field(default_factory=dict)
    """What had to be guessed about the calibration's `unit`, `up` or `floor`, each as a sentence with its remedy."""
    backgrounds: Callable[[], Iterator[Frame]] = lambda: iter(())
    """Frames of the empty room, for the cameras that have some."""
