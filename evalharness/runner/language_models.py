"""Language models in an experiment: Inspect runs them, on the items that the split allows."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from evalharness.core import Finding, InputError
from evalharness.core.digests import digest_of, file_digest
from evalharness.core.errors import counted
from evalharness.core.finding import vouched
from evalharness.core.pending import Files
from evalharness.core.policy import Policy
from evalharness.core.run import Candidate, ModelResult, Run, Usage
from evalharness.core.settings import Solving
from evalharness.data.stages import asking_order
from evalharness.runner.experiment import Answerer, Attempt, Experiment
from evalharness.runner.humans import against_humans
from evalharness.runner.importing.units import overlooked_units
from evalharness.runner.sensitivity import sensitivity
from evalharness.scoring.predictions import SLICE
from evalharness.store.attempts import supervisor
from evalharness.store.logs import find_run

if TYPE_CHECKING:
    from evalharness.llm.eval_call import Turn
    from evalharness.llm.exam import Marked, Paper, Seat
    from evalharness.llm.parts import Script

    Ask = Callable[[list[Turn], Callable[[str], None]], list[Script]]

KIND = "language-model"
REORDERED = -1
"""In place of a prompt's number: the first, with the options moved."""
_PART = "-part-"
Sat = tuple[Attempt, str | None]
"""With the first error, if it had any."""
PRETRAINING = Finding(
    kind="pretraining",
    severity="info",
    message="For a language model the seal covers the choice of prompt, not pretraining: a model "
    "may have met these items before.",
)


