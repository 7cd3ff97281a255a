"""Lays every model's answers on the same items, and names whatever does not fit."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, listed
from evalharness.core.errors import counted
from evalharness.data.keys import Keys, among, cell_hashes, count_copies, mix, numbered, row_keys
from evalharness.data.readers.table import assumed
from evalharness.data.weights import weightless_note
from evalharness.runner.importing.cells import as_text, examples
from evalharness.scoring.predictions import SLICE


@dataclass
class Answers:
    """Every model's rows in one frame, with `model` as a position in `models`."""

    frame: pd.DataFrame
    models: list[str]
    notes: list[Finding]

    def keep_as_slices(self, names: Iterable[str]) -> pd.DataFrame:
        self.frame = self.frame.rename(columns={name: SLICE + name for name in names})
        return self.frame

    def note(self, kind: str, message: str, about: pd.DataFrame, **evidence: float) -> None:
        places = about["row"].head(10).tolist()
        self.notes.append(
            Finding(kind=kind, severity="warning", message=message, rows=places, evidence=evidence)
        )


def name_items(rows: pd.DataFrame) -> str:
    return f"ids {examples(rows['id'], 5)}" if "id" in rows else f"rows {examples(rows['row'], 5)}"


def stack(tables: dict[str, pd.DataFrame], notes: list[Finding]) -> Answers:
    """One frame, with a key for each row's item and, if there are any, for its group."""
    keyed_by = _common_key(tables, notes)
    frames = []
    for code, table in enumerate(tables.values()):
        positions = np.arange(len(table))
        frame = table.assign(model=code, row=table.get("row", positions), position=positions)
        frames.append(frame.drop(columns="item", errors="ignore") if keyed_by != "item" else frame)
    frame = pd.concat(_one_type_per_column(frames), ignore_index=True)
    if "id" in frame:
        frame["id"] = as_text(frame["id"])
    if keyed_by != "item":
        frame["item"] = id_keys(
            frame["id"] if keyed_by == "id" else frame["position"].astype(float)
        )
    return Answers(frame.drop(columns="position"), list(tables), notes)


def pair(answers: Answers) -> None:
    """Afterwards every model has one row for each item, in order of `item`."""
    frame = answers.frame
    for name in ("target", "group", "weight"):
        if name in frame:
            frame[name] = _agreed(answers, name)
    groups = frame["item"].to_numpy()
    if "group" in frame:
        groups = np.where(frame["group"].isna(), groups, cell_hashes(frame["group"]))
    frame["group"] = groups
    _number_repeats(answers)
    _fill_missing(answers)
    if "target" in frame and "score" not in frame:
        _set_aside_untargeted(answers)
    if "weight" in frame:
        _set_aside_weightless(answers)


def _set_aside_weightless(answers: Answers) -> None:
    frame = answers.frame
    if (unknown := frame["weight"].isna()).any():
        raise InputError(f"No file gives a weight for {name_items(frame[unknown])}. Add them.")
    if (weightless := frame["weight"] == 0).any():
        answers.notes.append(weightless_note(frame["row"][weightless & (frame["model"] == 0)]))
        answers.frame = frame[~weightless].reset_index(drop=True)


def _set_aside_untargeted(answers: Answers) -> None:
    frame = answers.frame
    if not (empty := frame["target"].isna()).any():
        return
    if empty.all():
        raise InputError("Every target is empty. Name the right answers with --target.")
    lost = frame[empty & (frame["model"] == 0)]
    message = f"Set aside {counted(len(lost), 'item')} with no target ({name_items(lost)})."
    answers.note("missing_target", message, lost, items=len(lost))
    answers.frame = frame[~empty].reset_index(drop=True)


def _common_key(tables: dict[str, pd.DataFrame], notes: list[Finding]) -> str:
    for key in ("item", "id"):
        if all(key in table for table in tables.values()):
            return key
    if named := [name for name, table in tables.items() if "id" in table or "item" in table]:
        others = [name for name in tables if name not in named] or named
        raise InputError(
            f"The items of {listed(others)} have no ids to pair with those of {listed(named)}. "
            "Give every file an id column."
        )
    if len({len(table) for table in tables.values()}) > 1:
        counts = listed(f"{name} has {len(table):,}" for name, table in tables.items())
        raise InputError(
            f"There is no id column, and the models' rows differ in number ({counts}). "
            "Name the column that identifies an item with --id."
        )
    notes.append(assumed("There is no id column, so items are paired by position.", "--id COLUMN"))
    return "position"


