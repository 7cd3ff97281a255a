"""Markdown in which users' text stays text: no link, image, tag or extra cell."""

import re

from evalharness.core.wording import printable
from evalharness.layout.table import Table

_MARKUP = re.compile(
    r"""[\\`*<>|&~$#@!{}]
    | \[(?![-\d.,e+ ]+\](?![(\[:])) | \](?=[(\[:])   # brackets, unless around a range
    | (?<![^\W_])_ | _(?![^\W_])                     # underscores, unless within a word
    | :(?=//) | (?<=www)\.                           # what would become a link
    | ^[-+=](?![\d.])""",
    re.VERBOSE,
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?=\s|$)")


def escaped(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(text).strip()))


def paragraphs(table: Table) -> list[str]:
    head, *body = (f"| {' | '.join(map(escaped, row))} |" for row in (table.header, *table.texts))
    grid = "\n".join([head, "|---" * len(table.header) + "|", *body])
    return [grid, *map(escaped, table.footnotes)] if body else []
