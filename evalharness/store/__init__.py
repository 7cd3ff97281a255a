"""What lasts: run folders, and the ledger (`store.ledger`, which needs pandas)."""

from evalharness.store.folder import DamagedRun, file_in, new_run_folder, read_run, save_run
from evalharness.store.logs import RunRef, load_complete_run, log_folder
from evalharness.store.summary import RunSummary

__all__ = [
    "DamagedRun",
    "RunRef",
    "RunSummary",
    "file_in",
    "load_complete_run",
    "log_folder",
    "new_run_folder",
    "read_run",
    "save_run",
]
