"""Rows about one question, patient or user are not independent, so they count as one group."""

import numpy as np
import pandas as pd

from evalharness.core import Finding
from evalharness.core.finding import EVERY_METRIC, option, vouched
from evalharness.data.keys import cell_hashes
from evalharness.data.repeats import repeated_units
from evalharness.runner.importing.pairing import Answers
from evalharness.scoring.predictions import SLICE


def group_repeats(answers: Answers, allow: list[str]) -> None:
    """Group paired answers by each repeated unit that holds whole the groups so far."""
    frame, models = answers.frame, len(answers.models)
    if "group" not in frame:
        return
    telling = frame[["group", *(name for name in frame if name.startswith(SLICE))]]
    if telling.shape[1] == 1:
        return
    first = telling[frame["model"] == 0].copy()
    for name in repeated_units(_slices(first)):
        units = _units(first, name)
        is_kept_apart = vouched([_overlooked(first, name)], allow)[0].resolution
        if is_kept_apart or _spans(first["group"], units) or not _spans(units, first["group"]):
            continue
        first["group"] = units
        message = (
            f"{name!r} repeats, so in intervals the {len(first):,} items count as "
            f"{first['group'].nunique():,} groups."
        )
        fix = f"--group COLUMN, or {option('--allow', name)} if the rows are independent"
        answers.notes.append(
            Finding(kind="repeats", severity="info", columns=[name], message=message, fix=fix)
        )
    frame["group"] = np.tile(first["group"], models)
    for _, block in frame[list(telling)].groupby(frame["model"]):
        answers.notes += overlooked_units(block)


def overlooked_units(block: pd.DataFrame) -> list[Finding]:
    """For each unit whose rows, among one model's, lie in several groups."""
    groups = block["group" if "group" in block else "item"]
    names = repeated_units(_slices(block))
    return [_overlooked(block, name) for name in names if _spans(block[SLICE + name], groups)]


def _overlooked(block: pd.DataFrame, name: str) -> Finding:
    return Finding(
        kind="repeats",
        severity="warning",
        columns=[name],
        message=f"{name!r} has {block[SLICE + name].nunique():,} values in {len(block):,} rows, "
        "but intervals take rows that share one as independent, and may be too narrow.",
        fix=option("--group", name),
        undermines=[EVERY_METRIC],
        vouch=name,
    )


def _slices(block: pd.DataFrame) -> pd.DataFrame:
    names = {name: name.removeprefix(SLICE) for name in block if name.startswith(SLICE)}
    return block[list(names)].rename(columns=names)


def _units(block: pd.DataFrame, name: str) -> pd.Series:
    column = block[SLICE + name]
    return pd.Series(np.where(column.isna(), block["group"], cell_hashes(column)), block.index)


def _spans(inner: pd.Series, outer: pd.Series) -> bool:
    """Whether some value of `inner` goes with more than one of `outer`."""
    return bool((outer.groupby(inner, observed=True).nunique() > 1).any())
