"""What is whole of a bag file that was never closed, and so has no index. Each reader stops at the first damage."""

import bz2
import io
import shutil
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, NamedTuple

import lz4.frame
import zstandard

_MCAP_MAGIC, _ROS1_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"
_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = 3, 4, 5, 6
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"
_LARGEST_RECORD = 1 << 30
"""Bytes. A length beyond this is damage."""
_DAMAGE = (struct.error, KeyError, ValueError, EOFError, RuntimeError, OSError, zstandard.ZstdError, sqlite3.Error)


class Entry(NamedTuple):
    topic: str
    kind: str
    nanoseconds: int
    data: bytes


def whole_entries(path: Path) -> Iterator[Entry]:
    """In the order in which they were written."""
    with path.open("rb") as file, suppress(*_DAMAGE):
        if file.read(len(_MCAP_MAGIC)) == _MCAP_MAGIC:
            yield from _mcap_entries(file, {}, {})
        elif file.seek(0) == 0 and file.read(len(_ROS1_MAGIC)) == _ROS1_MAGIC:
            yield from _ros1_entries(file, {})
        else:
            yield from _sqlite_entries(path)


def unpacked(path: Path, folder: Path) -> Path:
    """A copy without its zstd compression, as far as that is whole."""
    copy = folder / path.stem
    with path.open("rb") as packed, copy.open("wb") as plain, suppress(zstandard.ZstdError):
        shutil.copyfileobj(zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True), plain)
    return copy


def with_its_log(path: Path, folder: Path) -> Path:
    """A copy of an SQLite file, with the messages that were still in its write-ahead log."""
    for name in (path.name, f"{path.name}-wal"):
        shutil.copyfile(path.with_name(name), folder / name)
    with suppress(sqlite3.Error), closing(sqlite3.connect(folder / path.name)) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    return folder / path.name


def _exactly(file: IO[bytes], count: int) -> bytes:
    if count > _LARGEST_RECORD or len(data := file.read(count)) < count:
        raise EOFError
    return data


def _sized(file: IO[bytes]) -> bytes:
    return _exactly(file, int.from_bytes(_exactly(file, 4), "little"))


def _inflated(data: bytes, compression: str) -> IO[bytes]:
    """Also of a chunk that is cut off."""
    if compression == "zstd":
        return io.BytesIO(zstandard.ZstdDecompressor().stream_reader(data).read(_LARGEST_RECORD))
    if compression == "lz4":
        return io.BytesIO(lz4.frame.LZ4FrameDecompressor().decompress(data, _LARGEST_RECORD))
    return io.BytesIO(bz2.BZ2Decompressor().decompress(data, _LARGEST_RECORD) if compression == "bz2" else data)


def _mcap_entries(file: IO[bytes], schemas: dict[int, str], channels: dict[int, tuple[str, str]]) -> Iterator[Entry]:
    while start := file.read(9):
        code, length = struct.unpack("<BQ", start)
        if code == _MCAP_CHUNK:
            chunk = io.BytesIO(file.read(min(length, _LARGEST_RECORD)))
            chunk.seek(28)  # Times, size and checksum.
            compression = _sized(chunk).decode()
            chunk.seek(8, io.SEEK_CUR)
            yield from _mcap_entries(_inflated(chunk.read(), compression), schemas, channels)
            continue
        record = io.BytesIO(_exactly(file, length))
        if code == _MCAP_SCHEMA:
            (number,) = struct.unpack("<H", record.read(2))
            schemas[number] = _sized(record).decode()
        elif code == _MCAP_CHANNEL:
            number, schema = struct.unpack("<HH", record.read(4))
            channels[number] = _sized(record).decode(), schemas.get(schema, "")
        elif code == _MCAP_MESSAGE:
            channel, _, nanoseconds, _ = struct.unpack("<HIQQ", record.read(22))
            yield Entry(*channels[channel], nanoseconds, record.read())
        elif code == 0:  # A power cut may leave zeros.
            raise EOFError


def _ros1_fields(header: bytes) -> dict[bytes, bytes]:
    file, fields = io.BytesIO(header), {}
    while file.tell() < len(header):
        name, _, value = _sized(file).partition(b"=")
        fields[name] = value
    return fields


def _ros1_entries(file: IO[bytes], connections: dict[bytes, tuple[str, str]]) -> Iterator[Entry]:
    while start := file.read(4):
        fields = _ros1_fields(_exactly(file, int.from_bytes(start, "little")))
        if fields[b"op"] == _ROS1_CHUNK:
            # The recorder fills the length in when the chunk is complete.
            length = int.from_bytes(file.read(4), "little") or _LARGEST_RECORD
            chunk = _inflated(file.read(min(length, _LARGEST_RECORD)), fields[b"compression"].decode())
            yield from _ros1_entries(chunk, connections)
            continue
        data = _sized(file)
        if fields[b"op"] == _ROS1_CONNECTION:
            kind = _ros1_fields(data)[b"type"].decode().replace("/", "/msg/")
            connections[fields[b"conn"]] = fields[b"topic"].decode(), kind
        elif fields[b"op"] == _ROS1_MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", fields[b"time"])
            yield Entry(*connections[fields[b"conn"]], seconds * 10**9 + nanoseconds, data)


def _sqlite_entries(path: Path) -> Iterator[Entry]:
    address = f"{path.absolute().as_uri()}?immutable=1"
    with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
        database.execute("PRAGMA writable_schema = ON")  # Else a file that is shorter than its header says is refused.
        topics = {number: own for number, *own in database.execute("SELECT id, name, type FROM topics")}
        for topic, nanoseconds, data in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            name, kind = topics[topic]
            yield Entry(name, kind, nanoseconds, data)
