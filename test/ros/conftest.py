"""These tests talk to real processes over real DDS. Run them in scripts/with-ros, as `make test` does."""

import pytest


def open_bench(tmp_path_factory):
    from ros.bench import Bench

    bench = Bench(tmp_path_factory.mktemp("logs"))
    yield bench
    bench.close()


bench = pytest.fixture(open_bench, name="bench")
shared_bench = pytest.fixture(open_bench, name="shared_bench", scope="module")
