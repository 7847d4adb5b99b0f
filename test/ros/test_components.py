"""The preset `components` through the nodes, with a door."""

import shutil

import cv2
import numpy as np
from actpose_ros.msg import Door
from diagnostic_msgs.msg import DiagnosticStatus
from ros.drivers import SAMPLE, TRUTH

from actpose.formats.images import stamp_of
from actpose.formats.messages import FIRST_STAMP
from actpose.ros.wire import read_people


def test_the_nodes_follow_a_person_and_measure_the_door(bench, tmp_path):
    """A picture on the wall stands in for a door that stays closed."""
    shutil.copytree(SAMPLE / "background", tmp_path / "background")
    (tmp_path / "scene").mkdir()
    for name, right in (("closed", 485), ("open", 445)):
        mask = cv2.rectangle(np.zeros((480, 640), np.uint8), (435, 72), (right, 108), 255, cv2.FILLED)
        cv2.imwrite(str(tmp_path / f"scene/door_{name}.png"), mask)
    live = bench.start("actpose", "live", "--cameras=cam1", "--preset=components", f"--set=ros.site={tmp_path}")
    doors = bench.listen(Door, "door")
    bench.says("camera_sync: work", "idle", DiagnosticStatus.OK)
    bench.start("actpose", "play", SAMPLE, "--cameras=cam1", "--clock", "--loop", "--rate=0.3", "--set=recording.end=2")

    def is_right(message):
        truth = TRUTH.positions[round(30 * (stamp_of(message) - FIRST_STAMP))]
        offsets = [skeleton.positions - truth for skeleton in read_people(message).skeletons]
        return len(offsets) == 1 and np.linalg.norm(offsets[0] - offsets[0][0], axis=1).mean() < 0.13

    bench.next(bench.skeletons, is_right, count=10)
    door = bench.next(doors)
    assert door.camera == "cam1" and abs(door.width_px - 51) < 10
    assert not live.late_kernels()