class LanguageModels:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, task = experiment, experiment.task
        self.models: list[ModelResult] = []
        self.rehearsed: Counter[str] = Counter()
        if not task.model:
            given = (
                task.prompts,
                task.reorder,
                task.shots,
                task.generate,
                task.roles,
                task.model_args,
            )
            solving = (getattr(task, name) for name in Solving.model_fields)
            if any(given) or any(solving) or experiment.execution.reuse:
                raise InputError(
                    "Prompts, examples, roles, limits, --reuse and model settings need a --model."
                )
            return
        # Imported only now, since inspect_ai takes seconds.
        from evalharness.llm.exam import Exam
        from evalharness.llm.lanes import Lanes
        from evalharness.llm.replies import Journals
        from evalharness.runner.task_scores import TaskScores

        _check_room_to_choose(experiment)
        run, execution = experiment.run, experiment.execution
        reuse = find_run(execution.reuse, run.path.parent) if execution.reuse else None
        journals = Journals(
            run.path, resume=execution.cache, reuse=reuse, announce=execution.observer.announce
        )
        self.scores = TaskScores(experiment)
        self.exam = Exam(task, experiment.dataset, journals, self.scores.wanted)
        self.prompts = self.exam.prompts
        self.lanes = Lanes(experiment.executor, run.path, execution.observer.announce)
        shared = {"task": _code_of(run.source.task), "roles": self.exam.role_identities}
        shared |= self.exam.solving
        if self.exam.opponent:  # against another, the same replies would get other scores
            shared["opponent"] = dict(self.exam.identities)[self.exam.opponent]
        isolation = "none" if experiment.split.is_fit_only else "sealed"
        self.models = [
            ModelResult(name=name, kind=KIND, isolation=isolation, identity=identity | shared)
            for name, identity in self.exam.identities
        ]
        if PRETRAINING not in run.findings:
            run.findings += [PRETRAINING, *self._overlooked_units()]

    def validate(self) -> list[Attempt]:
        split = self.experiment.split
        if not len(split.development):
            rows, dataset = np.flatnonzero(split.sealed), split.dataset
            if self.experiment.is_staged:  # then its first stage would ask these anyway
                rows = rows[asking_order(dataset.units[rows], dataset.items[rows])]
            self._rehearse(self.exam.paper([(split.development, rows)]))
            return []
        from evalharness.llm.exam import Seat

        folds = [(split.development[fit], split.development[asked]) for fit, asked in split.folds]
        paper = self.exam.paper(folds)
        rounds = [(paper, list(range(len(self.prompts))))]
        if self.experiment.task.reorder:  # afterwards, so as to reuse what it leaves unchanged
            rounds.append((paper.reordered(), [REORDERED]))
        self._rehearse(paper)
        name, tried = self.experiment.validation_name, defaultdict[str, tuple[Sat, ...]](tuple)
        with self.exam.journals.writing():
            for group in self.exam.together(model.name for model in self.models):
                voices = list(map(self.exam.voice, group))
                for paper, ways in rounds:
                    seats = [Seat(one, self.prompts[max(way, 0)]) for one in voices for way in ways]
                    for sat in self._sit(seats, ways * len(voices), paper, name, self.lanes.ask):
                        tried[sat[0].model.name] += (sat,)
            for entry, error in chain(*tried.values()):
                _require_no_outage(entry, error)
        self._compare_ways(tried)
        return [self._choose(model, tried[model.name]) for model in self.models]

    def ready(self, models: list[ModelResult]) -> Answerer:
        from evalharness.llm.exam import Seat
        from evalharness.llm.instalments import Instalments

        journals, best = self.exam.journals, {model.name: model.best for model in models}
        seats, is_staged = {}, self.experiment.is_staged
        for name, way in best.items():
            voice = self.exam.voice(name)
            earlier = Instalments(voice, not journals.reuse) if is_staged else None
            seats[name] = Seat(voice, self.prompts[way], earlier)
        split = self.experiment.split
        # With folds, every development row has been a training row.
        is_training = split.parts[split.development] == 0
        training = split.development[is_training | split.is_pooled]
        if self.scores.is_from_earlier_release:
            self._rehearse(self.exam.paper([(training, split.validated)]))
        ask = self._asking_ahead(seats, training) or self.lanes.ask
        begin = cache(lambda: self.experiment.while_open.enter_context(journals.writing()))

        def answer(rows: np.ndarray) -> list[Attempt]:
            paper, found = self.exam.paper([(training, rows)]), {}
            begin()
            for group in self.exam.together(best):
                theirs, ways = [seats[name] for name in group], [best[name] for name in group]
                for entry, error in self._sit(theirs, ways, paper, "test", ask):
                    why = error and f"on the test items: {error}"
                    found[entry.model.name] = self._settle(entry, why, "test")
            for entry in () if is_staged else found.values():
                _require_no_outage(entry, entry.model.error)
            return [found[name] for name in best]

        return answer

    def _asking_ahead(self, seats: "dict[str, Seat]", training: np.ndarray) -> "Ask | None":
        """For a test that stops early, if its providers can be kept busy between stages."""
        from evalharness.llm.relay import Relay

        experiment, run = self.experiment, self.experiment.run
        stops_early = run.policy and Policy.parse(run.policy.text).stop_early
        if not (stops_early and self.exam.can_ask_ahead(list(seats))):
            return None
        relay = Relay(run.path)

        def ask(turns: "list[Turn]", on_reply: Callable[[str], None]) -> "list[Script]":
            if relay.call is None:
                experiment.while_open.callback(relay.close)
            paper = self.exam.paper([(training, experiment.ahead.rows)])
            return relay.ask(turns, self.exam.turns(list(seats.values()), paper), on_reply)

        def finish() -> Files:
            files: Files = {}
            for name, script in relay.finish().items():
                self._charge(name, "test", script, 0)
                files |= _logs(log_name(run, name, "test", run.model(name).best, "-ahead"), script)
            return files

        experiment.ahead.finish = finish
        return ask

    def _overlooked_units(self) -> list[Finding]:
        """No audit reads a task's metadata, where a field may show that samples are related."""
        if self.exam.questions is None:
            return []
        dataset, fields = self.experiment.dataset, list(self.exam.questions.annotations)
        block = dataset.frame[fields].add_prefix(SLICE).assign(group=dataset.units)
        return vouched(overlooked_units(block), self.experiment.task.allow)

    def _rehearse(self, paper: "Paper") -> None:
        """Find a mistake before it costs a look, or more than a few replies."""
        for model in self.models if self.scores.are_in_doubt or self.exam.may_not_start else []:
            voice = self.exam.voice(model.name)
            self.exam.journals.begin()
            before = len(voice.journal())
            problem = self.exam.rehearse(voice, paper, self.prompts[0])
            self.rehearsed[model.name] = len(voice.journal()) - before
            if problem:
                self.scores.check(problem)
                break

    def _compare_ways(self, tried: dict[str, tuple[Sat, ...]]) -> None:
        split, count = self.experiment.validation_name, len(self.prompts)
        ways = [f"prompt {n + 1}" for n in range(count)] if count > 1 else ["options in order"]
        ways += ["prompt 1 with " * (count > 1) + "options moved"] * self.experiment.task.reorder
        asked = {
            name: {
                way: entry.predictions.outcomes(name, split) if entry.predictions else None
                for way, (entry, _) in zip(ways, sat, strict=True)
            }
            for name, sat in tried.items()
        }
        for model in self.models if len(ways) > 1 else []:
            baseline = self.experiment.run.baseline
            theirs = asked.get(baseline or "") if model.name != baseline else None
            model.analyses += sensitivity(self.experiment.scorers[0], asked[model.name], theirs)

    def _choose(self, model: ModelResult, tried: tuple[Sat, ...]) -> Attempt:
        name = self.experiment.validation_name
        files = {name: content for entry, _ in tried for name, content in entry.files.items()}
        tried = tried[: len(self.prompts)]  # an order of options is measured, and never chosen
        scorer = self.experiment.scorers[0]
        values = [
            scorer.value(entry.predictions.outcomes(model.name, name))
            if entry.predictions
            else None
            for entry, _ in tried
        ]
        model.candidates = [
            Candidate(params={"prompt": prompt} if prompt else {}, score=value, error=error)
            for prompt, value, (_, error) in zip(self.prompts, values, tried, strict=True)
        ]
        sign = 1 if scorer.direction(self.experiment.dataset.problem) else -1
        model.best = int(np.argmax([-np.inf if one is None else sign * one for one in values]))
        model.params = model.candidates[model.best].params
        return self._settle(replace(tried[model.best][0], files=files), tried[model.best][1], name)

    def _settle(self, entry: Attempt, error: str | None, split: str) -> Attempt:
        if entry.predictions is None:
            entry.model.status, entry.model.error = "failed", error
        else:
            found = entry.model.analyses + against_humans(self.experiment, entry.predictions, split)
            entry.model.analyses = list({one.name: one for one in found}.values())
        return entry

    def _sit(
        self, seats: "list[Seat]", ways: list[int], paper: "Paper", split: str, ask: "Ask"
    ) -> list[Sat]:
        """All at once. `ways` has the number of each seat's prompt."""
        observer, start = self.experiment.execution.observer, time.perf_counter()
        turns = self.exam.turns(seats, paper)
        names = [seat.voice.speaker.name for seat in seats]
        prompts, replies, ended = Counter(names), Counter[str](), dict[str, float]()
        items, epochs = len(paper.rows), turns[0].sitting.epochs
        before = items - len(turns[0].sitting.samples)

        def advance(name: str) -> None:
            ended[name], total = time.perf_counter(), items * prompts[name]
            replies[name] += 1
            done = min(before + replies[name] // epochs, total)
            observer.advance(_step(name, split, min(ways[0], 0)), done, total)

        scripts, sat = ask(turns, advance), []
        now = time.perf_counter()
        for seat, name, way, turn, script in zip(seats, names, ways, turns, scripts, strict=True):
            marked = self.exam.mark(seat, paper, turn, script)
            self._charge(name, split, script, (ended.get(name, now) - start) / prompts[name])
            files = _logs(log_name(self.experiment.run, name, split, way), script)
            sat.append(self._entry(name, marked, files, paper, split, way))
        return sat

    def _charge(self, name: str, split: str, script: "Script", seconds: float) -> None:
        model, usage = self.experiment.run.model(name), self.exam.usage(script)
        reused = max(usage.reused - self.rehearsed.pop(name, 0), 0)
        spent = usage.model_copy(update={"seconds": seconds, "reused": reused})
        model.usage[split] = model.usage.get(split, Usage(cost=0.0)) + spent
        model.seconds += seconds

    def _entry(
        self, name: str, marked: "Marked", files: Files, paper: "Paper", split: str, prompt: int
    ) -> Sat:
        model, observer = self.experiment.run.model(name), self.experiment.execution.observer
        findings = self.experiment.run.findings
        findings += [note for note in marked.notes if note not in findings]
        if marked.answers is None:
            return Attempt(model, None, files), marked.error
        if marked.error:
            errors = (marked.answers["status"] == "error").sum()
            step = _step(name, split, prompt)
            observer.announce(f"{step}: {counted(errors, 'error')}, such as {marked.error}")
        if marked.problem:
            self.scores.take(marked.problem)
        answers = {name: column.array for name, column in marked.answers.items()}
        made = self.experiment.predictions(model.name, split, paper.rows, answers)
        return Attempt(model, made, files), None


def _step(model: str, split: str, prompt: int) -> str:
    way = " reordered" if prompt == REORDERED else f" {prompt + 1}" * bool(prompt)
    return f"{model.rpartition('/')[2]}, {split}{way}"


def _require_no_outage(entry: Attempt, error: str | None) -> None:
    """A release can be resumed, so it shows no result, and takes no look, until that is over."""
    from evalharness.llm.instalments import is_outage

    if not supervisor.get():
        return
    if entry.predictions is None:
        raise InputError(f"{entry.model.name} failed: {error}")
    statuses = entry.predictions.frame["status"]
    if is_outage(errors := (statuses == "error").sum(), len(statuses)):
        raise InputError(
            f"{entry.model.name} failed on {errors:,} of {len(statuses):,} items. Once that is "
            "mended, the same command asks only those."
        )


def _check_room_to_choose(experiment: Experiment) -> None:
    task, split = experiment.task, experiment.split
    if (len(task.prompts) > 1 or task.shots) and not len(split.development):
        raise InputError(
            "--all-items leaves no item to compare prompts on or to take examples from. "
            "Give one --prompt and no --shots, or leave out --all-items."
        )
    if task.reorder and not len(split.development):
        raise InputError("--reorder asks validation items, and --all-items leaves none.")
    if task.shots and split.is_fit_only:
        raise InputError("This table is too small to hold examples apart. Leave out --shots.")


def _code_of(task: str | None) -> str | None:
    """A task file's digest, or its package's version."""
    from evalharness.llm.installed_tasks import package_version

    file = (task or "").rpartition("@")[0]
    return file_digest(Path(file)) if file else task and package_version(task)


def log_name(run: Run, model: str, split: str, prompt: int, ending: str = "") -> str:
    """Where in a run's folder Inspect's own log is."""
    number = f"-prompt-{prompt + 1}" * (len(run.settings.prompts) > 1)
    number = "-reordered" if prompt == REORDERED else number
    if split == "test" and run.staging:
        number += f"-stage-{len(run.staging.stages) + 1}"
    return f"inspect/{file_stem(model)}-{split}{number}{ending}.eval"


def parts_in(run: Run, log: str) -> list[str]:
    """The files that hold a log: itself, or its parts."""
    stem = log.removesuffix(".eval") + _PART
    return [name for name in run.files if name == log or name.startswith(stem)]


def _logs(name: str, script: "Script") -> Files:
    if len(script.files) == 1:
        return {name: script.files[0]}
    stem, count = name.removesuffix(".eval") + _PART, len(script.files)
    return {f"{stem}{n}-of-{count}.eval": file for n, file in enumerate(script.files, 1)}


def file_stem(model: str) -> str:
    # A name may hold anything, and two may differ only by case.
    return f"{re.sub(r'[^a-z0-9]+', '-', model.lower())[-60:].strip('-')}-{digest_of(model)[:6]}"
