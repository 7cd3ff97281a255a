"""The same document for a repository. It is one file, so tables stand in for charts."""

import re
from collections.abc import Iterable, Iterator

from evalharness.core.wording import printable
from evalharness.layout.markdown import escaped, paragraphs
from evalharness.layout.table import Table
from evalharness.reports import document as blocks
from evalharness.reports.dossier import Dossier
from evalharness.reports.formats.registry import report_format
from evalharness.reports.sections import document


@report_format("md", ".md", ".markdown")
def markdown(dossier: Dossier) -> str:
    return to_markdown(document(dossier), dossier.stamp.token)


def to_markdown(found: blocks.Document, token: str) -> str:
    parts = [f"# {escaped(found.title)}", escaped(found.byline), *_parts(found.summary, "##")]
    for section in found.sections:
        parts += [f"## {escaped(section.title)}", *_parts(section.blocks, "###")]
    return "\n\n".join([*parts, f"<!-- {token} -->\n"])


def _parts(content: Iterable[blocks.Block], level: str) -> Iterator[str]:
    for block in filter(lambda block: block[0], content):
        match block:
            case blocks.Heading(text):
                yield f"{level} {escaped(text)}"
            case blocks.Text(text) | blocks.Note(text):
                yield escaped(text)
            case blocks.Bullets(items):
                yield "\n".join(f"- {escaped(item)}" for item in items)
            case blocks.Facts(pairs):
                yield "\n".join(f"- **{escaped(name)}:** {escaped(value)}" for name, value in pairs)
            case blocks.Code(text):
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
                yield "\n".join([f"{fence}text", *map(printable, text.splitlines()), fence])
            case Table(title=title):
                yield from [f"{level} {escaped(title)}"] * bool(title) + paragraphs(block)
            case blocks.Chart(caption, _, instead) if instead:
                yield from _parts([blocks.Text(f"{caption}:"), instead], level)
            case blocks.Banner(_, headline, lines, lists):
                yield f"{level} The decision"
                quoted = [f"**{escaped(headline)}**", *map(escaped, lines)]
                yield "\n>\n".join(f"> {line}" for line in quoted)
                for title, items in lists:
                    yield from _parts([blocks.Heading(title), blocks.Bullets(items)], f"{level}#")
            case blocks.Columns(columns):
                yield from (part for column in columns for part in _parts(column, level))
