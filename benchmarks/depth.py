"""What depth gains and costs, on the rendered recordings that have it."""

import csv
import json
import tempfile
from pathlib import Path

from measure import DATA, peer_ms, print_header, print_row, score, track


def run(recording: Path, out: Path, depth: bool) -> tuple[dict[str, float], float]:
    """The figures, and the CPU milliseconds for each person and frame, without the imports."""
    track(recording, out, "--set", f"recording.depth={depth}")
    with (recording / "truth" / "joints.csv").open() as truth:
        poses = sum(1 for _ in csv.DictReader(truth))
    seconds = json.loads((out / "run.json").read_text())["timings"]["cpu_seconds"]
    return score(out, recording / "truth"), 1e3 * seconds / poses


with tempfile.TemporaryDirectory() as scratch:
    out, escort = Path(scratch, "out"), DATA / "rendered" / "escort"
    lite = peer_ms(escort, Path(scratch, "peer"))
    print(f"The lite peer takes {lite} CPU ms a frame.")
    track(escort, out, "--set", "recording.end=3")  # Warms the caches.
    print_header("Recording", "error_mm", "coverage", "error_mm without", "coverage without", "Added, over the peer's")
    for name in ("escort", "errand", "bedroom"):
        (figures, ms), (plain, plain_ms) = (run(DATA / "rendered" / name, out, depth) for depth in (True, False))
        cells = (own[key] for own in (figures, plain) for key in ("error_mm", "coverage"))
        print_row(name, *cells, (ms - plain_ms) / lite)
