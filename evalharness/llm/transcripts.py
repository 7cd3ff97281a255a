"""What was said in one sample of a log, and which models judged."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

from inspect_ai.event import EventTreeSpan, ModelEvent, event_sequence, event_tree
from inspect_ai.log import (
    EvalLog,
    EvalSample,
    read_eval_log_sample,
    read_eval_log_sample_summaries,
    read_eval_log_samples_by_id,
)
from inspect_ai.model import ChatMessage
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, PARTIAL

from evalharness.core import InputError, describe, listed
from evalharness.core.secrets import redact, remove_secrets
from evalharness.llm.events import with_events
from evalharness.llm.head_to_head import opponent_in
from evalharness.llm.items import question_text

_SEARCHED = 5
_AT_ONCE = 500
_LETTERS = {CORRECT: "correct", INCORRECT: "incorrect", PARTIAL: "partial", NOANSWER: "no answer"}
_BULK = {"events", "messages", "attachments", "store"}


class Step(NamedTuple):
    kind: str
    """A role, `reasoning`, `tool call`, `tool result` or `tool error`."""
    text: str


class Grade(NamedTuple):
    scorer: str
    value: str
    answer: str
    """What the scorer took from the reply."""
    reasons: str
    judge: str
    """The models that the scorer asked, if any."""


class Exchange(NamedTuple):
    """A model wrote some of this: show it only as text."""

    question: str
    reply: str | None
    """None if the sample ended in an error."""
    target: str
    rubrics: dict[str, str]
    """For each scorer that asked a model, the first thing that it asked."""
    id: str
    epoch: int
    error: str
    prompt: list[Step]
    """All that was sent before the model first spoke."""
    steps: list[Step]
    """What passed between that and the reply."""
    grades: list[Grade]
    opposing: str | None = None
    """The reply that a judge compared this one with."""
    criterion: str = ""


def read_exchange(path: Path, uuid: str, id: int | str, epoch: int) -> Exchange | None:
    """None unless that sample is at that place. A large log's summaries take seconds to read."""
    with _reading(path), suppress(IndexError):
        sample = read_eval_log_sample(path, id, epoch, resolve_attachments=True)
        return _exchange(sample) if sample.uuid == uuid else None
    return None


def read_exchanges(path: Path, uuids: Iterable[str], brief: bool) -> dict[str, Exchange]:
    """Those that the log holds; no other sample is read. If `brief`, no transcript is kept."""
    found: dict[str, Exchange] = {}
    with _reading(path):
        places = _places(path, path.stat().st_mtime_ns)
        held = [uuid for uuid in uuids if uuid in places]
        for start in range(0, len(held), _AT_ONCE):
            some = held[start : start + _AT_ONCE]
            samples = read_eval_log_samples_by_id(
                path,
                [places[uuid] for uuid in some],
                resolve_attachments=not brief,
                exclude_fields=_BULK if brief else None,
            )
            found |= dict(zip(some, map(_exchange, samples), strict=True))
    return found


def judges_in(log: EvalLog) -> dict[str, str]:
    """For each scorer that asked some models, their names."""
    found = defaultdict(set)
    for sample in with_events(log, likeliest_judged(log)):
        for scorer, call in _judge_calls(sample):
            found[scorer].add(call.model)
    return {scorer: listed(sorted(models)) for scorer, models in found.items()}


def likeliest_judged(log: EvalLog) -> list[EvalSample]:
    """A scorer may ask only now and then, so these are where the most models were used."""
    scored = (one for one in log.samples or [] if one.scores)
    return sorted(scored, key=lambda one: -len(one.model_usage))[:_SEARCHED]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise InputError(f"{path} cannot be read as an Inspect log: {describe(error)}") from error


@lru_cache(32)
def _places(path: Path, modified: int) -> dict[str | None, tuple[int | str, int]]:
    return {one.uuid: (one.id, one.epoch) for one in read_eval_log_sample_summaries(path)}


