"""`run --previous`: the model that an earlier run tested becomes this run's baseline."""

import json
from contextlib import suppress
from pathlib import Path

from evalharness.core import InputError, Problem
from evalharness.core.commands import Execution
from evalharness.core.finding import option
from evalharness.core.policy import VERDICT_FILE
from evalharness.core.provenance import Source
from evalharness.core.settings import PREVIOUS
from evalharness.core.task import Task
from evalharness.data import Dataset
from evalharness.data.labels import same_meaning
from evalharness.data.readers.names import folded
from evalharness.runner.fitted.files import model_digest
from evalharness.runner.named_code import is_own
from evalharness.store import load_complete_run
from evalharness.store.folder import file_in, is_unaltered
from evalharness.store.ledger import Ledger
from evalharness.store.trust import is_made_here


class Previous:
    def __init__(self, named: str, log_dir: Path | str | None) -> None:
        self.run = run = load_complete_run(named, log_dir)
        if not is_unaltered(run.path):
            raise InputError(f"Run {run.id} does not match its digest, so it gives no baseline.")
        if named == "latest" and _was_turned_down(run.path):
            raise InputError(
                "The latest run did not pass, so its model is no baseline. Name the run whose "
                f"model is in use. If this one shipped all the same, give its id, {run.id}."
            )
        rivals = [one for one in run.models if one.name != run.baseline] or run.models
        if not (name := run.candidate) and len(rivals) > 1:
            raise InputError(f"Run {run.id} chose none of its models, so it gives no baseline.")
        self.model = run.model(name) if name else rivals[0]
        if "test" not in self.model.metrics:
            raise InputError(f"Only a tested model is kept. Run `evalharness test {run.id}`.")

    def entered(
        self, task: Task, origin: Source, execution: Execution, ledger: Ledger
    ) -> tuple[Task, Execution]:
        """The task with this model in it. `previous` stays set only if the ledger can vouch."""
        if self.model.kind == "language-model":
            return self._spoken(task, origin, execution)
        if self.model.kind not in ("learner", "fitted"):
            raise InputError(f"Run {self.run.id} was made from results, so it holds no model.")
        is_sealed = self.model.kind == "learner"
        if is_sealed and not (ledger.path.is_file() and self._was_recorded_in(ledger)):
            raise InputError(
                f"Only the ledger of run {self.run.id} knows what its model was trained on, and "
                f"{ledger.path} is not that one. Name it with --ledger."
            )
        fitted = {PREVIOUS: str(self._file(task.fitted.get(PREVIOUS)))}
        if "fitted" not in origin.in_memory:
            origin.overrides["fitted"] = origin.overrides.get("fitted", {}) | fitted
        changes = {"fitted": task.fitted | fitted, "baseline": task.baseline or PREVIOUS}
        if classes := self.run.settings.fitted_classes.get(self.model.name):
            changes["fitted_classes"] = {PREVIOUS: classes} | task.fitted_classes
        # A run that extends another has trained nothing itself.
        trainer = self.run.staging.batches[0].run if self.run.staging else self.run.id
        return task.with_options(**changes, previous=trainer if is_sealed else None), execution

    def require_same_question(self, dataset: Dataset) -> None:
        """A baseline that answers another question would make any candidate look good."""
        then, now = self.run.data.target or "", dataset.target or ""
        if folded(then) != folded(now) or self.run.problem.kind != dataset.problem.kind:
            raise InputError(
                f"Run {self.run.id} predicted {then} ({self.run.problem.kind}), and this run "
                f"predicts {now} ({dataset.problem.kind}). Give the same --target and --kind."
            )

    def with_threshold(self, task: Task, problem: Problem) -> Task:
        """A model fitted elsewhere decides as it did, whichever class is positive now."""
        threshold, then = self.model.threshold, str(self.run.problem.positive)
        if self.model.kind != "fitted" or threshold is None:
            return task
        then = same_meaning([then], problem.classes).get(then, then)
        if then in problem.classes and then != problem.positive:
            # Just past it, so that a row exactly at the threshold keeps its class.
            threshold = min(round(1 - threshold + 1e-9, 12), 1)
        return task.with_options(fitted_thresholds={PREVIOUS: threshold} | task.fitted_thresholds)

    def _was_recorded_in(self, ledger: Ledger) -> bool:
        return bool(self.run.ledger and self.run.ledger.id == ledger.reference().id)

    def _file(self, named: object) -> Path:
        run, model = self.run, self.model
        if model.file:
            kept, digest = file_in(run, model.file), run.files.get(model.file)
            is_trusted = is_made_here(str(digest))
        else:
            kept = Path(run.source.overrides.get("fitted", {}).get(model.name, model.name))
            digest, is_trusted = model.identity.get("sha256"), is_own(run)
        path = Path(named) if isinstance(named, str | Path) else kept
        advice = option("--fitted", f"{PREVIOUS}={path if path.exists() else 'FILE'}")
        if not path.exists():
            raise InputError(f"The saved model {path} is not there. Name it: {advice}")
        if model_digest(path) != digest:
            raise InputError(f"{path} is not the {model.name} that run {run.id} tested.")
        if not (is_trusted or named):
            raise InputError(
                "Loading a model runs code from its file, and this one was not made here. If you "
                f"trust it, name it: {advice}"
            )
        return path.resolve()

    def _spoken(self, task: Task, origin: Source, execution: Execution) -> tuple[Task, Execution]:
        """A language model keeps its name, and is asked only what it has not answered."""
        name = self.model.name
        others = [one for one in task.model if str(one) != name]
        if not others:
            raise InputError(f"{name} is the previous model. Name a new one with --model.")
        if "model" not in origin.in_memory:
            origin.overrides["model"] = [name, *others]
        task = task.with_options(model=[name, *others], baseline=task.baseline or name)
        reuse = execution.reuse or self.run.path
        return task.with_options(previous=None), execution.model_copy(update={"reuse": reuse})


def _was_turned_down(folder: Path) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return bool(json.loads((folder / VERDICT_FILE).read_bytes())["verdict"] != "pass")
    return False
