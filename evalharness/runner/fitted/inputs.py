"""What to hand a model fitted elsewhere: its own columns, in its own order and spelling.

Our reader trims spaces, merges cases and parses dates. An encoder that was fitted on what
`pandas.read_csv` gave would take those cells for unseen categories, and be silently wrong.
"""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import InputError, listed
from evalharness.data.keys import plain_names
from evalharness.data.labels import as_labels
from evalharness.learners.preparation import Prepare
from evalharness.runner.experiment import Experiment
from evalharness.runner.fitted import boosters


class InputForms:
    def __init__(self, experiment: Experiment) -> None:
        self.task, self.dataset = experiment.task, experiment.dataset
        self.typed = self.dataset.frame.reset_index(drop=True)

    @cached_property
    def original(self) -> pd.DataFrame | None:
        """The same rows and columns as pandas reads them, if it finds the same table."""
        dataset, sources = self.dataset, [self.task.data, self.task.test_data]
        for layout in ({}, {"header": None}, {"sep": None, "engine": "python"}):
            with suppress(ValueError, TypeError, OSError), warnings.catch_warnings(action="ignore"):
                frames = [_as_pandas_reads(one, layout) for one in sources if one is not None]
                whole = pd.concat(frames, ignore_index=True)
                if whole.shape == (len(dataset) + dataset.set_aside, self.typed.shape[1]):
                    later = dataset.parts == "test" if len(frames) > 1 else 0
                    rows = whole.take(dataset.frame.index + later * len(frames[0]))
                    if self._agrees(rows := rows.reset_index(drop=True)):
                        return rows
        return None

    def columns(self, model: Any) -> dict[Any, str]:
        """The model's name for each column that it takes, in its order, and the table's."""
        wanted = _first_attribute(model, "feature_names_in_")
        if wanted is None:
            return {name: name for name in self._by_position(model)}
        names = {name: name for name in self.typed}
        if self.original is not None:
            names |= dict(zip(self.original, self.typed, strict=True))
        loosely = {
            name: self.dataset.plain.get(plain) for plain, name in plain_names(wanted).items()
        }
        found = {name: names.get(name) or loosely[name] for name in wanted}
        if absent := [name for name, column in found.items() if column is None]:
            raise InputError(f"it needs columns that the table lacks: {listed(absent)}")
        if self.dataset.target in found.values():
            raise InputError(f"it takes the target {self.dataset.target!r} as an input")
        return {name: str(column) for name, column in found.items()}

    def forms(self, model: Any) -> Iterator[Any]:
        """Every row in each form that the model may take, the likeliest first."""
        columns = self.columns(model)
        typed = self.typed[list(columns.values())].set_axis(list(columns), axis=1)
        if is_ours(model):
            encoders = getattr(model[0], "encoders_", [])
            for name in (one.name for one in encoders if hasattr(one, "levels")):
                if typed[name].dtype.kind == "f":
                    typed[name] = as_labels(typed[name])
            yield typed
            return
        lists: list[Any] = [
            c for one in parts(model) for c in (*_levels(one), *boosters.stored_levels(one))
        ]
        known = {str(level) for levels in lists for level in levels}
        plain = pd.DataFrame({name: self._spelt(own, known) for name, own in columns.items()})
        if (coded := boosters.with_their_codes(list(parts(model)), plain)) is not None:
            # No other form will do: a booster takes a column of numbers for the codes themselves.
            yield coded
            return
        if not has_names(model) and _first_attribute(model, "n_features_in_") is not None:
            yield plain.to_numpy()
        yield plain
        yield typed
        if len(columns) == 1:
            yield plain.iloc[:, 0]

    def unrecognised(self, model: Any) -> list[str]:
        """The columns in which no value is one that the model's encoder has learnt."""
        table = next(self.forms(model))
        return [
            name
            for one in parts(model)
            for name, levels in zip(
                getattr(one, "feature_names_in_", ()), _levels(one), strict=False
            )
            if name in getattr(table, "columns", ()) and levels.dtype == object
            if len(values := table[name].dropna()) and not values.isin(levels).any()
        ]

    def _spelt(self, name: str, known: set[str]) -> pd.Series:
        """The column as pandas reads it, unless ours suits the model's encoders better."""
        ours = self.typed[name]
        if ours.dtype == "category":
            text = ours.astype("str")
            is_truth = text.isin(["true", "false"]).all() and "true" not in known
            ours = text == "true" if is_truth else text
        elif ours.dtype.kind == "f" and (ours % 1 == 0).all() and ours.abs().max() < 2**53:
            ours = ours.astype(np.int64)
        if self.original is None:
            return ours
        theirs = self.original.iloc[:, self.typed.columns.get_loc(name)]
        if theirs.dtype.kind in "fiub":
            return theirs
        # Distinct levels are counted, and never related to a target.
        recognised = [len(known.intersection(one.dropna().astype("str"))) for one in (ours, theirs)]
        if ours.dtype.kind in "fi":
            return theirs if recognised[1] and recognised[1] >= recognised[0] else ours
        if recognised[0] == recognised[1] and known and not known & set(theirs[ours.isna()]):
            return theirs.mask(ours.isna())
        return ours if recognised[0] > recognised[1] else theirs

    def _by_position(self, model: Any) -> list[str]:
        if is_ours(model):
            return self.dataset.features
        roles = {column.name: column.role for column in self.dataset.columns}
        count = _first_attribute(model, "n_features_in_")
        for extra in ((), ("group",), ("identifier",), ("group", "identifier", "dropped")):
            names = [name for name in self.typed if roles[name] in ("feature", *extra)]
            if count in (None, len(names)):
                return names
        raise InputError(
            f"it takes {count} unnamed columns, and the table has {len(self.dataset.features)} "
            "features. Fit it on a DataFrame, or --drop the columns that it does not take"
        )

    def _agrees(self, rows: pd.DataFrame) -> bool:
        pairs = zip(rows.items(), self.typed.items(), strict=True)
        return all(
            np.isclose(theirs.to_numpy(float, na_value=np.nan), ours, atol=0)[ours.notna()].all()
            for (_, theirs), (_, ours) in pairs
            if theirs.dtype.kind in "fiu" and ours.dtype.kind == "f"
        )


