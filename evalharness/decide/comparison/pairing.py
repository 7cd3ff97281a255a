"""Sets runs side by side, item by item."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import InputError, Problem, listed
from evalharness.core.problem import NamedScore
from evalharness.decide.evidence import Evidence
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.scoring.corrected import score_meant
from evalharness.scoring.predictions import LABELLED, Predictions


def mismatch(one: Evidence, other: Evidence) -> str | None:
    """Why two runs cannot be paired, naming the items; None if they can."""
    if not (isinstance(one, PredictionEvidence) and isinstance(other, PredictionEvidence)):
        return "A study has no items to pair with another run's."
    both = f"Runs {one.run.id} and {other.run.id}"
    ours, theirs = one.run.problem, other.run.problem
    if _measure(one) != _measure(other):
        return f"{both} measure different things."
    judges = _judges([ours, theirs], ours.headline)
    if len(judges) > 1:
        return f"{both} have different judges: {listed(judges)}."
    if ours.opponent != theirs.opponent:
        return f"{both} have win rates against different opponents."
    if not ours.type.is_poolable:
        return f"{both} are {ours.kind} runs, which are paired only within a run."
    is_by_name = ours.type.names_classes
    if ours.classes != theirs.classes and not is_by_name:
        return f"{both} list different classes."
    if one.split != other.split:
        return f"{both} have results on different splits: {one.split} and {other.split}."
    if one.split == "test" and (one.run.staging or other.run.staging):
        return f"{both} are not paired, since a test in stages is paired only within its run."
    left, right = _items(one), _items(other)
    if not left.index.equals(right.index):
        shared = left.index.intersection(right.index)
        if shared.empty:
            return f"{both} have no item in common."
        alone = [
            f"{len(names):,} only in the {which} ({listed(names, 5)})"
            for which, items in (("first", left), ("second", right))
            if len(names := items["name"].drop(shared))
        ]
        return f"{both} share {len(shared):,} items, with {' and '.join(alone)}."
    if (differing := left["target"] != right["target"]).any():
        names = listed(left["name"][differing], 5)
        return f"{both} give different targets to {differing.sum():,} items: {names}."
    return None


def _measure(evidence: PredictionEvidence) -> tuple:
    """What a run's first figure is. A plain grade or score is the same whichever tool gave it."""
    problem = evidence.run.problem
    if problem.headline is None:
        return problem.kind, problem.higher_is_better
    score = problem.scores[problem.headline]
    is_mean = problem.epochs == 1 and problem.type.scorers()[0].name in problem.scores
    if is_mean and problem.type.is_right_or_wrong:
        values = evidence.predictions.frame[problem.type.answer].dropna()
        return (problem.kind, None) if values.isin((0, 1)).all() else (score.summary,)
    return (problem.kind, score.higher_is_better) if is_mean else (score.summary,)


def _judges(problems: list[Problem], score: str | None) -> list[str]:
    """Those known to have given a score. With people's labels on every side, none has the say."""
    own = [(one, score if score in one.scores else one.headline) for one in problems]
    if all(name in one.reviewed or (name is None and one.reviewed) for one, name in own):
        return []
    return sorted(filter(None, {one.judge_of(name) for one, name in own}))


def _shared_scores(problems: list[Problem]) -> dict[str, Any]:
    """The fields of `Problem` for the named scores that mean the same in every run."""
    first = problems[0]
    scores = {
        name: reduce(NamedScore.joined, [one.scores[name] for one in problems])
        for name, score in first.scores.items()
        if all(name in one.scores and one.scores[name].summary == score.summary for one in problems)
        if len(_judges(problems, name)) < 2
    }
    if first.headline is None or first.headline in scores:
        return {"scores": scores}
    top = first.scores[first.headline]
    scale = {"higher_is_better": top.higher_is_better, "bounds": top.bounds}
    return {"scores": scores, "headline": None, **scale}


def _reviewed_as(own: Problem, joined: Problem) -> dict[str, str]:
    """What each of a run's reviewed scores is called among several runs."""
    plain = (one.name for one in joined.type.scorers()[:1] if joined.type.is_marked)
    first = score_meant(joined.headline or next(plain, ""), joined)
    is_first = {name: name == own.headline or name not in own.scores for name in own.reviewed}
    return {name: first if is_first[name] else name for name in own.reviewed}


