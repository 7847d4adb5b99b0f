"""A skeleton as REP-155 describes a body: TF frames, joint states and a URDF.

Links, joints and axes are named as in ros4hri's human_description. Its trunk can only bend forward, so ours has two
more joints, `y_waist` and `r_waist`.
"""

import math
import random
import string
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from scipy.spatial.transform import Rotation

from actpose.body.joints import JOINTS
from actpose.formats.ros.messages import Build, transform_message
from actpose.records import Skeleton

POOL_SIZE = 32
_NAME_LENGTH = 5
"""hri_rviz takes the last five characters of a frame's name for the body's."""
_LIMB_RADIUS, _HEAD_RADIUS = 0.035, 0.1


@dataclass(frozen=True)
class _Link:
    name: str
    axis: str = ""
    """Of the joint that turns it, such as `-y`; empty if that is fixed."""
    joint: str = ""
    """The joint's name, where it is not the link's."""

    @property
    def direction(self) -> list[float]:
        return [float(f"{self.axis[0]}1") if axis in self.axis else 0.0 for axis in "xyz"]


@dataclass(frozen=True)
class _Chain:
    """The links that lead from one of our joints to the next. The last has that joint's pose."""

    start: str
    end: str
    links: tuple[_Link, ...]
    offset_at: int = 0
    """Which link is displaced from its parent."""
    sideways: bool = False
    """Whether the offset has a y part at rest."""


def _limbs(side: str) -> list[_Chain]:
    s = side[0]
    out, back = "+-" if side == "left" else "-+"

    def ball(part: str, yaw: str, last: str) -> tuple[_Link, ...]:
        return (
            _Link(f"{s}_y_{part}", yaw),
            _Link(f"{s}_p_{part}", f"{out}x"),
            _Link(f"{s}_{part}", last, f"{s}_r_{part}"),
        )

    return [
        _Chain("neck", f"{side}_shoulder", ball("shoulder", f"{back}z", f"{out}z"), sideways=True),
        _Chain(f"{side}_shoulder", f"{side}_elbow", (_Link(f"{s}_elbow", "-y"),)),
        _Chain(f"{side}_elbow", f"{side}_wrist", (_Link(f"{s}_wrist"),)),
        _Chain("pelvis", f"{side}_hip", ball("hip", "-z", "-y"), sideways=True),
        _Chain(f"{side}_hip", f"{side}_knee", (_Link(f"{s}_knee", "-y"),)),
        _Chain(f"{side}_knee", f"{side}_ankle", (_Link(f"{s}_ankle"),)),
    ]


_CHAINS = (
    _Chain("pelvis", "neck", (_Link("y_waist", "+z"), _Link("r_waist", "+x"), _Link("waist", "+y"), _Link("torso")), 3),
    _Chain("neck", "head", (_Link("r_head", "+x"), _Link("y_head", "+z"), _Link("p_head", "-y"), _Link("head"))),
    *_limbs("left"),
    *_limbs("right"),
)
FRAMES = {"pelvis": "body"} | {chain.end: chain.links[-1].name for chain in _CHAINS}
"""The link that has each of our joints' pose."""

_STARTS = [JOINTS.index(chain.start) for chain in _CHAINS]
_ENDS = [JOINTS.index(chain.end) for chain in _CHAINS]
_OFFSET_FRAMES = [end if chain.offset_at else start for chain, start, end in zip(_CHAINS, _STARTS, _ENDS)]


class BodyNames:
    """Names people from a bounded pool, since a TF buffer never forgets a frame. A name rests as long as it can.

    The pool is drawn at random, so that a restarted node or a second one has other names.
    """

    def __init__(self, seed: int | None = None) -> None:
        draw = random.Random(seed)
        self._free: dict[str, int | None] = {}
        """With the person who last had each."""
        while len(self._free) < POOL_SIZE:
            self._free["".join(draw.choices(string.ascii_lowercase, k=_NAME_LENGTH))] = None
        self._names: dict[int, str] = {}

    def assign(self, present: Collection[int]) -> dict[int, str]:
        """The name of each person who is present. Somebody who returns gets theirs back, if it is still free."""
        for person in self._names.keys() - set(present):
            self._free[self._names.pop(person)] = person
        for person in present:
            if person not in self._names and self._free:
                own = (name for name, last in self._free.items() if last == person)
                self._names[person] = next(own, next(iter(self._free)))
                del self._free[self._names[person]]
        return dict(self._names)


