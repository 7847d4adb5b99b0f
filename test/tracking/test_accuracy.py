"""Floors for the default preset on the outside recordings, by the outside scorer."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from actpose.cli import main

# Each error may be 15% above its measured figure at most.
LIMITS = {
    "real/balance": {"debiased_mm": 32, "error_mm": 48, "coverage": 0.97},
    "rendered/lab_test": {"debiased_mm": 17.5, "error_mm": 26, "coverage": 0.97, "ghosts": 0.02},
    "rendered/kitchen": {"debiased_mm": 26, "error_mm": 35, "coverage": 0.97, "ghosts": 0.02},
    "rendered/crowd": {"debiased_mm": 28, "coverage": 0.95, "id_switches": 0, "ghosts": 0.025},
    "real/shelf": {"error_mm": 52, "coverage": 0.97, "id_switches": 0},
    "rendered/robot": {"error_mm": 73, "coverage": 0.97, "id_switches": 0},
    "rendered/office": {"error_mm": 67, "coverage": 0.9, "id_switches": 0, "ghosts": 0.035},
    "rendered/escort": {"error_mm": 47, "coverage": 0.95, "id_switches": 0},
    "rendered/errand": {"error_mm": 32, "coverage": 0.97},
    "rendered/bedroom": {"error_mm": 60, "coverage": 0.9},
    "rendered/comings": {"coverage": 0.85, "id_switches": 0, "id_merges": 0},
}


def track(recording, out, *options):
    assert CliRunner().invoke(main, ["track", str(recording), "-o", str(out), *options]).exit_code == 0
    return json.loads((out / "run.json").read_text())


def figures(data, scene, out, *options):
    track(data / scene, out, *options)
    truth = data / scene / ("reference" if scene == "real/balance" else "truth")
    return json.loads(subprocess.check_output([sys.executable, "-B", data.parent / "tools" / "score.py", out, truth]))


@pytest.mark.parametrize("scene", LIMITS)
def test_accuracy(scene, data, tmp_path):
    reached = figures(data, scene, tmp_path)
    for name, limit in LIMITS[scene].items():
        assert reached[name] >= limit if name == "coverage" else reached[name] <= limit, name


def test_the_manifolds_help_one_camera(data, tmp_path):
    action, none = (
        figures(data, "rendered/robot", tmp_path / prior, "--set", f"pose.prior={prior}")
        for prior in ("action", "none")
    )
    assert action["relative_mm"] < 0.85 * none["relative_mm"]


@pytest.mark.parametrize(("scene", "coverage"), [("escort", 0.95), ("bedroom", 0.85)])
def test_nobody_is_lost_without_depth(scene, coverage, data, tmp_path):
    reached = figures(data, f"rendered/{scene}", tmp_path, "--set", "recording.depth=false")
    assert reached["coverage"] >= coverage
    assert reached["id_switches"] == 0


def test_filmed_people_who_fall_or_lie_down_stay_tracked(data, tmp_path):
    clips, names = data / "real" / "urfall", ("fall_01", "fall_17", "fall_25", "adl_37")
    for name in names:
        track(clips / f"{name}.mp4", tmp_path / name)
    lines = (clips / "expected.csv").read_text().splitlines(keepends=True)
    (expected := tmp_path / "expected.csv").write_text(
        "".join(row for row in lines if row.startswith(("clip", *names)))
    )
    scorer = data.parent / "tools" / "score_clips.py"
    reached = json.loads(subprocess.check_output([sys.executable, "-B", scorer, tmp_path, expected]))
    assert (reached["falls_found"], reached["false_falls"], reached["one_id"]) == (1, 0, 1)
    assert reached["lying_kept"] > 0.85


def test_two_filmed_people_get_two_ids(data, tmp_path):
    assert len(track(data / "real" / "balance_two", tmp_path)["people"]) == 2


def test_a_filmed_corridor_has_one_id_for_each_visitor_and_nobody_in_between(data, tmp_path):
    track(data / "real" / "corridor" / "cam1.mp4", tmp_path, "--set", "recording.end=90")
    rows = [line.split(",") for line in (tmp_path / "joints.csv").read_text().splitlines()[1:]]
    present = {(round(float(time)), int(person)) for time, person, *_ in rows}
    assert {person for _, person in present} == {0, 1, 2, 3}
    assert not {second for second, _ in present} & {1, 2, 3, 4, 21, 22, 46, 47, 48, 49, 71, 72, 73, 88, 89}
