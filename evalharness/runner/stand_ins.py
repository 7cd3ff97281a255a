"""Answers that stand for no answer. A baseline that gives them would lose to any candidate."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalharness.core import Finding, Problem
from evalharness.core.errors import counted
from evalharness.core.finding import EVERY_METRIC, vouched
from evalharness.core.run import Run
from evalharness.data.codes import are_codes, codes_found
from evalharness.runner.fillers import (
    Blocks,
    Key,
    below_scores,
    beside_classes,
    beyond_targets,
    failures,
)
from evalharness.scoring.predictions import Predictions

KIND = "no_answer"
Codes = dict[str, dict[Key, pd.Series]]
"""For each column with no range, what `_coded` finds in it."""


def note_stand_ins(run: Run, predictions: list[Predictions]) -> None:
    """Each is told once, where it is first met. A learner's can only come from its targets."""
    blocks = {
        key: one.block(*key)
        for one in predictions
        for key in one.blocks
        if run.model(key[0]).kind != "learner"
    }
    if not blocks:
        return
    codes = _codes_in(run.problem, blocks)
    for lead, found in [*_codes(run, codes), *_filled(run, blocks, codes)]:
        if not any(one.kind == KIND and one.message.startswith(lead) for one in run.findings):
            run.findings += vouched([found.model_copy(update={"kind": KIND})], run.settings.allow)


def stand_ins_among(run: Run, predictions: Predictions) -> np.ndarray | None:
    """Models by items: the answers that a finding tells the user to empty."""
    if not any(one.kind == KIND for one in run.findings):
        return None
    blocks = {key: predictions.block(*key) for key in predictions.blocks}
    codes = _codes_in(run.problem, blocks)
    rows = {key: [*coded.index] for key, coded in codes.get(run.problem.type.answer, {}).items()}
    for key, _, found in _suspects(run, blocks, codes):
        rows.setdefault(key, []).extend(found)
    return np.array([block["row"].isin(rows.get(key, [])) for key, block in blocks.items()])


def _codes_in(problem: Problem, blocks: Blocks) -> Codes:
    return {column: _coded(problem, blocks, column) for column, _, _ in _unbounded(problem)}


def _codes(run: Run, codes: Codes) -> Iterator[tuple[str, Finding]]:
    for column, what, metrics in _unbounded(run.problem):
        for (model, split), coded in codes[column].items():
            whose = f"The {what} of {model}"
            found = codes_found(coded, whose, [], f" ({split})" * bool(run.split))
            update = {"undermines": metrics, "fix": _fix(run, model)}
            yield f"{whose} is ", found.model_copy(update=update)


def _coded(problem: Problem, blocks: Blocks, column: str) -> dict[Key, pd.Series]:
    """The codes in a column, by row, of each block that has any."""
    cells = {key: _numbers(block, column) for key, block in blocks.items() if column in block}
    if not cells:
        return {}
    first = next(iter(blocks.values()))
    usual = [first["target"][~are_codes(first["target"])]] if problem.type.is_quantity else []
    is_code = are_codes(pd.concat([*cells.values(), *usual]))
    masks = np.split(is_code, np.cumsum([len(own) for own in cells.values()]))
    found = zip(cells.items(), masks, strict=False)
    return {key: own[mask].groupby(level=0).first() for (key, own), mask in found if mask.any()}


def _filled(run: Run, blocks: Blocks, codes: Codes) -> Iterator[tuple[str, Finding]]:
    for (model, _), why, rows in _suspects(run, blocks, codes):
        lead = f"{model} seems to have filled in "
        finding = Finding(
            kind=KIND,
            severity="warning",
            message=f"{lead}{counted(len(rows), 'answer')}: {why}.",
            rows=sorted(rows.tolist())[:10],
            fix=_fix(run, model),
            undermines=[EVERY_METRIC],
            vouch="stand_ins",
        )
        yield lead, finding


def _suspects(run: Run, blocks: Blocks, codes: Codes) -> Iterator[tuple[Key, str, pd.Series]]:
    """Answers other than codes that were filled in, as by `fillna(0)`: why, and their rows."""
    problem, answer = run.problem, run.problem.type.answer
    if problem.headline or answer not in ("prediction", "score"):
        return
    coded, failed = codes.get(answer, {}), failures(problem, blocks)
    for key, block in blocks.items():
        block = block[block[answer].notna() & ~block["row"].isin(coded.get(key, {}).keys())]
        signs = _signs(problem, block) if len(block) else {}
        if run.model(key[0]).kind == "imported":
            signs = {"its status says that something went wrong": failed[key][block.index]} | signs
        yield from ((key, why, block["row"][mask]) for why, mask in signs.items() if mask.any())


def _has_no_range(problem: Problem) -> bool:
    return any(column == problem.type.answer for column, _, _ in _unbounded(problem))


def _fix(run: Run, model: str) -> str:
    if run.problem.headline:
        return "have the scorer give NaN there, if that means no answer"
    way = "mend the model" if run.model(model).kind == "fitted" else "empty those cells"
    bounds = ", or give --bounds if they are real" * (
        run.problem.kind == "score" and _has_no_range(run.problem)
    )
    return f"{way}, if that means no answer{bounds}"


def _signs(problem: Problem, block: pd.DataFrame) -> dict[str, pd.Series]:
    """The rows that look filled in, under the reason."""
    said = block[problem.type.answer]
    if problem.type.is_quantity:
        return beyond_targets(said, block["target"])
    if _has_no_range(problem):
        return below_scores(said)
    if problem.type.predicts_classes:
        return beside_classes(said, block["target"])
    return {}


def _unbounded(problem: Problem) -> Iterator[tuple[str, str, list[str]]]:
    """Each column of numbers with no range: its name in words, and the metrics that read it."""
    if problem.type.is_quantity:
        yield "prediction", "prediction", [EVERY_METRIC]
    elif problem.kind == "score" and not (problem.bounds or problem.headline):
        yield "score", "score", [EVERY_METRIC]
    for name, score in problem.scores.items():
        if not (score.bounds or score.same_as):
            alike = [(n, one) for n, one in problem.scores.items() if name in (n, one.same_as)]
            metrics = [spelt for n, one in alike for spelt in (n, *one.spellings)]
            is_each = score.epochs and problem.epochs > 1  # a mean would hide one epoch's code
            column = f"epochs:{score.epochs}" if is_each else f"score:{name}"
            yield column, "score" if name == problem.headline else f"score for {name}", metrics


def _numbers(block: pd.DataFrame, column: str) -> pd.Series:
    cells = block[column].set_axis(block["row"])
    if column.startswith("epochs:"):
        cells = cells.dropna().map(json.loads).explode()
    return cells.astype(float).replace([np.inf, -np.inf], np.nan)
