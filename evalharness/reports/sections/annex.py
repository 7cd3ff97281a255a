"""Which clauses this run holds evidence for, and what they still need from a person."""

from collections.abc import Iterator

from evalharness.core import listed
from evalharness.core.errors import counted
from evalharness.core.wording import split_sizes
from evalharness.layout.table import table
from evalharness.reports import about
from evalharness.reports.document import Block, Facts, Heading, Note, Text
from evalharness.reports.dossier import Dossier
from evalharness.reports.sections import phrases

# A clause, its subject, the evidence that bears on it, and the statements that it needs.
_CLAUSES = {
    "EU AI Act": [
        ("Annex IV 2(d)", "Training data and methods", "data split", "data_origin"),
        ("Annex IV 2(g)", "Validation and testing, with dated and signed reports",
         "split scores slices audit signature", "sign_off other_testing"),
        ("Annex IV 3", "Abilities and limits, overall and for groups; harms; oversight",
         "scores slices", "purpose sensitive_attributes risks oversight"),
        ("Annex IV 4", "Why the metrics suit the system", "metrics baseline", "rationale"),
        ("Article 9(8)", "Testing before release, against thresholds fixed beforehand",
         "policy looks", "rationale other_testing"),
        ("Article 15(3)", "Accuracy stated in the instructions for use",
         "scores", "declared_accuracy"),
    ],
    "NIST AI Risk Management Framework": [
        ("MEASURE 1.1", "Measures for the gravest risks, and what is unmeasured",
         "metrics", "risks"),
        ("MEASURE 1.3", "Assessors from outside the build team", "signature", "assessors"),
        ("MEASURE 2.1", "Test sets, metrics and tools on record",
         "split metrics tools", "other_testing"),
        ("MEASURE 2.3", "Performance in conditions like deployment",
         "scores split", "representativeness"),
        ("MEASURE 2.5", "Validity, reliability and limits to generalisation",
         "scores baseline audit", "purpose out_of_scope"),
        ("MEASURE 2.11", "Fairness and bias", "slices", "sensitive_attributes"),
        ("MEASURE 2.13", "Whether the metrics and the testing work", "looks unscored", "rationale"),
    ],
    "UK Algorithmic Transparency Recording Standard": [
        ("2.4.2.7", "Model performance", "scores slices policy", "rationale"),
        ("2.4.2.8", "Data sets and their roles", "data split", "other_testing"),
        ("2.4.3.3", "Amount of data and its division", "data split", ""),
        ("2.4.3.4", "Personal and protected attributes", "columns", "sensitive_attributes"),
        ("2.4.3.5", "Gaps in the data, and how well it reflects the population",
         "gaps", "representativeness"),
    ],
}  # fmt: skip
_SOURCES = (
    "No clause was checked against its official publication. The EU rows were checked against "
    "third-party copies of Regulation (EU) 2024/1689 as adopted; an amending Regulation 2026/1744 "
    "is reported, and its effect was not checked. The NIST rows were checked against third-party "
    "copies of AI RMF 1.0. The UK rows rest on one third party's shortened rendering of template "
    "4.0; version 2.1 numbers its fields differently. The mapping is evalharness's own reading."
)


def statements(dossier: Dossier) -> Iterator[Block]:
    yield Text("A run cannot know these things. They come from the --about file, unchecked.")
    given = {title: getattr(dossier.about, key) for key, title in about.statements().items()}
    missing = "; ".join(title for title, text in given.items() if not text)
    pairs = [(title, text) for title, text in given.items() if text]
    yield Facts(pairs + [(about.MISSING, missing)] * bool(missing))


def clauses(dossier: Dossier) -> Iterator[Block]:
    yield Text(
        "A run supplies evidence. Whether a law or a standard is met is for people to judge, and "
        "this annex makes no such claim."
    )
    yield Note(_SOURCES)
    evidence, titles = _evidence(dossier), about.statements()

    def from_a_person(keys: list[str]) -> str:
        states = {"Supplied": True, about.MISSING: False}
        return " ".join(
            f"{state}: {'; '.join(named)}."
            for state, is_given in states.items()
            if (named := [titles[k] for k in keys if bool(getattr(dossier.about, k)) == is_given])
        )

    for source, listing in _CLAUSES.items():
        yield Heading(source)
        rows = [
            [
                clause,
                asks,
                " ".join(evidence[name] for name in shown.split()),
                from_a_person(needed.split()) or "Nothing, if the run saw all the data.",
            ]
            for clause, asks, shown, needed in listing
        ]
        yield table(["Clause", "Subject", "Evidence in this run", "From a person"], rows)


def _evidence(dossier: Dossier) -> dict[str, str]:
    run, verdict, split = dossier.run, dossier.verdict, dossier.subject_split
    sizes = split_sizes(run)
    columns = listed(phrases.sliced_by(dossier))
    found = dossier.comparison
    paired = found.baseline if found and found.differences else None
    baseline = paired if dossier.account.has_items else run.baseline
    basis = dossier.account.basis_in_brief(split, dossier.subject)
    lock = "locked beforehand" if verdict and verdict.locked else "not locked beforehand"
    figure = dossier.figure(dossier.subject, split)
    is_listed = bool(run.data.columns)
    return {
        "data": f"{run.data.name}, {run.data.rows:,} {run.problem.type.unit}s, with a fingerprint.",
        "split": f"Split: {sizes}." if run.split else "No record of training data.",
        "scores": f"{run.metric} of {dossier.subject.name}: {figure} ({basis}).",
        "slices": f"Results by {columns}." if columns else "No results by group.",
        "audit": f"Audit: {counted(len(run.findings), 'finding')}." if run.split else "No audit.",
        "signature": "Signed by a key." if dossier.stamp.signed else "No signature checked.",
        "metrics": f"{counted(len(run.metrics), 'metric')}, led by {run.metric}.",
        "baseline": f"Compared with {baseline}." if baseline else "No baseline.",
        "policy": f"Verdict: {verdict.verdict}; policy {lock}." if verdict else phrases.NO_DECISION,
        "looks": phrases.looks(dossier) or "No look at a sealed test set is on record.",
        "unscored": phrases.unscored(dossier) or "Every item was scored.",
        "tools": "Versions and seeds are on record.",
        "columns": "Each column's role is listed." if is_listed else "None.",
        "gaps": f"{counted(run.data.missing_cells, 'missing cell')}." if is_listed else "None.",
    }
