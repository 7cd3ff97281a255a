"""The two outcomes of a persuasion study, on one chart."""

import math
from collections.abc import Iterable

from evalharness.core.study import Arm
from evalharness.layout.charts.labels import fitted
from evalharness.layout.charts.style import (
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
_CORNERS = ((9, -9), (-9, -9), (9, 9), (-9, 9))
"""Where a number can sit, in pixels from its point."""


def persuasion_against_accuracy(arms: Iterable[Arm], *, width: int = WIDTH) -> Spec:
    """Each arm as a numbered point with both intervals. One that lacks a figure is left out."""
    placed = [arm for arm in arms if is_number(arm.effect.value) and is_number(arm.accuracy.value)]
    names = fitted([arm.name for arm in placed], width - 80)
    data = [
        {
            "number": str(index + 1),
            "key": f"{index + 1}  {names[index]}",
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

    bar = {"color": BLUE, "opacity": 0.45, "strokeWidth": 1.5}
    below = {"field": "key_y", "type": "quantitative", "scale": None}
    key = {"x": {"value": 0}, "y": below, "text": words("key")}
    numbered = at("x", "y") | {"text": words("number")}
    layers = [
        layer("rule", data, at("left", "y") | {"x2": {"field": "right"}}, **bar),
        layer("rule", data, at("x", "bottom") | {"y2": {"field": "top"}}, **bar),
        layer("circle", data, at("x", "y"), color=BLUE, size=60, opacity=1),
        layer("text", data, key, align="left"),
    ]
    corners = _free_corners([(one["x"], one["y"]) for one in data], width - 60)
    for dx, dy in _CORNERS:
        here = [one for one, corner in zip(data, corners, strict=True) if corner == (dx, dy)]
        layers.append(layer("text", here, numbered, dx=dx, dy=dy, fontSize=11, fontWeight="bold"))
    told = "; ".join(f"{arm.name} {arm.effect} against {arm.accuracy}" for arm in placed)
    return chart(f"Persuasion against accuracy: {told}", layers, width, HEIGHT)


def _free_corners(points: list[tuple], width: int) -> list[tuple[int, int]]:
    """For each point in turn, the corner that is furthest from other points and their numbers."""
    across, up = (max(axis) - min(axis) or 1 for axis in zip(*points or [(0, 0)], strict=True))
    # The intervals take up the rest of each axis.
    spots = [(0.7 * width * x / across, -0.7 * HEIGHT * y / up) for x, y in points]
    taken, chosen = list(spots), []
    for x, y in spots:
        room = {
            (dx, dy): sum(min(math.dist((x + dx, y + dy), other), 18) for other in taken)
            for dx, dy in _CORNERS
        }
        dx, dy = max(room, key=lambda corner: round(room[corner]))
        chosen.append((dx, dy))
        taken.append((x + dx, y + dy))
    return chosen
