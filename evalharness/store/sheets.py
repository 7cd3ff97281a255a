"""What the ledger keeps of answers, to tell known items from new ones, and answers likewise."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Self

import numpy as np
import pandas as pd

from evalharness.data import Dataset
from evalharness.data.keys import Keys, mix, numbered, row_keys, salt
from evalharness.scoring.predictions import Predictions
from evalharness.store.gists import in_words
from evalharness.store.likeness import FEWEST, Pairs
from evalharness.store.sketch import packed, rough_hashes, unpacked

_COUNTER = r"\D*\d{1,6}(?:\.0)?"
_HEAD = 2000
_PRESENT = 2
"""Set in every answer, and all that is left of an empty one."""
_NONE = np.zeros(0, np.uint64)


@dataclass(frozen=True)
class Sheet:
    """Hashes, one for each item."""

    ids: Keys
    """Of each item's id, or else of its row."""
    contents: Keys
    """Of the item's own text or cells; empty where its source had none."""
    rows: np.ndarray
    targets: np.ndarray
    """Empty if there are none."""
    answers: np.ndarray
    """Models by items; 0 is no answer. The last bit says whether it was good, or high."""
    naming: str
    """`position`, `counter` (1, 2, 3 or q1, q2, q3, as unrelated files have) or `name`."""
    variety: float
    """The share of targets that no sorting or cycle would foretell."""
    paths: Keys
    name: Keys
    """Of what the user called the items, if anything."""
    weights: np.ndarray = field(default_factory=lambda: _NONE)
    """Empty if there are none."""
    gists: Keys = field(default_factory=lambda: _NONE)
    """Of a task's questions, as `store.gists` gives them."""
    mended: np.ndarray = field(default_factory=lambda: _NONE)
    """Some models' answers again, with their stand-ins emptied. Scoring those is no look."""

    @property
    def is_worded(self) -> bool:
        """Whether it is of a task that could be asked in other words."""
        return bool(len(self.paths) or len(self.gists))

    def to_bytes(self) -> bytes:
        return packed(vars(self))

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        return cls(**unpacked(blob))

    @classmethod
    def of_predictions(
        cls, predictions: Predictions, paths: Sequence[str] = (), name: str | None = None
    ) -> Self:
        """Every block must have the same items."""
        kind, frame = predictions.problem.type, predictions.frame
        blocks = list(predictions.blocks.values())
        items = frame[[name for name in ("item", "row", "id", kind.truth) if name in frame]]
        items = items.take(blocks[0]).rename(columns={kind.truth: "target"})
        answers = _answers(predictions)
        sheet = cls._of(items, np.array([answers[rows] for rows in blocks]))
        if predictions.problem.weight:
            weights = rough_hashes(frame["weight"].take(blocks[0]))
            sheet = replace(sheet, weights=weights.astype(np.uint32))
        return replace(sheet, paths=_salts(paths), name=_salts([name] if name else []))

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> Self:
        named = {"id": dataset.id, "target": dataset.target}
        columns = {role: dataset.frame[name].array for role, name in named.items() if name}
        items = pd.DataFrame({"item": dataset.items, "row": dataset.frame.index, **columns})
        return cls._of(items, np.zeros((0, len(items)), np.uint16))

    @classmethod
    def _of(cls, items: pd.DataFrame, answers: np.ndarray) -> Self:
        keys, rows = items["item"].to_numpy(), items["row"].to_numpy(np.int64)
        has_ids = "id" in items and items["id"].notna().any()
        names = items["id"] if has_ids else items["row"].astype(float)
        ids, contents = keys, _NONE
        if not (_id_keys(names[:200]) == keys[:200]).any():
            ids, contents = numbered(_id_keys(names), rows), keys
        is_counter = names[:200].astype("str").str.fullmatch(_COUNTER).mean() > 0.5
        has_targets = "target" in items and items["target"].notna().any()
        targets = rough_hashes(items["target"]).astype(np.uint32) if has_targets else _NONE
        return cls(
            ids,
            contents,
            rows.astype(np.uint32),
            targets,
            answers,
            naming="position" if not has_ids else "counter" if is_counter else "name",
            variety=_variety(targets[_first_in_order(names)]) if has_targets else 0.0,
            paths=_NONE,
            name=_NONE,
        )

    def also_without(self, emptied: np.ndarray) -> Self:
        """With each model's answers again, less those under its row of this mask."""
        others = np.where(emptied, np.uint16(_PRESENT), self.answers)[emptied.any(axis=1)]
        return replace(self, mended=others)

    def pair(self, known: "Sheet") -> Pairs | None:
        """The items that both hold, if they are the same items."""
        if len((found := _common(self.contents, known.contents)).ours):
            return found
        if len((found := _common(self.ids, known.ids)).ours) and self._are_same(known, found):
            return found
        return self._without_ids(known) if "position" in (self.naming, known.naming) else None

    def repeats(self, known: "Sheet", pairs: Pairs) -> np.ndarray:
        """Models by items: the answers that are, as a whole, some known model's again."""
        found = np.zeros(self.answers.shape, bool)
        earlier = [one[pairs.theirs] >> 1 for one in (*known.answers, *known.mended)]
        for model, ours in enumerate(self.answers[:, pairs.ours] >> 1):
            for theirs in earlier:
                both = (ours > 0) & (theirs > 0)
                if not (both & (ours != theirs)).any():
                    found[model, pairs.ours[both]] = True
        return found

    def has_answers_of(self, known: "Sheet", by_id: bool) -> bool:
        """Whether most answers are the known ones, and they differ only where one is empty.
        `by_id` pairs items that nothing else shows to be the same."""
        pairs = self.pair(known) or (_common(self.ids, known.ids) if by_id else None)
        if pairs is None:
            return False
        ours, theirs = (
            replace(one, answers=np.where(one.answers > _PRESENT + 1, one.answers, 0))
            for one in (self, known)
        )
        return bool(2 * ours.repeats(theirs, pairs).sum() > np.count_nonzero(ours.answers))

    def has_texts_of(self, known: "Sheet") -> bool:
        return bool(len(_common(self.contents, known.contents).ours))

    def rewords(self, known: "Sheet") -> bool:
        """Whether its ids go with the same targets and gists, or the same targets and task."""
        ours, theirs = _common(self.ids, known.ids)
        same = _NONE
        if len(self.gists) and len(known.gists):
            same = np.unique(self.gists[ours][self.gists[ours] == known.gists[theirs]])
        if len(self.targets) and len(known.targets):
            misses = int((self.targets[ours] != known.targets[theirs]).sum())
            if is_telling(misses, min(self.variety, known.variety) * len(ours)):
                return self._goes_by(known) or 2 * len(same) > len(ours)
            if 2 * misses > len(ours):
                return False
        # With no targets to go by, a number in common may be no more than the item's own.
        return bool(in_words(same).sum() >= max(FEWEST, len(ours) / 2))

    def edit_of(self, known: "Sheet", pairs: Pairs) -> str | None:
        """What was done to its items to make these, other than adding more."""
        if 2 * len(pairs.ours) <= len(self.ids):
            return None
        if gone := len(known.ids) - len(pairs.theirs):
            return f"{gone:,} of its items left out"
        if len(self.targets) and len(known.targets):
            changed = int((self.targets[pairs.ours] != known.targets[pairs.theirs]).sum())
            if changed:
                return f"{changed:,} of its targets changed"
        ours = self.weights[pairs.ours] if len(self.weights) else _NONE
        theirs = known.weights[pairs.theirs] if len(known.weights) else _NONE
        return None if np.array_equal(ours, theirs) else "other weights"

    def _are_same(self, known: "Sheet", pairs: Pairs) -> bool:
        """Where the files could be either, it is safer to count a look than to miss one."""
        is_identical = False
        if len(self.targets) and len(known.targets):
            ours, theirs = self.targets[pairs.ours], known.targets[pairs.theirs]
            misses = _misses(ours, theirs)
            if is_telling(misses, min(self.variety, known.variety) * len(ours)):
                return True
            if misses > 0.05 * len(ours) or misses > 0.4 * len(ours) * _spread(ours):
                return self._is_relabelled(known, pairs)
            is_identical = not misses and len(ours) == len(self.ids) == len(known.ids)
        if self.naming == known.naming == "name" or self._goes_by(known, is_identical):
            return True
        return self._answers_agree(known, Pairs(pairs.ours[:_HEAD], pairs.theirs[:_HEAD]))

    def _is_relabelled(self, known: "Sheet", pairs: Pairs) -> bool:
        """Whether some model's answers recur, and are too irregular to do so by chance."""
        earlier = known.answers[:, pairs.theirs[:_HEAD]] >> 1
        return any(
            (earlier == ours).all(axis=1).any() and _variety(ours) * len(ours) >= 20
            for ours in self.answers[:, pairs.ours[:_HEAD]] >> 1
        )

    def _goes_by(self, known: "Sheet", otherwise: bool = False) -> bool:
        """Whether they have one name or, failing names, one path."""
        if len(self.name) and len(known.name):
            return bool(self.name == known.name)
        return otherwise or bool(np.isin(self.paths, known.paths).any())

    def _answers_agree(self, known: "Sheet", pairs: Pairs) -> bool:
        """Whether some model's answers recur, or the same items are hard, within each class."""
        targets = self.targets[pairs.ours] if len(self.targets) else np.zeros(len(pairs.ours))
        classes = pd.factorize(targets)[0]
        earlier = [(one >> 1, _ease(one, classes)) for one in known.answers[:, pairs.theirs]]
        for ours in self.answers[:, pairs.ours]:
            ease = _ease(ours, classes)
            is_varied = np.count_nonzero(ease) >= 10 and np.square(ease).sum() >= 2
            for answers, their_ease in earlier:
                if is_varied and np.array_equal(ours >> 1, answers):
                    return True
                products = ease * their_ease
                if products.sum() > 4.2 * np.sqrt(np.square(products).sum()) + 1e-9:
                    return True
        return False

    def _without_ids(self, known: "Sheet") -> Pairs | None:
        """By targets that are nearly all different, by position, or as the same rows shuffled."""
        if all(len(pd.unique(one.targets)) >= 0.9 * len(one.ids) for one in (self, known)):
            found = _common(*(numbered(one.targets.astype(np.uint64)) for one in (self, known)))
            return found if 2 * len(found.ours) > min(len(self.ids), len(known.ids)) else None
        if (len(self.ids), len(self.targets)) != (len(known.ids), len(known.targets)):
            return self._nested(known)
        found = Pairs(np.argsort(self.rows), np.argsort(known.rows))
        if self._are_same(known, found):
            return found
        for ours in self._sorted():
            for theirs in known._sorted():
                if np.array_equal(ours[0], theirs[0]) and len(pd.unique(ours[0])) >= 4:
                    return Pairs(ours[1], theirs[1])
        found = Pairs(np.argsort(self.targets), np.argsort(known.targets))
        is_alike = np.array_equal(self.targets[found.ours], known.targets[found.theirs])
        is_uneven = len(np.unique(np.unique(self.targets, return_counts=True)[1])) >= 4
        return (
            found
            if len(self.targets) and is_alike and (is_uneven or self._goes_by(known))
            else None
        )

    def _nested(self, known: "Sheet") -> Pairs | None:
        """The fewer rows among the more, if some model's answers are too varied for chance."""
        if not (len(self.answers) and len(known.answers)):
            return None
        for (ours, our_order), (theirs, their_order) in product(self._sorted(), known._sorted()):
            fewer, more = sorted((ours, theirs), key=len)
            # Good and Turing: a new item's row is unseen as often as the known ones are alone.
            unseen = (np.unique(more, return_counts=True)[1] == 1).sum() / len(more)
            if unseen * len(fewer) < 20:
                continue
            found = _common(numbered(ours), numbered(theirs))
            if len(found.ours) == len(fewer):
                return Pairs(our_order[found.ours], their_order[found.theirs])
        return None

    def _sorted(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each model's rows in an order that no shuffle changes, with that order."""
        targets = self.targets.astype(np.uint64) if len(self.targets) else np.zeros(1, np.uint64)
        every = mix(self.answers.astype(np.uint64)).sum(axis=0)
        found = []
        for answers in self.answers:
            rows = mix(targets) + (answers >> 1)
            order = np.lexsort([every, rows])
            found.append((rows[order], order))
        return found


def is_telling(misses: int, unforetold: float) -> bool:
    """Whether targets agree far better than those of unrelated items could."""
    return misses <= 0.4 * (unforetold - 4)


def _ease(answers: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """How much better each answer was than the others of its class."""
    good = answers & 1
    return good - (np.bincount(classes, good) / np.bincount(classes))[classes]


def _salts(texts: Sequence[str]) -> Keys:
    return np.array([salt(text) for text in texts], np.uint64)


def _id_keys(names: pd.Series) -> Keys:
    return row_keys(names.to_frame("id"), {"id": "id"})


def _common(ours: Keys, theirs: Keys) -> Pairs:
    if np.array_equal(ours, theirs):
        return Pairs(*[np.arange(len(ours))] * 2)
    places = pd.Index(theirs).get_indexer(ours)
    return Pairs(np.flatnonzero(places >= 0), places[places >= 0])


def _misses(ours: np.ndarray, theirs: np.ndarray) -> int:
    """Classes that were only renamed do not miss."""
    if misses := int((ours != theirs).sum()):
        both = len(pd.unique(mix(ours.astype(np.uint64)) + theirs))
        if both == len(pd.unique(ours)) == len(pd.unique(theirs)) and 1 < both <= len(ours) / 10:
            return 0
    return misses


def _spread(targets: np.ndarray) -> float:
    return float(1 - np.square(pd.Series(targets).value_counts(normalize=True)).sum())


def _first_in_order(names: pd.Series) -> np.ndarray:
    """Positions of the lowest ids, where 9 comes before 10."""
    names = names.reset_index(drop=True)
    if names.dtype.kind in "fiu":
        return names.nsmallest(_HEAD).index.to_numpy()
    names = names.astype("str").dropna()
    lengths = names.str.len()
    short = names[lengths <= lengths.nsmallest(_HEAD).max()].sort_values()
    return lengths[short.index].sort_values(kind="stable").index.to_numpy()[:_HEAD]


def _variety(targets: np.ndarray) -> float:
    classes = len(pd.unique(targets))
    if 2 * classes > len(targets):
        return classes / len(targets) * (classes > 20)
    lags = [lag for lag in {*range(1, 21), classes} if lag <= max(1, len(targets) / 8)]
    changes = min(np.mean(targets[lag:] != targets[:-lag]) for lag in lags)
    return float(max(0, changes - classes / len(targets)))


def _answers(predictions: Predictions) -> np.ndarray:
    kind, frame = predictions.problem.type, predictions.frame
    answer, hashes = frame[kind.answer], np.zeros(len(frame), np.uint64)
    for name in [kind.answer, *(name for name in frame if name.startswith(("p_", "d_")))]:
        hashes += mix(rough_hashes(frame[name]) ^ salt(name)) * frame[name].notna().to_numpy()
    good = np.zeros(len(frame), bool)
    if kind.names_classes:
        good = rough_hashes(answer) == rough_hashes(frame[kind.truth])
    elif answer.dtype.kind == "f":
        value = answer - frame[kind.truth] if kind.is_quantity else answer
        good = (value > value.groupby(frame["model"], observed=True).transform("mean")).to_numpy()
    marks = (hashes.astype(np.uint16) & np.uint16(0xFFFC)) | np.uint16(_PRESENT) | good
    return np.where((frame["status"] == "missing") & (hashes == 0), 0, marks).astype(np.uint16)
