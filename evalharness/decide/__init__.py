"""From runs to a decision: comparing, gating, verifying and signing. Loads no scikit-learn."""

from evalharness.decide.comparison.compare import differences, slices
from evalharness.decide.comparison.disagreement import err_alike, flipped_items, flips
from evalharness.decide.comparison.results import Comparison, ModelDifference, Slice
from evalharness.decide.evidence import Evidence, evidence_of
from evalharness.decide.formats import to_junit, to_markdown
from evalharness.decide.verdict import RuleResult, Verdict, stored_verdict
from evalharness.decide.verification.results import Check, Verification

__all__ = [
    "Check",
    "Comparison",
    "Evidence",
    "ModelDifference",
    "RuleResult",
    "Slice",
    "Verdict",
    "Verification",
    "differences",
    "err_alike",
    "evidence_of",
    "flipped_items",
    "flips",
    "slices",
    "stored_verdict",
    "to_junit",
    "to_markdown",
]
