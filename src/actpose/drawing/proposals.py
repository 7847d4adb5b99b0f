"""What the component cues found: each person's layers and proposal maps, as tiles along the picture's bottom."""

import cv2
import numpy as np

from actpose.drawing.text import draw_text
from actpose.records import View
from actpose.records.components import COLUMNS, MAPS, ROWS, PersonWindow, windows_in

_LAYER_COLOURS = np.array([(20, 20, 30), (80, 80, 90), (235, 235, 235), (60, 200, 90), (150, 60, 160)], np.uint8)
_SKIN_COLOUR = 255, 150, 110
_REGION_COLOURS = np.random.default_rng(0).integers(40, 255, (256, 3), np.uint8)
_JOINT_COLOURS = {
    "head": (255, 60, 60),
    "shoulder": (130, 0, 130),
    "wrist": (255, 230, 0),
    "pelvis": (0, 200, 60),
    "knee": (0, 0, 150),
    "ankle": (0, 230, 255),
}
_HEIGHT_SHARE = 0.2


def draw_proposals(rgb: np.ndarray, view: View) -> None:
    """In place. For each person: the scene's layers with skin, the colour regions, and the maps in one picture."""
    height, left = round(_HEIGHT_SHARE * len(rgb)), 0
    for person, figure in windows_in(view).items():
        tiles = cv2.resize(_tiles(figure), (3 * height * COLUMNS // ROWS, height), interpolation=cv2.INTER_NEAREST)
        place = rgb[-height:, left : left + tiles.shape[1]]
        place[:] = tiles[:, : place.shape[1]]
        draw_text(rgb, "new" if person is None else str(person), (left, len(rgb) - height))
        left += tiles.shape[1] + 4


def _tiles(figure: PersonWindow) -> np.ndarray:
    layers = _LAYER_COLOURS[figure.scene]
    layers[figure.skin > 127] = _SKIN_COLOUR
    maps = sum(figure.proposals[MAPS.index(name), ..., None] / 255 * shade for name, shade in _JOINT_COLOURS.items())
    regions = _REGION_COLOURS[figure.regions] * (figure.regions > 0)[..., None]
    return np.hstack([layers, regions, cv2.resize(cv2.convertScaleAbs(np.asarray(maps)), (COLUMNS, ROWS))])
