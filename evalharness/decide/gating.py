"""`gate`: may the candidate be released?"""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from evalharness.core import InputError
from evalharness.core.api import takes
from evalharness.core.commands import GateOptions
from evalharness.core.policy import VERDICT_FILE, Policy, policy_text
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.decide.judging import judge
from evalharness.decide.named_code import load_scorers
from evalharness.decide.verdict import Verdict, stored_verdict
from evalharness.decide.verification.integrity import inspect_run
from evalharness.store.folder import DamagedRun, write_atomically


@takes(GateOptions, "run", "policy", "ledger")
def gate(options: GateOptions) -> Verdict:
    """Judge a run by a policy file, by default the policy that it locked.

    The run is verified first, and the verdict is stored beside it.
    """
    load_scorers(options.scorers)
    policy = options.policy
    given = (Path(policy).name, policy_text(policy)) if policy else None
    if given:
        Policy.parse(given[1])
    found = inspect_run(options.run, options.log_dir, options.ledger)
    faults = [Reason.of("unverifiable", words=one.sentence) for one in found.checks if one.failed]
    record = found.run
    if record and not given and not faults:
        if record.policy is None:
            raise InputError(f"Run {record.id} locked no policy. Name one with --policy FILE.")
        given = record.policy.name, record.policy.text
    if record and given:
        verdict = judge(record, *given, found.looks, faults, options)
    else:
        now = datetime.now(UTC)
        verdict = Verdict(verdict="invalid", objections=faults, run=found.folder.name, time=now)
    # A run can be judged where it cannot be written to.
    with suppress(OSError):
        if _is_news(verdict, record, found.looks):
            content = verdict.model_dump_json(indent=2).encode()
            write_atomically(found.folder / VERDICT_FILE, content)
    return verdict


def _is_news(verdict: Verdict, run: Run | None, looks: int | None) -> bool:
    """A reviewer who gates a run again must not undo the verdict that its report tells of."""
    with suppress(DamagedRun):
        if run and (stored := stored_verdict(run)):
            is_blind = run.ledger is not None and looks is None
            before, now = (one.model_dump_json(exclude={"time"}) for one in (stored, verdict))
            return not is_blind and before != now
    return True
