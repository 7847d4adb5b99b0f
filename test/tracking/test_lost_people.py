"""The sample's first camera, where the network fails: blinded, in the dark, or without a face to go by."""

import json
from dataclasses import replace
from functools import cache

import av
import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from actpose import Camera, Frame, FrameSet, Lens, Pipeline, Settings, load_model, open_recording
from actpose.body.joints import HEAD, SHOULDERS
from actpose.cli import main
from actpose.cli.demo import SAMPLE
from actpose.cues.network.landmarks import Landmarks
from actpose.cues.troubles import trouble
from actpose.formats.pictures import LazyPicture

FPS = 30


@cache
def sample():
    """The camera, its pictures, the true joints in each, and the empty room."""
    recording = open_recording(SAMPLE, Settings(), cameras=["cam1"])
    with av.open(SAMPLE / "background" / "cam1.mp4") as video:
        empty = next(video.decode(video=0)).to_ndarray(format="rgb24")
    pictures = [frame.picture.rgb() for frame in recording.frames()]
    return recording.cameras[0], pictures, recording.truth().motions[0].positions, empty


def frame_of(camera, rgb, stamp=0.0):
    return Frame(camera, stamp, LazyPicture(lambda: rgb))


class Viewer:
    def __init__(self, camera=None):
        self.camera, self.pipeline, self.stamp = camera or sample()[0], Pipeline(load_model(), Settings()), 0.0

    def watch(self, pictures, fps=FPS):
        """The skeletons in the last of them."""
        for rgb in pictures:
            self.stamp += 1 / fps
            step = self.pipeline.step(FrameSet(self.stamp, (frame_of(self.camera, rgb, self.stamp),)))
        return step.people.skeletons


@pytest.fixture
def blind(monkeypatch):
    return lambda: monkeypatch.setattr(Landmarks, "_run", lambda *_: None)


def test_somebody_who_keeps_still_is_held_for_minutes_and_until_the_place_is_empty(blind):
    _, pictures, truth, empty = sample()
    viewer = Viewer()
    viewer.watch(pictures[:30])
    blind()
    [skeleton] = viewer.watch([pictures[30]] * 180, fps=1)
    assert skeleton.person == 0
    assert not skeleton.seen.any()
    assert not skeleton.predicted
    assert skeleton.confidence.max() < 0.6
    assert np.linalg.norm(skeleton.positions[:3] - truth[30, :3], axis=1).max() < 0.4
    assert viewer.watch([empty] * FPS) == ()


def test_somebody_who_walks_is_followed_without_the_network(blind):
    camera, pictures, truth, _ = sample()
    viewer = Viewer()
    viewer.watch(pictures[160:190])
    blind()
    [skeleton] = viewer.watch(pictures[190:246])
    before, after, found = (camera.project(joints[:3]) for joints in (truth[190], truth[245], skeleton.positions))
    assert np.abs(after - before).max() > 50
    assert np.abs(found - after).max() < 25


def test_a_dim_room_is_tracked():
    _, pictures, truth, _ = sample()
    [skeleton] = Viewer().watch(rgb // 10 for rgb in pictures[:20])
    assert np.linalg.norm(skeleton.positions - truth[19], axis=1).mean() < 0.2


@pytest.mark.parametrize("corner", [(0, 600), (700, 100), (1250, 450)])
def test_a_small_still_person_in_a_large_picture_is_found_within_a_second(corner):
    camera, pictures, _, _ = sample()
    placing = np.array([[1.25, 0, corner[0]], [0, 1.25, corner[1]], [0, 0, 1]])  # It makes the person 180 pixels tall.
    lens = Lens((1920, 1080), placing @ camera.lens.matrix, np.zeros(4))
    large = cv2.warpAffine(pictures[0], placing[:2], lens.size, borderMode=cv2.BORDER_REPLICATE)
    assert len(Viewer(Camera("large", lens, camera.world_from_camera)).watch([large] * FPS)) == 1


def test_a_blurred_face_is_not_the_back_of_a_head():
    camera, pictures, truth, _ = sample()

    def blurred(index):
        rgb, (x, y) = pictures[index].copy(), camera.project(truth[index, [HEAD]] + (0, 0, 0.05))[0].astype(int)
        rgb[y - 14 : y + 14, x - 14 : x + 14] = cv2.blur(rgb[y - 14 : y + 14, x - 14 : x + 14], (19, 19))
        return rgb

    [skeleton] = Viewer().watch(map(blurred, range(30)))
    found, true = (np.subtract(*joints[list(SHOULDERS)]) for joints in (skeleton.positions, truth[29]))
    assert found @ true > 0.8 * np.linalg.norm(found) * np.linalg.norm(true)


@pytest.mark.parametrize(("level", "word"), [(3, "dark"), (255, "washed out"), (120, "covered")])
def test_an_unusable_picture_is_named(level, word):
    camera, _, _, empty = sample()
    assert word in trouble(frame_of(camera, np.full_like(empty, level)))


def test_a_view_from_above_is_named_and_an_empty_room_is_not():
    camera, _, _, empty = sample()
    assert trouble(frame_of(camera, empty)) == ""
    assert "straight down" in trouble(frame_of(replace(camera, world_from_camera=np.diag([1.0, -1, -1, 1])), empty))


def test_the_command_says_that_it_was_too_dark(tmp_path):
    with av.open(tmp_path / "night.mp4", "w") as video:
        stream = video.add_stream("mpeg4", FPS, width=160, height=120)
        for _ in range(FPS):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((120, 160, 3), 2, np.uint8))))
        video.mux(stream.encode())
    result = CliRunner().invoke(main, ["track", str(tmp_path / "night.mp4"), "-o", str(tmp_path / "take")])
    assert "too dark" in result.output
    assert any("too dark" in note for note in json.loads((tmp_path / "take" / "run.json").read_text())["notes"])


def test_somebody_in_bed_is_found_and_is_no_reason_to_move_a_camera(data, tmp_path):
    CliRunner().invoke(main, ["track", str(data.parent / "cases" / "bed" / "input"), "-o", str(tmp_path)])
    run = json.loads((tmp_path / "run.json").read_text())
    assert (run["people"], run["notes"]) == ([0], [])
    assert ",lie\n" in (tmp_path / "actions.csv").read_text()
