"""What became of each sample of a log: its answer, its status, and its grade as a number."""

import json
import math
from collections import defaultdict
from typing import Any, NamedTuple

import pandas as pd
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.model import ModelUsage
from inspect_ai.scorer import CORRECT, Score

from evalharness.core.run import Usage
from evalharness.core.secrets import redact
from evalharness.llm.questions import Unit, answer_text
from evalharness.scoring.answers import is_refusal

_GRADES = {"C": 1.0, "I": 0.0, "N": 0.0, "P": 0.5}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_UNREADABLE = ("invalid_response_format", "no_response")
_STATUSES = (
    *("error", "not run", "unscored", "refused", "over a limit", "cut short", "unparsable", "ok"),
)
"""An item with several epochs has the first that applies to any."""
LONGEST_ANSWER = 200


def number_of(value: Any) -> float:
    """NaN if it is unscored. Infinite if it has no meaning, where Inspect would read 0."""
    if value is None or value != value:
        return math.nan
    is_letter = isinstance(value, str) and value in _GRADES
    try:
        return float(_GRADES[value] if is_letter else _WORDS.get(str(value).casefold(), value))
    except (TypeError, ValueError):
        return math.inf


def answers_in(log: EvalLog, units: list[Unit], scorer: str, labels: bool = False) -> pd.DataFrame:
    """`prediction` and `status` for each item, from the first of its epochs to have something,
    and `samples`, by which `runner.exchanges` finds it in the log again."""
    epochs = defaultdict(list)
    for sample in sorted(log.samples or [], key=lambda one: one.epoch):
        epochs[str(sample.id)].append(sample)
    rows = []
    for unit in units:
        own = [one for one in epochs[unit.id] if unit.epoch in (None, one.epoch)]
        statuses = {_status(one, (one.scores or {}).get(scorer)) for one in own}
        if len(own) < (1 if unit.epoch else log.eval.config.epochs or 1):
            statuses.add("not run")
        said = (_answer(one, (one.scores or {}).get(scorer), labels) for one in own)
        places = [(one.uuid, one.id, one.epoch) for one in own if one.uuid]
        status, cell = min(statuses, key=_STATUSES.index), json.dumps(places) if places else None
        rows.append((next(filter(None, said), None), status, cell))
    return pd.DataFrame(rows, columns=["prediction", "status", "samples"], dtype="str")


def has_labels(log: EvalLog, scorer: str) -> bool:
    """Whether our own scorer named a class for each sample. Others keep the gold `label`."""
    scores = [one for sample in log.samples or [] if (one := (sample.scores or {}).get(scorer))]
    return scorer in ("label", "evalharness") and bool(scores) and all(map(_is_labelled, scores))


def _is_labelled(score: Score) -> bool:
    said = score.metadata or {}
    is_ours = said.keys() == {"label", "target"}
    return is_ours and (said["label"] == said["target"]) == (score.value == CORRECT)


def _answer(sample: EvalSample, score: Score | None, labels: bool) -> str | None:
    if score is None or sample.invalidation:
        return None
    if labels:
        return (score.metadata or {}).get("label")
    return score.answer and answer_text(sample, score.answer)[:LONGEST_ANSWER]


def _status(sample: EvalSample, score: Score | None) -> str:
    """What became of it. Whatever this says, the scorer's grade stands."""
    if sample.error or sample.invalidation:
        return "error"
    if score is None:
        return "unscored"
    stop = sample.output.stop_reason if sample.output.choices else None
    if (
        score.reason == "refusal"
        or stop == "content_filter"
        or is_refusal(sample.output.completion)
    ):
        return "refused"
    if sample.limit:
        return "over a limit"
    if score.reason in _UNREADABLE:
        return "cut short" if stop in ("max_tokens", "model_length") else "unparsable"
    parts = score.value.values() if isinstance(score.value, dict) else [score.value]
    return "unscored" if all(part != part for part in parts) else "ok"


def error_in(sample: EvalSample) -> str | None:
    """On one short line, and without any key."""
    return " ".join(redact(sample.error.message).split())[:400] if sample.error else None


def usage_of(log: EvalLog, prices: dict[str, tuple[float, float]]) -> Usage:
    """Of the model and its judges. `prices` are dollars for a million tokens in, and out."""
    is_answered = any(not sample.error for sample in log.samples or [])
    # Some providers report no tokens.
    is_uncounted = is_answered and log.eval.model not in log.stats.model_usage
    total = Usage(cost=None if is_uncounted else 0.0)
    for name, used in log.stats.model_usage.items():
        tokens = Tokens.of(used)
        cost = tokens.cost_at(prices.get(name))
        total += Usage(input_tokens=tokens.read, output_tokens=tokens.written, cost=cost)
    return total


class Tokens(NamedTuple):
    read: int
    written: int
    cost: float | None
    """As Inspect reckoned it."""

    @classmethod
    def of(cls, used: ModelUsage) -> "Tokens":
        cached = (used.input_tokens_cache_read or 0) + (used.input_tokens_cache_write or 0)
        return cls(used.input_tokens + cached, used.output_tokens, used.total_cost)

    def cost_at(self, price: tuple[float, float] | None) -> float | None:
        return (price[0] * self.read + price[1] * self.written) / 1e6 if price else self.cost
