"""Digests of the files that a task names, by which a release knows that they have changed."""

import os
from pathlib import Path

from evalharness.core.digests import digest_of, file_digest
from evalharness.releases.file import Step
from evalharness.store.outputs import texts_in


def inputs_digest(step: Step) -> str:
    """A folder counts only as a source or as weights, since a column may be called `logs`."""
    if step.command == "stored":
        return ""
    texts = list(texts_in([step.sources, step.options]))
    folders = [*step.sources, *(text[3:] for text in texts if text.startswith("hf/"))]
    files = [
        path
        for text in texts
        for path in (text, text.partition("=")[2], text.partition(".py")[0] + ".py")
    ]
    # os.path, since Path fails on a long text.
    found = [*filter(os.path.isdir, folders), *filter(os.path.isfile, files)]
    return digest_of({path: content_digest(Path(path)) for path in dict.fromkeys(found)})


def content_digest(path: Path) -> str:
    if not path.is_dir():
        return file_digest(path)
    files = (one for one in path.rglob("*") if one.is_file())
    return digest_of({str(one.relative_to(path)): file_digest(one) for one in files})
