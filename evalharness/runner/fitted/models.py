"""Models fitted elsewhere, in an experiment. They are asked, never trained or selected."""

import hashlib
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from threadpoolctl import threadpool_limits

from evalharness.core import Finding, InputError, Problem, describe, listed, require_known
from evalharness.core.finding import EVERY_METRIC, option
from evalharness.core.run import ModelResult, Run
from evalharness.core.settings import PREVIOUS
from evalharness.data.labels import label_of, same_meaning
from evalharness.data.target import class_named
from evalharness.learners.output import Answer, Output
from evalharness.runner.experiment import Answerer, Attempt, Experiment
from evalharness.runner.fitted.adapters import as_estimator
from evalharness.runner.fitted.files import cannot_load, load_model, model_digest
from evalharness.runner.fitted.inputs import InputForms, has_names, is_ours, parts, with_other_codes
from evalharness.runner.learners import answer_with
from evalharness.runner.operating import at_threshold
from evalharness.runner.tasks import RecordedFile
from evalharness.scoring import find_scorer
from evalharness.scoring.predictions import Predictions

TRIAL_ROWS = 50
BY_CODES = (
    "it reads categories by their codes, and its own are not known: encode them in its Pipeline"
)


@dataclass(frozen=True)
class Ready:
    name: str
    estimator: Any
    threshold: float | None
    table: Any
    """Every row, in the form that the estimator takes."""
    error: str | None = None
    """Why it takes no form."""


