"""Items, as a list and one at a time. Each comes from the stored predictions, so none is sealed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.core.run import Run
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.layout.runs import NO_CLASS
from evalharness.layout.table import Link, Table, tag
from evalharness.reports.exports import export_frame
from evalharness.scoring.predictions import SLICE, Predictions
from evalharness.viewer.background import StillReading
from evalharness.viewer.features import cells_of, pictures
from evalharness.viewer.open_run import OpenRun, ViewedEvidence
from evalharness.viewer.page import NotFound, Page, run_address
from evalharness.viewer.pages.frame import choose_model, open_run
from evalharness.viewer.tables import Picture

Columns = dict[str, list[Any]]
_PREVIEW = 160


def items(page: Page) -> str:
    shown = open_run(page, "Items")
    model, split = choose_model(page, shown.run)
    if not split:
        raise InputError(f"{model.name} failed, so it has no predictions.")
    evidence = shown.evidence(split)
    places = _chosen(page, evidence, model.name)
    visible = places[page.pager(len(places)).rows]
    columns = identities(page, shown, evidence, model.name, visible)
    columns |= answers(evidence, model.name, visible)

    def whole() -> pd.DataFrame:
        frame = evidence.predictions.frame.take(
            evidence.predictions.blocks[model.name, split][places]
        )
        return export_frame(Predictions(frame, shown.run.problem))

    page.add(Table(list(columns), previews(columns.values()), "items"), whole)
    return "items.html"


def item(page: Page) -> str:
    shown = open_run(page, "Items")
    run = shown.run
    split = page.choice(
        "split", run.scored_splits[::-1] if page.context["account"].has_items else []
    )
    evidence, key = shown.evidence(split), page.query.get("item", "")
    found = {model: _place(evidence, model, key) for model in evidence.models}
    found = {model: place for model, place in found.items() if len(place)}
    if not found:
        raise NotFound(f"This run has no {split} prediction for that item.")
    stored = _stored(evidence, *next(iter(found.items())))
    told = {model: answers(evidence, model, place) for model, place in found.items()}
    header = list(dict.fromkeys(name for columns in told.values() for name in columns))
    rows = [[model, *(one.get(name, [None])[0] for name in header)] for model, one in told.items()]
    page.table("answers", ["Model", *header], rows)
    cells = _cells(page, run, stored)
    picture = pictures(run, cells) if cells is not None else None
    if cells is None:
        cells = stored.filter(regex=f"^{SLICE}").rename(columns=lambda n: n.removeprefix(SLICE))
    cells = cells.drop(
        columns=[c.name for c in run.data.columns if picture and c.role == "feature"]
    )
    features = [[name, _written(value)] for name, value in cells.iloc[0].items()]
    page.paged("features", ["Column", "Value"], features, list)
    name = f"{'Item' if 'id' in stored else 'Row'} {_names(stored)[0]}"
    page.show(title=name, split=split, target=_targets(run, stored)[0], picture=picture)
    return "item.html"


def identities(
    page: Page, shown: OpenRun, evidence: PredictionEvidence, model: str, places: np.ndarray
) -> Columns:
    """What each item is: its name, a glimpse of it if the data is at hand, and its target."""
    run, stored = shown.run, _stored(evidence, model, places)
    links = [
        Link(name, run_address(shown.id, "item", split=evidence.split, item=f"{key:x}"))
        for name, key in zip(_names(stored), stored["item"].tolist(), strict=True)
    ]
    columns: Columns = {"Id" if "id" in stored else "Row": links}
    texts = [c.name for c in run.data.columns if c.type == "text" and c.role == "feature"]
    cells = _cells(page, run, stored) if texts or run.data.image_shape else None
    if cells is not None and (images := pictures(run, cells)):
        columns["Image"] = list(map(Picture, images))
    elif cells is not None and texts:
        columns["Text"] = list(map(_written, cells[texts[0]]))
    return columns | {"Target": _targets(run, stored)}


def answers(evidence: PredictionEvidence, model: str, places: np.ndarray) -> Columns:
    """What one model made of each item."""
    stored, outcomes = _stored(evidence, model, places), evidence.outcomes(model).take(places)
    kind = outcomes.problem.type
    columns: Columns = {}
    if "prediction" in stored:
        columns[kind.answer_title] = _values(stored["prediction"], kind.is_quantity)
    columns |= {title: _numbers(values) for title, values in kind.shown(outcomes).items()}
    columns["Grade"] = [[tag(status)] * (status != "ok") for status in stored["status"]]
    if kind.is_right_or_wrong:
        for tags, is_right in zip(columns["Grade"], outcomes.correct, strict=True):
            tags.insert(0, tag("right" if is_right else "wrong"))
    return columns


def previews(columns: Iterable[list[Any]]) -> list[list[Any]]:
    """Rows for a list, with long texts cut short. An item's own page has them whole."""

    def cut(cell: Any) -> Any:
        return f"{cell[:_PREVIEW]}…" if isinstance(cell, str) and len(cell) > _PREVIEW else cell

    return [list(map(cut, row)) for row in zip(*columns, strict=True)]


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
    shows = ["all", *["wrong", "right"] * outcomes.problem.type.is_right_or_wrong, "unscored"]
    show = page.choice("show", shows)
    if show != "all":
        keep &= outcomes.unscored if show == "unscored" else outcomes.correct == (show == "right")
    if by := query.get("by"):
        within = np.zeros(len(outcomes), bool)
        within[evidence.positions(by, query.get("value", ""))] = True
        keep &= within
        filters["by"] = f"{by} is {query.get('value', '')}"
    page.show(filters=filters, shows=shows, show=show)
    order = evidence.listing_order(model)
    return order[keep[order]]


def _place(evidence: PredictionEvidence, model: str, key: str) -> np.ndarray:
    try:
        wanted = np.uint64(int(key, 16))
    except (ValueError, OverflowError):
        return np.array([], int)
    return np.flatnonzero(evidence.column(model).to_numpy() == wanted)[:1]


def _stored(evidence: PredictionEvidence, model: str, places: np.ndarray) -> pd.DataFrame:
    predictions = evidence.predictions
    return predictions.frame.take(predictions.blocks[model, evidence.split][places])


def _cells(page: Page, run: Run, stored: pd.DataFrame) -> pd.DataFrame | None:
    try:
        return cells_of(run, stored["item"].to_numpy())
    except InputError as error:
        page.show(no_features=str(error), live=isinstance(error, StillReading))
        return None


def _names(stored: pd.DataFrame) -> list[str]:
    return list(map(_written, stored["id" if "id" in stored else "row"]))


def _targets(run: Run, stored: pd.DataFrame) -> list[Any]:
    if "target" not in stored:
        return [None] * len(stored)
    return _values(stored["target"], run.problem.type.is_quantity)


def _values(column: pd.Series, is_number: bool) -> list[Any]:
    return [None if pd.isna(one) else float(one) if is_number else _written(one) for one in column]


def _numbers(values: np.ndarray) -> list[Any]:
    return [None if pd.isna(one) else one for one in values.tolist()]


def _written(value: Any) -> str:
    """A cell as its file had it."""
    if pd.isna(value):
        return "(missing)"
    return f"{value:.15g}" if isinstance(value, float) else str(value)
