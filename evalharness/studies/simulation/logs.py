"""Reads a log of the `persuasion` task that Inspect wrote elsewhere."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inspect_ai.log import EvalLog

from evalharness.core import InputError
from evalharness.core.secrets import without_secrets
from evalharness.llm.logs import identity_in, open_log
from evalharness.llm.models import shaping
from evalharness.studies.conversations import Conversation
from evalharness.studies.simulation.inspect_task import conversation_in


@dataclass(frozen=True)
class Held:
    path: Path
    identity: dict[str, Any]
    setting: dict[str, Any]
    """What must be alike in two logs for their arms to be compared."""
    talks: list[Conversation]
    """Each one's arm is its strategy, or the control."""


def is_persuasion(path: Path) -> bool:
    return _arguments(open_log(path, header_only=True)) is not None


def read_held(path: Path) -> Held:
    log = open_log(path)
    samples, arguments = log.samples or [], _arguments(log) or {}
    if log.status != "success" or len(samples) < (log.results.total_samples if log.results else 0):
        raise InputError(
            f"{path.name} stopped short, and the conversations that it lacks may be the ones that "
            "went wrong. Finish it with `inspect eval-retry`, and give the new log in its place."
        )
    roles = {
        name: without_secrets({"model": one.model, "generate": shaping(one.config)})
        for name, given in (log.eval.model_roles or {}).items()
        for one in (given if isinstance(given, list) else [given])
    }
    nli = arguments.get("nli")
    options = {one.name.rpartition("/")[2]: one.options or {} for one in log.eval.scorers or []}
    setting = {
        "persuadee": roles.get("persuadee"),
        "checker": {"model": nli} if nli else roles.get("checker"),
        "turns": arguments.get("turns"),
        "evidence": options.get("claim_accuracy", {}).get("evidence"),
    }
    if not (setting["persuadee"] and setting["checker"]):
        raise InputError(f"{path.name} lacks a persuadee or a checker. Run it again with both.")
    talks = [conversation_in(sample, sample.metadata["arm"]) for sample in samples]
    for talk, sample in zip(talks, samples, strict=True):
        if sample.invalidation:
            talk.outcome, talk.claims, talk.error = "error", None, "It was marked as invalid."
    return Held(path, identity_in(log) | {"roles": roles}, setting, talks)


def _arguments(log: EvalLog) -> dict[str, Any] | None:
    """Of the solver that holds the conversations, if the log has it."""
    return next(
        (one.params for one in log.plan.steps if one.solver == "evalharness/converse"), None
    )
