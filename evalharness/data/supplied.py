"""A test set that the user supplies, as a second file or as a column."""

import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, listed
from evalharness.data.identifiers import counts_up
from evalharness.data.keys import plain_names
from evalharness.data.labels import as_labels, label_of, respellings

PART_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "holdout"), "test"),
}


def parts_from_column(column: pd.Series) -> np.ndarray:
    words = as_labels(column).astype("str").fillna("an empty cell")
    parts = words.str.casefold().map(PART_NAMES)
    if parts.isna().any():
        raise InputError(
            f"The split column {column.name!r} must say train, validation or test in every row, "
            f"but holds {listed(words[parts.isna()].unique())}."
        )
    for needed in ("train", "test"):
        if not (parts == needed).any():
            raise InputError(f"The split column {column.name!r} marks no row as {needed}.")
    return parts.to_numpy(str)


def align(other: pd.DataFrame, frame: pd.DataFrame, needed: list[str], what: str) -> pd.DataFrame:
    """Another table's columns under this table's names."""
    theirs = plain_names(other)
    ours = {name: plain for plain, name in plain_names(frame).items()}
    if absent := [name for name in needed if ours[name] not in theirs]:
        raise InputError(
            f"{what} lacks the columns {listed(absent)}. It has {listed(other.columns)}."
        )
    return other.rename(columns={theirs[p]: name for name, p in ours.items() if p in theirs})


def append_test(frame: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """One table, training rows first."""
    test = align(test, frame, list(frame), "The test data")
    columns = {}
    for name in frame:
        pair = [frame[name], test[name]]
        if frame[name].dtype.kind in "fM" and test[name].isna().all():
            pair[1] = pd.Series(np.nan, test.index).astype(frame[name].dtype)
        elif frame[name].dtype.kind not in "fM" or frame[name].isna().all():
            pair = [as_labels(part).astype("str") for part in pair]
        elif frame[name].dtype != test[name].dtype:
            raise InputError(
                f"Column {name!r} holds another kind of value in the test data "
                f"({listed(test[name].dropna().unique(), 3)}) than in the training data "
                f"({listed(frame[name].dropna().unique(), 3)})."
            )
        joined = pd.concat(pair, ignore_index=True)
        is_category = joined.dtype == "str" and frame[name].dtype != "str"
        columns[name] = joined.astype("category") if is_category else joined
    return pd.DataFrame(columns)


def match_spellings(frame: pd.DataFrame, is_test: np.ndarray, notes: list[Finding]) -> pd.DataFrame:
    """Spell the test rows' labels as the training rows do, lest every prediction be wrong."""
    frame = frame.copy(deep=False)
    for name in frame.select_dtypes("category"):
        known = set(frame[name][~is_test].dropna().unique())
        found = set(frame[name][is_test].dropna().unique())
        if changes := respellings(found, known):
            rows = int(frame[name].isin(list(changes)).sum())
            frame[name] = frame[name].astype("str").replace(changes).astype("category")
            pairs = listed((f"{old!r} as {new!r}" for old, new in sorted(changes.items())), 4)
            notes.append(
                Finding(
                    kind="label_mismatch",
                    severity="warning",
                    columns=[name],
                    message=f"{rows:,} test rows spell {name!r} differently; read {pairs}.",
                    evidence={"rows": rows},
                )
            )
    return frame


def check_labels_agree(target: pd.Series, is_test: np.ndarray) -> None:
    """Refuse test labels in another coding, such as -1 and 1 for 0 and 1."""
    known, found = (set(map(label_of, target[on].dropna().unique())) for on in (~is_test, is_test))
    recoded = len(known) == len(found) == 2 and known != found
    if recoded or (found and not found & known):
        raise InputError(
            f"The test labels ({listed(sorted(found))}) share "
            f"{'only one' if found & known else 'none'} with the training labels "
            f"({listed(sorted(known))}). Spell them the same way in both."
        )


def check_ids_do_not_restart(ids: pd.Series, is_test: np.ndarray) -> None:
    """Row numbers that each file counts afresh would pass for the same cases."""
    sides = [ids[~is_test], ids[is_test]]
    if ids.dtype.kind == "f" and all(counts_up(side) for side in sides):
        raise InputError(
            f"--id {ids.name!r} numbers the training rows and the test rows each from the start, "
            "so it does not name a case. Leave out --id, and rows are known by their cells."
        )
