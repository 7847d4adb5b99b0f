"""A recording's frames, grouped by the synchroniser that the nodes use too."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from actpose.cameras.synchronizer import Group, Synchronizer
from actpose.records import Frame, FrameSet
from actpose.settings import Settings

_FILE_WAIT = 0.1


def synchronize(frames: Iterable[Frame], names: Collection[str], settings: Settings) -> Iterator[FrameSet]:
    """Group a recording's frames, which come in stamp order. Each frame is in one set, in the order of `names`."""
    synchronizer: Synchronizer[Frame] = Synchronizer(
        names, _FILE_WAIT, settings.cameras.offset_of(names), keep_all=True
    )
    for frame in frames:
        synchronizer.add(frame.camera.name, frame.stamp, frame, now=frame.stamp)
        yield from map(_frame_set, synchronizer.take(now=frame.stamp))
    yield from map(_frame_set, synchronizer.take())


def _frame_set(group: Group[Frame]) -> FrameSet:
    return FrameSet(group.stamp, tuple(_restamped(entry.item, entry.stamp) for entry in group.entries))


def _restamped(frame: Frame, stamp: float) -> Frame:
    if stamp == frame.stamp:
        return frame
    depth = frame.depth and replace(frame.depth, stamp=frame.depth.stamp + stamp - frame.stamp)
    return replace(frame, stamp=stamp, depth=depth)
