"""Running a network on LiteRT."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from actpose.cues.crop import Crop
from actpose.cues.exposure import brightened, gain_for
from actpose.cues.network import weights

_HEADROOM = 1.1
_COARSE_GAIN = 3.0
"""Beyond it the picture is brightened before it is cut, since rounding would leave the crop a few grey levels."""


@dataclass(frozen=True)
class Recipe:
    """How a network is made from a file of weights. Numbers name tensors of that very file."""

    name: str
    """Names the cached result, so it must change with the recipe."""
    file: str
    side: int
    black: float
    """Input values run from this to 1."""
    border: int
    outputs: Sequence[int]
    eight_bit: tuple[int, int]
    """The span that runs in 8 bits. The first layers and the heads lose too much by it."""
    small_filters: tuple[int, int] | None = None
    """A span in which only the filters have 8 bits."""
    channels: tuple[int, list[int]] | None = None
    """An output, and those of its channels that are used."""
    window: tuple[slice, slice, int] | None = None
    """The rows and columns of the crop that are used, and the tensor that gets its full size back."""

    @property
    def part(self) -> tuple[slice, slice]:
        return self.window[:2] if self.window else (slice(0, self.side), slice(0, self.side))

    def prepare(self, original: bytes) -> bytes:
        from actpose.cues.network.graph import Graph  # Slow to import, and needed only once on each machine.

        graph = Graph(original)
        graph.keep(self.outputs)
        if self.channels:
            graph.choose_channels(*self.channels)
        if self.small_filters:
            graph.shrink_filters(*self.small_filters)
        if self.window:
            graph.narrow(*self.window)
        rows, columns = self.part
        samples = (image[rows, columns] * np.float32((1 - self.black) / 255) + self.black for image in self._clutter())
        graph.quantize(*self.eight_bit, samples, _HEADROOM)
        return graph.pack()

    def _clutter(self) -> Iterator[np.ndarray]:
        """Overlapping ellipses have the statistics of photographs, and set the 8-bit ranges as well as people do."""
        random = np.random.default_rng(0)
        for _ in range(12):
            image = np.zeros((self.side, self.side, 3), np.uint8)
            for length in np.geomspace(self.side, 3, 150):
                box = (
                    random.uniform(0, self.side, 2).tolist(),
                    (length, length * random.uniform(0.1, 1)),
                    random.uniform(0, 180),
                )
                cv2.ellipse(image, box, random.uniform(0, 255, 3).tolist(), cv2.FILLED, cv2.LINE_AA)
            yield image


class Network:
    def __init__(self, recipe: Recipe, own_weights: str) -> None:
        self.recipe = recipe
        content = weights.prepared(recipe.file, recipe.name, recipe.prepare, own_weights)
        with _without_banner():
            self._interpreter = Interpreter(model_content=content, num_threads=1)
            self._interpreter.allocate_tensors()

    def run(self, rgb: np.ndarray, crop: Crop) -> list[np.ndarray]:
        recipe = self.recipe
        pixels = crop.cut(rgb, recipe.side, *recipe.part, recipe.border)
        if (gain := gain_for(pixels)) > _COARSE_GAIN:
            pixels = crop.cut(brightened(rgb, gain), recipe.side, *recipe.part, recipe.border)
        elif gain > 1:
            pixels = cv2.convertScaleAbs(pixels, alpha=gain)
        scale = (1 - recipe.black) / 255
        cv2.addWeighted(pixels, scale, pixels, 0, recipe.black, self._interpreter.tensor(0)()[0], cv2.CV_32F)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output)[0] for output in recipe.outputs]


@contextmanager
def _without_banner() -> Iterator[None]:
    """LiteRT's C++ announces its delegate on standard error, and has no switch for it."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
