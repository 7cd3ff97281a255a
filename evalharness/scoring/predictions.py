"""The one table that every source of predictions ends in: a row for each model and item."""

import hashlib
import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from evalharness.core import Problem
from evalharness.scoring.outcomes import OUTSIDE, UNSCORED, Outcomes

FILE = "predictions.parquet"
SLICE = "by:"
"""The prefix of the columns that are kept for slicing."""
SPENT = "spent:"
"""That of the `dollars`, `seconds` and `megabytes` that `scoring.resources` scores."""
OWN_GROUP = "own_group"
"""The user's groups, where copies have joined some of them in `group`."""
NAMED = ("score:", "least:", "most:", "among:", "slack:", "epochs:")
"""Those of the columns that `scoring.named` describes."""
LABELLED = ("human:", "filled:")
"""Those that `scoring.corrected` describes. They are added on reading, from the run's labels."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """Columns, in blocks by model and split, each block in order of `item`:

    `model`, `split`; `item`, a uint64 that pairs models; `row`, in the data file, from 0;
    `id`, if the data has one; `target` and `prediction`, labels or numbers, empty when unscored;
    `score`, for graded and scored items, or a silhouette; `status`, which is `ok` or what went
    wrong; `group`, a uint64; `time` and `weight`, if the items have them;
    `p_<class>` probabilities or `d_<class>` decision values; and `by:<column>` slices.
    A `Kind` may keep others in place of `target` and `prediction`.
    """

    frame: pd.DataFrame
    problem: Problem

    @classmethod
    def of(cls, model: str, split: str, items: pd.DataFrame, problem: Problem) -> Self:
        """One block, from a frame with the other columns. `status` follows from what is empty."""
        frame = items.sort_values("item", kind="stable", ignore_index=True)
        if "status" not in frame:
            unscored = frame[problem.type.answer].isna().to_numpy(np.int8)
            frame["status"] = pd.Categorical.from_codes(unscored, ["ok", "unscored"])
        for name, value in (("split", split), ("model", model)):
            frame.insert(0, name, pd.Categorical.from_codes(np.zeros(len(frame), np.int8), [value]))
        return cls(frame, problem)

    @classmethod
    def join(cls, parts: Iterable[Self], problem: Problem) -> Self:
        frames = [part.frame.copy(deep=False) for part in parts]
        # pandas would turn categories that differ between blocks into slow objects.
        labelled = {name for frame in frames for name in frame.select_dtypes("category")}
        for name in labelled if len(frames) > 1 else ():
            columns = [(frame, frame[name].astype("category")) for frame in frames if name in frame]
            levels = list(dict.fromkeys(v for _, c in columns for v in c.cat.categories))
            for frame, column in columns:
                frame[name] = column.cat.set_categories(levels)
        return cls(pd.concat(frames, ignore_index=True), problem)

    @classmethod
    def read(
        cls, path: Path, problem: Problem, models: Iterable[str] = (), split: str | None = None
    ) -> Self:
        """All of a file, or only the blocks asked for."""
        filters: list[tuple] = [("model", "in", names)] if (names := list(models)) else []
        filters += [("split", "=", split)] if split else []
        frame = pq.read_table(path, filters=filters or None).to_pandas()
        return cls(problem.type.upgraded(frame), problem)

    def to_parquet(self) -> bytes:
        buffer = io.BytesIO()
        table = pa.Table.from_pandas(self.frame, preserve_index=False)
        pq.write_table(table, buffer, row_group_size=1 << 16, use_dictionary=self._labelled)
        return buffer.getvalue()

    @cached_property
    def blocks(self) -> dict[tuple[str, str], np.ndarray]:
        return self.frame.groupby(["model", "split"], observed=True, sort=False).indices

    def block(self, model: str, split: str) -> pd.DataFrame:
        rows = self.blocks[model, split]
        is_one_stretch = rows[-1] - rows[0] == len(rows) - 1  # which need not be copied
        chosen = slice(rows[0], rows[-1] + 1) if is_one_stretch else rows
        return self.frame.iloc[chosen].reset_index(drop=True)

    def outcomes(self, model: str, split: str) -> Outcomes:
        block, problem = self.block(model, split), self.problem
        groups = _shared_groups(block["group"]) if "group" in block else None
        prefixes = NAMED * bool(problem.scores) + LABELLED
        named = (name for name in block if name.startswith(prefixes))
        scores = {name: block[name].to_numpy() for name in named if block[name].notna().any()}
        weights = block["weight"].to_numpy(float) if problem.weight else None
        moments = pd.factorize(block["time"], sort=True)[0] if "time" in block else None
        spent = (name for name in block if name.startswith(SPENT))
        amounts: dict[str, Any] = {n.removeprefix(SPENT): block[n].to_numpy(float) for n in spent}
        found = replace(problem.type.outcomes(problem, block), **amounts).beside(
            other_columns(block)
        )
        return replace(found, groups=groups, moments=moments, scores=scores, weights=weights)

    def digest(self, models: Iterable[str], split: str) -> str:
        """Of these models' answers, item by item."""
        found = hashlib.sha256()
        for model in sorted(models):
            if (model, split) in self.blocks:
                outcomes = self.outcomes(model, split)
                items = self.frame["item"].to_numpy()[self.blocks[model, split]]
                found.update(model.encode() + items.astype("<u8").tobytes())
                others = [
                    values
                    for name, values in sorted(outcomes.scores.items())
                    if name.startswith("score:")
                    and not np.array_equal(values, outcomes.prediction, equal_nan=True)
                ]
                others += [] if outcomes.weights is None else [outcomes.weights]
                for values in (outcomes.target, outcomes.prediction, outcomes.ranking, *others):
                    if values is not None and values.dtype == object:
                        found.update(pd.util.hash_array(values).astype("<u8").tobytes())
                    elif values is not None:
                        found.update(np.nan_to_num(values.astype("<f8"), nan=-np.inf).tobytes())
        return found.hexdigest()

    @property
    def slices(self) -> list[str]:
        return [name.removeprefix(SLICE) for name in self.frame if name.startswith(SLICE)]

    @property
    def _labelled(self) -> list[str]:
        return list(self.frame.select_dtypes("category"))


