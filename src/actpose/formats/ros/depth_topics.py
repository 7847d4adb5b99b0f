"""Which of a depth camera's topics is what, by the names that the usual drivers give them."""

import re
from collections.abc import Iterable

_TRANSPORTS = ("", "compressedDepth", "compressed")
"""Best first."""
_SIDE_STREAM = re.compile(
    r"(left_|right_|image_)?(ir|infra|infrared)\d*(_rect|_image)?|rgb_to_depth|(confidence|disparity)(_map|_image)?"
)
_DEPTH_STREAM = re.compile(
    r"depth(_registered|_rect|_raw|_to_rgb|_image(_raw|_rect)?)?|image_depth(_rect)?|aligned_depth_to_\w+"
)
_ALIGNED = re.compile(r"aligned_depth_to_color|depth_to_rgb|depth_registered")
_OTHER_FOLDERS = ("color", "colour", "rgb", "rect", "raw", "stereo")
"""Between a device's namespace and its topics. OAK publishes depth under `stereo`."""
_DEPTH_ENCODINGS = ("16uc1", "32fc1")


def is_depth_stream(topic: str, encoding: str = "") -> bool:
    """`encoding` is an Image's, or a CompressedImage's `format`. Without one, only the name counts."""
    parts, transport = _split(topic)
    if any(map(_SIDE_STREAM.fullmatch, parts)):
        return False
    named = transport == "compressedDepth" or any(map(_DEPTH_STREAM.fullmatch, parts[-2:]))
    if not encoding:
        return named or parts[-2:-1] == ["stereo"]
    pixels = encoding.partition(";")[0].strip().lower()
    return pixels in _DEPTH_ENCODINGS or (named and (pixels == "mono16" or "png" in pixels))


def is_side_stream(topic: str) -> bool:
    """Infrared, or a picture that is made from depth. Beside a colour stream, it is no further camera."""
    parts = _split(topic)[0]
    return any(map(_SIDE_STREAM.fullmatch, parts)) or any(map(_DEPTH_STREAM.fullmatch, parts[-2:]))


def depth_topics_of(colour: str, depth_topics: Iterable[str]) -> list[str]:
    """Those that come from the same device as the topic `colour`, best first: aligned ones need no TF."""
    own = [topic for topic in depth_topics if _device(topic) == _device(colour)]
    return sorted(own, key=lambda topic: (not _ALIGNED.search(topic), _TRANSPORTS.index(_split(topic)[1]), topic))


def info_topics_of(depth: str) -> list[str]:
    """Where its CameraInfo may be, best first. Newer ZED drivers put it below the image's topic."""
    parts, root = _split(depth)[0], "/" if depth.startswith("/") else ""
    return [root + "/".join([*folders, "camera_info"]) for folders in (parts[:-1], parts)]


def _split(topic: str) -> tuple[list[str], str]:
    """The parts of the name, and the transport."""
    *folders, leaf = topic.strip("/").split("/")
    return (folders, leaf) if folders and leaf in _TRANSPORTS else ([*folders, leaf], "")


def _device(topic: str) -> list[str]:
    folders = _split(topic)[0][:-1]
    while folders and (folders[-1] in _OTHER_FOLDERS or _DEPTH_STREAM.fullmatch(folders[-1])):
        folders.pop()
    return folders