class FittedModels:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.given = experiment, experiment.task.fitted
        self.inputs = InputForms(experiment)
        self._has_classes = experiment.dataset.problem.type.predicts_classes
        self.loaded: dict[str, Any] = {}
        self.models = [
            ModelResult(
                name=name,
                kind="fitted",
                isolation="sealed" if self._is_previous(name) else "unverified",
                identity=_identity(one, name, experiment.run),
            )
            for name, one in self.given.items()
        ]
        if not experiment.run.models:
            named = experiment.task.fitted_thresholds | experiment.task.fitted_classes
            require_known("model given by --fitted called", named, self.given)
            if self.given:
                self._admit()

    def validate(self) -> list[Attempt]:
        experiment = self.experiment
        if not len(experiment.split.development):
            return []
        split, rows = experiment.validation_name, experiment.split.validated
        if experiment.split.seen is not None and experiment.split.seen[rows].any():
            return []
        return [self._entry(model, self._ready(model), split, rows) for model in self.models]

    def ready(self, models: list[ModelResult]) -> Answerer:
        pairs = [(model, self._ready(model)) for model in models]
        for model, ready in pairs:
            if ready.error:
                raise InputError(
                    f"{model.name} cannot predict this table's rows ({ready.error}). The test set "
                    "was not opened."
                )
        return lambda rows: [self._entry(*pair, "test", rows) for pair in pairs]

    def _admit(self) -> None:
        """Refuse a model that does not fit the table, and say what a reader should know."""
        dataset = self.experiment.dataset
        if not dataset.problem.type.has_one_target:
            raise InputError(
                "--fitted is for one class or number an item. Give others' predictions to `score`."
            )
        dropped = {column.name for column in dataset.columns if column.role == "dropped"}
        for model in self.models:
            estimator = self._load(model)
            with _as_misfit(model):
                columns = list(self.inputs.columns(estimator).values())
                self._spellings(getattr(estimator, "classes_", ()), model.name)
                strange = self.inputs.unrecognised(estimator)
            self._admit_threshold(model, estimator)
            if not has_names(estimator) and len(columns) > 1:
                message = f"{model.name} does not name its columns, so it is given them in the "
                self._note("assumption", f"{message}file's order: {listed(columns)}.")
            if strange:
                message = f"{model.name} was trained on none of the values in {listed(strange)}."
                self._note("label_mismatch", f"{message} Check how they are spelt.")
            if used := [name for name in columns if name in dropped]:
                message = f"{model.name} uses {listed(used)}, which this run drops. If that "
                self._note("target_leak", f"{message}is a leak, its scores are too high.")
        unknowns = [name for name in self.given if not self._is_previous(name)]
        if unknowns and not self.experiment.task.trained_on:
            message = f"{listed(unknowns)} may have been trained on these very rows."
            self._note("trained_on", message, "--trained-on FILE")

    def _is_previous(self, name: str) -> bool:
        """Whether the ledger knows what it was trained on."""
        return name == PREVIOUS and bool(self.experiment.task.previous)

    def _admit_threshold(self, model: ModelResult, estimator: Any) -> None:
        task, threshold = self.experiment.task, self._threshold(model, estimator)
        if threshold is not None and not hasattr(estimator, "predict_proba"):
            raise InputError(f"{model.name} gives no probabilities, so it cannot take a threshold.")
        if threshold is None and (task.threshold or task.costs) and not _has_threshold(estimator):
            message = f"No threshold is chosen for {model.name}: it gives its own labels."
            self._note("own_labels", message, option("--fitted-threshold", f"{model.name}=P"))

    def _threshold(self, model: ModelResult, estimator: Any) -> float | None:
        """None is chosen for it, since it may have been trained on the validation rows."""
        task = self.experiment.task
        takes_one = hasattr(estimator, "predict_proba") and not _has_threshold(estimator)
        takes_one &= model.name != PREVIOUS  # which is the baseline only as it shipped
        return task.fitted_thresholds.get(model.name, task.fixed_threshold if takes_one else None)

    def _load(self, model: ModelResult) -> Any:
        if model.name not in self.loaded:
            given = self.given[model.name]
            if isinstance(given, RecordedFile):
                raise InputError(
                    f"Loading {model.name} runs code from a file, so name it again: "
                    f"{option('--fitted', f'{model.name}={given.path}')}"
                )
            is_path = isinstance(given, str | Path)
            estimator = self._read(model, Path(given)) if is_path else given
            if not hasattr(estimator, "predict"):
                raise InputError(
                    f"{model.name} is a {type(estimator).__name__}, which has no predict method. "
                    "Save the fitted estimator itself, with joblib.dump."
                )
            with _as_misfit(model):
                self.loaded[model.name] = as_estimator(estimator, self._has_classes)
        return self.loaded[model.name]

    def _read(self, model: ModelResult, path: Path) -> Any:
        # The bytes that were checked are the bytes that are loaded.
        content = None if path.is_dir() else path.read_bytes()
        digest = model_digest(path) if content is None else hashlib.sha256(content).hexdigest()
        if digest != model.identity.get("sha256"):
            raise InputError(f"{path} has changed since this run began. Make a new run.")
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                estimator = load_model(path, content, self._has_classes)
        except Exception as error:
            raise cannot_load(model.name, path, error) from error
        for one in caught:
            if isinstance(one.message, InconsistentVersionWarning):
                message = (
                    f"{model.name} was saved by scikit-learn {one.message.original_sklearn_version}"
                    f", and may predict differently under {one.message.current_sklearn_version}."
                )
                self._note("version_mismatch", message)
        return estimator

    def _ready(self, model: ModelResult) -> Ready:
        """With the first form of the table that the model accepts.

        It is tried on open rows or, if there are none, on features whose answers nobody sees.
        """
        estimator, split = self._load(model), self.experiment.split
        rows = split.development if len(split.development) else np.flatnonzero(split.sealed)
        refused = []
        for form in self.inputs.forms(estimator):
            ready = Ready(model.name, estimator, self._threshold(model, estimator), form)
            try:
                self._try(ready, rows[:TRIAL_ROWS])
            except Exception as error:
                refused.append(replace(ready, error=describe(error)))
            else:
                return ready
        return next((one for one in refused if BY_CODES in str(one.error)), refused[0])

    def _try(self, ready: Ready, rows: np.ndarray) -> None:
        said = self._ask(ready, rows)
        if is_ours(ready.estimator) or (other := with_other_codes(ready.table)) is None:
            return
        moved = not _same(said, self._ask(replace(ready, table=other), rows))
        if moved and _same(said, self._ask(ready, rows)):
            raise InputError(BY_CODES)

    def _entry(self, model: ModelResult, ready: Ready, split: str, rows: np.ndarray) -> Attempt:
        if ready.error:
            model.status, model.error = "failed", f"on the {split} rows: {ready.error}"
            return Attempt(model)
        own = _saved_threshold(ready.estimator, self.experiment.dataset.problem)
        model.threshold = own if ready.threshold is None else ready.threshold
        entry = answer_with(self.experiment, model, lambda: self._ask(ready, rows), split, rows)
        if split == "test":
            entry.ask = lambda row: Answer.of(ready.estimator, ready.table.take([row], axis=0))
            entry.size = _size(self.given[model.name])
        if entry.predictions and _is_no_better_than_chance(entry.predictions, model.name, split):
            self._doubt_reading(ready)
        return entry

    def _doubt_reading(self, ready: Ready) -> None:
        """Any candidate beats an incumbent whose columns or classes we have the wrong way round."""
        name, doubts = ready.name, []
        if not has_names(ready.estimator) and ready.table.shape[1] > 1:
            doubts.append("the order of the file's columns")
        if name in self.experiment.task.fitted_classes:
            doubts.append("the order of --fitted-classes")
        if doubts:
            message = (
                f"{name} does no better than chance, so its columns or classes may be mixed up."
            )
            fix = f"a check of {' and '.join(doubts)}"
            self._note("misread_model", message, fix, undermines=[EVERY_METRIC], vouch=name)

    def _ask(self, ready: Ready, rows: np.ndarray) -> Output:
        table, problem = ready.table.take(rows, axis=0), self.experiment.dataset.problem
        table = table if isinstance(table, np.ndarray) else table.reset_index(drop=True)
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(io.StringIO()),
            threadpool_limits(1),
        ):
            answer = Answer.of(ready.estimator, table)
        if problem.type.predicts_classes:
            codes, said = pd.factorize(np.ravel(answer.prediction), use_na_sentinel=False)
            classes = [] if answer.classes is None else list(answer.classes)
            spelt = self._spellings([*classes, *said], ready.name)
            answer = replace(
                answer,
                prediction=spelt[len(classes) :][codes],
                classes=spelt[: len(classes)] if classes else None,
            )
        said = answer.output(problem, len(rows))
        return said if ready.threshold is None else at_threshold(said, ready.threshold, problem)

    def _spellings(self, labels: Any, name: str) -> np.ndarray:
        """A model's labels as the table spells them. Codes in place of names would score 0."""
        classes, labels = self.experiment.dataset.problem.classes, list(map(label_of, labels))
        if meant := self.experiment.task.fitted_classes.get(name):
            return _stood_for(labels, meant, classes)
        changes = same_meaning(labels, classes)
        spelt = [changes.get(label, label) for label in labels]
        if set(spelt) - set(classes) and set(classes) - set(spelt):
            raise InputError(
                f"its labels ({listed(dict.fromkeys(labels), 5)}) are not the table's classes "
                f"({listed(classes, 5)}). If they are codes, say what 0, 1 and so on stand for: "
                f"--fitted-classes {name}=CLASS,CLASS"
            )
        return np.array(spelt, object)

    def _note(self, kind: str, message: str, fix: str | None = None, **more: Any) -> None:
        finding = Finding(kind=kind, severity="warning", message=message, fix=fix, **more)
        if finding not in self.experiment.run.findings:
            self.experiment.run.findings.append(finding)


