"""The categories that LightGBM and XGBoost models were fitted on.

Their trees split on a category's position in a list. Any other list gives other positions, and
so predictions that are wrong without an error.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from evalharness.core import InputError, listed
from evalharness.data.labels import label_of, same_meaning
from evalharness.learners.models import is_from

Levels = dict[str, list[Any]]
CODED = "coded"
"""In a table's `attrs`: its categories are the model's own."""


def with_their_codes(parts: list[Any], table: pd.DataFrame) -> pd.DataFrame | None:
    """The table with the categories that the boosters among a model's parts expect, if any."""
    _require_codes(parts, table)
    # An earlier step may recode a column, so it must lose none of its values.
    is_piped = any(len(getattr(part, "steps", ())) > 1 for part in parts)
    columns = {}
    for booster in filter(stored_levels, parts):
        own = _table_names(booster, table)
        worded = {name for name in own if table[own[name]].dtype.kind not in "fiub"}
        for name, levels in _levels_by_column(booster, worded).items():
            if name not in own:
                continue
            cells = table[own[name]]
            if cells.isna().all() or _coded(cells, levels, keep_others=False).notna().any():
                columns[own[name]] = _coded(cells, levels, keep_others=is_piped)
            elif not is_piped:
                raise InputError(f"it knows no value in {name!r}, only {listed(levels, 5)}")
    if not columns:
        return None
    coded = pd.DataFrame(dict(table.items()) | columns)
    coded.attrs[CODED] = True
    return coded


def _require_codes(parts: list[Any], table: pd.DataFrame) -> None:
    """They may be the booster's own, or those of an encoder before it."""
    encoders = [part for part in parts if hasattr(part, "categories_")]
    encoded = {name for one in encoders for name in getattr(one, "feature_names_in_", table)}
    for part in filter(_xgboost_categorical, parts):
        known, own = _xgboost_levels(part), _table_names(part, table)
        lost = [name for name in _xgboost_categorical(part) if name not in known]
        if encoders:
            lost = [name for name in lost if name in own and own[name] not in encoded]
        if lost:
            raise InputError(
                f"it reads the categories of {listed(lost)} by codes that it does not store. Fit "
                "it with XGBoost 3.1 or later on ASCII categories, put an OrdinalEncoder before "
                "it in a Pipeline, or give its predictions to `score`"
            )


def _table_names(booster: Any, table: pd.DataFrame) -> dict[str, Any]:
    """A ColumnTransformer adds a prefix to a name, and LightGBM replaces its spaces."""
    names = {str(name).replace(" ", "_"): name for name in table}
    found = {
        name: next((names[key] for key in (bare, bare.partition("__")[2]) if key in names), None)
        for name in _names_of(booster)
        for bare in [name.replace(" ", "_")]
    }
    return {name: column for name, column in found.items() if column is not None}


def stored_levels(booster: Any) -> list[list[Any]]:
    """The list for each categorical column, in order; none for any other kind of model."""
    if is_from(booster, "lightgbm"):
        return list(getattr(booster, "booster_", booster).pandas_categorical or [])
    return list(_xgboost_levels(booster).values())


def _levels_by_column(booster: Any, worded: set[str]) -> Levels:
    """`worded` are the booster's columns that hold words in the table."""
    if not is_from(booster, "lightgbm"):
        return _xgboost_levels(booster)
    if not (lists := stored_levels(booster)):
        return {}
    # LightGBM keeps the lists without names, and does not declare ordered categories.
    inner = getattr(booster, "booster_", booster)
    names, params = inner.feature_name(), inner.params
    declared = params.get("categorical_column", params.get("categorical_feature", []))
    marked = {names[place] if isinstance(place, int) else place for place in declared}
    for chosen in (marked | worded, marked, worded):
        if len(chosen) == len(lists):
            return dict(zip(sorted(chosen, key=names.index), lists, strict=True))
    raise InputError(
        f"it has {len(lists)} categorical columns, and LightGBM does not record which. Fit it on "
        "unordered categories, or give its predictions to `score`"
    )


def _names_of(booster: Any) -> list[str]:
    if is_from(booster, "lightgbm"):
        return list(getattr(booster, "booster_", booster).feature_name())
    return list(booster.get_booster().feature_names or [])


def _coded(column: pd.Series, levels: list[Any], keep_others: bool) -> pd.Series:
    """The column over these categories. A value that is not among them is missing, or last."""
    places = {label_of(level): place for place, level in enumerate(levels)}
    codes, values = pd.factorize(column)
    labels = list(map(label_of, values))
    changes = same_meaning(labels, places)
    found = [places.get(changes.get(label, label), -1) for label in labels]
    others = [value for value, place in zip(values, found, strict=True) if place < 0] * keep_others
    spare = iter(range(len(levels), len(levels) + len(others)))
    found = [place if place >= 0 else next(spare, -1) for place in found]
    places_by_row = pd.Series([*found, -1]).to_numpy()[codes]
    return pd.Series(pd.Categorical.from_codes(places_by_row, [*levels, *others]), column.index)


def _xgboost_categorical(model: Any) -> list[str]:
    """None if it was fitted on an array, where the codes are the cells themselves."""
    if not (is_from(model, "xgboost") and hasattr(model, "get_booster")):
        return []
    kinds = model.get_booster().feature_types or []
    return [name for name, kind in zip(_names_of(model), kinds, strict=False) if kind == "c"]


def _xgboost_levels(model: Any) -> Levels:
    if not _xgboost_categorical(model) or not hasattr(model.get_booster(), "get_categories"):
        return {}
    stored = model.get_booster().get_categories(export_to_arrow=True)
    return dict(_sound(stored.to_arrow()))


def _sound(lists: list[tuple[str, Any]]) -> Iterator[tuple[str, list[Any]]]:
    """XGBoost cuts its list by characters and not by bytes, which garbles all but ASCII."""
    for name, levels in lists:
        if levels is not None and len(levels):
            is_text = pa.types.is_string(levels.type)
            if not is_text or all(map(bytes.isascii, levels.view(pa.binary()).to_pylist())):
                yield name, levels.to_pylist()