def _one_type_per_column(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    for name in {name for frame in frames for name in frame}:
        having = [frame for frame in frames if name in frame]
        if len({frame[name].dtype for frame in having}) > 1:
            for frame in having:
                frame[name] = as_text(frame[name])
    return frames


def id_keys(ids: pd.Series) -> Keys:
    """The keys that `run --id` gives, except that the ids 1.1 and 1.10 stay apart."""
    if ids.dtype == "str" and ids.str.contains(".", regex=False).any():
        ids = ids.mask(ids.str.fullmatch(r"-?\d+\.\d*[1-9]0+"), "#" + ids)
    return row_keys(ids.to_frame("id"), {"id": "id"})


def _agreed(answers: Answers, name: str) -> pd.Series:
    """The one value that each item has, also where some rows leave it empty."""
    frame = answers.frame
    column = frame[name]
    if not count_copies(frame["item"].to_numpy()):
        return column
    first = column.groupby(frame["item"].to_numpy(), sort=False).transform("first")
    if column.dtype.kind == "f":
        # One file may hold the same number at a lower precision.
        same = np.isclose(column, first, rtol=1e-6, atol=0) & (name != "group")
        same |= (column == first).to_numpy()
    else:
        same = cell_hashes(column) == cell_hashes(first)
    if (differs := ~same & column.notna().to_numpy()).any():
        clashing = frame[differs]
        one = frame[frame["item"] == clashing["item"].iloc[0]].drop_duplicates(name).head(3)
        told = listed(
            f"{str(value)[:40]!r} for {answers.models[code]}"
            for value, code in zip(one[name], one["model"], strict=True)
        )
        raise InputError(
            f"The {name} differs between the rows of {counted(clashing['item'].nunique(), 'item')} "
            f"({name_items(clashing)}); the first has {told}. Models are compared on the same "
            f"items: correct the {name}s, or name a column that tells items apart with --id."
        )
    return first


def _number_repeats(answers: Answers) -> None:
    """An id that every model answers equally often is a repeated trial; any other is a mistake."""
    frame = answers.frame
    keys = frame["item"].to_numpy()
    if not count_copies(by_model := keys + mix(frame["model"].to_numpy(np.uint64))):
        return
    again = pd.Series(by_model).duplicated().to_numpy()
    repeated = frame[among(keys, keys[again])]
    counts = repeated.groupby(["item", "model"]).size().groupby("item")
    uneven = (counts.min() != counts.max()) | (counts.size() < len(answers.models))
    if uneven.any():
        culprits = frame[again & among(keys, uneven.index[uneven].to_numpy())]
        models = listed(answers.models[code] for code in culprits["model"].unique())
        raise InputError(
            f"Some items are repeated for {models} but not as often for every model "
            f"({name_items(culprits)}). Remove the repeats, or name another --id."
        )
    keys = keys.copy()
    for rows in frame.groupby("model").indices.values():
        keys[rows] = numbered(keys[rows], rows)
    frame["item"] = keys
    message = (
        f"Repeated: {counted(len(uneven), 'item')} ({name_items(repeated)}). Every row is scored, "
        "and an item's rows count as one group in intervals."
    )
    answers.note("repeated_ids", message, frame[again], items=len(uneven))


def _fill_missing(answers: Answers) -> None:
    frame, models = answers.frame, answers.models
    items, codes = np.unique(frame["item"].to_numpy(), return_inverse=True)
    firsts = np.full(len(items), len(frame))
    np.minimum.at(firsts, codes, np.arange(len(frame)))  # `return_index` takes a slower sort
    places = np.full((len(models), len(firsts)), -1)
    places[frame["model"].to_numpy(), codes] = np.arange(len(frame))
    absent = places < 0
    if absent.any(axis=0).all():
        shown = "; ".join(
            f"{name} has {name_items(frame[frame['model'] == code].head(3))}"
            for code, name in enumerate(models[:4])
        )
        advice = "Spell the ids alike"
        if "id" in frame and frame.groupby("id")["model"].nunique().max() == len(models):
            advice = "Their content differs. If they are the same items, pair them with --id id"
        raise InputError(
            f"No item was answered by every model ({shown}). {advice}, or score these models "
            "separately."
        )
    filled = frame.take(np.where(absent, firsts, places).ravel()).reset_index(drop=True)
    filled["model"] = np.arange(len(models)).repeat(len(firsts))
    if absent.any():
        of_the_item = ("model", "item", "row", "id", "target", "group", "weight")
        for name in filled:
            if name not in of_the_item and not name.startswith(SLICE):
                filled[name] = filled[name].mask(absent.ravel())
        status = as_text(filled["status"]) if "status" in filled else "ok"
        filled["status"] = pd.Series(status, filled.index, "str").mask(absent.ravel(), "missing")
    for code in np.flatnonzero(absent.any(axis=1)):
        lost = frame.take(np.sort(firsts[absent[code]]))
        message = (
            f"{models[code]} has no row for {len(lost):,} of the {len(firsts):,} items "
            f"({name_items(lost)}). They count against it as unscored."
        )
        answers.note("missing_items", message, lost, items=len(lost))
    answers.frame = filled
