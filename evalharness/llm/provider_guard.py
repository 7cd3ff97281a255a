"""Stands between Inspect and a provider: replays kept replies, and stops a hopeless run."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from inspect_ai.log import transcript
from inspect_ai.model import Model, ModelOutput
from inspect_ai.solver._task_state import TaskState, sample_state

from evalharness.core import InputError, describe
from evalharness.core.digests import digest_of
from evalharness.core.secrets import remove_secrets
from evalharness.llm.replies import Journal, mark_of, request_key
from evalharness.llm.slots import slot

TOOK = "evalharness_seconds"
"""In a reply's metadata. Of a kept reply, Inspect would time only the recall."""
GIVE_UP_AFTER = 60
"""Failed requests, with not one reply, after which a model is taken to be out of reach."""
_HELD = "-failed"


class OutOfReach(RuntimeError):
    pass


def hold_failures(journal: Callable[[], Journal], keys: Iterable[str]) -> None:
    """Once a stage is judged its failures are final, so that a resumed run judges the same."""
    if keys := list(keys):
        kept = journal()
        for key in keys:
            kept.keep(key + _HELD, ModelOutput())


@dataclass
class Watch:
    journal: Journal
    on_request: Callable[[TaskState], None] = lambda _: None
    on_reply: Callable[[], None] = lambda: None
    alike: frozenset[str] = frozenset()
    """The ids of samples that share a question."""
    is_role: bool = False
    holds_failures: bool = False
    epochs_done: int = 0
    unanswered: dict[str, str] = field(default_factory=dict)
    """The key of each request that got no reply, and the id of its sample."""
    reused: Counter[str] = field(default_factory=Counter)
    paid: Counter[str] = field(default_factory=Counter)
    """These two count replies by the id of their sample."""
    has_replied: bool = False
    failures: int = 0
    last_failure: str = ""
    mistake: InputError | None = None
    """Inspect turns an exception into one sample's error; this one ends the run."""

    @contextmanager
    def over(self, model: Model) -> Iterator[None]:
        """Replaces the provider's `generate` for a while, for want of a public way.

        Inspect's hooks cannot supply a reply, and a wrapping `ModelAPI` would hide the provider's
        class, by which Inspect names the model, pools connections and bridges agents.
        """
        generate = model.api.generate

        async def watched(**request: Any) -> Any:
            self._check(model)
            if state := sample_state():
                self.on_request(state)
            key, id = request_key(**request) + self._trial(state), str(state and state.sample_id)
            sent = self.journal.recall(key, asker := _asker(state))
            if sent is None:
                async with slot(str(model), request["config"].max_connections):
                    sent = await self._ask(generate, request, key, id, asker)
            else:
                sent.metadata = {TOOK: None} | (sent.metadata or {})
                self.reused[id] += 1
            self.on_reply()
            return sent

        model.api.generate = watched  # type: ignore[method-assign, assignment]
        try:
            yield
        finally:
            model.api.generate = generate  # type: ignore[method-assign]

    def _trial(self, state: TaskState | None) -> str:
        """Epochs, and samples that look alike, send equal requests. Each gets its own reply."""
        if state is None:
            return ""
        # Models are asked at once, and a judge's reply must go back to the same one each time.
        served = digest_of(str(state.model))[:16] * self.is_role
        epoch, is_alike = state.epoch + self.epochs_done, str(state.sample_id) in self.alike
        if epoch == 1 and not is_alike:
            return served
        return served + digest_of([epoch, is_alike and state.sample_id])

    async def _ask(
        self, generate: Callable[..., Any], request: dict[str, Any], key: str, id: str, asker: str
    ) -> Any:
        if self.holds_failures and key + _HELD in self.journal.kept:
            raise OutOfReach("it failed in a stage that has already been judged")
        self.unanswered[key] = id
        if self.failures >= GIVE_UP_AFTER and not self.has_replied:
            raise OutOfReach(f"gave up after {self.failures} failed requests: {self.last_failure}")
        start = time.perf_counter()
        try:
            sent = await generate(**request)
        except Exception as error:
            self._fail(error)
            raise
        reply = sent[0] if isinstance(sent, tuple) else sent
        if isinstance(reply, ModelOutput):
            self.has_replied = True
            self.paid[id] += 1
            self.unanswered.pop(key, None)
            # A provider may know the time of the request that succeeded, without its retries.
            call = sent[1] if isinstance(sent, tuple) else None
            took = (call and call.time) or time.perf_counter() - start
            reply.metadata = (reply.metadata or {}) | {TOOK: took}
            self.journal.keep(key, reply, asker)
        else:
            self._fail(reply)
        return sent

    def _fail(self, error: Exception) -> None:
        self.failures, self.last_failure = self.failures + 1, describe(error)
        # Inspect is about to write the error, which may quote the key, to its trace file.
        for handler in logging.getLogger("inspect_ai").handlers:
            handler.addFilter(_hide_keys)

    def _check(self, model: Model) -> None:
        if not self.is_role and _is_scoring():
            self.mistake = InputError(
                f"This task's scorer asks a model, and none is named, so {model} would judge "
                "itself. Name a judge, as in --role grader=MODEL."
            )
        if self.mistake:
            raise self.mistake


def _asker(state: TaskState | None) -> str:
    """The sample, and the prompt that it is asked under."""
    if state is None:
        return ""
    prompts = [message.text for message in state.messages if message.role == "user"]
    return mark_of(state.sample_id, state.input) + digest_of(prompts[:1])[:8]


def _hide_keys(record: logging.LogRecord) -> bool:
    record.msg, record.args = record.getMessage(), None
    for name, value in vars(record).items():
        if isinstance(value, str):
            setattr(record, name, remove_secrets(value))
    return True


def _is_scoring() -> bool:
    spans = (event.name for event in reversed(transcript().events) if event.event == "span_begin")
    return next((name for name in spans if name in ("solvers", "scorers")), None) == "scorers"
