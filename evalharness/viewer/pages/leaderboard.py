"""Every model that was scored on one data set. A ranking holds one metric on one set of rows."""

import shlex
from collections import defaultdict
from typing import Any

from evalharness.core.errors import counted
from evalharness.core.wording import SPLIT_TITLES
from evalharness.layout.table import NOTES, Link, Tag
from evalharness.reports import charts
from evalharness.viewer.library import ListedRun, Scores
from evalharness.viewer.page import NotFound, Page, address, run_address

Placed = tuple[ListedRun, Scores]
MOST_LINES, MOST_RUNS = 5, 60


def data_sets(page: Page) -> str:
    def row(entries: list[ListedRun]) -> list[Any]:
        newest = entries[0].summary
        assert newest
        link = Link(newest.data, address(f"/data/{newest.fingerprint}"))
        models = {scores.model for entry in entries for scores in entry.scores}
        counts = [entries[0].rows, len(entries), len(models)]
        return [link, newest.fingerprint[:8], *counts, newest.created]

    header = ["Data set", "Fingerprint", "Rows", "Runs", "Models", "Last run (UTC)"]
    page.paged("data-sets", header, list(_by_data(page).values()), row)
    page.show(title="Leaderboards", typed=shlex.quote(str(page.library.logs)))
    return "data_sets.html"


def leaderboard(page: Page) -> str:
    entries = _by_data(page).get(page.named["fingerprint"])
    if not entries:
        raise NotFound("No finished run here has that data set.")
    boards: dict[str, list[Placed]] = defaultdict(list)
    for split in SPLIT_TITLES:
        for entry in entries:
            for scores in (one for one in entry.scores if one.split == split):
                boards[scores.board].append((entry, scores))
    boards = dict(sorted(boards.items(), key=lambda named: named[1][0][1].stopped_early))
    key = page.choice("rows", boards)
    board, (newest, first) = boards[key], boards[key][0]
    assert newest.summary
    metrics = list(dict.fromkeys(name for _, scores in board for name in scores.figures))
    # The form keeps its metric when the rows change, and other rows may not have it.
    wanted = [page.query.get("metric", ""), newest.summary.metric, *metrics]
    metric = next(name for name in wanted if name in metrics)
    measured = [(entry, scores) for entry, scores in board if metric in scores.figures]
    # A figure that stopped early is no full score, so it has no better or worse.
    higher = None if first.stopped_early else measured[0][0].directions.get(metric, True)

    def rank(placed: Placed) -> tuple[bool, float]:
        value = placed[1].figures[metric][0]
        return value is None, (value or 0) * {True: -1, False: 1, None: 0}[higher]

    ranked = sorted(measured, key=rank)
    places: dict[tuple, int] = {}
    for place, placed in enumerate(ranked, 1):
        places.setdefault(rank(placed), place)

    def row(placed: Placed) -> list[Any]:
        entry, scores = placed
        link = run_address(entry.id, "model", model=scores.model, split=scores.split)
        return [
            None if rank(placed)[0] or higher is None else places[rank(placed)],
            Link(scores.model, link),
            scores.estimate(metric),
            Link(entry.id, run_address(entry.id)),
            _cautions(entry, scores),
        ]

    page.paged("leaderboard", ["Rank", "Model", metric, "Run", NOTES], ranked, row)
    _history(page, ranked, metric)
    page.show(
        title=newest.summary.data,
        boards={name: _label(placed) for name, placed in boards.items()},
        board=key,
        metric=metric,
        metrics=metrics,
        higher=higher,
        first=first,
        on=SPLIT_TITLES[first.split],
        newest=newest,
        unmeasured=len(board) - len(measured),
        leading=list(dict.fromkeys(entry.id for entry, _ in ranked))[:2],
    )
    return "leaderboard.html"


def _by_data(page: Page) -> dict[str, list[ListedRun]]:
    found = defaultdict(list)
    for entry in page.library.entries():
        if entry.summary and entry.scores:
            found[entry.summary.fingerprint].append(entry)
    return found


def _label(board: list[Placed]) -> str:
    entry, scores = board[0]
    facts = [scores.split, counted(scores.n, "row"), counted(len({e for e, _ in board}), "run")]
    facts += ["stopped early"] * scores.stopped_early
    facts += [f"positive class {entry.positive}"] * bool(entry.positive)
    return f"{', '.join(facts)} ({scores.board[:4]})"


def _cautions(entry: ListedRun, scores: Scores) -> list[Tag]:
    assert entry.summary
    looks = entry.summary.test_looks if scores.split == "test" else 0
    return scores.marks + [Tag(f"look {looks}", "warn")] * (looks > 1)


def _history(page: Page, ranked: list[Placed], metric: str) -> None:
    """The leading models over the latest runs."""
    latest = sorted({entry.id for entry, _ in ranked})[-MOST_RUNS:]
    recent = [(entry, scores) for entry, scores in ranked if entry.id >= latest[0]]
    leaders = list(dict.fromkeys(scores.model for _, scores in recent))[:MOST_LINES]
    points = [
        (entry.summary.created, scores.model, scores.estimate(metric))
        for entry, scores in recent
        if entry.summary and scores.model in leaders
    ]
    if len(latest) > 1:
        told = f"{metric} of the {len(leaders)} leading models over the last {len(latest)} runs"
        page.chart("history", told, charts.history, points, metric)
