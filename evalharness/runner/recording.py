"""Putting results into a run's record and folder. Every source of predictions ends here."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from evalharness.core import InputError, describe
from evalharness.core.observer import Observer
from evalharness.core.pending import Files
from evalharness.core.run import Run
from evalharness.runner.experiment import Attempt
from evalharness.runner.stand_ins import note_stand_ins
from evalharness.scoring import Scorer
from evalharness.scoring.predictions import FILE, Predictions
from evalharness.scoring.results import score_block
from evalharness.store import save_run
from evalharness.store.attempts import about_to_start
from evalharness.store.folder import read_run
from evalharness.store.predictions import read_predictions
from evalharness.store.trust import code_digest, remember


def record_entries(run: Run, entries: list[Attempt], scorers: list[Scorer]) -> Files:
    """Score the entries into the run, and return the files to save with it."""
    require_answers(entries)
    new = [entry.predictions for entry in entries if entry.predictions]
    for predictions in new:
        for name, split in predictions.blocks:
            model = run.model(name)
            scored = score_block(predictions, name, split, scorers, run.staging)
            model.metrics[split], model.details[split] = scored
    note_stand_ins(run, new)
    kept = []
    if FILE in run.files:
        earlier = read_predictions(run)
        replaced = {block for predictions in new for block in predictions.blocks}
        kept = [
            Predictions(earlier.block(*block), run.problem)
            for block in earlier.blocks
            if block not in replaced
        ]
    files = {name: content for entry in entries for name, content in entry.files.items()}
    return files | {FILE: Predictions.join(kept + new, run.problem).to_parquet()}


def require_answers(entries: list[Attempt]) -> None:
    if not any(entry.predictions for entry in entries):
        causes = "; ".join(f"{entry.model.name}: {entry.model.error}" for entry in entries[:4])
        raise InputError(f"Every model failed. {causes}")


class RecordedProgress(Observer):
    """Passes progress on, and now and then notes it in the run for `list` and the viewer."""

    def __init__(self, run: Run, observer: Observer) -> None:
        self.run, self.observer, self.saved = run, observer, time.monotonic()

    def announce(self, message: str) -> None:
        self.observer.announce(message)

    def advance(self, step: str, done: int, total: int) -> None:
        self.observer.advance(step, done, total)
        if self.run.status == "running" and time.monotonic() - self.saved > 1:
            self.run.progress, self.saved = (done, total), time.monotonic()
            save_run(self.run)


@contextmanager
def in_progress(run: Run) -> Iterator[None]:
    """Show the run as running, and leave it saying why if it stops short."""
    about_to_start(run)
    save_run(run)
    remember(code_digest(read_run(run.path)))  # as stored, which is without its secrets
    try:
        yield
    except BaseException as error:
        interrupted = isinstance(error, KeyboardInterrupt)
        run.status = "interrupted" if interrupted else "failed"
        run.error = None if interrupted else describe(error)
        for model in run.models:
            model.metrics, model.details = {}, {}
        with suppress(OSError):
            save_run(run)
        raise


@contextmanager
def timed(timings: dict[str, float], step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    timings[step] = round(timings.get(step, 0) + time.perf_counter() - start, 3)
