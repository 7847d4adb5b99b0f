"""What passes between the stages. Metres and seconds; z is up and the floor is at z = 0."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from actpose.cameras.camera import Camera

UNKNOWN = "unknown"
"""The label of motion that is unlike every class of the model."""
POSTURE, GESTURE = "posture", "gesture"
"""The tiers of the shipped model: what the body does, and what the arms do."""
NO_GESTURE = "none"
FACE, POINT = "face", "point"
"""The kinds of ray. `POINT` is also the gesture that has one."""


class Picture(Protocol):
    """An image that is converted only when asked for, since most frames get no look."""

    def rgb(self) -> np.ndarray:
        """(height, width, 3) uint8."""

    def luma(self) -> np.ndarray:
        """(height, width) uint8 brightness, as cheaply as the source allows. It may be a strided view."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """One person in one image. Rows follow `body.joints.KEYPOINTS`."""

    keypoints: np.ndarray
    """(17, 2) pixels; NaN where the detector gave none."""
    confidence: np.ndarray
    """(17,) from 0 to 1."""
    depths: np.ndarray | None = None
    """(17,) metres farther from the camera than the hips, from a detector that has a 3D head."""
    person: int | None = None
    """None where the sighting matches nobody who is tracked."""


@dataclass(frozen=True, eq=False)
class Depth:
    """A depth image. It may be aligned to a colour image, or have a size, lens, pose and stamp of its own."""

    camera: Camera
    stamp: float
    metres: Callable[[], np.ndarray]
    """Gives (height, width) float32 distances along the optical axis; 0 is no reading."""


@dataclass(frozen=True, eq=False)
class Frame:
    """What one camera delivered at one instant: a picture, or the sightings of the user's own detector."""

    camera: Camera
    stamp: float
    picture: Picture | None = None
    sightings: tuple[Sighting, ...] = ()
    depth: Depth | None = None
    """The depth image that is nearest in time, if the camera has one that is fit for use."""


@dataclass(frozen=True, eq=False)
class FrameSet:
    """The frames that the synchroniser found to belong together: at most one a camera."""

    stamp: float
    frames: tuple[Frame, ...]


@dataclass(frozen=True, eq=False)
class Site:
    """What is known of the room beforehand."""

    backgrounds: Callable[[], Iterator[Frame]] = lambda: iter(())
    """Frames of the empty room, for the cameras that have some."""
    masks: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)
    """For each camera, the (height, width) bool masks of doors and occluders, by their files' lower-case stems."""

    def occluders(self, camera: str) -> np.ndarray | None:
        """Where something stands between this camera and the people."""
        masks = [mask for name, mask in self.masks.get(camera, {}).items() if "occluder" in name]
        return np.logical_or.reduce(masks) if masks else None


@dataclass(frozen=True, eq=False)
class Layer:
    """A small map that a cue made of a picture: foreground, edges, colour regions, appearance channels."""

    name: str
    values: np.ndarray
    """uint8, uint64 or float32."""
    image_from_layer: np.ndarray
    """(2, 3) from a column and row to pixels of the picture."""
    person: int | None = None


SILHOUETTES = "silhouettes"
"""The name of a uint8 layer whose bits are those below. All the picture beyond it is background."""
SOLID, UNSURE, EDGE = 1, 2, 4
"""Foreground; a shadow or an occluder, where somebody may or may not be; an edge."""

FIGURE, FLOW = "figure", "flow"
"""The names of float32 layers around somebody whom the network has lost.

One has the log odds that a pixel shows that person. The other has (x, y), the way that it has moved since the camera's
previous frame, in pixels of the picture.
"""

APPEARANCE = "appearance"
"""The name of a uint8 layer that shows one person."""
APPEARANCE_SHAPE = (32, 24, 8)
"""Its channels: L, a, b; the size of the gradient across, down and in time; speed across; velocity down.

A mirror image has the same values, in reversed columns. Stored forests depend on how `cues/appearance.py` makes them.
"""


@dataclass(frozen=True, eq=False)
class View:
    """What stage 1 kept of a frame."""

    camera: Camera
    sightings: tuple[Sighting, ...] = ()
    missed: tuple[int, ...] = ()
    """People who were looked for in this frame and not found."""
    layers: tuple[Layer, ...] = ()
    door_width: float | None = None
    """Pixels, where the camera watches a door."""
    trouble: str = ""
    """While nobody is found, what is wrong with the picture, if anything."""


@dataclass(frozen=True, eq=False)
class Observations:
    """Stage 1's output: a view for each frame of a set."""

    stamp: float
    views: tuple[View, ...]