def _shared_groups(keys: pd.Series) -> np.ndarray | None:
    """Codes, or None if each item is alone, as it is where the groups rise with the items."""
    if (keys.to_numpy()[1:] > keys.to_numpy()[:-1]).all():
        return None
    codes, distinct = pd.factorize(keys)
    return None if len(distinct) == len(codes) else codes


def other_columns(items: pd.DataFrame) -> pd.DataFrame:
    """Those that a user's scorer may ask for."""
    others = ("id", "group", OWN_GROUP)
    return items[[name for name in items if name.startswith(SLICE) or name in others]]


def label_columns(
    problem: Problem,
    prediction: np.ndarray,
    probabilities: np.ndarray | None,
    decisions: np.ndarray | None,
) -> dict[str, object]:
    """Class codes and their scores, as `Outcomes` holds them, as columns of the table."""
    labels = [*problem.classes, "(another label)"]
    codes = np.where(prediction == OUTSIDE, len(problem.classes), prediction)
    columns: dict[str, object] = {"prediction": pd.Categorical.from_codes(codes, labels)}
    prefix, matrix = ("d_", decisions) if probabilities is None else ("p_", probabilities)
    if matrix is not None:
        columns |= {prefix + name: matrix[:, code] for code, name in enumerate(problem.classes)}
    return columns


def label_outcomes(problem: Problem, block: pd.DataFrame) -> Outcomes:
    """The reverse of `label_columns`."""
    target, answer = (class_codes(block[name], problem) for name in ("target", "prediction"))
    probabilities, decisions = (class_matrix(block, prefix, problem) for prefix in ("p_", "d_"))
    return Outcomes(problem, target, answer, probabilities, decisions)


def class_codes(labels: pd.Series, problem: Problem) -> np.ndarray:
    cells, codes = pd.Categorical(labels), {name: n for n, name in enumerate(problem.classes)}
    found = [codes.get(name, OUTSIDE) for name in cells.categories.tolist()]
    return np.array([*found, UNSCORED])[cells.codes]


def class_matrix(block: pd.DataFrame, prefix: str, problem: Problem) -> np.ndarray | None:
    names = [prefix + name for name in problem.classes]
    if not all(name in block for name in names) or block[names[0]].isna().all():
        return None
    return np.ascontiguousarray(block[names].to_numpy(float))
