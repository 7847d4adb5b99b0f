import shutil
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from hypothesis import given
from hypothesis import strategies as st

from actpose.body.joints import JOINTS, KEYPOINTS
from actpose.cache import cache_folder
from actpose.cli.demo import SAMPLE
from actpose.cues.crop import Crop
from actpose.cues.keypoints import KeypointCue
from actpose.cues.network import weights
from actpose.cues.network.landmarks import NARROW, WHOLE, Landmarks
from actpose.cues.network.runtime import Network
from actpose.cues.projected import project_tracks
from actpose.errors import InputError
from actpose.formats.pictures import LazyPicture
from actpose.formats.recording import open_recording
from actpose.records import Frame, FrameSet, People
from actpose.settings import Settings

LIMBS = [KEYPOINTS.index(name) for name in JOINTS[3:]]


@pytest.fixture(scope="module")
def first():
    """The sample's first frame in one view: camera, picture, empty room, true joints and crop."""
    recording = open_recording(SAMPLE, Settings(), cameras=["cam1"])
    frame, joints = next(recording.frames()), recording.truth().motions[0].positions[0]
    with av.open(SAMPLE / "background" / "cam1.mp4") as video:
        empty = next(video.decode(video=0)).to_ndarray(format="rgb24")
    return frame.camera, frame.picture.rgb(), empty, joints, project_tracks(frame.camera, {0: joints})[0].crop()


@given(st.floats(0, 6.28), st.floats(30, 90))
def test_a_crop_maps_back_to_the_pixel_that_it_shows(angle, half):
    image = np.zeros((200, 300, 3), np.uint8)
    cv2.circle(image, (160, 90), 4, (255, 255, 255), cv2.FILLED)
    crop = Crop(np.array([150.0, 100.0]), half * np.array([np.sin(angle), np.cos(angle)]))
    moments = cv2.moments(crop.cut(image, 256, slice(32, 256), slice(32, 224), cv2.BORDER_CONSTANT)[..., 0])
    spot = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 32.5
    np.testing.assert_allclose(crop.to_image(spot / 256), [160, 90], atol=0.1)


def test_the_eight_bit_network_agrees_with_the_original(first):
    _, rgb, _, _, crop = first
    ours = Network(WHOLE, "").run(rgb, crop)[0].reshape(-1, 5)
    original = Interpreter(str(cache_folder("weights") / weights.LANDMARKS))
    original.allocate_tensors()
    original.set_tensor(0, crop.cut(rgb, 256, *WHOLE.part, WHOLE.border)[None] / np.float32(255))
    original.invoke()
    assert np.abs(ours - original.get_tensor(337).reshape(-1, 5))[:33, :2].mean() < 1.5


@pytest.mark.parametrize("recipe", [WHOLE, NARROW], ids=["whole", "narrow"])
def test_a_look_finds_the_joints_and_nobody_in_the_empty_room(recipe, first):
    camera, rgb, empty, joints, crop = first
    landmarks = Landmarks(recipe, "")
    keypoints = landmarks.infer(rgb, crop).sighting.keypoints[LIMBS]
    assert np.linalg.norm(keypoints - camera.project(joints[3:]), axis=1).mean() < 0.02 * crop.side
    assert landmarks.infer(empty, crop) is None


def test_somebody_small_is_found_within_half_a_second_of_coming_in(first):
    camera, rgb, empty, joints, _ = first
    cue, lens = KeypointCue(Settings()), replace(camera.lens, size=(1920, 1440))
    wide, found = replace(camera, lens=lens), []
    (left, top), (right, bottom) = np.array(project_tracks(camera, {0: joints})[0].box(0.2), int)
    assert (bottom - top) / 1920 < 0.15
    for frame in range(45):
        canvas = cv2.resize(empty, lens.size)
        if frame >= 30:
            canvas[600 : 600 + bottom - top, 10 * frame :][:, : right - left] = rgb[top:bottom, left:right]
        frames = FrameSet(frame / 30, (Frame(wide, frame / 30, LazyPicture(canvas.copy)),))
        found.append(len(cue.observe(frames, People(0.0)).views[0].sightings))
    assert not any(found[:30])
    assert any(found[30:])


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """An empty cache, and a pip that has no index. Returns a folder with the weights."""
    Network(WHOLE, "")
    (tmp_path / "own").mkdir()
    shutil.copy(cache_folder("weights") / weights.LANDMARKS, tmp_path / "own")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    return tmp_path / "own"


def test_without_a_network_the_error_names_the_files(offline):
    with pytest.raises(InputError, match=r"pose_landmark_full\.tflite.*copy both files"):
        weights.prepared(weights.LANDMARKS, "copy", bytes)


def test_a_folder_of_weights_needs_no_network_and_is_checked(offline):
    original = (offline / weights.LANDMARKS).read_bytes()
    assert weights.prepared(weights.LANDMARKS, "copy", bytes, str(offline)) == original
    [cached] = cache_folder("weights").glob("copy-*")
    cached.write_bytes(original[:-1])
    assert weights.prepared(weights.LANDMARKS, "copy", bytes, str(offline)) == original
    (offline / weights.LANDMARKS).write_bytes(original[:-1])
    with pytest.raises(InputError, match="missing or damaged"):
        weights.prepared(weights.LANDMARKS, "copy", bytes, str(offline))


def test_a_mirrored_crop_and_the_mean_of_both_find_the_same_joints(first):
    camera, rgb, _, joints, crop = first
    landmarks, true = Landmarks(WHOLE, ""), camera.project(joints[3:])
    for inference in (landmarks.infer(rgb, replace(crop, is_mirrored=True)), landmarks.infer_both_ways(rgb, crop)):
        assert np.linalg.norm(inference.sighting.keypoints[LIMBS] - true, axis=1).mean() < 4
