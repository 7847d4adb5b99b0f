import pytest
from click.testing import CliRunner

from actpose.cli import main
from actpose.formats.model import SHIPPED_MODEL, load_model
from actpose.formats.takes import read_take


@pytest.fixture(scope="session")
def shipped():
    return load_model()


@pytest.fixture(scope="session")
def sample():
    return SHIPPED_MODEL.parent / "sample"


@pytest.fixture(scope="session")
def home(sample):
    """The sample's true joints and labels. The shipped model has seen none of its performers."""
    return read_take(sample / "truth")


@pytest.fixture(scope="session")
def actpose():
    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run
