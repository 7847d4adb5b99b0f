"""What the clothing cue tells stage 3. It travels as a layer of a view, and goes no further."""

import numpy as np

from actpose.records import Sighting, View

CLOTHES = "clothes"
"""The name of a float32 layer (sightings, parts, features), in the order of the view's sightings.

NaN stands for a part that did not show.
"""
PARTS = ("chest", "belly", "upper_arms", "forearms", "thighs", "shins")
"""The head is none of them."""
FEATURE_COUNT = 8
"""A part's colour (3); that of its lighter half less that of its darker half (3); and its pattern (2).

The pattern is how much the brightness changes from point to point, along the part and across it.
"""
COLOUR_FROM_RGB = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]])
"""Brightness, redness and yellowness, from logarithms. So other light adds about the same to every colour."""
FLARE = 20.0
"""Grey levels added before the logarithm, so that noise in black cloth does not pass for colour."""


def clothes_in(view: View) -> dict[Sighting, np.ndarray]:
    """(parts, features) for each sighting that was described."""
    rows = next((layer.values for layer in view.layers if layer.name == CLOTHES), ())
    return {sighting: row for sighting, row in zip(view.sightings, rows) if not np.isnan(row).all()}
