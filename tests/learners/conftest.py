import pytest

from evalharness.learners import open_executor


@pytest.fixture
def executor():
    with open_executor(2) as opened:
        yield opened
