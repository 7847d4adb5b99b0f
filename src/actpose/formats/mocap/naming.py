"""Our joints, from the names that skeletons and marker sets give their points."""

import re

import numpy as np

from actpose.body.joints import JOINTS, SIDES

_LIMBS = {
    "shoulder": "arm uparm upperarm shldr humerus oa sjc shoulder clo sho acromium acromion",
    "elbow": "elbow forearm lowarm lowerarm radius ua ejc huo elb+melb elb",
    "wrist": "wrist hand ha wjc rao wra+wrb wristmed+wristlat wrb",
    "hip": "upleg upperleg thigh femur os hjc fep hip",
    "knee": "knee leg lowleg lowerleg shin calf tibia us kjc feo kne+mkne kne+knm kne kneelat+kneemed kneelat",
    "ankle": "ankle foot fu ajc tio ank+med ank anklelat+anklemed anklelat",
}
"""Names without their side, best first; `+` takes the middle of several points. A bone stands for its near end."""
_MIDDLE = {
    "neck": "upperneck neck1 brk neck neck01 trxo c7+clav",
    "head": "head ohw lear+rear leftear+rightear lfhd+rfhd+lbhd+rbhd",
}
_FARTHEST = 1e9
_FRONT_OF_PELVIS = "asi asis fwt"
_BACK_OF_PELVIS = "lpsi+rpsi lpsis+rpsis lbwt+rbwt sacr vsacral"
_HIP_FROM_FRONT_OF_PELVIS = (-0.19, 0.36, -0.30)
"""Forward, outward and up, in distances between the front iliac spines (Bell, Pedersen and Brand 1990)."""


def our_joints(named: dict[str, np.ndarray]) -> np.ndarray:
    """(n, 15, 3). Raises ValueError where a limb joint is not among the points."""
    points = {
        _plain(name): np.where((np.abs(point) < _FARTHEST).all(axis=1, keepdims=True), point, np.nan)
        for name, point in reversed(named.items())
    }
    found = {f"{side}_{part}": _find(points, names, side) for part, names in _LIMBS.items() for side in SIDES}
    if found["left_hip"] is None or found["right_hip"] is None:
        found |= _hips_from_pelvis_markers(points)
    joints = {name: point for name, point in found.items() if point is not None}
    if missing := [name for name in found if name not in joints]:
        raise ValueError(f"none of its points ({', '.join(list(named)[:6])}, ...) is known as {', '.join(missing)}")
    joints["pelvis"] = (joints["left_hip"] + joints["right_hip"]) / 2
    shoulders = (joints["left_shoulder"] + joints["right_shoulder"]) / 2
    for name, share in (("neck", 0.15), ("head", 0.4)):
        point = _find(points, _MIDDLE[name])
        joints[name] = shoulders + share * (shoulders - joints["pelvis"]) if point is None else point
    return np.stack([joints[name] for name in JOINTS], axis=1)


def _plain(name: str) -> str:
    """Without the prefix of a subject or rig, as in `mixamorig:LeftArm` and `Bip01 L Thigh`."""
    return re.sub(r"^(bip\d+|mixamorig\d*|ccbase)", "", re.sub(r"[\W_]", "", name.rpartition(":")[2].lower()))


def _find(points: dict[str, np.ndarray], names: str, side: str = "") -> np.ndarray | None:
    for name in names.split():
        for spelling in (f"{side}{{}}", f"{side[:1]}{{}}", f"{{}}{side[:1]}", f"{{}}{side}"):
            parts = [spelling.format(part) for part in name.split("+")]
            if all(part in points for part in parts):
                return np.mean([points[part] for part in parts], axis=0)
    return None


def _hips_from_pelvis_markers(points: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    left, right = (_find(points, _FRONT_OF_PELVIS, side) for side in SIDES)
    back = _find(points, _BACK_OF_PELVIS)
    if left is None or right is None or back is None:
        return {}
    front, leftward = (left + right) / 2, left - right
    up = np.cross(front - back, leftward)
    up /= np.linalg.norm(up, axis=1, keepdims=True)
    ahead, outward, above = _HIP_FROM_FRONT_OF_PELVIS
    middle = front + ahead * np.cross(leftward, up) + above * up * np.linalg.norm(leftward, axis=1, keepdims=True)
    return {"left_hip": middle + outward * leftward, "right_hip": middle - outward * leftward}
