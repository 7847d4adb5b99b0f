"""The body model: a tree of links, and the vector of parameters that poses and sizes it.

A link sits at an offset in its parent's frame and turns by a fixed rest rotation, a swing about x and y, and a twist
about z. The heading comes before the trunk's tilt and is never wrapped, and each swing stays far from its one singular
direction. So the parameters are a plain vector space, in which means and covariances make sense.

Axes: x forward, y left, z up. Radians and metres.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from actpose.body.joints import JOINTS, KEYPOINTS, SIDES
from actpose.body.vectors import Vector

_FAR = 1e9


@dataclass(frozen=True)
class Parameter:
    name: str
    usual: float
    spread: float
    """Standard deviation around `usual`, over people and their everyday poses."""
    low: float = -_FAR
    high: float = _FAR


@dataclass(frozen=True)
class Link:
    name: str
    parent: str | None
    offset: Vector = (0, 0, 0)
    slides: dict[str, Vector] = field(default_factory=dict)
    """Parameters that add to the offset, each along its direction."""
    rest: Vector = (0, 0, 0)
    """A rotation vector."""


def _limb_angles(side: str, sign: int) -> list[Parameter]:
    def sided(name: str, usual: float, spread: float, low: float, high: float) -> Parameter:
        return Parameter(f"{side}_{name}", sign * usual, spread, *sorted((sign * low, sign * high)))

    return [
        sided("clavicle.x", 0, 0.15, -0.3, 0.7),
        sided("clavicle.z", 0, 0.15, -0.6, 0.5),
        sided("shoulder.x", -0.7, 0.8, -2.2, 2.2),
        Parameter(f"{side}_shoulder.y", 0.3, 0.8, -2.4, 2.0),
        sided("shoulder.z", -0.3, 0.7, -2.0, 2.0),
        Parameter(f"{side}_elbow.y", -0.6, 0.8, -2.75, 0),
        sided("hip.x", 0.05, 0.3, -0.7, 1.4),
        Parameter(f"{side}_hip.y", -0.2, 0.8, -2.7, 0.8),
        sided("hip.z", 0.05, 0.25, -0.9, 1.1),
        Parameter(f"{side}_knee.y", 0.3, 0.8, 0, 2.8),
    ]


def _limb_links(side: str, sign: int) -> list[Link]:
    # The arm's rest points out and forward, which puts its singular direction inside the back.
    arm_rest = (sign * 0.9, -0.5, 0)
    return [
        Link(f"{side}_clavicle", "neck", (0, 0, -0.07)),
        Link(f"{side}_shoulder", f"{side}_clavicle", slides={"shoulders": (0, sign / 2, 0)}, rest=arm_rest),
        Link(f"{side}_elbow", f"{side}_shoulder", slides={"upper_arm": (0, 0, -1)}),
        Link(f"{side}_wrist", f"{side}_elbow", slides={"forearm": (0, 0, -1)}),
        Link(f"{side}_hip", "pelvis", slides={"hips": (0, sign / 2, 0)}),
        Link(f"{side}_knee", f"{side}_hip", slides={"thigh": (0, 0, -1)}),
        Link(f"{side}_ankle", f"{side}_knee", slides={"shin": (0, 0, -1)}),
        Link(f"{side}_eye", "head", (0.095, sign * 0.033, 0.055)),
        Link(f"{side}_ear", "head", (0.01, sign * 0.075, 0.035)),
    ]


_PLACE = [Parameter(name, 0, _FAR) for name in ("x", "y", "z", "heading.z")]
_POSTURE = [
    Parameter("trunk.x", 0, 0.8),
    Parameter("trunk.y", 0, 0.8),
    Parameter("stretch", 0, 0.025, -0.15, 0.08),
    Parameter("pelvis.x", 0, 0.12, -0.6, 0.6),
    Parameter("neck.x", 0, 0.12, -0.6, 0.6),
    Parameter("neck.z", 0, 0.25, -1.1, 1.1),
    Parameter("throat.x", 0, 0.2, -0.8, 0.8),
    Parameter("throat.y", 0.25, 0.35, -0.8, 1.4),
    Parameter("throat.z", 0, 0.4, -1.4, 1.4),
    *_limb_angles(SIDES[0], 1),
    *_limb_angles(SIDES[1], -1),
]
_LENGTHS = [
    Parameter(name, length, spread, 0.35 * length, 1.6 * length)
    for name, length, spread in [
        ("spine", 0.55, 0.025),
        ("nape", 0.11, 0.015),
        ("shoulders", 0.34, 0.02),
        ("upper_arm", 0.27, 0.015),
        ("forearm", 0.24, 0.015),
        ("hips", 0.20, 0.015),
        ("thigh", 0.41, 0.02),
        ("shin", 0.41, 0.02),
    ]
]
_GIRTHS = [
    Parameter(f"{part}_girth", 1.0, 0.05, 0.4, 2.0) for part in ("head", "chest", "belly", "arms", "thighs", "shins")
]
"""Factors on the usual thickness."""
_CLOTHES = [Parameter("sleeves", 1.3, 0.8, 0.0, 2.0), Parameter("trousers", 2.0, 0.25, 0.5, 2.0)]
"""They end at 1 on the elbow or knee, and at 2 on the wrist or ankle."""

PARAMETERS = (*_PLACE, *_POSTURE, *_LENGTHS, *_GIRTHS, *_CLOTHES)
"""A parameter named `link.x`, `link.y` or `link.z` is that link's swing or twist."""

