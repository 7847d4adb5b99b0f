import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from mime import performance

from actpose.formats.labelling import label_take
from actpose.formats.labels import write_segments
from actpose.formats.takes import read_motions, write_take
from actpose.records import Motion, Segment, Take
from actpose.settings import Settings


def test_figures_match_a_hand_calculation(actpose, tmp_path):
    true = performance(["rest"], people=1).motions[0]
    invalid = true.positions.copy()
    invalid[::10, 5] = np.nan
    found = Motion(true.times[:90], true.positions[:90] + np.array([0.03, 0, 0.04]))
    write_take(
        tmp_path / "truth", Take({0: Motion(true.times, invalid)}, [Segment(0, 0, 2, "a"), Segment(0, 2, 4, "b")])
    )
    write_take(tmp_path / "out", Take({5: found}, [Segment(5, 0, 2.4, "A"), Segment(5, 2.4, 4, "b")]))
    (tmp_path / "out/action_scores.csv").write_text("time,person,action,score_a,score_b\n0.1,5,a,1,0\n2.7,5,b,0,1\n")
    figures = json.loads(actpose("evaluate", tmp_path / "out", tmp_path / "truth", "--json"))
    expected = {"coverage": 0.75, "error_mm": 50, "relative_mm": 0, "ghosts": 0.1, "invalid_true_poses": 12}
    expected |= {"action_frames": (1 + 1.44 / 1.68) / 2, "action_clips": 1, "segment_f1": 1}
    expected |= {"start_error_s": 0.2, "delay_s": 0.4}
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=0.011)


@pytest.mark.parametrize("seed", range(3))
def test_figures_agree_with_the_independent_scorer(actpose, tmp_path, data, seed):
    rng, truth, result = np.random.default_rng(seed), performance(["rest", "flap", "stir"], seed=seed), Take({})
    for person, motion in truth.motions.items():
        for name, frames in ((10 + person, slice(5, 200)), (20 + person, slice(220, None))):
            poses = motion.positions[frames] + rng.normal(0, 0.03, (15, 3)) + (0, 2 * (name == 22), 0)
            result.motions[name] = Motion(motion.times[frames], poses + rng.normal(0, 0.02, poses.shape))
            cuts = np.sort(rng.uniform(*motion.times[frames][[0, -1]], 6)).round(2)
            labels = rng.choice(["rest", "flap", "stir"], 5)
            result.segments.extend(map(Segment, [name] * 5, cuts, cuts[1:] - 0.001, labels))
    write_take(tmp_path / "truth", truth)
    write_take(tmp_path / "out", replace(result, segments=[s for s in result.segments if s.end > s.start]))
    folders = tmp_path / "out", tmp_path / "truth"
    expected = json.loads(subprocess.check_output([sys.executable, "-B", data.parent / "tools/score.py", *folders]))
    figures = json.loads(actpose("evaluate", *folders, "--json"))
    assert {name: figures[name] for name in expected} == expected


def test_tiers_and_rays_agree_with_the_independent_scorer(actpose, tmp_path, data, shipped):
    truth = data / "rendered/errand/truth"
    label_take(truth, tmp_path, read_motions(truth), shipped, Settings(), smooth=False)
    (tmp_path / "joints.csv").write_bytes((truth / "joints.csv").read_bytes())
    expected = json.loads(
        subprocess.check_output([sys.executable, "-B", data.parent / "tools/score.py", tmp_path, truth])
    )
    figures = json.loads(actpose("evaluate", tmp_path, truth, "--json"))
    assert {"posture_frames", "gesture_clips", "point_deg", "face_deg"} <= set(expected)
    assert {name: figures[name] for name in expected} == expected


def test_a_label_that_lasts_for_centuries_is_scored_at_once(actpose, tmp_path):
    for name, change in (("truth", 2e10), ("out", 1e10)):
        (tmp_path / name).mkdir()
        write_segments(tmp_path / name / "actions.csv", [Segment(0, 0, change, "a"), Segment(0, change, 4e10, "b")])
    assert json.loads(actpose("evaluate", tmp_path / "out", tmp_path / "truth", "--json"))["action_frames"] == 0.75


def test_tables_and_plots_are_written_and_not_overwritten(actpose, tmp_path, sample, home):
    actpose("recognize", sample / "truth", "-o", tmp_path)
    write_take(tmp_path, Take(home.motions))
    output = actpose("evaluate", tmp_path, sample)
    assert "left_wrist" in output and "sit_down" in output and "delay_s" in output
    names = {"figures.json", "joint_errors.csv", "confusion.csv", "errors.png", "confusion.png", "confidences.png"}
    assert {file.name for file in (tmp_path / "evaluation").iterdir()} == names
    assert "--overwrite" in actpose("evaluate", tmp_path, sample, status=1)


def test_odd_class_names_are_plotted_and_tabled_as_text(actpose, tmp_path):
    write_segments(tmp_path / "actions.csv", [Segment(0, 0, 1, "$\\nope{$"), Segment(0, 1, 2, "=A1")])
    actpose("evaluate", tmp_path, tmp_path)
    assert "\n'=A1,0.00,1.00" in (tmp_path / "evaluation/confusion.csv").read_text()


def test_an_empty_result_scores_zero_and_no_result_is_refused(actpose, tmp_path, sample):
    assert "nothing to compare" in actpose("evaluate", tmp_path, sample, status=1)
    write_take(tmp_path, Take({}))
    actpose("recognize", tmp_path, "-o", tmp_path)
    actpose("evaluate", tmp_path, sample)
    figures = json.loads((tmp_path / "evaluation/figures.json").read_text())
    assert figures["coverage"] == figures["action_frames"] == 0
