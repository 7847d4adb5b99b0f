"""What depth gains and costs, on the rendered recordings that have it."""

import tempfile
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

from measure import DATA, peer_ms, print_header, print_row, score, track

from actpose.formats.model import load_model
from actpose.formats.recording import open_recording
from actpose.pipeline import Pipeline
from actpose.records import FrameSet
from actpose.settings import Settings

WARMING, TIMED = 30, 120
"""Frames."""


def added_ms(recording: Path) -> float:
    """CPU milliseconds that depth adds to the stages, for each person and frame. The images are decoded beforehand."""
    with_depth, without = (Pipeline(load_model(), Settings()) for _ in range(2))
    seconds = poses = 0.0
    for index, frame in enumerate(islice(open_recording(recording, Settings()).frames(), WARMING + TIMED)):
        frame.picture.rgb()
        frame.depth.metres()
        began = time.process_time()
        step = with_depth.step(FrameSet(frame.stamp, (frame,)))
        between = time.process_time()
        without.step(FrameSet(frame.stamp, (replace(frame, depth=None),)))
        if index >= WARMING:
            seconds += (between - began) - (time.process_time() - between)
            poses += len(step.people.skeletons)
    return 1e3 * seconds / poses


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        lite = peer_ms(DATA / "rendered" / "escort", Path(scratch, "peer"))
        print(f"The lite peer takes {lite} CPU ms a frame.")
        print_header("Recording", "error_mm", "coverage", "error_mm without", "coverage without", "Added / peer")
        for recording in (DATA / "rendered" / name for name in ("escort", "errand", "bedroom")):
            cells = []
            for depth in (True, False):
                track(recording, out, "--set", f"recording.depth={depth}")
                figures = score(out, recording / "truth")
                cells += figures["error_mm"], figures["coverage"]
            print_row(recording.name, *cells, added_ms(recording) / lite)


if __name__ == "__main__":
    main()
