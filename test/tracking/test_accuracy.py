"""Floors for the default preset on the outside recordings, by the outside scorer."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from actpose.cli import main

LIMITS = {
    "real/balance": {"debiased_mm": 32, "error_mm": 52, "coverage": 0.97},
    "rendered/lab_test": {"debiased_mm": 17, "error_mm": 30, "coverage": 0.97, "ghosts": 0.02},
    "rendered/kitchen": {"debiased_mm": 25, "error_mm": 40, "coverage": 0.97, "ghosts": 0.02},
    "rendered/crowd": {"debiased_mm": 35, "coverage": 0.9, "id_switches": 0, "ghosts": 0.02},
    "real/shelf": {"error_mm": 50, "coverage": 0.97, "id_switches": 0},
    "rendered/robot": {"error_mm": 95, "coverage": 0.92, "id_switches": 0},
    "rendered/office": {"error_mm": 115, "coverage": 0.85, "id_switches": 0},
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


def test_two_filmed_people_get_two_ids(data, tmp_path):
    assert len(track(data / "real" / "balance_two", tmp_path)["people"]) == 2


def test_a_filmed_corridor_has_one_id_for_each_visitor_and_nobody_in_between(data, tmp_path):
    track(data / "real" / "corridor" / "cam1.mp4", tmp_path, "--set", "recording.end=90")
    rows = [line.split(",") for line in (tmp_path / "joints.csv").read_text().splitlines()[1:]]
    present = {(round(float(time)), int(person)) for time, person, *_ in rows}
    assert {person for _, person in present} == {0, 1, 2, 3}
    assert not {second for second, _ in present} & {1, 2, 3, 4, 21, 22, 46, 47, 48, 49, 71, 72, 73, 88, 89}
