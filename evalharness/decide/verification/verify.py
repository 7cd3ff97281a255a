"""`verify`: does a run hold together, and is it what was signed?"""

from pathlib import Path

from evalharness.core.commands import CheckOptions, VerifyOptions
from evalharness.decide.attestation import check_run_statement, check_signature
from evalharness.decide.named_code import load_scorers
from evalharness.decide.verification.integrity import guarded, inspect_run
from evalharness.decide.verification.results import Check, Verification
from evalharness.decide.verification.verdicts import check_verdict
from evalharness.store import RunRef


def verify_run(
    run: RunRef,
    options: CheckOptions,
    key: Path | str | None = None,
    replay: VerifyOptions | None = None,
) -> Verification:
    """`key` is the signer's public key. With `replay`, learners are refitted by those options."""
    load_scorers(options.scorers)
    found = inspect_run(run, options.log_dir, options.ledger)
    checks, record = found.checks, found.run
    signature = check_signature(found.folder, key, check_run_statement)
    if record and not any(check.failed for check in checks):
        checks += guarded("verdict", lambda: [check_verdict(record, found.looks, options)])
    checks += signature
    if not replay:
        checks.append(Check.skipped("replay", "--replay refits the models from the data."))
    elif record and not any(check.failed for check in checks):
        from evalharness.decide.verification.replay import check_replay

        checks += check_replay(record, replay)
    else:
        checks.append(Check.skipped("replay", "An earlier check failed."))
    return Verification(run=record.id if record else found.folder.name, checks=checks)
