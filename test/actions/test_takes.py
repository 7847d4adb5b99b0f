import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mime import performance

from actpose.errors import InputError
from actpose.formats.label_files import LabelWriter, edited_files, only_edited, read_labels
from actpose.formats.labels import read_segments, write_segments
from actpose.formats.model import FORMAT_VERSION, SHIPPED_MODEL, load_model, save_model
from actpose.formats.scores import read_scores
from actpose.formats.takes import TakeWriter, read_motions, read_take, write_take
from actpose.records import Action, Actions, Model, Motion, People, Ray, Segment, Skeleton, Take

HEADER = "person,start,end,action\n"


@pytest.fixture
def folder(tmp_path):
    write_take(tmp_path, performance(["rest", "flap"], people=2))
    return tmp_path


@given(st.integers(0, 2**31))
def test_a_take_comes_back_as_written(tmp_path_factory, seed):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("take")
    positions = np.where(rng.random((5, 15, 1)) < 0.2, np.nan, rng.uniform(-1, 1, (5, 15, 3)))
    motion = Motion(np.arange(5) / 10, positions, rng.random((5, 15)) < 0.5, rng.random((5, 15)))
    write_take(folder, Take({3: motion}, [Segment(3, 0.1, 0.4, "sit, then nod")]))
    take = read_take(folder)
    assert take.segments == [Segment(3, 0.1, 0.4, "sit, then nod")]
    assert take.motions[3].positions == pytest.approx(positions, abs=1e-4, nan_ok=True)
    assert take.motions[3].confidence == pytest.approx(motion.confidence, abs=0.006)
    assert (take.motions[3].seen == motion.seen).all()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffperson,start,end,action\r\n0,0.5,2,wave\r\n1,1,3.25,sit down\r\n",
        "Person;Start;End;Action\n0;0,5;2;wave\n1;1;3,25;sit down\n;;;\n",
        "Kitchen, Monday\n\nperson\tstart (s)\tend (s)\taction\tnote\n0\t0.5\t2\twave\tgood\n\n1\t1\t3.25\tsit down\n",
        '"action","end","start","person"\n"sit down","3,25","1","1.0"\n"wave","2",".5","0"\n',
        "person, start, end, action\n0, 0:00.5, 0:02, wave \n1, 1s, 00:00:03.25, sit down",
    ],
)
def test_labels_are_read_as_spreadsheets_save_them(folder, text):
    (folder / "actions.csv").write_bytes(text.encode())
    assert read_take(folder).segments == [Segment(0, 0.5, 2, "wave"), Segment(1, 1, 3.25, "sit down")]


def test_capitalised_labels_are_the_same_class(folder):
    (folder / "actions.csv").write_text(f"{HEADER}0,0,1,sit_down\n0,2,3,Sit down\n")
    assert {segment.action for segment in read_take(folder).segments} == {"sit_down"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,0,2,a\n1,0,2,a\n\n0,1,3,b", "line 5: 'b' from 1 s overlaps 'a' on line 2"),
        ("0,0,2,a\n4,0,2,a", "line 3: there is no person 4"),
        ("0,240,300,a", "line 2: person 0 is absent"),
        ("0,2,1,a", "line 2: the end"),
        ("0,soon,1,a", "line 2: 'soon' is not a time"),
        ("0,0,nan,a", "line 2: 'nan' is not a time"),
        ("Ann,0,1,a", "line 2: 'Ann' is not a person"),
        ("#REF!,0,1,a", "line 2: '#REF!' is not a person"),
        ("0,0,1,", "line 2: the action is empty"),
        ("0,0,5,1,5,a", "line 2: more cells"),
    ],
)
def test_a_bad_label_is_named_by_its_line(folder, rows, message):
    (folder / "actions.csv").write_text(HEADER + rows)
    with pytest.raises(InputError, match=f"actions.csv, {message}"):
        read_take(folder)


