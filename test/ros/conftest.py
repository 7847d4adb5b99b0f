"""These tests talk to real processes over real DDS. Run them in scripts/with-ros, as `make test` does."""

import os
from importlib import util

import pytest

AT_HAND = util.find_spec("actpose_ros") is not None and "ROS_AUTOMATIC_DISCOVERY_RANGE" in os.environ
collect_ignore_glob = [] if AT_HAND else ["test_*.py"]


def open_bench(tmp_path_factory):
    from ros.bench import Bench

    bench = Bench(tmp_path_factory.mktemp("logs"))
    yield bench
    bench.close()


bench = pytest.fixture(open_bench, name="bench")
shared_bench = pytest.fixture(open_bench, name="shared_bench", scope="module")
