"""Messages from a bag of ROS 2 or ROS 1, through `rosbags`."""

import heapq
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from actpose.formats.reading import blaming

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO, TF = "sensor_msgs/msg/CameraInfo", "tf2_msgs/msg/TFMessage"


class BagFile:
    """Only the standard definitions of the types above are used: `rosbags` would turn a bag's own into code."""

    def __init__(self, path: Path, parts: list[Path]) -> None:
        self.path = path
        self._files = ExitStack()
        is_ros1 = parts[0].suffix == ".bag"
        with self._blame():
            reader: Any = rosbag1.Reader if is_ros1 else rosbag2.Reader
            self._readers = [self._files.enter_context(reader(part)) for part in parts]
        store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
        if TF not in store.types:
            store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
        self._deserialize = store.deserialize_ros1 if is_ros1 else store.deserialize_cdr
        self.types: dict[str, str] = {
            connection.topic: connection.msgtype.replace("tf/msg/tfMessage", TF)
            for reader in self._readers
            for connection in reader.connections
            if connection.msgcount
        }
        """Of each topic that has messages."""
        self.end: float = max(reader.end_time for reader in self._readers) * 1e-9

    def __del__(self) -> None:
        """A compressed bag is unpacked on opening, so it stays open for as long as the recording may be read."""
        self._files.close()

    def topics(self, *types: str) -> list[str]:
        return sorted(topic for topic, own in self.types.items() if own in types)

    def messages(self, topics: Collection[str], start: float | None = None) -> Iterator[tuple[str, float, Any]]:
        """Topic, time of recording and message, in the order of recording."""
        start_ns = None if start is None else max(int(start * 1e9), 0)
        with self._blame():
            chosen = [(reader, [own for own in reader.connections if own.topic in topics]) for reader in self._readers]
            parts = [reader.messages(connections, start_ns) for reader, connections in chosen if connections]
            for connection, time, data in heapq.merge(*parts, key=lambda entry: entry[1]):
                yield connection.topic, time * 1e-9, self._deserialize(data, self.types[connection.topic])

    def _blame(self) -> AbstractContextManager[None]:
        """Damage shows as errors of SQLite, zstd, lz4, bz2 or struct, which share no other base."""
        return blaming(
            self.path, "the bag is damaged or cut off: copy it again, or repair it with its tools", Exception
        )
