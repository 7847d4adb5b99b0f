"""How well each camera agrees with the others. One that was knocked, or whose clock is off, loses its weight."""

import statistics
from dataclasses import dataclass

_SECONDS = 1.0
_USUAL_ERROR = 0.025
_TOLERATED = 1.6
"""Times the other cameras' error."""


@dataclass
class ViewHealth:
    error_px: float = 0.0
    """The running mean of the keypoints' median distance from the tracked bodies."""
    error_m: float = 0.0
    """The same, in metres at the person."""
    weight: float = 1.0
    looks: int = 0
    stamp: float = 0.0

    def add(self, metres: float, pixels_per_metre: float, stamp: float) -> None:
        self.looks += 1
        share = max(1 / self.looks, min(max(stamp - self.stamp, 0.02), 0.1) / _SECONDS)
        self.error_m += share * (metres - self.error_m)
        self.error_px += share * (metres * pixels_per_metre - self.error_px)
        self.stamp = stamp


def reweigh(views: dict[str, ViewHealth]) -> None:
    """Of two cameras that disagree, either may be wrong, so it takes three to blame one."""
    judged = [view for view in views.values() if view.looks]
    if len(judged) >= 3:
        usual = max(statistics.median_low(view.error_m for view in judged), _USUAL_ERROR)
        for view in judged:
            view.weight = max(view.error_m / (_TOLERATED * usual), 1.0) ** -6


def complaints(views: dict[str, ViewHealth]) -> list[str]:
    return [
        f"camera {name} disagrees with the others by {view.error_px:.0f} pixels and was given little weight: "
        "`actpose check` tells whether it has moved or its clock is off"
        for name, view in views.items()
        if view.weight < 0.5
    ]
