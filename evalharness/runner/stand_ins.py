"""Answers that stand for no answer. A baseline that gives them would lose to any candidate."""

import json
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalharness.core import Finding, Problem, listed
from evalharness.core.errors import counted
from evalharness.core.finding import EVERY_METRIC, vouched
from evalharness.core.run import Run
from evalharness.data.codes import are_codes, codes_found
from evalharness.scoring.predictions import SLICE, Predictions

KIND = "no_answer"
Key = tuple[str, str]
Blocks = dict[Key, pd.DataFrame]
Masks = dict[Key, pd.Series]
_FAULT = (
    "(?<!no.)error|exception|crash|abort|cancel|skip|unavailable|fallback|timed?.?out"
    r"|rate.?limit|\b(?:oom|[45]\d\d)\b"
)
"""In a status, that a model gave no answer. A wrong answer or a retry is still an answer."""
_NO_LABEL = re.compile(r"(?i)-\d[\d.]*$|(api.|http.)?(error|exception|failed|timed?.?out)|http \d")


def note_stand_ins(run: Run, predictions: list[Predictions]) -> None:
    """Each is told once, where it is first met. A learner's can only come from its targets."""
    blocks = {
        key: one.block(*key)
        for one in predictions
        for key in one.blocks
        if run.model(key[0]).kind != "learner"
    }
    for lead, found in [*_codes(run, blocks), *_filled(run, blocks)] if blocks else ():
        if not any(one.kind == KIND and one.message.startswith(lead) for one in run.findings):
            run.findings += vouched([found.model_copy(update={"kind": KIND})], run.settings.allow)


def stand_ins_among(run: Run, predictions: Predictions) -> np.ndarray | None:
    """Models by items: the answers that a finding tells the user to empty."""
    if not any(one.kind == KIND for one in run.findings):
        return None
    blocks = {key: predictions.block(*key) for key in predictions.blocks}
    rows = {key: [*coded.index] for key, coded in _coded_answers(run.problem, blocks).items()}
    for key, _, found in _suspects(run, blocks):
        rows.setdefault(key, []).extend(found)
    return np.array([block["row"].isin(rows.get(key, [])) for key, block in blocks.items()])


def _codes(run: Run, blocks: Blocks) -> Iterator[tuple[str, Finding]]:
    for column, what, metrics in _unbounded(run.problem):
        for (model, split), coded in _coded(run.problem, blocks, column).items():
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


def _filled(run: Run, blocks: Blocks) -> Iterator[tuple[str, Finding]]:
    for (model, _), why, rows in _suspects(run, blocks):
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


def _suspects(run: Run, blocks: Blocks) -> Iterator[tuple[Key, str, pd.Series]]:
    """Answers other than codes that were filled in, as by `fillna(0)`: why, and their rows."""
    problem, answer = run.problem, run.problem.type.answer
    if problem.headline or answer not in ("prediction", "score"):
        return
    coded, failed = _coded_answers(problem, blocks), _failures(problem, blocks)
    for key, block in blocks.items():
        block = block[block[answer].notna() & ~block["row"].isin(coded.get(key, {}).keys())]
        signs = _signs(problem, block) if len(block) else {}
        if run.model(key[0]).kind == "imported":
            signs = {"its status says that something went wrong": failed[key][block.index]} | signs
        yield from ((key, why, block["row"][mask]) for why, mask in signs.items() if mask.any())


def _has_no_range(problem: Problem) -> bool:
    return any(column == problem.type.answer for column, _, _ in _unbounded(problem))


def _coded_answers(problem: Problem, blocks: Blocks) -> dict[Key, pd.Series]:
    return _coded(problem, blocks, problem.type.answer) if _has_no_range(problem) else {}


