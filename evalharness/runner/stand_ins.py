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
from evalharness.scoring.predictions import Predictions

KIND = "no_answer"
Blocks = dict[tuple[str, str], pd.DataFrame]
_ANSWERED = ["ok", "refused", "over a limit", "cut short", "unparsable"]
"""The statuses with which an item keeps its grade."""


def note_stand_ins(run: Run, predictions: list[Predictions]) -> None:
    """Each is told once, where it is first met. A learner's can only come from its targets."""
    blocks = {
        key: one.block(*key)
        for one in predictions
        for key in one.blocks
        if run.model(key[0]).kind != "learner"
    }
    for lead, found in [*_codes(run, blocks), *_constants(run, blocks)] if blocks else ():
        if not any(one.kind == KIND and one.message.startswith(lead) for one in run.findings):
            run.findings += vouched([found.model_copy(update={"kind": KIND})], run.settings.allow)


def _codes(run: Run, blocks: Blocks) -> Iterator[tuple[str, Finding]]:
    first = next(iter(blocks.values()))
    usual = [first["target"][~are_codes(first["target"])]] if run.problem.type.is_quantity else []
    for column, what, metrics in _unbounded(run.problem):
        cells = {key: _numbers(block, column) for key, block in blocks.items() if column in block}
        if not cells:
            continue
        is_code = are_codes(pd.concat([*cells.values(), *usual]))
        masks = np.split(is_code, np.cumsum([len(own) for own in cells.values()]))
        for ((model, split), own), mask in zip(cells.items(), masks, strict=False):
            if mask.any():
                coded, whose = own[mask].groupby(level=0).first(), f"The {what} of {model}"
                found = codes_found(coded, whose, [], f" ({split})" * bool(run.split))
                yield f"{whose} is ", found.model_copy(update={"undermines": metrics})


def _constants(run: Run, blocks: Blocks) -> Iterator[tuple[str, Finding]]:
    """Any other value that was filled in, as by `fillna(0)`."""
    problem = run.problem
    is_table = not problem.headline and problem.type.answer in ("prediction", "score")
    for (model, _), block in blocks.items():
        said, lead = block[problem.type.answer], f"{model} gives one answer, "
        is_failed = said.notna() & ~block["status"].isin(_ANSWERED)
        if is_table and run.model(model).kind == "imported" and said[is_failed].nunique() == 1:
            rows, why = block[is_failed], "whose status says that something went wrong"
        elif problem.type.is_quantity and (is_filled := _are_filled(said, block["target"])).any():
            rows, why = block[is_filled], "that hold most of its error. It is below every target"
        else:
            continue
        message = f"{lead}{rows[said.name].iloc[0]}, in {counted(len(rows), 'row')} {why}."
        finding = Finding(
            kind=KIND,
            severity="warning",
            message=message,
            rows=sorted(rows["row"].tolist())[:10],
            fix="empty those cells, if that means no answer",
            undermines=[EVERY_METRIC],
            vouch="stand_ins",
        )
        yield lead, finding


def _are_filled(said: pd.Series, targets: pd.Series) -> pd.Series:
    """A floor such as `clip(0)` repeats too, but only where the targets are near it."""
    low = said[(said < targets.min()) & (said <= 0) & (said % 1 == 0)]
    is_same, errors = said.isin(low.mode()[:1]), (said - targets) ** 2
    is_rare = 1 < is_same.sum() < said.count() / 2
    is_heavy = errors[is_same].sum() > errors.sum() / 2
    return is_same & (is_rare and is_heavy and not are_codes(said)[is_same].any())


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
