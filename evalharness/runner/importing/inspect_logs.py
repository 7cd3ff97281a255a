"""Inspect's logs as a source of predictions."""

import json
import re
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from evalharness.core import Finding, InputError, Problem, listed, require_known
from evalharness.core.code import load_module
from evalharness.core.commands import ScoreOptions
from evalharness.data.keys import among, cell_hashes, numbered
from evalharness.data.readers.table import assumed
from evalharness.runner.importing.sources import Imported, refuse_unused, source, uncorrected
from evalharness.scoring.named import APART
from evalharness.scoring.predictions import SLICE

if TYPE_CHECKING:
    from inspect_ai.log import EvalLog

    from evalharness.llm.logs import Logged

_OPENING = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')


def logs_in(path: Path) -> list[Path]:
    """The file itself if it is a log, or the logs in a folder and below it."""
    if not path.is_dir():
        return [path] * _is_log(path)
    inside = (one for one in sorted(path.iterdir()) if not _is_passed_over(one))
    return [log for one in inside for log in logs_in(one)]


@source("inspect", claims=lambda path: bool(logs_in(path)))
def import_logs(paths: list[Path], options: ScoreOptions) -> list[Imported]:
    from evalharness.llm.attempts import latest_attempts
    from evalharness.llm.figure_names import Wanted, missing_note
    from evalharness.llm.figures import export_notes
    from evalharness.llm.logs import read_logs
    from evalharness.llm.metrics import cluster_in, cluster_note

    refuse_unused(options, "Inspect's logs", "split")
    # A task's file, once named, registers its own metrics and reducers with Inspect.
    for spec in options.scorers:
        if isinstance(spec, str | Path) and str(spec).endswith(".py"):
            load_module(Path(spec))
    wanted = Wanted.of(options, options.kind == "graded", {})
    found = [logs_in(path) for path in paths]
    headers, notes = latest_attempts([file for files in found for file in files])
    headers = {file: headers[file] for files in found for file in _in_order(files, headers)}
    models = {file: header.eval.model for file, header in headers.items()}
    require_known("model", options.models, models.values())
    chosen = [file for name in options.models for file in headers if models[file] == name]
    chosen = chosen or list(headers)
    logs = read_logs({file: headers[file] for file in chosen}, wanted, options.id)
    _check_epochs(logs)
    for about in (export_notes(headers[file]) for file in chosen):
        if about.get("labelled"):
            notes.append(uncorrected("people's labels", f"gate run {about['run']}, which has them"))
    labelled = all(log.has_labels for log in logs) and options.higher_is_better is None
    labelled &= options.kind in (None, "classification")
    problem, by_model = _problem(logs, labelled), _by_model(logs)
    if len(by_model) > 1 and paths[0].is_dir() and not (options.baseline or options.models):
        message = f"{next(iter(by_model))} comes first in the folder, so it is the baseline."
        notes.append(assumed(message, "--baseline MODEL"))
    groups = dict.fromkeys(logs, options.group)
    for log in [] if options.group else logs:
        field = cluster_in(headers[log.path])
        if field and SLICE + field in log.items and field not in options.allow:
            groups[log] = field
            notes.append(cluster_note(field))
    unused = ["score"] * labelled
    unused += [f"score:{name}" for name, score in problem.scores.items() if score.missing]
    return [
        Imported(
            name,
            _pooled([_items(log, logs, groups[log]) for log in theirs]).drop(
                columns=unused, errors="ignore"
            ),
            problem.kind,
            theirs[0].identity,
            notes + _notes(theirs) + missing_note(problem),
            data_name=listed(sorted({log.task.rpartition("/")[2] for log in logs}), 3),
            problem=problem,
        )
        for name, theirs in by_model.items()
    ]


def _in_order(files: list[Path], headers: dict[Path, "EvalLog"]) -> list[Path]:
    """As `eval-set` was given them, or else by age. Their names differ only by a random id."""
    manifests = sorted({file.with_name("eval-set.json") for file in files})
    places = {
        task["task_id"]: place
        for manifest in filter(Path.is_file, manifests)
        for place, task in enumerate(json.loads(manifest.read_bytes())["tasks"])
    }
    runs = {file: headers[file].eval for file in files if file in headers}
    keys = {
        file: (places.get(one.task_id, 0), one.created, one.model) for file, one in runs.items()
    }
    return sorted(keys, key=keys.__getitem__)


