"""What the component cues tell stage 3 of one person. It travels as the layers of a view."""

from dataclasses import dataclass, fields

import numpy as np

from actpose.records import Layer, View

ROWS, COLUMNS = 96, 64
ROOM, SHADOW, FOREGROUND, DOOR, HIDDEN = range(5)
"""The layers of the scene. `SHADOW` is darker than the room and of its hue, as grey clothes before a grey wall are too.

`HIDDEN` is behind an occluder, beyond the picture, or a doorway that is still unknown.
"""
MAPS = ("pelvis", "neck", "head", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
"""The cues cannot tell left from right, so both sides share a proposal map."""
MAP_STEP = 2
COLOUR_BINS = 5, 7, 7
"""Steps of brightness, redness and blueness."""
PANS = np.linspace(0, 2 * np.pi, 24, endpoint=False)
"""Which way a torso faces: 0 is towards the camera, and a quarter turn is to the picture's right."""


@dataclass(frozen=True, eq=False)
class PersonWindow:
    """A small upright window on one person. Maps are (ROWS, COLUMNS) uint8, unless they say otherwise."""

    person: int | None
    """None for somebody who is not tracked yet."""
    image_from_layer: np.ndarray
    """Only for drawing, since it leaves out the lens's distortion."""
    projection: np.ndarray
    """(3, 4) float32 from the world to column, row and depth."""
    centre: np.ndarray
    """(3,) float32: about where the person is."""
    scene: np.ndarray
    colours: np.ndarray
    """Flat indices into `COLOUR_BINS`."""
    room_colours: np.ndarray
    skin: np.ndarray
    regions: np.ndarray
    """Labels of the mean-shift regions; 0 for those too small to matter."""
    proposals: np.ndarray
    """(MAPS, ROWS / MAP_STEP, COLUMNS / MAP_STEP)"""
    pans: np.ndarray
    """float32: how likely each of `PANS` is."""

    def layers(self) -> list[Layer]:
        return [Layer(name, getattr(self, name), self.image_from_layer, self.person) for name in _LAYERS]


_LAYERS = [field.name for field in fields(PersonWindow)[2:]]


def windows_in(view: View) -> dict[int | None, PersonWindow]:
    """By person. Empty for a view from other cues."""
    values = {(layer.person, layer.name): layer.values for layer in view.layers}
    return {
        layer.person: PersonWindow(
            layer.person, layer.image_from_layer, *(values[layer.person, name] for name in _LAYERS)
        )
        for layer in view.layers
        if layer.name == "proposals"
    }
