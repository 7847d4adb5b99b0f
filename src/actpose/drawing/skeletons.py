"""Skeletons with their rays and labels, as any camera sees them."""

import numpy as np

from actpose.body.joints import BONES, HEAD, JOINTS
from actpose.cameras.camera import Camera
from actpose.drawing.shapes import draw_dot, draw_line, draw_path
from actpose.drawing.text import draw_text, plate_size
from actpose.formats.ros.markers import colour_of
from actpose.records import FACE, NO_GESTURE, Actions, People, Ray, Skeleton

_HEAD_RADIUS = 0.11
"""Metres."""
_HEAD_CLEARANCE = 0.24
"""Metres around the head's joint, at the base of the skull, that no label should cover."""
_RAY_METRES = {FACE: (0.12, 0.4)}
_POINTING_METRES = (0.0, 3.0)
"""From where to where along itself a ray is drawn."""
_OUTLINE = (20, 20, 24)
_WHITE = (255, 255, 255)


def draw_people(
    rgb: np.ndarray, camera: Camera, people: People, actions: Actions, zoom: float = 1.0, solid: bool = False
) -> None:
    """In place, on the camera's image scaled by `zoom`. The left side is paler, and inferred limbs are thin.

    `solid` bodies have a head and thicker limbs, for where there is no picture behind them.
    """
    far_first = sorted(people.skeletons, key=lambda own: -np.linalg.norm(own.positions[0] - camera.centre))
    heads = {}
    for skeleton in far_first:
        pixels = camera.project(skeleton.positions) * zoom
        if not camera.lens.contains(pixels / zoom).any():
            continue
        distance = np.nanmedian(np.linalg.norm(skeleton.positions - camera.centre, axis=1))
        per_metre = zoom * camera.lens.focal / max(float(distance), 0.5)
        width = int(np.clip(per_metre * (0.04 if solid else 0.02), 2, min(rgb.shape[:2]) / (50 if solid else 120) + 2))
        _draw_skeleton(rgb, skeleton, pixels, width, per_metre * _HEAD_RADIUS if solid else 0)
        for ray in (ray for ray in actions.rays if ray.person == skeleton.person):
            _draw_ray(rgb, camera, ray, zoom, max(width // 2, 1))
        head = pixels[HEAD] if np.isfinite(pixels[HEAD]).all() else pixels[np.nanargmin(pixels[:, 1])]
        heads[skeleton.person] = box = np.r_[head - per_metre * _HEAD_CLEARANCE, head + per_metre * _HEAD_CLEARANCE]
        box[1] = min(box[1], np.nanmin(pixels[:, 1]) - per_metre * _HEAD_RADIUS)  # Above raised hands too.
    _draw_labels(rgb, heads, actions)


def caption(person: int, actions: Actions) -> str:
    """The id, and the label of each tier that has one."""
    tiers = actions.tiers.values() or [actions.actions]
    own = [action for tier in tiers for action in tier if action.person == person and action.label != NO_GESTURE]
    labels = [f"{action.label} ({action.side})" if action.side else action.label for action in own]
    return f"{person}  {', '.join(dict.fromkeys(labels))}".strip()


def _draw_skeleton(rgb: np.ndarray, skeleton: Skeleton, pixels: np.ndarray, width: int, head_radius: float) -> None:
    colour = colour_of(skeleton.person)
    pale = tuple((2 * 255 + channel) // 3 for channel in colour)
    widths = np.where(skeleton.seen, width, max(width // 3, 1)).tolist()
    for parent, child in BONES:
        draw_line(rgb, pixels[parent], pixels[child], _OUTLINE, widths[child] + 2)
    for parent, child in BONES:
        shade = pale if JOINTS[child].startswith("left") else colour
        draw_line(rgb, pixels[parent], pixels[child], shade, widths[child])
    draw_dot(rgb, pixels[HEAD], colour, max(round(head_radius), width))


def _draw_ray(rgb: np.ndarray, camera: Camera, ray: Ray, zoom: float, width: int) -> None:
    """A pointing ray ends at the floor. It goes in pieces, since a lens bends it and may see only some."""
    near, far = _RAY_METRES.get(ray.kind, _POINTING_METRES)
    if ray.kind != FACE and ray.direction[2] < 0 < ray.origin[2]:
        far = min(far, -ray.origin[2] / ray.direction[2])
    pixels = camera.project(ray.origin + np.linspace(near, far, 12)[:, None] * ray.direction) * zoom
    colour = _WHITE if ray.kind == FACE else colour_of(ray.person)
    draw_path(rgb, pixels, colour, width)
    draw_dot(rgb, pixels[-1], colour, 2 * width)


def _draw_labels(rgb: np.ndarray, heads: dict[int, np.ndarray], actions: Actions) -> None:
    """Each goes to the first place by its head that covers least of all heads and of the other labels."""
    taken = list(heads.values())
    for person in sorted(heads):
        text = caption(person, actions)
        size = np.array(plate_size(rgb, text))
        corners = np.clip(_places(heads[person], size), 0, np.maximum(rgb.shape[1::-1] - size, 0))
        boxes, others = np.hstack([corners, corners + size])[:, None], np.array(taken)
        shared = np.minimum(boxes[..., 2:], others[:, 2:]) - np.maximum(boxes[..., :2], others[:, :2])
        best = np.maximum(shared, 0).prod(axis=2).sum(axis=1).round().argmin()
        draw_text(rgb, text, tuple(corners[best]), colour_of(person))
        taken.append(boxes[best, 0])


def _places(head: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Upper left corners: above the head, higher, to its sides, and below it."""
    (left, top, right, bottom), (width, height) = head, size
    middle, level = (left + right - width) / 2, (top + bottom - height) / 2
    above = [(middle, top - rows * (height + 1)) for rows in (1, 2, 3)]
    beside = [(x, level + rows * (height + 1)) for rows in (0, 1, 2) for x in (right, left - width)]
    return np.array([*above, *beside, (middle, bottom), (middle, bottom + height + 1)])
