"""Labelling a stored take anew, for `recognize` and `--smooth`."""

from pathlib import Path

from actpose.actions.takes import reports
from actpose.formats.label_files import LabelWriter
from actpose.formats.rays import read_rays
from actpose.records import FACE, Model, Motion
from actpose.settings import Settings


def label_take(
    take: Path, out: Path, motions: dict[int, Motion], model: Model, settings: Settings, smooth: bool
) -> int:
    """Write all label files into `out`, and count the rows of `actions.csv`. A fault leaves `out` untouched.

    Joints do not tell how the head is turned, so the faces are those of the folder `take`, if it has rays.
    """
    faces = {person: trace for (kind, person), trace in read_rays(take).items() if kind == FACE}
    found = list(reports(motions, model, settings, smooth, faces))
    with LabelWriter(out) as writer:
        for report in found:
            writer.add(report)
    return writer.rows
