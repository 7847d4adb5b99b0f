import re
import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from made_bags import camera_info, header, image, make, tf, transform, write_bag
from made_files import SIZE, numbered, sample_rig, settings

from actpose.errors import InputError
from actpose.formats.recording import open_recording
from actpose.formats.ros.depth import depth_message, metres_of
from actpose.formats.ros.depth_topics import depth_topics_of, is_depth_stream
from actpose.formats.ros.rvl import decode_rvl
from actpose.formats.space import rigid

MILLIMETRES = np.random.default_rng(0).integers(900, 6000, (30, 40)).astype(np.uint16)
MILLIMETRES[5:9] = 0
COLOUR, DEPTH = sample_rig(SIZE)["cam1"], sample_rig((40, 30))["cam2"]


def rvl(pixels):
    """The encoder, one group of 4 bits at a time."""
    numbers, previous, values = [], 0, pixels.ravel().astype(np.int16).tolist()
    while values:
        zeros = next((index for index, value in enumerate(values) if value), len(values))
        others = next((index for index, value in enumerate(values[zeros:]) if not value), len(values) - zeros)
        numbers += [zeros, others]
        for value in values[zeros : zeros + others]:
            numbers.append(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
        values = values[zeros + others :]
    digits = ""
    for number in numbers:
        *low, high = reversed(f"{number:o}")
        digits += "".join(f"{int(digit) + 8:x}" for digit in low) + high
    return b"".join(struct.pack("<I", int(digits[i : i + 8].ljust(8, "0"), 16)) for i in range(0, len(digits), 8))


def raw(pixels, encoding="16UC1", time=0, frame="colour", padding=0):
    rows = np.pad(np.ascontiguousarray(pixels).view(np.uint8), ((0, 0), (0, padding)))
    layout = *pixels.shape, encoding, pixels.dtype.byteorder == ">", rows.shape[1]
    return make("sensor_msgs/Image", header(time, frame), *layout, rows.ravel())


def compressed(text, data):
    return make("sensor_msgs/CompressedImage", header(0, "colour"), text, np.frombuffer(data, np.uint8))


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


A, B = 100 * 101, 1 - 100 * 101 / 10
INVERSE = np.where(MILLIMETRES, np.rint(A / np.maximum(MILLIMETRES / 1000, 0.1) + B), 0).astype(np.uint16)
MESSAGES = {
    "16UC1": raw(MILLIMETRES),
    "padded big-endian mono16": raw(MILLIMETRES.astype(">u2"), "mono16", padding=3),
    "32FC1": raw(np.where(MILLIMETRES, MILLIMETRES / 1000, [np.nan, np.inf, -np.inf, 0] * 10).astype("f4"), "32FC1"),
    "Humble's PNG": compressed("16UC1; compressedDepth", b"\0\0\0\0garbage!" + png(MILLIMETRES)),
    "plain PNG": compressed("16UC1; png compressed", png(MILLIMETRES)),
    "inverse PNG": compressed("32FC1; compressedDepth png", struct.pack("<iff", 0, A, B) + png(INVERSE)),
    "RVL": compressed("16UC1; compressedDepth rvl", bytes(12) + struct.pack("<II", 40, 30) + rvl(MILLIMETRES)),
    "inverse RVL": compressed("32FC1; compressedDepth rvl", struct.pack("<iffII", 0, A, B, 40, 30) + rvl(INVERSE)),
}


@pytest.mark.parametrize("name", MESSAGES)
def test_every_encoding_gives_metres(name):
    metres = metres_of(MESSAGES[name], "/depth", (40, 30))
    assert metres.dtype == np.float32
    np.testing.assert_allclose(metres, MILLIMETRES / 1000, atol=0.002 if "inverse" in name else 1e-6)


@pytest.mark.parametrize("packed", [False, True])
def test_written_depth_comes_back(packed):
    def build(kind, **fields):
        return make(kind.replace("/msg/", "/"), **({} if packed else {"is_bigendian": 0}) | fields)

    _, message = depth_message(build, header(0, ""), MILLIMETRES / 1000, packed)
    np.testing.assert_allclose(metres_of(message, "/depth"), MILLIMETRES / 1000, atol=1e-6)


@given(arrays(np.uint16, (3, 7)), st.binary(max_size=40))
def test_rvl_restores_any_image_and_stays_inside_any_data(pixels, noise):
    data = np.frombuffer(rvl(pixels), np.uint8)
    assert np.array_equal(decode_rvl(data, (7, 3)), pixels)
    assert decode_rvl(data[:-4], (7, 3)) is None
    decoded = decode_rvl(np.frombuffer(noise, np.uint8), (7, 3))
    assert decoded is None or decoded.shape == (3, 7)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw(MILLIMETRES.astype("f4"), "32FC1"), "unit"),
        (raw(MILLIMETRES // 1000), "unit"),
        (raw(MILLIMETRES.astype("f4"), "16UC1"), "too many"),
        (raw(MILLIMETRES.astype("u1"), "mono8"), "mono8"),
        (raw(MILLIMETRES[:20]), "40x20"),
        (compressed("16UC1; jpeg compressed", cv2.imencode(".jpg", MILLIMETRES.astype("u1"))[1].tobytes()), "JPEG"),
        (compressed("32FC1; compressedDepth rvl", b"short"), "damaged"),
        (compressed("32FC1; compressedDepth", b""), "damaged"),
    ],
)
def test_a_wrong_size_encoding_or_unit_is_named(message, cause):
    with pytest.raises(InputError, match=f"^/depth.*{cause}.*$"):
        metres_of(message, "/depth", (40, 30))


