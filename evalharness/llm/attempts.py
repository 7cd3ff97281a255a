"""A retry leaves the failed log beside the new one. The latest attempt stands."""

from collections import defaultdict
from pathlib import Path

from inspect_ai.log import EvalLog

from evalharness.core import Finding, listed
from evalharness.llm.logs import open_log


def latest_attempts(files: list[Path]) -> tuple[dict[Path, EvalLog], list[Finding]]:
    """Their headers. A copy of such an attempt, perhaps scored again, stands too."""
    headers = {file: open_log(file, header_only=True) for file in files}
    attempts = defaultdict(list)
    for file, log in headers.items():
        attempts[log.eval.task_id or file, log.eval.model].append(file)
    replaced = []
    for tried in attempts.values():
        latest = headers[max(tried, key=lambda file: _recency(headers[file], file))]
        replaced += [file for file in tried if _attempt(headers[file]) != _attempt(latest)]
    message = f"Left out, as retried since: {listed(file.name for file in replaced)}."
    note = Finding(kind="retried_logs", severity="info", message=message)
    kept = {file: log for file, log in headers.items() if file not in replaced}
    return kept, [note] * bool(replaced)


def _attempt(log: EvalLog) -> tuple[str, str]:
    return log.eval.eval_id, log.status


def _recency(log: EvalLog, file: Path) -> tuple:
    """A log's time is in whole seconds, and one recovered from a crash keeps the crashed one's."""
    return log.eval.created, log.status != "started", log.status == "success", file.stat().st_mtime
