"""How much of a state the picture bears out, which decides whether somebody is there."""

from dataclasses import dataclass

import numpy as np

from actpose.body.raster import from_bit_rows
from actpose.pose.components.likelihood import covered_by
from actpose.pose.components.painting import Sight, painted
from actpose.pose.components.search import Moment
from actpose.pose.components.state import joints_of
from actpose.records.components import COLUMNS, FOREGROUND, HIDDEN, ROWS, SHADOW


@dataclass(frozen=True, eq=False)
class Support:
    """A cell is open unless it is hidden, or somebody else is painted there."""

    foreground_share: float
    """Of the body's open cells. A shadow counts half."""
    open_share: float
    materials: np.ndarray
    """(materials, ROWS, COLUMNS) bool: the open cells of each."""
    joints: np.ndarray
    """(15,) bool: on open foreground."""

    @classmethod
    def of(cls, moment: Moment, state: np.ndarray) -> "Support":
        figure, sight = moment.figure, Sight.of(moment.figure.projection)
        is_open = ~covered_by(moment.others, state, sight).any(axis=0) & (figure.scene != HIDDEN)
        evidence = is_open * ((figure.scene == FOREGROUND) + 0.5 * (figure.scene == SHADOW))
        shown = from_bit_rows(painted(state, sight)).view(bool)
        body, open_cells = shown[-1], (shown[-1] & is_open).sum() or 1
        columns, rows, depths = figure.projection[:, :3] @ joints_of(state).T + figure.projection[:, 3:]
        cells = np.round([rows / depths, columns / depths]).astype(int).clip(0, [[ROWS - 1], [COLUMNS - 1]])
        shares = evidence[body].sum() / open_cells, open_cells / (body.sum() or 1)
        return cls(*shares, shown[:-1] & is_open, evidence[tuple(cells)] > 0)

    def reaches(self, foreground_share: float, open_share: float) -> bool:
        return bool(self.foreground_share > foreground_share and self.open_share > open_share)
