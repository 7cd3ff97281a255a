"""Of a sample that has been answered, only what its marks depend on stays in memory."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, cast

import inspect_ai
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.model import ModelOutput, StopReason
from inspect_ai.scorer import Score

from evalharness.llm.compact import compact
from evalharness.llm.events import first_samples
from evalharness.llm.grades import LONGEST_ANSWER
from evalharness.llm.head_to_head import is_head_to_head
from evalharness.llm.metrics import reads_only_values
from evalharness.llm.spending import CALLS
from evalharness.llm.transcripts import likeliest_judged
from evalharness.scoring.answers import is_refusal


@dataclass(slots=True)
class _Lean:
    """Stands in for an `EvalSample`, at a tenth of its size."""

    id: int | str
    epoch: int
    uuid: str | None
    choices: list[str] | None
    metadata: dict[str, Any]
    started_at: str | None
    error: Any
    invalidation: Any
    limit: Any
    model_fallbacks: Any
    scores: dict[str, Score] | None
    output: ModelOutput
    store: dict[str, Any]
    events: ClassVar = ()
    model_usage: ClassVar = ()


def lean(log: EvalLog, task: inspect_ai.Task) -> EvalLog:
    """Only the few samples whose transcripts are searched stay whole."""
    whole = set(map(id, [*first_samples(log), *likeliest_judged(log)]))
    are_compared, is_plain = is_head_to_head(task), reads_only_values(log, task)

    def made_lean(one: EvalSample) -> EvalSample:
        scores = {name: _score(score, is_plain) for name, score in (one.scores or {}).items()}
        own = one.id, one.epoch, one.uuid, one.choices, one.metadata, one.started_at
        ending = one.error, one.invalidation, one.limit, one.model_fallbacks
        output = one.output if are_compared else _without_text(one.output)
        return cast(EvalSample, _Lean(*own, *ending, scores, output, {CALLS: one.store[CALLS]}))

    samples = [one if id(one) in whole else made_lean(one) for one in log.samples or []]
    reductions = [
        one.model_copy(update={"samples": list(map(compact, one.samples))})
        for one in ([] if is_plain else log.reductions or [])
    ]
    return log.model_copy(update={"samples": samples, "reductions": reductions})


def _score(score: Score, is_plain: bool) -> Score:
    """Many scorers put the whole reply in both texts, where a task's own metric may look for it."""
    if not is_plain:
        return compact(score)
    return compact(score, answer=score.answer and score.answer[:LONGEST_ANSWER], explanation=None)


def _without_text(output: ModelOutput) -> ModelOutput:
    if is_refusal(output.completion):
        return _ended_by("content_filter")
    return _ended_by(output.stop_reason) if output.choices else output


@cache
def _ended_by(reason: StopReason) -> ModelOutput:
    return ModelOutput.from_content("", "", reason)
