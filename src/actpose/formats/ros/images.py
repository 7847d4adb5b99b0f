"""Pictures from Image and CompressedImage messages, whether rclpy's or rosbags'. They decode as in cv_bridge."""

import re
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from actpose.errors import InputError
from actpose.formats.pictures import LazyPicture, check_size, decoded_picture, encoded_picture, in_eight_bits
from actpose.records import Picture

_BAYER = {
    "bayer_rggb": (cv2.COLOR_BayerBG2RGB, cv2.COLOR_BayerBG2GRAY),
    "bayer_bggr": (cv2.COLOR_BayerRG2RGB, cv2.COLOR_BayerRG2GRAY),
    "bayer_gbrg": (cv2.COLOR_BayerGR2RGB, cv2.COLOR_BayerGR2GRAY),
    "bayer_grbg": (cv2.COLOR_BayerGB2RGB, cv2.COLOR_BayerGB2GRAY),
}
"""ROS names a pattern by its first two rows; OpenCV by the second row's second and third pixels."""
_COLOURS = {
    "rgb": (3, None, cv2.COLOR_RGB2GRAY),
    "bgr": (3, cv2.COLOR_BGR2RGB, cv2.COLOR_BGR2GRAY),
    "rgba": (4, cv2.COLOR_RGBA2RGB, cv2.COLOR_RGBA2GRAY),
    "bgra": (4, cv2.COLOR_BGRA2RGB, cv2.COLOR_BGRA2GRAY),
    "mono": (1, cv2.COLOR_GRAY2RGB, None),
    **{name: (1, *codes) for name, codes in _BAYER.items()},
}
"""Channels, and OpenCV's codes to RGB and to grey. Each comes with 8 or 16 bits."""
_PACKED_YUV = {"uyvy": (cv2.COLOR_YUV2RGB_UYVY, 1), "yuyv": (cv2.COLOR_YUV2RGB_YUY2, 0)}
"""The code to RGB, and which of a pixel's two bytes is its brightness."""
_PLANAR_YUV = {"nv12": cv2.COLOR_YUV2RGB_NV12, "nv21": cv2.COLOR_YUV2RGB_NV21, "nv24": cv2.COLOR_YUV2RGB_NV12}
_OTHER_NAMES = {
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "16uc3": "bgr16",
    "16uc4": "bgra16",
}
_SMALL_PADDING = 16
"""Bytes that any row may have to spare."""
_MOST_SURPLUS = 1.3
"""A buffer may have spare rows, but not as many as a fourth channel would fill."""
_FILE_MARKS = ((b"\xff\xd8", b"\xff\xd9"), (b"\x89PNG", b"IEND"))
"""How a whole JPEG and PNG begin and end."""
_LONGEST_TAIL = 64
"""Bytes of padding after the end."""
_DEPTH = ("16uc1", "32fc1")
_OTHER_TRANSPORTS = ("compressedDepth", "zstd", "h264", "h265", "hevc", "theora", "av1", "vp9")


def seconds_of(time: Any) -> float:
    return time.sec + time.nanosec * 1e-9


def stamp_of(message: Any) -> float:
    return seconds_of(message.header.stamp)


def picture_of(message: Any, source: str, size: tuple[int, int] | None = None) -> Picture:
    """`source`, such as the topic, is named in errors. `size` is the width and height that the image must have.

    What is wrong inside a compressed image shows only when it is decoded.
    """
    if not hasattr(message, "encoding"):
        return _compressed_picture(message, source, size)
    check_size((message.width, message.height), size, source)
    return _raw_picture(message, source)


def checked_picture(
    message: Any, source: str, size: tuple[int, int], on_fault: Callable[[InputError], object]
) -> Picture:
    """As `picture_of`, but it also raises for a compressed image that is cut off.

    Damage that shows only in decoding goes to `on_fault`, and the picture is black.
    """
    picture = picture_of(message, source, size)
    if hasattr(message, "encoding"):
        return picture
    data = bytes(message.data)
    if not any(data.startswith(start) and end in data[-_LONGEST_TAIL:] for start, end in _FILE_MARKS):
        picture.luma()
        return picture

    def or_black(decode: Callable[[], np.ndarray], *channels: int) -> np.ndarray:
        try:
            return decode()
        except InputError as error:
            on_fault(error)
            return np.zeros((size[1], size[0], *channels), np.uint8)

    return LazyPicture(lambda: or_black(picture.rgb, 3), lambda: or_black(picture.luma))


def size_of(message: Any, picture: Picture) -> tuple[int, int]:
    """Width and height. A compressed image is decoded for it, in grey."""
    height, width = (message.height, message.width) if hasattr(message, "encoding") else picture.luma().shape
    return width, height


def is_depth(message: Any) -> bool:
    name = message.encoding if hasattr(message, "encoding") else message.format.partition(";")[0]
    return name.lower() in _DEPTH


