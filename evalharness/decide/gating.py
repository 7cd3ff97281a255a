"""`gate`: may the candidate be released?"""

import errno
from contextlib import suppress
from pathlib import Path

from evalharness.core import InputError
from evalharness.core.commands import GateOptions, Inputs
from evalharness.core.policy import VERDICT_FILE, Policy, policy_text
from evalharness.core.reason import Reason
from evalharness.decide.judging import judge, shed_labels
from evalharness.decide.named_code import load_scorers
from evalharness.decide.verdict import Decision, Verdict
from evalharness.decide.verification.integrity import Inspection, inspect_run
from evalharness.store.folder import DamagedRun, write_atomically

_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


def gate_run(options: GateOptions) -> Verdict:
    load_scorers(options.scorers)
    policy = options.policy
    given = (Path(policy).name, policy_text(policy)) if policy else None
    if given:
        Policy.parse(given[1])
    found = inspect_run(options.run, options.log_dir, options.ledger)
    verdict = verdict_on(found, given, options)
    keep_verdict(verdict, found.folder)
    return verdict


def verdict_on(
    found: Inspection, given: tuple[str, str] | None, inputs: Inputs, may_add: bool = False
) -> Verdict:
    """`given` is a policy's name and text."""
    faults = [Reason.of("unverifiable", words=one.sentence) for one in found.checks if one.failed]
    record = found.run
    if record and not given and not faults:
        if record.policy is None:
            raise InputError(f"Run {record.id} locked no policy. Name one with --policy FILE.")
        given = record.policy.name, record.policy.text
    if record and given:
        faults = faults or shed_labels(record, Policy.parse(given[1]))
        return judge(record, *given, found.looks, faults, inputs, may_add)
    return Verdict(
        verdict="invalid",
        objections=faults,
        run=found.folder.name,
        ledger=record.ledger if record else None,
        test_looks=found.looks,
    )


def keep_verdict(verdict: Decision, folder: Path) -> None:
    path, stored = folder / VERDICT_FILE, None
    with suppress(DamagedRun, OSError):
        stored = verdict.stored_in(folder)
    # A reviewer who gates again must not undo the verdict that the report tells of.
    if stored and (verdict.is_blind or stored.timeless == verdict.timeless):
        return
    try:
        write_atomically(path, verdict.model_dump_json(indent=2).encode())
    except OSError as error:
        # A read-only folder can be judged, so long as it is not left showing another verdict.
        is_same = stored and (stored.verdict, stored.basis) == (verdict.verdict, verdict.basis)
        if error.errno in _READ_ONLY and (is_same or not path.exists()):
            return
        with suppress(OSError):
            path.unlink()
        left = " The earlier verdict there no longer holds." * path.exists()
        raise InputError(
            f"The verdict, {verdict.verdict}, cannot be stored in {path}: {error.strerror}.{left} "
            "Free some space, make the folder writable or copy it, and gate again."
        ) from error
