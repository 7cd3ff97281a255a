"""How a figure and its interval read."""

import pytest

from evalharness.core.estimate import figures


@pytest.mark.parametrize(
    ("numbers", "shown"),
    [
        ((-0.00028, -0.0031, 0.0024), "-0.0003 -0.0031 0.0024"),
        ((-0.00028, -0.031, 0.024), "0.000 -0.031 0.024"),
        ((0.012, -0.00004, 0.024), "0.01200 -0.00004 0.02400"),
        ((0.00002, 0.000012, 0.00003), "2e-05 1.2e-05 3e-05"),
        ((0.5, 1e-9, 0.9), "0.500 1e-09 0.900"),
        ((0.0, 0.0, 0.037), "0.000 0.000 0.037"),
    ],
)
def test_an_interval_has_one_precision_that_shows_the_sign_of_each_end(numbers, shown):
    assert figures(*numbers) == shown.split()
