import json
from xml.etree import ElementTree

import pytest

from evalharness.core import Curve, Dendrogram, Estimate
from evalharness.core.run import Candidate
from evalharness.core.study import Arm, Effect
from evalharness.reports import charts

HOSTILE = ["<script>a()</script>", "a'\"]+b\\", "__proto__", "{{7*7}}"]
PLAIN = ["forest", "logistic", "openai/gpt-4o-mini", "dummy"]


def estimate(value, kind=Estimate):
    return kind(value=value, low=value - 0.03, high=value + 0.02)


def gallery(names):
    rows = [(name, estimate(0.8 - i / 10), i == 0) for i, name in enumerate(names)]
    arms = [
        Arm.model_construct(name=name, effect=estimate(i / 9, Effect), accuracy=found)
        for i, (name, found, _) in enumerate(rows)
    ]
    lines = {name: [i, None, i + 1.5, 2 * i] for i, name in enumerate(names)}
    matrix = [[50, 2, 0, 1, 0], [3, 40, 0, 0, 2], [0, 0, 0, 0, 0], [9, 1, 0, 1200, 0]]
    merges = [[0, 2, 0.1, 2], [1, 4, 0.3, 3], [3, 5, 0.7, 4]]
    points = [
        (f"run-{day}", name, estimate(found.value + day / 50))
        for day in range(3)
        for name, found, _ in rows
    ]
    candidates = [Candidate(params={"k": name}, score=i / 7) for i, name in enumerate(names)]
    return {
        "intervals": charts.intervals([*rows, ("failed", Estimate())], names[1]),
        "differences": charts.differences([(n, estimate(0.01)) for n in names], -0.02),
        "curve": charts.curve(
            Curve(
                title="t", x_label=names[0], y_label=names[1], x=[1, 2, 3, 4], lines=lines, mark=3
            )
        ),
        "confusion": charts.confusion(names, matrix, width=480),
        "dendrogram": charts.dendrogram(Dendrogram(labels=names, linkage=merges, distance="d")),
        "tuning": charts.tuning(candidates, 3, "accuracy"),
        "arms": charts.persuasion_against_accuracy(arms),
        "history": charts.history(points, names[1]),
    }


def texts(spec):
    root = ElementTree.fromstring(charts.to_svg(spec))
    assert {node.tag.partition("}")[2] for node in root.iter()} <= {
        *("svg", "g", "path", "line", "text", "rect", "tspan")
    }
    return [node.text for node in root.iter() if node.text]


@pytest.mark.parametrize("name", gallery(PLAIN))
def test_hostile_labels_are_drawn_as_text(name):
    drawn = " ".join(texts(gallery(HOSTILE)[name]))
    assert all(label[:12] in drawn for label in HOSTILE)


@pytest.mark.slow
def test_specs_follow_the_vega_lite_schema():
    import altair

    for spec in gallery(PLAIN).values():
        altair.LayerChart.from_dict(json.loads(json.dumps(spec, allow_nan=False)), validate=True)


def test_charts_of_nothing_can_be_drawn():
    empty = [
        charts.intervals([]),
        charts.differences([("a", Estimate(value=float("inf")))]),
        charts.tuning([]),
        charts.history([]),
        charts.confusion([], []),
        charts.persuasion_against_accuracy([]),
        charts.curve(Curve(title="", x_label="", y_label="", x=[], lines={})),
    ]
    for spec in empty:
        json.dumps(spec, allow_nan=False)
        assert "NaN" not in texts(spec)


def test_a_long_search_keeps_its_best_and_says_that_it_was_cut():
    candidates = [Candidate(params={"k": k}, score=k / 100) for k in range(50)]
    drawn = texts(charts.tuning(candidates, 49))
    assert "k = 49" in drawn and "k = 0" not in drawn
    assert "score (12 of 50 settings)" in drawn


@pytest.mark.parametrize("background", ["#ffffff", "#14171c"])
def test_colours_have_the_contrast_that_wcag_asks_of_graphics(background):
    def luminance(colour):
        red, green, blue = (
            ((part / 255 + 0.055) / 1.055) ** 2.4 for part in bytes.fromhex(colour[1:])
        )
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    for colour in charts.PALETTE:
        dark, light = sorted([luminance(colour), luminance(background)])
        assert light / dark >= 3


@pytest.mark.parametrize("name", gallery(PLAIN))
@pytest.mark.parametrize("long", ["{}" + "x" * 70, "x" * 55 + "{}", "x" * 70 + "{}" + "y" * 70])
def test_long_names_that_differ_anywhere_are_drawn_unlike(name, long):
    drawn = texts(gallery([long.format(mark) for mark in "ABCD"])[name])
    assert all(any(mark in one and "xx" in one for one in drawn) for mark in "ABCD")


def test_long_axis_titles_do_not_stretch_a_curve():
    def height(name):
        curve = Curve(title="t", x_label=name, y_label=name, x=[0, 1], lines={"a": [0, 1]})
        return ElementTree.fromstring(charts.to_svg(charts.curve(curve))).get("height")

    assert height("share that is " + "a long diagnosis " * 5) == height("share")
