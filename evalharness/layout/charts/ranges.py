"""Figures with their intervals, one to a row."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evalharness.core import Estimate
from evalharness.core.run import Candidate
from evalharness.layout.charts.labels import LETTER_WIDTH, fitted
from evalharness.layout.charts.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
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

ROW_HEIGHT = 38
MOST_CANDIDATES = 12
_LINE_HEIGHT = 15


class Row(NamedTuple):
    label: str
    estimate: Estimate
    marked: bool = False
    """Stands out by colour, shape and weight: the selected model, say."""
    threshold: float | None = None
    """A bar that this row must clear, drawn as a tick across it."""


def intervals(rows: Iterable[tuple], title: str = "", *, width: int = WIDTH) -> Spec:
    """Estimates in the order given. Each row is a `Row`, or just (label, estimate)."""
    return _ranges([Row(*row) for row in rows], title, width, zero=False)


def differences(
    rows: Iterable[tuple], margin: float | None = None, title: str = "", *, width: int = WIDTH
) -> Spec:
    """Differences around zero. `margin` is signed: -0.02 where a rate may fall by 2 points."""
    given = [Row(*row) for row in rows]
    if margin is not None:
        given = [row._replace(threshold=margin) for row in given]
        title = f"{title or 'difference'} (tick: margin of {margin + 0:g})"
    return _ranges(given, title or "difference", width, zero=True)


def tuning(
    candidates: Sequence[Candidate],
    best: int | None = None,
    metric: str = "score",
    *,
    width: int = WIDTH,
) -> Spec:
    """Each setting's score, in the order tried. A long search keeps those nearest the best."""
    settings = [candidate.params for candidate in candidates]
    keys = dict.fromkeys(key for one in settings for key in one)
    varied = [key for key in keys if len({repr(one.get(key)) for one in settings}) > 1] or keys
    top = (candidates[best].score if best is not None and candidates else None) or 0.0

    def distance(index: int) -> tuple[bool, bool, float]:
        score = candidates[index].score
        return index != best, score is None, abs((score or 0.0) - top) * (best is not None)

    kept = sorted(sorted(range(len(candidates)), key=distance)[:MOST_CANDIDATES])
    rows = [
        Row(
            ", ".join(f"{key} = {settings[i][key]}" for key in varied if key in settings[i])
            or "defaults",
            Estimate(value=candidates[i].score),
            i == best,
        )
        for i in kept
    ]
    cut = f" ({len(kept)} of {len(candidates):,} settings)" * (len(kept) < len(candidates))
    return _ranges(rows, metric + cut, width, zero=False)


def _ranges(rows: list[Row], title: str, width: int, zero: bool) -> Spec:
    """Each label sits above its interval, so that long names fit a narrow page."""
    room = width - 24 - LETTER_WIDTH * max((len(str(row.estimate)) for row in rows), default=0)
    is_crowded = any(LETTER_WIDTH * len(row.label) > room for row in rows)
    pitch = ROW_HEIGHT + _LINE_HEIGHT * is_crowded
    labels = fitted([row.label for row in rows], width - 12)
    data = [
        {
            "label": labels[index],
            "figure": str(row.estimate),
            **row.estimate.model_dump(include={"value", "low", "high"}),
            "threshold": row.threshold,
            "zero": 0,
            "name": index + 12.5 / pitch,
            "words": index + 1 - 25.5 / pitch,
            "line": index + 1 - 11.5 / pitch,
            "marked": row.marked,
            "colour": ORANGE if row.marked else BLUE,
            "shape": "diamond" if row.marked else "circle",
        }
        for index, row in enumerate(rows)
    ]

    def x(field: str) -> Spec:
        position = number(field, title, padding=10, nice=False)
        return position | {"axis": position["axis"] | {"grid": False, "labelFlush": False}}

    def having(*fields: str) -> list[dict]:
        return [one for one in data if all(is_number(one[field]) for field in fields)]

    end = max(len(rows), 1) + 0.1
    line, above, top = ({"y": place(field, end, 0)} for field in ("line", "words", "name"))
    colour = {"color": literal("colour")}
    tick = {"orient": "vertical", "size": 13, "opacity": 1}
    layers = [
        layer("rule", data, line, color=GREY, opacity=0.3),
        layer("tick", data if zero else [], line | {"x": x("zero")}, color=GREY, **tick),
        layer(
            "rule",
            having("low", "high"),
            line | colour | {"x": x("low"), "x2": {"field": "high"}},
            strokeWidth=3,
        ),
        layer(
            "point",
            having("value"),
            line | colour | {"x": x("value"), "shape": literal("shape")},
            filled=True,
            size=110,
            opacity=1,
        ),
        layer(
            "tick",
            having("threshold"),
            line | {"x": x("threshold")},
            color=INK,
            thickness=2,
            **tick,
        ),
        layer(
            "text", data, above | {"x": {"value": "width"}, "text": words("figure")}, align="right"
        ),
    ]
    for marked, weight in ((False, "normal"), (True, "bold")):
        named = [one for one in data if one["marked"] == marked]
        label = top | {"x": {"value": 0}, "text": words("label")}
        layers.append(layer("text", named, label, align="left", fontWeight=weight))
    told = "; ".join(f"{row.label} {row.estimate}" for row in rows)
    return chart(f"{title or 'Estimates'}: {told}", layers, width, pitch * max(len(rows), 1))
