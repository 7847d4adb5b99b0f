"""Why a camera may show nobody although somebody is there."""

import math

import numpy as np

from actpose.records import Frame

_INTERVAL = 0.5
"""Seconds between examinations."""
_STRIDE = 8
_DARK, _GLARING, _FLAT = 20, 245, 8
"""Grey levels: of the highlights, of the shadows, and between the two."""
_STEEPEST = math.radians(70)


def trouble(frame: Frame) -> str:
    """Empty if the picture is fit for use."""
    if frame.picture is None:
        return ""
    shadows, highlights = np.percentile(frame.picture.luma()[::_STRIDE, ::_STRIDE], (5, 95))
    if highlights < _DARK:
        return "its pictures are too dark: add light, or raise the exposure"
    if shadows > _GLARING:
        return "its pictures are washed out: lower the exposure"
    if highlights - shadows < _FLAT:
        return "its pictures are blank: is the lens covered?"
    if -frame.camera.rotation[2, 2] > math.sin(_STEEPEST):
        return "it looks straight down, from where the network sees nobody: let it look from the side"
    return ""


class Troubles:
    def __init__(self) -> None:
        self._latest: dict[str, tuple[float, str]] = {}

    def of(self, frame: Frame) -> str:
        stamp, found = self._latest.get(frame.camera.name, (-math.inf, ""))
        if not 0 <= frame.stamp - stamp < _INTERVAL:
            self._latest[frame.camera.name] = frame.stamp, (found := trouble(frame))
        return found
