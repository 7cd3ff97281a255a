"""What the pages of a run and of a release show of a verdict."""

from evalharness.decide.verdict import Decision
from evalharness.layout.charts.bounds import against_bounds, gravest
from evalharness.viewer.drawing import broad
from evalharness.viewer.page import Page


def add_rules(page: Page, verdict: Decision) -> None:
    page.add(verdict.table)
    caption, rules = gravest(verdict.named_rules)
    if rules:
        page.chart("bounds", caption, broad(against_bounds), rules)
