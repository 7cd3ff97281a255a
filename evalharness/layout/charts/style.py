"""The look that all charts share, and the few pieces that they are built from."""

import math
import sys
from typing import Any

from evalharness.core.wording import printable

Spec = dict[str, Any]

WIDTH = 380
"""Of a whole chart, axes included: it fits a phone, or half a printed page."""
INK = "currentColor"
"""Text and axes take the colour of the page around them, light or dark."""
PALETTE = ("#2b7fc9", "#d55e00", "#009e73", "#c0649c", "#a67c00", "#7d8590")
"""After Okabe and Ito, moved in lightness to stand out on both white and near-black."""
BLUE, ORANGE, GREY = PALETTE[0], PALETTE[1], PALETTE[-1]
DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [12, 4])
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left")

_ADDRESS_SPACE = 96 * 2**30
"""vl-convert's JavaScript engine reserves 64 GiB, and uses almost none of it."""
_UNDRAWN = (
    f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="24">'
    f'<text y="16" font-size="12" fill="{INK}">'
    "Not drawn: charts need ulimit -v to be unlimited.</text></svg>"
)

_CONFIG = {
    # vl-convert carries the first, so text measures the same on every machine.
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "view": {"stroke": None},
    "text": {"color": INK, "fontSize": 12},
    "axis": {
        "labelColor": INK,
        "titleColor": INK,
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 6,
        "titleLimit": 340,
        "domainColor": GREY,
        "tickColor": GREY,
        "gridColor": GREY,
        "gridOpacity": 0.18,
        "tickCount": 5,
        "labelFlush": True,
    },
    "legend": {
        "orient": "bottom",
        "direction": "vertical",
        "title": None,
        "labelColor": INK,
        "labelFontSize": 12,
        "labelLimit": 280,
        "offset": 8,
        "symbolSize": 260,
    },
}


def chart(description: str, layers: list[Spec], width: int, height: float) -> Spec:
    return {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "description": printable(description),
        "width": width,
        "height": height,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "background": "transparent",
        "layer": layers,
        "config": _CONFIG,
    }


def layer(mark: str, rows: list[dict[str, Any]], encoding: Spec, **style: Any) -> Spec:
    values = [{key: _storable(value) for key, value in row.items()} for row in rows]
    # Vega-Lite would build each mark's spoken label as an expression around the axis titles.
    return {
        "data": {"values": values},
        "mark": {"type": mark, "aria": False, **style},
        "encoding": encoding,
    }


def number(field: str, title: str | None = None, **scale: Any) -> Spec:
    """A position along an axis, which need not start at zero."""
    return {
        "field": field,
        "type": "quantitative",
        "scale": {"zero": False, **scale},
        "axis": {"title": printable(title) if title else None, "format": ",.6~g"},
    }


def place(field: str, start: float, end: float) -> Spec:
    """A position with no axis. Rows are placed by number, so equal labels never merge."""
    scale = {"domain": [start, end], "nice": False, "zero": False}
    return {"field": field, "type": "quantitative", "scale": scale, "axis": None}


def words(field: str) -> Spec:
    return {"field": field, "type": "nominal"}


def literal(field: str) -> Spec:
    """A colour or shape that the row holds as it is."""
    return {"field": field, "type": "nominal", "scale": None}


def is_number(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def can_draw() -> bool:
    """The engine ends the whole process if it cannot reserve its address space."""
    if sys.platform == "win32":
        return True
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return limit == resource.RLIM_INFINITY or limit >= _ADDRESS_SPACE


def to_svg(spec: Spec) -> str:
    """Drawn offline. Put it inline in a page, and its text takes that page's colour."""
    from html import escape

    import vl_convert

    drawn = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]) if can_draw() else _UNDRAWN
    return drawn.replace("<svg ", f'<svg role="img" aria-label="{escape(spec["description"])}" ', 1)


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, float):
        # Short of the rounding that differs between machines, so that drawings can be compared.
        return float(f"{value:.7g}") if math.isfinite(value) else None
    return value
