"""One camera's sightings as arrays, linked over time, so that they can be read at any instant."""

from dataclasses import dataclass

import numpy as np

from actpose.body.joints import KEYPOINTS, SIDES
from actpose.calibration.watching import MOST_PEOPLE, SAME_PERSON, Watch
from actpose.pose.sides import TWINS, best_order, swap_gains

PAIRS = {
    part: [KEYPOINTS.index(f"{side}_{part}") for side in SIDES]
    for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
}
USUAL_BONES = {
    ("shoulder", "hip"): 0.485,
    ("hip", "knee"): 0.41,
    ("knee", "ankle"): 0.41,
    ("shoulder", "elbow"): 0.27,
    ("elbow", "wrist"): 0.24,
}
"""Metres, in a person of `USUAL_STATURE`."""
USUAL_STATURE = 1.72

_SIDE_ERROR = 0.06
"""Metres within which a keypoint is expected, when left and right are repaired."""
_LEAST_CONFIDENCE = 0.4
_LEAST_KEYPOINTS = 5
_LONGEST_GAP = 0.55
"""Seconds for which a person may go unseen within one tracklet."""
_LONGEST_REACH = 0.135
"""Seconds from a sighting for which its motion is followed on."""


def bone_lengths(points: np.ndarray) -> np.ndarray:
    """(..., 10) from keypoints (..., 17, n): the `USUAL_BONES` on both sides, as shares of their usual lengths."""
    bones = [(points[..., PAIRS[a], :] - points[..., PAIRS[b], :]) / usual for (a, b), usual in USUAL_BONES.items()]
    return np.linalg.norm(np.concatenate(bones, axis=-2), axis=-1)


def middle(points: np.ndarray, part: str) -> np.ndarray:
    """(..., n) from keypoints (..., 17, n): midway between the left and the right one."""
    return points[..., PAIRS[part], :].mean(axis=-2)


def median(values: np.ndarray) -> float:
    """Of those that are finite; NaN if none is."""
    finite = values[np.isfinite(values)]
    return float(np.median(finite)) if len(finite) else np.nan


