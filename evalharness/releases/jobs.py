"""One task of a release, carried out by the ordinary commands."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import evalharness
from evalharness.core import InputError, unknown
from evalharness.core.commands import CachingWorkers, CheckOptions, Execution, Inputs, ModelInputs
from evalharness.core.digests import digest_of
from evalharness.core.observer import Observer
from evalharness.core.run import ModelResult, Run
from evalharness.decide.named_code import load_scorers
from evalharness.layout.racing import why_dropped
from evalharness.releases.file import Step
from evalharness.releases.inputs import content_digest, inputs_digest
from evalharness.releases.judgeable import require_judgeable, require_measured
from evalharness.releases.record import Release, TaskRecord
from evalharness.store import load_complete_run, read_run
from evalharness.store.attempts import supervisor
from evalharness.store.folder import is_unaltered, read_document
from evalharness.store.outputs import texts_in

DELIVERY = {*CachingWorkers.model_fields}
"""Options that change no result."""
_CODE = ("scorers", "learners", "fitted", "model_args")


class _Rehearsed(BaseException):
    """Stops a command once its input has passed."""


@dataclass(frozen=True)
class Workplace:
    """What the tasks of a release share. The working folder is that of its file."""

    logs: Path
    ledger: Path
    observer: Observer


@dataclass(eq=False)
class Job:
    task: TaskRecord
    workplace: Workplace
    draft: Run = field(init=False)
    """The run as far as it is known before any work."""
    run: Run | None = None
    """Complete, though its test set may still be sealed."""
    cut_short: Path | None = None
    """An earlier run that stopped, or in which a model failed. Its replies are already paid for."""

    @classmethod
    def checked(cls, step: Step, workplace: Workplace, earlier: list[Release]) -> "Job":
        """Raises `InputError` for whatever can be known to be wrong with nothing spent."""
        job = cls(TaskRecord(**dict(step), inputs=inputs_digest(step)), workplace)
        job.run = job._stored() if step.command == "stored" else job._taken_over(earlier)
        job.draft = job.run or job._rehearsed()
        load_scorers(job.inputs().scorers)
        tested = job._extended() or job.draft
        locked = tested.locked_policy
        if step.command != "run":
            require_judgeable(job.draft, step.policy)
        if locked and (added := step.policy.added_to(locked)):
            require_measured(tested, step.policy, added, job.inputs())
        job._describe()
        return job

    @property
    def is_open(self) -> bool:
        return bool(self.run) and all("test" in one.metrics for one in self._models(self.draft))

    @property
    def digest(self) -> str | None:
        return read_document(self.draft.path)["digest"] if self.is_open else None

    @property
    def has_seal(self) -> bool:
        """Whether there is work to do before its test, which shows nothing of that."""
        return self.draft.split is not None

    @property
    def only_waits(self) -> bool:
        """Whether it can run beside others: it needs no cores of its own, and is not timed."""
        models = list(texts_in(self.task.options.get("model", [])))
        is_timed = any(rule.metric == "seconds_per_item" for rule in self.task.policy.rules)
        is_served = bool(models) and not any(name.startswith("hf/") for name in models)
        return is_served and not is_timed and "learners" not in self.task.options

    def start(self, policy: Path, hear: Callable[[], None]) -> None:
        """Make the run. `hear` is told once it has an id, so that a crash does not lose it."""

        def begun(run: Run) -> None:
            self.task.run = run.id
            hear()

        with _supervised(begun):
            self.run = self.draft = self._command(policy)
        self._require_models()

    def open(self) -> None:
        assert self.run
        if not self.is_open:
            names = [model.name for model in self._models(self.run)]
            ours = {"ledger": self.workplace.ledger} if self.task.command == "run" else {}
            named = self._named() if self.run._task is None else {}
            more = named | self._given(Execution) | self._replies | ours
            observer = self.workplace.observer
            with _supervised(lambda _: None):
                self.run = self.draft = evalharness.test(
                    self.run, models=names, observer=observer, **more
                )
            if self.run.stopped_early:
                observer.announce(self.run.account.seal)
        self._require_models()
        self.task.state, self.task.digest = "done", self.digest
        self._describe()

    def inputs(self) -> CheckOptions:
        """What a gate needs to be told: the user's own code, and where the data is."""
        named = {key: one for key, one in self._named().items() if key in Inputs.model_fields}
        scorers = CheckOptions(scorers=named.get("scorers", [])).scorers
        named["scorers"] = [one for one in scorers if str(one).endswith(".py")]
        return CheckOptions(**named, ledger=self.workplace.ledger)

    @property
    def _replies(self) -> dict[str, Any]:
        return {"reuse": self.cut_short} if self.cut_short else {}

    def _command(self, policy: Path) -> Run:
        task, workplace = self.task, self.workplace
        options: dict[str, Any] = dict(task.options, log_dir=workplace.logs)
        if task.command != "study":
            options["ledger"] = workplace.ledger
        if task.command == "run":
            policy.parent.mkdir(exist_ok=True)
            policy.write_text(task.policy_text, encoding="utf-8")
            options |= {"policy": policy, "observer": workplace.observer}
            options |= {"test_share": 1} if options.pop("all_items", False) else {}
            options |= self._replies
            if self._extended():  # its lock holds, and the gate judges any added rules
                del options["policy"]
        made: Run = getattr(evalharness, task.command)(*task.sources, **options)
        return made

    def _extended(self) -> Run | None:
        """The run that the task is yet to go on with, if at most rules were added to its policy."""
        if self.run or not (named := self.task.options.get("extend")):
            return None
        run = load_complete_run(str(named), self.workplace.logs)
        return run if run.policy and self._can_judge(run) else None

    def _rehearsed(self) -> Run:
        drafts = []

        def stop(run: Run) -> None:
            drafts.append(run)
            raise _Rehearsed

        with TemporaryDirectory() as folder, _supervised(stop), suppress(_Rehearsed):
            self._command(Path(folder, "policy.toml"))
        shutil.rmtree(drafts[0].path, ignore_errors=True)
        return drafts[0]

    def _require_models(self) -> None:
        for model in self._models(self.draft):
            if model.status == "dropped":
                raise InputError(why_dropped(self.draft, model))
            if model.status != "ok":
                raise InputError(f"{model.name} failed: {model.error}")

    def _stored(self) -> Run:
        if self.task.sources == ["latest"]:
            raise InputError("Another run may be the latest tomorrow. Name this one by its id.")
        for key in self.task.options.keys() - ModelInputs.model_fields.keys() - DELIVERY:
            raise unknown("option of a stored run called", key, ModelInputs.model_fields)
        run = load_complete_run(self.task.sources[0], self.workplace.logs)
        run.path = run.path.resolve()
        if run.policy and not self._can_judge(run):
            raise InputError(
                f"Run {run.id} locked another policy, so give the task that one:\n{run.policy.text}"
            )
        self.task.place = None if run.path == self.workplace.logs / run.id else str(run.path)
        return run

    def _taken_over(self, earlier: list[Release]) -> Run | None:
        """The run that an earlier attempt made for this task, if at most rules were added."""
        known = (old for release in earlier for old in release.tasks if old.run)
        old = next(filter(self._continues, known), None)
        if old is None:
            return None
        try:
            run = read_run(self.workplace.logs / str(old.run))
        except InputError:
            return None
        if run.status != "complete" or any(one.status != "ok" for one in self._models(run)):
            is_spoken = self.task.options.get("model") or run.account.is_of_language_models
            self.cut_short = run.path if is_spoken and old.inputs == self.task.inputs else None
            self.task.run = run.id
            return None
        if old.inputs == self.task.inputs and is_unaltered(run.path) and self._still_fits(run):
            return run
        self.workplace.observer.announce(f"Its data, code or model has changed since run {run.id}.")
        return None

    def _continues(self, old: TaskRecord) -> bool:
        """Until its test is open, a new run can lock the added rules too."""
        added = self.task.policy.added_to(old.policy)
        is_judged = added == [] or (bool(added) and old.state == "done")
        return is_judged and essence(old)[:-1] == essence(self.task)[:-1]

    def _can_judge(self, run: Run) -> bool:
        assert run.locked_policy
        added = self.task.policy.added_to(run.locked_policy)
        return added == [] or (bool(added) and "test" in run.scored_splits)

    def _still_fits(self, run: Run) -> bool:
        """As `test` asks it, which also reaches the files that only a task's code names."""
        if run.split is None:
            return True
        from evalharness.runner.entrants import enter
        from evalharness.runner.reopening import reopen
        from evalharness.runner.testing import require_unchanged

        with suppress(InputError), reopen(run.draft(), Execution(), self._named()) as experiment:
            models = [model for entrants in enter(experiment) for model in entrants.models]
            require_unchanged(run, run.models, models)
            return True
        return False

    def _describe(self) -> None:
        task, run = self.task, self.draft
        task.run = self.run.id if self.run else task.run
        results = task.sources if task.command in ("score", "study") else []
        is_simulated = task.command == "run" and not self.has_seal
        data = digest_of([task.sources, task.inputs]) if is_simulated else run.data.fingerprint
        task.evidence = [data, *(content_digest(Path(one)) for one in results)]
        for model in run.models:
            if model.name == task.policy.candidate and model.kind != "imported":
                known = map(model.identity.get, ("sha256", "weights", "address"))
                task.ship = next((digest_of(one) for one in known if one), None)

    def _models(self, run: Run) -> list[ModelResult]:
        policy = self.task.policy
        names = (policy.candidate or run.selected, policy.baseline)
        return [model for model in run.models if model.name in names]

    def _given(self, group: type[Any]) -> dict[str, Any]:
        return {key: one for key, one in self.task.options.items() if key in group.model_fields}

    def _named(self) -> dict[str, Any]:
        """The code that the file names, which a stored run alone could not have run."""
        if self.task.command == "stored":
            return self._given(ModelInputs)
        named = {k: v for k, v in self.task.options.items() if k in _CODE}
        is_code = self.task.command == "run" and ".py" in self.task.sources[0]
        return named | ({"task": self.task.sources[0]} if is_code else {})


def essence(step: Step) -> list[Any]:
    options = {key: value for key, value in step.options.items() if key not in DELIVERY}
    return [step.name, step.command, step.sources, options, step.policy.digest]


@contextmanager
def _supervised(hear: Callable[[Run], None]) -> Iterator[None]:
    token = supervisor.set(hear)
    try:
        yield
    finally:
        supervisor.reset(token)
