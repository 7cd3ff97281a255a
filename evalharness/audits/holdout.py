"""What can be said of the test set from its size and features, and its count of each class."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalharness.audits.open_rows import MOST_ROWS
from evalharness.core import Finding, listed
from evalharness.core.errors import counted
from evalharness.data import Split
from evalharness.stats import smallest_detectable

SHIFT = 0.1
SMALL, VERY_SMALL = 0.02, 0.1


def shift(split: Split) -> Iterator[Finding]:
    dataset = split.dataset
    if dataset.parts is None or not len(split.development):
        return
    names = [c.name for c in dataset.columns if c.role == "feature" and c.type != "text"]
    names += [str(dataset.target)] * dataset.problem.type.predicts_classes
    sides = [split.development, np.flatnonzero(split.sealed)]
    sides[1] = sides[1][np.argsort(dataset.items[sides[1]])]
    train, test = (dataset.frame[names].take(side[:MOST_ROWS]) for side in sides)
    # The Kolmogorov-Smirnov bound at 1% over all columns. It also holds for any one category.
    noise = math.sqrt(math.log(200 * len(names)) / 2 * (1 / len(train) + 1 / len(test)))
    gaps = {name: _gap(train[name], test[name]) for name in names}
    shifted = sorted((n for n in names if gaps[n] >= max(SHIFT, noise)), key=lambda n: -gaps[n])
    if shifted:
        yield Finding(
            kind="shift",
            severity="warning",
            columns=shifted,
            message="The test rows differ from the training rows, by these shares of rows: "
            f"{listed((f'{name} {gaps[name]:.0%}' for name in shifted), 5)}. Validation scores "
            "may not carry over; check that both come from the same source, in the same units.",
            evidence={name: gaps[name] for name in shifted[:20]},
        )


def _gap(train: pd.Series, test: pd.Series) -> float:
    """The largest difference in the share of rows in one category, or below one value."""
    shares = [side.value_counts(normalize=True, dropna=False) for side in (train, test)]
    difference = shares[0].sub(shares[1], fill_value=0)
    if train.dtype.kind in "fM":
        difference = difference.sort_index().cumsum()
    return float(difference.abs().max())


def unseen_categories(split: Split) -> Iterator[Finding]:
    dataset = split.dataset
    if dataset.parts is None or not len(split.development):
        return
    for name in dataset.frame[dataset.features].select_dtypes("category"):
        column = dataset.frame[name]
        tested = column[split.sealed].dropna()
        unseen = tested[~tested.isin(column.take(split.development).unique())]
        if len(unseen):
            yield Finding(
                kind="unseen_category",
                severity="warning" if len(unseen) > SHIFT * split.sealed.sum() else "info",
                columns=[name],
                rows=unseen.index[:10].tolist(),
                message=f"{name!r} has values that no training row has in "
                f"{counted(len(unseen), 'test row')}. Every row still gets a prediction.",
                evidence={"rows": len(unseen)},
            )


def small_test(split: Split) -> Iterator[Finding]:
    dataset = split.dataset
    units = len(pd.unique(dataset.units[split.sealed]))
    detectable = smallest_detectable(units)
    if not units or detectable <= SMALL or not dataset.problem.type.is_poolable:
        return
    if dataset.problem.type.is_right_or_wrong:
        of = "a rate" if dataset.problem.awaits_scores else "accuracy"
        size = f"{100 * detectable:.0f} points of {of}"
    else:
        detectable = 2.8 / math.sqrt(units)  # 1.96 + 0.84: a 5% test with 80% power
        size = f"{detectable:.2f} standard deviations of the difference per item"
    kind = dataset.problem.type
    noun = (
        "groups" if dataset.group else f"{kind.unit}s" if units == split.sealed.sum() else "cases"
    )
    is_drawn = dataset.parts is None and split.rule.test_share < 1
    yield Finding(
        kind="small_test",
        severity="warning" if smallest_detectable(units) > VERY_SMALL else "info",
        message=f"With {units:,} test {noun}, the smallest "
        f"difference likely to be detected is about {size}. Smaller ones need more test data.",
        evidence={"units": units, "detectable": detectable},
        fix=("--all-items" if kind.is_marked else "--test-data FILE") if is_drawn else None,
    )
