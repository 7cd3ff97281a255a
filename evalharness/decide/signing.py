"""`sign`, and the keys that it needs."""

import os
from pathlib import Path

from evalharness.core import InputError
from evalharness.core.api import checked
from evalharness.core.commands import SignOptions
from evalharness.decide.attestation import read_key, require_signing, statement, write_signed
from evalharness.decide.verdict import stored_verdict
from evalharness.decide.verification.seal import check_ledger
from evalharness.decide.verification.verify import verify_run
from evalharness.store.logs import load_run


@checked
def generate_key(path: Path | str) -> Path:
    """Write a new Ed25519 private key at `path`, and return `path`.pub, its public key.

    >>> evalharness.generate_key("release.key").name
    'release.key.pub'
    """
    require_signing()
    from cryptography.hazmat.primitives import serialization as saved
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    private, public = Path(path), Path(f"{path}.pub")
    for one in (private, public):
        if os.path.lexists(one):
            raise InputError(f"{one} exists, and a key is never overwritten. Choose another name.")
    key, pem = Ed25519PrivateKey.generate(), saved.Encoding.PEM
    private.parent.mkdir(parents=True, exist_ok=True)
    with open(private, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(key.private_bytes(pem, saved.PrivateFormat.PKCS8, saved.NoEncryption()))
    with public.open("xb") as file:
        file.write(key.public_key().public_bytes(pem, saved.PublicFormat.SubjectPublicKeyInfo))
    return public


def sign_run(options: SignOptions) -> Path:
    private = read_key(options.key, private=True)
    record = load_run(options.run, options.log_dir)
    for check in verify_run(record, options).checks:
        unchecked = check.name == "verdict" and check.status != "passed"
        if check.failed or (unchecked and stored_verdict(record)):
            raise InputError(
                f"Run {record.id} does not verify, so it is not signed. {check.sentence}"
            )
    verdict, looks = stored_verdict(record), check_ledger(record, options.ledger)[1]
    if verdict and looks is not None and looks != verdict.test_looks:
        raise InputError(
            f"The ledger's count of looks is now {looks}, which the stored verdict did not know. "
            "Gate the run again, then sign it."
        )
    return write_signed(statement(record, verdict), private, record.path)
