import json
import shutil
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from made_files import SAMPLE, camera_from_world, run, sample_joints, sample_rig

from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.drawing import skeletons
from actpose.drawing.text import draw_text, plate_size
from actpose.formats.ros.markers import colour_of
from actpose.formats.space import rigid
from actpose.formats.views import TakeCameras, ViewWriter
from actpose.records import Action, Actions, Observations, People, Skeleton, View

TIMES, TRUE = sample_joints()
CAM2 = sample_rig()["cam2"]
CAMERA = Camera(
    "cam2",
    Lens((640, 480), np.array(CAM2["matrix"]), np.array(CAM2["distortions"])),
    np.linalg.inv(camera_from_world(CAM2)),
)


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    take = tmp_path_factory.mktemp("view") / "take"
    assert run("track", SAMPLE, "-o", take, "--cameras", "cam2,cam3", "--set", "recording.end=0.5").exit_code == 0
    return take


@pytest.fixture
def take(tracked, tmp_path):
    return shutil.copytree(tracked, tmp_path / "take")


def pictures(path):
    with av.open(str(path)) as file:
        return [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]


def test_the_skeleton_lies_on_the_person_and_the_3d_view_is_large(take):
    assert run("view", take).exit_code == 0
    shown = pictures(take / "view.mp4")
    drawn = np.abs(shown[-1].astype(int) - colour_of(0)).sum(axis=2) < 120
    zoom = 0.75
    x, y = (CAMERA.project(TRUE[14])[13] * zoom).astype(int)
    assert len(shown) == 15 and drawn[y - 5 : y + 5, x - 5 : x + 5].any()
    assert np.ptp(np.nonzero(drawn[:, -560:])[0]) > 0.5 * min(len(drawn), 560)


def test_edited_labels_are_shown_as_text_and_a_recording_may_be_gone(take):
    (take / "actions.csv").write_text("person,start,end,action\n0,0.1,0.4,$x_ <b> кивок$\n")
    stored = json.loads((take / "run.json").read_text())
    (take / "run.json").write_text(json.dumps(stored | {"recording": "gone"}))
    assert run("view", take, "-o", take / "a.svg").exit_code == 0
    assert "кивок" in (take / "a.svg").read_text() and ElementTree.parse(take / "a.svg")
    assert "only the 3D view" in run("view", take, "-o", take / "a.mp4").output
    assert pictures(take / "a.mp4")[0].shape == (720, 960, 3)
    assert "--overwrite" in run("view", take, "-o", take / "a.mp4", "--recording", SAMPLE).output


def test_elan_is_linked_to_the_video(take):
    run("convert", take, take / "a.eaf")
    [media] = ElementTree.parse(take / "a.eaf").iter("MEDIA_DESCRIPTOR")
    assert (take / media.get("RELATIVE_MEDIA_URL")).samefile(SAMPLE / "cam2.mp4")


@pytest.mark.parametrize(("table", "knee"), [("keypoints", 13), ("projected", 10)])
def test_exported_pixels_lie_on_the_true_joints(take, table, knee):
    assert run("convert", take, take / "a.json", "--table", table).exit_code == 0
    exported = json.loads((take / "a.json").read_text())
    assert exported["categories"][0]["keypoints"][knee] == "left_knee"
    rows = [own for own in exported["annotations"] if own["camera"] == "cam2"]
    errors = [
        own["keypoints"][3 * knee : 3 * knee + 2] - CAMERA.project(TRUE[round(30 * own["time"])])[10] for own in rows
    ]
    assert len(rows) > 3 and np.abs(errors).max() < 10


def test_a_take_keeps_where_a_moving_camera_was(take):
    poses = [rigid(CAMERA.rotation, (x, 0, 1)) for x in (0, 0, 1, 2)]
    with ViewWriter(take) as writer:
        for index, pose in enumerate(poses):
            writer.add(Observations(index / 30, (View(Camera("cam2", CAMERA.lens, pose)),)))
    stored = TakeCameras(take)
    np.testing.assert_allclose(
        [stored.at("cam2", index / 30).world_from_camera for index in range(4)], poses, atol=1e-5
    )


def test_labels_cover_neither_heads_nor_each_other(monkeypatch):
    plates, picture = [], np.zeros((480, 640, 3), np.uint8)
    monkeypatch.setattr(
        skeletons, "draw_text", lambda rgb, text, at, _: plates.append((*at, *np.add(at, plate_size(rgb, text))))
    )
    bodies = [TRUE[0] + (0.25 * person, 0.1 * person, 0) for person in range(4)]
    people = People(
        0, tuple(Skeleton(i, body, body, body, np.ones(15), np.ones(15, bool)) for i, body in enumerate(bodies))
    )
    skeletons.draw_people(
        picture, CAMERA, people, Actions(0, tuple(Action(i, "raise_hand", 1, {}, 0) for i in range(4)))
    )
    covered = np.zeros((480, 640), int)
    for left, top, right, bottom in np.array(plates).astype(int):
        covered[top:bottom, left:right] += 1
    x, y = CAMERA.project(np.array(bodies)[:, 2]).astype(int).T
    assert len(plates) == 4 and covered.max() == 1 and not covered[y, x].any()


def test_other_scripts_are_drawn_as_themselves():
    drawn = [np.zeros((30, 90, 3), np.uint8) for _ in range(3)]
    for picture, text in zip(drawn, ("сел", "лёг", "???")):
        draw_text(picture, text, (0, 0))
    assert len({picture.tobytes() for picture in drawn}) == 3
