"""`door.csv`: how wide the door looks in each frame."""

from pathlib import Path
from typing import TextIO

from actpose.records import Observations

DOOR_FILE = "door.csv"


class DoorWriter:
    """The file appears with the first width, so a room with no door has none."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / DOOR_FILE
        self._file: TextIO | None = None

    def add(self, observations: Observations) -> None:
        for width in (view.door_width for view in observations.views if view.door_width is not None):
            if not self._file:
                self._file = self._path.open("w", buffering=1, encoding="utf-8")
                self._file.write("time,width_px\n")
            self._file.write(f"{observations.stamp:.4f},{width:.1f}\n")

    def close(self) -> None:
        if self._file:
            self._file.close()
