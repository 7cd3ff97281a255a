"""One self-contained page, with no script, that prints as it reads."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from evalharness.core.wording import printable
from evalharness.layout.table import text_of, tones_of
from evalharness.reports import charts
from evalharness.reports.about import MISSING
from evalharness.reports.document import Document
from evalharness.reports.dossier import Dossier
from evalharness.reports.formats.registry import report_format
from evalharness.reports.sections import document

_LONGEST_WORD = 18


@report_format("html", ".html", ".htm")
def html(dossier: Dossier) -> str:
    return to_html(document(dossier), dossier.stamp.token)


def to_html(found: Document, token: str) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "svg": charts.to_svg,
        "line": printable,
        "lines": lambda text: "\n".join(map(printable, text.splitlines())),
        "text": text_of,
        "tones": tones_of,
        "breaks": _breaks,
    }
    template = environment.get_template("report.html")
    return template.render(document=found, token=token, missing=MISSING)


def _breaks(text: str) -> str | None:
    """The class of a cell whose longest word would push its table off the paper."""
    return "long" if max(map(len, str(text).split()), default=0) > _LONGEST_WORD else None
