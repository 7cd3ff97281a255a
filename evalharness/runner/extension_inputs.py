"""An extension's task and split: the earlier run's in every way, but for the new test items."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, listed
from evalharness.core.commands import RunOptions
from evalharness.core.policy import Policy, policy_text
from evalharness.core.provenance import Source
from evalharness.core.run import Run
from evalharness.core.settings import Settings, SplitRule
from evalharness.core.task import Task
from evalharness.data import Dataset, Keying, Split, load_dataset
from evalharness.data.keys import among
from evalharness.data.split import LEFT_OUT, TEST
from evalharness.data.withheld import withheld_rows
from evalharness.runner.named_code import check_code_is_named, is_own
from evalharness.runner.new_rows import rounded_copies, tied_rows, unlike_rows
from evalharness.runner.reopening import as_validated
from evalharness.runner.tasks import load_task
from evalharness.store.predictions import SPLIT_FILE, intact


def task_for(run: Run, options: RunOptions) -> tuple[Task, Source]:
    """What the user does not name again is taken from the run."""
    given = options.given(Task, SplitRule) | ({"test_share": 1} if options.all_items else {})
    given.pop("allow", None)  # it vouches for what the new rows bring, and changes no setting
    _check_same(run, given)
    named = {
        key: given[key]
        for key in Task.model_fields.keys() - Settings.model_fields.keys()
        if key in given
    }
    source, recorded = options.source, dict(run.source.overrides)
    check_code_is_named(run, named | ({} if source is None else {"task": source}))
    recorded |= {name: getattr(run._task, name) for name in run.source.in_memory if run._task}
    data = recorded.pop("data", None)
    if source is None and (source := run.source.task or data) is None:
        raise InputError(f"Run {run.id} was given its data as an object. Give the grown data too.")
    if not is_own(run):
        recorded.pop("fitted", None)
    # These shape an Inspect task as its samples are laid out.
    early = {name: getattr(run.settings, name) for name in ("epochs", "id", "split")}
    arguments = run.source.arguments | (options.arguments or {})
    task, origin = load_task(source, arguments, recorded | named | early)
    if run.problem.type.is_marked and origin.arguments != run.source.arguments:
        raise InputError(
            f"A task's arguments can change how its models are asked, so those of run {run.id} "
            "must stay. Add the new samples to the task's data."
        )
    return task.with_options(**dict(run.settings)), origin


def _check_same(run: Run, given: dict) -> None:
    assert run.policy
    if (
        given.get("policy")
        and Policy.parse(policy_text(given["policy"])).digest != run.policy.digest
    ):
        raise InputError(
            f"The policy differs from the one that run {run.id} locked ({run.policy.name}). "
            "Leave out --policy."
        )
    before = Task(**dict(run.settings))
    if given.get("target") == run.data.target:  # though the run may have found it unaided
        given = given | {"target": before.target}
    now = before.with_options(**given | {"by": [*dict.fromkeys(before.by + given.get("by", []))]})
    pairs = ((before.settings, now.settings), (before.split, now.split))
    changed = [key for old, new in pairs for key, value in old if value != getattr(new, key)]
    if changed := [key for key in changed if key != "split"]:
        raise InputError(
            f"An extension keeps the settings of run {run.id}, and these differ: "
            f"{listed(changed)}. Leave them out."
        )


def grown_split(run: Run, task: Task) -> tuple[Split, list[Finding]]:
    """New rows are test rows, unless they are tied to a row that the run has used. Also gives
    what sets them apart from those, and which were tied."""
    assert run.split
    dataset = load_dataset(task).keyed_as(Keying(run.split.key_columns, run.split.coarse))
    stored = pd.read_parquet(intact(run, SPLIT_FILE))
    places = pd.Index(stored["item"]).get_indexer(dataset.items)
    is_old = places >= 0
    _check_earlier_rows(run, dataset, is_old, len(stored))
    parts = np.where(is_old, stored["part"].to_numpy()[places], LEFT_OUT).astype(np.int8)
    seen, is_used = withheld_rows(task, dataset)[0], parts != LEFT_OUT
    is_new = ~is_used if task.split.limit and not dataset.time else ~is_old
    if seen is not None:
        is_new &= ~seen
    if dataset.parts is not None:
        is_new &= dataset.parts == "test"
    elif dataset.time:
        times = dataset.frame[dataset.time]
        is_new &= (times >= times[parts == TEST].min()).to_numpy()
    is_tied = among(dataset.units, dataset.units[is_used]) | rounded_copies(dataset, is_used)
    tied, is_new = dataset.frame.index[is_new & is_tied], is_new & ~is_tied
    if not is_new.any():
        raise InputError(
            f"The data has no new test item for run {run.id}. Add rows to it. They must not be "
            "copies of earlier rows, share their groups or come before the test period."
        )
    # Only in a random split are the training rows drawn as the test rows are.
    is_random = dataset.parts is None and not dataset.time and seen is None
    unlike = unlike_rows(dataset, is_used if is_random else parts == TEST, is_new)
    parts[is_new] = TEST
    kept = stored["unit"].to_numpy()[places] if "unit" in stored else dataset.exact_units
    dataset = replace(dataset, stored_units=np.where(is_used, kept, dataset.units))
    return Split(dataset, as_validated(run, task.split), parts, seen), unlike + tied_rows(tied)


def _check_earlier_rows(run: Run, dataset: Dataset, is_old: np.ndarray, count: int) -> None:
    assert run.split
    if extra := sorted(set(dataset.problem.classes) - set(run.problem.classes)):
        raise InputError(
            f"The new rows bring classes that the models never met ({listed(extra)}). Check their "
            "spelling. If they are real, leaving their rows out would flatter the models, so make "
            "a new run with --fresh-test."
        )
    is_same = dataset.fingerprint_of(is_old) == run.data.fingerprint
    if dataset.id and run.split.items_digest:
        is_same &= dataset.items_digest_of(is_old) == run.split.items_digest
    if not is_same:
        if not (lacking := count - is_old.sum()):
            _check_told_apart(run, dataset, is_old)
        fault = f"{lacking:,} are missing or changed" if lacking else "some have changed"
        raise InputError(
            f"An extension needs all {count:,} items of run {run.id} as they were, with the new "
            f"ones added, but {fault}. Add the new rows to the original data."
        )


def _check_told_apart(run: Run, dataset: Dataset, is_old: np.ndarray) -> None:
    """Equal rows are numbered by their targets, so a new one can take an earlier one's place."""
    targets = pd.Series(dataset.target_hashes).groupby(dataset.content).transform("nunique")
    clashing = dataset.content[is_old & (targets > 1).to_numpy()]
    if dataset.id or not among(dataset.content[~is_old], clashing).any():
        return
    way = "Remove each new row that repeats an earlier row's features: no copy is ever tested."
    if dataset.keying.coarse:  # its equal rows are cases in their own right
        way = "Give each row an id, and make a new run with --id."
    raise InputError(
        f"The items of run {run.id} cannot be found again, since some new rows have the features "
        f"of earlier ones and another target. {way}"
    )
