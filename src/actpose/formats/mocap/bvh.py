"""BVH. Read here, since pybvh refuses position channels below the root, which Blender writes."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from actpose.formats.mocap.hierarchy import Capture, turns
from actpose.formats.reading import read_text

_TUM_KITCHEN_ROOT = "BEC"
_TUM_KITCHEN_INTERVAL = 0.04
"""Its files say 0.4."""
_LONGEST_LEAD_IN = 8


@dataclass
class _Joint:
    name: str
    parent: int | None
    offset: np.ndarray = field(default_factory=lambda: np.zeros(3))
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path) -> Capture:
    text = read_text(path)
    motion = re.search(r"(?i)\bMOTION\s+Frames\s*:\s*(\d{1,9})\s+Frame\s*Time\s*:\s*(\S+)", text)
    if motion is None:
        raise ValueError("there is no MOTION section with `Frames:` and `Frame Time:`")
    joints = _hierarchy(text[: motion.start()])
    count, width = int(motion[1]), sum(len(joint.channels) for joint in joints)
    values = np.array(text[motion.end() :].replace(",", ".").split(), dtype=float)
    if not values.size or values.size != count * width:
        raise ValueError(f"it declares {count} frames of {width} values, but holds {values.size} values")
    frames = values.reshape(count, width)
    if joints[0].name == _TUM_KITCHEN_ROOT:
        interval = _TUM_KITCHEN_INTERVAL
    else:
        interval, frames = _exact(float(motion[2].replace(",", "."))), frames[_lead_in(joints, frames) :]
    _, along_y, along_z = np.abs([joint.offset for joint in joints[1:] or joints]).sum(axis=0)
    up = "z" if along_z > along_y else "y"
    return Capture(np.arange(len(frames)) * interval, _positions(joints, frames), up)


def _hierarchy(text: str) -> list[_Joint]:
    joints: list[_Joint] = []
    open_joints: list[int] = []
    statements = r"(?i)\b(ROOT|JOINT|End\s+Site)\b([^{}]{0,200})\{|\b(OFFSET|CHANNELS)\b([^\n{}]*)|\}"
    for statement in re.finditer(statements, text):
        if statement[1]:
            joints.append(_Joint(statement[2].strip(), open_joints[-1] if open_joints else None))
            open_joints.append(len(joints) - 1)
        elif not open_joints:
            raise ValueError(f"`{statement[0].strip()}` stands outside every joint")
        elif statement[3]:
            _describe(joints[open_joints[-1]], statement[3].upper(), statement[4].lower().split())
        else:
            open_joints.pop()
    if open_joints or not joints:
        raise ValueError("the hierarchy is missing, or its braces do not close")
    return joints


def _describe(joint: _Joint, keyword: str, values: list[str]) -> None:
    if keyword == "OFFSET" and len(values) == 3:
        joint.offset = np.array([value.replace(",", ".") for value in values], dtype=float)
    elif keyword == "CHANNELS" and all(re.fullmatch("[xyz](position|rotation)", value) for value in values[1:]):
        joint.channels = values[1:]
    else:
        raise ValueError(f"joint {joint.name} cannot have {keyword} {' '.join(values)}")


def _exact(interval: float) -> float:
    """0.0333333 means 30 frames a second."""
    if not 1e-5 < interval < 1e3:
        raise ValueError(f"the frame time cannot be {interval:g}")
    rate = round(1 / interval)
    return 1 / rate if abs(rate * interval - 1) < 2e-4 else interval


def _lead_in(joints: list[_Joint], frames: np.ndarray) -> int:
    """Converters put a T-pose, with most angles near zero, before the motion, and some smear the leap from it."""
    if len(frames) < 3 or np.mean(np.abs(frames[0]) < 2) < 0.7:
        return 0
    points = np.stack(list(_positions(joints, frames[:40]).values()), axis=1)
    steps = np.linalg.norm(np.diff(points - points[:, :1], axis=0), axis=2).max(axis=1)
    leaps = np.flatnonzero(steps[:_LONGEST_LEAD_IN] > max(2 * np.median(steps), 0.03 * np.ptp(points[0], axis=0).max()))
    return int(leaps[-1]) + 1 if len(leaps) and leaps[0] == 0 else 0


def _positions(joints: list[_Joint], frames: np.ndarray) -> dict[str, np.ndarray]:
    columns = iter(frames.T)
    places: list[np.ndarray] = []
    rotations: list[np.ndarray] = []
    for joint in joints:
        place = np.tile(joint.offset, (len(frames), 1))
        axes, angles = "", []
        for channel, column in zip(joint.channels, columns):
            if channel.endswith("position"):
                place[:, "xyz".index(channel[0])] = column  # Position channels replace the offset.
            else:
                axes += channel[0]
                angles.append(column)
        rotation = turns(axes, np.reshape(angles, (len(axes), len(frames))).T)
        if joint.parent is not None:
            place = places[joint.parent] + np.einsum("nij,nj->ni", rotations[joint.parent], place)
            rotation = rotations[joint.parent] @ rotation
        places.append(place)
        rotations.append(rotation)
    return {joint.name: place for joint, place in zip(joints, places)}
