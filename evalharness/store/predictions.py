"""A stored run's predictions, and the split that they were made under."""

import io
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from evalharness.core import InputError
from evalharness.core.digests import file_digest
from evalharness.core.run import Run
from evalharness.core.settings import SplitRule
from evalharness.data import Dataset, Split
from evalharness.data.keys import Keys
from evalharness.data.split import TEST
from evalharness.scoring.predictions import FILE, Predictions
from evalharness.store import labels
from evalharness.store.folder import DamagedRun, file_in

SPLIT_FILE = "split.parquet"


def intact(run: Run, name: str) -> Path:
    """One of the run's files, provided that it is as the run left it."""
    path = file_in(run, name)
    if not path.is_file() or file_digest(path) != run.files.get(name):
        raise DamagedRun(
            f"Run {run.id} is damaged: {name} is missing or has changed. "
            f"`evalharness verify {run.id}` checks the rest."
        )
    return path


def read_predictions(run: Run, models: Iterable[str] = (), split: str | None = None) -> Predictions:
    return with_labels(run, Predictions.read(intact(run, FILE), run.problem, models, split))


def read_labels(run: Run) -> pd.DataFrame:
    if labels.FILE in run.files:
        return pd.read_parquet(intact(run, labels.FILE))
    types = {"score": "str", "model": "str", "item": "uint64", "id": "str", "judged": "float64"}
    return pd.DataFrame(columns=list(types)).astype(types)


def with_labels(
    run: Run, predictions: Predictions, table: pd.DataFrame | None = None
) -> Predictions:
    """With the columns of `scoring.corrected`, by default from the run's stored labels."""
    if not run.reviews:
        return predictions
    frame, columns = predictions.frame, {}
    rows = pd.MultiIndex.from_arrays([frame["model"].astype("str"), frame["item"]])
    for score, own in (read_labels(run) if table is None else table).groupby("score"):
        for name, values in labels.by_item(own).reindex(rows).items():
            columns[f"{name}:{score}"] = values.to_numpy(float)
    return replace(predictions, frame=frame.assign(**columns))


def split_file(split: Split) -> dict[str, bytes]:
    buffer = io.BytesIO()
    frame = pd.DataFrame({"item": split.dataset.items, "part": split.parts})
    if split.seen is not None:
        frame["seen"] = split.seen
    if (split.dataset.units != split.dataset.exact_units).any():
        frame["unit"] = split.dataset.units
    frame.sort_values("item").to_parquet(buffer, index=False, use_dictionary=False)
    return {SPLIT_FILE: buffer.getvalue()}


def sealed_items(run: Run) -> Keys | None:
    """Its test rows as the ledger knows them. None for a coarse table, whose items it does not."""
    if run.split is None or run.split.coarse:
        return None
    stored = pd.read_parquet(intact(run, SPLIT_FILE), columns=["item", "part"])
    return stored["item"][stored["part"] == TEST].to_numpy()


def read_split(run: Run, dataset: Dataset, rule: SplitRule) -> Split:
    """The run's split, laid on its data read afresh."""
    stored = pd.read_parquet(intact(run, SPLIT_FILE))
    places = pd.Index(stored["item"]).get_indexer(dataset.items)
    if dataset.fingerprint != run.data.fingerprint or (places < 0).any():
        raise InputError(
            f"The data has changed since run {run.id} (fingerprint {dataset.fingerprint[:12]}, "
            f"was {run.data.fingerprint[:12]}). Give the original with --data, or make a new run."
        )
    if dataset.id and run.split and run.split.items_digest not in ("", dataset.items_digest):
        raise InputError(
            f"The ids in {dataset.id!r} name other rows than they did in run {run.id}. "
            "Give the original with --data, or make a new run."
        )
    seen = stored["seen"].to_numpy()[places] if "seen" in stored else None
    units = stored["unit"].to_numpy()[places] if "unit" in stored else dataset.exact_units
    dataset = replace(dataset, stored_units=units)
    return Split(dataset, rule, stored["part"].to_numpy()[places], seen)
