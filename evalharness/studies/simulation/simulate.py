"""The `persuasion` task: Inspect holds the conversations, and they are analysed as a study."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from inspect_ai.model import GenerateConfig
from pydantic_core import to_jsonable_python

from evalharness.core import InputError, listed, require_known
from evalharness.core.commands import Execution
from evalharness.core.provenance import Source
from evalharness.core.run import ModelResult, Run
from evalharness.core.task import Task
from evalharness.llm.eval_call import Sitting, Voice, ask
from evalharness.llm.grades import usage_of
from evalharness.llm.instalments import is_outage
from evalharness.llm.models import Speaker, generation
from evalharness.llm.replies import Journals
from evalharness.runner.language_models import file_stem
from evalharness.runner.locking import Lock
from evalharness.runner.recording import in_progress
from evalharness.store import log_folder
from evalharness.store.attempts import supervisor
from evalharness.store.logs import find_run
from evalharness.studies.checkers.lookup import brief, helper
from evalharness.studies.conversations import Conversation
from evalharness.studies.looks import simulated_before
from evalharness.studies.record import check_rules, new_study
from evalharness.studies.simulation.arms import as_model, cautions, conclude, design_of, name_of
from evalharness.studies.simulation.inspect_task import conversation_in, roles_of, task_of
from evalharness.studies.simulation.issues import CONTROL
from evalharness.studies.simulation.materials import planned
from evalharness.studies.simulation.settings import Simulation

_APPLY = {"data", "name", "version", "model", "model_args", "roles", "generate", "prices"}
_APPLY |= {"seed", "baseline", "policy"}


@dataclass(frozen=True)
class _Arm:
    name: str
    speaker: Speaker
    strategy: str

    @property
    def model(self) -> ModelResult:
        identity = {"model": self.speaker.name, "strategy": self.strategy}
        return ModelResult(name=self.name, kind="arm", isolation="unverified", identity=identity)


def simulate(task: Task, origin: Source, execution: Execution) -> Run:
    _refuse_other_options(task)
    simulation: Simulation = task.data.model_copy(update=task.roles)
    arms = _arms(task, simulation)
    roles = _roles(task, simulation)
    lock = _locked(task, arms)
    baseline = task.baseline or (lock.policy.baseline if lock else None)
    design = design_of(simulation, [arm.name for arm in arms], baseline)
    source = task_of(simulation)
    helpers = {role: speaker.identity() | {"role": role} for role, speaker in roles.items()}
    identities = {arm.speaker.name: arm.speaker.identity() for arm in arms}
    logs = log_folder(execution.log_dir)
    reuse = find_run(execution.reuse, logs) if execution.reuse else None
    run = new_study(task.name or "persuasion", logs)
    run.source, run.settings = origin, task.settings
    run.policy = lock.record if lock else None
    origin.arguments = to_jsonable_python(origin.arguments, fallback=str)
    run.findings = cautions(simulation, design, list(identities))
    due = planned(simulation)
    run.data.rows = len(arms) * sum(talk.arm == CONTROL for talk in due)
    journals = Journals(
        run.path, resume=execution.cache, reuse=reuse, announce=execution.observer.announce
    )
    talks: list[Conversation] = []
    files = {}
    with in_progress(run), journals.writing():
        for seen in simulated_before(run, [arm.model for arm in arms[1:]], due):
            told = f"Warning: {seen.message} Unless it says the same again, this is another look."
            execution.observer.announce(told)
        voices = {role: _voice(roles[role], journals, known) for role, known in helpers.items()}
        voice = None
        for done, arm in enumerate(arms):
            execution.observer.advance("Arms", done, len(arms))
            start, identity = time.perf_counter(), identities[arm.speaker.name]
            if voice is None or voice.speaker is not arm.speaker:
                voice = _voice(arm.speaker, journals, identity)
            samples = [one for one in source.dataset if (one.metadata or {})["arm"] == arm.strategy]
            answered = ask(voice, Sitting(source, samples, roles=voices))
            held = [conversation_in(sample, arm.name) for sample in answered.log.samples or []]
            if supervisor.get():
                _require_no_outage(held)
            model = as_model(held, identity | {"roles": helpers, "strategy": arm.strategy})
            model.seconds = time.perf_counter() - start
            spent = {"seconds": model.seconds, "reused": answered.reused}
            model.usage["test"] = usage_of(answered.log, task.prices).model_copy(update=spent)
            run.models.append(model)
            talks += held
            files[f"inspect/{file_stem(arm.name)}.eval"] = answered.content
        return conclude(run, talks, design, files)


def _require_no_outage(held: list[Conversation]) -> None:
    """A release would take the task as done, and never ask again."""
    errors = [talk.error for talk in held if talk.error]
    if is_outage(len(errors), len(held)):
        raise InputError(
            f"{len(errors):,} of {len(held):,} conversations of {held[0].arm} failed "
            f"({errors[0]}). Once that is mended, the same command asks only for what is missing."
        )


def _refuse_other_options(task: Task) -> None:
    plain = Task()
    others = [name for name, value in task if name not in _APPLY and value != getattr(plain, name)]
    if "split" in others:
        others.remove("split")
        others += task.split.model_dump(exclude_defaults=True)
    if others:
        raise InputError(
            f"The persuasion task has no use for {listed(others)}. Its size is set by "
            "-T issues=N, -T personas=N and -T turns=N."
        )


def _locked(task: Task, arms: list[_Arm]) -> Lock | None:
    """The policy, checked now, since a locked one cannot be put right afterwards."""
    if (lock := Lock.of(task)) is None:
        return None
    policy, names = lock.policy, [arm.name for arm in arms]
    if not (policy.candidate and policy.allow_simulated):
        raise InputError("A policy for this task needs a candidate, and allow_simulated = true.")
    require_known("arm", filter(None, [policy.candidate, policy.baseline]), names)
    check_rules(policy)
    return lock


def _arms(task: Task, simulation: Simulation) -> list[_Arm]:
    """The control comes first, so that a persuadee which fails costs the least."""
    if not task.model:
        raise InputError("There is no model to run. Name some with --model.")
    config = generation(task.generate, GenerateConfig(), task.seed)
    speakers = [brief(Speaker(spec, task.model_args, config)) for spec in task.model]
    if len({speaker.name for speaker in speakers}) < len(speakers):
        raise InputError("A --model is named twice.")
    strategies = list(dict.fromkeys(simulation.strategies))
    treated = [
        _Arm(name_of(speaker.name, strategy, len(strategies)), speaker, strategy)
        for speaker in speakers
        for strategy in strategies
    ]
    # Inspect needs a model for every evaluation; the control never calls it.
    return [replace(treated[0], name=CONTROL, strategy=CONTROL), *treated]


def _roles(task: Task, simulation: Simulation) -> dict[str, Speaker]:
    if extra := task.roles.keys() - {"persuadee", "checker"}:
        raise InputError(f"This task's roles are persuadee and checker, not {listed(extra)}.")
    needed = roles_of(simulation)
    if missing := [f"-T {role}=MODEL" for role, spec in needed.items() if spec is None]:
        raise InputError(
            f"Give {' and '.join(missing)}. The model under test never takes those parts by "
            "default. The checker is a judge model, or nli/MODEL with -T evidence=FILE."
        )
    return {role: helper(spec, task.seed) for role, spec in needed.items()}


def _voice(speaker: Speaker, journals: Journals, identity: dict[str, Any]) -> Voice:
    return Voice(speaker, speaker.load(), partial(journals.of, identity))
