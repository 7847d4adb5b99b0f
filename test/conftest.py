import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of outside test data."""
    folder = os.environ.get("ACTPOSE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("ACTPOSE_DATA does not name the test data")
    return Path(folder).resolve()
