import pytest

from evalharness.scoring import SCORERS


@pytest.fixture(autouse=True)
def own_registry():
    before = dict(SCORERS)
    yield
    SCORERS.clear()
    SCORERS.update(before)
