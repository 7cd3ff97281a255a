"""Language models in an experiment: Inspect runs them, on the items that the split allows."""

import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from evalharness.core import Finding, InputError
from evalharness.core.digests import digest_of, file_digest
from evalharness.core.errors import counted
from evalharness.core.finding import vouched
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
    from evalharness.llm.eval_call import Voice
    from evalharness.llm.exam import Marked, Paper
    from evalharness.llm.instalments import Instalments

KIND = "language-model"
REORDERED = -1
"""In place of a prompt's number: the first, with the options moved."""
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
        from evalharness.llm.replies import Journals
        from evalharness.runner.task_scores import TaskScores

        _check_room_to_choose(experiment)
        run, execution = experiment.run, experiment.execution
        reuse = find_run(execution.reuse, run.path.parent) if execution.reuse else None
        journals = Journals(run.path, resume=execution.cache, reuse=reuse)
        self.scores = TaskScores(experiment)
        self.exam = Exam(task, experiment.dataset, journals, self.scores.wanted)
        self.prompts = self.exam.prompts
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
        folds = [(split.development[fit], split.development[asked]) for fit, asked in split.folds]
        paper = self.exam.paper(folds)
        ways = [(paper, prompt) for prompt in range(len(self.prompts))]
        if self.experiment.task.reorder:
            ways.append((paper.reordered(), REORDERED))
        self._rehearse(paper)
        name, tried = self.experiment.validation_name, dict[str, tuple[Sat, ...]]()
        with self.exam.journals.writing():
            for group in self.exam.together({model.name: "" for model in self.models}):
                voices = list(map(self.exam.voice, group))
                rounds = [self._sit(voices, paper, name, prompt, []) for paper, prompt in ways]
                tried |= dict(zip(group, zip(*rounds, strict=True), strict=True))
            for entry, error in chain(*tried.values()):
                _require_no_outage(entry, error)
        self._compare_ways(tried)
        return [self._choose(model, tried[model.name]) for model in self.models]

    def ready(self, models: list[ModelResult]) -> Answerer:
        from evalharness.llm.instalments import Instalments

        voices = {model.name: self.exam.voice(model.name) for model in models}
        journals, best = self.exam.journals, {model.name: model.best for model in models}
        staged = voices if self.experiment.is_staged else {}
        earlier = {name: Instalments(voice, not journals.reuse) for name, voice in staged.items()}
        split = self.experiment.split
        # With folds, every development row has been a training row.
        is_training = split.parts[split.development] == 0
        training = split.development[is_training | split.is_pooled]
        if self.scores.is_from_earlier_release:
            self._rehearse(self.exam.paper([(training, split.validated)]))

        def answer(rows: np.ndarray) -> list[Attempt]:
            paper, found = self.exam.paper([(training, rows)]), {}
            if not any(one.log for one in earlier.values()):
                self.experiment.while_open.enter_context(journals.writing())
            for group in self.exam.together({name: self.prompts[best[name]] for name in best}):
                theirs = [voices[name] for name in group]
                so_far = [earlier[name] for name in group if earlier]
                for entry, error in self._sit(theirs, paper, "test", best[group[0]], so_far):
                    why = error and f"on the test items: {error}"
                    found[entry.model.name] = self._settle(entry, why, "test")
            for entry in () if staged else found.values():
                _require_no_outage(entry, entry.model.error)
            return [found[name] for name in best]

        return answer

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
        self,
        voices: "list[Voice]",
        paper: "Paper",
        split: str,
        prompt: int,
        earlier: "list[Instalments]",
    ) -> list[Sat]:
        observer, start = self.experiment.execution.observer, time.perf_counter()
        names, ended = [voice.speaker.name for voice in voices], dict[str, float]()
        before = len(paper.rows) - len(earlier[0].rest_of(paper.sitting).samples) if earlier else 0

        def advance(name: str, done: int) -> None:
            ended[name] = time.perf_counter()
            observer.advance(_step(name, split, prompt), before + done, len(paper.rows))

        progress: list[Callable[[int], None]] = [partial(advance, name) for name in names]
        sat = self.exam.sit(voices, paper, self.prompts[max(prompt, 0)], progress, earlier)
        now = time.perf_counter()
        return [
            self._entry(name, marked, paper, split, prompt, ended.get(name, now) - start)
            for name, marked in zip(names, sat, strict=True)
        ]

    def _entry(
        self, name: str, marked: "Marked", paper: "Paper", split: str, prompt: int, seconds: float
    ) -> Sat:
        model, observer = self.experiment.run.model(name), self.experiment.execution.observer
        reused = max(marked.usage.reused - self.rehearsed.pop(model.name, 0), 0)
        spent = marked.usage.model_copy(update={"seconds": seconds, "reused": reused})
        model.usage[split] = model.usage.get(split, Usage(cost=0.0)) + spent
        model.seconds += seconds
        files = {log_name(self.experiment.run, model.name, split, prompt): marked.log}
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


def log_name(run: Run, model: str, split: str, prompt: int) -> str:
    """Where in a run's folder Inspect's own log is."""
    number = f"-prompt-{prompt + 1}" * (len(run.settings.prompts) > 1)
    number = "-reordered" if prompt == REORDERED else number
    if split == "test" and run.staging:
        number += f"-stage-{len(run.staging.stages) + 1}"
    return f"inspect/{file_stem(model)}-{split}{number}.eval"


def file_stem(model: str) -> str:
    # A name may hold anything, and two may differ only by case.
    return f"{re.sub(r'[^a-z0-9]+', '-', model.lower())[-60:].strip('-')}-{digest_of(model)[:6]}"
