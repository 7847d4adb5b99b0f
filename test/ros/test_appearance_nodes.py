"""Appearance layers cross DDS, and stage 2's node votes on them."""

from actpose_ros.msg import ActionArray
from click.testing import CliRunner
from diagnostic_msgs.msg import DiagnosticStatus
from ros.drivers import CAMERAS, SAMPLE

from actpose.cli import main


def test_the_nodes_use_a_site_model(bench, tmp_path, monkeypatch):
    monkeypatch.setattr("actpose.training.cuboids._INSTANTS", 900)
    model, preset = tmp_path / "model", "--preset=silhouette"
    quickly = "--set=recording.end=4", "--set=training.trees=8", "--set=training.samples=200"
    assert CliRunner().invoke(main, ["train", str(SAMPLE), "-o", str(model), preset, *quickly]).exit_code == 0
    reports = bench.listen(ActionArray, "actions_2d")
    options = "--cameras", ",".join(CAMERAS), preset, f"--set=ros.site={SAMPLE}", f"--model={model}"
    live = bench.start("actpose", "live", *options)
    bench.says("camera_sync: work", "idle", DiagnosticStatus.OK)
    bench.start("actpose", "play", SAMPLE, "--clock", "--loop", "--rate=0.3", "--set=recording.end=4")
    for label in "stand", "wave":
        bench.next(reports, lambda message, label=label: [one.label for one in message.actions] == [label])
    assert not live.late_kernels()
