"""What a source of predictions is given, and what it gives back."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from evalharness.core import Finding, InputError, Problem, Registry, listed
from evalharness.core.commands import ScoreOptions
from evalharness.core.finding import EVERY_METRIC

_FOR_TABLES = ("target", "targets", "prediction")


@dataclass
class Imported:
    """One model's answers."""

    model: str
    items: pd.DataFrame
    """A row per answer, as text or numbers. Items are paired on `item` (uint64) if there is one,
    else on `id`, else by position. The answer is `target` with `prediction` or `p_<class>`, or
    `score`, and is empty where there is none. Optional: `row`, `status`, `group`, `by:<slice>`."""
    kind: str | None = None
    """If the source knows it. Otherwise the values decide."""
    identity: dict[str, Any] = field(default_factory=dict)
    notes: list[Finding] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    """Of a detection problem."""
    data_name: str | None = None
    """If the source has a better one than its file's."""
    problem: Problem | None = None
    """If the source has named scores. With a headline, it has settled the rest as well."""


Reader = Callable[[list[Path], ScoreOptions], list[Imported]]


@dataclass(frozen=True)
class PredictionSource:
    claims: Callable[[Path], bool]
    read: Reader


SOURCES: Registry[PredictionSource] = Registry("source of predictions")


def source(name: str, claims: Callable[[Path], bool]) -> Callable[[Reader], Reader]:
    """Register a reader, which gets every path that it claims. Unclaimed paths are tables."""

    def register(read: Reader) -> Reader:
        SOURCES[name] = PredictionSource(claims, read)
        return read

    return register


def refuse_unused(options: ScoreOptions, files: str, *others: str) -> None:
    """For a source that is no table. An option that it passed over would seem to have held."""
    said = [name for name in (*_FOR_TABLES, *others) if getattr(options, name) is not None]
    if flags := [f"--{name}" for name in said] + ["--numeric"] * options.numeric:
        raise InputError(f"Leave out {listed(flags)}, which would change nothing in {files}.")


def model_names(paths: list[Path]) -> list[str]:
    """Each file's name without its extension, and with its folder's where two are alike."""
    stems = [Path(re.sub(r"\.(gz|zip|bz2|xz)$", "", path.name)).stem for path in paths]
    uses = Counter(stems)
    return [
        f"{path.resolve().parent.name}/{stem}" if uses[stem] > 1 else stem
        for path, stem in zip(paths, stems, strict=True)
    ]


def uncorrected(labels: str, fix: str) -> Finding:
    """An export of a reviewed run holds the judge's grades, which people's labels had corrected."""
    return Finding(
        kind="judge_bias",
        severity="warning",
        message=f"These are a judge's grades, not corrected by {labels}.",
        fix=fix,
        undermines=[EVERY_METRIC],
        vouch="judge",
    )
