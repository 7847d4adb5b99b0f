"""A pose that changes over time."""

import bisect
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from actpose.errors import InputError
from actpose.formats.reading import blaming, read_text
from actpose.formats.space import rigid
from actpose.formats.tables import number

HOLD = 0.25
"""Seconds for which the first and the last pose still count, since poses and pictures rarely start and end together."""
_MOST_SURPLUS = 30
"""So many times the length of its video a trajectory in seconds may last."""
_LAYOUT = "write each line as `time tx ty tz qx qy qz qw`"


class Trajectory:
    def __init__(self) -> None:
        self.times: list[float] = []
        self._poses: list[Sequence[float]] = []

    def add(self, time: float, pose: Sequence[float]) -> None:
        """`pose` is x, y, z and a quaternion xyzw. Times may come in any order."""
        if not (abs(time) + math.hypot(*pose[:3]) < 1e20 and abs(math.hypot(*pose[3:]) - 1) < 0.05):
            raise ValueError("a pose needs finite numbers and a quaternion of length 1")
        index = bisect.bisect(self.times, time)
        self.times.insert(index, time)
        self._poses.insert(index, pose)

    def timed_like(self, duration: float | None) -> "Trajectory":
        """In seconds from the first frame of a video that lasts so long.

        The unit is the largest in which poses come every second or more often. Times that start after half of the
        video are on some other clock, and then the first pose is the first frame's.
        """
        times = np.array(self.times)
        step = np.median(np.diff(times)) if len(times) > 1 else 0.0
        is_seconds = np.ptp(times) < _MOST_SURPLUS * (duration or 0) or step < 1
        times /= 1 if is_seconds else next((unit for unit in (1e3, 1e6) if step < unit), 1e9)
        is_on_own_clock = times[0] > min((duration or np.inf) / 2, 1e5)
        timed = Trajectory()
        timed.times, timed._poses = (times - times[0] * is_on_own_clock).tolist(), self._poses
        return timed

    def forget_before(self, time: float) -> None:
        count = max(bisect.bisect(self.times, time) - 1, 0)
        del self.times[:count], self._poses[:count]

    def at(self, time: float, hold: float = HOLD) -> np.ndarray | None:
        """(4, 4), interpolated as tf2 does; None further than `hold` outside the known times."""
        if not self.times or not self.times[0] - hold <= time <= self.times[-1] + hold:
            return None
        after = bisect.bisect(self.times, time)
        if after in (0, len(self.times)):
            pose = np.array(self._poses[max(after - 1, 0)])
            return rigid(Rotation.from_quat(pose[3:]).as_matrix(), pose[:3])
        share = (time - self.times[after - 1]) / (self.times[after] - self.times[after - 1])
        first, second = np.array(self._poses[after - 1 : after + 1])
        start = Rotation.from_quat(first[3:])
        turn = start.inv() * Rotation.from_quat(second[3:])
        rotation = start * Rotation.from_rotvec(share * turn.as_rotvec())
        return rigid(rotation.as_matrix(), first[:3] + share * (second[:3] - first[:3]))


def read_trajectory(path: Path) -> Trajectory:
    """A TUM trajectory, also as a spreadsheet saves it."""
    trajectory = Trajectory()
    for line_number, line in enumerate(read_text(path).splitlines(), start=1):
        cells = _cells(line.partition("#")[0])
        with blaming(f"{path}, line {line_number}", _LAYOUT):
            if re.search(r"(?i)\bq\w*w\b.{0,20}\bq\w*x\b", line[:300]):
                raise ValueError("the quaternion starts with w")
            numbers = sum(bool(re.match(r"-?\.?\d", cell)) for cell in cells)
            if not cells or (not trajectory.times and numbers < 4):  # A title or a header.
                continue
            if len(cells) != 8:
                raise ValueError(f"there are {len(cells)} values, not 8")
            time, *pose = map(number, cells)
            trajectory.add(time, pose)
    if not trajectory.times:
        raise InputError(f"{path} holds no pose: {_LAYOUT}")
    return trajectory


def _cells(line: str) -> list[str]:
    """A comma is a decimal sign where the line has its 8 values without being split at commas."""
    cells = re.findall(r'[^\s;"]+', line)
    return cells if len(cells) == 8 and not cells[0].endswith(",") else re.findall(r'[^\s;",]+', line)
