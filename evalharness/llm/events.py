"""What only a transcript tells: how a sample began, what was sent, and who answered."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from inspect_ai.event import ModelEvent, SampleInitEvent
from inspect_ai.log import EvalLog, EvalSample, read_eval_log_samples_by_id

from evalharness.core import Finding, listed
from evalharness.core.errors import counted
from evalharness.core.finding import EVERY_METRIC

SAMPLING = ("temperature", "top_p", "top_k", "seed", "frequency_penalty", "presence_penalty")
"""Providers spell these alike, so one that is not in a request was not sent."""
_FIRST_SAMPLES = 5
"""Inspect logs only the first few requests to each model."""
_AT_ONCE = 200


def first_metadata(log: EvalLog) -> dict[str, dict[str, Any]]:
    """Each id's metadata as the task gave it. A sample's own is what its solvers left there."""
    samples = {str(sample.id): sample for sample in reversed(log.samples or [])}
    return {
        str(sample.id): event.sample.metadata or {}
        for sample in with_events(log, list(samples.values()))
        for event in sample.events
        if isinstance(event, SampleInitEvent)
    }


def delivery_notes(log: EvalLog) -> list[Finding]:
    return [*_dropped_settings(log), *_fallbacks(log)]


def first_samples(log: EvalLog) -> list[EvalSample]:
    return sorted(log.samples or [], key=lambda sample: sample.started_at or "")[:_FIRST_SAMPLES]


def _dropped_settings(log: EvalLog) -> Iterator[Finding]:
    dropped = {
        event.model: _unsent(event)
        for sample in with_events(log, first_samples(log))
        for event in sample.events
        if isinstance(event, ModelEvent) and event.call and not event.error
    }
    for model, names in dropped.items():
        if names and not model.startswith("mockllm/"):
            message = f"The provider of {model} was not sent {listed(names)}, and used its own."
            yield Finding(kind="dropped_settings", severity="info", message=message)


def _unsent(event: ModelEvent) -> list[str]:
    sent = tuple(_fields(event.call.request if event.call else {}))
    return [
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
        for name in SAMPLING
        if (value := getattr(event.config, name)) is not None
        and not any(field.endswith(name.replace("_", "")) for field in sent)
    ]


def _fields(request: dict[str, Any]) -> Iterator[str]:
    """Names at any depth, without case or underscores: `topP`, `random_seed`."""
    for name, value in request.items():
        if isinstance(value, dict):
            yield from _fields(value)
        elif value is not None:
            yield name.replace("_", "").lower()


def _fallbacks(log: EvalLog) -> Iterator[Finding]:
    replies: Counter[tuple[str, str]] = Counter()
    for sample in log.samples or []:
        for one in sample.model_fallbacks or []:
            replies[one.model, one.fallback_model] += one.count
    for (asked, answered), count in replies.items():
        yield Finding(
            kind="fallback_replies",
            severity="warning",
            message=f"{answered} answered {counted(count, 'request')} in place of {asked}, and "
            f"the figures of {log.eval.model} include them.",
            evidence={"replies": count},
            fix="a run without fallback models",
            undermines=[EVERY_METRIC],
            vouch="fallback",
        )


def with_events(log: EvalLog, samples: Sequence[EvalSample]) -> Iterator[EvalSample]:
    """A log's file is read without its transcripts, which are fetched here a few at a time."""
    if not log.location.endswith(".eval"):
        yield from samples
        return
    for start in range(0, len(samples), _AT_ONCE):
        wanted = [(sample.id, sample.epoch) for sample in samples[start : start + _AT_ONCE]]
        unread = {"messages", "attachments", "store", "timelines"}
        yield from read_eval_log_samples_by_id(log.location, wanted, exclude_fields=unread)
