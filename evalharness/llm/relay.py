"""Keeps providers busy between the stages of a test: one call of Inspect serves them all.

Once the last sample of a stage has begun, a few of the next stage's follow it, and are answered
while its slowest reply arrives and it is judged. Inspect runs in a thread, and this one judges.
"""

import asyncio
import contextvars
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import inspect_ai
from inspect_ai.log import EvalLog
from inspect_ai.solver import TaskState

from evalharness.llm.eval_call import Call, TaskFailed, Turn
from evalharness.llm.parts import Script, made_lean, parts_of

Parts = list[tuple[Turn, inspect_ai.Task]]


class Relay:
    """`ask` each stage, `finish`, and always `close`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.news: queue.SimpleQueue[str | EvalLog | BaseException] = queue.SimpleQueue()
        self.call: Call | None = None
        self.early: Parts = []
        self.ended: dict[int, EvalLog] = {}

    def ask(
        self, turns: list[Turn], ahead: list[Turn], on_reply: Callable[[str], None]
    ) -> list[Script]:
        """A script has the logs and usage of all that was asked ahead, wanted or not."""
        is_first = self.call is None
        self.call = self.call or Call(turns, self.news.put)
        early, begun = self.early, {id for turn, _ in self.early for id in turn.ids}
        rest = self._parts(
            [t.of([one for one in t.sitting.samples if str(one.id) not in begun]) for t in turns]
        )
        self.early = self._parts(ahead)
        if is_first:
            self._start(rest, at_once=3 * len(turns))
        else:
            self.feed.soon(self.feed.stage, rest, self.early)
        scripts = self._scripts(early + rest, on_reply, is_first)
        self.feed.soon(self.feed.go_ahead)
        return [_only(scripts[turn.voice.speaker.name], turn.ids) for turn in turns]

    def finish(self) -> dict[str, Script]:
        """Each model's answers to what was asked ahead of a stage that never came."""
        return self._scripts(self.early, lambda _: None, is_first=False)

    def close(self) -> None:
        if self.call:
            with self.call:
                self.feed.stop()
                self.thread.join()

    def _parts(self, turns: list[Turn]) -> Parts:
        assert self.call
        return [(part, self.call.task_for(part)) for turn in turns for part in parts_of(turn)]

    def _start(self, first: Parts, at_once: int) -> None:
        call = self.call
        assert call
        self.feed = _Feed(first, self.early, self.news.put)
        for watch in call.watches.values():
            watch.on_request = self.feed.began

        def evaluate() -> None:
            try:
                call.evaluate(self.feed, at_once)
                self.news.put(KeyboardInterrupt())  # as when a solver raises one
            except BaseException as error:
                self.news.put(error)
            finally:
                self.feed.has_begun.set()

        context = contextvars.copy_context()
        self.thread = threading.Thread(target=context.run, args=[evaluate], daemon=True)
        self.thread.start()

    def _scripts(
        self, parts: Parts, on_reply: Callable[[str], None], is_first: bool
    ) -> dict[str, Script]:
        found: dict[str, list[Script]] = {}
        for turn, task in parts:
            assert self.call
            header = self._await(Call.number_of(task), on_reply)
            failure = None
            try:
                self.call.check(header)
            except TaskFailed as error:
                failure = error
            # A metric may fail on a few samples. Later figures are of all the stages together.
            if failure and (is_first or not Path(header.location).is_file()):
                raise failure
            answered = made_lean(self.call.answered(turn, header.location), turn)
            if failure and len(answered.log.samples or []) < turn.size:
                raise failure
            found.setdefault(turn.voice.speaker.name, []).append(Script.of(answered, self.folder))
        return {name: Script.join(scripts) for name, scripts in found.items()}

    def _await(self, number: int, on_reply: Callable[[str], None]) -> EvalLog:
        while number not in self.ended:
            match self.news.get():
                case str(name):
                    on_reply(name)
                case EvalLog() as header:
                    self.ended[Call.number_of(header.eval)] = header
                case BaseException() as error:
                    raise error
        return self.ended.pop(number)


def _only(script: Script, ids: set[str]) -> Script:
    samples = [one for one in script.log.samples or [] if str(one.id) in ids]
    log = script.log.model_copy(update={"samples": samples})
    return replace(script, log=log, failed=[one for one in script.failed if one[-1] in ids])


class _Feed(inspect_ai.TaskSource):
    """Lives in Inspect's event loop. Only `soon` and `stop` are for other threads."""

    def __init__(self, first: Parts, ahead: Parts, on_end: Callable[[EvalLog], None]) -> None:
        self.first, self.ahead, self.on_end = first, ahead, on_end
        self.waiting, self.running = _samples_of(first), len(first)
        self.unsent: list[inspect_ai.Task] = []
        self.is_wanted, self.is_over = asyncio.Event(), False
        self.has_begun = threading.Event()
        self.main: asyncio.Task | None = None

    def initial_tasks(self) -> list[inspect_ai.Task]:
        self.main, self.context = asyncio.current_task(), contextvars.copy_context()
        self.has_begun.set()
        return [task for _, task in self.first]

    async def next_tasks(self) -> list[inspect_ai.Task] | None:
        """Inspect calls this when it is idle, and meanwhile starts nothing that is enqueued."""
        while not (self.unsent or self.is_over):
            self.is_wanted.clear()
            await self.is_wanted.wait()
        return self._taken()

    async def task_complete(self, log: EvalLog) -> None:
        self.running, self.context = self.running - 1, contextvars.copy_context()
        self.on_end(log)

    def began(self, state: TaskState) -> None:
        self.waiting.discard((str(state.model), str(state.sample_id), state.epoch))
        if not self.waiting:
            self.go_ahead()

    def stage(self, parts: Parts, ahead: Parts) -> None:
        self.waiting, self.ahead = _samples_of(parts), ahead
        self._add(parts)

    def go_ahead(self) -> None:
        ahead, self.ahead = self.ahead, []
        self._add(ahead)

    def soon(self, act: Callable[..., object], *given: Parts) -> None:
        self.has_begun.wait()
        with suppress(RuntimeError):  # the call has ended, and has said why
            if self.main:
                self.main.get_loop().call_soon_threadsafe(act, *given, context=self.context.copy())

    def stop(self) -> None:
        self.soon(self._stop)

    def _stop(self) -> None:
        if self.running and self.main:
            self.main.cancel()
        self.is_over = True
        self.is_wanted.set()

    def _add(self, parts: Parts) -> None:
        if tasks := [task for _, task in parts]:
            self.running += len(tasks)
            self.unsent += tasks
        if self.unsent and self.running > len(self.unsent):
            inspect_ai.enqueue_task(self._taken())
        self.is_wanted.set()

    def _taken(self) -> list[inspect_ai.Task]:
        tasks, self.unsent = self.unsent, []
        return tasks


def _samples_of(parts: Parts) -> set[tuple[str, str, int]]:
    return {
        (str(turn.voice.model), id, epoch + 1)
        for turn, _ in parts
        for id in turn.ids
        for epoch in range(turn.sitting.epochs)
    }