def _fix(run: Run, model: str) -> str:
    if run.problem.headline:
        return "have the scorer give NaN there, if that means no answer"
    way = "mend the model" if run.model(model).kind == "fitted" else "empty those cells"
    bounds = ", or give --bounds if they are real" * (
        run.problem.kind == "score" and _has_no_range(run.problem)
    )
    return f"{way}, if that means no answer{bounds}"


def _failures(problem: Problem, blocks: Blocks) -> Masks:
    """By each model's status, which is only a slice where no row says `ok`. A slice on which all
    models agree is of the items, as an order's status is."""
    told: Masks = {}
    sliced: Masks = {}
    for key, block in blocks.items():
        names = (f"{SLICE}status", f"{SLICE}{key[0]}_status".lower())
        own = [name for name in block if name.lower() in names]
        is_wrong = block["score"] == 0 if problem.kind == "graded" else None
        told[key] = _are_faults(block["status"], is_wrong)
        sliced[key] = _are_faults(block[own[0]], is_wrong) if own else told[key] & False
    differ = len({one.to_numpy().tobytes() for one in sliced.values()}) > 1
    return {key: told[key] | (sliced[key] & differ) for key in blocks}


def _are_faults(statuses: pd.Series, is_wrong: pd.Series | None) -> pd.Series:
    """`failed` is a grade beside `passed`, or if no wrong answer goes by a milder name."""
    words = pd.Series(statuses.dropna().unique())
    text = words.astype("str").str.lower()
    is_grade = text.str.contains("fail|assert")
    is_fault = text.str.contains(_FAULT) | is_grade
    faults = statuses.isin(words[is_fault])
    is_mirrored = is_wrong is not None and faults[is_wrong].all() and not is_wrong.all()
    if is_mirrored or text.str.startswith("pass").any():
        return statuses.isin(words[is_fault & ~is_grade])
    return faults


def _signs(problem: Problem, block: pd.DataFrame) -> dict[str, pd.Series]:
    """The rows that look filled in, under the reason."""
    said = block[problem.type.answer]
    if problem.type.is_quantity:
        return _beyond_targets(said, block["target"])
    if _has_no_range(problem):
        return _below_scores(said)
    if problem.type.predicts_classes:
        return _beside_classes(said, block["target"])
    return {}


def _beside_classes(said: pd.Series, targets: pd.Series) -> dict[str, pd.Series]:
    """Where some class is itself like `-1` or `error`, another may only be absent by chance."""
    if any(map(_NO_LABEL.match, map(str, targets.unique()))):
        return {}
    labels = [label for label in said.unique() if _NO_LABEL.match(str(label))]
    return {f"{listed(labels, 3)} is no class": said.isin(labels)}


def _beyond_targets(said: pd.Series, targets: pd.Series) -> dict[str, pd.Series]:
    """A floor such as `clip(0)` repeats too, but only where the targets are near it."""
    low, high, errors = targets.min(), targets.max(), (said - targets) ** 2
    is_out = ((said < low) & (said <= 0)) | (said > 2 * high - low)
    signs = {}
    for value, count in said[is_out & (said % 1 == 0)].value_counts().head(3).items():
        is_same = said == value
        ours, others = errors[is_same], errors[~is_same]
        is_costly = ours.sum() > others.sum() or (count >= 5 and ours.mean() > 4 * others.mean())
        if count > 1 and (is_costly or are_codes(pd.Series([low, high, value]))[-1]):
            signs[f"{value:.12g} is far from every target"] = is_same
    return signs


def _below_scores(said: pd.Series) -> dict[str, pd.Series]:
    """Many scores are truly 0, but then others come near it. A few ratings may lie anywhere."""
    least, *rest = np.unique(said)
    if len(rest) < 20 or least > 0 or least % 1 or (said == least).sum() < 2:
        return {}
    lower, upper = np.quantile(rest, [0.25, 0.75])
    is_apart = least < 0 <= rest[0] or rest[0] - least > upper - lower
    return {f"{least:.12g} is far from its other scores": (said == least) & is_apart}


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
