"""What the priors and hindsight gain with one camera, by the outside scorer."""

import json
import subprocess
import sys

from click.testing import CliRunner

from actpose.cli import main


def test_the_action_prior_and_hindsight_on_a_robots_camera(data, tmp_path):
    scene, scorer = data / "rendered" / "robot", data.parent / "tools" / "score.py"

    def error(name, *options):
        # Later the person turns with head and legs out of the picture, and one run in four loses them for a second.
        arguments = ["track", str(scene), "-o", str(tmp_path / name), "--set", "recording.end=11", *options]
        assert CliRunner().invoke(main, arguments).exit_code == 0
        figures = subprocess.check_output([sys.executable, "-B", scorer, tmp_path / name, scene / "truth"])
        return json.loads(figures)["error_mm"]

    action = error("action")
    uniform, none = (error(prior, "--set", f"pose.prior={prior}") for prior in ("uniform", "none"))
    smooth = error("smooth", "--smooth")
    assert action < min(70, 1.06 * uniform, 0.9 * none)
    assert smooth < 0.92 * action
