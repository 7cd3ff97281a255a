"""Every model that was scored on one data set. A ranking holds one metric on one set of rows."""

import shlex
from typing import Any

from evalharness.core.wording import SPLIT_TITLES
from evalharness.layout.table import NOTES, Link, Tag
from evalharness.reports import charts
from evalharness.viewer.boards import Board, Placed, boards_of, by_data_set, labels_of, name_of
from evalharness.viewer.drawing import broad
from evalharness.viewer.library import ListedRun
from evalharness.viewer.page import NotFound, Page, address, run_address
from evalharness.viewer.standing import faults_of

MOST_LINES, MOST_RUNS = 5, 20


def data_sets(page: Page) -> str:
    def row(entries: list[ListedRun]) -> list[Any]:
        newest = entries[0].summary
        assert newest
        link = address(f"/data/{newest.fingerprint}", run=entries[-1].id)
        models = {name for entry in entries if entry.summary for name in entry.summary.models}
        counts = [entries[0].rows, len(entries), len(models)]
        return [Link(name_of(entries), link), newest.fingerprint[:8], *counts, newest.created]

    header = ["Data set", "Fingerprint", "Rows", "Runs", "Models", "Last run (UTC)"]
    page.paged("data-sets", header, by_data_set(page.library.entries()), row)
    page.show(title="Leaderboards", typed=shlex.quote(str(page.library.logs)))
    return "data_sets.html"


def leaderboard(page: Page) -> str:
    entries = _data_set(page)
    damaged = [entry for entry in entries if faults_of(entry)]
    if not (boards := boards_of([entry for entry in entries if entry not in damaged])):
        raise NotFound("Every run on that data set is damaged.")
    key, labels = page.choice("rows", boards), labels_of(boards)
    board = boards[key]
    metric = _metric(page, board)
    page.pin(rows=key, metric=metric)
    ranked = board.ranked(metric)
    page.paged(
        "leaderboard",
        ["Rank", "Model", metric, "Run", NOTES],
        ranked,
        lambda pair: [pair[0], *_cells(pair[1], metric)],
    )
    others = (_leader(page, name, labels[name], boards[name]) for name in boards if name != key)
    page.table("boards", ["Scored on", "Runs", "Metric", "Leader", "Score", "Run", NOTES], others)
    _history(page, [one for _, one in ranked], metric)
    page.show(
        title=name_of(entries),
        boards=labels,
        board=key,
        metric=metric,
        metrics=board.metrics,
        higher=board.direction(metric),
        first=board.first,
        on=SPLIT_TITLES[board.first.split],
        newest=entries[0],
        unmeasured=len(board.placed) - len(ranked),
        damaged=damaged,
        leaders=_compared([one for rank, one in ranked if rank][:2], metric),
    )
    return "leaderboard.html"


def _data_set(page: Page) -> list[ListedRun]:
    """Where unrelated files share a fingerprint, `run` says which is meant."""
    entries = page.library.entries()
    wanted = page.named["fingerprint"]
    found = by_data_set([x for x in entries if x.summary and x.summary.fingerprint == wanted])
    if not found:
        raise NotFound("No finished run here has that data set.")
    named = (one for one in found if page.query.get("run") in [entry.id for entry in one])
    return next(named, found[-1])


def _metric(page: Page, board: Board) -> str:
    """The form keeps its metric when the rows change, and other rows may not have it."""
    metrics, asked = board.metrics, page.query.get("metric")
    if asked and asked not in metrics:
        page.mistakes["metric"] = f"These rows have no {asked}, so {metrics[0]} is shown."
    return asked if asked in metrics else metrics[0]


def _cells(placed: Placed, metric: str) -> list[Any]:
    entry, scores = placed
    assert entry.summary
    looks = entry.summary.test_looks if scores.split == "test" else 0
    return [
        Link(scores.model, run_address(entry.id, "model", model=scores.model, split=scores.split)),
        scores.estimate(metric),
        Link(entry.id, run_address(entry.id)),
        entry.cautions + scores.marks + [Tag(f"look {looks}", "warn")] * (looks > 1),
    ]


def _leader(page: Page, key: str, label: str, board: Board) -> list[Any]:
    metric = page.query["metric"] if page.query["metric"] in board.metrics else board.metrics[0]
    rank, first = board.ranked(metric)[0]
    link = Link(label, page.here(rows=key, metric=metric, page=None))
    return [link, len(board.runs), metric, *(_cells(first, metric) if rank else [None] * 4)]


def _compared(leaders: list[Placed], metric: str) -> str | None:
    """The address of the first against the second."""
    if len(leaders) < 2:
        return None
    runs, split = list(dict.fromkeys(one.entry for one in leaders)), leaders[0].scores.split
    names = [one.model for entry in runs for one in entry.scores if one.split == split]
    model, baseline = (
        scores.model + f"@{entry.id}" * (names.count(scores.model) > 1) for entry, scores in leaders
    )
    ids = [entry.id for entry in runs]
    return address("/compare", run=ids, model=model, baseline=baseline, metric=metric, split=split)


def _history(page: Page, ranked: list[Placed], metric: str) -> None:
    """The leading models over the latest runs."""
    latest = sorted({one.entry.id for one in ranked})[-MOST_RUNS:]
    recent = [one for one in ranked if one.entry.id >= latest[0]]
    leaders = list(dict.fromkeys(one.scores.model for one in recent))[:MOST_LINES]
    points = [
        (entry.id, scores.model, scores.estimate(metric))
        for entry, scores in recent
        if scores.model in leaders
    ]
    if (count := len({run for run, _, _ in points})) > 1:
        told = f"{metric} of the {len(leaders)} leading models in their last {count} runs"
        page.chart("history", told, broad(charts.history), points, metric)