def is_ours(model: Any) -> bool:
    """Whether this is a pipeline that a run saved, which takes the table as we type it."""
    steps = dict(getattr(model, "steps", []))
    return list(steps) == ["prepare", "model"] and (
        isinstance(steps["prepare"], Prepare) or steps["prepare"] == "passthrough"
    )


def with_other_codes(table: Any) -> pd.DataFrame | None:
    """The same cells with each list of categories reversed, where that list is the reader's."""
    if not isinstance(table, pd.DataFrame) or table.attrs.get(boosters.CODED):
        return None
    other = table.copy(deep=False)
    for name, column in table.select_dtypes("category").items():
        other[name] = column.cat.reorder_categories(column.cat.categories[::-1])
    return other if (table.dtypes == "category").any() else None


def has_names(model: Any) -> bool:
    return is_ours(model) or _first_attribute(model, "feature_names_in_") is not None


def parts(model: Any) -> Iterator[Any]:
    """The model and the fitted estimators within it."""
    yield model
    for name in ("steps", "transformers_", "transformer_list"):
        for entry in getattr(model, name, ()):
            yield from parts(entry[1])
    for name in ("best_estimator_", "regressor_", "estimator_"):
        if hasattr(model, name):
            yield from parts(getattr(model, name))
    for member in getattr(model, "named_estimators_", {}).values():
        yield from parts(member)
    for calibrated in getattr(model, "calibrated_classifiers_", ())[:1]:
        yield from parts(calibrated.estimator)


def _levels(encoder: Any) -> list[np.ndarray]:
    return list(getattr(encoder, "categories_", []))


def _first_attribute(model: Any, name: str) -> Any:
    """A pipeline has its first step's, which may be a step that does nothing."""
    steps = [step for _, step in getattr(model, "steps", []) if step not in (None, "passthrough")]
    return getattr(steps[0] if steps else model, name, None)


def _as_pandas_reads(source: Any, layout: dict[str, Any]) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        levels = [name for name in source.index.names if name is not None and name not in source]
        return source.reset_index(levels)[[*source, *levels]] if levels else source
    suffixes = {suffix.lower() for suffix in Path(source).suffixes}
    if suffixes & {".parquet", ".pq"}:
        return _as_pandas_reads(pd.read_parquet(source), layout)
    if suffixes & {".xlsx", ".xls", ".ods"}:
        return pd.read_excel(source, engine="calamine")
    if suffixes & {".arff", ".json", ".jsonl", ".feather"}:
        raise ValueError("not delimited text")
    return pd.read_csv(source, **{"sep": "\t" if ".tsv" in suffixes else ","} | layout)
