"""Many samples are asked in parts, each with its own log, so that memory does not grow with them.

Of a sample, only what its marks depend on stays in memory.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

from inspect_ai.log import EvalLog, EvalSample, EvalStats
from inspect_ai.model import ModelOutput, ModelUsage, StopReason

from evalharness.core.pending import PendingFile
from evalharness.llm.eval_call import Answered, Failed, Turn, ask_together
from evalharness.llm.events import first_samples
from evalharness.llm.head_to_head import is_head_to_head
from evalharness.llm.spending import CALLS
from evalharness.llm.transcripts import likeliest_judged
from evalharness.scoring.answers import is_refusal

MOST_IN_A_LOG = 2000
"""Samples, counting each epoch."""
_MARKED = (
    *("id", "epoch", "uuid", "choices", "scores", "metadata", "started_at"),
    *("error", "invalidation", "limit", "model_fallbacks"),
)
_BLANK = EvalSample(id=0, epoch=1, input="", target="")


@dataclass(frozen=True)
class Script:
    """All that a model gave in one turn."""

    log: EvalLog
    files: list[PendingFile]
    paid: int
    reused: int
    failed: Failed

    @classmethod
    def of(cls, part: Answered, folder: Path) -> "Script":
        files = [PendingFile(folder, part.content)]
        return cls(part.log, files, part.paid, part.reused, part.failed)

    @classmethod
    def join(cls, parts: list["Script"]) -> "Script":
        return cls(
            joined([one.log for one in parts]),
            [file for one in parts for file in one.files],
            sum(one.paid for one in parts),
            sum(one.reused for one in parts),
            [request for one in parts for request in one.failed],
        )


def parts_of(turn: Turn) -> list[Turn]:
    samples = turn.sitting.samples
    count = min(math.ceil(turn.size / MOST_IN_A_LOG), len(samples))
    if turn.sitting.are_trials:
        return [turn]
    ends = [len(samples) * number // count for number in range(count + 1)] if count else []
    return [turn.of(samples[start:end]) for start, end in pairwise(ends)]


def ask_in_parts(
    turns: list[Turn],
    on_reply: Callable[[str], None],
    divide: Callable[[Turn], list[Turn]] = parts_of,
) -> Iterator[tuple[int, Answered]]:
    """Gives each part with the place of its turn."""
    parts = sorted(
        (
            (number, place, part)
            for place, turn in enumerate(turns)
            for number, part in enumerate(divide(turn))
        ),
        key=lambda one: one[:2],
    )
    # With one to spare, a provider has work while a part awaits its slowest reply.
    answers = ask_together([part for *_, part in parts], on_reply, at_once=len(turns) + 1)
    for (_, place, part), answered in zip(parts, answers, strict=True):
        yield place, lean(answered, part)


def lean(answered: Answered, turn: Turn) -> Answered:
    """Only the few samples whose transcripts are searched stay whole."""
    log, are_compared = answered.log, is_head_to_head(turn.sitting.task)
    whole = set(map(id, [*first_samples(log), *likeliest_judged(log)]))
    samples = [one if id(one) in whole else _lean(one, are_compared) for one in log.samples or []]
    return replace(answered, log=log.model_copy(update={"samples": samples}))


def joined(logs: list[EvalLog]) -> EvalLog:
    """It is no longer a finished log, whose own figures would be those of its samples."""
    if len(logs) == 1:
        return logs[0]
    usage: dict[str, ModelUsage] = {}
    for name, used in (one for log in logs for one in log.stats.model_usage.items()):
        usage[name] = usage[name] + used if name in usage else used
    samples = [one for log in logs for one in log.samples or []]
    whole = {
        "samples": sorted(samples, key=_as_in_one_log),
        "reductions": [one for log in logs for one in log.reductions or []],
        "stats": EvalStats(model_usage=usage),
        "status": "started",
    }
    return max(logs, key=_count_of_figures).model_copy(update=whole)


def _count_of_figures(log: EvalLog) -> int:
    return len(log.results.scores) if log.results else 0


def _as_in_one_log(sample: EvalSample) -> tuple[int, str]:
    return sample.epoch, sample.id if isinstance(sample.id, str) else f"{sample.id:020}"


def _lean(sample: EvalSample, keeps_reply: bool) -> EvalSample:
    output = sample.output
    if output.choices and not (keeps_reply or is_refusal(output.completion)):
        output = _ended_by(output.stop_reason)
    marked = {name: getattr(sample, name) for name in _MARKED}
    marked |= {"output": output, "store": {CALLS: sample.store[CALLS]}}
    return EvalSample.model_construct(_BLANK.model_fields_set, **vars(_BLANK) | marked)


@cache
def _ended_by(reason: StopReason) -> ModelOutput:
    return ModelOutput.from_content("", "", reason)
