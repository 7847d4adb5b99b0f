"""Falls and lying people on filmed clips, and the rendered scenes in which the network loses somebody."""

import json
import sys
import tempfile
from pathlib import Path

from measure import ACTPOSE, DATA, TOOLS, print_header, print_row, score, timed, track

CLIP_FIGURES = ["falls_found", "false_falls", "lying_kept", "one_id"]
SCENE_FIGURES = ["coverage", "ghosts", "id_switches", "error_mm"]

with tempfile.TemporaryDirectory() as folder:
    print_header("Clips", *CLIP_FIGURES)
    for name in ("urfall", "assist", "falls"):
        clips, out = DATA / "real" / name, Path(folder) / name
        timed(ACTPOSE, "track", *sorted(clips.glob("*.mp4")), "-o", out)
        figures = json.loads(timed(sys.executable, "-B", TOOLS / "score_clips.py", out, clips / "expected.csv").output)
        print_row(f"`{name}`", *(figures.get(key, "") for key in CLIP_FIGURES))

    print_header("Without depth", *SCENE_FIGURES)
    for name in ("escort", "bedroom"):
        scene, out = DATA / "rendered" / name, Path(folder) / name
        track(scene, out, "--set", "recording.depth=false")
        figures = score(out, scene / "truth")
        print_row(f"`{name}`", *(figures[key] for key in SCENE_FIGURES))
