"""The silhouettes and edges, over the picture that they were taken from."""

import cv2
import numpy as np

from actpose.records import EDGE, SILHOUETTES, SOLID, UNSURE, View

_TINTS = {UNSURE: (60, 60, 255), SOLID: (255, 255, 255), EDGE: (255, 230, 0)}
_OPACITY = 0.35


def draw_silhouettes(picture: np.ndarray, view: View, zoom: float) -> None:
    for layer in view.layers:
        if layer.name == SILHOUETTES:
            size = picture.shape[1::-1]
            values = cv2.warpAffine(layer.values, zoom * layer.image_from_layer, size, flags=cv2.INTER_NEAREST)
            for bit, tint in _TINTS.items():
                marked = np.bitwise_and(values, bit) > 0
                picture[marked] = (1 - _OPACITY) * picture[marked] + _OPACITY * np.array(tint)
