"""The in-toto statement about a run, and the DSSE envelope that carries its signature."""

import json
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from evalharness.core import InputError
from evalharness.core.digests import file_digest
from evalharness.core.run import Run
from evalharness.decide.verdict import Verdict, stored_verdict
from evalharness.decide.verification.integrity import guarded
from evalharness.decide.verification.results import Check
from evalharness.store import read_run
from evalharness.store.folder import RECORD, write_atomically

FILE = "attestation.json"
PAYLOAD_TYPE = "application/vnd.in-toto+json"
TYPES = {
    "_type": "https://in-toto.io/Statement/v1",
    "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
}
INVALID = ("the evidence is valid", "invalid")
StatementCheck = Callable[[Path, dict[str, Any], str], list[Check]]
"""Given the folder, a statement whose signature holds, and who signed it."""


def statement(run: Run, verdict: Verdict | None) -> dict[str, Any]:
    """The verdict is stated, and not bound by digest, so that gating again breaks nothing."""
    subjects = _own_files(run) | _tested_files(run, verdict)
    configuration = {
        "data": run.data.fingerprint,
        "test rows": run.split and run.split.test_digest,
        "policy": verdict and verdict.basis,
    }
    if verdict is None:
        return stated_result(subjects, configuration, None, [("the run has been gated", None)])
    tests = [(one.name + verdict.of_positive, one.outcome) for one in verdict.rules]
    return stated_result(subjects, configuration, verdict.verdict, tests or [INVALID])


def stated_result(
    subjects: dict, configuration: dict, verdict: object, tests: Sequence[tuple[str, object]]
) -> dict[str, Any]:
    """Each of `tests` is a name and an outcome."""
    predicate = {
        "result": result_of(verdict),
        "configuration": described(configuration),
        "passedTests": [name for name, outcome in tests if outcome == "pass"],
        "warnedTests": [],
        "failedTests": [name for name, outcome in tests if outcome != "pass"],
    }
    return TYPES | {"subject": described(subjects), "predicate": predicate}


def result_of(verdict: object) -> str:
    """Never WARNED, which in-toto defines as passed with warnings."""
    return "PASSED" if verdict == "pass" else "FAILED"


def _own_files(run: Run) -> dict[str, str]:
    return {RECORD: file_digest(run.path / RECORD), **run.files}


def _tested_files(run: Run, verdict: Verdict | None) -> dict[str, str | None]:
    """Models fitted elsewhere. A verdict is on its candidate, and on no rival's file."""
    tested = (model for model in run.models if model.kind == "fitted" and "test" in model.metrics)
    return {
        f"fitted/{model.name}": model.identity.get("sha256")
        for model in tested
        if verdict is None or model.name == verdict.candidate
    }


def write_signed(statement: dict[str, Any], private: Any, folder: Path) -> Path:
    from securesystemslib.dsse import Envelope
    from securesystemslib.signer import CryptoSigner

    envelope = Envelope(json.dumps(statement).encode(), PAYLOAD_TYPE, {})
    envelope.sign(CryptoSigner(private))
    write_atomically(folder / FILE, json.dumps(envelope.to_dict(), indent=2).encode())
    return folder / FILE


def check_signature(
    folder: Path, key: Path | str | None, check_statement: StatementCheck
) -> list[Check]:
    is_signed = (folder / FILE).is_file()
    if key is None:
        reason = "Give the signer's public key with --key." if is_signed else "It is unsigned."
        return [Check.skipped("signature", reason)]
    public = read_key(key, private=False)
    if not is_signed:
        return [Check.failure("signature", f"it is unsigned: it has no {FILE}")]
    return guarded("signature", lambda: _check_envelope(folder, public, check_statement))


def read_key(path: Path | str, private: bool) -> Any:
    """An Ed25519 key from a PEM file."""
    require_signing()
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric import ed25519
    from cryptography.hazmat.primitives.serialization import (
        load_pem_private_key,
        load_pem_public_key,
    )

    wrong = InputError(
        f"{path} is not an Ed25519 {'private' if private else 'public'} key in unencrypted PEM. "
        "`evalharness keygen NAME` makes NAME, to sign with, and NAME.pub, to verify with."
    )
    try:
        content = Path(path).read_bytes()
        key = load_pem_private_key(content, None) if private else load_pem_public_key(content)
    except OSError as error:
        raise InputError(f"Cannot read the key {path}: {error.strerror}.") from error
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        raise wrong from error
    if not isinstance(key, ed25519.Ed25519PrivateKey | ed25519.Ed25519PublicKey):
        raise wrong
    return key


def require_signing() -> None:
    if not (find_spec("securesystemslib") and find_spec("cryptography")):
        raise InputError("Signatures need a library: pip install 'securesystemslib[crypto]'")


def _check_envelope(folder: Path, public: Any, check_statement: StatementCheck) -> list[Check]:
    from securesystemslib.dsse import Envelope
    from securesystemslib.exceptions import VerificationError
    from securesystemslib.signer import SSlibKey

    key = SSlibKey.from_crypto(public)
    envelope = Envelope.from_dict(json.loads((folder / FILE).read_bytes()))
    try:
        envelope.verify([key], 1)
    except VerificationError:
        return [Check.failure("signature", f"{FILE} was edited, or signed with another key")]
    signed = json.loads(envelope.payload)
    if envelope.payload_type != PAYLOAD_TYPE or not TYPES.items() <= signed.items():
        return [Check.failure("signature", "what was signed is not a test result")]
    return check_statement(folder, signed, f"Key {key.keyid[:16]}")


def check_run_statement(folder: Path, signed: dict[str, Any], signer: str) -> list[Check]:
    run = read_run(folder)
    verdict = stored_verdict(run)
    own = [one for one in signed["subject"] if not one["name"].startswith("fitted/")]
    faults = ["the run has changed since it was signed"] * (own != described(_own_files(run)))
    check = Check.of("signature", faults, f"{signer} signed this very run.")
    return [check] if faults else [check, _check_result(signed["predicate"], verdict)]


def _check_result(signed: dict[str, Any], verdict: Verdict | None) -> Check:
    """By what the signature means, so that it holds however a later release would word it."""
    name = "signed verdict"
    policy = next((one for one in signed["configuration"] if one["name"] == "policy"), None)
    if policy is None:
        return Check.skipped(name, "The run was signed before it was gated.")
    result, digest = signed["result"], policy["digest"]["sha256"]
    told = f"The signature says {result}, by policy {digest[:12]}"
    if verdict and verdict.basis == digest:
        if (result, verdict.verdict) == ("WARNED", "inconclusive"):
            return Check.of(name, [], f"{told}: the first release's word for inconclusive.")
        if result == result_of(verdict.verdict):
            return Check.of(name, [], f"{told}.")
    if verdict and verdict.verdict == "pass" and result != "PASSED":
        return Check.failure(name, f"{told}, and does not vouch for the stored pass")
    return Check.skipped(name, f"{told}. The stored verdict is not that one.")


def described(digests: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"name": name, "digest": {"sha256": sha}} for name, sha in digests.items() if sha]
