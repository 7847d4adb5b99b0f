"""How far the rays are from the true ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from actpose.records import RayTrace

_MISSING_DEGREES = 45.0
"""What a true ray counts for that the result lacks."""
_SAME_TIME = 0.008

Rays = Mapping[tuple[str, int], RayTrace]


def score_rays(result: Rays, truth: Rays, ids: Mapping[int, Sequence[int]]) -> dict[str, float]:
    """The mean angle for each kind of ray. `ids` gives each true person's ids in the result."""
    angles = defaultdict(list)
    for (kind, person), true in truth.items():
        own = np.full(len(true.times), _MISSING_DEGREES)
        for name in reversed(ids.get(person, [])):
            if found := result.get((kind, name)):
                cosines = (found.directions_at(true.times, _SAME_TIME) * true.directions).sum(axis=1)
                own = np.where(np.isnan(cosines), own, np.degrees(np.arccos(cosines.clip(-1, 1))))
        angles[f"{kind}_deg"].append(own)
    return {name: float(np.concatenate(own).mean()) for name, own in angles.items()}
