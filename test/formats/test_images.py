import array
import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_bags import EPOCH, camera_info, make, transform
from made_files import sample_rig
from scipy.spatial.transform import Rotation

from actpose.errors import InputError
from actpose.formats.ros.camera_info import frame_from_view, lens_of
from actpose.formats.ros.images import picture_of
from actpose.formats.ros.transforms import NotAtStamp, NotConnected, TransformTree
from actpose.formats.space import rigid

SYSTEM_PYTHON = "/usr/bin/python3"
CHANNELS = {"rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4, "mono": 1}
CHANNELS |= {f"bayer_{pattern}": 1 for pattern in ("rggb", "bggr", "gbrg", "grbg")}
PIXEL_BYTES = {f"{name}{bits}": count * bits // 8 for name, count in CHANNELS.items() for bits in (8, 16)} | {
    "yuv422": 2
}
BARS = np.repeat(np.array([[(200, 30, 30), (30, 200, 30), (30, 30, 200), (220, 220, 220)]] * 8, np.uint8), 8, axis=1)
CAMERA = sample_rig()["cam1"]


def raw(encoding, rows, width, height=None, padding=0, big_endian=False):
    """As rclpy delivers it."""
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=99)
    fields = {"height": height or len(rows), "width": width, "step": rows.shape[1], "is_bigendian": big_endian}
    return SimpleNamespace(encoding=encoding, data=array.array("B", rows.tobytes()), **fields)


def compressed(text, pixels, suffix=".png"):
    return SimpleNamespace(format=text, data=array.array("B", cv2.imencode(suffix, pixels)[1].tobytes()))


def rgb_of(message):
    return picture_of(message, "/cam/image").rgb()


def test_images_decode_as_in_cv_bridge():
    if not Path(SYSTEM_PYTHON).exists() or subprocess.run([SYSTEM_PYTHON, "-c", "import cv_bridge"]).returncode:
        pytest.skip("Debian's python3-cv-bridge is not installed")
    random = np.random.default_rng(0)
    rows = {encoding: random.integers(0, 256, (8, 10 * size), np.uint8) for encoding, size in PIXEL_BYTES.items()}
    # Debian's release ignores the step, so it is shown the same pixels without padding.
    messages, padded = (
        [
            raw(encoding, own, 10, padding=padding, big_endian=big)
            for encoding, own in rows.items()
            for big in (False, True)
        ]
        for padding in (0, 5)
    )
    messages += [
        compressed("bgr8; png compressed bgr8", BARS),
        compressed("jpg", BARS, ".jpg"),
        compressed("", BARS, ".tiff"),
    ]
    request = json.dumps([vars(message) | {"data": list(message.data)} for message in messages])
    oracle = Path(__file__).with_name("cv_bridge_oracle.py")
    answers = json.loads(subprocess.check_output([SYSTEM_PYTHON, oracle], input=request, text=True))
    for message, expected in zip(messages + padded, answers + answers[: len(padded)], strict=True):
        assert rgb_of(message).tolist() == expected, vars(message) | {"data": ...}


@given(st.sampled_from(sorted(PIXEL_BYTES)), st.integers(2, 6), st.integers(3, 6), st.integers(1, 7))
def test_padding_changes_nothing(encoding, pairs, height, padding):
    rows = np.random.default_rng(0).integers(0, 256, (height, 2 * pairs * PIXEL_BYTES[encoding]), np.uint8)
    plain, padded = (picture_of(raw(encoding, rows, 2 * pairs, padding=extra), "") for extra in (0, padding))
    assert np.array_equal(padded.rgb(), plain.rgb())
    assert np.array_equal(padded.luma(), plain.luma())
    assert padded.luma().shape == (height, 2 * pairs)


def test_a_step_that_is_no_whole_number_of_pixels():
    assert np.array_equal(rgb_of(raw("rgb8", BARS[:, 6:11].reshape(8, 15), 5, padding=1)), BARS[:, 6:11])


@pytest.mark.parametrize(
    ("encoding", "layout"),
    [("yuv422", "uyvy422"), ("uyvy", "uyvy422"), ("yuyv", "yuyv422"), ("yuv422_yuy2", "yuyv422")]
    + [(name, name) for name in ("nv12", "nv21", "nv24")],
)
def test_colour_bars_from_ffmpeg_come_back(encoding, layout):
    planes = av.VideoFrame.from_ndarray(BARS, "rgb24").reformat(format=layout).planes
    row_bytes = [64] if layout.endswith("422") else [32, 64 if layout == "nv24" else 32]
    parts = [
        np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, :used] for plane, used in zip(planes, row_bytes)
    ]
    rows = np.vstack([part.reshape(-1, row_bytes[0]) for part in parts])
    picture = picture_of(raw(encoding, rows, 32, 8, padding=0 if layout == "nv24" else 6), "")
    np.testing.assert_allclose(picture.rgb()[:, 4::8], BARS[:, 4::8], atol=4)
    assert np.argsort(picture.luma()[0, 4::8]).tolist() == [2, 0, 1, 3]


