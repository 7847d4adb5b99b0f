from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from made_files import numbered, settings, write_video

from actpose.formats.recording import open_recording
from actpose.formats.ros.images import picture_of

PICTURE = cv2.resize(np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8), (64, 48))


def frames_of(path, **changes):
    return list(open_recording(path, settings(**changes)).frames())


def write_still(path, pixels, layout="rgb24", codec="png", prepare=lambda stream: None):
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate=25)
        stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
        stream.codec_context.pix_fmt = layout
        prepare(stream)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, layout)))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_every_display_matrix_is_applied(tmp_path, turns, mirrored):
    pytest.importorskip("av", minversion="18", reason="older PyAV cannot write the tag")
    path = write_still(
        tmp_path / "a.mov", PICTURE, prepare=lambda s: s.set_display_rotation(90 * turns, hflip=mirrored)
    )
    turned = np.rot90(PICTURE, turns)
    [frame] = frames_of(path)
    assert np.array_equal(frame.picture.rgb(), turned[:, ::-1] if mirrored else turned)
    assert frame.camera.lens.size == turned.shape[1::-1]


def test_a_slanting_turn_keeps_the_size(tmp_path):
    pytest.importorskip("av", minversion="18", reason="older PyAV cannot write the tag")
    [frame] = frames_of(write_still(tmp_path / "a.mov", PICTURE, prepare=lambda s: s.set_display_rotation(30)))
    expected = cv2.warpAffine(PICTURE, cv2.getRotationMatrix2D((31.5, 23.5), 30, 1), (64, 48))
    assert np.abs(frame.picture.rgb().astype(int) - expected).mean() < 1


def test_oblong_pixels_become_square(tmp_path):
    def anamorphic(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    [frame] = frames_of(write_still(tmp_path / "a.mov", cv2.resize(PICTURE, (48, 48)), prepare=anamorphic))
    assert frame.camera.lens.size == (64, 48)
    assert np.abs(frame.picture.rgb().astype(int) - PICTURE).mean() < 2


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".ts", ".flv"])
def test_stamps_may_start_late(tmp_path, suffix):
    path = write_video(tmp_path / f"a{suffix}", [numbered(i) for i in range(25)], times=2 + np.arange(25) / 25)
    assert [frame.stamp for frame in frames_of(path)] == pytest.approx(np.arange(25) / 25)


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_sixteen_bits_that_are_partly_used_fill_the_range(tmp_path, bits):
    wide = PICTURE.astype(np.uint16) << (bits - 8)
    (tmp_path / "images").mkdir()
    cv2.imwrite(str(tmp_path / "images/0.png"), wide[..., ::-1])
    [image] = frames_of(tmp_path / "images", fps=25)
    [filmed] = frames_of(write_still(tmp_path / "a.mkv", wide[..., 1].copy(), "gray16le", "ffv1"))
    assert np.abs(image.picture.rgb().astype(int) - PICTURE).max() <= 1
    assert np.abs(filmed.picture.luma().astype(int) - PICTURE[..., 1]).max() <= 1
    message = SimpleNamespace(encoding="mono16", width=64, height=48, step=128, is_bigendian=0)
    message.data = wide[..., 1].astype("<u2").tobytes()
    assert np.abs(picture_of(message, "/image").luma().astype(int) - PICTURE[..., 1]).max() <= 1
