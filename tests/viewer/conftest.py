import pytest

from tests.viewer.support import Visitor, gated_run, learner_run


@pytest.fixture(scope="session")
def gated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gated")
    return gated_run(folder, folder / "logs")


@pytest.fixture(scope="session")
def sealed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sealed")
    return learner_run(folder, folder / "logs")


@pytest.fixture
def visitor(log_dir):
    """On the test's own log folder, which may still be empty."""
    return Visitor(log_dir)
