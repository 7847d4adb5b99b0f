"""What to say when a library is missing, since rosdep cannot install them. This file needs none itself."""

import shlex
import sys
from pathlib import Path


def how_to_install(error: ImportError) -> str:
    from ament_index_python.packages import get_package_share_directory

    requirements = Path(get_package_share_directory("actpose_ros"), "requirements.txt")
    command = shlex.join([sys.executable, "-m", "pip", "install", "-r", str(requirements)])
    if sys.prefix == sys.base_prefix:  # Ubuntu lets pip install nothing into the system's Python.
        create = f"{shlex.quote(sys.executable)} -m venv --system-site-packages ~/actpose-venv"
        command = f"{create} && . ~/actpose-venv/bin/activate && pip install -r {shlex.quote(str(requirements))}"
    cause = str(error).partition("\n")[0]
    return f"a library is missing or too old ({cause}). Install it with: {command}"
