"""What the clothing cue tells stage 3. It travels as a layer of a view, and goes no further."""

import numpy as np

from actpose.records import Sighting, View

CLOTHES = "clothes"
"""The name of a float32 layer (sightings, parts, features), in the order of the view's sightings.

NaN stands for a part that did not show.
"""
PARTS = ("chest", "belly", "upper_arms", "forearms", "thighs", "shins")
"""The head is none of them."""
COLOUR, CONTRAST, PATTERN = slice(0, 3), slice(3, 6), slice(6, 8)
"""The features. Colours are logarithms, so that other light adds the same to each: brightness, redness, yellowness.

`CONTRAST` is the colour of the part's lighter half less that of its darker half.
`PATTERN` is how much the brightness changes from point to point, along the part and across it.
"""
FEATURE_COUNT = PATTERN.stop
FLARE = 20.0
"""Grey levels added before the logarithm, so that noise in black cloth does not pass for colour."""


def clothes_in(view: View) -> dict[Sighting, np.ndarray]:
    """(parts, features) for each sighting that was described."""
    rows = next((layer.values for layer in view.layers if layer.name == CLOTHES), ())
    return {sighting: row for sighting, row in zip(view.sightings, rows) if not np.isnan(row).all()}
