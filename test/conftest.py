import os
from importlib import util
from pathlib import Path

import pytest
from hypothesis import settings

HAS_ROS = util.find_spec("actpose_ros") is not None and "ROS_AUTOMATIC_DISCOVERY_RANGE" in os.environ
collect_ignore_glob = [] if HAS_ROS else ["ros/test_*.py"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_terminal_summary(terminalreporter):
    if not HAS_ROS:
        terminalreporter.write_line("The tests of the ROS nodes, in test/ros, were left out: `make test` runs them.")


@pytest.fixture(scope="session")
def data():
    """The folder of outside test data."""
    folder = os.environ.get("ACTPOSE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("ACTPOSE_DATA does not name the test data")
    return Path(folder).resolve()
