"""The silhouette preset in the nodes: the layers cross DDS, and the empty room comes from `ros.site`."""

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from ros.drivers import CAMERAS, SAMPLE, TRUTH

from actpose.formats.ros.images import stamp_of
from actpose.ros.conversions import read_people

START = 1000.0


def test_the_nodes_track_from_silhouettes(bench):
    options = "--cameras", ",".join(CAMERAS), "--preset=silhouette", f"--set=ros.site={SAMPLE}"
    live = bench.start("actpose", "live", *options)
    bench.says("camera_sync: work", "idle", DiagnosticStatus.OK)
    bench.start("actpose", "play", SAMPLE, "--clock", "--loop", "--rate=0.3", "--set=recording.end=2")

    def is_right(message):
        truth = TRUTH.positions[round(30 * (stamp_of(message) - START))]
        errors = [np.linalg.norm(one.positions - truth, axis=1).mean() for one in read_people(message).skeletons]
        return len(errors) == 1 and errors[0] < 0.06

    bench.next(bench.skeletons, is_right, count=5)
    assert not live.late_kernels()
