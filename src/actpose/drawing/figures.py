"""Stick figures and their labels, as any camera sees them."""

import cv2
import numpy as np

from actpose.body.joints import BONES, HEAD, JOINTS
from actpose.cameras.camera import Camera
from actpose.formats.ros.markers import colour_of
from actpose.records import Actions, People

Colour = tuple[int, int, int]
_FRACTION_BITS = 4
_FAR_OUTSIDE = 1e5


def draw_people(rgb: np.ndarray, camera: Camera, people: People, actions: Actions, zoom: float = 1.0) -> None:
    """In place, on the camera's image scaled by `zoom`. The left side is paler, and inferred limbs are thin."""
    labels = {action.person: action.label for action in actions.actions}
    width = max(2, round(max(rgb.shape) / 300))
    for skeleton in people.skeletons:
        pixels, colour = camera.project(skeleton.positions) * zoom, colour_of(skeleton.person)
        pale = tuple((2 * 255 + channel) // 3 for channel in colour)
        for parent, child in BONES:
            shade = pale if JOINTS[child].startswith("left") else colour
            draw_line(rgb, pixels[parent], pixels[child], shade, width if skeleton.seen[child] else 1)
        draw_dot(rgb, pixels[HEAD], colour, 2 * width)
        if camera.lens.contains(pixels / zoom).any():
            top = np.nanmean(pixels[:, 0]) - 14 * width, np.nanmin(pixels[:, 1]) - 9 * width
            draw_text(rgb, f"{skeleton.person} {labels.get(skeleton.person, '')}", top, colour)


def draw_line(rgb: np.ndarray, start: np.ndarray, end: np.ndarray, colour: tuple[int, ...], width: int = 1) -> None:
    if (np.abs([start, end]) < _FAR_OUTSIDE).all():
        cv2.line(rgb, _fixed_point(start), _fixed_point(end), colour, width, cv2.LINE_AA, _FRACTION_BITS)


def draw_dot(rgb: np.ndarray, centre: np.ndarray, colour: Colour, radius: int) -> None:
    if (np.abs(centre) < _FAR_OUTSIDE).all():
        cv2.circle(rgb, _fixed_point(centre), radius << _FRACTION_BITS, colour, cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)


def draw_text(rgb: np.ndarray, text: str, corner: tuple[float, float], colour: Colour = (255, 255, 255)) -> None:
    """On a dark plate whose lower left corner is given, moved into the image if need be."""
    size = max(0.5, max(rgb.shape) / 1200)
    weight = round(1.6 * size)
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, weight)
    x = int(np.clip(corner[0], 3, max(3, rgb.shape[1] - width - 3)))
    y = int(np.clip(corner[1], height + 3, rgb.shape[0] - below))
    rgb[max(y - height - 3, 0) : y + below, x - 3 : x + width + 3] //= 3
    cv2.putText(rgb, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, colour, weight, cv2.LINE_AA)


def _fixed_point(pixel: np.ndarray) -> list[int]:
    return [round(value * (1 << _FRACTION_BITS)) for value in pixel]