def same_data(one: Evidence, other: Evidence) -> bool:
    """Whether two runs would be one data set counted twice."""
    if one.run.data.fingerprint == other.run.data.fingerprint:
        return True
    if not (isinstance(one, PredictionEvidence) and isinstance(other, PredictionEvidence)):
        return one.run.account.shares_rows_with(other.run)
    if not (one.run.problem.type.is_poolable and other.run.problem.type.is_poolable):
        return False
    left, right = _items(one)["target"].align(_items(other)["target"], join="inner")
    # Unrelated tables share ids such as 1, 2, 3, but seldom their targets too.
    return len(left) >= 0.1 * min(one.size, other.size) and bool((left == right).mean() > 0.9)


class Joined(PredictionEvidence):
    """The models of several runs on the same items. A name that clashes becomes `model@run`."""

    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self.parts = parts = [one for one in evidence if isinstance(one, PredictionEvidence)]
        first = parts[0].run
        if len({bool(one.run.problem.weight) for one in parts}) > 1:
            raise InputError("Models can be compared only with the same weights on their items.")
        classes = list(dict.fromkeys(name for one in parts for name in one.run.problem.classes))
        shared = _shared_scores([one.run.problem for one in parts])
        problem = first.problem.model_copy(update={"classes": classes, **shared})
        problem.reviewed = {}
        for one in parts:
            for score, name in _reviewed_as(one.run.problem, problem).items():
                share = one.run.problem.reviewed[score]
                problem.reviewed[name] = min(share, problem.reviewed.get(name, 1))
        metrics = {name: info for one in parts for name, info in one.run.metrics.items()}
        run = first.model_copy(update={"problem": problem, "metrics": metrics})
        super().__init__(run, parts[0].split)
        counts = Counter(model for one in parts for model in one.models)
        self.origins = {
            model if counts[model] == 1 else f"{model}@{one.run.id}": (one, model)
            for one in parts
            for model in one.models
        }
        self.models = list(self.origins)
        blocks = [self._renamed(name) for name in self.models]
        self.predictions = Predictions.join(blocks, problem)
        # Rows that either run knew to belong together are not independent in the other.
        groupings = [one.outcomes(one.models[0]) for one in parts]
        groups = min(groupings, key=lambda outcomes: outcomes.grouping.units).groups
        self._outcomes = {name: replace(self.outcomes(name), groups=groups) for name in self.models}

    @property
    def notes(self) -> list[str]:
        problem, notes = self.run.problem, []
        if any(one.run.problem.positive != problem.positive for one in self.parts):
            notes.append(f"The runs name different positive classes; {problem.positive} is used.")
        if problem.costs and any(one.run.problem.costs != problem.costs for one in self.parts):
            notes.append(f"The runs have different --costs; those of {self.run.id} are used.")
        if problem.type.is_marked and any(not one.run.split for one in self.parts):
            notes.append("These items have no targets to check, so they are paired by id alone.")
        return notes

    def known_as(self, name: str) -> str:
        """A name that clashes means the first run's model. `model@run` always serves."""
        spellings = {key: (own, f"{own}@{one.run.id}") for key, (one, own) in self.origins.items()}
        matches = (known for known in spellings if name in spellings[known])
        return name if name in self.origins else next(matches, name)

    def _renamed(self, name: str) -> Predictions:
        one, model = self.origins[name]
        one.check_paired([one.models[0], model])
        block = one.predictions.block(model, self.split).drop(columns=["model", "split"])
        names = _reviewed_as(one.run.problem, self.run.problem).items()
        block = block.rename(columns={p + own: p + to for own, to in names for p in LABELLED})
        if self.run.problem.classes and one.outcomes(model).probabilities is not None:
            columns = (f"p_{label}" for label in self.run.problem.classes)
            block = block.assign(**{name: 0.0 for name in columns if name not in block})
        return Predictions.of(name, self.split, block, self.run.problem)

    def _values_of(self, column: str) -> tuple[np.ndarray, pd.Series]:
        errors = []
        for one in self.parts:
            try:
                return one._values_of(column)
            except InputError as error:
                errors.append(error)
        raise errors[0]


def _items(evidence: PredictionEvidence) -> pd.DataFrame:
    model, kind = evidence.models[0], evidence.run.problem.type
    target = 0 if kind.is_marked else evidence.column(model, kind.truth).to_numpy()
    columns = {"name": evidence.item_names(model).to_numpy(), "target": target}
    frame = pd.DataFrame(columns, index=evidence.column(model).to_numpy())
    return frame.astype({"target": object})