class Body:
    """One skeleton as a tree of links whose names end in `_<name>`."""

    def __init__(self, skeleton: Skeleton, name: str) -> None:
        self._skeleton, self._name = skeleton, name
        world = Rotation.from_quat(skeleton.orientations)
        self._turns = (world[_STARTS].inv() * world[_ENDS]).as_quat().tolist()
        self._offsets = world[_OFFSET_FRAMES].inv().apply(skeleton.positions[_ENDS] - skeleton.positions[_STARTS])
        self._angles = [_angles(chain, turn) for chain, turn in zip(_CHAINS, self._turns)]

    @property
    def lengths(self) -> np.ndarray:
        return np.linalg.norm(self._offsets, axis=1)

    def transforms(self, build: Build, header: Any) -> list[Any]:
        """From the header's frame to every link. The 15 main links are exactly where the skeleton's joints are."""
        pelvis = self._skeleton.positions[0].tolist(), self._skeleton.orientations[0].tolist()
        messages = [transform_message(build, header, self._named("body"), *pelvis)]
        for chain, offset, turn, angles in zip(_CHAINS, self._offsets.tolist(), self._turns, self._angles):
            parent = FRAMES[chain.start]
            for index, (link, angle) in enumerate(zip(chain.links, angles)):
                translation = offset if index == chain.offset_at else [0.0, 0.0, 0.0]
                xyzw = turn if len(chain.links) == 1 else _quaternion(link, angle)
                above = build("std_msgs/msg/Header", stamp=header.stamp, frame_id=self._named(parent))
                messages.append(transform_message(build, above, self._named(link.name), translation, xyzw))
                parent = link.name
        return messages

    def joint_states(self, build: Build, header: Any) -> Any:
        angles = {
            self._named(link.joint or link.name): angle
            for chain, angles in zip(_CHAINS, self._angles)
            for link, angle in zip(chain.links, angles)
            if link.axis
        }
        return build("sensor_msgs/msg/JointState", header=header, name=list(angles), position=list(angles.values()))

    def urdf(self) -> str:
        """A stick figure of this person's size."""
        robot = Element("robot", name=self._named("human"))
        links = {"body": SubElement(robot, "link", name=self._named("body"))}
        for chain, offset, length in zip(_CHAINS, self._offsets, self.lengths):
            rest = offset * (0, chain.sideways, 1)
            rest *= length / (np.linalg.norm(rest) or 1.0)
            parent = FRAMES[chain.start]
            for index, link in enumerate(chain.links):
                links[link.name] = SubElement(robot, "link", name=self._named(link.name))
                robot.append(self._joint(parent, link, rest * (index == chain.offset_at)))
                if index == chain.offset_at:
                    tilt = math.atan2(-rest[1], rest[2])
                    _draw(links[parent], "cylinder", rest / 2, tilt, radius=_LIMB_RADIUS, length=length)
                parent = link.name
        _draw(links["head"], "sphere", np.array([0.02, 0, 0.05]), 0.0, radius=_HEAD_RADIUS)
        return ElementTree.tostring(robot, encoding="unicode")

    def _joint(self, parent: str, link: _Link, offset: np.ndarray) -> Element:
        joint = Element("joint", name=self._named(link.joint or link.name), type="continuous" if link.axis else "fixed")
        SubElement(joint, "parent", link=self._named(parent))
        SubElement(joint, "child", link=self._named(link.name))
        SubElement(joint, "origin", xyz=_numbers(*offset))
        if link.axis:
            SubElement(joint, "axis", xyz=_numbers(*link.direction))
        return joint

    def _named(self, part: str) -> str:
        return f"{part}_{self._name}"


def _angles(chain: _Chain, turn: list[float]) -> list[float]:
    """For each link of the chain, so that together they make the turn (xyzw)."""
    axes = "".join(link.axis[1:] for link in chain.links).upper()
    if len(axes) == 3:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A hanging arm is in gimbal lock, where any solution will do.
            angles = Rotation.from_quat(turn).as_euler(axes).tolist()
        if axes == "ZXZ" and chain.links[1].axis[0] == "-":  # Of the two solutions, the one that mirrors the left arm.
            angles = [angles[0] + math.pi, -angles[1], angles[2] + math.pi]
    else:
        angles = [2 * math.atan2(turn[1], turn[3])]
    return [math.remainder(angle * sum(link.direction), math.tau) for link, angle in zip(chain.links, [*angles, 0.0])]


def _quaternion(link: _Link, angle: float) -> list[float]:
    return [*(part * math.sin(angle / 2) for part in link.direction), math.cos(angle / 2)]


def _draw(link: Element, shape: str, centre: np.ndarray, roll: float, **sizes: float) -> None:
    visual = SubElement(link, "visual")
    SubElement(visual, "origin", xyz=_numbers(*centre), rpy=_numbers(roll, 0, 0))
    SubElement(SubElement(visual, "geometry"), shape, {name: _numbers(size) for name, size in sizes.items()})


def _numbers(*values: float) -> str:
    return " ".join(f"{value:.4f}" for value in values)
