"""HELM: a run's folder, with `per_instance_stats.json`, `run_spec.json` and `stats.json`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import InputError, unknown
from evalharness.core.commands import ScoreOptions
from evalharness.runner.importing.harnesses.files import files_with, records_in, values_in
from evalharness.runner.importing.harnesses.naming import Figure
from evalharness.runner.importing.harnesses.sheets import Sheet, harness

_ITEMS, _SPEC, _SUMMARY = "per_instance_stats.json", "run_spec.json", "stats.json"
_BOOKKEEPING = re.compile(
    r"(?:num|finish_reason|training|inference)_.*|batch_size|prompt_truncated|logprob|max_prob"
)
_RATES = re.compile(
    r"final_number_exact_match|math_equiv(?:_chain_of_thought)?|chain_of_thought_correctness"
    r"|(?:ifeval_strict|omni_math|bbq)_accuracy|wildbench_score_rescaled|safety_score"
    r"|exact_match_indicator|f1_set_match|f1_score|rouge_2|bleu_4"
)
"""Where a scenario has one of these, HELM's leaderboards mostly lead with it. Higher is better."""
_LESSER_RATES = re.compile(r"(?:quasi_)?(?:prefix_)?exact_match(?:@\d+)?|rouge_[1l]|bleu_1")
Stat = dict[str, Any]


def _runs(path: Path) -> list[Path]:
    if path.name in (_SPEC, _SUMMARY) and (path.parent / _ITEMS).is_file():
        path = path.parent / _ITEMS
    return files_with(path, _ITEMS, "instance_id", "stats", "sum_squared")


@harness("HELM", _runs)
def read_run(file: Path, options: ScoreOptions) -> Iterator[Sheet]:
    """A sheet for each sub-split. Perturbed instances are left out, as in its own tables."""
    spec = next(values_in(file.parent / _SPEC)) if (file.parent / _SPEC).is_file() else {}
    summary = list(records_in(file.parent / _SUMMARY)) if (file.parent / _SUMMARY).is_file() else []
    parts: dict[tuple, dict[tuple, dict[str, list[Stat]]]] = defaultdict(dict)
    for entry in records_in(file):
        trial = entry["instance_id"], entry.get("train_trial_index", 0)
        for stat in entry["stats"]:
            if not (entry.get("perturbation") or stat["name"].get("perturbation")):
                row = parts[_part(stat)].setdefault(trial, defaultdict(list))
                row[stat["name"]["name"]].append(stat)
    splits = list(dict.fromkeys(split for split, _ in parts))
    wanted = options.split or ("test" if "test" in splits else splits[0])
    if wanted not in splits:
        raise unknown("split", wanted, splits)
    folder, adapter = file.resolve().parent, spec.get("adapter_spec", {})
    for part in (one for one in parts if one[0] == wanted):
        rows, stated = parts[part], [stat for stat in summary if _part(stat) == part]
        ids = [instance for instance, _ in rows]
        _check_count(file, len(set(ids)), stated)
        yield Sheet(
            model=adapter.get("model") or folder.name,
            task=":".join(filter(None, [_scenario(spec), part[1]])),
            file=file,
            items=pd.DataFrame({"id": ids, "content": ids}),
            figures=_figures(list(rows.values()), stated, adapter.get("method", "")),
            attempt=folder.parent.name,
        )


def _part(stat: Stat) -> tuple[str, str | None]:
    return stat["name"].get("split") or "test", stat["name"].get("sub_split")


def _scenario(spec: dict[str, Any]) -> str:
    """Its instances' ids mean the same wherever the scenario and its arguments are the same."""
    arguments = sorted(spec.get("scenario_spec", {}).get("args", {}).items())
    words = [spec.get("name", "helm").partition(":")[0], *(str(value) for _, value in arguments)]
    return ":".join(words)


def _check_count(file: Path, found: int, stated: list[Stat]) -> None:
    """An instance that got no statistic at all has no entry, and would leave the denominator."""
    for stat in stated:
        is_count = stat["name"]["name"] == "num_instances" and not stat["name"].get("perturbation")
        if is_count and stat["mean"] != found:
            raise InputError(
                f"{file} has {found:,} instances, but {_SUMMARY} counts {stat['mean']:,.0f}. One "
                "of them was changed or cut short, or they are of different runs."
            )


def _figures(rows: list[dict[str, list[Stat]]], stated: list[Stat], method: str) -> list[Figure]:
    means = {
        one["name"]["name"]: one.get("mean")
        for one in stated
        if not one["name"].get("perturbation")
    }
    figures = []
    for name in dict.fromkeys([*(name for row in rows for name in row), *means]):
        stats = [row.get(name, []) for row in rows]
        if _BOOKKEEPING.fullmatch(name) or not (any(stats) or means[name] is not None):
            continue
        counts = {sum(one["count"] for one in own) for own in stats} - {0}
        if len(counts) != 1:  # it has no value for an instance, or weighs some more than others
            figures += [Figure((name,))] * (bool(counts) or means.get(name) is not None)
            continue
        count, is_rate = counts.pop(), bool(_RATES.fullmatch(name) or _LESSER_RATES.fullmatch(name))
        sums = [
            sum(one["sum"] for one in own) if any(one["count"] for one in own) else np.nan
            for own in stats
        ]
        figures.append(
            Figure((name,), np.array(sums) / count, means.get(name), is_rate or None, is_rate)
        )
    for kind in ("robustness", "fairness"):
        if any((one["name"].get("perturbation") or {}).get("name") == kind for one in stated):
            figures.append(Figure((kind,), why="it is a worst case over perturbed instances"))
    usual = "exact_match" if method.startswith("multiple_choice") else "quasi_exact_match"
    return sorted(figures, key=lambda one: (not _RATES.fullmatch(one.name), one.name != usual))
