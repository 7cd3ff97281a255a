"""What the ledger keeps of the conditions under which a test set was opened."""

from collections.abc import Iterable

from evalharness.core import ReadOptions
from evalharness.core.digests import digest_of
from evalharness.core.run import Run
from evalharness.data.keys import Keys, digest_keys
from evalharness.store.folder import stored_form


def opening_signature(run: Run, opened: Iterable[str], training: Keys) -> str:
    """Two openings with one signature and the same predictions are one look.

    It is taken from the record as stored, so that `verify` can work it out again.
    """
    stored = stored_form(run)
    settings = stored["settings"]
    return digest_of(
        {
            "settings": {key: settings[key] for key in settings.keys() - ReadOptions.model_fields},
            "models": {one["name"]: [one["identity"], one["params"]] for one in stored["models"]},
            "opened": sorted(opened),
            "policy": run.policy and run.policy.digest,
            "data": run.data.fingerprint,
            "training": digest_keys(training),
            "test": run.split and run.split.test_digest,
        }
    )
