"""What the estimate of the geometry comes to."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens


@dataclass(frozen=True)
class Fault:
    """Something that is wrong with the given geometry."""

    what: str
    remedy: str
    camera: str = ""
    is_corrected: bool = True

    @classmethod
    def body_frame(cls, camera: str) -> "Fault":
        what = "has the pose of a body frame (x forward, z up), not of an optical frame"
        return cls(what, "give the pose of its optical frame (z forward, y down)", camera)

    def __str__(self) -> str:
        return f"camera {self.camera} {self.what}" if self.camera else self.what


@dataclass(frozen=True, eq=False)
class Correction:
    """Of one camera, wherever it goes: its pose becomes `world @ pose @ mount`, once its position is scaled."""

    world: np.ndarray = field(default_factory=lambda: np.eye(4))
    mount: np.ndarray = field(default_factory=lambda: np.eye(4))
    scale: float = 1.0
    lens: Lens | None = None
    offset: float = 0.0
    """Seconds by which its clock is ahead."""

    @classmethod
    def between(cls, given: Camera, right: Camera, offset: float = 0.0) -> "Correction":
        world = right.world_from_camera @ np.linalg.inv(given.world_from_camera)
        return cls(world, lens=right.lens, offset=offset)

    def then(self, later: "Correction") -> "Correction":
        world = self.world.copy()
        world[:3, 3] *= later.scale
        lens, offset = later.lens or self.lens, self.offset + later.offset
        return Correction(later.world @ world, self.mount @ later.mount, self.scale * later.scale, lens, offset)

    def applied(self, camera: Camera) -> Camera:
        """A camera that stays the same object gives the same object."""
        return _applied(self, camera)


@lru_cache(maxsize=1024)
def _applied(correction: Correction, camera: Camera) -> Camera:
    pose = camera.world_from_camera.copy()
    pose[:3, 3] *= correction.scale
    return Camera(camera.name, correction.lens or camera.lens, correction.world @ pose @ correction.mount)


@dataclass(frozen=True)
class Doubt:
    """Standard deviations; NaN for what was not estimated."""

    degrees: float = np.nan
    metres: float = np.nan
    seconds: float = np.nan


@dataclass(frozen=True, eq=False)
class CameraEstimate:
    given: Camera
    correction: Correction = field(default_factory=Correction)
    doubt: Doubt = Doubt()
    error_px: float = np.nan
    """Median distance between its keypoints and the joints that all cameras see together, as it was given."""
    corrected_error_px: float = np.nan
    offset: float = np.nan
    """Seconds by which its clock seems ahead, even if that is too little to correct."""

    @property
    def corrected(self) -> Camera:
        return self.correction.applied(self.given)


@dataclass(frozen=True, eq=False)
class Estimate:
    cameras: dict[str, CameraEstimate]
    faults: list[Fault] = field(default_factory=list)
    world: Correction = field(default_factory=Correction)
    """What all cameras' corrections share."""
    summary: str = ""
    """What was found, where nothing was given."""
    shortfall: str = ""
    """Why the recording was not enough to be sure, and what to record."""
    path: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    """(n, 3): where people's necks were, in the corrected world."""
