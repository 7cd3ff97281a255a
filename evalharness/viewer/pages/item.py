"""One item, with what each model made of it. Only a stored prediction leads here."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.core.run import Run
from evalharness.data.identifiers import ALIAS
from evalharness.decide.comparison.listing import answers, as_written, is_echo, kept_texts, stored
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.layout.items import TITLES
from evalharness.runner.exchanges import exchanges, why_unread
from evalharness.scoring.predictions import SLICE
from evalharness.viewer.background import StillReading
from evalharness.viewer.features import cells_of, pictures
from evalharness.viewer.listing import ItemList, as_table
from evalharness.viewer.open_run import OpenRun
from evalharness.viewer.page import NotFound, Page


class Side(NamedTuple):
    label: str
    viewed: OpenRun
    evidence: PredictionEvidence
    """Of that run alone."""
    model: str


def show_item(page: Page, sides: list[Side], among: ItemList | None) -> str:
    key = _key(page.query.get("item", ""))
    places = {side: _place(side, key) for side in sides}
    places = {side: place for side, place in places.items() if len(place)}
    if key is None or not places:
        raise NotFound(f"There is no {page.query['split']} prediction for that item.")
    rows = {side: stored(side.evidence, side.model, place) for side, place in places.items()}
    told = {side: answers(side.evidence, side.model, place) for side, place in places.items()}
    for side in (side for side in told if not side.viewed.run.split):
        if (reply := kept_texts(rows[side], side.model).get("reply")) is not None:
            told[side].insert(0, "reply", reply)
    run, row = next((side.viewed.run, row) for side, row in rows.items())
    titles, together = TITLES | {"answer": run.problem.type.answer_title}, pd.concat(told.values())
    together.insert(0, "Model", [side.label for side in places])
    page.add(as_table(together, titles, "answers"))
    talks = [_talk(side, rows[side], told[side], titles) for side in places]
    question = next((talk["said"][0].question for talk in talks if talk["said"]), None)
    page.show(talks=talks, question=question, picture=None, no_features=None)
    _describe(page, run, row, has_question=question is not None)
    page.show(steps=among and among.steps(key), is_row="id" not in row)
    page.show(title=f"{'Item' if 'id' in row else 'Row'} {_first(row, 'id') or _first(row, 'row')}")
    page.show(target=_first(row, "target"))
    return "item.html"


def _key(text: str) -> int | None:
    try:
        return int(np.uint64(int(text, 16)))
    except (ValueError, OverflowError):
        return None


def _place(side: Side, key: int | None) -> np.ndarray:
    if key is None:
        return np.array([], int)
    return np.flatnonzero(side.evidence.column(side.model).to_numpy() == np.uint64(key))[:1]


def _first(row: pd.DataFrame, name: str) -> str | None:
    return next(iter(as_written(row[name]).dropna()), None) if name in row else None


def _talk(
    side: Side, row: pd.DataFrame, told: pd.DataFrame, titles: dict[str, str]
) -> dict[str, Any]:
    run, samples = side.viewed.run, _first(row, "samples")
    try:
        said = exchanges(run, side.model, samples)
        unread = None if said else why_unread(run, side.model, samples is not None)
    except InputError as error:
        said, unread = [], str(error)
    if said and run.model(side.model).kind == "imported":
        unread = "Read from the imported log as it is now. The run has no digest to check it by."
    if _first(row, "status") == "not run" and not said:
        unread = "It was not asked this."
    if said and "answer" in told and is_echo(told["answer"], pd.Series([said[0].reply])):
        told = told.drop(columns="answer")
    table = as_table(told, titles, "")
    facts = dict(zip(table.header, table.rows[0], strict=True))
    return {"label": side.label, "facts": facts, "said": said, "unread": unread}


def _describe(page: Page, run: Run, row: pd.DataFrame, has_question: bool) -> None:
    """Its cells in the file's order, or else those that the run kept."""
    cells = row.filter(regex=f"^{SLICE}").rename(columns=lambda name: name.removeprefix(SLICE))
    roles = {column.name: column.role for column in run.data.columns}
    try:
        cells = cells_of(run, row["item"].to_numpy())
        if images := pictures(run, cells):
            cells = cells[[name for name in cells if roles.get(name) != "feature"]]
            page.show(picture=images[0])
    except InputError as error:
        is_reading = isinstance(error, StillReading)
        page.show(no_features=None if has_question and not is_reading else error, live=is_reading)
    cells = cells.drop(columns=ALIAS, errors="ignore")
    if has_question:  # then that is all that the models were given, whatever the roles
        cells, roles = cells.drop(columns=["question", run.data.target], errors="ignore"), {}
    found = [[name, _first(cells, name) or "(missing)", _role(roles.get(name))] for name in cells]
    page.paged("features", ["Column", "Value", "Role"], found, list)


def _role(role: str | None) -> str | None:
    return role if role in (None, "feature", "target") else f"{role}, not a feature"