@dataclass(frozen=True, eq=False)
class Skeleton:
    """One person at one instant. Rows follow `body.joints.JOINTS`, and every value is finite."""

    person: int
    positions: np.ndarray
    """(15, 3)"""
    velocities: np.ndarray
    """(15, 3)"""
    orientations: np.ndarray
    """(15, 4) xyzw, world from the segment that starts at the joint; the neck's is the chest's.

    All are the identity for somebody who stands upright, faces +x and lets the arms hang.
    """
    confidence: np.ndarray
    """(15,) from 0 to 1."""
    seen: np.ndarray
    """(15,) bool; False for a joint that is inferred, because no camera has seen it lately."""
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((3, 3)))
    """Of the pelvis's position; zero where it is not known."""
    predicted: bool = False
    """True if no cue has shown the person lately, so that they are only where their motion would have led."""


@dataclass(frozen=True, eq=False)
class People:
    """Stage 3's output: everybody who is tracked."""

    stamp: float
    skeletons: tuple[Skeleton, ...] = ()
    merged: dict[int, int] = field(default_factory=dict)
    """From each young id that has turned out to be an old one, to that one, which the person now has again."""


@dataclass(frozen=True)
class Action:
    """What one person is doing."""

    person: int
    label: str
    confidence: float
    scores: dict[str, float]
    """Every class's belief; they sum to 1."""
    start: float
    """When the action began, which is before it was noticed."""
    side: str = ""
    """Of a gesture: `left`, `right` or `both`."""


@dataclass(frozen=True, eq=False)
class Ray:
    """Where somebody faces or points."""

    person: int
    kind: str
    """`face` or `point`."""
    origin: np.ndarray
    direction: np.ndarray
    """Of length 1."""


@dataclass(frozen=True)
class Actions:
    """The output of stages 2 and 4."""

    stamp: float
    actions: tuple[Action, ...] = ()
    """The summary: each person's gesture if there is one, else their posture."""
    tiers: dict[str, tuple[Action, ...]] = field(default_factory=dict)
    """The labels that hold at the same time, by tier: `POSTURE`, `GESTURE`, and any that a user has taught."""
    rays: tuple[Ray, ...] = ()
    late_rays: tuple[tuple[float, Ray], ...] = ()
    """With their stamps: those of earlier frames, in which somebody turns out to have been pointing already."""


@dataclass(frozen=True)
class Segment:
    """A row of `actions.csv`."""

    person: int
    start: float
    end: float
    action: str
    side: str = ""


@dataclass(frozen=True, eq=False)
class RayTrace:
    """One person's rays of one kind over time."""

    times: np.ndarray
    """(n,) rising."""
    origins: np.ndarray
    directions: np.ndarray
    """(n, 3) of length 1."""

    def directions_at(self, times: np.ndarray, tolerance: float) -> np.ndarray:
        """NaN where there is no ray within `tolerance` seconds."""
        rows = np.minimum(self.times.searchsorted(times - tolerance), len(self.times) - 1)
        return np.where(np.abs(self.times[rows] - times)[:, None] <= tolerance, self.directions[rows], np.nan)


@dataclass(frozen=True, eq=False)
class Motion:
    """One person's joints over time."""

    times: np.ndarray
    """(n,) rising."""
    positions: np.ndarray
    """(n, 15, 3) in the order of `body.joints.JOINTS`; NaN where a joint is not given."""
    seen: np.ndarray | None = None
    """(n, 15) bool, where the source tells seen joints from inferred ones."""
    confidence: np.ndarray | None = None
    """(n, 15) from 0 to 1, where the source gives it."""


@dataclass(frozen=True, eq=False)
class Take:
    """Joints and actions of some people: what `track` writes and `train` reads."""

    motions: dict[int, Motion]
    segments: list[Segment] = field(default_factory=list)
    """Those of `actions.csv`."""
    tiers: dict[str, list[Segment]] = field(default_factory=dict)
    """Those of `postures.csv`, `gestures.csv` and the like, by tier."""
    rays: dict[tuple[str, int], RayTrace] = field(default_factory=dict)
    """By kind and person."""


Part = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Model:
    """What `train` learns: named parts, each a set of plain arrays."""

    actions_2d: Part = field(default_factory=dict)
    """Stage 2's recogniser."""
    manifolds: Part = field(default_factory=dict)
    """Stage 3's pose manifolds."""
    actions_3d: Part = field(default_factory=dict)
    """Stage 4's recogniser."""
    examples: Part = field(default_factory=dict)
    """The labelled motion that the model was trained on, so that classes can be added to it."""
    appearance: Part = field(default_factory=dict)
    """Stage 2's forests for the cameras of one site, if it was trained on their pictures."""
