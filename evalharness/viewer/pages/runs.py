"""The list of runs: search, filter, sort and tick."""

import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from evalharness.core import InputError
from evalharness.core.errors import counted
from evalharness.layout.table import Tag, tag
from evalharness.viewer.library import ListedRun, latest_looks
from evalharness.viewer.open_run import OpenRun
from evalharness.viewer.page import Page

_HEADER = ["Run", "Data", "Kind", "State", "Selected", "Score", "Metric", "Test set", "Verdict"]
_JUDGING_SECONDS, _MOST_ROWS_JUDGED = 0.2, 10_000


def runs(page: Page) -> str:
    every = page.library.entries()
    looks = latest_looks(every)
    _judge_some(every)

    def verdict(entry: ListedRun) -> str:
        judged = entry.verdict_looks
        is_overtaken = judged is not None and looks.get(entry.test_rows, 0) > judged
        return "stale" if is_overtaken else entry.verdict or ""

    facets: dict[str, Callable[[ListedRun], str]] = {
        "kind": lambda entry: entry.kind,
        "state": lambda entry: entry.status,
        "verdict": verdict,
    }
    words = page.query.get("q", "").casefold().split()
    found = [entry for entry in every if all(word in _text(entry) for word in words)]
    for key, facet in facets.items():
        found = [entry for entry in found if page.query.get(key, "") in ("", facet(entry))]
    order = page.choice("sort", _ORDERS)
    found.sort(key=_ORDERS[order], reverse=order == "newest")
    page.paged("runs", _HEADER, found, lambda entry: _row(entry, verdict(entry)))
    page.show(
        title="Runs",
        typed=shlex.quote(str(page.library.logs)),
        count=len(every),
        facets={key: sorted(set(map(facet, every)) - {""}) for key, facet in facets.items()},
        orders=list(_ORDERS),
    )
    return "runs.html"


def _judge_some(entries: list[ListedRun]) -> None:
    """As many as a quick page allows. The page refreshes itself, and so reaches the rest."""
    until = time.monotonic() + _JUDGING_SECONDS
    for entry in entries:
        is_due = entry.verdict not in (None, "stale") and entry.verdict_follows is None
        if is_due and entry.rows <= _MOST_ROWS_JUDGED and time.monotonic() < until:
            entry.verdict_follows = False
            with suppress(InputError):
                _ = OpenRun(entry).judgement


def _verdict(entry: ListedRun, verdict: str) -> Tag | None:
    """Anyone can edit a stored verdict, so one that was not judged again gets no colour."""
    if verdict in ("pass", "fail", "inconclusive") and not entry.verdict_follows:
        return Tag(f"{verdict}, unchecked")
    return tag(verdict) if verdict else None


def _text(entry: ListedRun) -> str:
    named = (
        [entry.summary.data, entry.summary.metric, *entry.summary.models] if entry.summary else []
    )
    return "\n".join([entry.id, entry.kind, *named]).casefold()


def _by_score(entry: ListedRun) -> tuple:
    """Best first among runs of one metric and split, since other scores do not compare."""
    run = entry.summary
    if not (run and run.score and run.score.value is not None and entry.directions):
        return (True,)
    sign = -1 if entry.directions.get(run.metric, True) else 1
    return False, run.metric, run.split, sign * run.score.value


_ORDERS: dict[str, Callable[[ListedRun], Any]] = {
    "newest": lambda entry: entry.id,
    "oldest": lambda entry: entry.id,
    "data": lambda entry: entry.summary.data.casefold() if entry.summary else "~",
    "score": _by_score,
}


def _row(entry: ListedRun, verdict: str) -> list[Any]:
    run = entry.summary
    if entry.status != "complete" or run is None:
        state = tag(entry.status)
        if entry.status == "running" and run and run.progress:
            state = Tag("running, {:,} of {:,}".format(*run.progress), state.tone)
        return [entry.id, run and run.data, entry.kind, state, *[None] * 5]
    has_score = run.score is not None and bool(entry.scores)
    best = " (best model)" * (run.selected is None and len(run.models) > 1)
    return [
        entry.id,
        run.data,
        entry.kind,
        entry.status,
        run.selected if entry.scores else counted(len(run.models), entry.noun),
        run.score.model_copy(update={"reason": None}) if run.score and has_score else None,
        f"{run.metric} on {run.split}{best}" if has_score else None,
        Tag(entry.seal, "warn" if run.test_looks > 1 else tag(entry.seal).tone)
        if entry.seal
        else None,
        _verdict(entry, verdict),
    ]