def test_joints_may_be_few_and_in_any_order(tmp_path):
    (tmp_path / "joints.csv").write_text("Head_Z,person,head_y,time,head_x\n3,0,2,0.1,1\n6,0,5,0,4\n")
    motion = read_motions(tmp_path)[0]
    assert motion.positions[:, 2].tolist() == [[4, 5, 6], [1, 2, 3]]
    assert np.isnan(motion.positions).sum() == 2 * 14 * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("time,person,hand_x\n", "no joints"),
        ("time,person,head_x,head_y\n", "no column head_z"),
        ("time,person,head_x,head_y,head_z\n0,0,1,2,3\n0,0,1,2,3\n", "line 3: the time"),
        ("time,person,head_x,head_y,head_z\n0,0,1,two,3\n", "line 2: head_y is 'two'"),
        ("time,person,head_x,head_y,head_z,neck_x,neck_y,neck_z\n0,0,0,0,1700,0,0,1500\n", "in metres"),
    ],
)
def test_bad_joints_are_refused(tmp_path, text, message):
    (tmp_path / "joints.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_motions(tmp_path)


@pytest.mark.parametrize("name", ["=1+1", "-dip", "@home", "'tis"])
def test_a_label_never_becomes_a_formula(tmp_path, name):
    write_segments(tmp_path / "a.csv", [Segment(0, 0, 1, name)])
    assert (tmp_path / "a.csv").read_text().endswith(f",'{name}\n")
    assert read_segments(tmp_path / "a.csv")[0].action == name


def test_an_interrupted_writer_keeps_what_it_has(tmp_path):
    skeleton = Skeleton(2, np.ones((15, 3)), np.zeros((15, 3)), np.zeros((15, 4)), np.ones(15), np.arange(15) < 9)
    with pytest.raises(KeyboardInterrupt), TakeWriter(tmp_path) as writer:
        for frame in range(30):
            label, start = ("walk", 0.0) if frame < 20 else ("sit", 1.7)
            writer.add_people(People(frame / 10, (skeleton,)))
            writer.add_actions(Actions(frame / 10, (Action(2, label, 0.5, {"walk": 0.5, "sit": 0.5}, start),)))
        assert len(read_motions(tmp_path)[2].times) == 30
        raise KeyboardInterrupt
    take = read_take(tmp_path)
    assert take.segments == [Segment(2, 0, 1.7, "walk"), Segment(2, 1.7, 3, "sit")]
    assert (take.motions[2].seen == skeleton.seen).all()
    assert read_scores(tmp_path / "action_scores.csv")[2].times.tolist() == [0, 2]


def write_a_seated_wave(folder):
    with LabelWriter(folder) as writer:
        for frame in range(30):
            sit, holds = Action(2, "sit", 1, {}, 0.0), Action(2, "cup", 1, {}, 0.0)
            gesture = Action(2, "none", 1, {}, 0.0) if frame < 20 else Action(2, "wave", 1, {}, 1.7, "left")
            tiers = {"posture": (sit,), "gesture": (gesture,), "holds": (holds,)}
            ray = Ray(2, "face", np.array([1.0, 2, 3]), np.array([0, 0.6, 0.8]))
            writer.add(Actions(frame / 10, (sit if frame < 20 else gesture,), tiers, (ray,)))


def test_tiers_and_rays_come_back_as_reported_and_as_written(tmp_path):
    write_a_seated_wave(tmp_path / "a")
    write_take(tmp_path / "b", read_labels(tmp_path / "a"))
    assert (tmp_path / "b/gestures.csv").read_text() == "person,start,end,action,side\n2,1.7000,3.0000,wave,left\n"
    (tmp_path / "b/actions.csv").unlink()
    for take in (read_labels(tmp_path / "a"), read_labels(tmp_path / "b")):
        assert take.segments == [Segment(2, 0, 1.7, "sit"), Segment(2, 1.7, 3, "wave")]
        assert take.tiers["posture"] == [Segment(2, 0, 3, "sit")] and take.tiers["holds"] == [Segment(2, 0, 3, "cup")]
        assert take.rays["face", 2].directions.tolist() == [[0, 0.6, 0.8]] * 30


def test_only_the_label_files_that_somebody_edited_teach(tmp_path):
    write_a_seated_wave(tmp_path)
    assert not edited_files(tmp_path)
    (tmp_path / "actions.csv").write_text(f"{HEADER}2,0,1,stir\n")
    take = only_edited(read_labels(tmp_path), tmp_path)
    assert take.segments == [Segment(2, 0, 1, "stir")] and not take.tiers


def test_a_model_comes_back_as_saved(tmp_path):
    save_model(tmp_path / "m", Model(manifolds={"a": np.eye(2), "names": np.array(["x"])}))
    model = load_model(tmp_path / "m")
    assert model.manifolds["a"].tolist() == [[1, 0], [0, 1]] and model.manifolds["names"] == "x" and not model.examples


@pytest.mark.parametrize("fault", ["absent", "text", "cut", "flipped", "pickle", "later", "hollow"])
def test_a_bad_model_gets_one_line(actpose, tmp_path, sample, fault):
    path, whole = tmp_path / "m.npz", SHIPPED_MODEL.read_bytes()
    damaged = {"text": b"hello", "cut": whole[:100000], "flipped": whole[:500000] + b"oops" + whole[500004:]}
    if fault in damaged:
        path.write_bytes(damaged[fault])
    elif fault != "absent":
        content = np.array([print if fault == "pickle" else 1])
        np.savez(path, actpose_model_format=FORMAT_VERSION + (fault == "later"), **{"actions_3d/roots": content})
    output = actpose("recognize", sample / "truth", "-o", tmp_path / "out", "--model", path, status=1)
    assert output.count("\n") == 1 and "m.npz" in output and not (tmp_path / "out").exists()