def _exchange(sample: EvalSample) -> Exchange:
    choices = map("{}) {}".format, chain(ascii_uppercase, count(1)), sample.choices or [])
    question = "\n".join([question_text(sample, with_media=False), *choices])
    reply = None if sample.error else remove_secrets(sample.output.completion)
    calls = defaultdict(list)
    for scorer, call in _judge_calls(sample):
        calls[scorer].append(call)
    rubrics = {name: "\n\n".join(one.text for one in own[0].input) for name, own in calls.items()}
    begun, opponent = _first_word(sample.messages), opponent_in(sample.scores)
    steps = _steps(sample.messages[begun:])
    return Exchange(
        question=remove_secrets(question),
        reply=reply,
        target=sample.target if isinstance(sample.target, str) else "\n".join(sample.target),
        rubrics={name: remove_secrets(asked) for name, asked in rubrics.items()},
        id=str(sample.id),
        epoch=sample.epoch,
        error=redact(sample.error.message) if sample.error else "",
        prompt=_steps(sample.messages[:begun]),
        steps=steps[:-1] if steps[-1:] == [("assistant", reply)] else steps,
        grades=list(_grades(sample, calls)),
        opposing=(other := opponent.get("reply")) and remove_secrets(other),
        criterion=opponent.get("criterion", ""),
    )


def _first_word(messages: list[ChatMessage]) -> int:
    """Worked examples are an assistant's messages too, but no model generated them."""
    spoken = [place for place, one in enumerate(messages) if one.role == "assistant"]
    generated = (place for place in spoken if messages[place].source == "generate")
    return next(generated, spoken[0] if spoken else len(messages))


def _steps(messages: list[ChatMessage]) -> list[Step]:
    found = (step for message in messages for step in _parts(message))
    return [Step(kind, remove_secrets(text)) for kind, text in found if text]


def _parts(message: ChatMessage) -> Iterator[tuple[str, str]]:
    speaker = "tool result" if message.role == "tool" else message.role
    for part in [] if isinstance(message.content, str) else message.content:
        if part.type == "reasoning":
            yield "reasoning", part.summary or "" if part.redacted else part.reasoning
        elif part.type == "tool_use":
            yield "tool call", f"{part.name}({part.arguments})"
            yield ("tool error", part.error) if part.error else ("tool result", part.result)
        elif part.type != "text":
            yield speaker, f"({part.type}, not shown here)"
    yield speaker, message.text
    if message.role == "tool" and message.error:
        yield "tool error", message.error.message
    for call in message.tool_calls or [] if message.role == "assistant" else []:
        yield "tool call", f"{call.function}({json.dumps(call.arguments, ensure_ascii=False)})"


def _grades(sample: EvalSample, calls: dict[str, list[ModelEvent]]) -> Iterator[Grade]:
    for scorer, score in (sample.scores or {}).items():
        asked = calls.get(scorer, [])
        reasons = score.explanation or "\n\n".join(call.output.completion for call in asked)
        # Many scorers hand the whole reply back as their answer, or their explanation.
        answer, reasons = (
            "" if text.strip() == sample.output.completion.strip() else remove_secrets(text)
            for text in (score.answer or "", reasons)
        )
        judges = ", ".join(sorted({call.model for call in asked}))
        yield Grade(scorer, remove_secrets(_in_words(score.value)), answer, reasons, judges)


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        parts = {name: _in_words(part) for name, part in value.items() if part is not None}
        given = [f"{name} {part}" for name, part in parts.items() if part != "nan"]
        return ", ".join(given) or "none"
    return f"{value:.10g}" if isinstance(value, float) else _LETTERS.get(str(value), str(value))


def _judge_calls(sample: EvalSample) -> Iterator[tuple[str, ModelEvent]]:
    nodes = list(event_tree(sample.events))
    for node in nodes:
        if isinstance(node, EventTreeSpan) and node.type == "scorer":
            events = event_sequence(node.children)
            yield from ((node.name, one) for one in events if isinstance(one, ModelEvent))
        elif isinstance(node, EventTreeSpan):
            nodes += node.children
