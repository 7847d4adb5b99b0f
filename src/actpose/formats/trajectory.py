"""A pose that changes over time."""

import bisect
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from actpose.errors import InputError
from actpose.formats.reading import blaming, read_text
from actpose.formats.space import rigid, rotation_of
from actpose.formats.tables import number

HOLD = 0.25
"""Seconds for which the first and the last pose still count, since poses and pictures rarely start and end together."""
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
            return rigid(rotation_of(pose[3:]), pose[:3])
        share = (time - self.times[after - 1]) / (self.times[after] - self.times[after - 1])
        first, second = np.array(self._poses[after - 1 : after + 1])
        return rigid(rotation_of(_slerp(first[3:], second[3:], share)), first[:3] + share * (second[:3] - first[:3]))


def _slerp(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    first, second = first / np.linalg.norm(first), second / np.linalg.norm(second)
    cosine = float(first @ second)
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-6)
    return math.sin((1 - share) * angle) * first + math.copysign(math.sin(share * angle), cosine) * second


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
