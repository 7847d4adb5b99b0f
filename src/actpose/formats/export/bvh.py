"""BVH for Blender: a rigid skeleton in metres, with y up, that rests upright and faces +z."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from actpose.body.joints import BONES, JOINT_PARENTS, JOINTS
from actpose.errors import InputError
from actpose.formats.export.poses import frame_rate, oriented
from actpose.formats.space import Z_UP_FROM
from actpose.records import Motion

_MOST_FRAMES = 2_000_000
_LONGEST_GAP = 1.0
"""Seconds that are bridged."""
_FILE_FROM_WORLD = Rotation.from_matrix(Z_UP_FROM["y"].T)
_REST_FROM_BODY = Rotation.from_matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
_LINKS = {"neck": "spine", "head": "throat"} | {
    f"{side}_{joint}": f"{side}_{link}"
    for side in ("left", "right")
    for joint, link in (("shoulder", "collar"), ("hip", "loin"))
}
"""The pelvis and the neck each carry three bones. A further link at the start of each lets it point its own way."""
_END_OFFSETS = {"head": (0, 0.16, 0), "wrist": (0, -0.1, 0), "ankle": (0, -0.06, 0.14)}


@dataclass(frozen=True, eq=False)
class _Node:
    name: str
    parent: str | None
    offset: np.ndarray
    turn: Rotation
    """World from this node, in each frame."""


def visits(motion: Motion) -> list[Motion]:
    """Cut where the person is absent, since a BVH file would have to fill that time with frames."""
    steps = np.diff(motion.times)
    longest = max(_LONGEST_GAP, 3 * np.median(steps)) if len(steps) else 0
    cuts = np.flatnonzero(steps > longest) + 1
    return [Motion(*part) for part in zip(np.split(motion.times, cuts), np.split(motion.positions, cuts))]


def write_bvh(path: Path, motion: Motion) -> None:
    """Frames are evenly spaced from the first pose, and gaps are bridged."""
    rate, start = frame_rate(motion.times), motion.times[0]
    count = round((motion.times[-1] - start) * rate) + 1
    if count > _MOST_FRAMES:
        raise InputError(f"{path.name} would have more than {_MOST_FRAMES} frames: cut the take, or write TRC")
    motion = oriented(motion)[0]
    if not len(motion.times):
        raise InputError(f"{path.name} needs both hips and both shoulders in some frame of the take")
    times = start + np.arange(count) / rate
    positions = np.apply_along_axis(lambda values: np.interp(times, motion.times, values), 0, motion.positions)
    motion, orientations = oriented(Motion(times, positions))
    nodes = {node.name: node for node in _nodes(motion.positions, orientations)}
    lines, columns = ["HIERARCHY"], [_FILE_FROM_WORLD.apply(motion.positions[:, 0])]
    _describe(nodes[JOINTS[0]], nodes, lines, columns, indent="")
    lines += ["MOTION", f"Frames: {count}", f"Frame Time: {1 / rate:.8f}"]
    np.savetxt(path, np.hstack(columns), fmt="%.4f", header="\n".join(lines), comments="")


def _nodes(positions: np.ndarray, orientations: np.ndarray) -> Iterator[_Node]:
    """The fitted body gives each bone its twist. It is then swung to point at its joint, so errors do not add up."""
    fitted = [Rotation.from_quat(own) for own in orientations.swapaxes(0, 1)]
    turns = dict(zip(JOINTS, fitted))
    places, offsets = {0: positions[:, 0]}, {JOINTS[0]: np.zeros(3)}
    for parent, child in BONES:
        bones = positions[:, child] - positions[:, parent]
        direction = np.median(fitted[parent].inv().apply(bones), axis=0) * (0, 1, 1)
        if JOINTS[child] not in _LINKS or not direction.any():
            direction = np.array([0.0, 0.0, -1.0])
        offset = direction / np.linalg.norm(direction) * np.median(np.linalg.norm(bones, axis=1))
        turn = _swing(fitted[parent].apply(direction), positions[:, child] - places[parent]) * fitted[parent]
        turns[_LINKS.get(JOINTS[child], JOINTS[parent])] = turn
        places[child], offsets[JOINTS[child]] = places[parent] + turn.apply(offset), offset
    for name, parent in zip(JOINTS, JOINT_PARENTS):
        carrier = JOINTS[parent] if parent >= 0 else None
        if link := _LINKS.get(name):
            yield _Node(link, carrier, np.zeros(3), turns[link])
        yield _Node(name, link or carrier, offsets[name], turns[name])


def _swing(starts: np.ndarray, ends: np.ndarray) -> Rotation:
    """The least rotation from each direction to the other."""
    scalars = np.linalg.norm(starts, axis=1) * np.linalg.norm(ends, axis=1) + (starts * ends).sum(axis=1)
    return Rotation.from_quat(np.column_stack([np.cross(starts, ends), scalars + 1e-12]))


def _describe(node: _Node, nodes: dict[str, _Node], lines: list[str], columns: list[np.ndarray], indent: str) -> None:
    """Append the node and those below it to the hierarchy, and their channels to the columns."""
    above = _REST_FROM_BODY * nodes[node.parent].turn.inv() if node.parent else _FILE_FROM_WORLD
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # In gimbal lock, any solution will do.
        angles = (above * node.turn * _REST_FROM_BODY.inv()).as_euler("YXZ", degrees=True)
    columns.append(np.unwrap(angles, period=360, axis=0))
    channels = ("3 " if node.parent else "6 Xposition Yposition Zposition ") + "Yrotation Xrotation Zrotation"
    lines += [f"{indent}{'JOINT' if node.parent else 'ROOT'} {node.name}", f"{indent}{{"]
    lines += [f"{indent}\t{_offset(_REST_FROM_BODY.apply(node.offset))}", f"{indent}\tCHANNELS {channels}"]
    for child in nodes.values():
        if child.parent == node.name:
            _describe(child, nodes, lines, columns, indent + "\t")
    if end := _END_OFFSETS.get(node.name.rpartition("_")[2]):
        lines += [f"{indent}\t{line}" for line in ("End Site", "{", f"\t{_offset(np.array(end))}", "}")]
    lines.append(f"{indent}}}")


def _offset(vector: np.ndarray) -> str:
    return "OFFSET {:.5f} {:.5f} {:.5f}".format(*vector)
