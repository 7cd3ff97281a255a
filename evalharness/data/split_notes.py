"""What a reader should be told about how the rows were divided."""

import numpy as np
import pandas as pd

from evalharness.core import Finding, listed
from evalharness.core.errors import counted
from evalharness.core.run import SplitSummary
from evalharness.data.codes import are_codes, codes_found, codes_suspected
from evalharness.data.folds import rare_classes
from evalharness.data.keys import among, count_copies, digest_keys
from evalharness.data.labels import in_natural_order
from evalharness.data.split import LEFT_OUT, TOO_FEW_TO_SPLIT, Split

FEW_GROUPS = 10


def summarise_split(split: Split) -> SplitSummary:
    dataset = split.dataset
    return SplitSummary(
        rule=_in_words(split),
        folds=len(split.folds) if split.is_pooled else 0,
        test_units=len(pd.unique(dataset.units[split.sealed])),
        test_digest=digest_keys(dataset.items[split.sealed]),
        items_digest=dataset.items_digest,
        key_columns=dataset.keying.columns,
        coarse=dataset.keying.coarse,
    )


def split_findings(split: Split) -> list[Finding]:
    checks = [_fit_only, _duplicate_rows, _near_copies, _vouched_apart, _split_overlap]
    checks += [_validation_overlap, _later_training, _rare_class, _few_groups, _missing_groups]
    checks += [_coded_targets]
    return [finding for check in checks if (finding := check(split))]


def _in_words(split: Split) -> str:
    dataset = split.dataset
    if split.is_fit_only:
        return "no split: too few rows"
    if dataset.parts is not None:
        rule = "supplied test set"
    elif split.rule.test_share == 1:
        rule = "every item is a test item"
    else:
        unit = dataset.problem.type.unit
        by_content = "stratified, " * dataset.problem.type.is_supervised + f"by {unit} content"
        rule = f"in order of {dataset.time}" if dataset.time else by_content
    together = f", whole groups of {dataset.group}" if dataset.group else ""
    together += f", first {split.rule.limit:,} by hash" if split.rule.limit else ""
    return rule + together + ", unused rows only" * split.rule.fresh_test


def _fit_only(split: Split) -> Finding | None:
    if not split.is_fit_only:
        return None
    return Finding(
        kind="too_few_rows",
        severity="warning",
        message=f"{len(split.dataset)} rows are too few to split (under {TOO_FEW_TO_SPLIT}). "
        "Each model is scored on the rows it was fitted to, which says nothing of new rows.",
        evidence={"rows": len(split.dataset)},
        fix="--cv 5 --test-share 0",
    )


def _duplicate_rows(split: Split) -> Finding | None:
    dataset = split.dataset
    copies = count_copies(dataset.content)
    if not copies:
        return None
    # Labels are compared outside the test set only.
    open_rows = ~split.sealed
    labels = pd.Series(dataset.target_hashes[open_rows]).groupby(dataset.content[open_rows])
    conflicting = int((labels.nunique() > 1).sum())
    coarse = dataset.own_keying.coarse
    rule = (
        "The table is coarse, so equal rows arise by chance and count as separate observations."
        if coarse
        else "Each set of copies stays on one side of the split and counts once in intervals."
    )
    kind = dataset.problem.type
    same = "question" if kind.is_marked else "features"
    conflicts = f", with conflicting targets in {counted(conflicting, 'set')} outside the test"
    return Finding(
        kind="duplicate_rows",
        severity="info" if coarse or not conflicting else "warning",
        rows=dataset.frame.index[pd.Series(dataset.content).duplicated()][:10].tolist(),
        message=f"{counted(copies, kind.unit)} {'has' if copies == 1 else 'have'} the same {same} "
        f"as another{conflicts * bool(conflicting)}. {rule}",
        evidence={"rows": copies, "conflicting_sets": conflicting, "coarse": coarse},
    )


def _coded_targets(split: Split) -> Finding | None:
    dataset = split.dataset
    if not dataset.target or dataset.frame[dataset.target].dtype.kind != "f":
        return None
    targets, columns = dataset.frame[dataset.target], [dataset.target]
    outside = targets[~split.sealed]
    if (is_code := are_codes(outside)).any():
        return codes_found(outside[is_code], "The target", columns, " outside the test")
    if are_codes(targets).any():  # told before the look is spent, so no cell or row is named
        return codes_suspected("A test row's target looks like a code, a run of nines", columns)
    return None


def _near_copies(split: Split) -> Finding | None:
    dataset = split.dataset
    found = dataset.near_copies
    if not (rows := np.unique(found.pairs)).size:
        return None
    columns = in_natural_order(found.unlike)
    advice = (
        f" Some differ in {listed(columns, 4)}; if that makes them different cases, name the "
        "column with --allow."
    )
    return Finding(
        kind="near_copies",
        severity="info",
        columns=columns[:20],
        rows=dataset.frame.index[rows[:10]].tolist(),
        message=f"{len(rows):,} {dataset.problem.type.unit}s are near copies of others. Each set "
        f"stays on one side of the split and counts once in intervals.{advice * bool(columns)}",
        evidence={"rows": len(rows)},
    )


