"""A body as a picture: which cells of a window show hair, skin, shirt, trousers and shoes."""

from typing import NamedTuple

import numpy as np

from actpose.body.joints import SIDES
from actpose.body.kinematics import link_frames
from actpose.body.raster import draw_part, project_balls
from actpose.body.skeleton import PARAMETER_INDEX
from actpose.body.surface import BALL_COUNT, BALLS, PARTS, SURFACE, place_balls
from actpose.compiled import kernel

SLEEVES, TROUSERS = PARAMETER_INDEX["sleeves"], PARAMETER_INDEX["trousers"]
MATERIAL_COUNT = 5
HAIR, SKIN, SHIRT, LEGWEAR, SHOES = range(MATERIAL_COUNT)


def _sided_pieces(side: str) -> list[tuple[tuple[str, ...], int, int, int]]:
    whole = {"belly": LEGWEAR, "chest": SHIRT, "collar": SHIRT, "hand": SKIN, "foot": SHOES}
    pieces = [(PARTS[f"{side}_{part}"], material, -1, 0) for part, material in whole.items()]
    for parts, cloth, hem in ((("upper_arm", "forearm"), SHIRT, SLEEVES), (("thigh", "shin"), LEGWEAR, TROUSERS)):
        pieces += [(PARTS[f"{side}_{part}"], of, hem, bone) for bone, part in enumerate(parts) for of in (cloth, SKIN)]
    return pieces


_PIECES = [
    (("skull", "skull"), HAIR, -1, 0),
    (("jaw", "jaw"), SKIN, -1, 0),
    (PARTS["neck"], SKIN, -1, 0),
    *_sided_pieces(SIDES[0]),
    *_sided_pieces(SIDES[1]),
]
"""Two balls and a material. On a limb also the parameter that places the hem, and which of its two bones it is."""
_ENDS = np.array([[list(BALLS).index(ball) for ball in piece[0]] for piece in _PIECES])
_MATERIALS, _HEMS, _BONES = np.array([piece[1:] for piece in _PIECES]).T.copy()
_SETBACKS = np.array([0.06 * piece[0][0].endswith("seat") for piece in _PIECES])
"""The shirt hangs over the belt, whichever of them is a little nearer."""
_PIECE_COUNT = len(_PIECES)
_LANES = 32
"""The pieces are drawn side by side, and the processor likes a round number of them."""
_SURFACE = SURFACE.copy()
_SURFACE[list(BALLS).index("jaw")] = 0.055, 0, 0.01, 0.068
"""Far enough forward to show before the hair."""


class Canvas(NamedTuple):
    """A window's camera, the latest body that was painted in it, and room to work in."""

    projection: np.ndarray
    squeeze: float
    """Both as the rasteriser takes them."""
    painted: np.ndarray
    """(materials + 1, rows) bit rows: what shows of each material, and the whole body."""
    balls: np.ndarray
    discs: np.ndarray
    ends: np.ndarray
    rows: np.ndarray
    spans: np.ndarray
    depths: np.ndarray
    order: np.ndarray

    @classmethod
    def of(cls, projection: np.ndarray, rows: int) -> "Canvas":
        """`projection` (3, 4) leads from the world to column, row and depth."""
        across, down = np.linalg.norm(np.cross(projection[:2, :3], projection[2, :3]), axis=1)
        return cls(
            projection=(projection / [[across / down], [1], [1]]).astype(np.float32),
            squeeze=float(across / down),
            painted=np.zeros((MATERIAL_COUNT + 1, rows), np.uint64),
            balls=np.zeros((BALL_COUNT, 4), np.float32),
            discs=np.zeros((BALL_COUNT, 3, 1), np.float32),
            ends=np.zeros((2, 3, _LANES), np.float32),
            rows=np.zeros((rows, _LANES), np.uint64),
            spans=np.zeros((_PIECE_COUNT, 2), np.int64),
            depths=np.zeros(_PIECE_COUNT),
            order=np.arange(_PIECE_COUNT),
        )

    def picture_of(self, body: np.ndarray) -> np.ndarray:
        """A copy of `painted`, for this body."""
        paint(body, *link_frames(body), self)
        return self.painted.copy()


@kernel
def paint(body: np.ndarray, links: np.ndarray, rotations: np.ndarray, canvas: Canvas) -> None:
    """The nearest piece goes first, and keeps its cells."""
    rows, spans, shown = canvas.rows, canvas.spans, canvas.painted
    place_balls(body, links, rotations, _SURFACE, canvas.balls)
    project_balls(canvas.balls[:, :, None], canvas.projection, canvas.discs)
    tallest = _cut_pieces(body, canvas)
    rows[:tallest] = 0
    draw_part(rows[:tallest], canvas.ends[0], canvas.ends[1], canvas.squeeze)
    _sort(canvas.order, canvas.depths)

    shown[:] = 0
    for piece in canvas.order:
        top, material = spans[piece, 0], _MATERIALS[piece]
        for row in range(top, spans[piece, 1]):
            shown[material, row] |= rows[row - top, piece] & ~shown[MATERIAL_COUNT, row]
            shown[MATERIAL_COUNT, row] |= rows[row - top, piece]


@kernel
def _cut_pieces(body: np.ndarray, canvas: Canvas) -> int:
    """Each piece's two discs, moved up to row 0 so that all are drawn in few rows. Returns how many."""
    discs, balls, ends, spans, depths = canvas.discs, canvas.balls, canvas.ends, canvas.spans, canvas.depths
    tallest = 0
    for piece in range(_PIECE_COUNT):
        start, stop, first, second = 0.0, 1.0, _ENDS[piece, 0], _ENDS[piece, 1]
        if _HEMS[piece] >= 0:
            hem = min(max(body[_HEMS[piece]] - _BONES[piece], 0.0), 1.0)
            start, stop = (hem, 1.0) if _MATERIALS[piece] == SKIN else (0.0, hem)
        depths[piece] = _SETBACKS[piece]
        for axis in range(3):
            near, far = discs[first, axis, 0], discs[second, axis, 0]
            ends[0, axis, piece], ends[1, axis, piece] = near + start * (far - near), near + stop * (far - near)
            near, far = balls[first, axis], balls[second, axis]
            depths[piece] += canvas.projection[2, axis] * (near + (start + stop) / 2 * (far - near))
        top = min(ends[0, 1, piece] - ends[0, 2, piece], ends[1, 1, piece] - ends[1, 2, piece])
        bottom = max(ends[0, 1, piece] + ends[0, 2, piece], ends[1, 1, piece] + ends[1, 2, piece])
        spans[piece, 0] = int(min(max(top + 1, 0), len(canvas.rows)))
        spans[piece, 1] = int(min(max(bottom + 1, 0), len(canvas.rows))) if stop > start else 0
        ends[0, 1, piece] -= spans[piece, 0]
        ends[1, 1, piece] -= spans[piece, 0]
        tallest = max(tallest, spans[piece, 1] - spans[piece, 0])
    return tallest


@kernel
def _sort(order: np.ndarray, keys: np.ndarray) -> None:
    """By insertion, since the order changes little from one sample to the next."""
    for count in range(1, len(order)):
        moved, place = order[count], count
        while place and keys[order[place - 1]] > keys[moved]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = moved
