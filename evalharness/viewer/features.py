"""A run's data, read again so that an item can be shown. No code that a run names is run."""

import base64
import io
from pathlib import Path

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.core.run import Run
from evalharness.data import Dataset
from evalharness.data.labels import in_natural_order
from evalharness.viewer.background import Background
from evalharness.viewer.library import stamp_of

OFFLINE_TASKS = (
    *("breast-cancer", "digits", "wine", "diabetes-progression"),
    *("knowledge", "arithmetic"),
)
"""The built-in tasks that download nothing."""
_FILES = ("data", "test_data")
_datasets = Background[Dataset]("The data is being read, and will appear here.", workers=1, kept=3)


def dataset_of(run: Run, patience: float | None = None) -> Dataset:
    """Every row, the sealed ones among them: show only what `cells_of` returns."""
    if obstacle := _obstacle(run):
        raise InputError(obstacle)
    key = (run.path, run.data.fingerprint, stamp_of(*_files(run).values()))
    return _datasets.result(key, lambda: _read(run), patience)


def cells_of(run: Run, predicted: np.ndarray, patience: float | None = 0.3) -> pd.DataFrame:
    """The cells of these items, which must come from the run's stored predictions."""
    dataset = dataset_of(run, patience)
    near = np.flatnonzero(pd.Index(dataset.items).isin(predicted))
    return dataset.frame.take(near[pd.Index(dataset.items[near]).get_indexer(predicted)])


def pictures(run: Run, cells: pd.DataFrame) -> list[str] | None:
    """Each row as the address of a PNG, if the features are pixels."""
    from PIL import Image

    features = in_natural_order(one.name for one in run.data.columns if one.role == "feature")
    shape, pixels = run.data.image_shape, cells[features]
    if not shape or len(shape) != 2 or np.prod(shape) != pixels.select_dtypes("number").shape[1]:
        return None
    found = []
    for row in np.nan_to_num(pixels.to_numpy(float)):
        grey = (row - row.min()) * (255 / (np.ptp(row) or 1))
        buffer = io.BytesIO()
        Image.fromarray(grey.reshape(shape).astype(np.uint8)).save(buffer, "PNG")
        found.append(f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}")
    return found


def _files(run: Run) -> dict[str, str]:
    given = run.source.overrides
    return {name: given[name] for name in _FILES if isinstance(given.get(name), str)}


def _obstacle(run: Run) -> str | None:
    files = _files(run)
    if run.split is None:
        return "This run was made from predictions, so it has no features to show."
    if set(_FILES) & set(run.source.in_memory):
        return "The data was given as a Python object, so there is no file to show features from."
    if "data" not in files and run.source.task not in OFFLINE_TASKS:
        return "The data comes from a task's code or a download, and the viewer starts neither."
    for path in map(Path, files.values()):
        if not (path.is_file() or path.is_dir()):
            return f"The data cannot be read again, since {path} is no longer there."
    return None


def _read(run: Run) -> Dataset:
    from evalharness.runner.reopening import reread

    # The stored settings say how the file was read, so a task that named it is not needed.
    source: dict = {"overrides": _files(run), "in_memory": []}
    source |= {"task": None, "arguments": {}} if "data" in source["overrides"] else {}
    data_only = run.model_copy(update={"source": run.source.model_copy(update=source)})
    try:
        return reread(data_only)[1].dataset
    except (InputError, OSError) as error:
        # The reader's own message may quote a file that is not this run's data.
        message = "The data cannot be read again, since it no longer matches this run."
        raise InputError(message) from error
