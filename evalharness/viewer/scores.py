"""A run's scores, each with the board on which it may be ranked, and what must go with them."""

from dataclasses import dataclass
from typing import Any

from evalharness.core import Estimate, listed
from evalharness.core.digests import digest_of
from evalharness.core.run import Run
from evalharness.layout.runs import marks
from evalharness.layout.table import Tag, tag
from evalharness.store.migrations import redefined

_KEPT = ("value", "low", "high", "n", "reason", "approximate")
MEANING = ("--positive", "--costs", "--weight", "--score", "judges", "reviewed", "opponent")
"""The parts of a setup that change what a score means, and not only which rows it is of."""


@dataclass(frozen=True, slots=True)
class Scores:
    """One model's figures on one split. Plain tuples keep a thousand runs small."""

    model: str
    split: str
    board: str
    """Equal for scores on the very same rows, by the same judges, and only for those."""
    n: int
    marks: list[Tag]
    figures: dict[str, tuple]
    stopped_early: bool = False

    def estimate(self, metric: str) -> Estimate:
        return Estimate.model_construct(**dict(zip(_KEPT, self.figures[metric], strict=True)))


def scores_of(run: Run) -> list[Scores]:
    rule = run.settings.split
    problem = run.problem.model_dump(exclude={"scores", "headline"})
    same: list = [run.data.fingerprint, problem, run.settings.score, rule.limit]
    if run.problem.epochs > 1:  # then one name may stand for different reducers
        same.append([score.summary for score in run.problem.scores.values()][:1])
    same += [*filter(None, [run.problem.opponent]), *run.problem.judges]
    same.append(run.split and run.split.test_digest)
    # The test rows have a digest; the others follow from them, the rule and the counts.
    others = [rule.model_dump(exclude={"cv"}), run.splits, run.split and run.split.folds]
    boards = {
        split: digest_of([split, same, split != "test" and others])[:10]
        for split in run.scored_splits
    }
    names = _board_names(run)
    return [
        Scores(
            model.name,
            split,
            f"{boards[split]}-{detail.n}" + "-early" * (split == "test" and run.stopped_early),
            detail.n,
            marks(run, model, split),
            {
                names.get(name, name): tuple(getattr(one, key) for key in _KEPT)
                for name, one in figures.items()
            },
            split == "test" and run.stopped_early,
        )
        for model in run.models
        for split, figures in model.metrics.items()
        if split in boards and (detail := model.details.get(split))
    ]


def setup_of(run: Run) -> dict[str, str]:
    problem, settings = run.problem, run.settings
    facts = settings.split.model_dump() if run.split else {}
    facts |= {"cv": run.split and run.split.folds, "score": settings.score, "kind": problem.kind}
    facts |= problem.model_dump(include={"positive", "costs", "weight", "epochs", "bounds"})
    told = {f"--{name.replace('_', '-')}": value for name, value in facts.items()}
    return {flag: _as_typed(flag, value) for flag, value in told.items()} | {
        "judges": f"judged by {listed(problem.judges)}" if problem.judges else "no judge",
        "reviewed": "corrected by human labels" if problem.reviewed else "no human labels",
        "opponent": f"against {problem.opponent}" if problem.opponent else "no opponent",
    }


def _as_typed(flag: str, value: Any) -> str:
    if value is None or value is False or value == {}:
        return f"no {flag}"
    return flag if value is True else f"{flag} {value}"


def cautions_of(run: Run) -> list[Tag]:
    told = (
        f"{'vouched for' if one.resolution else 'unsettled'}: {tag(one.kind).text}"
        for one in run.findings
        if one.resolution == "allowed" or one.blocks or one.bars(run.metrics)
    )
    corrected = [Tag("corrected by human labels")] * bool(run.problem.reviewed)
    against = [Tag(f"against {run.problem.opponent}")] * bool(run.problem.opponent)
    return [Tag(one, "warn") for one in dict.fromkeys(told)] + corrected + against


def _board_names(run: Run) -> dict[str, str]:
    """An earlier definition goes by a name of its own, so that it is not ranked beside today's."""
    return {name: f"{name} (earlier definition)" for name in redefined(run)}


def directions_of(run: Run) -> dict[str, bool | None]:
    names = _board_names(run)
    return {names.get(name, name): one.higher_is_better for name, one in run.metrics.items()}
