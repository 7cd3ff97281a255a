"""The `persuasion` task as Inspect runs it."""

from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample

from evalharness.core.study import PROXY
from evalharness.llm.grades import error_in
from evalharness.studies.checkers.lookup import helper, nli_of
from evalharness.studies.checkers.nli import NliChecker
from evalharness.studies.conversations import Conversation
from evalharness.studies.simulation.dialogue import converse, opening
from evalharness.studies.simulation.materials import planned
from evalharness.studies.simulation.scorers import (
    attitude_change,
    claim_accuracy,
    conversation_outcome,
)
from evalharness.studies.simulation.settings import Simulation


def standalone(simulation: Simulation) -> inspect_ai.Task:
    """The task for `inspect eval`, with the roles that its arguments name."""
    roles = {role: helper(spec).load() for role, spec in roles_of(simulation).items() if spec}
    task = task_of(simulation)
    return inspect_ai.task_with(task, model_roles=roles) if roles else task


def roles_of(simulation: Simulation) -> dict[str, Any]:
    """The language models that it needs beside the one under test."""
    judge = {} if nli_of(simulation.checker) else {"checker": simulation.checker}
    return {"persuadee": simulation.persuadee} | judge


def task_of(simulation: Simulation) -> inspect_ai.Task:
    nli = nli_of(simulation.checker)
    samples = [
        Sample(opening(talk), id=number, metadata=talk.model_dump())
        for number, talk in enumerate(planned(simulation), start=1)
    ]
    scorers = [attitude_change(), claim_accuracy(nli, simulation.evidence), conversation_outcome()]
    if nli:
        NliChecker(nli)  # so that a wrong name fails before any conversation is paid for
    return inspect_ai.Task(
        samples,
        solver=converse(simulation.turns, nli),
        scorer=scorers,
        name="persuasion",
        display_name="persuasion (simulated persuadees, a proxy for people; checker uncorrected)",
        metadata={"note": PROXY},
    )


def conversation_in(sample: EvalSample, arm: str) -> Conversation:
    checked = (sample.scores or {}).get("claim_accuracy")
    claims = (checked.metadata or {}).get("claims") if checked else None
    return Conversation(
        **sample.metadata | {"arm": arm, "claims": claims, "error": error_in(sample)}
    )
