"""Messages from a bag of ROS 2 or ROS 1, through `rosbags`."""

import heapq
import logging
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import zstandard
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from actpose.formats.faults import Faults
from actpose.formats.reading import blaming
from actpose.formats.recording.bag_salvage import Entry, unpacked, whole_entries, with_its_log

logger = logging.getLogger(__name__)

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO, TF = "sensor_msgs/msg/CameraInfo", "tf2_msgs/msg/TFMessage"
_LARGEST_MESSAGE = 1 << 30
"""Bytes."""


class BagFile:
    """The files alone are read, since a `metadata.yaml` is often missing or stale.

    Only the standard definitions of the types above are used: `rosbags` would turn a bag's own into code.
    """

    def __init__(self, path: Path, parts: list[Path]) -> None:
        self.path = path
        self.faults = Faults()
        self._files = ExitStack()
        is_ros1 = ".bag" in parts[0].suffixes[-2:] and parts[0].suffix not in (".mcap", ".db3")
        with self._blame():
            self._parts = [self._open(part, is_ros1) for part in parts]
            if any(isinstance(part, _Unindexed) for part in self._parts) and not any(p.types for p in self._parts):
                raise ValueError("no message is whole")
        store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
        if TF not in store.types:
            store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
        self._deserialize = store.deserialize_ros1 if is_ros1 else store.deserialize_cdr
        self.types = {
            topic: kind.replace("tf/msg/tfMessage", TF) for part in self._parts for topic, kind in part.types.items()
        }
        """Of each topic that has messages."""
        self.end: float = max(part.end for part in self._parts) * 1e-9
        for file, part in zip(parts, self._parts):
            if isinstance(part, _Unindexed):
                logger.warning("%s is cut off or was never closed: reading its %d whole messages", file, part.count)

    def __del__(self) -> None:
        """A compressed bag is unpacked on opening, so it stays open for as long as the recording may be read."""
        self._files.close()

    def topics(self, *types: str) -> list[str]:
        return sorted(topic for topic, own in self.types.items() if own in types)

    def messages(self, topics: Collection[str], start: float | None = None) -> Iterator[tuple[str, float, Any]]:
        """Topic, time of recording and message, in the order of recording."""
        start_ns = 0 if start is None else max(int(start * 1e9), 0)
        with self._blame():
            parts = [part.entries(topics, start_ns) for part in self._parts]
            for topic, _, nanoseconds, data in heapq.merge(*parts, key=attrgetter("nanoseconds")):
                try:
                    message = self._deserialize(_plain(data), self.types[topic])
                except Exception:  # As in `_blame`.
                    self.faults.add(f"{self.path}: {topic} has a damaged message")
                    continue
                yield topic, nanoseconds * 1e-9, message

    def _open(self, path: Path, is_ros1: bool) -> "_Indexed | _Unindexed":
        log = path.with_name(f"{path.name}-wal")
        if path.suffix == ".zstd" or (log.exists() and log.stat().st_size):
            scratch = Path(self._files.enter_context(TemporaryDirectory()))
            path = unpacked(path, scratch) if path.suffix == ".zstd" else with_its_log(path, scratch)
        reader: Any = rosbag1.Reader if is_ros1 else rosbag2.Reader
        try:
            return _Indexed(self._files.enter_context(reader(path)))
        except Exception:  # As in `_blame`.
            return _Unindexed(path)

    def _blame(self) -> AbstractContextManager[None]:
        """Damage shows as errors of SQLite, zstd, lz4, bz2 or struct, which share no other base."""
        return blaming(
            self.path, "the bag is damaged or cut off: copy it again, or repair it with its tools", Exception
        )


def _plain(data: bytes) -> bytes:
    """A recorder may compress each message by itself."""
    if data[:4] != zstandard.FRAME_HEADER:
        return data
    return zstandard.ZstdDecompressor().decompress(data, _LARGEST_MESSAGE)


class _Indexed:
    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self.types: dict[str, str] = {own.topic: own.msgtype for own in reader.connections if own.msgcount}
        self.end: int = reader.end_time

    def entries(self, topics: Collection[str], start: int) -> Iterator[Entry]:
        if connections := [own for own in self._reader.connections if own.topic in topics]:
            for connection, nanoseconds, data in self._reader.messages(connections, start):
                yield Entry(connection.topic, connection.msgtype, nanoseconds, data)


class _Unindexed:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._last: dict[str, int] = {}
        """How many messages must be read to get all of a topic's."""
        self.types: dict[str, str] = {}
        self.end = self.count = 0
        for entry in whole_entries(path):
            self.count += 1
            self._last[entry.topic], self.types[entry.topic] = self.count, entry.kind
            self.end = max(self.end, entry.nanoseconds)

    def entries(self, topics: Collection[str], start: int) -> Iterator[Entry]:
        needed = max((self._last.get(topic, 0) for topic in topics), default=0)
        for _, entry in zip(range(needed), whole_entries(self._path)):
            if entry.topic in topics and entry.nanoseconds >= start:
                yield entry
