"""`run --extend`: go on with an inconclusive test, on new items and the very same models."""

import pickle
import shutil
from functools import partial
from pkgutil import resolve_name

import numpy as np

from evalharness.audits import audit_split
from evalharness.core import Finding, InputError, listed
from evalharness.core.commands import Execution, RunOptions
from evalharness.core.finding import Blocked, gravest_first, option, vouched
from evalharness.core.provenance import Provenance, Source
from evalharness.core.run import ModelResult, Run
from evalharness.data import Split
from evalharness.data.keys import digest_keys
from evalharness.learners import open_executor, predict
from evalharness.runner.doubts import findings_under
from evalharness.runner.entrants import enter
from evalharness.runner.experiment import Answerer, Attempt, Experiment
from evalharness.runner.extension_inputs import grown_split, task_for
from evalharness.runner.learners import answer_with
from evalharness.runner.locking import DEFEATED, UNDECIDABLE
from evalharness.runner.new_rows import UNLIKE
from evalharness.runner.recording import in_progress, timed
from evalharness.runner.reopening import scorers_for
from evalharness.runner.testing import open_in_stages, require_unchanged
from evalharness.store import file_in, load_complete_run, new_run_folder, save_run
from evalharness.store.attempts import discarded_on_error
from evalharness.store.folder import is_unaltered
from evalharness.store.ledger import Ledger, ledger_of
from evalharness.store.predictions import intact, split_file
from evalharness.store.stages import read_plan
from evalharness.store.trust import is_made_here


def extend(options: RunOptions) -> Run:
    """A new run that holds all of the earlier one's evidence, which is left as it was."""
    assert options.extend is not None
    earlier = load_complete_run(options.extend, options.log_dir)
    ledger = _check_extensible(earlier, ledger_of(earlier, options.ledger))
    task, origin = task_for(earlier, options)
    (split, unlike), execution = grown_split(earlier, task), options.part(Execution)
    run = _successor(earlier, origin, split)
    # Nothing is trained again, so a new row that is left out has left no training side.
    audited = [one for one in audit_split(split, task) if one.kind != "split_overlap"]
    _audit(run, vouched(audited + unlike, [*task.allow, *options.allow]))
    files = {n: intact(earlier, n).read_bytes() for n in run.files if file_in(earlier, n).exists()}
    run.path, run.created = new_run_folder(earlier.path.parent, run.data.name)
    run.id, run._task, names = run.path.name, task, earlier.openings[0].models
    with open_executor(options.jobs, options.scheduler, options.time_limit, False) as executor:
        with discarded_on_error(run.path):
            experiment = Experiment(run, task, split, scorers_for(run, task), execution, executor)
            answerers = _same_models(experiment, earlier, names)
            identity = ledger.recognise(split.dataset)
        save_run(run, files | split_file(split))
        try:
            with in_progress(run), timed(run.timings, "test"):
                made = open_in_stages(experiment, answerers, names, ledger, identity)
        except InputError:
            if run.openings == earlier.openings:  # refused, with nothing new to show
                shutil.rmtree(run.path)
            raise
    run.status, run.findings = "complete", vouched(run.findings, options.allow)
    save_run(run, made)
    return run


def _check_extensible(run: Run, ledger: Ledger | None) -> Ledger:
    policy = run.locked_policy
    if not (policy and policy.max_items):
        raise InputError(
            f"Run {run.id} locked no policy with max_items, so it has spent its whole error rate. "
            "Make a new run with --fresh-test, and a policy that sets max_items."
        )
    if run.staging is None:
        raise InputError(f"Run {run.id} is not tested yet. Run `evalharness test {run.id}` first.")
    if not is_unaltered(run.path):
        raise InputError(f"Run {run.id} was changed after it was written. Restore it.")
    if ledger is None:
        raise InputError(f"The ledger of run {run.id} is not at hand. Name it with --ledger.")
    entries = filter(None, (ledger.opening(one.entry) for one in run.openings))
    if (looks := max((one.looks for one in entries), default=0)) > policy.max_test_looks:
        raise InputError(
            f"The test items of run {run.id} have been looked at {looks} times, and its policy "
            f"allows {policy.max_test_looks}. Make a new run with --fresh-test."
        )
    referee = resolve_name(run.problem.type.referee)(run, read_plan(run))
    referee.replay()
    if referee.outcome != "inconclusive":
        added = " A rule that was added since needs a new test, with --fresh-test."
        raise InputError(
            f"The rules that run {run.id} locked are settled ({referee.outcome}), so its test has "
            f"ended.{added * (referee.outcome == 'pass')}"
        )
    if run.staging.items >= policy.max_items:
        raise InputError(
            f"Run {run.id} has all of its policy's max_items ({policy.max_items:,}). "
            "Make a new run with --fresh-test."
        )
    if whole := referee.whole_set_metrics():
        raise InputError(
            f"{listed(whole)} is the task's own function of a whole set of items, so it cannot "
            "take more. Make a new run with --fresh-test."
        )
    return ledger


