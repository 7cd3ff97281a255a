"""What there is to label in a run, whatever kind of run it is."""

import json
from collections.abc import Iterator
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.core.digests import digest_of
from evalharness.core.review import Review
from evalharness.core.run import Run
from evalharness.data.keys import Keys
from evalharness.runner.exchanges import exchanges, text_columns
from evalharness.runner.labels import PAIRS, Scale, correctable, declare
from evalharness.scoring.corrected import judged_values
from evalharness.scoring.named import APART
from evalharness.store.labels import is_shown_second
from evalharness.store.predictions import read_predictions

if TYPE_CHECKING:
    from evalharness.llm.transcripts import Exchange

_UNANSWERED = ("missing", "not run")


class Reply(NamedTuple):
    """One row of the sheet."""

    judged: float = np.nan
    question: str = ""
    reply: str | None = None
    """None if there is nothing to label."""
    rubric: str = ""


class Replies(Protocol):
    """Of one judged score, on the test split. It is made from `(run, score or None)`."""

    score: str
    models: list[str]

    @property
    def scale(self) -> Scale: ...

    def items(self, model: str) -> Keys:
        """All that could be drawn. This needs no log."""

    def of(self, model: str, items: Keys) -> Iterator[list[Reply]]:
        """At least one for each item, whose label is their mean."""

    def declare(self, review: Review) -> None:
        """Put the review into the run, whose figures are then worked out again."""


def replies_of(run: Run, score: str | None) -> Replies:
    return resolve_name(run.problem.type.replies)(run, score)


class ScoredReplies:
    """Those behind a table of predictions: in Inspect's logs, or in the table's own columns."""

    def __init__(self, run: Run, score: str | None) -> None:
        self.run, self.models = run, [one.name for one in run.models if "test" in one.metrics]
        if not self.models:
            raise InputError(
                f"Labels are for test items, and those of run {run.id} are not open. Open them "
                "with `evalharness test`; labelling then costs no further look."
            )
        self.predictions = read_predictions(run, split="test")
        self.score = correctable(run, self.predictions, score)
        self.models = [one for one in self.models if not run.problem.is_opponent(one, self.score)]
        named = run.problem.scores.get(self.score)
        self.is_of_pairs = bool(named and named.opponent)

    @cached_property
    def blocks(self) -> dict[str, pd.DataFrame]:
        found = {}
        for model in self.models:
            judged = judged_values(self.score, self.predictions.outcomes(model, "test"))
            block = self.predictions.block(model, "test").assign(judged=judged)
            found[model] = block[judged != APART].set_index("item")
        return found

    @property
    def scale(self) -> Scale:
        if self.is_of_pairs:
            return PAIRS
        judged = np.concatenate([block["judged"] for block in self.blocks.values()])
        return Scale.of(self.run, self.score, judged)

    def items(self, model: str) -> Keys:
        return self.blocks[model].index.to_numpy()

    def of(self, model: str, items: Keys) -> Iterator[list[Reply]]:
        rows = self.blocks[model].loc[items]
        columns = text_columns(rows, model)
        for item, row in zip(items, rows.to_dict("records"), strict=True):
            if pd.notna(row.get("samples")):
                yield self._logged(model, item, row)
            else:
                yield [Reply() if row["status"] in _UNANSWERED else self._tabled(columns, row)]

    def declare(self, review: Review) -> None:
        declare(self.run, self.score, review)

    def _logged(self, model: str, item: int, row: dict[str, Any]) -> list[Reply]:
        named = self.run.problem.scores[self.score]
        said = exchanges(self.run, model, row["samples"])
        if not said:
            raise InputError(
                f"The Inspect logs with the replies of {model} are not where run {self.run.id} "
                "had them. Put them back."
            )
        epochs = row.get(f"epochs:{named.epochs}")
        grades = json.loads(epochs) if isinstance(epochs, str) else [row["judged"]] * len(said)
        if len(grades) != len(said):  # some epochs were never asked, and cannot be told apart
            return [Reply()]
        if self.is_of_pairs:
            is_second = is_shown_second(np.array([item], np.uint64))[0]
            return [_pair(*both, is_second) for both in zip(said, grades, strict=True)]
        found = []
        for one, grade in zip(said, np.array(grades, float), strict=True):
            asked = one.rubrics.get(named.words[0])
            rubric = _without(asked, one.question, one.reply or "") if asked else one.target
            found.append(Reply(grade, one.question, one.reply, rubric))
        return found

    def _tabled(self, columns: dict[str, str], row: dict[str, Any]) -> Reply:
        texts = {role: _text(row[name]) for role, name in columns.items()}
        if not {"question", "reply"} <= texts.keys() or self.run.split or self.is_of_pairs:
            raise InputError(
                f"Run {self.run.id} holds no replies to show people. Run its task again; or score "
                "a table with the columns question and reply, or one that has their labels "
                "already, with `score --human COLUMN`."
            )
        return Reply(row["judged"], **texts)


def _pair(said: "Exchange", grade: float | None, is_second: bool) -> Reply:
    if said.reply is None or said.opposing is None:
        return Reply()
    first, second = (said.opposing, said.reply) if is_second else (said.reply, said.opposing)
    mark = digest_of(sorted([first, second]))[:6]  # so that no reply can pass for two
    both = f"[Reply A, {mark}]\n{first}\n\n[Reply B, {mark}]\n{second}"
    return Reply(np.nan if grade is None else grade, said.question, both, said.criterion)


def _text(cell: Any) -> str:
    return "" if pd.isna(cell) else f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _without(prompt: str, question: str, reply: str) -> str:
    """What the judge was asked, less what the sheet shows beside it."""
    for name, text in (("reply", reply), ("question", question)):
        if text.strip() and prompt.count(text) == 1:
            prompt = prompt.replace(text, f"[the {name}]")
    return prompt.strip()
