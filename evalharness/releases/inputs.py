"""Digests of the files that a task names, by which a release knows that they have changed."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from evalharness.core import listed
from evalharness.core.code import helpers_of
from evalharness.core.digests import digest_of, file_digest
from evalharness.releases.file import Step
from evalharness.store.outputs import texts_in


def inputs_digest(step: Step) -> str:
    if step.command == "stored":
        return ""
    helpers = [str(file) for _, files in _helpers(step) for file in files]
    return digest_of({path: content_digest(Path(path)) for path in [*_named(step), *helpers]})


def rival_helpers(steps: list[Step]) -> Iterator[str]:
    """One process holds one module of a name, so a task would run another's code."""
    places: dict[str, dict[Path, str]] = defaultdict(dict)
    for step in steps:
        for name, files in _helpers(step):
            places[name][files[0].resolve()] = str(files[0])
    for name, ways in places.items():
        if len(ways) > 1:
            yield f"{listed(ways.values(), 4)} would each be imported as {name}. Name them apart."


def _helpers(step: Step) -> list[tuple[str, list[Path]]]:
    code = (Path(path) for path in _named(step) if path.endswith(".py"))
    return [helper for path in code for helper in helpers_of(path).items()]


def _named(step: Step) -> list[str]:
    """A folder counts only as a source or as weights, since a column may be called `logs`."""
    texts = list(texts_in([step.sources, step.options]))
    folders = [*step.sources, *(text[3:] for text in texts if text.startswith("hf/"))]
    files = [
        path
        for text in texts
        for path in (text, text.partition("=")[2], text.partition(".py")[0] + ".py")
    ]
    # os.path, since Path fails on a long text.
    return [*dict.fromkeys([*filter(os.path.isdir, folders), *filter(os.path.isfile, files)])]


def content_digest(path: Path) -> str:
    if not path.is_dir():
        return file_digest(path)
    files = (one for one in path.rglob("*") if one.is_file())
    return digest_of({str(one.relative_to(path)): file_digest(one) for one in files})
