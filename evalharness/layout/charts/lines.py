"""One figure against another, or against time."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import cycle, islice

from evalharness.core import Curve, Estimate
from evalharness.core.wording import printable
from evalharness.layout.charts.style import (
    DASHES,
    GREY,
    PALETTE,
    SHAPES,
    WIDTH,
    Spec,
    chart,
    is_number,
    layer,
    literal,
    number,
    words,
)

HEIGHT = 190
MOST_POINTS = 400
FEW_POINTS = 25


def curve(curve: Curve, *, width: int = WIDTH) -> Spec:
    """Its lines differ in dash as well as colour. A missing value leaves a gap."""
    step = len(curve.x) // MOST_POINTS + 1
    ends = (curve.mark, *curve.x[-1:])
    kept = [i for i, x in enumerate(curve.x) if is_number(x) and (i % step == 0 or x in ends)]
    data = [
        {"x": curve.x[i], "y": values[i], "line": name, "colour": colour}
        for (name, values), colour in zip(curve.lines.items(), cycle(PALETTE))
        for i in kept
        if i < len(values)
    ]
    names = list(curve.lines)
    # One rate against another, as in ROC, is read by its shape, which a cut axis would distort.
    up = number("y", curve.y_label, zero=curve.x[:1] + curve.x[-1:] == [0, 1])
    position = {"x": number("x", curve.x_label, nice=False), "y": up}
    coloured = position | {"color": _series(PALETTE, names)}
    layers = [layer("line", data, coloured | {"strokeDash": _series(DASHES, names)}, strokeWidth=2)]
    if len(kept) <= FEW_POINTS:
        dots = position | {"fill": literal("colour")}
        layers.append(layer("circle", data, dots, size=24, opacity=1))
    if is_number(curve.mark):
        at = {"x": position["x"]}
        layers.append(layer("rule", [{"x": curve.mark}], at, color=GREY, strokeDash=[3, 3]))
    return chart(f"{curve.title}: {curve.y_label} against {curve.x_label}", layers, width, HEIGHT)


def history(
    points: Iterable[tuple[datetime, str, Estimate]], title: str = "", *, width: int = WIDTH
) -> Spec:
    """A score over runs. Each point is (when, which model, its estimate)."""
    data: list[dict] = [
        {"time": round(time.timestamp() * 1000), "line": name}
        | estimate.model_dump(include={"value", "low", "high"})
        for time, name, estimate in points
        if is_number(estimate.value)
    ]
    names = [one["line"] for one in data]
    times = [one["time"] for one in data] or [0]
    is_brief = max(times) - min(times) < 3 * 86_400_000
    axis = {"title": "time (UTC)", "format": "%d %b %H:%M" if is_brief else "%d %b %Y"}
    scale = {"type": "utc", "padding": 12}
    shared = {
        "x": {"field": "time", "type": "temporal", "scale": scale, "axis": axis | {"tickCount": 3}},
        "color": _series(PALETTE, names),
    }
    value = shared | {"y": number("value", title)}
    span = shared | {"y": number("low", title), "y2": {"field": "high"}}
    # Scales with one stated domain share one legend.
    shaped = value | {"shape": _series(SHAPES, names) | {"legend": {"symbolSize": 70}}}
    layers = [
        layer("point", data, shaped, filled=True, size=55, opacity=1),
        layer("rule", data, span, opacity=0.5),
        layer("line", data, value, strokeWidth=1.2),
    ]
    return chart(f"{title or 'The score'} over {len(set(times)):,} runs", layers, width, HEIGHT)


def _series(styles: Sequence, names: list) -> Spec:
    """Colours, dashes and shapes repeat at different lengths, so the pairs stay distinct."""
    domain = [*dict.fromkeys(map(printable, names))] or [""]
    return words("line") | {
        "scale": {"domain": domain, "range": [*islice(cycle(styles), len(domain))]}
    }
