"""Each simulation of an arm is a look, or it could be repeated until it passed."""

from collections import defaultdict
from contextlib import suppress

from evalharness.core import Finding, InputError, listed
from evalharness.core.digests import digest_of
from evalharness.core.policy import Policy
from evalharness.core.run import ModelResult, Run
from evalharness.store import read_run
from evalharness.store.logs import run_folders
from evalharness.studies.conversations import Conversation
from evalharness.studies.simulation.transcripts import read_conversations

KIND = "simulated_before"


def earlier_looks(run: Run, talks: list[Conversation], persuadee: str | None) -> list[Finding]:
    """Other conversations in the log folder of the same model, strategy and persuadee, on any of
    these issues. The same conversations again are no look."""
    arms = {_subject(one): one.name for one in run.models if one.identity}
    issues, seen = {talk.issue for talk in talks}, defaultdict[str, dict[str, str]](dict)
    for folder in run_folders(run.path.parent):
        with suppress(InputError):
            other = read_run(folder)
            if not (other.study and other.study.design.persuadee == persuadee):
                continue
            theirs = [talk for talk in read_conversations(other) if talk.issue in issues]
            for model in other.models if theirs else []:
                if (arm := arms.get(_subject(model))) and model.status == "ok":
                    seen[arm][_digest(theirs, model.name)] = other.id
    for arm, runs in seen.items():
        runs.pop(_digest(talks, arm), None)
    looks = {arm: len(runs) + 1 for arm, runs in seen.items() if runs}
    others = sorted({one for runs in seen.values() for one in runs.values()})
    message = f"{listed(looks)} was simulated on these issues before, in {listed(others, 3)}."
    finding = Finding(kind=KIND, severity="warning", message=message, evidence=looks)
    return [finding] if looks else []


def spent_looks(run: Run, policy: Policy, candidate: str) -> list[str]:
    return [
        f"{one.message} That makes {looks:g} looks, and the policy allows "
        f"{policy.max_test_looks}. Simulate it on new issues, or plan for more with max_test_looks."
        for one in run.findings
        if one.kind == KIND and (looks := one.evidence.get(candidate, 1)) > policy.max_test_looks
    ]


def _subject(model: ModelResult) -> tuple[str | None, str | None]:
    return model.identity.get("model"), model.identity.get("strategy")


def _digest(talks: list[Conversation], arm: str) -> str:
    own = (talk.model_dump_json(exclude={"arm"}) for talk in talks if talk.arm == arm)
    return digest_of(sorted(own))
