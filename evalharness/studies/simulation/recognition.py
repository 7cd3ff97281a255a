"""Finds logs of the `persuasion` task among what `score` was given. Only a log loads Inspect."""

import shlex
from pathlib import Path
from typing import Any

from evalharness.core import InputError, listed
from evalharness.runner.importing.inspect_logs import logs_in


def persuasion_logs(sources: list[Any]) -> list[Path]:
    """They make a study. Read as scores, they would mix each model with its control."""
    paths = [one for one in sources if isinstance(one, Path)]
    files = [file for path in paths if path.exists() for file in logs_in(path)]
    if not files or len(paths) < len(sources):
        return []
    from evalharness.llm.attempts import latest_attempts
    from evalharness.studies.simulation.logs import is_persuasion

    found = list(filter(is_persuasion, files))
    others = [file for file in files if file not in found]
    others += [path for path in paths if not (path.exists() and logs_in(path))]
    if found and others:
        raise InputError(
            f"Persuasion logs make a study, and {listed((one.name for one in others), 2)} cannot "
            f"be part of one. Score each task apart, as in: evalharness score "
            f"{shlex.quote(str(found[0].parent))}/*persuasion*{found[0].suffix}"
        )
    return list(latest_attempts(found)[0])