def side_order(pixels: np.ndarray, expected: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The order (..., 17) that repairs left and right in keypoints (..., 17, 2), at `scales` pixels a metre."""
    as_given, swapped = (np.linalg.norm(pixels - own, axis=-1) / scales for own in (expected, expected[..., TWINS, :]))
    return best_order(swap_gains(as_given, swapped, np.array(0.5), _SIDE_ERROR))


@dataclass(frozen=True, eq=False)
class Tracklets:
    """Each array has a row for each sighting."""

    times: np.ndarray
    tracklet: np.ndarray
    """Sightings that share this number show one person, without a break."""
    pixels: np.ndarray
    """(n, 17, 2); NaN where a keypoint was not clearly seen."""
    confidence: np.ndarray
    depths: np.ndarray
    """(n, 17); NaN where the detector gives none."""
    scales: np.ndarray
    """Pixels a metre at the person, were they of usual size."""
    velocities: np.ndarray
    accelerations: np.ndarray
    lanes: list[np.ndarray]
    """Rows, in lists of which each has one person at a time."""

    @classmethod
    def of(cls, watch: Watch) -> "Tracklets":
        sightings = [one for own in watch.sightings for one in own]
        count = len(KEYPOINTS)
        times = np.repeat(watch.times, [len(own) for own in watch.sightings])
        confidence = np.reshape([one.confidence for one in sightings], (-1, count))
        pixels = np.reshape([one.keypoints for one in sightings], (-1, count, 2)).astype(float)
        pixels[confidence < _LEAST_CONFIDENCE] = np.nan
        unknown = np.full(count, np.nan)
        depths = np.reshape([unknown if one.depths is None else one.depths for one in sightings], (-1, count))
        # The bone that is foreshortened least tells the distance. Those of the arms are short, and so a last resort.
        long, short = (np.fmax.reduce(own, axis=-1) for own in np.hsplit(bone_lengths(pixels), [6]))
        scales = np.where(np.isfinite(long), long, short)
        usable = (scales > 0) & (np.isfinite(pixels[..., 0]).sum(axis=1) >= _LEAST_KEYPOINTS)
        times, pixels, confidence, depths, scales = (own[usable] for own in (times, pixels, confidence, depths, scales))
        lane, before = _link(times, pixels, scales)
        tracklet = np.arange(len(times))
        for row in np.flatnonzero(before >= 0):
            tracklet[row] = tracklet[before[row]]
        lanes = [np.flatnonzero(lane == own) for own in np.unique(lane[lane >= 0])]
        return cls(times, tracklet, pixels, confidence, depths, scales, *_motion(times, pixels, scales, before), lanes)

    def rows_at(self, times: np.ndarray) -> np.ndarray:
        """(times, lanes): the nearest sighting in each lane; -1 where none is near."""
        rows = np.full((len(times), max(len(self.lanes), 1)), -1)
        for column, lane in enumerate(self.lanes):
            nearest = lane[np.rint(np.interp(times, self.times[lane], np.arange(len(lane)))).astype(int)]
            rows[:, column] = np.where(np.abs(self.times[nearest] - times) < _LONGEST_REACH, nearest, -1)
        return rows

    def pixels_at(self, rows: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixels and their velocities (..., 17, 2), carried on from the sightings in `rows`.

        Interpolation would average the noise away between sightings, and so draw a clock offset to there.
        """
        ahead = (times - self.times[rows])[..., None, None]
        change = ahead * self.accelerations[rows]
        pixels = self.pixels[rows] + ahead * (self.velocities[rows] + change / 2)
        return np.where(rows[..., None, None] >= 0, pixels, np.nan), self.velocities[rows] + change


def _link(times: np.ndarray, pixels: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each sighting, its lane and the row of the same person's sighting before it; -1 for none."""
    trunks = pixels[:, PAIRS["shoulder"] + PAIRS["hip"]]
    centres = np.nanmean(trunks if np.isfinite(trunks).any(axis=1).all() else pixels, axis=1) @ (1, 1j)
    lane, before, latest = np.full(len(times), -1), np.full(len(times), -1), [-1] * MOST_PEOPLE
    for row, time in enumerate(times):
        is_open = [last >= 0 and time - times[last] < _LONGEST_GAP for last in latest]
        steps = {
            own: abs(centres[row] - centres[last]) / max(scales[row], scales[last])
            for own, last in enumerate(latest)
            if is_open[own] and times[last] < time
        }
        if steps and min(steps.values()) < SAME_PERSON * USUAL_STATURE:
            lane[row] = min(steps, key=steps.__getitem__)
            before[row] = latest[lane[row]]
        elif not all(is_open):
            lane[row] = is_open.index(False)
        else:
            continue
        latest[lane[row]] = row
    return lane, before


def _motion(
    times: np.ndarray, pixels: np.ndarray, scales: np.ndarray, before: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Velocities and accelerations of the parabola through each sighting and its neighbours."""
    after = np.full(len(times), -1)
    after[before[before >= 0]] = np.flatnonzero(before >= 0)
    slopes, steps = [], []
    for rows in (before, after):
        order = side_order(pixels[rows], pixels, scales[:, None])
        neighbours = np.take_along_axis(pixels[rows], order[..., None], axis=1)
        steps.append(np.where(rows >= 0, times[rows] - times, np.nan)[:, None, None])
        slopes.append((neighbours - pixels) / steps[-1])
    accelerations = np.nan_to_num(2 * (slopes[1] - slopes[0]) / (steps[1] - steps[0]))
    velocities = np.where(np.isfinite(slopes[1]), slopes[1] - accelerations * steps[1] / 2, slopes[0])
    return np.nan_to_num(velocities), accelerations
