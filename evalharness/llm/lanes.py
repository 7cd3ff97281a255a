"""Inspect's loop uses one core, so many samples are shared among workers, a lane to each.

A lane has its share of the samples and of the connections. It sends each reply here as it arrives,
and whatever a worker cannot do is done here, from the replies so far.
"""

import sys
from collections import Counter
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import inspect_ai
from inspect_ai.model import GenerateConfig, ModelInfo, get_model_info, set_model_info
from inspect_ai.util import AdaptiveConcurrency

from evalharness.core import InputError, describe
from evalharness.core.secrets import redact
from evalharness.llm.eval_call import Answered, Sitting, TaskFailed, Turn, Voice, ask
from evalharness.llm.installed_tasks import package_version
from evalharness.llm.models import Speaker
from evalharness.llm.parts import Script, ask_in_parts, parts_of
from evalharness.llm.questions import cut_down
from evalharness.llm.replies import Journal, mark_of
from evalharness.llm.slots import shared_in

if TYPE_CHECKING:
    from evalharness.learners import Executor

FEWEST_IN_A_LANE = 1000
"""Samples, over all models, prompts and epochs. Fewer do not repay a worker's start."""
_PROBED = 3
Who = tuple[str | None, str]
"""A model's role, if it has one, and its name."""


@dataclass
class Lanes:
    executor: "Executor"
    folder: Path
    """Where logs wait for the run to be saved."""
    announce: Callable[[str], None]

    def ask(self, turns: list[Turn], on_reply: Callable[[str], None]) -> list[Script]:
        with TemporaryDirectory() as scratch:
            asking = _Asking(self, turns, on_reply, Path(scratch))
            try:
                return asking.in_lanes(self._count(turns))
            except TaskFailed:
                if not asking.is_divided:
                    raise
                return asking.undivided()  # a metric may need samples that a part lacks

    def _count(self, turns: list[Turn]) -> int:
        (voice, sitting), work = turns[0], sum(turn.size for turn in turns)
        speakers = [one.speaker for one in _voices(turns).values()]
        # Weights, objects, sandboxes and a release's slots belong to this process.
        if (
            work < 2 * FEWEST_IN_A_LANE
            or any(one.is_local or not isinstance(one.spec, str) for one in speakers)
            or sitting.task.sandbox
            or sitting.options.get("sandbox")
            or any(sample.sandbox for sample in sitting.samples)
            or sitting.are_trials
            or shared_in.get()
        ):
            return 1
        most = _connections(voice.speaker.settings), len(sitting.samples)
        return min(work // FEWEST_IN_A_LANE, *most, self.executor.backend.slots())


class _Asking:
    def __init__(
        self, lanes: Lanes, turns: list[Turn], on_reply: Callable[[str], None], scratch: Path
    ) -> None:
        self.lanes, self.turns, self.on_reply, self.scratch = lanes, turns, on_reply, scratch
        self.voices = _voices(turns)
        self.is_divided = False
        self.journals: dict[Who, Journal] = {}
        self.before: dict[Who, int] = {}
        """How many replies each journal began with."""

    def in_lanes(self, count: int) -> list[Script]:
        if count == 1 and all(len(parts_of(turn)) == 1 for turn in self.turns):
            return self._scripts(self._here(self.turns))
        self._open_journals()
        if count > 1 and (why := self._why_not_in_workers()):
            self.lanes.announce(f"Asking in one process, since {why}.")
            count = 1
        self.is_divided = True
        if count == 1:
            return self._settled(self._here(self._recalling(self.turns)))
        shares = _shares(_connections(self.turns[0].voice.speaker.settings), count)
        lanes = list(zip(*(_dealt(turn, shares) for turn in self.turns), strict=True))
        return self._settled(self._in_workers(list(map(list, lanes))))

    def undivided(self) -> list[Script]:
        return self._settled(self._here(self._recalling(self.turns), lambda turn: [turn]))

    def _open_journals(self) -> None:
        """Even with no cache, what is asked again must not be paid for again."""
        for number, (who, voice) in enumerate(self.voices.items()):
            self.journals[who] = Journal(voice.journal().path or self.scratch / str(number), [])
            self.before[who] = self.journals[who].count()

    def _why_not_in_workers(self) -> str | None:
        """By asking a few samples here."""
        (turn,), pack = self._recalling(self.turns[:1]), self.lanes.executor.pack
        try:
            before = pack(task := _bare(turn.sitting).task)
        except Exception as error:
            return redact(f"the task cannot be sent to a worker ({describe(error)})")
        try:
            asked = set(ask(*turn.of(turn.sitting.samples[-_PROBED:])).log.stats.model_usage)
        except TaskFailed as failure:
            asked = failure.models
        if asked - {str(voice.model) for voice in self.voices.values()}:
            return "the task asks a model of its own, which is not named by --role"
        if "torch" in sys.modules:
            return "each worker might load the weights that the task uses"
        return None if pack(task) == before else "the task keeps state between samples"

    def _in_workers(self, lanes: list[list[Turn]]) -> list[tuple[int, Script]]:
        marks = [
            {mark_of(one.id, one.input).encode() for turn in lane for one in turn.sitting.samples}
            for lane in lanes
        ]
        every = set[bytes]().union(*marks)
        identities = {who: voice.speaker.identity() for who, voice in self.voices.items()}

        def lane_at(number: int) -> _Lane:
            others = every - marks[number]
            seats = {
                who: _Seat(
                    _with_share(voice.speaker, number, len(lanes)),
                    identities[who],
                    get_model_info(voice.model),
                    list(self.journals[who].lines(without=others)),
                )
                for who, voice in self.voices.items()
            }
            turns = [(voice.speaker.name, _bare(sitting)) for voice, sitting in lanes[number]]
            return _Lane(seats, turns, _versions(turns[0][1]))

        parts: list[list[tuple[int, Script]]] = [[] for _ in lanes]
        lost: dict[int, str] = {}
        calls = list(map(lane_at, range(len(lanes))))
        for number, told in self.lanes.executor.stream(_work, calls):
            match told:
                case ("kept", who, line):
                    self.journals[who].write(line)
                case ("reply", name):
                    self.on_reply(name)
                case ("part", place, answered):
                    parts[number].append((place, Script.of(answered, self.lanes.folder)))
                case _:
                    lost[number] = redact(told.reason)
        for why in dict.fromkeys(lost.values()):
            self.lanes.announce(f"A worker failed, so its items are finished here: {why}")
        for number in lost:
            parts[number] = self._here(self._recalling(lanes[number], every - marks[number]))
        return [part for lane in parts for part in lane]

    def _here(
        self, turns: list[Turn], divide: Callable[[Turn], list[Turn]] = parts_of
    ) -> list[tuple[int, Script]]:
        parts = ask_in_parts(turns, self.on_reply, divide)
        return [(place, Script.of(answered, self.lanes.folder)) for place, answered in parts]

    def _recalling(self, turns: list[Turn], without: Container[bytes] = ()) -> list[Turn]:
        """With the replies so far, but for those of the samples with these marks."""

        def read(journal: Journal) -> Journal:
            return Journal(journal.path, journal.lines(without))

        voices = {
            who: replace(voice, journal=partial(read, self.journals[who]))
            for who, voice in self.voices.items()
        }
        return _voiced([(voice.speaker.name, sitting) for voice, sitting in turns], voices)

    def _scripts(self, parts: list[tuple[int, Script]]) -> list[Script]:
        return [
            Script.join([script for own, script in parts if own == place])
            for place in range(len(self.turns))
        ]

    def _settled(self, parts: list[tuple[int, Script]]) -> list[Script]:
        """A reply that was paid for just now, and then recalled, does not count as reused."""
        scripts, given = self._scripts(parts), Counter[str]()
        for (voice, _), script in zip(self.turns, scripts, strict=True):
            given[voice.speaker.name] += script.paid + script.reused
        for name in given:
            given[name] -= self.journals[None, name].count() - self.before[None, name]
        return [
            replace(script, reused=max(given.pop(voice.speaker.name, 0), 0))
            for (voice, _), script in zip(self.turns, scripts, strict=True)
        ]


@dataclass(frozen=True)
class _Seat:
    """A model, as it is sent to a worker."""

    speaker: Speaker
    identity: dict[str, Any]
    info: ModelInfo | None
    kept: list[bytes]


@dataclass(frozen=True)
class _Lane:
    seats: dict[Who, _Seat]
    turns: list[tuple[str, Sitting]]
    versions: tuple[str, str | None]


def _versions(sitting: Sitting) -> tuple[str, str | None]:
    return inspect_ai.__version__, package_version(sitting.task.name)


def _work(tell: Callable[[tuple], None], lane: _Lane) -> None:
    """In a worker, which takes its keys from its own environment."""
    if _versions(lane.turns[0][1]) != lane.versions:
        raise InputError("It has another version of Inspect, or of the task's package.")
    voices = {}
    for who, seat in lane.seats.items():
        if seat.speaker.identity() != seat.identity:
            raise InputError(f"{seat.speaker.name} has another address there.")
        if seat.info:  # with the prices, for a cost limit
            set_model_info(seat.speaker.name, seat.info)
        journal = partial(_Relayed, seat.kept, partial(_tell_kept, tell, who))
        voices[who] = Voice(seat.speaker, seat.speaker.load(), journal)
    turns = _voiced(lane.turns, voices)
    for place, answered in ask_in_parts(turns, lambda name: tell(("reply", name))):
        _require_no_fault_of_place(answered)
        tell(("part", place, answered))


def _require_no_fault_of_place(answered: Answered) -> None:
    """An error that no provider caused may be the worker's own, such as a missing file."""
    explained = {id for *_, id in answered.failed}
    for sample in answered.log.samples or []:
        if sample.error and str(sample.id) not in explained:
            raise InputError(redact(sample.error.message)[:200])


def _tell_kept(tell: Callable[[tuple], None], who: Who, line: str) -> None:
    tell(("kept", who, line))


class _Relayed(Journal):
    def __init__(self, lines: list[bytes], send: Callable[[str], None]) -> None:
        super().__init__(None, lines)
        self.send = send

    def write(self, line: str) -> None:
        self.send(line)


def _voices(turns: list[Turn]) -> dict[Who, Voice]:
    roles = turns[0].sitting.roles.items()
    own: dict[Who, Voice] = {(None, voice.speaker.name): voice for voice, _ in turns}
    return own | {(role, voice.speaker.name): voice for role, voice in roles}


def _voiced(turns: list[tuple[str, Sitting]], voices: dict[Who, Voice]) -> list[Turn]:
    roles = {role: voice for (role, _), voice in voices.items() if role}
    return [Turn(voices[None, name], replace(sitting, roles=roles)) for name, sitting in turns]


def _bare(sitting: Sitting) -> Sitting:
    """Without models, or the samples of other lanes."""
    return replace(sitting, task=cut_down(sitting.task, sitting.samples[:1]), roles={})


def _dealt(turn: Turn, shares: list[int]) -> list[Turn]:
    """At least one sample to each."""
    samples, spare = turn.sitting.samples, len(turn.sitting.samples) - len(shares)
    ends = (n + spare * part // sum(shares) for n, part in enumerate(accumulate(shares), 1))
    return [turn.of(samples[start:end]) for start, end in pairwise([0, *ends])]


def _shares(total: int, count: int) -> list[int]:
    return [total // count + (number < total % count) for number in range(count)]


def _adaptive(config: GenerateConfig) -> AdaptiveConcurrency:
    given = config.adaptive_connections
    if isinstance(given, AdaptiveConcurrency):
        return given
    return AdaptiveConcurrency() if given in (None, True) else AdaptiveConcurrency(max=given)


def _connections(config: GenerateConfig) -> int:
    """The fewest that there are to share; 1 where only the provider knows."""
    if config.batch or (config.adaptive_connections is False and not config.max_connections):
        return 1
    return config.max_connections or _adaptive(config).min


def _with_share(speaker: Speaker, number: int, count: int) -> Speaker:
    """Inspect holds every other model that a sample asks to the same limit."""
    config = speaker.config
    if config.max_connections:
        own: dict[str, Any] = {"max_connections": _shares(config.max_connections, count)[number]}
    else:
        whole = _adaptive(config)
        ends = {end: _shares(getattr(whole, end), count)[number] for end in ("min", "start", "max")}
        own = {"adaptive_connections": whole.model_copy(update=ends)}
    return replace(speaker, config=config.model_copy(update=own))