def test_the_stored_encoding_of_a_compressed_image_is_honoured():
    assert np.array_equal(rgb_of(compressed("rgb8; png compressed rgb8", BARS)), BARS)
    red_only = np.kron(np.ones((4, 4)), [[200, 0], [0, 0]]).astype(np.uint8)
    assert rgb_of(compressed("bayer_rggb8; png compressed ", red_only))[3, 3].tolist() == [200, 0, 0]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw("16UC1", BARS[..., 0], 16), "depth image"),
        (raw("p010", BARS[..., 0], 16), "p010"),
        (raw("rgb8", BARS[..., 0], 32), "too few"),
        (raw("mono8", BARS[..., 0], 32, height=9), "too few"),
        (raw("yuyv", BARS[..., 0], 15), "odd width"),
        (compressed("16UC1; compressedDepth png", BARS), "compressedDepth"),
        (SimpleNamespace(format="jpeg", data=b""), "damaged"),
    ],
)
def test_a_bad_image_names_its_topic(message, cause):
    with pytest.raises(InputError, match=f"/cam/image .*{cause}"):
        rgb_of(message)


def test_binning_and_region_of_interest():
    info = camera_info(
        "cam", CAMERA, binning_x=2, binning_y=2, roi=make("sensor_msgs/RegionOfInterest", 100, 40, 240, 320, False)
    )
    whole, part = lens_of(camera_info("cam", CAMERA), "cam"), lens_of(info, "cam", (160, 120))
    points = np.array([[0.1, -0.2, 2.0]])
    np.testing.assert_allclose(part.project(points), (whole.project(points) - (100, 40)) / 2)


def test_a_rectified_image_sees_the_same_rays():
    turn = Rotation.from_rotvec((0.02, -0.05, 0.01)).as_matrix()
    projection = np.array([[400.0, 0, 330, -40], [0, 400, 250, 0], [0, 0, 1, 0]])
    info = camera_info("cam", CAMERA, r=turn.ravel(), p=projection.ravel())
    point = np.array([[0.4, -0.3, 2.0]])
    pixel = lens_of(info, "cam").project(point)
    expected = cv2.undistortPoints(pixel[:, None], info.k.reshape(3, 3), info.d, R=turn, P=projection[:, :3])[:, 0]
    view = frame_from_view(info, rectified=True)
    np.testing.assert_allclose(lens_of(info, "cam", rectified=True).project(point @ view[:3, :3]), expected, atol=0.01)
    assert not view[:3, 3].any()
    assert frame_from_view(info, rectified=True, shares_frame=True)[:3, 3].tolist() == [0.1, 0, 0]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"k": np.zeros(9)}, "not calibrated"),
        ({"distortion_model": "fov"}, "'fov'"),
        ({"width": 1280, "height": 720}, "640x480.*1280x720"),
    ],
)
def test_a_bad_camera_info_names_its_camera(changes, cause):
    with pytest.raises(InputError, match=f"camera left.*{cause}"):
        lens_of(camera_info("cam", CAMERA, **changes), "left", (640, 480))


def at_x(x):
    return rigid(np.eye(3), (x, 0, 0))


@given(st.integers(0, 1000))
def test_a_lookup_composes_the_links_up_and_down(seed):
    a, b, c = (rigid(turn.as_matrix(), turn.as_rotvec()) for turn in Rotation.random(3, seed))
    tree = TransformTree()
    tree.add([transform(0, "/map", "a", a), transform(0, "map", "b", b), transform(0, "b", "/c", c)], static=True)
    np.testing.assert_allclose(tree.lookup("a", "c", EPOCH + 99), np.linalg.inv(a) @ b @ c, atol=1e-9)


def test_a_moving_link_is_interpolated_waited_for_forgotten_and_cleared():
    tree = TransformTree(history=5)
    tree.add([transform(0, "base", "cam", at_x(100))], static=True)
    tree.add(transform(time, "odom", "base", at_x(2 * time)) for time in range(20))
    assert tree.lookup("odom", "cam", EPOCH + 17.25)[0, 3] == pytest.approx(134.5)
    for time, may_come in ((19.1, True), (3, False)):
        with pytest.raises(NotAtStamp) as raised:
            tree.lookup("odom", "cam", EPOCH + time)
        assert raised.value.may_come == may_come
    tree.clear_moving()
    with pytest.raises(NotConnected, match="'cam' to 'odom'"):
        tree.lookup("odom", "cam", EPOCH + 17)
    assert tree.is_static("base", "cam")


def test_ever_new_frames_do_not_push_out_static_ones():
    tree, link = TransformTree(), transform(0, "world", "cam", at_x(1))
    tree.add([link], static=True)
    tree.add(make("geometry_msgs/TransformStamped", link.header, f"body{i}", link.transform) for i in range(6000))
    assert [tree.ancestors(name)[1:] for name in ("cam", "body0", "body5999")] == [["world"], [], ["world"]]