def _successor(earlier: Run, origin: Source, split: Split) -> Run:
    run, dataset = earlier.draft(), split.dataset
    assert run.split
    run.status, run.source, run.provenance = "running", origin, Provenance.current()
    run.data, run.splits = dataset.summary(), split.counts()
    run.split.test_digest = digest_keys(dataset.items[split.sealed])
    run.split.test_units = len(np.unique(dataset.units[split.sealed]))
    run.split.items_digest = run.split.items_digest and dataset.items_digest
    of_size = (DEFEATED, UNDECIDABLE, "small_test")
    run.findings = [one for one in run.findings if one.kind not in of_size]
    return run


def _audit(run: Run, findings: list[Finding]) -> None:
    """What is found in the grown table takes the place of what was found of the same kind."""
    kinds = {one.kind for one in findings}
    run.findings = gravest_first(findings + [one for one in run.findings if one.kind not in kinds])
    if any(one.blocks for one in findings):
        raise Blocked(findings)
    assert run.locked_policy
    metrics = [rule.metric for rule in run.locked_policy.rules]
    # The policy is locked and the settings are kept, so the usual remedies are out of reach.
    if barring := [one for one in findings_under(run.locked_policy, run) if one.bars(metrics)]:
        lead = "The policy could give the extended test no verdict, so nothing was asked."
        raise InputError("\n".join([lead, *map(_with_remedy, barring)]))


def _with_remedy(one: Finding) -> str:
    ways = [one.fix if one.kind == UNLIKE else f"make a new run with --fresh-test and {one.fix}"]
    if one.vouch:
        ways.append(f"to vouch for it, repeat this command with {option('--allow', one.vouch)}")
    return f"{one.kind}: {one.message} Fix: {'; or, '.join(filter(None, ways))}."


def _same_models(experiment: Experiment, earlier: Run, names: list[str]) -> list[Answerer]:
    """Learners answer from their saved files: nothing is fitted again."""
    run, field = experiment.run, enter(experiment)
    tested, rebuilt = list(map(run.model, names)), [m for one in field for m in one.models]
    if others := {model.name for model in rebuilt} ^ {model.name for model in run.models}:
        raise InputError(
            f"An extension tests the models of run {earlier.id}, and these differ in "
            f"{listed(sorted(others))}. Name the same ones."
        )
    require_unchanged(earlier, tested, rebuilt)
    answerers = [_saved(experiment, earlier, model) for model in tested if model.file]
    for entrants in field:
        theirs = {model.name for model in entrants.models}
        if asked := [model for model in tested if model.name in theirs and not model.file]:
            answerers.append(entrants.ready(asked))
    return answerers


def _saved(experiment: Experiment, earlier: Run, model: ModelResult) -> Answerer:
    if not is_made_here(earlier.files[str(model.file)]):
        raise InputError(
            f"Loading {model.name} runs code from its file, and run {earlier.id} was not made "
            "here. Extend it where it was made, or make the same run here first: that is no look."
        )
    saved = pickle.loads(intact(earlier, str(model.file)).read_bytes())

    def answer(rows: np.ndarray) -> list[Attempt]:
        ask = partial(predict, saved, experiment.features(rows), experiment.dataset.problem)
        return [answer_with(experiment, model, ask, "test", rows)]

    return answer
