import os
import time

import numpy as np
import pytest

from actpose import compiled
from actpose.cache import use_edition


def total(values):
    return values.sum()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    compiled._folder.cache_clear()
    yield tmp_path
    compiled._folder.cache_clear()


def came_from_cache(dtype=float):
    """As a new process would call the kernel."""
    fresh = compiled.kernel(total)
    assert fresh(np.arange(4, dtype=dtype)) == 6
    return bool(fresh.stats.cache_hits)


def test_a_damaged_kernel_is_compiled_and_kept_again(cache):
    assert not came_from_cache()
    [file] = cache.glob("actpose/kernels/*/*")
    whole = file.read_bytes()
    for damaged in (b"", whole[:100], whole[:1000] + bytes(500) + whole[1500:]):
        file.write_bytes(damaged)
        assert not came_from_cache()
        assert came_from_cache()
    assert not came_from_cache(np.int32)


def test_a_cache_that_cannot_be_written_costs_only_time(cache, caplog):
    (cache / "actpose").write_text("a file is in the way, also of root")
    assert not came_from_cache()
    assert "XDG_CACHE_HOME" in caplog.text


def test_only_editions_that_were_long_unused_are_removed(tmp_path):
    for name, days in (("own", 400), ("recent", 20), ("old", 40)):
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (time.time() - days * 86400,) * 2)
    use_edition(tmp_path / "own")
    assert {path.name for path in tmp_path.iterdir()} == {"own", "recent"}
