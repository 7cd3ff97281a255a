"""Which scores may be ranked together: a board holds one data set's, on the very same rows."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from evalharness.core import InputError
from evalharness.core.wording import SPLIT_TITLES
from evalharness.store import read_run
from evalharness.viewer.library import ListedRun
from evalharness.viewer.scores import Scores


class Placed(NamedTuple):
    entry: ListedRun
    scores: Scores


@dataclass
class Board:
    placed: list[Placed] = field(default_factory=list)
    """Newest first."""

    @property
    def first(self) -> Scores:
        return self.placed[0].scores

    @property
    def runs(self) -> list[ListedRun]:
        return list(dict.fromkeys(one.entry for one in self.placed))

    @property
    def metrics(self) -> list[str]:
        """First the one that most of its runs select by."""
        own = [entry.summary.metric for entry in reversed(self.runs) if entry.summary]
        every = dict.fromkeys(name for one in self.placed for name in one.scores.figures)
        usual = max(dict.fromkeys(own), key=own.count)
        return sorted(every, key=lambda name: name != usual)

    def direction(self, metric: str) -> bool | None:
        """A figure that stopped early is no full score, so it has no better or worse."""
        ways = {entry.directions[metric] for entry in self.runs if metric in entry.directions}
        return ways.pop() if len(ways) == 1 and not self.first.stopped_early else None

    def ranked(self, metric: str) -> list[tuple[int | None, Placed]]:
        """Best first, each with its rank if it has one."""
        higher = self.direction(metric)

        def order(one: Placed) -> tuple[bool, float]:
            value = one.scores.figures[metric][0]
            return value is None, (value or 0) * {True: -1, False: 1, None: 0}[higher]

        ranked = sorted((one for one in self.placed if metric in one.scores.figures), key=order)
        ranks = {order(one): rank for rank, one in reversed(list(enumerate(ranked, 1)))}
        return [(None if higher is None or order(x)[0] else ranks[order(x)], x) for x in ranked]


def by_data_set(entries: list[ListedRun]) -> list[list[ListedRun]]:
    """Unrelated files share ids such as 1 to 200. With no targets to tell them apart, the ledger
    says which hold the same items, or failing that their names."""
    families: dict[str, dict[int, int]] = {}
    found = defaultdict(list)
    for entry in entries:
        if not (entry.summary and entry.directions):
            continue
        kin: object = None
        if entry.bare_entry is not None:
            ledger = entry.ledger.id if entry.ledger else ""
            if ledger not in families:
                families[ledger] = _families(entry)
            family = families[ledger].get(entry.bare_entry)
            kin = (ledger, family) if family else entry.summary.data
        found[entry.summary.fingerprint, kin].append(entry)
    return list(found.values())


def name_of(data_set: list[ListedRun]) -> str:
    newest = data_set[0]
    assert newest.summary
    is_telling = newest.target not in (None, "target")
    return newest.summary.data + f", predicting {newest.target}" * is_telling


def boards_of(entries: list[ListedRun]) -> dict[str, Board]:
    """The board that holds the most comes first, so that one odd run cannot hide the rest."""
    boards: dict[str, Board] = defaultdict(Board)
    for entry in entries:
        for scores in entry.scores:
            boards[scores.board].placed.append(Placed(entry, scores))

    def weight(key: str) -> tuple:
        first, runs = boards[key].first, boards[key].runs
        models = sum(len(entry.summary.models) for entry in runs if entry.summary)
        split = list(SPLIT_TITLES).index(first.split)
        return first.stopped_early, -len(runs), -models, split, runs[-1].id

    return {key: boards[key] for key in sorted(boards, key=weight)}


def labels_of(boards: dict[str, Board]) -> dict[str, str]:
    """Each by its split, and by the options in which it differs from another board."""
    setups = {key: _shared_setup(board) for key, board in boards.items()}
    told = {}
    for key, board in boards.items():
        first, own = board.first, setups[key]
        differs = [
            value
            for name, value in own.items()
            if any(other.get(name, value) != value for other in setups.values())
        ]
        early = ["stopped early"] * first.stopped_early
        told[key] = ", ".join([f"{first.split}, {first.n:,} rows", *early, *differs])
    labels = list(told.values())
    return {
        key: label + f", as in run {boards[key].runs[-1].id}" * (labels.count(label) > 1)
        for key, label in told.items()
    }


def _shared_setup(board: Board) -> dict[str, str]:
    first, *others = (entry.setup for entry in board.runs)
    return {name: one for name, one in first.items() if all(x.get(name) == one for x in others)}


def _families(entry: ListedRun) -> dict[int, int]:
    from evalharness.store.ledger import ledger_of

    with suppress(InputError):
        if ledger := ledger_of(read_run(entry.folder)):
            return ledger.families()
    return {}
