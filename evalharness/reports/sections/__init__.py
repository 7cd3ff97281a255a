"""The text of a report, written once for every format that people read."""

from evalharness.reports.document import Document, Section
from evalharness.reports.dossier import Dossier
from evalharness.reports.sections import annex, method, results, summary

__all__ = ["document"]


def document(dossier: Dossier) -> Document:
    run = dossier.run
    sections = [
        Section("Data and splits", list(method.data(dossier)), new_page=True),
        Section("Isolation and findings", list(method.isolation(dossier))),
        *results.sections(dossier),
        Section("Policy", list(method.policy(dossier))),
        Section("Limits", list(method.limits(dossier))),
        Section("Statements by those responsible", list(annex.statements(dossier))),
        Section("How to check this report", list(method.checking(dossier))),
        Section("Annex: evidence by clause", list(annex.clauses(dossier)), new_page=True),
    ]
    title = dossier.about.name or dossier.account.title(dossier.chosen)
    byline = f"Run {run.id} · report written {dossier.stamp.written:%Y-%m-%d}"
    return dossier.concealed(Document(title, byline, list(summary.page(dossier)), sections))
