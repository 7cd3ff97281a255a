"""`run`: tune and compare on validation rows, leaving the test set sealed."""

from pathlib import Path

from evalharness.core import InputError
from evalharness.core.api import takes
from evalharness.core.commands import Execution, RunOptions
from evalharness.core.finding import Blocked
from evalharness.core.problem import kinds
from evalharness.core.provenance import Provenance, Source
from evalharness.core.run import Run
from evalharness.core.settings import SplitRule
from evalharness.core.task import Task
from evalharness.data import Split, load_dataset
from evalharness.data.readers import find_columns
from evalharness.data.slices import empty_slices
from evalharness.data.split_notes import summarise_split
from evalharness.learners import Executor, open_executor
from evalharness.runner.auditing import discount_own_look, examine
from evalharness.runner.entrants import enter
from evalharness.runner.experiment import Entrants, Experiment
from evalharness.runner.extending import extend
from evalharness.runner.forecast import forecast
from evalharness.runner.locking import Lock
from evalharness.runner.operating import check_operating_point
from evalharness.runner.previous import Previous
from evalharness.runner.recording import (
    RecordedProgress,
    in_progress,
    record_entries,
    require_answers,
    timed,
)
from evalharness.runner.selection import rank_by_default, select
from evalharness.runner.tasks import load_task, scorers_of
from evalharness.runner.testing import open_test
from evalharness.scoring import Scorer
from evalharness.scoring.results import describe_scorers
from evalharness.store import log_folder, new_run_folder, save_run
from evalharness.store.attempts import discarded_on_error, makes_a_run
from evalharness.store.ledger import Ledger, ledger_for
from evalharness.store.predictions import split_file
from evalharness.store.recognition import Identity


@makes_a_run
@takes(RunOptions, "source")
def run(options: RunOptions) -> Run:
    """Tune every learner, compare them on validation rows, and store the run.

    `source` is a data file, a DataFrame, a task's name, `file.py[@name]`, a task factory or a
    `Task`; `arguments` go to the factory. With `test`, the test set is then opened, as by `test`.
    Most other keywords are fields of `Task` or `SplitRule`, so a long call can be one `Task`.
    `all_items=True` makes every item a test item, and opens them. `extend` names an inconclusive
    run whose policy has `max_items`, and goes on with its test on the data's new items.

    >>> evalharness.run("wine", learners=["logistic", "tree"], test=True).selected
    'logistic'
    """
    if options.extend is not None:
        return extend(options)
    if options.source is None:
        raise InputError("Name what to run: a data file, a task, or --extend RUN.")
    chosen = options.given(Task, SplitRule) | ({"test_share": 1} if options.all_items else {})
    execution = options.part(Execution)
    ledger = ledger_for(options.ledger, log_folder(options.log_dir))
    # Opened first, so that workers start while the data is read. Language models need none.
    eager = not options.model
    with open_executor(options.jobs, options.scheduler, options.time_limit, eager) as executor:
        task, origin = load_task(options.source, options.arguments, chosen)
        previous = Previous(task.previous, options.log_dir) if task.previous else None
        if previous:
            task, execution = previous.entered(task, origin, execution, ledger)
        for kind in kinds().values():
            if made := kind.run(task, origin, execution):
                return made
        lock = Lock.of(task)
        experiment = _set_up(task, origin, lock, previous, ledger, execution, executor)
        field, identity = _enter(experiment, lock, ledger)
        _validate(experiment, field, ledger, identity)
        if (options.test or options.all_items) and experiment.split.sealed.any():
            open_test(experiment, field, ledger, identity)
    return experiment.run


def _set_up(
    task: Task,
    origin: Source,
    lock: Lock | None,
    previous: Previous | None,
    ledger: Ledger,
    execution: Execution,
    executor: Executor,
) -> Experiment:
    """Read, audit and split the data. Only if nothing blocks is a run begun."""
    timings: dict[str, float] = {}
    with timed(timings, "read"):
        task = lock.with_positive(task) if lock else task
        dataset = load_dataset(task)
        find_columns(task.by, list(dataset.frame))
        if previous:
            previous.require_same_question(dataset)
            task = previous.with_threshold(task, dataset.problem)
        scorers = scorers_of(task, dataset.problem)
        find_columns([name for one in scorers for name in one.columns], list(dataset.frame))
        if lock:
            task, scorers = lock.applied(task, dataset, scorers)
        check_operating_point(task, dataset.problem, scorers[0])
    with timed(timings, "audit"):
        split, findings = examine(task, dataset, ledger)
    if any(finding.blocks for finding in findings):
        raise Blocked(findings)
    record = _new_run(task, origin, split, scorers, log_folder(execution.log_dir))
    record.findings, record.timings = findings, timings
    if lock and record.split:
        record.split.open_intersections = lock.open_intersections(split)
    observer = RecordedProgress(record, execution.observer)
    execution = execution.model_copy(update={"observer": observer})
    return Experiment(record, task, split, scorers, execution, executor)


def _new_run(task: Task, origin: Source, split: Split, scorers: list[Scorer], logs: Path) -> Run:
    dataset = split.dataset
    folder, created = new_run_folder(logs, dataset.name)
    record = Run(
        id=folder.name,
        path=folder,
        created=created,
        source=origin,
        settings=task.settings,
        problem=dataset.problem,
        data=dataset.summary(),
        splits=split.counts(),
        split=summarise_split(split),
        metric=scorers[0].name,
        metrics=describe_scorers(scorers, dataset.problem),
        provenance=Provenance.current(),
    )
    if record.split and split.sealed.any():
        kept = dataset.frame[find_columns(task.by, list(dataset.frame))]
        record.split.empty_slices = empty_slices(kept, split.sealed.nonzero()[0])
    record._task = task
    return record


def _enter(
    experiment: Experiment, lock: Lock | None, ledger: Ledger
) -> tuple[list[Entrants], Identity]:
    """Settle the models, the baseline and the ledger."""
    record, named = experiment.run, experiment.task.baseline
    with discarded_on_error(record.path):
        field = enter(experiment)
        rank_by_default(experiment, field)
        record.models = [model for entrants in field for model in entrants.models]
        if lock:
            lock.attach(record, ledger)
        record.baseline = record.model(named).name if named else record.models[0].name
        identity = ledger.recognise(experiment.dataset)
        record.ledger = ledger.reference()
    return field, identity


def _validate(
    experiment: Experiment, field: list[Entrants], ledger: Ledger, identity: Identity
) -> None:
    """Tune, score and select, and save the finished run."""
    record = experiment.run
    with in_progress(record), timed(record.timings, "validate"):
        ledger.record_training(record.id, identity, experiment.tuning_rows)
        entries = [entry for entrants in field for entry in entrants.validate()]
        if contenders := [entry for entry in entries if entry.model.name != "dummy"]:
            require_answers(contenders)
        files = record_entries(record, entries, experiment.scorers) if entries else {}
        made = {entry.model.name: entry.predictions for entry in entries if entry.predictions}
        record.selected, record.selected_by = select(record, made, experiment.scorers[0])
        discount_own_look(record, experiment.split, ledger)
        record.findings += forecast(experiment, made)
    record.status, record.progress = "complete", None
    save_run(record, files | split_file(experiment.split))
