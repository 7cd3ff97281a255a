"""lm-evaluation-harness: `samples_TASK_TIME.jsonl`, beside the `results_TIME.json` of its run."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.core.commands import ScoreOptions
from evalharness.core.digests import digest_of
from evalharness.runner.importing.harnesses.files import files_with, records_in, values_in
from evalharness.runner.importing.harnesses.naming import Figure
from evalharness.runner.importing.harnesses.sheets import Sheet, harness, slices_of

_TIME = r"\d{4}-\d\d-\d\dT[\d.-]*\d"
_NAME = re.compile(rf"(?:samples_)?(?P<task>.+?)(?:_(?P<time>{_TIME}))?")
_BULKY = ("target", "arguments", "resps", "filtered_resps")
_NO_METRICS = ("doc_id", "doc", "filter", "metrics", "doc_hash", "prompt_hash", "target_hash")
_RATES = ("acc", "acc_norm", "acc_mutual_info", "acc_bytes", "exact_match")
"""Built in, and averaged unless a task says otherwise."""
_NOT_AVERAGED = ("perplexity", "mcc", "f1", "bypass")
"""The other built-in metrics whose items hold a plain number, or may."""


def _samples(path: Path) -> list[Path]:
    if path.is_file() and files_with(path, "", "results", "configs", "n-shot"):
        beside = _samples(path.parent)
        if found := [file for file in beside if _summary_of(file) == path]:
            return found
        raise InputError(f"{path} has no items beside it. Run lm-eval with --log_samples.")
    found = files_with(path, "samples_*.json*", "doc_id", "filtered_resps")
    return sorted(found, key=lambda file: _named(file)[1])  # so the earliest is the baseline


def _named(file: Path) -> tuple[str, str]:
    found = _NAME.fullmatch(file.stem)
    return (found["task"], found["time"] or "") if found else (file.stem, "")


def _summary_of(file: Path) -> Path | None:
    time = _named(file)[1]
    beside = file.parent.glob(f"*_{time}.json" if time else "results.json")
    return next((one for one in sorted(beside) if not one.name.startswith(("samples_", "."))), None)


@harness("lm-eval", _samples)
def read_samples(file: Path, options: ScoreOptions) -> Iterator[Sheet]:
    (task, time), beside = _named(file), _summary_of(file)
    summary = next(values_in(beside)) if beside else {}
    stated = summary.get("results", {}).get(task, {})
    listed_filters = list(dict.fromkeys(key.partition(",")[2] for key in stated if "," in key))
    filters = _by_filter(file, listed_filters)
    rows = next(iter(filters.values()))
    ids = {tuple(row["doc_id"] for row in theirs) for theirs in filters.values()}
    if len(ids) > 1 or not set(listed_filters) <= set(filters):
        raise InputError(f"{file} is cut short: a filter lacks items. Copy it again.")
    figures = []
    for name, theirs in filters.items():
        for metric in dict.fromkeys(key for row in theirs for key in row if key not in _NO_METRICS):
            words = (metric, name) if len(filters) > 1 else (metric,)
            cells, figure_stated = (
                [row.get(metric) for row in theirs],
                stated.get(f"{metric},{name}"),
            )
            figure = _figure(words, cells, _number(figure_stated), task, summary)
            figures += [figure, *_in_groups(figure, f"{metric},{name}", task, summary)]
    docs = [row.get("doc") or {} for row in rows]
    items = {
        "id": [str(row["doc_id"]) for row in rows],
        "content": [digest_of([row["doc_id"], row.get("doc")]) for row in rows],
    }
    # Its own files lie in a folder named after the model. A renamed one may be named after it.
    folder, is_renamed = file.resolve().parent.name, not file.stem.startswith("samples_")
    yield Sheet(
        model=summary.get("model_name") or (file.stem if is_renamed else folder),
        task="samples" if is_renamed else task,
        file=file,
        items=pd.DataFrame(items | slices_of(docs)),
        figures=figures,
        attempt=time or folder,
        planned=stated.get("sample_len") or _size(task, summary),
    )


def _by_filter(file: Path, names: list[str]) -> dict[str, list[dict[str, Any]]]:
    """Early versions name no filter: they give each item once for each, in the summary's order."""
    seen, found = Counter[int](), defaultdict(list)
    for row in records_in(file):
        turn = seen[row["doc_id"]]
        seen[row["doc_id"]] += 1
        name = row.get("filter") or (names[turn] if turn < len(names) else f"filter-{turn + 1}")
        found[name].append({key: value for key, value in row.items() if key not in _BULKY})
    return {name: sorted(rows, key=lambda row: row["doc_id"]) for name, rows in found.items()}


def _figure(
    words: tuple[str, ...], cells: list[Any], stated: float | None, task: str, summary: dict
) -> Figure:
    metric, listing = words[0], summary.get("configs", {}).get(task, {}).get("metric_list") or []
    said = next((one.get("aggregation") for one in listing if one.get("metric") == metric), None)
    if not all(isinstance(cell, int | float | None) for cell in cells):
        return Figure(words)
    if said not in ("mean", "nanmean") and (said or metric in _NOT_AVERAGED):
        return Figure(words)
    values = np.array(cells, float)
    is_rate = metric in _RATES or bool(np.isin(values, (0, 1)).all())
    if not summary and not is_rate:
        return Figure(words, why="only its results file can say whether it is a mean of the items")
    way = summary.get("higher_is_better", {}).get(task, {}).get(metric, metric in _RATES or None)
    figure = Figure(words, values, stated, way, is_rate)
    # A task that is written as a class does not say how it aggregates.
    return figure if said or metric in _RATES or figure.is_as_stated else Figure(words)


def _in_groups(figure: Figure, key: str, task: str, summary: dict) -> Iterator[Figure]:
    """A group's figure is the mean of its items only if it weighs its tasks by their size."""
    results = summary.get("results", {})
    for group in summary.get("group_subtasks", {}):
        members, stated = _members(group, summary), _number(results.get(group, {}).get(key))
        if group == task or task not in members or stated is None:
            continue
        members = [one for one in members if key in results[one]]
        sizes = [_size(one, summary) or math.nan for one in members]
        pooled = np.dot([results[one][key] for one in members], sizes) / sum(sizes)
        part = replace(figure, group=group, stated=None, group_size=len(members))
        why = "it does not weigh its tasks by their size"
        yield part if math.isclose(pooled, stated) else replace(part, values=None, why=why)


def _members(group: str, summary: dict) -> list[str]:
    below = summary["group_subtasks"].get(group)
    return [task for one in below for task in _members(one, summary)] if below else [group]


def _size(task: str, summary: dict) -> int | None:
    return summary.get("n-samples", {}).get(task, {}).get("effective")


def _number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None
