"""What gets mistaken for what, and what resembles what."""

from collections.abc import Sequence

from evalharness.core import Dendrogram
from evalharness.layout.charts.labels import fitted
from evalharness.layout.charts.style import (
    BLUE,
    WIDTH,
    Spec,
    chart,
    layer,
    number,
    place,
    words,
)

NO_CLASS = "(no answer)"
MOST_CLASSES = 30
LABEL_WIDTH = 110
LEAF_HEIGHT = 20


def confusion(
    classes: Sequence[str], matrix: Sequence[Sequence[int]], *, width: int = WIDTH
) -> Spec:
    """Rows are targets, shaded by their share. A last, extra column counts items with no class.

    Past 30 classes, it shows those with the most errors.
    """
    errors = [sum(row) - row[index] for index, row in enumerate(matrix)]
    rows = sorted(sorted(range(len(classes)), key=lambda i: -errors[i])[:MOST_CLASSES])
    columns = rows + [len(classes)] * any(sum(row[len(classes) :]) for row in matrix)
    every = [*classes, NO_CLASS]
    names = dict(zip(columns, fitted([every[at] for at in columns], LABEL_WIDTH), strict=True))
    totals = {row: max(sum(matrix[row]), 1) for row in rows}
    cells = [
        {"left": x + 0.03, "x": x + 0.5, "right": x + 0.97}
        | {"top": y + 0.03, "y": y + 0.5, "bottom": y + 0.97}
        | {"count": f"{count:,}", "shade": 0.08 + 0.62 * count / totals[row]}
        for y, row in enumerate(rows)
        for x, column in enumerate(columns)
        if (count := matrix[row][column]) or len(rows) <= 6
    ]
    side = (width - LABEL_WIDTH) / max(len(columns), 1)
    height = max(min(side, 44), 12) * max(len(rows), 1)
    size = max(min(13, side * 0.45), 9)
    cut = f" ({len(rows)} of {len(classes):,} classes)" * (len(rows) < len(classes))

    def x(field: str) -> Spec:
        return {"x": place(field, 0, max(len(columns), 1))}

    def y(field: str) -> Spec:
        return {"y": place(field, max(len(rows), 1), 0)}

    def labels(indices: list[int]) -> list[dict]:
        return [{"at": at + 0.5, "name": names[index]} for at, index in enumerate(indices)]

    shaded = {"x2": {"field": "right"}, "y2": {"field": "bottom"}}
    shaded["opacity"] = {"field": "shade", "type": "quantitative", "scale": None}  # type: ignore[dict-item]
    name, small = {"text": words("name")}, min(12, max(side, 10))
    upright = {"angle": 270, "align": "left"}
    level = {"baseline": "bottom", "limit": side - 4}
    fits = max((len(names[index]) for index in columns), default=0) * 6.5 < side
    caption = [{"name": f"Rows: true class. Columns: predicted.{cut}"}]
    layers = [
        layer("rect", cells, x("left") | y("top") | shaded, color=BLUE),
        layer("text", cells, x("x") | y("y") | {"text": words("count")}, fontSize=size),
        layer(
            "text",
            labels(rows),
            y("at") | name | {"x": {"value": -6}},
            align="right",
            fontSize=small,
        ),
        layer(
            "text",
            labels(columns),
            x("at") | name | {"y": {"value": -5}},
            fontSize=small,
            **(level if fits else upright),
        ),
        layer(
            "text",
            caption,
            name | {"x": {"value": "width"}, "y": {"value": height + 14}},
            align="right",
            fontSize=11,
        ),
    ]
    told = f"Confusion matrix: {sum(errors):,} of {sum(map(sum, matrix)):,} items are wrong"
    return chart(told, layers, width, height)


def dendrogram(tree: Dendrogram, *, width: int = WIDTH) -> Spec:
    """Leaves down the side; the further right two branches join, the less alike they are."""
    count = len(tree.labels)
    leaves = {leaf: [leaf] for leaf in range(count)}
    for node, (left, right, *_) in enumerate(tree.linkage, count):
        leaves[node] = leaves.pop(int(left)) + leaves.pop(int(right))
    order = [leaf for branch in leaves.values() for leaf in branch]
    where = {leaf: (0.0, at + 0.5) for at, leaf in enumerate(order)}
    lines = []
    for node, (left, right, distance, *_) in enumerate(tree.linkage, count):
        ends = where[int(left)], where[int(right)]
        lines += [{"x": x, "x2": distance, "y": y, "y2": y} for x, y in ends]
        lines.append({"x": distance, "x2": distance, "y": ends[0][1], "y2": ends[1][1]})
        where[node] = distance, (ends[0][1] + ends[1][1]) / 2
    down = {"y": place("y", max(count, 1), 0)}
    across = {"x": number("x", tree.distance, zero=True)}
    ends_at = {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    labels = fitted(tree.labels, width * 0.5)
    names = [{"y": where[leaf][1], "name": labels[leaf]} for leaf in order]
    named = down | {"x": {"value": -6}, "text": words("name")}
    layers = [
        layer("rule", lines, across | down | ends_at, color=BLUE, strokeWidth=2, strokeCap="round"),
        layer("text", names, named, align="right"),
    ]
    told = f"Dendrogram by {tree.distance}: {', '.join(tree.labels[leaf] for leaf in order)}"
    return chart(told, layers, width, LEAF_HEIGHT * max(count, 1))
