"""What every harness's results come to: a sheet of figures for each model and task."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, listed, require_known, unknown
from evalharness.core.commands import ScoreOptions
from evalharness.core.digests import file_digest
from evalharness.data.keys import cell_hashes
from evalharness.data.readers.table import assumed
from evalharness.runner.importing.harnesses.naming import Figure, Scores, name_scores
from evalharness.runner.importing.sources import Imported, refuse_unused, source
from evalharness.scoring.predictions import SLICE
from evalharness.scoring.win_rates import declare_win_rate

_MOST_SLICES = 50


@dataclass
class Sheet:
    model: str
    task: str
    file: Path
    items: pd.DataFrame
    """`id`; `content`, which is alike for the same item; optionally `status` and slices."""
    figures: list[Figure]
    """The one that the tool puts first comes first."""
    attempt: str
    """What tells it from another sheet of the same model and task."""
    planned: int | None = None
    """How many rows the tool's summary counts."""
    conditions: str = ""
    """What must be alike for two models' figures to be compared."""
    judge: str | None = None
    opponent: str | None = None
    """Whom its `win_rate` is against."""
    notes: list[Finding] = field(default_factory=list)


SheetReader = Callable[[Path, ScoreOptions], Iterable[Sheet]]


def harness(tool: str, find: Callable[[Path], list[Path]]) -> Callable[[SheetReader], SheetReader]:
    """Register a reader of one file. `find` gives the tool's files at or under a path."""

    def register(read: SheetReader) -> SheetReader:
        source(tool, claims=lambda path: bool(find(path)))(partial(_imported, tool, find, read))
        return read

    return register


def slices_of(records: list[dict[str, Any]]) -> dict[str, pd.Series]:
    """Short values that items share, such as a subject. A question's text is never kept."""
    found = {}
    for name, cells in pd.DataFrame(records, dtype=object).items():
        values = cells.dropna()
        are_short = all(isinstance(one, str | int) and len(str(one)) <= 60 for one in values)
        if are_short and 0 < values.nunique() <= min(_MOST_SLICES, len(values) // 2):
            found[f"{SLICE}{name}"] = cells.astype("str")
    return found


def _imported(
    tool: str,
    find: Callable[[Path], list[Path]],
    read: SheetReader,
    paths: list[Path],
    options: ScoreOptions,
) -> list[Imported]:
    refuse_unused(options, f"{tool}'s results", "id", "positive", *["split"] * (tool != "HELM"))
    sheets: list[Sheet] = []
    for file in {file.resolve(): file for path in paths for file in find(path)}.values():
        try:
            sheets += read(file, options)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(
                f"{file} looks like {tool}'s results, but is not laid out as they are "
                f"({type(error).__name__}: {str(error)[:80]}). Give the files as it wrote them."
            ) from error
    models = _by_model(sheets, options.models)
    sheets = [sheet for theirs in models.values() for sheet in theirs]
    for sheet in sheets:
        _check(sheet, tool)
    _check_alike(models)
    scores = name_scores([(sheet.task, sheet.figures) for sheet in sheets], tool, options)
    for score in scores.problem.scores.values():
        score.judge = sheets[0].judge
    if sheets[0].opponent:
        declare_win_rate(scores.problem, sheets[0].opponent)
    tasks = list(dict.fromkeys(sheet.task for sheet in sheets))
    return [
        Imported(
            name,
            _items(theirs, scores, options.group),
            scores.problem.kind,
            {"file": theirs[0].file.name, "sha256": file_digest(theirs[0].file), "tool": tool},
            [*scores.notes, *(note for sheet in theirs for note in sheet.notes)],
            data_name=listed(tasks, 3),
            problem=scores.problem,
        )
        for name, theirs in models.items()
    ]


def _by_model(sheets: list[Sheet], wanted: list[str]) -> dict[str, list[Sheet]]:
    """A model's sheets on different tasks are joined; its attempts at the same one are rivals."""
    uses = Counter((sheet.model, sheet.task) for sheet in sheets)
    repeated = {model for (model, _), count in uses.items() if count > 1}
    attempts = Counter((sheet.model, sheet.task, sheet.attempt) for sheet in sheets)
    found = defaultdict(list)
    for sheet in sheets:
        is_told = attempts[sheet.model, sheet.task, sheet.attempt] == 1
        rival = f"{sheet.model} ({sheet.attempt if is_told else sheet.file})"
        found[rival if sheet.model in repeated else sheet.model].append(sheet)
    require_known("model", wanted, found)
    return {name: found[name] for name in wanted or found}


def _check(sheet: Sheet, tool: str) -> None:
    advice = "One of them was changed or cut short, or they are of different runs."
    if sheet.planned not in (None, len(sheet.items)):
        raise InputError(
            f"{sheet.file} has {len(sheet.items):,} results for {sheet.model}, but {tool}'s "
            f"summary counts {sheet.planned:,}. {advice}"
        )
    for figure in sheet.figures:
        if not figure.is_as_stated:
            raise InputError(
                f"The items in {sheet.file} give {sheet.model} {figure.mean:.6g} for "
                f"{figure.name}, but {tool}'s summary says {figure.stated:.6g}. {advice}"
            )
    if all(figure.stated is None for figure in sheet.figures):
        message = f"No summary by {tool} came with {sheet.model}'s items, to check them against."
        sheet.notes.append(assumed(message))


def _check_alike(models: dict[str, list[Sheet]]) -> None:
    conditions = {one.conditions: one.file for theirs in models.values() for one in theirs}
    if len(conditions) > 1:
        told = "; ".join(f"{file} has {what}" for what, file in list(conditions.items())[:2])
        raise InputError(f"These results cannot be compared: {told}. Name files that agree.")
    held = {
        name: {one.task: sorted(one.items["content"]) for one in theirs}
        for name, theirs in models.items()
    }
    tasks = sorted({task for theirs in held.values() for task in theirs})
    (first, usual), *others = held.items()
    # On one task, pairing counts what a model lacks against it.
    for name, theirs in others if len(tasks) > 1 else []:
        if differing := [task for task in tasks if theirs.get(task) != usual.get(task)]:
            raise InputError(
                f"{first} and {name} were not given the same items of {listed(differing, 5)}. "
                "Name the files of the tasks that they share, or score one task at a time."
            )


def _items(sheets: list[Sheet], scores: Scores, group: str | None) -> pd.DataFrame:
    frames = []
    for sheet in sheets:
        items = sheet.items.assign(
            item=cell_hashes(sheet.task + "\n" + sheet.items["content"]),
            row=np.arange(len(sheet.items)),
            **{SLICE + "task": sheet.task} if len(sheets) > 1 else {},
        )
        columns = pd.DataFrame(scores.columns(sheet.task, sheet.figures), items.index)
        frames.append(pd.concat([items.drop(columns="content"), columns], axis=1))
    items = pd.concat(frames, ignore_index=True)
    if group and SLICE + group not in items:
        slices = (name.removeprefix(SLICE) for name in items if name.startswith(SLICE))
        raise unknown("field that items share, called", group, slices)
    return items.assign(group=items[SLICE + group]) if group else items
