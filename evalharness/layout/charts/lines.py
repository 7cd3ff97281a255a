"""One figure against another, or over runs."""

from collections.abc import Iterable, Sequence
from itertools import cycle, groupby, islice
from operator import itemgetter

from evalharness.core import Curve, Estimate
from evalharness.core.wording import printable
from evalharness.layout.charts.labels import fitted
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
    place,
    words,
)

HEIGHT = 190
MOST_POINTS = 400
FEW_POINTS = 25
_LANE = 11


def curve(curve: Curve, *, width: int = WIDTH) -> Spec:
    """Its lines differ in dash as well as colour. A missing value leaves a gap."""
    step = len(curve.x) // MOST_POINTS + 1
    ends = (curve.mark, *curve.x[-1:])
    kept = [i for i, x in enumerate(curve.x) if is_number(x) and (i % step == 0 or x in ends)]
    names = fitted(list(curve.lines), 270)
    data = [
        {"x": curve.x[i], "y": values[i], "line": name, "colour": colour}
        for name, values, colour in zip(names, curve.lines.values(), cycle(PALETTE))
        for i in kept
        if i < len(values)
    ]
    # One rate against another, as in ROC, is read by its shape, which a cut axis would distort.
    is_of_rates = curve.x[:1] + curve.x[-1:] == [0, 1]
    (across,), (up,) = fitted([curve.x_label], width - 60), fitted([curve.y_label], HEIGHT + 20)
    position = {"x": number("x", across, nice=False), "y": number("y", up, zero=is_of_rates)}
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
    points: Iterable[tuple[str, str, Estimate]], title: str = "", *, width: int = WIDTH
) -> Spec:
    """A score over runs, a block to each, oldest first. A point is (run, model, estimate)."""
    known = [point for point in points if is_number(point[2].value)]
    models = list(dict.fromkeys(model for _, model, _ in known))
    names = dict(zip(models, fitted(models, min(width, 500) - 50), strict=True))
    heads: list[dict] = []
    data: list[dict] = []
    down = 0
    for run, own in groupby(sorted(known, key=itemgetter(0)), itemgetter(0)):
        heads.append({"run": run, "top": down, "y": down + 11})
        down += 14
        for _, model, found in own:
            down += _LANE
            ends = found.model_dump(include={"value", "low", "high"})
            data.append({"line": names[model], "y": down, **ends})
        down += _LANE
    height, series = max(down, _LANE), list(names.values())
    shared = {"y": place("y", height, 0), "color": _series(PALETTE, series)}
    span = shared | {"x": number("low", title, padding=10), "x2": {"field": "high"}}
    # Scales with one stated domain share one legend.
    shape = _series(SHAPES, series) | {"legend": {"symbolSize": 70, "labelLimit": 0}}
    value = shared | {"x": number("value", title, padding=10), "shape": shape}
    named = {"x": {"value": 0}, "y": shared["y"], "text": words("run")}
    layers = [
        layer("rule", heads, {"y": place("top", height, 0)}, color=GREY, opacity=0.3),
        layer("point", data, value, filled=True, size=60, opacity=1),
        layer("rule", data, span, strokeWidth=2, opacity=0.6),
        layer("text", heads, named, align="left"),
    ]
    told = f"{title or 'The score'} over the runs {', '.join(one['run'] for one in heads)}"
    return chart(told, layers, width, height)


def _series(styles: Sequence, names: list) -> Spec:
    """Colours, dashes and shapes repeat at different lengths, so the pairs stay distinct."""
    domain = [*dict.fromkeys(map(printable, names))] or [""]
    return words("line") | {
        "scale": {"domain": domain, "range": [*islice(cycle(styles), len(domain))]}
    }
