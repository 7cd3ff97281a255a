"""The templates. Everything that they print is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from evalharness.core import __version__
from evalharness.core.errors import counted
from evalharness.layout.table import is_empty, tag, text_of
from evalharness.viewer.page import Page, address, run_address


@cache
def load_templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("evalharness.viewer"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"counted": counted, "text": text_of, "kind": _kind}
    templates.filters["thousands"] = "{:,}".format
    templates.globals |= {"address": address, "run_address": run_address, "tag": tag}
    templates.globals["version"] = __version__
    return templates


def render(template: str, page: Page) -> str:
    things = {"page": page, "tables": page.tables, "charts": page.charts}
    return load_templates().get_template(template).render(page.context | things)


def _kind(cell: Any) -> str:
    """How a table's cell is set."""
    if is_empty(cell):
        return "empty"
    return "Estimate" if hasattr(cell, "approximate") else type(cell).__name__
