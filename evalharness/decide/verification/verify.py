"""`verify`: does a run hold together, and is it what was signed?"""

from pathlib import Path

from evalharness.core import InputError, listed
from evalharness.core.api import takes
from evalharness.core.commands import CheckOptions, Inputs, ModelInputs, VerifyOptions, Workers
from evalharness.core.places import KeptLedger
from evalharness.decide.attestation import check_run_statement, check_signature
from evalharness.decide.named_code import load_scorers
from evalharness.decide.verification.integrity import guarded, inspect_run
from evalharness.decide.verification.results import Check, Verification
from evalharness.decide.verification.verdicts import check_verdict
from evalharness.store import RunRef


@takes(VerifyOptions, "run", "replay", "key")
def verify(options: VerifyOptions) -> Verification:
    """Check every digest, figure and opening of a run, and say what could not be checked.

    `key` is the signer's public key. `replay` refits the learners from the data.
    """
    given, used = options.given(ModelInputs, Workers), (*Inputs.model_fields, "observer")
    if not options.replay and (idle := [key for key in given if given[key] and key not in used]):
        raise InputError(f"Only a replay uses {listed(idle)}. Add --replay.")
    load_scorers(options.scorers)
    found = inspect_run(options.run, options.log_dir, options.ledger)
    checks, record = found.checks, found.run
    signature = check_signature(found.folder, options.key, check_run_statement)
    if record and not any(check.failed for check in checks):
        checks += guarded("verdict", lambda: [check_verdict(record, found.looks, options)])
    checks += signature
    if not options.replay:
        checks.append(Check.skipped("replay", "--replay refits the models from the data."))
    elif record and not any(check.failed for check in checks):
        from evalharness.decide.verification.replay import check_replay

        checks += check_replay(record, options)
    else:
        checks.append(Check.skipped("replay", "An earlier check failed."))
    return Verification(run=record.id if record else found.folder.name, checks=checks)


def verify_first(options: CheckOptions, run: RunRef, key: Path | str | None = None) -> Verification:
    """`verify`, as a step of another command."""
    return verify(run, key=key, **options.given(Inputs, KeptLedger))