def _raw_picture(message: Any, source: str) -> Picture:
    encoding = _OTHER_NAMES.get(message.encoding.lower(), message.encoding.lower())
    colours = encoding.removesuffix("8").removesuffix("16")
    if min(message.width, message.height) < 1:
        raise InputError(f"{source} has an image of {message.width}x{message.height} pixels: check the camera's driver")
    if colours in _COLOURS and colours != encoding:
        return _plain_picture(message, source, colours, 2 if encoding.endswith("16") else 1)
    if encoding in _PACKED_YUV or encoding in _PLANAR_YUV:
        if message.width % 2 or (encoding in _PLANAR_YUV and message.height % 2):
            raise InputError(f"{source} is {encoding} with an odd width or height: publish an even size, or rgb8")
        return (_packed_picture if encoding in _PACKED_YUV else _planar_picture)(message, source, encoding)
    kind = "is a depth image" if is_depth(message) else "has an encoding that is not supported"
    raise InputError(
        f"{source} {kind} ('{message.encoding}'): use a stream of rgb, bgr, rgba, bgra, mono or bayer with 8 or 16 "
        "bits, or of uyvy, yuyv, nv12, nv21 or nv24"
    )


def rows_of(message: Any, source: str, count: int, used: int) -> np.ndarray:
    """(count, step) bytes. Rows are cut as bytes, since the step need not be a whole number of pixels."""
    data, step = np.frombuffer(message.data, np.uint8), message.step
    # Rows may be padded, but whole further bytes for each pixel are another encoding.
    has_more_channels = step % max(message.width, 1) == 0 and step - used > _SMALL_PADDING
    too_few = step < used or len(data) < count * step
    if too_few or has_more_channels or len(data) >= _MOST_SURPLUS * count * step:
        raise InputError(
            f"{source} has {len(data)} bytes in rows of {step}, too {'few' if too_few else 'many'} for "
            f"{message.width}x{message.height} {message.encoding}: check the encoding that the camera's driver names"
        )
    return data[: count * step].reshape(count, step)


def _plain_picture(message: Any, source: str, colours: str, depth: int) -> Picture:
    channels, to_rgb, to_luma = _COLOURS[colours]
    used = message.width * channels * depth
    rows = rows_of(message, source, message.height, used)[:, :used]
    shape = (message.height, message.width, channels) if channels > 1 else (message.height, message.width)

    def converted(code: int | None) -> np.ndarray:
        pixels = rows if depth == 1 else rows.copy().view(">u2" if message.is_bigendian else "<u2").astype(np.uint16)
        pixels = pixels.reshape(shape)
        return in_eight_bits(pixels if code is None else cv2.cvtColor(pixels, code))

    return LazyPicture(lambda: converted(to_rgb), lambda: converted(to_luma))


def _packed_picture(message: Any, source: str, encoding: str) -> Picture:
    to_rgb, brightness = _PACKED_YUV[encoding]
    used = 2 * message.width
    pixels = rows_of(message, source, message.height, used)[:, :used].reshape(message.height, message.width, 2)
    return LazyPicture(lambda: cv2.cvtColor(pixels, to_rgb), lambda: pixels[..., brightness])


def _planar_picture(message: Any, source: str, encoding: str) -> Picture:
    height, width = message.height, message.width
    rows = rows_of(message, source, 3 * height if encoding == "nv24" else 3 * height // 2, width)

    def rgb() -> np.ndarray:
        chroma = rows[height:, :width]
        if encoding == "nv24":  # OpenCV has no code for it, so its colours are thinned to NV12's.
            chroma = rows[height:].reshape(height, -1, 2)[::2, :width:2].reshape(-1, width)
        return cv2.cvtColor(np.vstack([rows[:height, :width], chroma]), _PLANAR_YUV[encoding])

    return LazyPicture(rgb, lambda: rows[:height, :width])


def _compressed_picture(message: Any, source: str, size: tuple[int, int] | None) -> Picture:
    """`format` reads like `rgb8; jpeg compressed bgr8`: the original encoding, the codec and the stored encoding."""
    if transport := next((name for name in _OTHER_TRANSPORTS if name.lower() in message.format.lower()), None):
        raise InputError(f"{source} uses the {transport} transport: use the camera's raw or `compressed` topic")
    if mosaic := re.fullmatch(r"(bayer_(?:rggb|bggr|gbrg|grbg))\d+;(?!.*compressed (?:bgr|rgb)).*", message.format):
        code = _BAYER[mosaic[1]][0]
        return LazyPicture(
            lambda: cv2.cvtColor(decoded_picture(message.data, cv2.IMREAD_GRAYSCALE, source, size), code)
        )
    if re.search(r"compressed rgb", message.format):
        return LazyPicture(lambda: decoded_picture(message.data, cv2.IMREAD_COLOR, source, size))
    return encoded_picture(lambda: message.data, source, size)
