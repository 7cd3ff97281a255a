"""Rules in different units, each drawn against its own bound."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalharness.layout.charts.labels import LETTER_WIDTH, fitted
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

if TYPE_CHECKING:
    from evalharness.decide import RuleResult

Named = Sequence[tuple[str, "RuleResult"]]

_CAPTION = "Each rule's range against its bound"
_GRAVEST_FIRST = ("fail", "inconclusive", "pass")
_MARKS = {
    "pass": (PALETTE[2], "circle"),
    "fail": (PALETTE[1], "cross"),
    "inconclusive": (PALETTE[4], "diamond"),
}
_ROW_HEIGHT, _HEAD, _WIDE = 42, 0.6, 640
_LINE_HEIGHT = 15


def gravest(rules: Named, most: int = 30) -> tuple[str, Named]:
    """The rules to draw, after a caption that says if they are not all."""
    if len(rules) <= most:
        return _CAPTION, rules
    ordered = sorted(rules, key=lambda pair: _GRAVEST_FIRST.index(pair[1].outcome))
    return f"{_CAPTION} (the gravest {most} of {len(rules):,})", ordered[:most]


def against_bounds(rows: Named, *, width: int = WIDTH) -> Spec:
    """Each row has its own scale: the bound is in the middle, the passing side to the right."""
    data = [_placed(*row, index + _HEAD) for index, row in enumerate(rows)]
    end = len(rows) + _HEAD
    said = "outcome" if width < _WIDE else "figure"
    is_crowded = any(LETTER_WIDTH * len(one["label"] + one[said]) > width - 24 for one in data)
    pitch = _ROW_HEIGHT + _LINE_HEIGHT * is_crowded
    for one, label in zip(data, fitted([label for label, _ in rows], width - 12), strict=True):
        below = {"name": 11 / pitch, "words": 1 - 31 / pitch, "line": 1 - 13.5 / pitch}
        one |= {"label": label} | {key: one["top"] + part for key, part in below.items()}

    def x(field: str) -> Spec:
        return {"x": place(field, -1.06, 1.06)}

    line, above, top = ({"y": place(field, end, 0)} for field in ("line", "words", "name"))
    colour, right = {"color": literal("colour")}, {"x": {"value": "width"}}
    side = [{"bound": 0, "edge": 1.06, "line": 0, "foot": end}]
    heads = [
        {"at": at, "words": 0.3, "label": label}
        for at, label in ((-0.53, "breaks the rule"), (0, "bound"), (0.53, "clears the rule"))
    ]
    corners = {"x2": {"field": "edge"}, "y2": {"field": "foot"}}
    ranged = [one for one in data if is_number(one["low"]) and is_number(one["high"])]
    valued = [one for one in data if is_number(one["value"])]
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
        layer("text", data, top | {"x": {"value": 0}, "text": words("label")}, align="left"),
        layer("text", data, above | right | {"text": words(said)}, align="right", dx=-4),
    ]
    told = "; ".join(f"{one['label']} {one['figure']}" for one in data)
    return chart(f"Rules against their bounds: {told}", layers, width, pitch * end)


def _placed(label: str, rule: "RuleResult", top: float) -> dict:
    """The range takes in the worst case, as the verdict does, so that the two never disagree."""
    found, worst, sign = rule.estimate, rule.worst_case, 1 if rule.is_floor else -1

    def gaps(*ends: float | None) -> list[float]:
        return [sign * (end - rule.threshold) for end in ends if is_number(end)]  # type: ignore[operator]

    value, span = gaps(found.value), gaps(found.low, found.high)
    span = span + gaps(*((worst.low, worst.high) if worst else ())) if len(span) == 2 else []
    reach = max(map(abs, value + span), default=0) or 1
    if span and worst and worst.value is None:
        span.append(-reach)
    ends = {"value": value[:1], "low": sorted(span)[:1], "high": sorted(span)[-1:]}
    figure = f"{found}, at worst {worst}" if worst else found
    return (
        {key: end[0] / reach if end else None for key, end in ends.items()}
        | dict(zip(("colour", "shape"), _MARKS[rule.outcome], strict=True))
        | {"label": label, "outcome": rule.outcome, "bound": 0, "top": top}
        | {"figure": f"{figure}, needs {rule.needs}: {rule.outcome}"}
    )
