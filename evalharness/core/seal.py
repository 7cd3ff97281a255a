"""What a run carries about its test set, so that it can be checked from its folder alone."""

from datetime import datetime

from evalharness.core.base import Record


class LedgerRef(Record):
    id: str
    created: datetime
    path: str


class Opening(Record):
    """A ledger entry: the test set was opened for these models."""

    entry: int
    time: datetime
    models: list[str]
    signature: str
    """A digest of the settings, code, seed, policy and rows."""
    predictions: str | None = None
    """A digest of the test predictions, once they are made."""
    replay: bool = False
    looks: int = 1


class LockedPolicy(Record):
    """A policy as it stood before the test set was opened."""

    name: str
    text: str
    digest: str
    """Of the policy's meaning: comments and layout do not change it."""
    locked: datetime
