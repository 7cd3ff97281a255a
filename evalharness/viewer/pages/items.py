"""One model's items. Each comes from the stored predictions, so none is sealed."""

import numpy as np

from evalharness.core.run import Run
from evalharness.decide.comparison.listing import items_listed
from evalharness.layout.items import TITLES
from evalharness.layout.runs import NO_CLASS
from evalharness.viewer.listing import ItemList
from evalharness.viewer.open_run import OpenRun, ViewedEvidence
from evalharness.viewer.page import Page
from evalharness.viewer.pages.choices import choose_model, offered
from evalharness.viewer.pages.frame import open_run
from evalharness.viewer.pages.item import Side, show_item


def items(page: Page) -> str:
    viewed = open_run(page, "Items")
    model, split = choose_model(page, viewed)
    asked, shows = page.query["split"], _shows(viewed.run)
    page.show(
        models=offered((m.name for m in viewed.run.ranked() if asked in m.metrics), model.name)
    )
    page.show(shows=shows, show=page.choice("show", shows))
    if split:
        _list(page, viewed, model.name, split).add("items")
    return "items.html"


def item(page: Page) -> str:
    viewed = open_run(page, "Items")
    model, split = choose_model(page, viewed)
    evidence = viewed.evidence(page.query["split"])
    sides = [Side(name, viewed, evidence, name) for name in evidence.models]
    return show_item(page, sides, _list(page, viewed, model.name, split) if split else None)


def _list(page: Page, viewed: OpenRun, model: str, split: str) -> ItemList:
    evidence = viewed.evidence(split)
    places = _chosen(page, evidence, model)
    return ItemList(
        page,
        viewed.run,
        keys=evidence.column(model).to_numpy()[places],
        listed=lambda at, read: items_listed(evidence, model, places[at], read),
        titles=TITLES | {"answer": viewed.run.problem.type.answer_title},
        path=f"/runs/{viewed.id}/items",
        item_path=f"/runs/{viewed.id}/item",
    )


def _shows(run: Run) -> list[str]:
    return ["all", *["wrong", "right"] * run.problem.type.is_right_or_wrong, "unscored"]


def _chosen(page: Page, evidence: ViewedEvidence, model: str) -> np.ndarray:
    """The places of the items that pass the filters, in the order that they are listed."""
    outcomes, query = evidence.outcomes(model), page.query
    classes, keep = outcomes.problem.classes, np.ones(len(outcomes), bool)
    filters = {}
    if outcomes.problem.type.predicts_classes:
        if target := page.choice("target", ["", *classes]):
            keep &= outcomes.target == classes.index(target)
            filters["target"] = f"target is {target}"
        if answer := page.choice("prediction", ["", *classes, NO_CLASS]):
            known = answer in classes
            keep &= (
                outcomes.prediction == classes.index(answer) if known else outcomes.prediction < 0
            )
            filters["prediction"] = f"prediction is {answer}"
    show = page.choice("show", _shows(evidence.run))
    if show != "all":
        keep &= outcomes.unscored if show == "unscored" else outcomes.correct == (show == "right")
    if by := query.get("by"):
        within = np.zeros(len(outcomes), bool)
        with page.field("by"):
            within[evidence.positions(by, query.get("value", ""))] = True
        keep &= within
        filters["by"] = f"{by} is {query.get('value', '')}"
    page.show(filters=filters)
    order = evidence.listing_order(model)
    return order[keep[order]]
