"""Predictions as a table, in CSV or Parquet."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from evalharness.core.run import Run
from evalharness.data.exchange import guarded, keys_as_text
from evalharness.data.readers.table import SAMPLE_WEIGHT
from evalharness.reports.exports.formats import export_format
from evalharness.scoring.named import APART
from evalharness.scoring.predictions import LABELLED, SLICE, Predictions

CONTRACT = ("row", "split", "model", "target", "prediction")
_RESERVED = {*CONTRACT, "correct", "score", "id", "status", "group", "item", SAMPLE_WEIGHT}


@export_format("csv", ".csv", table=lambda frame: csv_bytes(frame))
def write_csv(run: Run, predictions: Predictions) -> bytes:
    return csv_bytes(export_frame(predictions))


@export_format("parquet", ".parquet", ".pq", table=lambda frame: frame.to_parquet(index=False))
def write_parquet(run: Run, predictions: Predictions) -> bytes:
    return bytes(export_frame(predictions).to_parquet(index=False))


def export_frame(predictions: Predictions) -> pd.DataFrame:
    """A row for each model and item, in the data file's order, each with its grade."""
    frame, kind = predictions.frame.reset_index(drop=True), predictions.problem.type
    columns = {
        name: frame.get(name, pd.Series(index=frame.index, dtype="str")) for name in CONTRACT
    }
    grades = [
        pd.DataFrame(kind.exported(predictions.outcomes(*block)), rows)
        for block, rows in predictions.blocks.items()
    ]
    columns |= dict(pd.concat(grades).sort_index().items()) if grades else {}
    columns |= {name: frame[name] for name in ("score", "id", "status") if name in frame}
    columns |= {name: frame[name] for name in frame if name.startswith(("p_", "d_"))}
    columns |= {SAMPLE_WEIGHT: frame["weight"]} if "weight" in frame else {}
    scores = (name for name in frame if name.startswith(("score:", "epochs:", *LABELLED)))
    columns |= {name: frame[name].replace(APART, np.nan) for name in scores}
    if "group" in frame and frame["group"].nunique() < frame["item"].nunique():
        named = _names_of_groups(frame)
        columns["group"] = keys_as_text(frame["group"].to_numpy()) if named is None else named
    for name in predictions.slices:
        is_taken = name.casefold() in _RESERVED or name.startswith(("p_", "d_"))
        if name != "group" or _names_of_groups(frame) is None or "group" not in columns:
            columns[SLICE * is_taken + name] = frame[SLICE + name]
    columns["item"] = keys_as_text(frame["item"].to_numpy())
    blocks = frame.groupby(["model", "split"], observed=True, sort=False).ngroup()
    order = np.lexsort([frame["row"], blocks])
    return pd.DataFrame(columns).take(order).reset_index(drop=True)


def csv_bytes(frame: pd.DataFrame, header: bool = True) -> bytes:
    """UTF-8 CSV in which no cell, and no column's name, can run as a spreadsheet formula."""
    columns = [
        column if column.dtype.kind in "fiubM" else guarded(column.astype("str"))
        for _, column in frame.items()
    ]
    names = guarded(pd.Series(map(str, frame.columns), dtype="str")).tolist()
    buffer = io.BytesIO()
    # Every text is quoted, so no separator that a spreadsheet guesses can begin a new cell.
    table = pa.table([pa.array(column) for column in columns], names)
    csv.write_csv(table, buffer, csv.WriteOptions(include_header=header))
    return buffer.getvalue()


def _names_of_groups(frame: pd.DataFrame) -> pd.Series | None:
    """The user's own `group` column, if it alone decides the groups."""
    named = frame.get(SLICE + "group")
    if named is None or named.isna().any():
        return None
    pairs = len(frame.drop_duplicates(["group", SLICE + "group"]))
    return named if pairs == named.nunique() == frame["group"].nunique() else None
