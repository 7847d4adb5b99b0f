"""An episode of the TUM Kitchen data set (Tenorth, Bandouch and Beetz 2009), as it is downloaded."""

import itertools
from pathlib import Path

import numpy as np

from actpose.errors import InputError
from actpose.formats.mocap.bvh import read_bvh
from actpose.formats.mocap.naming import our_joints
from actpose.formats.reading import blaming
from actpose.formats.space import METRES
from actpose.formats.tables import Table, number, read_table
from actpose.records import Motion, Segment, Take
from actpose.settings.recording import RecordingSettings

RATE = 25.0

_FIRST_POSE_FRAMES = {
    **{"0-0": 240, "0-1": 255, "0-2": 234, "0-3": 306, "0-4": 256, "0-6": 281, "0-7": 240, "0-8": 237, "0-9": 254},
    **{"0-10": 215, "0-11": 290, "0-12": 265},
    **{"1-0": 309, "1-1": 195, "1-2": 228, "1-3": 255, "1-4": 242, "1-5": 205, "1-7": 200},
}
_TIERS = {"lefthand": "left_hand", "righthand": "right_hand", "trunk": "trunk"}
"""The tier that each column of labels trains."""
_IDLE = "carryingwhilelocomoting"


def is_episode(folder: Path) -> bool:
    return (folder / "poses.bvh").is_file() or (folder / "poses.csv").is_file()


def read_episode(folder: Path, settings: RecordingSettings) -> Take:
    """The poses and labels, on the clock of the videos and in the kitchen's own coordinates."""
    first = settings.first_pose_frame
    if first < 0 and (first := _FIRST_POSE_FRAMES.get(folder.resolve().name, -1)) < 0:
        raise InputError(
            f"{folder}: the video frame at which this episode's poses start is not known: give it with "
            "`--set recording.first_pose_frame=N`, or name the folder after its episode, such as 0-2"
        )
    path = folder / "poses.bvh" if (folder / "poses.bvh").exists() else folder / "poses.csv"
    with blaming(path, "fetch the episode again"):
        instances, points = _read_csv(path) if path.suffix == ".csv" else (None, read_bvh(path).points)
        positions = our_joints(points) * METRES["mm"]
    frames = np.arange(len(positions)) if instances is None else instances - instances[0]
    motion = Motion((first + frames) / RATE, positions)
    if not (folder / "labels.csv").exists():
        return Take({0: motion})
    labelled, columns = _read_labels(folder / "labels.csv", settings.labels)
    labelled -= labelled[0] if instances is None else instances[0]
    labelled += first if settings.first_label_frame < 0 else settings.first_label_frame
    tiers = {tier: _segments(labelled, columns[column]) for column, tier in _TIERS.items() if column in columns}
    return Take({0: motion}, _segments(labelled, columns[settings.labels]), tiers)


def _instances(table: Table, rows: list[tuple[int, list[str]]]) -> np.ndarray:
    if not rows:
        raise InputError(f"{table.path} has no rows: fetch the episode again")
    instances = [-1.0]
    for line, cells in rows:
        cell = cells[table.columns["instance"]]
        with blaming(f"{table.path}, line {line}", "instances count the frames, in rising order"):
            if not (instances[-1] < number(cell) < 1e9 and number(cell).is_integer()):
                raise ValueError(f"the instance cannot be '{cell}'")
        instances.append(number(cell))
    return np.array(instances[1:])


def _read_csv(path: Path) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    table = read_table(path, ("instance", "becx"))
    rows = list(table.rows)
    instances = _instances(table, rows)
    joints = [name[:-1] for name in table.columns if all(name[:-1] + axis in table.columns for axis in "xyz")]
    columns = {joint: [table.columns[joint + axis] for axis in "xyz"] for joint in joints}
    return instances, {
        joint: np.array([[number(cells[column]) for column in own] for _, cells in rows])
        for joint, own in columns.items()
    }


def _read_labels(path: Path, chosen: str) -> tuple[np.ndarray, dict[str, list[str]]]:
    """By column. Yao et al. (`paper`) take the left hand's, and split its idle class by whether the person walks."""
    table = read_table(path, ("instance", *(("lefthand", "trunk") if chosen == "paper" else (chosen,))))
    rows = list(table.rows)
    columns = {name: [cells[index] for _, cells in rows] for name, index in table.columns.items()}
    if chosen == "paper":
        pairs = zip(columns["lefthand"], columns["trunk"])
        columns[chosen] = [trunk if hand.lower() == _IDLE else hand for hand, trunk in pairs]
    return _instances(table, rows), columns


def _segments(frames: np.ndarray, labels: list[str]) -> list[Segment]:
    """A label lasts until the next frame. A missing row ends a segment."""
    segments = []
    keys = zip(labels, frames - np.arange(len(frames)))
    for (label, _), run in itertools.groupby(zip(keys, frames.tolist()), key=lambda pair: pair[0]):
        own = [frame for _, frame in run]
        if label:
            segments.append(Segment(0, own[0] / RATE, (own[-1] + 1) / RATE, label))
    return segments
