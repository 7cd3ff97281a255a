"""Columns that give the answer away. Strength alone cannot tell a leak from an easy problem, so
these thresholds are a heuristic, chosen because they separate the two on real files."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalharness.audits.formulas import find_formula
from evalharness.audits.one_column import neighbours_agree, out_of_fold_kappa
from evalharness.audits.open_rows import FEWEST_ROWS, OpenRows
from evalharness.core import Finding, listed
from evalharness.core.finding import Severity, option

MISSING_BLOCKS, VALUES_BLOCK, WARNS = 0.85, 0.99, 0.9
SPEARMAN_BLOCKS = 0.999
_WORTH_A_LOOK = 0.4


def target_leaks(rows: OpenRows, subjects: list[str]) -> Iterator[Finding]:
    """Dropped columns are examined too, so that the run records why they had to go."""
    if len(rows) < FEWEST_ROWS:
        return
    names = [*rows.features, *rows.dropped]
    if rows.classes:
        found = [_missing_cells(rows, name) or _values(rows, name) for name in names]
        found = [one or _presence(rows, name) for one, name in zip(found, names, strict=True)]
    else:
        target = pd.Series(rows.y).rank()
        found = [_same_order(rows, name, target) for name in names]
        rest = [name for name, one in zip(names, found, strict=True) if not one]
        found += _formulas(rows, rest)
    for finding in filter(None, found):
        if len(finding.columns) == 1 and finding.columns[0] in subjects:
            finding.message += " Its rows share a subject, which dropping it would only hide."
            finding.fix = option("--group", *finding.columns)
        yield _settled(finding, rows)


def _leak(severity: Severity, columns: list[str], message: str, **evidence: float) -> Finding:
    return Finding(
        kind="target_leak",
        severity=severity,
        columns=columns,
        message=message,
        evidence=evidence,
        fix=option("--drop", *columns),
    )


def _missing_cells(rows: OpenRows, name: str) -> Finding | None:
    missing = rows.frame[name].isna().to_numpy()
    if not missing.any():
        return None
    score = out_of_fold_kappa(missing, rows.y, rows.units, ordered=False)
    message = f"Whether {name!r} is empty predicts the target, with a kappa of {score:.2f}."
    return _leak("blocker", [name], message, kappa=score) if score >= MISSING_BLOCKS else None


def _values(rows: OpenRows, name: str) -> Finding | None:
    numbers = rows.numbers(name)
    values = pd.factorize(rows.frame[name])[0] if numbers is None else numbers
    if neighbours_agree(values, rows.y) < _WORTH_A_LOOK:
        return None
    score = out_of_fold_kappa(values, rows.y, rows.units, ordered=numbers is not None)
    message = f"{name!r} alone predicts the target, with a kappa of {score:.2f}."
    if score >= VALUES_BLOCK:
        return _leak("blocker", [name], message, kappa=score)
    advice = " That is a leak if it is known only afterwards, and otherwise an easy problem."
    return _leak("warning", [name], message + advice, kappa=score) if score >= WARNS else None


def _presence(rows: OpenRows, name: str) -> Finding | None:
    present = rows.frame[name].notna().to_numpy()
    labels = rows.y[present]
    if present.all() or not len(labels) or (labels != labels[0]).any():
        return None
    by_chance = np.mean(rows.y == labels[0]) ** len(pd.unique(rows.units[present]))
    if by_chance * len(rows.features) > 1e-3:
        return None
    message = (
        f"All {len(labels):,} rows that have a {name!r} are of class {rows.classes[labels[0]]}."
    )
    return _leak("warning", [name], message, rows=len(labels))


def _same_order(rows: OpenRows, name: str, target: pd.Series) -> Finding | None:
    numbers = rows.numbers(name)
    if numbers is None:
        return None
    column = pd.Series(numbers).dropna()
    target = target if len(column) == len(target) else target[column.index].rank()
    if len(column) < FEWEST_ROWS or column.nunique() < 2 or target.nunique() < 2:
        return None
    rho = float(np.corrcoef(column.rank(), target)[0, 1])
    message = f"{name!r} orders the rows as the target does (Spearman {rho:.4f})."
    return _leak("blocker", [name], message, spearman=rho) if abs(rho) >= SPEARMAN_BLOCKS else None


def _formulas(rows: OpenRows, names: list[str]) -> Iterator[Finding]:
    columns = {name: rows.frame[name] for name in names if rows.frame[name].dtype.kind == "f"}
    while formula := find_formula(pd.DataFrame(columns), rows.y):
        used, r2 = formula
        message = f"The target is a weighted sum of {listed(map(repr, used))} (R² {r2:.5f})."
        yield _leak("blocker", used, message, r2=r2)
        # What stays in the table may be part of another formula.
        for name in [name for name in used if name in rows.dropped] or used:
            del columns[name]


def _settled(finding: Finding, rows: OpenRows) -> Finding:
    if dropped := [name for name in finding.columns if name in rows.dropped]:
        finding.resolution, finding.severity = "dropped", "info"
        finding.message += f" Dropped: {listed(dropped)}."
    elif set(finding.columns) <= set(rows.allowed):
        finding.resolution = "allowed"
        finding.severity = "warning" if finding.severity == "blocker" else "info"
        finding.message += " The user vouched for it with --allow."
    return finding
