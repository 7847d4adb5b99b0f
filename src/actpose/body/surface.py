"""The body's surface: balls that ride on the links, and parts that each wrap two balls, like tapered capsules."""

from typing import NamedTuple

import numpy as np

from actpose.body.joints import SIDES
from actpose.body.skeleton import LINK_INDEX, PARAMETER_INDEX
from actpose.body.vectors import Vector
from actpose.compiled import kernel


class Ball(NamedTuple):
    link: str
    offset: Vector
    radius: float
    girth: str
    """The part whose girth scales the offset and the radius."""


def _sided_balls(side: str, sign: int) -> dict[str, Ball]:
    balls = {
        "seat": Ball("pelvis", (0.005, sign * 0.065, 0.02), 0.115, "belly"),
        "waist": Ball("pelvis", (0.035, sign * 0.05, 0.2), 0.11, "belly"),
        "chest": Ball("neck", (0.03, sign * 0.065, -0.16), 0.118, "chest"),
        "shoulder": Ball(f"{side}_shoulder", (-0.005, 0, 0.005), 0.062, "arms"),
        "elbow": Ball(f"{side}_elbow", (0, 0, 0), 0.046, "arms"),
        "wrist": Ball(f"{side}_wrist", (0, 0, 0), 0.034, "arms"),
        "hand": Ball(f"{side}_wrist", (0, 0, -0.105), 0.036, "arms"),
        "hip": Ball(f"{side}_hip", (0.025, -sign * 0.012, -0.055), 0.1, "thighs"),
        "knee": Ball(f"{side}_knee", (0, 0, 0), 0.076, "shins"),
        "ankle": Ball(f"{side}_ankle", (-0.012, 0, -0.03), 0.065, "shins"),
        "toe": Ball(f"{side}_ankle", (0.16, 0, -0.054), 0.043, "shins"),
    }
    return {f"{side}_{name}": ball for name, ball in balls.items()}


BALLS = {
    "collar": Ball("neck", (-0.02, 0, 0.025), 0.072, "chest"),
    "jaw": Ball("head", (0.04, 0, -0.01), 0.07, "head"),
    "skull": Ball("head", (0, 0, 0.062), 0.105, "head"),
    **_sided_balls(SIDES[0], 1),
    **_sided_balls(SIDES[1], -1),
}


def _sided_parts(side: str, **parts: tuple[str, str]) -> dict[str, tuple[str, ...]]:
    return {
        f"{side}_{name}": tuple(end if end in BALLS else f"{side}_{end}" for end in ends)
        for name, ends in parts.items()
    }


_TRUNK = {"belly": ("seat", "waist"), "chest": ("waist", "chest"), "collar": ("collar", "shoulder")}
_ARM = {"upper_arm": ("shoulder", "elbow"), "forearm": ("elbow", "wrist"), "hand": ("wrist", "hand")}
_LEG = {"thigh": ("hip", "knee"), "shin": ("knee", "ankle"), "foot": ("ankle", "toe")}
LIMBS = {
    "trunk": {"neck": ("collar", "jaw"), "head": ("jaw", "skull")}
    | _sided_parts(SIDES[0], **_TRUNK)
    | _sided_parts(SIDES[1], **_TRUNK),
    **{f"{side}_arm": _sided_parts(side, **_ARM) for side in SIDES},
    **{f"{side}_leg": _sided_parts(side, **_LEG) for side in SIDES},
}
"""The parts of each limb, and the two balls of each part. A limb has one outline, and hides others as a whole."""
PARTS = {name: ends for parts in LIMBS.values() for name, ends in parts.items()}

# The same as arrays, for the kernels.
BALL_COUNT = len(BALLS)
BALL_LINKS = np.array([LINK_INDEX[ball.link] for ball in BALLS.values()])
PART_BALLS = np.array([[list(BALLS).index(end) for end in ends] for ends in PARTS.values()])
LIMB_STARTS = np.cumsum([0, *map(len, LIMBS.values())])
"""Limb i has the parts from LIMB_STARTS[i] up to LIMB_STARTS[i + 1]."""
SURFACE = np.array([(*ball.offset, ball.radius) for ball in BALLS.values()])
"""(balls, 4) offsets and radii."""
_BALL_GIRTHS = np.array([PARAMETER_INDEX[f"{ball.girth}_girth"] for ball in BALLS.values()])


@kernel
def place_balls(
    body: np.ndarray, links: np.ndarray, rotations: np.ndarray, surface: np.ndarray, balls: np.ndarray
) -> None:
    """Fill `balls` (balls, 4) with centres in the world and radii, from the frames that `place_links` gives."""
    for ball in range(BALL_COUNT):
        link, girth = BALL_LINKS[ball], body[_BALL_GIRTHS[ball]]
        for axis in range(3):
            offset = 0.0
            for along in range(3):
                offset += rotations[link, axis, along] * surface[ball, along]
            balls[ball, axis] = links[link, axis] + girth * offset
        balls[ball, 3] = girth * surface[ball, 3]
