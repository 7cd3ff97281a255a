"""From Inspect's scores to ours. Inspect reads what it does not know as 0; we refuse it."""

import math
from dataclasses import dataclass
from typing import Any, Self

from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.scorer import Score

from evalharness.core import InputError, listed, unknown
from evalharness.core.run import Usage
from evalharness.core.secrets import redact
from evalharness.llm.questions import answer_text
from evalharness.scoring.answers import is_refusal

_GRADES = {"C": 1.0, "I": 0.0, "N": 0.0, "P": 0.5}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_UNREADABLE = ("invalid_response_format", "no_response")
LONGEST_ANSWER = 200


@dataclass(frozen=True)
class Grade:
    score: float = math.nan
    status: str = "error"
    answer: str | None = None
    label: str | None = None
    """The predicted class, where the scorer gives one."""


@dataclass(frozen=True)
class Reading:
    """Which of a log's scores to read."""

    scorer: str
    part: str | None
    graded: bool
    """Whether every value must mean right or wrong."""
    reports_accuracy: bool

    @classmethod
    def of(cls, log: EvalLog, wanted: str | None, graded: bool) -> Self:
        """`wanted` is a scorer's name, or `scorer.part`, or a part of the first scorer's value."""
        names = list(dict.fromkeys(n for sample in log.samples or [] for n in sample.scores or {}))
        names = names or [one.name for one in log.eval.scorers or []]
        if not names:
            raise InputError(f"The task {log.eval.task} has no scorer. Give it one.")
        scorer, _, part = (wanted or names[0]).partition(".")
        if wanted in names:
            scorer, part = wanted, ""
        elif scorer not in names:
            scorer, part = names[0], wanted or ""
        accurate = any(
            (one.scorer, one.name) == (scorer, part or scorer) and "accuracy" in one.metrics
            for one in (log.results.scores if log.results else [])
        )
        return cls(scorer, part or None, graded, accurate)

    def grade(self, sample: EvalSample) -> Grade:
        score = (sample.scores or {}).get(self.scorer)
        if sample.error or sample.invalidation:
            return Grade()
        if score is None:
            return Grade(status="unscored")
        value = self._number(self._part(score.value, list(sample.scores or {})))
        answer = score.answer and answer_text(sample, score.answer)[:LONGEST_ANSWER]
        label = (score.metadata or {}).get("label")
        return Grade(value, _status(sample, score, value), answer or None, label)

    def _part(self, value: Any, scorers: list[str]) -> Any:
        if not isinstance(value, dict):
            if self.part and value == value:
                raise unknown("score", self.part, scorers)
            return value
        if self.part is None:
            raise InputError(
                f"The scorer {self.scorer} gives several values ({listed(value)}). "
                f"Choose one, as in --score {self.scorer}.{next(iter(value), 'NAME')}."
            )
        return value.get(self.part)

    def _number(self, value: Any) -> float:
        if value is None or value != value:
            return math.nan
        is_letter = isinstance(value, str) and value in _GRADES
        try:
            word = _GRADES[value] if is_letter else _WORDS.get(str(value).casefold(), value)
            number = float(word)
        except (TypeError, ValueError):
            number = math.inf
        if math.isinf(number):
            raise InputError(
                f"The scorer {self.scorer} gave {str(value)[:40]!r}, which is neither a grade "
                "(C, I, P or N) nor a finite number. Change it, or choose another with --score."
            )
        # A bare 1 may as well mean "harmful" as "right".
        if self.graded and not (number in (0, 1) and (is_letter or self.reports_accuracy)):
            raise InputError(
                f"The scorer {self.scorer} gave {value!r}, which does not say right or wrong. "
                "Declare its direction with --higher-is-better or --lower-is-better."
            )
        return number


def _status(sample: EvalSample, score: Score, value: float) -> str:
    """What became of the item. Whatever this says, the scorer's grade stands."""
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
    return "unscored" if math.isnan(value) else "ok"


def error_in(sample: EvalSample) -> str | None:
    """On one short line, and without any key."""
    return " ".join(redact(sample.error.message).split())[:400] if sample.error else None


def usage_of(log: EvalLog, prices: dict[str, tuple[float, float]]) -> Usage:
    """Of the model and its judges. `prices` are dollars for a million tokens in, and out."""
    total = Usage(cost=0.0)
    for name, used in log.stats.model_usage.items():
        read = used.input_tokens + (used.input_tokens_cache_read or 0)
        read += used.input_tokens_cache_write or 0
        cost = used.total_cost
        if name in prices:
            cost = (prices[name][0] * read + prices[name][1] * used.output_tokens) / 1e6
        total += Usage(input_tokens=read, output_tokens=used.output_tokens, cost=cost)
    return total
