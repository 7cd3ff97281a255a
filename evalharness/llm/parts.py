"""Many samples are asked in parts, each with its own log, so that none need be held whole."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from inspect_ai.log import EvalLog, EvalSample, EvalStats
from inspect_ai.model import ModelUsage

from evalharness.core.pending import PendingFile
from evalharness.llm.eval_call import Answered, Call, Failed, Turn
from evalharness.llm.lean_samples import lean

MOST_IN_A_LOG = 2000
"""Samples, counting each epoch."""
PARTS_IN_A_ROUND = 3
"""Of each turn. Inspect holds the scores of all the tasks in one `eval` until that returns."""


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
    rounds: dict[int, list[tuple[int, int, Turn]]] = defaultdict(list)
    for place, turn in enumerate(turns):
        for number, part in enumerate(divide(turn)):
            rounds[number // PARTS_IN_A_ROUND].append((number, place, part))
    with Call(turns, on_reply) as call:
        for parts in rounds.values():
            parts.sort(key=lambda one: one[:2])
            # With one to spare, a provider has work while a part awaits its slowest reply.
            answers = call.ask([part for *_, part in parts], at_once=len(turns) + 1)
            for (_, place, part), answered in zip(parts, answers, strict=True):
                yield place, made_lean(answered, part)


def made_lean(answered: Answered, turn: Turn) -> Answered:
    return replace(answered, log=lean(answered.log, turn.sitting.task))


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