def _problem(logs: list["Logged"], labelled: bool) -> Problem:
    problem = Problem(kind="score")
    for log in logs:
        problem.take_scores(log.problem)
    for name, score in problem.scores.items():
        if not score.missing and (why := _graded_apart(name, logs)):
            if name == problem.headline:
                raise InputError(
                    f"These logs cannot be compared on {name}: {why}. Grade them alike, score "
                    "them apart, or put another figure first with --score."
                )
            score.missing, score.epochs = why, None
    if labelled:  # its accuracy, and much else, follows from the labels
        scores = {name: one for name, one in problem.scores.items() if name != "accuracy"}
        return Problem(kind="classification", scores=scores)
    return problem


def _graded_apart(name: str, logs: list["Logged"]) -> str | None:
    """Why a difference in this score might not be the models' doing. Tasks may differ in judge."""
    graded = [(log, log.problem.scores[name]) for log in logs if name in log.problem.scores]
    for (log, one), (other_log, other) in combinations(graded, 2):
        if one.opponent != other.opponent:
            return f"they had different opponents, {one.opponent} and {other.opponent}"
        if one.judge and other.judge and one.judge != other.judge and _overlap(log, other_log):
            return f"they had different judges, {one.judge} and {other.judge}"
    return None


def _pooled(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """A score that only some of a model's tasks give is not of the others' items."""
    names = {name for frame in frames for name in frame if name.startswith("score:")}
    filled = [frame.assign(**dict.fromkeys(names - set(frame), APART)) for frame in frames]
    return pd.concat(filled, ignore_index=True)


def _is_passed_over(path: Path) -> bool:
    """Our own runs share Inspect's usual folder, and a merged log holds all its shards."""
    is_merged = path.suffix == ".shards" and path.with_suffix(".eval").exists()
    is_aside = path.name.startswith(".") or path.is_symlink()
    return path.is_dir() and (is_merged or is_aside or (path / "run.json").exists())


def _is_log(path: Path) -> bool:
    if path.suffix != ".json" or not path.is_file():
        return path.suffix == ".eval"
    with path.open("rb") as file:
        return bool(_OPENING.match(file.read(200)))


def _check_epochs(logs: list["Logged"]) -> None:
    for place, log in enumerate(logs):
        for other in logs[:place]:
            if log.epochs != other.epochs and _overlap(log, other):
                raise InputError(
                    f"{other.path.name} has {other.epochs} epochs and {log.path.name} has "
                    f"{log.epochs}, so their answers cannot be paired. Score them apart."
                )


def _overlap(one: "Logged", other: "Logged") -> bool:
    return bool(among(one.items["item"].to_numpy(), other.items["item"].to_numpy()).any())


def _by_model(logs: list["Logged"]) -> dict[str, list["Logged"]]:
    """A model's logs on different questions are joined; those on the same ones are rivals."""
    found = defaultdict(list)
    for log in logs:
        others = (one for one in logs if one is not log and one.model == log.model)
        rivals = [other for other in others if _overlap(log, other)]
        is_named_alike = any(other.path.stem == log.path.stem for other in rivals)
        name = f"{log.model} ({log.path if is_named_alike else log.path.stem})"
        found[name if rivals else log.model].append(log)
    return found


def _items(log: "Logged", logs: list["Logged"], group: str | None) -> pd.DataFrame:
    items = log.items
    if group:
        slices = [name.removeprefix(SLICE) for name in items if name.startswith(SLICE)]
        require_known("metadata field", [group], slices)
        items = items.assign(group=items[SLICE + group].fillna(items["group"]))
    # Pairing fills in what another log holds. What none holds must still count against each.
    known = {id for other in logs if other.task == log.task for id in other.items["id"]}
    absent = [id for id in log.absent if id not in known]
    absent += [id for id in log.absent if id in known] * (len(logs) == 1)
    if absent:
        names = pd.Series([f"{log.task} {id}" for id in absent], dtype="str")
        lost = {"item": numbered(cell_hashes(names)), "id": absent, "group": names}
        items = pd.concat([items, pd.DataFrame(lost | {"status": "not run"})], ignore_index=True)
    several = len({other.task for other in logs}) > 1
    return items.assign(**{SLICE + "task": log.task}) if several else items


def _notes(logs: list["Logged"]) -> list[Finding]:
    tasks = list(dict.fromkeys(log.task for log in logs))
    pooled = Finding(
        kind="several_tasks",
        severity="info",
        message=f"Figures pool the items of {listed(tasks)}; `compare --by task` parts them.",
    )
    notes = [pooled] * (len(tasks) > 1) + [note for log in logs for note in log.notes]
    return notes + [
        Finding(
            kind="unfinished_log",
            severity="warning",
            message=f"{log.path.name} lacks {len(log.absent):,} of the samples that it planned.",
        )
        for log in logs
        if log.absent
    ]
