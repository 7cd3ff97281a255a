"""What a race dropped, and on what evidence."""

from evalharness.core.drop import Drop
from evalharness.core.errors import counted
from evalharness.core.run import ModelResult, Run
from evalharness.layout.table import Table, table

IN_FULL = "--no-race fits every setting in full, and a learner named in --learners always finishes."
_PARTIAL = "A full run would give another score, but is unlikely to close the gap."


def drop_of(model: ModelResult) -> Drop:
    """Of a dropped learner: that of its best candidate in the heat that ended it."""
    drops = (one.dropped for one in model.candidates if one.dropped)
    return max(
        (one for one in drops if one.rival != model.name),
        key=lambda one: (one.folds, one.rows, not one.members, -(one.behind.value or 0.0)),
    )


def dropped_learners(run: Run) -> Table:
    drops = {one.name: drop_of(one) for one in run.models if one.status == "dropped"}
    rows = (
        [name, _heat(run, one), one.score, one.rival, one.behind] for name, one in drops.items()
    )
    header = ["Model", "Tried on", run.metric, "Behind", "By"]
    title = f"Dropped early as too far behind to win, {1 - Drop.ALPHA:.0%} intervals"
    return table(header, rows, "dropped", title, [f"{_PARTIAL} {IN_FULL}"] * bool(drops))


def evidence(run: Run, model: ModelResult, drop: Drop) -> str:
    rival = "the leading setting" if drop.rival == model.name else drop.rival
    return f"on {_heat(run, drop)}, behind {rival} by {drop.behind}"


def why_dropped(run: Run, model: ModelResult) -> str:
    told = evidence(run, model, drop_of(model))
    return f"{model.name} was dropped early: {told} in {run.metric}. {_PARTIAL} {IN_FULL}"


def _heat(run: Run, drop: Drop) -> str:
    folds = run.split.folds if run.split else 0
    parts = [counted(drop.rows, "training row")]
    parts += [counted(drop.members, "member")] if drop.members else []
    return ", ".join(parts + [f"{drop.folds} of {folds} folds"] * bool(folds))
