"""The same document for a repository. It is one file, so tables stand in for charts."""

import re
from collections.abc import Iterable, Iterator

from evalharness.core.wording import printable
from evalharness.reports import document as blocks
from evalharness.reports.dossier import Dossier
from evalharness.reports.formats.registry import report_format
from evalharness.reports.sections import document

_MARKUP = re.compile(
    r"""[\\`*<>|&~$#@!{}]
    | \[(?![-\d.,e+ ]+\](?![(\[:])) | \](?=[(\[:])   # brackets, unless around a range
    | (?<![^\W_])_ | _(?![^\W_])                     # underscores, unless within a word
    | :(?=//) | (?<=www)\.                           # what would become a link
    | ^[-+=](?![\d.])""",
    re.VERBOSE,
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?=\s|$)")


@report_format("md", ".md", ".markdown")
def markdown(dossier: Dossier) -> str:
    return to_markdown(document(dossier), dossier.stamp.token)


def to_markdown(found: blocks.Document, token: str) -> str:
    parts = [f"# {_text(found.title)}", _text(found.byline), *_parts(found.summary, "##")]
    for section in found.sections:
        parts += [f"## {_text(section.title)}", *_parts(section.blocks, "###")]
    return "\n\n".join([*parts, f"<!-- {token} -->\n"])


def _parts(content: Iterable[blocks.Block], level: str) -> Iterator[str]:
    for block in filter(lambda block: block[0], content):
        match block:
            case blocks.Heading(text):
                yield f"{level} {_text(text)}"
            case blocks.Text(text) | blocks.Note(text):
                yield _text(text)
            case blocks.Bullets(items):
                yield "\n".join(f"- {_text(item)}" for item in items)
            case blocks.Facts(pairs):
                yield "\n".join(f"- **{_text(name)}:** {_text(value)}" for name, value in pairs)
            case blocks.Code(text):
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
                yield "\n".join([f"{fence}text", *map(printable, text.splitlines()), fence])
            case blocks.Table(header, rows):
                lines = [f"| {' | '.join(map(_text, row))} |" for row in (header, *rows)]
                yield "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
            case blocks.Chart(caption, _, instead) if instead:
                yield from _parts([blocks.Text(f"{caption}:"), instead], level)
            case blocks.Banner(_, headline, lines):
                yield f"{level} The decision"
                yield "\n>\n".join(f"> {x}" for x in [f"**{_text(headline)}**", *map(_text, lines)])
            case blocks.Columns(columns):
                yield from (part for column in columns for part in _parts(column, level))


def _text(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(text).strip()))
