"""What was said in one sample of a log, and which models judged."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from inspect_ai.event import EventTreeSpan, ModelEvent, event_sequence, event_tree
from inspect_ai.log import EvalLog, EvalSample, read_eval_log_sample, read_eval_log_sample_summaries

from evalharness.core import InputError, describe, listed
from evalharness.core.secrets import remove_secrets
from evalharness.llm.events import with_events
from evalharness.llm.items import question_text

_SEARCHED = 5


class Exchange(NamedTuple):
    """A model wrote some of this: show it only as text."""

    question: str
    reply: str | None
    """None if the sample ended in an error."""
    target: str
    rubrics: dict[str, str]
    """For each scorer that asked a model, the first thing that it asked."""


def read_exchange(path: Path, uuid: str) -> Exchange | None:
    """Reads that sample alone. None if the log does not hold it."""
    try:
        place = _places(path, path.stat().st_mtime_ns).get(uuid)
        sample = place and read_eval_log_sample(path, *place, resolve_attachments=True)
    except Exception as error:
        raise InputError(f"{path} cannot be read as an Inspect log: {describe(error)}") from error
    if not sample:
        return None
    question = "\n".join([question_text(sample, with_media=False), *(sample.choices or [])])
    target = sample.target if isinstance(sample.target, str) else "\n".join(sample.target)
    rubrics: dict[str, str] = {}
    for scorer, call in _judge_calls(sample):
        rubrics.setdefault(scorer, remove_secrets("\n\n".join(one.text for one in call.input)))
    reply = None if sample.error else remove_secrets(sample.output.completion)
    return Exchange(remove_secrets(question), reply, target, rubrics)


def judges_in(log: EvalLog) -> dict[str, str]:
    """For each scorer that asked some models, their names."""
    # A scorer may ask only now and then, so look where the most models were used.
    scored = (one for one in log.samples or [] if one.scores)
    likeliest = sorted(scored, key=lambda one: -len(one.model_usage))[:_SEARCHED]
    found = defaultdict(set)
    for sample in with_events(log, likeliest):
        for scorer, call in _judge_calls(sample):
            found[scorer].add(call.model)
    return {scorer: listed(sorted(models)) for scorer, models in found.items()}


@lru_cache(32)
def _places(path: Path, modified: int) -> dict[str | None, tuple[int | str, int]]:
    return {one.uuid: (one.id, one.epoch) for one in read_eval_log_sample_summaries(path)}


def _judge_calls(sample: EvalSample) -> Iterator[tuple[str, ModelEvent]]:
    nodes = list(event_tree(sample.events))
    for node in nodes:
        if isinstance(node, EventTreeSpan) and node.type == "scorer":
            events = event_sequence(node.children)
            yield from ((node.name, one) for one in events if isinstance(one, ModelEvent))
        elif isinstance(node, EventTreeSpan):
            nodes += node.children
