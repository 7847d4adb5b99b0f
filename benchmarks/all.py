"""Every benchmark in turn: each command, preset and node."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
SCRIPTS = HERE.parent / "scripts"
OFFLINE = [
    "tracking.py",
    "coupling.py",
    "scaling.py",
    "depth.py",
    "identity.py",
    "commands.py",
    "actions.py",
    "formats.py",
    "calibration.py",
    "yao2012.py",
    "appearance.py",
    "lee2005.py",
]

commands = [[sys.executable, HERE / name] for name in OFFLINE]
commands.append([SCRIPTS / "isolated", SCRIPTS / "with-ros", "python", HERE / "ros.py"])
failed = []
for command in commands:
    print(f"\n## {command[-1].name}", flush=True)
    if subprocess.run(command).returncode:
        failed.append(command[-1].name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
