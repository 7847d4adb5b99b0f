"""Where rays meet."""

import numpy as np


def nearest_points(
    origins: np.ndarray,
    directions: np.ndarray,
    weights: np.ndarray,
    guess: np.ndarray | float = 0.0,
    guess_weights: np.ndarray | float = 1e-9,
) -> np.ndarray:
    """(..., 3) by least squares, for rays (views, ..., 3) with `weights` (views, ...).

    `guess` settles what the rays leave open. A ray whose direction is zero does not count.
    """
    pull, weighted = np.asarray(guess_weights)[..., None], directions * weights[..., None]
    strengths = (weighted * directions).sum(axis=-1, keepdims=True)
    stiffness = (strengths.sum(axis=0) + pull)[..., None] * np.eye(3)
    stiffness -= np.einsum("v...i,v...j->...ij", weighted, directions)
    along = (directions * origins).sum(axis=-1, keepdims=True)
    target = (strengths * origins - weighted * along).sum(axis=0) + pull * guess
    return np.linalg.solve(stiffness, target[..., None])[..., 0]
