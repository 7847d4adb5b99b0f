"""Our joints, from the names that skeletons and marker sets give their points."""

import re
from collections.abc import Sequence

import numpy as np

from actpose.body.joints import JOINTS, SIDES
from actpose.errors import InputError

_LIMBS = {
    "shoulder": "arm uparm upperarm shldr humerus oa sjc shoulder clo sho acromium acromion acr acro sae shouldertop",
    "elbow": "elbow+melbow lelbow+melbow elbowmed+elbowlat elbow forearm lowarm lowerarm radius ua ejc huo elb+melb "
    "elb+elbmed elb+elm lel+mel hle+hme elbowout+elbowin elb elbowout lel hle",
    "wrist": "wrist hand ha wjc rao wra+wrb wristmed+wristlat lwrist+mwrist w1+w2 wr1+wr2 wrr+wru iwr+owr rsp+usp "
    "rad+uln faradius+faulna wristin+wristout wri wr wrb wra",
    "hip": "upleg upperleg thigh femur os hjc fep hip",
    "knee": "knee+mknee knee+kneemed knee leg lowleg lowerleg shin calf tibia us kjc feo kne+mkne kne+knm kne+knemed "
    "kneelat+kneemed lfc+mfc fle+fme kneeout+kneein kne kneelat lfc fle kneeout",
    "ankle": "ankle+mankle ankle+anklemed ankle foot fu ajc tio ank+med ank+mank ank+ankmed anklelat+anklemed "
    "lmal+mmal fal+tam ankleout+anklein ank anklelat lmal fal ankleout",
}
"""Names without their side, best first; `+` takes the middle of several points. A bone stands for its near end."""
_MIDDLE = {
    "neck": "upperneck neck1 brk neck neck01 trxo c7+clav",
    "head": "head ohw lear+rear leftear+rightear lfhd+rfhd+lbhd+rbhd",
}
_FARTHEST = 1e9
_FRONT_OF_PELVIS = "asi asis fwt ias"
_BACK_OF_PELVIS = "lpsi+rpsi lpsis+rpsis lbwt+rbwt lips+rips sacr sacrum vsacral"
_HIP_FROM_FRONT_OF_PELVIS = (-0.19, 0.36, -0.30)
"""Forward, outward and up, in distances between the front iliac spines (Bell, Pedersen and Brand 1990)."""


def our_joints(named: dict[str, np.ndarray], mapping: Sequence[str] = ()) -> np.ndarray:
    """(n, 15, 3). `mapping` has the user's entries `joint=point+point`. Raises ValueError for a missing limb joint."""
    points = {
        _plain(name): np.where((np.abs(point) < _FARTHEST).all(axis=1, keepdims=True), point, np.nan)
        for name, point in reversed(named.items())
    }
    found = {f"{side}_{part}": _find(points, names, side) for part, names in _LIMBS.items() for side in SIDES}
    if found["left_hip"] is None or found["right_hip"] is None:
        found |= _hips_from_pelvis_markers(points)
    mapped = _mapped(points, mapping, list(named))
    joints = {name: point for name, point in (found | mapped).items() if point is not None}
    if missing := [name for name in found if name not in joints]:
        raise ValueError(
            f"none of its points ({', '.join(list(named)[:6])}, ...) is known as {', '.join(missing)}; name them as in "
            f"`--set recording.markers={missing[0]}=A+B`"
        )
    joints["pelvis"] = (joints["left_hip"] + joints["right_hip"]) / 2
    shoulders = (joints["left_shoulder"] + joints["right_shoulder"]) / 2
    for name, share in (("neck", 0.15), ("head", 0.4)):
        point = mapped.get(name, _find(points, _MIDDLE[name]))
        joints[name] = shoulders + share * (shoulders - joints["pelvis"]) if point is None else point
    return np.stack([joints[name] for name in JOINTS], axis=1)


def _mapped(points: dict[str, np.ndarray], mapping: Sequence[str], names: list[str]) -> dict[str, np.ndarray]:
    joints = {}
    for joint, _, markers in (entry.partition("=") for entry in mapping):
        if joint.strip() not in JOINTS[1:]:
            raise InputError(f"recording.markers cannot place '{joint}': choose from {', '.join(JOINTS[1:])}")
        if unknown := [name for name in markers.split("+") if _plain(name) not in points]:
            raise InputError(f"recording.markers names '{unknown[0]}', but the file has only {', '.join(names[:200])}")
        joints[joint.strip()] = np.mean([points[_plain(name)] for name in markers.split("+")], axis=0)
    return joints


def _plain(name: str) -> str:
    """Without the prefix of a subject or rig, as in `mixamorig:LeftArm` and `Bip01 L Thigh`, or OpenCap's suffix."""
    return re.sub(r"^(bip\d+|mixamorig\d*|ccbase)|study$", "", re.sub(r"[\W_]", "", name.rpartition(":")[2].lower()))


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
