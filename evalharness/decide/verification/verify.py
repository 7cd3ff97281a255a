"""`verify`: does a run hold together, and is it what was signed?"""

import json
from pathlib import Path

from evalharness.core import InputError
from evalharness.core.api import takes
from evalharness.core.commands import CheckOptions, Inputs, VerifyOptions
from evalharness.core.places import KeptLedger
from evalharness.core.policy import VERDICT_FILE, Policy
from evalharness.core.run import Run
from evalharness.decide.attestation import check_signature
from evalharness.decide.judging import judge
from evalharness.decide.named_code import is_loaded, load_scorers
from evalharness.decide.verdict import UNVERIFIABLE, stored_verdict
from evalharness.decide.verification.figures import disagreements
from evalharness.decide.verification.integrity import Inspection, guarded, inspect_run
from evalharness.decide.verification.results import Check, Verification
from evalharness.store import RunRef


@takes(VerifyOptions, "run", "replay", "key")
def verify(options: VerifyOptions) -> Verification:
    """Check every digest, figure and opening of a run, and say what could not be checked.

    `key` is the signer's public key. `replay` refits the learners from the data.
    """
    if (options.learners or options.fitted) and not options.replay:
        raise InputError("Learners and saved models are checked only by a replay. Add --replay.")
    load_scorers(options.scorers)
    found = inspect_run(options.run, options.log_dir, options.ledger)
    checks, record = found.checks, found.run
    signature = check_signature(found.folder, options.key)
    if record and not any(check.failed for check in checks):
        checks += guarded("verdict", lambda: [check_verdict(record, found, options)])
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
    named = options.given(Inputs, KeptLedger)
    named.pop("fitted", None)
    return verify(run, key=key, **named)


def check_verdict(run: Run, found: Inspection, inputs: Inputs | None = None) -> Check:
    stored = stored_verdict(run)
    if stored is None:
        return Check.skipped("verdict", "This run has not been gated.")
    if stored.verdict == "invalid" and any(why.startswith(UNVERIFIABLE) for why in stored.reasons):
        return Check.skipped("verdict", "It is invalid for a fault that is gone. Gate again.")
    if stored.policy is None:
        return Check.of("verdict", ["it names no policy. Gate the run again"], "")
    looks = stored.test_looks
    if looks is not None and not run.test_looks <= looks <= (found.looks or looks):
        return Check.of("verdict", [f"its count of looks, {looks}, is not the ledger's"], "")
    try:
        fresh = judge(run, stored.policy.name, stored.policy.text, looks, [], inputs)
    except InputError as error:
        return _unrepeatable(run, stored.policy.text, error)
    document = json.loads((run.path / VERDICT_FILE).read_bytes())
    fresh.time = stored.time
    faults = list(disagreements(document, fresh.model_dump(mode="json")))
    told = f"The stored verdict, {stored.verdict}, follows from the evidence and its policy."
    if looks is not None and (found.looks or 0) > looks:
        told += f" It dates from look {looks}, and there have been more since: gate again."
    return Check.of("verdict", faults, told)


def _unrepeatable(run: Run, text: str, error: InputError) -> Check:
    """Only a scorer or a column that is not in the folder excuses a verdict from its check."""
    rules = Policy.parse(text).rules
    needs_code = not all(is_loaded(run, rule.metric) for rule in rules)
    needs_data = run.split and any(rule.by and rule.by not in run.settings.by for rule in rules)
    if needs_code or needs_data:
        return Check.skipped("verdict", str(error))
    raise error
