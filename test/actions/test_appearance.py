"""Stage 2 on appearance: channels, pixel-pair tests, and learning a site from the bundled sample."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import camera_at, motion

from actpose.actions.cuboids import SLACK, TICKS, respond
from actpose.actions.polls import most_confident
from actpose.actions.stages import Actions2D
from actpose.cues.appearance import CROP, Appearance, channels
from actpose.cues.foreground import Cutout
from actpose.errors import InputError
from actpose.evaluation.actions import score_actions
from actpose.formats.labels import read_segments
from actpose.formats.model import load_model, save_model
from actpose.formats.recording import open_recording
from actpose.pipeline import Pipeline
from actpose.records import APPEARANCE, APPEARANCE_SHAPE, Frame, Observations, People, Skeleton, View
from actpose.records.components import FOREGROUND
from actpose.ros.warmup import warm_up
from actpose.settings import Settings, load_settings
from actpose.tracking import track
from actpose.training.cuboids import draw_pairs

SETTINGS = load_settings("silhouette")
PRESET = ("--preset", "silhouette")
EARLY = ("--set=recording.end=7.5", "--set=pose.particles=40")


def texture(seed):
    noise = np.random.default_rng(seed).integers(256, size=(CROP[1] // 4, CROP[0] // 4, 3), dtype=np.uint8)
    return cv2.resize(noise, CROP, interpolation=cv2.INTER_CUBIC)


@given(st.integers(0, 99), st.integers(-2, 2), st.integers(-2, 2))
def test_the_flow_channels_measure_a_known_shift(seed, down, across):
    earlier = texture(seed)
    values = channels(np.roll(earlier, (down, across), axis=(0, 1)), earlier, 0.1)
    sideways, vertical = np.median(values[6:-6, 6:-6, 6:], axis=(0, 1)) - (0, 128)
    assert sideways**2 / 255 / 20 == pytest.approx(abs(across), abs=0.3)
    assert vertical * abs(vertical) / 127 / 20 == pytest.approx(down, abs=0.3)


def test_a_mirror_image_has_the_same_channels():
    earlier = texture(0)
    now = np.roll(earlier, 1, axis=(0, 1))
    mirrored = channels(cv2.flip(now, 1), cv2.flip(earlier, 1), 0.1)
    assert np.abs(channels(now, earlier, 0.1).astype(int) - mirrored[:, ::-1]).mean(axis=(0, 1)).max() < 2


@given(st.integers(0, 999), st.integers(0, SLACK), st.integers(0, SLACK))
def test_responses_are_differences_within_a_cuboid(seed, down, across):
    rng = np.random.default_rng(seed)
    layers, pairs = rng.integers(256, size=(TICKS, *APPEARANCE_SHAPE), dtype=np.uint8), draw_pairs(rng)
    one, other = layers.astype(int)[tuple((pairs + np.array([0, down, across, 0])).T)]
    assert (respond(layers, np.array([[down, across]]), pairs)[0] == np.clip(128 + one - other, 1, 255)).all()
    assert (np.ptp(pairs, axis=1) < (5, 15, 15, 1)).all()


@given(st.integers(0, 999), st.integers(1, 4))
def test_fusion_names_the_class_of_the_max_rule(seed, count):
    views = np.random.default_rng(seed).dirichlet(np.ones(5), (count, 9))
    fused = most_confident(list(views))
    assert (fused.argmax(axis=1) == views.max(axis=0).argmax(axis=1)).all()
    assert fused.sum(axis=1) == pytest.approx(1)


def test_the_box_is_steadier_than_the_silhouette_and_comes_at_15_hz():
    camera, appearance = camera_at("cam", (5, 0, 1)), Appearance()
    people = People(0, (Skeleton(3, motion(slice(1))[0], *[None] * 4),))
    layers = []
    for frame in range(60):
        states = np.zeros((480, 640), np.uint8)
        states[160 + 20 * (frame // 2 % 2) : 330, 300:340] = FOREGROUND
        layers += appearance.layers(Frame(camera, frame / 30), Cutout(np.dstack([states] * 3), states, 1), people)
    middles = np.array([layer.image_from_layer @ (11.5, 15.5, 1) for layer in layers[-10:]])
    assert (len(layers), layers[0].person) == (29, 3)
    assert middles.mean(axis=0) == pytest.approx((319.5, 250), abs=1)
    assert np.ptp(middles[:, 1]) < 4


@pytest.fixture(scope="module")
def unlabelled(sample, tmp_path_factory):
    return shutil.copytree(sample, tmp_path_factory.mktemp("site") / "room", ignore=shutil.ignore_patterns("truth"))


@pytest.fixture(scope="module", autouse=True)
def small_forests():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("actpose.training.cuboids._INSTANTS", 900)
        patch.setattr("actpose.training.cuboids._TREES", 30)
        yield


@pytest.fixture(scope="module")
def site_model(actpose, unlabelled):
    path = unlabelled.parent / "model"
    assert "Model-labelled" in actpose("train", unlabelled, "-o", path, *PRESET, *EARLY)
    return path


def frames_right(out, home):
    truth = [segment for segment in home.segments if segment.end < 7.6]
    return score_actions(read_segments(out / "actions_2d.csv"), truth).figures()["action_frames"]


def test_a_site_is_learned_without_labels(actpose, site_model, unlabelled, home, shipped, tmp_path):
    actpose("track", unlabelled, "-o", tmp_path, "--model", site_model, *PRESET, *EARLY)
    assert frames_right(tmp_path, home) > 0.8
    assert np.array_equal(load_model(site_model).actions_3d["0/weights"], shipped.actions_3d["0/weights"])


def test_labels_come_from_the_truth_where_there_is_one(actpose, sample, tmp_path):
    room = shutil.copytree(sample, tmp_path / "room")
    (room / "truth/actions.csv").write_text("person,start,end,action\n0,2.2,5.9,Greet\n0,6.2,7.5,go\n")
    options = (*PRESET, "--cameras", "cam1,cam2")
    actpose("train", room, "-o", tmp_path / "model", *options, *EARLY, "--set=training.trees=8")
    stretch = ("--set=recording.start=5",)
    actpose("track", room, "-o", tmp_path / "out", "--model", tmp_path / "model", *options, *EARLY, *stretch)
    assert [segment.action for segment in read_segments(tmp_path / "out/actions_2d.csv")] == ["Greet", "go"]


def test_other_cameras_are_refused_and_a_new_calibration_is_not(site_model, sample):
    stage, camera = Actions2D(load_model(site_model), SETTINGS), open_recording(sample, SETTINGS).cameras[0]

    def show(turn=(0, 0, 0), shift=0.0, name=camera.name):
        pose = camera.world_from_camera.copy()
        pose[:3, :3], pose[0, 3] = pose[:3, :3] @ cv2.Rodrigues(np.radians(turn))[0], pose[0, 3] + shift
        return stage.step(Observations(0.0, (View(replace(camera, name=name, world_from_camera=pose)),)))

    assert not show(turn=(1, 1, 0), shift=0.05).actions
    for change, cause in ({"shift": 1}, "place"), ({"turn": (0, 30, 0)}, "place"), ({"name": "hall"}, "not from hall"):
        with pytest.raises(InputError, match=cause):
            show(**change)


def test_the_commands_refuse_another_site(actpose, site_model, sample, data, tmp_path):
    lab = data / "rendered/lab_test"
    assert "another place" in actpose("track", lab, "-o", tmp_path / "out", "--model", site_model, *PRESET, status=1)
    assert "each site" in actpose("train", sample, lab, "-o", tmp_path / "model", *PRESET, status=1)
    assert "fixed" in actpose("train", data / "rendered/robot", "-o", tmp_path / "model", *PRESET, status=1)
    assert not list(tmp_path.iterdir())


def test_layers_are_made_only_for_a_model_that_uses_them(site_model, sample, shipped):
    settings = load_settings("silhouette", changes={"recording.end": 0.2})
    recording, model = open_recording(sample, settings), load_model(site_model)
    warm_up(model, settings)
    for chosen, expected in (model, True), (shipped, False):
        steps = [step for _, step in track(recording, Pipeline(chosen, settings, recording.site), settings)]
        names = {layer.name for step in steps for view in step.observations.views for layer in view.layers}
        assert (APPEARANCE in names) == expected
    assert not Actions2D(model, Settings()).step(Observations(0.0, (View(camera_at("hall", (5, 0, 1))),))).actions


def test_a_test_that_reaches_out_of_the_layer_is_refused(site_model, tmp_path):
    model = load_model(site_model)
    model.appearance["1/pairs"][7, 0, 1] = APPEARANCE_SHAPE[0] - 1
    save_model(tmp_path / "model", model)
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model")
