"""The question and reply behind one row of a run's predictions."""

from pathlib import Path
from typing import TYPE_CHECKING

from evalharness.core.run import Run
from evalharness.runner.importing.inspect_logs import logs_in
from evalharness.runner.language_models import file_stem
from evalharness.store import file_in

if TYPE_CHECKING:
    from evalharness.llm.transcripts import Exchange


def exchanges(run: Run, model: str, samples: object) -> list["Exchange"]:
    """One for each epoch, from the row's `samples` cell. Only those samples are read.

    There are none if the item was never asked, or if its log is not at hand: a run may be shared
    without its logs, and one that `score` made leaves them where they were.
    """
    from evalharness.llm.transcripts import read_exchange

    uuids, found = samples.split() if isinstance(samples, str) else [], []
    logs = _logs(run, model) if uuids else []
    for uuid in uuids:
        held = (one for log in logs if (one := read_exchange(log, uuid)))
        found += filter(None, [next(held, None)])
    return found if len(found) == len(uuids) else []


def _logs(run: Run, model: str) -> list[Path]:
    if run.model(model).kind == "imported":
        given = map(Path, run.source.overrides.get("files", []))
        return [log for path in given if path.exists() for log in logs_in(path)]
    own = (name for name in run.files if name.startswith(f"inspect/{file_stem(model)}-"))
    return [path for name in own if (path := file_in(run, name)).is_file()]
