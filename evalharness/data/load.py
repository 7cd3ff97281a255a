"""From a task's data to a Dataset: read it, then give each column its role."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, ReadOptions, listed
from evalharness.core.errors import counted
from evalharness.core.finding import option
from evalharness.core.run import Column
from evalharness.core.task import Task
from evalharness.data.dataset import Dataset
from evalharness.data.identifiers import find_identifiers
from evalharness.data.label_sets import gathered, label_columns_named
from evalharness.data.labels import has_twins
from evalharness.data.readers import (
    TypedTable,
    find_column,
    find_columns,
    read_table,
    table_from_frame,
)
from evalharness.data.readers.column import kind_of
from evalharness.data.readers.names import columns_among
from evalharness.data.readers.table import SAMPLE_WEIGHT, Convention
from evalharness.data.supplied import (
    append_test,
    check_ids_do_not_restart,
    check_labels_agree,
    match_spellings,
    parts_from_column,
)
from evalharness.data.target import choose_target, may_merge_labels, read_target
from evalharness.data.weights import (
    check_classes_count,
    checked_weights,
    weight_column,
    weighted,
    weightless_note,
    with_weights,
)


def read_source(source: Any, options: ReadOptions, like: TypedTable | None = None) -> TypedTable:
    if isinstance(source, TypedTable):
        return source
    if isinstance(source, pd.DataFrame):
        return table_from_frame(source, options, like=like)
    if isinstance(source, str | Path):
        return read_table(Path(source), options, like=like)
    kind = f"{type(source).__module__.partition('.')[0]}.{type(source).__name__}"
    advice = " Give its .collect()." * hasattr(source, "collect")
    raise InputError(
        f"Data must be a path or a table, not {kind.removeprefix('builtins.')}.{advice}"
    )


def load_dataset(task: Task) -> Dataset:
    table = read_source(task.data, task)
    notes = list(table.notes)
    target = choose_target(table, task)
    named = _named_columns(task, list(table.frame), target)
    frame, parts, conventions = _with_supplied_test(table, task, named["split-column"], notes)
    if several := label_columns_named(target, list(frame)):
        frame = gathered(frame, str(target), several, several)
        task = task.with_options(kind=task.kind or "multilabel")
    named["weight"] = weight_column(task, list(frame), target)
    if spelt := _keeping_labels_apart(task, frame, target):
        return load_dataset(spelt)
    is_test = parts == "test" if parts is not None else np.zeros(len(frame), bool)
    if is_test.any():
        frame = match_spellings(frame, is_test, notes)
        if named["id"]:
            check_ids_do_not_restart(frame[named["id"]], is_test)
    problem, labels = read_target(frame[target] if target else None, task, notes)
    if weight := named["weight"]:
        problem = weighted(problem, weight, notes)
    if target and is_test.any() and problem.type.has_one_target:
        # Two codings of the same two classes can pass for a quantity.
        may_be_classes = task.kind is None and frame[target][~is_test].nunique() == 2
        if problem.type.predicts_classes or may_be_classes:
            check_labels_agree(frame[target], is_test)
    if target:
        frame = frame.assign(**{target: labels})

    undescriptive = {target, named["split-column"], named["id"], *table.annotations} - {None}
    task = task.with_options(drop=[*task.drop, *table.annotations]) if table.annotations else task
    identifiers = find_identifiers(frame.drop(columns=list(undescriptive)), is_test)
    columns = _assign_roles(frame, task, target, named, identifiers)
    if found := [c.name for c in columns if c.role == "identifier" and c.name != named["id"]]:
        notes.append(_identifier_note(frame, found))

    kept = frame[target].notna().to_numpy() if target else np.ones(len(frame), bool)
    if not kept.all():
        notes.append(_missing_target_note(frame.index[~kept], str(target)))
        frame = frame[kept]
    if weight:
        counts = checked_weights(frame[weight]) > 0
        notes += [] if counts.all() else [weightless_note(frame.index[~counts])]
        if problem.type.predicts_classes:
            check_classes_count(frame[str(target)], counts, weight)
        frame, kept = frame[counts], kept.copy()
        kept[kept] = counts
    _check_complete(frame, named)
    is_path = isinstance(task.data, str | Path)
    return Dataset(
        name=task.name or (Path(task.data).name if is_path else "table"),
        frame=frame,
        problem=problem,
        columns=columns,
        target=target,
        id=named["id"],
        group=named["group"],
        time=named["time"],
        parts=None if parts is None else parts[kept],
        unkeyed=frozenset({*map(str, undescriptive), *identifiers}),
        set_aside=int((~kept).sum()),
        image_shape=task.image_shape or table.image_shape,
        notes=notes,
        conventions=conventions,
        allowed=frozenset(columns_among(task.allow, list(frame))),
    )


def _keeping_labels_apart(task: Task, frame: pd.DataFrame, target: str | None) -> Task | None:
    """The task with its target and slices read as text, where numbers would merge 1.1 and 1.10."""
    slices = dict.fromkeys(columns_among(task.by, list(frame)), "classification")
    names = [
        name
        for name, kind in (slices | {target: task.kind}).items()
        if name and may_merge_labels(frame[name], kind)
    ]
    if not names:
        return None
    spelt = task.with_options(categorical=[*task.categorical, *names])
    labels = _with_supplied_test(read_source(task.data, spelt), spelt, None, [])[0]
    twinned = [name for name in names if has_twins(map(str, labels[name].dropna().unique()))]
    return task.with_options(categorical=[*task.categorical, *twinned]) if twinned else None


def _named_columns(task: Task, names: list[str], target: str | None) -> dict[str, str | None]:
    rule = task.split
    given = {"id": task.id, "group": rule.group, "time": rule.time}
    given["split-column"] = rule.split_column
    named = {key: name and find_column(name, names) for key, name in given.items()}
    for flag, name in named.items():
        if name and name == target:
            raise InputError(f"{name!r} is the target, so it cannot also be --{flag}.")
    return named


def _with_supplied_test(
    table: TypedTable, task: Task, split_column: str | None, notes: list[Finding]
) -> tuple[pd.DataFrame, np.ndarray | None, dict[str, Convention]]:
    if task.test_data is None:
        parts = parts_from_column(table.frame[split_column]) if split_column else None
        return table.frame, parts, table.conventions
    if split_column:
        raise InputError("Give the test set with --test-data or with --split-column, not both.")
    test = read_source(task.test_data, task, like=table)
    notes += [note for note in test.notes if note not in notes]
    if SAMPLE_WEIGHT in table.annotations + test.annotations:  # an ARFF row's weight is else 1
        table, test = (replace(one, frame=with_weights(one.frame)) for one in (table, test))
    frame = append_test(table.frame, test.frame)
    frame.index = table.frame.index.append(test.frame.index)
    parts = np.repeat(["train", "test"], [len(table.frame), len(test.frame)])
    strayed = {name for name, way in test.conventions.items() if way.has_strays}
    conventions = {
        name: replace(way, has_strays=way.has_strays or name in strayed)
        for name, way in table.conventions.items()
    }
    return frame, parts, conventions


def _assign_roles(
    frame: pd.DataFrame,
    task: Task,
    target: str | None,
    named: dict[str, str | None],
    identifiers: list[str],
) -> list[Column]:
    names = list(frame)
    dropped, allowed = find_columns(task.drop, names), columns_among(task.allow, names)
    if target in dropped:
        raise InputError(f"{target!r} is the target, so it cannot be dropped.")
    roles: dict[str | None, Any] = {
        name: "identifier" for name in identifiers if name not in allowed
    }
    roles |= dict.fromkeys(dropped, "dropped")
    roles |= {named["id"]: "identifier", named["group"]: "group"}
    roles |= {named["weight"]: "weight", named["split-column"]: "split", target: "target"}
    if all(name in roles for name in names):
        raise InputError(f"No feature is left among {listed(names)}. Check --target and --drop.")
    roles, missing = dict.fromkeys(names, "feature") | roles, frame.isna().sum()
    return [
        Column(name=name, type=kind_of(cells), role=roles[name], missing=missing[name])
        for name, cells in frame.items()
    ]


def _check_complete(frame: pd.DataFrame, named: dict[str, str | None]) -> None:
    for flag in ("id", "time"):
        name = named[flag]
        if name and frame[name].isna().any():
            rows = listed(frame.index[frame[name].isna()], 5)
            raise InputError(f"--{flag} {name!r} is empty in rows {rows}. Fill or remove them.")
    if (time := named["time"]) and frame[time].dtype.kind not in "fM":
        raise InputError(
            f"--time needs dates or numbers, but {time!r} holds {listed(frame[time].unique(), 3)}."
        )


def _identifier_note(frame: pd.DataFrame, names: list[str]) -> Finding:
    distinct = min(frame[name].nunique() for name in names)
    return Finding(
        kind="identifier",
        severity="info",
        columns=names,
        message=f"Left out of the features as row numbers or ids: {listed(names)} "
        f"({distinct:,} distinct values in {len(frame):,} rows).",
        evidence={"distinct": distinct},
        fix=option("--allow", names[0]),
    )


def _missing_target_note(rows: pd.Index, target: str) -> Finding:
    return Finding(
        kind="missing_target",
        severity="warning",
        columns=[target],
        rows=rows[:10].tolist(),
        message=f"Set aside for having no {target!r}: {counted(len(rows), 'row')}.",
        evidence={"rows": len(rows)},
    )
