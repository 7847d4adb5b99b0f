"""A stored take as a video."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from actpose.drawing.preview import Preview
from actpose.formats.export.instants import instants
from actpose.formats.replay import Replay
from actpose.formats.views import TakeCameras
from actpose.records import Actions, FrameSet, People, Take, View

_SAME_INSTANT = 0.008
"""Seconds between a frame and its poses."""
_LONGEST_HOLD = 0.5
"""Seconds between two poses. In a longer gap, nobody was there."""


def write_take_video(
    path: Path, take: Take, cameras: TakeCameras, replay: Replay | None, on_frame: Callable[[float], object]
) -> None:
    """Over the pictures of `replay`. Without them, only the 3D view."""
    shown = replay.recording.cameras if replay else list(cameras.first.values())
    with closing(Preview(shown, path)) as preview:
        if replay:
            for frames, people, actions in _paired(replay.frame_sets(), instants(take, 0.0)):
                preview.add(frames.frames, [View(frame.camera) for frame in frames.frames], people, actions)
                on_frame(people.stamp)
        else:
            latest = math.inf
            for people, actions in instants(take, 0.0):
                if people.stamp - latest > 2 * _LONGEST_HOLD:
                    preview.add((), (), People(latest + _LONGEST_HOLD), Actions(latest))
                latest = people.stamp
                preview.add((), [View(cameras.at(name, people.stamp)) for name in cameras.first], people, actions)
                on_frame(people.stamp)


def _paired(
    frame_sets: Iterator[FrameSet], stored: Iterator[tuple[People, Actions]]
) -> Iterator[tuple[FrameSet, People, Actions]]:
    """A frame that live tracking dropped keeps the poses of the one before."""
    latest, coming = (People(-1.0), Actions(-1.0)), next(stored, None)
    for frames in frame_sets:
        while coming and coming[0].stamp <= frames.stamp + _SAME_INSTANT:
            latest, coming = coming, next(stored, None)
        people, actions = latest
        is_held = coming and coming[0].stamp - people.stamp < _LONGEST_HOLD
        is_current = is_held or frames.stamp - people.stamp <= _SAME_INSTANT
        yield frames, People(frames.stamp, people.skeletons if is_current else ()), actions
