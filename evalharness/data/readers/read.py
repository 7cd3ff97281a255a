"""The ways in: a file, typed or as text, and a DataFrame."""

from pathlib import Path

import pandas as pd
from scipy.io import arff

from evalharness.core import ReadOptions
from evalharness.data.readers.table import Table

DEFAULTS = ReadOptions()


def read_table(
    path: str | Path, options: ReadOptions = DEFAULTS, *, like: Table | None = None
) -> Table:
    if Path(path).suffix == ".arff":
        frame = pd.DataFrame(arff.loadarff(path)[0])
        for name in frame.select_dtypes(object):
            frame[name] = frame[name].map(bytes.decode).replace("?", None)
        return Table(table_from_frame(frame).frame, target=frame.columns[-1])
    if Path(path).suffix == ".parquet":
        return table_from_frame(pd.read_parquet(path))
    return table_from_frame(pd.read_csv(path, keep_default_na=False, na_values=["", "NA", "?"]))


def read_cells(path: str | Path, options: ReadOptions = DEFAULTS) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])


def table_from_frame(frame: pd.DataFrame, options: ReadOptions = DEFAULTS) -> Table:
    def typed(column: pd.Series) -> pd.Series:
        if column.dtype.kind == "M":
            return column.astype("datetime64[us]")
        numeric = column.dtype.kind in "iuf"
        return column.astype(float) if numeric else column.astype("str").astype("category")

    frame = frame.reset_index(drop=True)
    return Table(pd.DataFrame({str(name): typed(frame[name]) for name in frame}))
