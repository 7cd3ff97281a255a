"""The register of report formats."""

from collections.abc import Callable
from typing import NamedTuple

from evalharness.core import Registry
from evalharness.reports.dossier import Dossier

Writer = Callable[[Dossier], str]


class Format(NamedTuple):
    write: Writer
    suffixes: tuple[str, ...]
    about: set[str] | None


FORMATS: Registry[Format] = Registry("report format")


def report_format(
    name: str, *suffixes: str, about: set[str] | None = None
) -> Callable[[Writer], Writer]:
    """Register a function from a `Dossier` to a file's text.

    For `--check` to work, the text depends on the dossier alone and holds `stamp.token`.
    `about` names the only keys of the --about file that it needs, so that the rest stay out of it.
    """

    def register(write: Writer) -> Writer:
        FORMATS[name] = Format(write, suffixes, about)
        return write

    return register
