"""What the benchmarks share: timing a process, the peer, the scorer and tables.

ACTPOSE_DATA names the folder of recordings. The peer and the scorer are in `tools`, beside it.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ACTPOSE = Path(sys.executable).with_name("actpose")
DATA = Path(os.environ.get("ACTPOSE_DATA") or sys.exit("Set ACTPOSE_DATA to the folder of test data")).resolve()
TOOLS = DATA.parent / "tools"


@dataclass(frozen=True)
class Cost:
    cpu: float
    """Seconds of user and system time, start-up included."""
    wall: float
    megabytes: float
    output: str


# A child's peak memory starts at its parent's, so the command is started by a small process of its own.
_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"\\n{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}", end="", file=sys.stderr)
sys.exit(status)
"""


def timed(*command: object) -> Cost:
    """Run a command that must succeed."""
    began = time.perf_counter()
    run = subprocess.run([sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)], capture_output=True, text=True)
    errors, _, usage = run.stderr.rpartition("\n")
    if run.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{errors}")
    cpu, megabytes = map(float, usage.split())
    return Cost(cpu, time.perf_counter() - began, megabytes, run.stdout)


def track(recording: Path, out: Path, *options: object) -> tuple[Cost, int]:
    """The cost of `actpose track`, and the number of frames."""
    cost = timed(ACTPOSE, "track", recording, "-o", out, "--overwrite", *options)
    return cost, json.loads((out / "run.json").read_text())["frames"]


def peer_ms(recording: Path, out: Path, *options: object) -> float:
    """The peer's CPU milliseconds a frame, without its start-up; the lite model unless the options say otherwise."""
    return json.loads(timed(TOOLS / "peer", recording, "-o", out, *options).output)["cpu_ms"]


def score(result: Path, truth: Path) -> dict[str, float]:
    return json.loads(timed(sys.executable, "-B", TOOLS / "score.py", result, truth).output)


def print_row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
