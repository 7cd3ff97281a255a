"""Charts as images with addresses of their own, so that no page waits for one to be drawn."""

import json
from collections.abc import Callable
from functools import lru_cache

from evalharness.core import Estimate
from evalharness.layout.account import Plot
from evalharness.reports import charts

BROAD, WIDE, NARROW = 900, 500, 350
INK = {False: "#1c2128", True: "#e3e7ec"}
"""On a light page and on a dark one. An image cannot inherit the page's colour."""


def to_svg(plot: Plot, dark: bool, narrow: bool) -> str:
    drawn = _drawn(json.dumps(plot.draw(width=NARROW if narrow else WIDE)))
    return drawn.replace("<svg ", f'<svg color="{INK[dark]}" ', 1)


def broad(draw: Callable[..., charts.Spec]) -> Callable[..., charts.Spec]:
    """For a chart that has a wide page's whole width, and not half."""
    return lambda *of, width: draw(*of, width=BROAD if width == WIDE else width)


def warm() -> None:
    """The first chart starts a JavaScript engine."""
    charts.to_svg(charts.intervals([("", Estimate(value=0))]))


@lru_cache(maxsize=128)
def _drawn(spec: str) -> str:
    return charts.to_svg(json.loads(spec))
