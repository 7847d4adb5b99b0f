"""TRC for OpenSim: metres, with y up."""

from pathlib import Path

import numpy as np

from actpose.body.joints import JOINTS
from actpose.formats.export.poses import frame_rate
from actpose.formats.space import Z_UP_FROM
from actpose.records import Motion


def write_trc(path: Path, motion: Motion) -> None:
    rate, count = f"{frame_rate(motion.times):.6g}", len(motion.times)
    header = {"DataRate": rate, "CameraRate": rate, "NumFrames": count, "NumMarkers": len(JOINTS), "Units": "m"}
    header |= {"OrigDataRate": rate, "OrigDataStartFrame": 1, "OrigNumFrames": count}
    lines: list[list] = [
        ["PathFileType", 4, "(X/Y/Z)", "_".join(path.name.split())],
        list(header),
        list(header.values()),
        ["Frame#", "Time", *(cell for joint in JOINTS for cell in (joint, "", ""))],
        ["", "", *(f"{axis}{number}" for number in range(1, len(JOINTS) + 1) for axis in "XYZ")],
        [],
    ]
    rows = np.column_stack([motion.times, (motion.positions @ Z_UP_FROM["y"]).reshape(count, -1)])
    with path.open("w", encoding="utf-8") as file:
        file.writelines("\t".join(map(str, line)) + "\n" for line in lines)
        for number, row in enumerate(rows, start=1):
            file.write("\t".join([str(number), *(f"{value:.5f}" for value in row)]).replace("nan", "NaN") + "\n")
