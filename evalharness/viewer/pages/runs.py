"""The list of runs: search, filter, sort and tick."""

import shlex
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from evalharness.core import InputError
from evalharness.core.errors import counted
from evalharness.layout.table import Tag, tag, text_of
from evalharness.viewer.boards import by_data_set, name_of
from evalharness.viewer.library import ListedRun
from evalharness.viewer.page import Page
from evalharness.viewer.scores import MEANING
from evalharness.viewer.standing import is_quick, known_standing, seal_of, standing_of, verdict_of
from evalharness.viewer.warming import warmed

_HEADER = ["Run", "Data", "Kind", "State", "Selected", "Score", "Metric", "Test set", "Verdict"]
_READING_SECONDS, _JUDGING_SECONDS = 0.3, 0.5
_ORDERS = {name: name for name in ("newest", "oldest", "data")} | {"score": "data, then score"}
_WAYS = {True: (-1, "highest first"), False: (1, "lowest first"), None: (0, "in no order")}


class Listed(NamedTuple):
    """A run, as far as it has been checked."""

    entry: ListedRun
    state: str
    seal: Tag | None
    verdict: Tag | None
    is_checked: bool

    @classmethod
    def of(cls, entry: ListedRun) -> "Listed":
        now = known_standing(entry)
        state = "damaged" if now and now.faults else entry.status
        return cls(entry, state, seal_of(entry, now), verdict_of(entry, now), bool(now))


_FACETS: dict[str, Callable[[Listed], str]] = {
    "kind": lambda one: one.entry.kind,
    "state": lambda one: one.state,
    "verdict": lambda one: text_of(one.verdict).removesuffix(", unchecked"),
}


def runs(page: Page) -> str:
    order = page.choice("sort", _ORDERS)
    is_warm = warmed.is_set()
    patience = None if "csv" in page.query else _READING_SECONDS * is_warm
    entries, unread = page.library.entries_so_far(patience)
    places = _by_score(entries) if order == "score" else {}
    keys: dict[str, Callable[[ListedRun], Any]] = {
        "data": lambda entry: entry.summary.data.casefold() if entry.summary else "~",
        "score": places.get,
    }
    entries.sort(key=keys.get(order, lambda entry: entry.id), reverse=order == "newest")
    every = list(map(Listed.of, entries))
    found = _chosen(page, every)
    in_sight = found[page.pager(len(found)).rows]
    if checked := _check_some([] if unread or not is_warm else [*in_sight, *every]):
        every = [Listed.of(one.entry) if one.entry in checked else one for one in every]
        found = _chosen(page, every)
    page.paged("runs", _HEADER, found, _row)
    in_sight = found[page.context["pager"].rows]
    page.show(
        title="Runs",
        typed=shlex.quote(str(page.library.logs)),
        count=len(every) + unread,
        unread=unread,
        facets={
            key: sorted({*map(facet, every), page.query.get(key, "")} - {""})
            for key, facet in _FACETS.items()
        },
        orders=_ORDERS,
        groups=[places[one.entry][:2] if places else None for one in in_sight],
    )
    return "runs.html"


def _chosen(page: Page, found: list[Listed]) -> list[Listed]:
    if words := page.query.get("q", "").casefold().split():
        found = [one for one in found if all(map(_text(one).__contains__, words))]
    for key, facet in _FACETS.items():
        if wanted := page.query.get(key):
            found = [one for one in found if facet(one) == wanted]
    return found


def _check_some(listed: Iterable[Listed]) -> set[ListedRun]:
    """As many as a quick page allows. The page refreshes itself, and so reaches the rest."""
    until, checked = time.monotonic() + _JUDGING_SECONDS, set()
    for one in listed:
        if time.monotonic() >= until:
            break
        if not one.is_checked and one.entry.status == "complete" and is_quick(one.entry):
            with suppress(InputError):
                standing_of(one.entry)
                checked.add(one.entry)
    return checked


def _text(one: Listed) -> str:
    """All that its row says, its other models, and its date in the ways that people write it."""
    told = [one.entry.id, one.entry.kind, one.state, text_of(one.seal), text_of(one.verdict)]
    if run := one.entry.summary:
        when = f"{run.created:%Y-%m-%d %H:%M %d %B}"
        told += [run.data, run.metric, run.scored_on, *run.models, when]
    return "\n".join(told).casefold()


def _by_score(entries: list[ListedRun]) -> dict[ListedRun, tuple[int, str, float]]:
    """Each run's data set, heading and place. Scores compare only under one heading."""
    places = {}
    for number, alike in enumerate(by_data_set(entries)):
        varied = [key for key in MEANING if len({entry.setup[key] for entry in alike}) > 1]
        for entry in alike:
            run = entry.summary
            if run and run.score and run.score.value is not None:
                sign, way = _WAYS[entry.directions.get(run.metric)]
                told = [f"{run.metric} on {run.scored_on}", *(entry.setup[x] for x in varied), way]
                heading = f"{name_of(alike)}: {', '.join(told)}"
                places[entry] = number, heading, sign * run.score.value
    return dict.fromkeys(entries, (len(entries), "No score", 0.0)) | places


def _row(one: Listed) -> list[Any]:
    entry, run = one.entry, one.entry.summary
    if one.state != "complete" or run is None:
        state = tag(one.state)
        if one.state == "running" and run and run.progress:
            state = Tag("running, {:,} of {:,}".format(*run.progress), state.tone)
        return [entry.id, run and run.data, entry.kind, state, *[None] * 4, one.verdict]
    has_score = run.score is not None and bool(entry.directions)
    best = " (best model)" * (run.selected is None and len(run.models) > 1)
    return [
        entry.id,
        run.data,
        entry.kind,
        one.state,
        run.selected if entry.directions else counted(len(run.models), entry.noun),
        run.score.model_copy(update={"reason": None}) if run.score and has_score else None,
        f"{run.metric} on {run.scored_on}{best}" if has_score else None,
        one.seal,
        one.verdict,
    ]
