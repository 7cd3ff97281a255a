"""The tables of a comparison, a verdict and a verification."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evalharness.core.policy import rule_name
from evalharness.core.study import PERSUASION
from evalharness.layout.table import Part, PValue, Table, table, tag

if TYPE_CHECKING:
    from evalharness.decide import Comparison, RuleResult, Slice, Verification

_P = "p (Holm)"
RELATIVE = "Where a rule compares two models, the figure is candidate minus baseline."


def differences(found: "Comparison") -> Table:
    """A row for each difference, in their order, and then the baseline's."""
    rows = [
        [
            *(one.model, found.estimates[one.model], one, _p(one.p_adjusted), tag(one.outcome)),
            *((one.flips.fixed, one.flips.broken) if one.flips else (None, None)),
        ]
        for one in found.differences
    ]
    if own := found.estimates.get(found.baseline or ""):
        rows.append([found.baseline, own, None, None, tag("baseline"), None, None])
    header = ["Model", found.metric, "Difference", _P, "Outcome", "Fixed", "Broken"]
    return table(header, rows, "differences")


def slices(found: Sequence["Slice"], model: str, baseline: str | None) -> Table:
    """One model within each slice, against the baseline unless it is the baseline."""
    rows = []
    for one in found:
        lead = next((change for change in one.differences if change.model == model), None)
        against: list[object] = [None] * 4
        if lead:
            against = [one.estimates[lead.baseline], lead, _p(lead.p_adjusted), tag(lead.outcome)]
        rows.append([f"{one.column} = {one.value}", one.n, one.estimates[model], *against])
    holm = "Each interval is its own. p and outcomes allow for the number of comparisons (Holm)."
    header = ["Slice", "Items", model, baseline or "", "Difference", _P, "Outcome"]
    return table(header, rows, "slices", notes=[holm] * any(row[-1] for row in rows))


def scores(found: "Comparison") -> Table:
    """Of runs that cannot be paired."""
    rows = (
        [one.data, one.model, one.metric, one.split, one.estimate, one.items, one.run]
        for one in found.table
    )
    optimistic = "Figures that are not on a test set are optimistic: tuning used those rows."
    header = ["Data", "Model", "Metric", "On", "Score", "Items", "Run"]
    return table(header, rows, "scores", "Scores, 95% intervals", [optimistic] * found.optimistic)


def ranks(found: "Comparison") -> Table:
    means, pairs = (found.ranks.mean_ranks, found.ranks.pairs) if found.ranks else ({}, [])
    against = {one.model: (one.value, _p(one.p_adjusted)) for one in pairs if found.baseline}
    rows = ([model, rank, *against.get(model, (None, None))] for model, rank in means.items())
    header = ["Model", "Mean rank", f"Against {found.baseline}", _P]
    return table(header, rows, "ranks", "Mean ranks", [found.ranks_sentence or ""])


def rules(found: Sequence["RuleResult"]) -> Table:
    rows = (
        [rule_cell(one), tag(one.outcome), one.estimate, one.worst_case, one.needs, one.estimate.n]
        for one in found
    )
    relative = {one.is_relative for one in found}
    figure = "Difference" if relative == {True} else "Figure"
    both = "For persuasion, Items counts the participants of both arms that are compared."
    notes = [RELATIVE] * (len(relative) > 1) + [both] * any(x.metric == PERSUASION for x in found)
    header = ["Rule", "Outcome", figure, "Worst case", "Must lie", "Items"]
    return table(header, rows, "rules", notes=notes)


def rule_cell(rule: "RuleResult") -> str:
    if rule.slice is None:
        return rule.name
    whole = rule_name(rule.metric, rule.bound, rule.amount, rule.by, None)
    return Part.of(rule.name, whole, rule.slice)


def checks(found: "Verification") -> Table:
    rows = ([tag(one.status), one.sentence] for one in found.checks)
    return table(["Status", "Check"], rows, "checks")


def _p(value: float | None) -> PValue | None:
    return None if value is None else PValue(value)
