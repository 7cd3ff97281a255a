"""From runs to a decision: comparing, gating, verifying and signing. Loads no scikit-learn."""

from evalharness.decide.comparison.compare import compare, differences, slices
from evalharness.decide.comparison.disagreement import err_alike, flipped_items, flips
from evalharness.decide.comparison.results import (
    Comparison,
    Flips,
    ModelDifference,
    RunScore,
    Slice,
)
from evalharness.decide.evidence import Evidence, evidence_of
from evalharness.decide.formats import to_junit, to_markdown
from evalharness.decide.gating import gate
from evalharness.decide.signing import generate_key, sign
from evalharness.decide.verdict import RuleResult, Verdict, stored_verdict
from evalharness.decide.verification.results import Check, Verification
from evalharness.decide.verification.verify import verify

__all__ = [
    "Check",
    "Comparison",
    "Evidence",
    "Flips",
    "ModelDifference",
    "RuleResult",
    "RunScore",
    "Slice",
    "Verdict",
    "Verification",
    "compare",
    "differences",
    "err_alike",
    "evidence_of",
    "flipped_items",
    "flips",
    "gate",
    "generate_key",
    "sign",
    "slices",
    "stored_verdict",
    "to_junit",
    "to_markdown",
    "verify",
]
