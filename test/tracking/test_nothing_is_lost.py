import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_files import SAMPLE, run

from actpose.files import claimed
from actpose.formats.read_ahead import read_ahead

SHORT = ("--cameras", "cam2", "--set", "recording.end=0.5")
TYPED = "person,start,end,action\n0,0.1,0.4,typed\n"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def recording(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "home")


@pytest.fixture
def take(recording, tmp_path):
    assert run("track", recording, "-o", tmp_path / "take", *SHORT).exit_code == 0
    return tmp_path / "take"


def test_edited_labels_are_moved_aside_and_the_models_own_are_not(recording, take):
    run("track", recording, "-o", take, "--overwrite", *SHORT)
    assert not list(take.glob("edited*"))
    for kept, command in (("edited-labels", ("track", recording, *SHORT)), ("edited-labels-2", ("recognize", take))):
        (take / "gestures.csv").write_text(TYPED)
        assert run(*command, "-o", take, "--overwrite").exit_code == 0
        assert [path.read_text() for path in (take / kept).iterdir()] == [TYPED]
        assert "typed" not in (take / "gestures.csv").read_text()


def test_a_run_that_fails_leaves_the_earlier_take(recording, take):
    before, video = contents(take), recording / "cam2.mp4"
    video.write_bytes(video.read_bytes()[:40000])
    assert run("track", recording, "-o", take, "--overwrite", "--cameras", "cam2").exit_code == 1
    assert contents(take) == before


def test_no_input_and_no_calibration_of_the_users_is_replaced(recording, take):
    before = contents(recording)
    shutil.copy(recording / "cam2.mp4", take / "preview.mp4")
    for source, out in ((recording, recording), (recording, recording / "truth"), (take / "preview.mp4", take)):
        assert run("track", source, "-o", out, "--overwrite", *SHORT).exit_code == 1
    assert contents(recording) == before and (take / "preview.mp4").exists()
    shutil.copy(recording / "calibration.toml", take)
    for _ in range(2):
        assert run("track", recording, "-o", take, "--overwrite", *SHORT).exit_code == 0
    assert (take / "calibration.toml").read_bytes() == (recording / "calibration.toml").read_bytes()
    assert {path.name for path in take.glob("*.toml")} == {"calibration.toml", "geometry.toml"}


def test_the_truth_comes_before_a_take_in_the_recordings_folder(recording, take):
    wanted = run("evaluate", take, recording, "--json").output
    shutil.copy(take / "joints.csv", recording)
    assert run("evaluate", take, recording, "--json").output == wanted
    assert json.loads(wanted)["error_mm"] > 1


@pytest.mark.parametrize("stored", ['{"complete": false}', "", '{"sett'])
def test_a_partial_take_does_not_pass_as_whole(take, tmp_path, stored):
    (take / "run.json").write_text(stored)
    out = ("-o", tmp_path / "out")
    for command in (("evaluate", take, SAMPLE), ("recognize", take, *out), ("train", take, *out)):
        result = run(*command)
        assert result.exit_code == 1 and "incomplete" in result.output


def test_a_second_run_into_one_folder_is_refused(recording, tmp_path):
    with claimed(tmp_path / "take"):
        assert "another run" in run("track", recording, "-o", tmp_path / "take", *SHORT).output


def test_a_batch_on_a_cluster_does_only_what_is_not_whole(recording, tmp_path):
    distributed = pytest.importorskip("distributed")
    other, out = shutil.copytree(recording, tmp_path / "other"), tmp_path / "out"
    options = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", protocol="tcp", scheduler_port=0, **options) as cluster:
        command = ("track", recording, other, "-o", out, *SHORT, "--cluster", cluster.scheduler_address)
        assert run(*command).output.count("1 person") == 2
        whole, file = contents(out), out / "other" / "run.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | {"complete": False}))
        (out / "other" / "joints.csv").write_text("")
        result = run(*command)
        assert (result.output.count("already whole"), result.output.count("1 person")) == (1, 1)
        assert all(content == whole[path] for path, content in contents(out).items() if path.suffix == ".csv")
        assert "--overwrite" in run(*command, "--smooth").output


@given(st.integers(0, 30), st.booleans())
def test_reading_ahead_keeps_the_order_of_items_and_an_error(count, fails):
    def items():
        yield from range(count)
        if fails:
            raise OSError

    found = []
    try:
        found.extend(read_ahead(items()))
    except OSError:
        found.append("error")
    assert found == [*range(count), *["error"] * fails]