DRIVERS = {
    "/camera/camera/color/image_raw": "/camera/camera/aligned_depth_to_color/image_raw",
    "/camera/color/image_raw/compressed": "/camera/depth/image_raw/compressedDepth",
    "/rgb/image_raw": "/depth_to_rgb/image_raw",
    "/zed/zed_node/rgb/color/rect/image": "/zed/zed_node/depth/depth_registered",
    "/zed/zed_node/rgb/image_rect_color": "/zed/zed_node/depth/depth_registered",
    "/oak/rgb/image_raw": "/oak/stereo/image_raw",
    "/depth_camera/image": "/depth_camera/depth_image",
}


def test_each_drivers_depth_is_found_among_the_others():
    others = ["/camera/camera/depth/image_rect_raw", "/depth/image_raw", "/ir/image_raw", "/rgb_to_depth/image_raw"]
    offered = [topic for topic in [*others, *DRIVERS, *DRIVERS.values()] if is_depth_stream(topic)]
    assert {colour: depth_topics_of(colour, offered)[0] for colour in DRIVERS} == DRIVERS
    assert not depth_topics_of("/cam1/image_raw", offered)


def kinect(depth=lambda index: MILLIMETRES + index, links=True):
    """Colour at 10 Hz on a robot that drives at 1 m/s. Depth is stamped 10 ms later, and recorded 300 ms later."""
    fixed = [transform(0, "base", "colour", rigid(np.eye(3), (0, 0, 1)))]
    fixed += [transform(0, "colour", "own", rigid(np.eye(3), (0, 0.03, 0)))] * links
    entries = [(0, "/tf_static", tf(*fixed)), (0, "/rgb/camera_info", camera_info("colour", COLOUR))]
    entries += [(0, f"/{name}/camera_info", camera_info("own", DEPTH)) for name in ("depth", "ir", "rgb_to_depth")]
    for index in range(-1, 22):
        time = index / 10
        entries.append((time, "/tf", tf(transform(time, "odom", "base", rigid(np.eye(3), (time, 0, 0))))))
        if 0 <= index < 20:
            entries.append((time, "/rgb/image_raw", image(time, "colour", numbered(index))))
            entries.append((time, "/ir/image_raw", raw(MILLIMETRES, "mono16", time, "own")))
            entries.append((time, "/rgb_to_depth/image_raw", image(time, "own", numbered(index, (40, 30)))))
            if (pixels := depth(index)) is not None:
                entries.append((time + 0.3, "/depth/image_raw", raw(pixels, "16UC1", time + 0.01, "own")))
    return sorted(entries, key=lambda entry: entry[0])


def test_a_kinect_is_one_camera_whose_depth_has_its_own_lens_place_and_stamp(tmp_path):
    recording = open_recording(write_bag(tmp_path, kinect()), settings())
    frames = list(recording.frames())
    assert ([camera.name for camera in recording.cameras], len(frames)) == (["rgb"], 20)
    for index, frame in enumerate(frames):
        assert frame.depth.stamp == pytest.approx(frame.stamp + 0.01, abs=1e-5)
        np.testing.assert_allclose(frame.depth.camera.centre, (frame.stamp + 0.01, 0.03, 1), atol=1e-5)
        np.testing.assert_allclose(frame.depth.camera.lens.matrix, DEPTH["matrix"])
        np.testing.assert_allclose(frame.depth.metres(), (MILLIMETRES + index) / 1000, rtol=1e-6)


@pytest.mark.parametrize(
    ("entries", "count", "cause"),
    [
        (kinect(lambda index: MILLIMETRES + index if index < 5 else None), 5, "15 images.*no depth within"),
        (kinect(lambda index: MILLIMETRES + min(index, 4)), 5, "15 images.*frozen"),
        (kinect(links=False), 0, "without depth.*TF does not join"),
    ],
)
def test_colour_goes_on_without_depth(tmp_path, caplog, entries, count, cause):
    frames = list(open_recording(write_bag(tmp_path, entries), settings()).frames())
    assert [frame.depth is not None for frame in frames] == [True] * count + [False] * (20 - count)
    [line] = caplog.messages
    assert re.search(cause, line)
