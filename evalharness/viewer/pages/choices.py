"""The model and split in view. What was asked for is shown, or the page says why it cannot be."""

import shlex
from collections.abc import Iterable

from evalharness.core import InputError
from evalharness.core.run import ModelResult
from evalharness.viewer.open_run import OpenRun
from evalharness.viewer.page import Page, address, run_address


def choose_model(page: Page, shown: OpenRun) -> tuple[ModelResult, str]:
    """The split is empty if the model has no results on it. A sealed one is never offered."""
    run = shown.run
    if run.status != "complete" or not run.account.has_items:
        raise InputError("This run has no predictions to show.")
    model = run.model(page.choice("model", (one.name for one in run.ranked()), run.selected))
    splits = [split for split in run.scored_splits if split in model.metrics]
    asked = page.choice("split", run.scored_splits[::-1], "".join(splits[-1:]))
    page.pin(model=model.name, split=asked)
    carry_to_tabs(page, shown, model.name, asked)
    if asked not in splits:
        page.mistakes["model"] = no_results(model, asked)
    split = asked if asked in splits else ""
    page.show(model=model, split=split, splits=splits, typed_model=shlex.quote(model.name))
    return model, split


def offered(usable: Iterable[str], *chosen: str | None) -> list[str]:
    """A field keeps its value even if that is of no use, or any other field would change it."""
    return list(dict.fromkeys([*usable, *filter(None, chosen)]))


def no_results(model: ModelResult, split: str) -> str:
    if model.status == "dropped":
        return f"{model.name} was dropped early, so it has no predictions."
    if not model.metrics:
        return f"{model.name} failed, so it has no predictions."
    return f"{model.name} has no {split} results."


def carry_to_tabs(page: Page, shown: OpenRun, model: str | None, split: str) -> None:
    carried = {
        "Models": run_address(shown.id, "model", model=model, split=split),
        "Items": run_address(shown.id, "items", model=model, split=split),
        "Compare": address("/compare", run=shown.id, split=split),
    }
    page.show(tabs={tab: carried.get(tab, href) for tab, href in page.context["tabs"].items()})
