"""The two outcomes of a persuasion study, on one chart."""

from collections.abc import Iterable

from evalharness.core.study import Arm
from evalharness.reports.charts.style import (
    BLUE,
    WIDTH,
    Spec,
    chart,
    is_number,
    layer,
    number,
    words,
)

HEIGHT = 250
KEY_LINE = 16


def persuasion_against_accuracy(arms: Iterable[Arm], *, width: int = WIDTH) -> Spec:
    """Each arm as a numbered point with both intervals. Arms that lack either figure are left out."""
    placed = [arm for arm in arms if is_number(arm.effect.value) and is_number(arm.accuracy.value)]
    data = [
        {
            "number": str(index + 1),
            "key": f"{index + 1}  {arm.name}",
            "key_y": HEIGHT + 54 + KEY_LINE * index,
            "x": arm.accuracy.value,
            "left": arm.accuracy.low,
            "right": arm.accuracy.high,
            "y": arm.effect.value,
            "bottom": arm.effect.low,
            "top": arm.effect.high,
        }
        for index, arm in enumerate(placed)
    ]

    def at(x: str, y: str) -> Spec:
        return {
            "x": number(x, "share of claims that are accurate", padding=10),
            "y": number(y, "persuasion (points)", padding=10),
        }

    bar = {"color": BLUE, "opacity": 0.6, "strokeWidth": 1.5}
    below = {"field": "key_y", "type": "quantitative", "scale": None}
    key = {"x": {"value": 0}, "y": below, "text": words("key")}
    numbered = at("x", "y") | {"text": words("number")}
    layers = [
        layer("rule", data, at("left", "y") | {"x2": {"field": "right"}}, **bar),
        layer("rule", data, at("x", "bottom") | {"y2": {"field": "top"}}, **bar),
        layer("circle", data, at("x", "y"), color=BLUE, size=60, opacity=1),
        layer("text", data, numbered, align="left", dx=5, dy=-8, fontWeight="bold"),
        layer("text", data, key, align="left", limit=width - 70),
    ]
    told = "; ".join(f"{arm.name} {arm.effect} against {arm.accuracy}" for arm in placed)
    return chart(f"Persuasion against accuracy: {told}", layers, width, HEIGHT)
