"""A study as a kind of problem: it is run, imported and judged in its own way."""

from evalharness.kinds.base import Kind, kind


@kind
class StudyKind(Kind):
    name = "study"
    evidence = "evalharness.studies.evidence:StudyEvidence"
