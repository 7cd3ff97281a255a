"""Rules in different units, each drawn against its own bound."""

from typing import NamedTuple

from evalharness.core import Estimate
from evalharness.layout.charts.style import (
    INK,
    PALETTE,
    WIDTH,
    Spec,
    chart,
    is_number,
    layer,
    literal,
    place,
    words,
)

_MARKS = {
    "pass": (PALETTE[2], "circle"),
    "fail": (PALETTE[1], "cross"),
    "inconclusive": (PALETTE[4], "diamond"),
}
_ROW_HEIGHT, _HEAD, _WIDE = 42, 0.6, 640


class Bounded(NamedTuple):
    label: str
    estimate: Estimate
    threshold: float
    is_floor: bool
    outcome: str


def against_bounds(rows: list[Bounded], *, width: int = WIDTH) -> Spec:
    """Each row has its own scale: the bound is in the middle, the passing side to the right."""
    data = [_placed(row, index + _HEAD) for index, row in enumerate(rows)]
    end = len(rows) + _HEAD

    def x(field: str) -> Spec:
        return {"x": place(field, -1.06, 1.06)}

    line, above = ({"y": place(field, end, 0)} for field in ("line", "words"))
    colour, right = {"color": literal("colour")}, {"x": {"value": "width"}}
    side = [{"bound": 0, "edge": 1.06, "line": 0, "foot": end}]
    heads = [
        {"at": at, "words": 0.3, "label": label}
        for at, label in ((-0.53, "breaks the rule"), (0, "bound"), (0.53, "clears the rule"))
    ]
    corners = {"x2": {"field": "edge"}, "y2": {"field": "foot"}}
    ranged = [one for one in data if is_number(one["low"]) and is_number(one["high"])]
    valued = [one for one in data if is_number(one["value"])]
    said = "outcome" if width < _WIDE else "figure"
    room = width - 24 - 6.4 * max((len(one[said]) for one in data), default=0)
    layers = [
        layer("rect", side, x("bound") | line | corners, color=PALETTE[2], opacity=0.08),
        layer("text", heads, x("at") | above | {"text": words("label")}, fontWeight="bold"),
        layer("rule", data, line, color=PALETTE[-1], opacity=0.3),
        layer("rule", ranged, x("low") | line | colour | {"x2": {"field": "high"}}, strokeWidth=4),
        layer(
            "point",
            valued,
            x("value") | line | colour | {"shape": literal("shape")},
            filled=True,
            size=130,
            opacity=1,
        ),
        layer(
            "tick",
            data,
            x("bound") | line,
            color=INK,
            thickness=2,
            size=17,
            orient="vertical",
            opacity=1,
        ),
        layer(
            "text",
            data,
            above | {"x": {"value": 0}, "text": words("label")},
            align="left",
            limit=room,
        ),
        layer("text", data, above | right | {"text": words(said)}, align="right", dx=-4),
    ]
    told = "; ".join(f"{one['label']} {one['figure']}" for one in data)
    return chart(f"Rules against their bounds: {told}", layers, width, _ROW_HEIGHT * end)


def _placed(row: Bounded, top: float) -> dict:
    sign, found = 1 if row.is_floor else -1, row.estimate
    ends = {"value": found.value, "low": found.low, "high": found.high}
    gaps = {key: sign * (end - row.threshold) for key, end in ends.items() if is_number(end)}  # type: ignore[operator]
    reach = max(map(abs, gaps.values()), default=0) or 1
    needs = f"{'above' if row.is_floor else 'below'} {row.threshold + 0:g}"
    return (
        dict.fromkeys(ends)
        | {key: gap / reach for key, gap in gaps.items()}
        | dict(zip(("colour", "shape"), _MARKS[row.outcome], strict=True))
        | {"label": row.label, "outcome": row.outcome, "bound": 0}
        | {
            "figure": f"{found}, needs {needs}: {row.outcome}",
            "words": top + 0.27,
            "line": top + 0.68,
        }
    )
