"""Random choices and smooth noise for making motion."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from scipy.ndimage import gaussian_filter1d

from actpose.training.shipped.labelling import FPS

T = TypeVar("T")


class Dice(np.random.Generator):
    def __init__(self, seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.integers(len(options)))]

    def chance(self, share: float) -> bool:
        return self.random() < share

    def wander(self, shape: int | tuple[int, ...], spread: float, seconds: float = 0.5) -> np.ndarray:
        """Smooth noise along the first axis, at FPS."""
        width = seconds * FPS
        return spread * np.sqrt(2 * np.sqrt(np.pi) * width) * gaussian_filter1d(self.normal(size=shape), width, 0)


def ease(progress: np.ndarray) -> np.ndarray:
    """From 0 to 1, starting and ending gently."""
    return np.sin(np.pi / 2 * np.clip(progress, 0, 1)) ** 2
