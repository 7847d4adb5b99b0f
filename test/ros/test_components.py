"""The preset `components` through the nodes, with a door."""

import shutil
from itertools import islice

import av
import cv2
import numpy as np
from actpose_ros.msg import Door
from diagnostic_msgs.msg import DiagnosticStatus
from made_files import write_video
from ros.drivers import SAMPLE, TRUTH

from actpose.formats.ros.images import stamp_of
from actpose.formats.ros.messages import FIRST_STAMP
from actpose.ros.conversions import read_people

DOOR_COLOUR = np.array([40, 70, 170], np.uint8)


def test_the_nodes_follow_a_person_and_measure_the_door(bench, tmp_path):
    closed, opened = (
        np.pad(np.full((170, width), 255, np.uint8), ((30, 280), (500, 140 - width))) for width in (70, 20)
    )
    for name in ("cam1.mp4", "background/cam1.mp4"):
        pictures = [frame.to_ndarray(format="rgb24") for frame in islice(av.open(SAMPLE / name).decode(video=0), 60)]
        write_video(tmp_path / name, [np.where(closed[..., None], DOOR_COLOUR, rgb) for rgb in pictures], rate=30)
    shutil.copy(SAMPLE / "calibration.toml", tmp_path)
    (tmp_path / "scene").mkdir()
    cv2.imwrite(str(tmp_path / "scene/door_closed.png"), closed)
    cv2.imwrite(str(tmp_path / "scene/door_open.png"), opened)
    live = bench.start("actpose", "live", "--cameras=cam1", "--preset=components", f"--set=ros.site={tmp_path}")
    doors = bench.listen(Door, "door")
    bench.says("camera_sync: work", "idle", DiagnosticStatus.OK)
    bench.start("actpose", "play", tmp_path, "--clock", "--loop", "--rate=0.3")

    def is_right(message):
        truth = TRUTH.positions[round(30 * (stamp_of(message) - FIRST_STAMP))]
        offsets = [skeleton.positions - truth for skeleton in read_people(message).skeletons]
        return len(offsets) == 1 and np.linalg.norm(offsets[0] - offsets[0][0], axis=1).mean() < 0.13

    bench.next(bench.skeletons, is_right, count=10)
    door = bench.next(doors)
    assert door.camera == "cam1" and abs(door.width_px - 70) < 3
    assert not live.late_kernels()
