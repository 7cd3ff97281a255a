"""`gate`: may the candidate be released?"""

import errno
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from evalharness.core import InputError
from evalharness.core.api import takes
from evalharness.core.commands import GateOptions, Inputs
from evalharness.core.policy import VERDICT_FILE, Policy, policy_text
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.decide.judging import judge, shed_labels
from evalharness.decide.named_code import load_scorers
from evalharness.decide.verdict import Verdict, stored_verdict
from evalharness.decide.verification.integrity import Inspection, inspect_run
from evalharness.store.folder import DamagedRun, write_atomically

_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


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
    verdict = verdict_on(found, given, options)
    keep_verdict(verdict, found)
    return verdict


def verdict_on(found: Inspection, given: tuple[str, str] | None, inputs: Inputs) -> Verdict:
    """`given` is a policy's name and text."""
    faults = [Reason.of("unverifiable", words=one.sentence) for one in found.checks if one.failed]
    record = found.run
    if record and not given and not faults:
        if record.policy is None:
            raise InputError(f"Run {record.id} locked no policy. Name one with --policy FILE.")
        given = record.policy.name, record.policy.text
    if record and given:
        faults = faults or shed_labels(record, Policy.parse(given[1]))
        return judge(record, *given, found.looks, faults, inputs)
    now = datetime.now(UTC)
    return Verdict(verdict="invalid", objections=faults, run=found.folder.name, time=now)


def keep_verdict(verdict: Verdict, found: Inspection) -> None:
    if _is_news(verdict, found.run, found.looks):
        _store(verdict, found.run, found.folder / VERDICT_FILE)


def _store(verdict: Verdict, run: Run | None, path: Path) -> None:
    """A read-only run can be judged, so long as it is not left showing another verdict."""
    try:
        write_atomically(path, verdict.model_dump_json(indent=2).encode())
    except OSError as error:
        if error.errno in _READ_ONLY and (not path.exists() or _says_the_same(verdict, run)):
            return
        with suppress(OSError):
            path.unlink()
        left = " The earlier verdict there no longer holds." * path.exists()
        raise InputError(
            f"The verdict, {verdict.verdict}, cannot be stored in {path}: {error.strerror}.{left} "
            "Free some space, make the folder writable or copy it, and gate again."
        ) from error


def _says_the_same(verdict: Verdict, run: Run | None) -> bool:
    with suppress(DamagedRun):
        if run and (stored := stored_verdict(run)):
            before, now = ((v.verdict, v.policy and v.policy.digest) for v in (stored, verdict))
            return before == now
    return False


def _is_news(verdict: Verdict, run: Run | None, looks: int | None) -> bool:
    """A reviewer who gates a run again must not undo the verdict that its report tells of."""
    with suppress(DamagedRun, OSError):
        if run and (stored := stored_verdict(run)):
            is_blind = run.ledger is not None and looks is None
            before, now = (one.model_dump_json(exclude={"time"}) for one in (stored, verdict))
            return not is_blind and before != now
    return True