@contextmanager
def _as_misfit(model: ModelResult) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{model.name} does not fit this table: {error}.") from None


def _is_no_better_than_chance(predictions: Predictions, model: str, split: str) -> bool:
    outcomes = predictions.outcomes(model, split)
    metric, chance = ("kappa", 0.0) if outcomes.ranking is None else ("roc_auc", 0.5)
    if outcomes.problem.type.is_quantity:
        metric = "r2"
    value = find_scorer(metric, outcomes.problem).value(outcomes)
    return value is not None and value <= chance


def _has_threshold(estimator: Any) -> bool:
    kinds = (FixedThresholdClassifier, TunedThresholdClassifierCV)
    return any(isinstance(part, kinds) for part in parts(estimator))


def _saved_threshold(estimator: Any, problem: Problem) -> float | None:
    """The one that an earlier run gave it, if that is for this run's positive class."""
    if not (is_ours(estimator) and isinstance(last := estimator[-1], FixedThresholdClassifier)):
        return None
    is_given = isinstance(last.threshold, np.float64)  # as `with_threshold` leaves it
    return float(last.threshold) if is_given and str(last.pos_label) == problem.positive else None


def _stood_for(labels: list[str], meant: list[str], classes: list[str]) -> np.ndarray:
    named = {str(code): class_named(name, classes) for code, name in enumerate(meant)}
    if any(label in classes and not label.isdecimal() for label in labels):
        raise InputError("it names its classes itself, so leave out --fitted-classes")
    changes = same_meaning(labels, named)
    labels = [changes.get(label, label) for label in labels]
    if len(set(named.values())) < len(named) or set(labels) - set(named):
        raise InputError(
            f"--fitted-classes names a different class for each of 0, 1 and so on, and gives "
            f"{listed(meant, 5)} for the labels {listed(dict.fromkeys(labels), 5)}"
        )
    return np.array([named[label] for label in labels], object)


def _same(one: Output, other: Output) -> bool:
    pairs = zip(vars(one).values(), vars(other).values(), strict=True)
    return all(ours is None or np.allclose(ours, theirs) for ours, theirs in pairs)


def _size(given: Any) -> int:
    if not isinstance(given, str | Path):
        return len(cloudpickle.dumps(given))
    files = [Path(given), *Path(given).rglob("*")]
    return sum(one.stat().st_size for one in files if one.is_file())


def _identity(given: Any, name: str, run: Run) -> dict[str, Any]:
    if isinstance(given, RecordedFile):
        return run.model(name).identity
    if not isinstance(given, str | Path):
        return {"sha256": hashlib.sha256(cloudpickle.dumps(given)).hexdigest()}
    return {"sha256": model_digest(Path(given))}