def _vouched_apart(split: Split) -> Finding | None:
    if not (columns := in_natural_order(split.dataset.near_copies.vouched)):
        return None
    return Finding(
        kind="near_copies",
        severity="warning",
        columns=columns,
        message=f"Some rows would be near copies but for {listed(columns)}. They count as "
        "different cases, and may fall on both sides of the split.",
        resolution="allowed",
    )


def _split_overlap(split: Split) -> Finding | None:
    dataset = split.dataset
    supplied = dataset.parts == "test" if dataset.parts is not None else split.sealed
    removed = (split.parts == LEFT_OUT) & ~supplied & among(dataset.units, dataset.units[supplied])
    if not removed.any():
        return None
    shared = split.sealed & among(dataset.units, dataset.units[removed])
    return Finding(
        kind="split_overlap",
        severity="warning",
        rows=dataset.frame.index[shared][:10].tolist(),
        message=f"{shared.sum():,} of {split.sealed.sum():,} test rows {_kinship(split)} among the "
        f"training rows. The test set stays whole; {removed.sum():,} rows left the training side.",
        evidence={"test_rows": shared.sum(), "training_rows_removed": removed.sum()},
    )


def _validation_overlap(split: Split) -> Finding | None:
    if not len(split.development) or split.is_pooled or split.is_fit_only:
        return None
    fit, score = split.folds[0]
    if not (unused := len(split.development) - len(fit) - len(score)):
        return None
    return Finding(
        kind="split_overlap",
        severity="info",
        message=f"Tuning leaves out {counted(unused, 'training row')} that "
        f"{_kinship(split)} among the validation rows.",
        evidence={"training_rows_removed": unused},
    )


def _kinship(split: Split) -> str:
    shared = ["an id"] * bool(split.dataset.id) + ["a group"] * bool(split.dataset.group)
    return "have a copy" + f" or share {' or '.join(shared)}" * bool(shared)


def _later_training(split: Split) -> Finding | None:
    dataset = split.dataset
    if not dataset.time or dataset.parts is None:
        return None
    times = dataset.frame[dataset.time]
    if not (later := int((times.take(split.development) > times[split.sealed].min()).sum())):
        return None
    return Finding(
        kind="time_order",
        severity="warning",
        columns=[dataset.time],
        message=f"The supplied test set begins before {counted(later, 'training row')}, so the "
        "models learn from its future. Remove those rows, or let --time draw the test set.",
        evidence={"rows": later},
    )


def _rare_class(split: Split) -> Finding | None:
    dataset = split.dataset
    if not dataset.problem.type.predicts_classes or split.is_fit_only or not len(split.development):
        return None
    untrained = np.setdiff1d(dataset.y, dataset.y[split.development])
    rare = np.array([], int) if dataset.time else np.setdiff1d(rare_classes(dataset), untrained)
    counts = np.bincount(dataset.y).tolist()

    def named(codes: np.ndarray) -> str:
        return listed(
            f"{dataset.problem.classes[code]} ({counted(counts[code], 'row')})" for code in codes
        )

    sentences = []
    if len(rare):
        sentences.append(f"Too rare to hold out, so kept in training alone: {named(rare)}.")
    if len(untrained):
        sentences.append(
            f"Classes that only the test set has, so no model can predict: {len(untrained)}."
        )
    if not sentences:
        return None
    return Finding(
        kind="rare_class",
        severity="warning",
        columns=[str(dataset.target)],
        message=" ".join(sentences),
        evidence={"classes": len(rare) + len(untrained)},
    )


def _few_groups(split: Split) -> Finding | None:
    dataset = split.dataset
    groups = len(pd.unique(dataset.units[split.sealed]))
    if not dataset.group or not 0 < groups < FEW_GROUPS:
        return None
    return Finding(
        kind="few_groups",
        severity="warning",
        columns=[dataset.group],
        message=f"The test set holds only {counted(groups, 'group')} of "
        f"{dataset.group!r}, so its figures are uncertain however large each is.",
        evidence={"groups": groups},
    )


def _missing_groups(split: Split) -> Finding | None:
    dataset = split.dataset
    if not dataset.group or not (missing := dataset.frame[dataset.group].isna()).any():
        return None
    count = counted(int(missing.sum()), dataset.problem.type.unit)
    return Finding(
        kind="missing_group",
        severity="warning",
        columns=[dataset.group],
        rows=dataset.frame.index[missing][:10].tolist(),
        message=f"{dataset.group!r} is empty in {count}. Each is a "
        "group of its own; if some belong together, fill the cells in.",
        evidence={"rows": missing.sum()},
    )
