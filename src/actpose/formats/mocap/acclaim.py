"""Acclaim's skeleton (ASF) and motion (AMC) files, as CMU and HDM05 publish them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from actpose.errors import InputError
from actpose.formats.mocap.hierarchy import Capture, turns
from actpose.formats.reading import blaming, entries, read_text
from actpose.formats.space import METRES

_USUAL_RATE = 120.0
"""AMC does not record it. This is CMU's and HDM05's."""


@dataclass(frozen=True)
class _Bone:
    vector: np.ndarray
    axes: np.ndarray
    """(3, 3): the frame in which its channels turn it."""
    channels: list[str]


def read_amc(path: Path) -> Capture:
    skeleton = _skeleton_of(path)
    with blaming(skeleton, "mend the file, or fetch it again"):
        bones, parents, metres = _read_asf(read_text(skeleton).lower())
    text = read_text(path).lower()
    motion, count = _read_channels(text, bones)
    to_degrees = np.degrees(1) if ":radians" in text else 1.0
    starts: dict[str, np.ndarray] = {}
    ends: dict[str, np.ndarray] = {}
    rotations: dict[str, np.ndarray] = {}
    for name, parent in parents.items():
        bone, values = bones[name], motion[name]
        turning = [index for index, channel in enumerate(bone.channels) if channel in ("rx", "ry", "rz")][::-1]
        turn = turns("".join(bone.channels[index][1] for index in turning), values[:, turning] * to_degrees)
        rotations[name] = rotations.get(parent, np.eye(3)) @ bone.axes @ turn @ bone.axes.T
        shift = [
            values[:, bone.channels.index(f"t{a}")] if f"t{a}" in bone.channels else np.zeros(count) for a in "xyz"
        ]
        starts[name] = ends.get(parent, 0.0) + np.column_stack(shift)
        ends[name] = starts[name] + rotations[name] @ bone.vector
    stated = re.search(r":samples-per-second\s+([1-9]\d{0,4})", text)
    return Capture(np.arange(count) / (float(stated[1]) if stated else _USUAL_RATE), starts, "y", metres)


def _skeleton_of(path: Path) -> Path:
    """`86.asf` for `86_01.amc`: the longest name that starts the motion's, or the only one."""
    skeletons = [file for file in entries(path.absolute().parent) if file.suffix.lower() == ".asf"]
    named = [file for file in skeletons if re.match(rf"{re.escape(file.stem)}($|[\W_])", path.stem, re.IGNORECASE)]
    if not named and len(skeletons) != 1:
        raise InputError(f"{path} needs its skeleton: put it beside the file, as {path.stem.partition('_')[0]}.asf")
    return max(named or skeletons, key=lambda file: len(file.stem))


def _read_asf(text: str) -> tuple[dict[str, _Bone], dict[str, str], float]:
    """The bones; each one's parent, with parents first; and the metres of a unit."""
    parts = re.split(r"(?m)^[ \t]*:(\w+)", re.sub(r"#.*", "", text))
    sections = defaultdict(str, zip(parts[1::2], parts[2::2]))
    units = _fields(sections["units"])
    to_degrees = np.degrees(1) if units["angle"] == ["rad"] else 1.0
    bones = {"root": _Bone(np.zeros(3), np.eye(3), _fields(sections["root"])["order"])}
    for block in re.split(r"\bbegin\b", sections["bonedata"])[1:]:
        fields = _fields(block)
        if [len(fields[key]) for key in ("name", "direction", "length", "axis")] != [1, 3, 1, 4]:
            raise ValueError(f"bone {len(bones)} lacks its name, direction, length or axis")
        order = fields["axis"][3][::-1]
        if sorted(order) != list("xyz"):
            raise ValueError(f"bone {fields['name'][0]} has no order of axes such as XYZ")
        angles = np.array([[float(fields["axis"]["xyz".index(axis)]) for axis in order]]) * to_degrees
        vector = np.array(fields["direction"], dtype=float) * float(fields["length"][0])
        bones[fields["name"][0]] = _Bone(vector, turns(order, angles)[0], fields["dof"])
    children = _fields(sections["hierarchy"])
    parents, waiting = {"root": ""}, ["root"]
    for name in waiting:
        for child in children[name]:
            if child in parents or child not in bones:
                raise ValueError(f"the hierarchy has {child} twice, or the bones lack it")
            parents[child] = name
            waiting.append(child)
    return bones, parents, METRES["inch"] / (float((units["length"] or ["1"])[0]) or 1.0)


def _fields(text: str) -> dict[str, list[str]]:
    return defaultdict(list, {cells[0]: cells[1:] for line in text.splitlines() if (cells := line.split())})


def _read_channels(text: str, bones: dict[str, _Bone]) -> tuple[dict[str, np.ndarray], int]:
    rows: dict[str, list[list[str]]] = {name: [] for name in bones}
    count = 0
    for name, *values in filter(None, map(str.split, text.splitlines())):
        if name.isdigit():
            count += 1
        elif name[0] not in "#:":
            if name not in bones or len(values) != len(bones[name].channels):
                raise ValueError(f"{name} in frame {count} does not fit the skeleton")
            rows[name].append(values)
    if not count or any(len(rows[name]) != count for name, bone in bones.items() if bone.channels):
        raise ValueError("it has no frame, or one that lacks a bone: it may be cut off")
    return {
        name: np.array(own, dtype=float).reshape(count, len(bones[name].channels)) for name, own in rows.items()
    }, count
