"""Text in any script, on a dark plate."""

import functools
import importlib.util
import logging
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from actpose.drawing.shapes import Colour

_LEAST_HEIGHT = 14
"""Pixels, of the font."""
_HEIGHT_SHARE = 1 / 32
"""Of the picture's height."""
_LONGEST = 60
"""Characters."""


def font_for(text: str) -> Path:
    """Matplotlib's DejaVu, or an installed font if that has all the characters and DejaVu may not."""
    return _font_with("".join(dict.fromkeys(letter for letter in text if not letter.isascii())))


@functools.lru_cache(maxsize=256)
def _font_with(letters: str) -> Path:
    if letters and shutil.which("fc-list"):
        pattern = ":outline=true:charset=" + " ".join(f"{ord(letter):x}" for letter in f"a0({letters}")
        listing = subprocess.run(["fc-list", "--format=%{file}\n", pattern], capture_output=True, text=True).stdout
        if files := listing.splitlines():
            return Path(min(files, key=lambda file: ("Sans" not in file, "Bold" in file, len(file), file)))
        logging.getLogger(__name__).warning("No installed font has the letters %s: install one that does", letters)
    package = importlib.util.find_spec("matplotlib")  # Importing it would take 0.2 s.
    assert package and package.origin
    return Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"


def plate_size(rgb: np.ndarray, text: str) -> tuple[int, int]:
    """The width and height that `draw_text` will cover."""
    height, width = _lettering(text, _font_height(rgb)).shape
    return width, height


def draw_text(rgb: np.ndarray, text: str, corner: tuple[float, float], colour: Colour = (255, 255, 255)) -> None:
    """`corner` is the plate's upper left one. It is moved into the picture if need be."""
    ink = _lettering(text, _font_height(rgb))[: rgb.shape[0], : rgb.shape[1]]
    top, left = np.clip(corner[::-1], 0, np.subtract(rgb.shape[:2], ink.shape)).astype(int)
    plate = rgb[top : top + ink.shape[0], left : left + ink.shape[1]]
    plate[:] = cv2.blendLinear(np.full_like(plate, colour), plate // 4, ink, 1 - ink)


def _font_height(rgb: np.ndarray) -> int:
    return max(_LEAST_HEIGHT, round(_HEIGHT_SHARE * len(rgb)))


@functools.lru_cache(maxsize=256)
def _lettering(text: str, height: int) -> np.ndarray:
    """How much of each pixel the letters cover, with a margin."""
    text = " ".join(text.split())[:_LONGEST]
    font, margin = _font(font_for(text), height), height // 3
    image = Image.new("L", (round(font.getlength(text)) + 2 * margin, height + 2 * margin))
    ImageDraw.Draw(image).text((margin, image.height / 2), text, 255, font, anchor="lm")
    return np.asarray(image, np.float32) / 255


_font = functools.lru_cache(maxsize=16)(ImageFont.truetype)