LINKS = (
    Link("heading", None, slides={"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1)}),
    Link("trunk", "heading"),
    Link("pelvis", "trunk"),
    Link("neck", "trunk", slides={"spine": (0, 0, 1), "stretch": (0, 0, 1)}),
    Link("throat", "neck"),
    Link("head", "throat", slides={"nape": (0, 0, 1)}, rest=(0, -0.25, 0)),
    Link("nose", "head", (0.115, 0, 0.02)),
    *_limb_links(SIDES[0], 1),
    *_limb_links(SIDES[1], -1),
)

PLACE_COUNT = len(_PLACE)
POSE_COUNT = PLACE_COUNT + len(_POSTURE)
PARAMETER_COUNT = len(PARAMETERS)
LINK_COUNT = len(LINKS)
POSTURE = slice(PLACE_COUNT, POSE_COUNT)
"""All of the pose but where it is and which way it faces: what the manifolds hold."""
POSE = slice(0, POSE_COUNT)
SHAPE = slice(POSE_COUNT, PARAMETER_COUNT)
"""What stays as a person moves: lengths, girths and clothes."""
LENGTHS = slice(POSE_COUNT, POSE_COUNT + len(_LENGTHS))
GIRTHS = slice(LENGTHS.stop, LENGTHS.stop + len(_GIRTHS))

USUAL, SPREAD, LOW, HIGH = np.array([(p.usual, p.spread, p.low, p.high) for p in PARAMETERS]).T.copy()

PARAMETER_INDEX = {parameter.name: index for index, parameter in enumerate(PARAMETERS)}
HEADING = PARAMETER_INDEX["heading.z"]
LINK_INDEX = {link.name: index for index, link in enumerate(LINKS)}
JOINT_LINKS = np.array([LINK_INDEX[name] for name in JOINTS])
KEYPOINT_LINKS = np.array([LINK_INDEX[name] for name in KEYPOINTS])

# The same tree as arrays, for the kernels.
PARENTS = np.array([LINK_INDEX[link.parent] if link.parent else -1 for link in LINKS])
OFFSETS = np.array([link.offset for link in LINKS], dtype=float)
RESTS = np.array([cv2.Rodrigues(np.array(link.rest, dtype=float))[0] for link in LINKS])
TURNS = np.array([[PARAMETER_INDEX.get(f"{link.name}.{axis}", -1) for axis in "xyz"] for link in LINKS])
SLIDES = np.full((LINK_COUNT, 3), -1)
SLIDE_DIRECTIONS = np.zeros((LINK_COUNT, 3, 3))
for _link, _slides in enumerate(link.slides for link in LINKS):
    for _slot, (_name, _direction) in enumerate(_slides.items()):
        SLIDES[_link, _slot], SLIDE_DIRECTIONS[_link, _slot] = PARAMETER_INDEX[_name], _direction

TRAITS = np.zeros((2, PARAMETER_COUNT))
"""Stature and stoutness, each by one standard deviation. People differ in these more than in any one parameter."""
TRAITS[0, LENGTHS] = 0.07 * USUAL[LENGTHS]
TRAITS[:, GIRTHS] = [[0.04], [0.08]]
SHAPE_COVARIANCE = np.diag(SPREAD[SHAPE] ** 2) + TRAITS[:, SHAPE].T @ TRAITS[:, SHAPE]

_STANDING_HEIGHT = 0.9
"""Of the pelvis, in metres."""


def standing_at(position: np.ndarray) -> np.ndarray:
    """The usual body, on the floor below a point."""
    return np.concatenate([position[:2], [_STANDING_HEIGHT], USUAL[3:]])
