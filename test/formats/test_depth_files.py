import av
import cv2
import numpy as np
import pytest
from made_files import SIZE, number_of, numbered, settings, write_video
from scipy.spatial.transform import Rotation

from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.formats.depth import with_camera
from actpose.formats.recording import open_recording

COUNT = 30


def millimetres(index, size=(32, 24)):
    """Its first reading tells its number."""
    return np.full(size[::-1], 2000 + index, np.uint16)


def write_images(folder, images, first=0):
    folder.mkdir(parents=True)
    for number, image in enumerate(images, first):
        if image is not None:
            cv2.imwrite(str(folder / f"{number:06d}.png"), image)


def write_depth_video(path, images, rate=25):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("ffv1", rate=rate)
        stream.codec_context.height, stream.codec_context.width = images[0].shape
        stream.codec_context.pix_fmt = "gray16le"
        for image in images:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "gray16le")))
        file.mux(stream.encode())


@pytest.fixture
def clip(tmp_path):
    uneven = np.cumsum(np.tile([0.04, 0.08, 0.05], COUNT // 3)) - 0.04
    return write_video(tmp_path / "cam1.mp4", [numbered(index) for index in range(COUNT)], times=uneven)


def depth_numbers(path, **changes):
    """For each colour frame's number, that of its depth."""
    found = {}
    for frame in open_recording(path, settings(**changes)).frames():
        reading = frame.depth.metres()[0, 0] if frame.depth else 0
        found[number_of(frame)] = round(1000 * reading) - 2000 if reading else None
    return found


@pytest.mark.parametrize("start", [0, 0.01, 0.9])
def test_each_frame_gets_its_own_depth_image(clip, start):
    write_images(
        clip.with_name("cam1_depth"), [None if index == 20 else millimetres(index) for index in range(COUNT)], 1
    )
    found = depth_numbers(clip, start=start)
    assert found.pop(20) is None
    assert len(found) > 10 and all(number == depth for number, depth in found.items())


def test_a_depth_video_goes_by_time(tmp_path):
    clip = write_video(tmp_path / "cam1.mp4", [numbered(index) for index in range(COUNT)], rate=30)
    write_depth_video(tmp_path / "cam1_depth.mkv", [millimetres(2 * index) for index in range(10)], rate=15)
    found = depth_numbers(clip)
    assert all(abs(found[number] - number) <= number % 2 for number in range(19))
    assert found[25] is None


def test_a_smaller_depth_image_sees_a_point_at_the_same_place(clip):
    write_images(clip.with_name("cam1_depth"), [millimetres(0)])
    frame = next(open_recording(clip, settings()).frames())
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_rotvec([0.1, 0.2, 0]).as_matrix(), (0.1, 0, -0.5)
    zoomed = Lens(SIZE, frame.camera.lens.matrix @ np.diag([1.3, 1.3, 1]), np.zeros(4))
    point = np.array([[0.4, -0.2, 2.0]])
    for own in (frame, with_camera(frame, Camera("cam1", zoomed, pose))):
        assert own.depth.camera.project(point) + 0.5 == pytest.approx((own.camera.project(point) + 0.5) / 2)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (lambda index: millimetres(index, (32, 32)), "shape"),
        (lambda index: millimetres(index).astype(np.uint8), "8 bits"),
        (lambda index: millimetres(index * 10) // 10, "unit"),
        (lambda index: millimetres(index) * 10, "unit"),
        (lambda index: millimetres(0), "frozen"),
    ],
)
def test_faulty_depth_is_left_out_with_one_line(clip, caplog, image, cause):
    write_images(clip.with_name("cam1_depth"), [image(index) for index in range(COUNT)])
    found = depth_numbers(clip)
    assert list(found) == list(range(COUNT)) and set(list(found.values())[2:]) == {None}
    [line] = caplog.messages
    assert cause in line and "cam1_depth" in line


def test_settings_tell_another_unit_or_turn_depth_off(clip):
    write_images(clip.with_name("cam1_depth"), [millimetres(index) * 5 for index in range(COUNT)])
    assert depth_numbers(clip, depth_unit=0.0002)[7] == 7
    assert set(depth_numbers(clip, depth=False).values()) == {None}


@pytest.mark.parametrize("names", [("cam1", "cam1_depth"), ("rgb", "depth"), ("head_color", "head_depth")])
def test_a_depth_folder_is_no_camera_and_goes_by_its_numbers(tmp_path, names):
    write_images(tmp_path / names[0], [numbered(index) for index in range(4)])
    write_images(tmp_path / names[1], [millimetres(index) for index in range(1, 4)], first=1)
    assert depth_numbers(tmp_path, fps=10) == {0: None, 1: 1, 2: 2, 3: 3}
