"""The checks that a run's evidence must pass before anything is concluded from it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from evalharness.core import InputError, describe, listed
from evalharness.core.digests import file_digest
from evalharness.core.run import Run
from evalharness.decide.evidence import evidence_of
from evalharness.decide.named_code import is_loaded
from evalharness.decide.verification.disagreements import absences, disagreements
from evalharness.decide.verification.figures import off_threshold
from evalharness.decide.verification.labels import check_labels
from evalharness.decide.verification.results import Check
from evalharness.decide.verification.seal import check_ledger, check_seal, looks_today
from evalharness.decide.verification.stages import check_stages
from evalharness.store import RunRef, file_in, read_run
from evalharness.store.folder import RECORD, is_unaltered
from evalharness.store.logs import find_run
from evalharness.store.migrations import redefined

OPTIONAL = (".pkl", ".eval", "conversations.jsonl")
"""Saved models and Inspect's logs can hold data, so a run may be shared without them."""


@dataclass
class Inspection:
    folder: Path
    run: Run | None = None
    checks: list[Check] = field(default_factory=list)
    looks: int | None = None
    """By the ledger as it stands now; None if it is not at hand."""


def inspect_run(run: RunRef, log_dir: Path | str | None, ledger: Path | str | None) -> Inspection:
    lost_record = not isinstance(run, Run) and any(Path(run).glob("*.parquet"))
    found = Inspection(Path(str(run)) if lost_record else find_run(run, log_dir))
    try:
        found.run = record = read_run(found.folder)
    except InputError as error:
        found.checks = [Check.failure("record", str(error))]
        return found
    record._task = run._task if isinstance(run, Run) else None
    faults = [f"{RECORD} does not match its digest"] * (not is_unaltered(found.folder))
    faults += [f"the run is {record.status}, and has no results"] * (record.status != "complete")
    found.checks = [Check.of("record", faults, f"{RECORD} matches its digest.")]
    if record.status == "complete":
        found.checks += check_contents(record, with_figures=True)
        check, found.looks = check_ledger(record, ledger)
        if found.looks == 0:  # the gate counts none while it is sealed, but other runs may have
            is_sound = not any(one.failed for one in found.checks)
            check = looks_today(record, ledger, is_sound)[0]
        found.checks.append(check)
    return found


def check_contents(run: Run, with_figures: bool = False) -> list[Check]:
    """Working every figure out again takes far longer than all the rest."""
    return [
        *guarded("files", lambda: _check_files(run)),
        *guarded("figures", lambda: _check_figures(run) if with_figures else []),
        *guarded("labels", lambda: check_labels(run)),
        *guarded("seal", lambda: [check_seal(run)]),
        *guarded("stages", lambda: check_stages(run)),
    ]


def guarded(name: str, work: Callable[[], list[Check]]) -> list[Check]:
    """Edited files can break a check in any way at all, and each such way is a mismatch."""
    try:
        return work()
    except Exception as error:
        return [Check.failure(name, describe(error).partition(" `evalharness verify")[0])]


def _check_files(run: Run) -> list[Check]:
    paths = {name: file_in(run, name) for name in run.files}
    absent = [name for name, path in paths.items() if not path.is_file()]
    present = [name for name in paths if name not in absent]
    faults = [f"{name} is missing" for name in absent if not name.endswith(OPTIONAL)]
    faults += [f"{n} has changed" for n in present if file_digest(paths[n]) != run.files[n]]
    checks = [Check.of("files", faults, f"Digests match for {listed(present, 4)}.")]
    if withheld := [name for name in absent if name.endswith(OPTIONAL)]:
        reason = f"Not in this folder, and not needed: {listed(withheld, 4)}."
        checks.append(Check.skipped("models and logs", reason))
    return checks


def _check_figures(run: Run) -> list[Check]:
    dated: list[str] | None = [] if run.has_earlier_figures else None
    stored = run.model_dump(mode="json", exclude_unset=dated is not None)
    fresh = evidence_of(run).recomputed().model_dump(mode="json")
    faults = [*disagreements(stored, fresh, dated=dated), *off_threshold(run)]
    absent = [] if dated is None else list(absences(run.model_dump(mode="json"), fresh))
    # Every release has stored each of a run's metrics for each model that it scored.
    faults += [f"{place} is absent" for place in absent if "].metrics." in place]
    earlier = redefined(run)
    unloaded = [name for name in run.metrics if not is_loaded(run, name)]
    figures = (name for model in run.models for split in model.metrics.values() for name in split)
    count = sum(name not in (*unloaded, *earlier) for name in figures)
    parts = "counts" if dated else "intervals and counts"
    told = f"{count:,} figures, with their {parts}, were worked out again and agree."
    checks = [Check.of("figures", faults, told)]
    covered = "The record's digest covers them, as does any signature; a gate uses today's."
    if dated:
        reason = f"Intervals from an earlier method, which differ from today's: {len(dated):,}."
        checks.append(Check.skipped("intervals", f"{reason} {covered}"))
    if absent and not faults:
        reason = f"Not in the record, though today's code gives them: {listed(absent, 4)}."
        checks.append(Check.skipped("absent figures", reason))
    if earlier:
        reason = f"Values of an earlier definition, not worked out again: {listed(earlier)}."
        checks.append(Check.skipped("definitions", f"{reason} {covered}"))
    if unloaded:
        selection = ", and the selection made by it" * (run.metric in unloaded)
        reason = f"{listed(unloaded)}{selection}: name the code with --scorer FILE."
        checks.append(Check.skipped("own scorers", reason))
    return checks
