"""Printing to a terminal. Whatever a user or a model wrote is shown as text, never obeyed."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from evalharness.core import Finding

WIDTH = 80
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_COLOURS = {"blocker": "red", "warning": "yellow", "info": "cyan"}


def styled(text: str, **style: Any) -> str:
    return text if os.environ.get("NO_COLOR") or not style else typer.style(text, **style)


def say(text: str = "", indent: int = 0, err: bool = False, **style: Any) -> None:
    """Paragraphs, wrapped to the terminal. Lines after the first are indented."""
    width = min(WIDTH, max(40, shutil.get_terminal_size().columns))
    for line in _CONTROL.sub(" ", text).split("\n"):
        wrapped = textwrap.fill(
            line,
            width,
            subsequent_indent=" " * indent,
            break_on_hyphens=False,
            break_long_words=False,
        )
        typer.echo(styled(wrapped, **style), err=err)


def verbatim(text: str, **style: Any) -> None:
    """Lines that must not be wrapped, such as a command to copy."""
    typer.echo(styled(_CONTROL.sub(" ", text), **style))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], bold: int | None = None) -> None:
    """Aligned columns. The widest give way, by wrapping, until the table fits."""
    cells = [[" ".join(_CONTROL.sub(" ", str(c)).split()) for c in row] for row in (header, *rows)]
    widths = [max(1, *map(len, column)) for column in zip(*cells, strict=True)]
    while sum(widths) + 2 * (len(widths) - 1) > WIDTH and max(widths) > 4:
        widths[widths.index(max(widths))] -= 1
    for number, row in enumerate(cells, start=-1):
        wrapped = [
            [cell] if len(cell) <= width else textwrap.wrap(cell, width)
            for cell, width in zip(row, widths, strict=True)
        ]
        style = {"dim": True} if number < 0 else {"bold": True} if number == bold else {}
        for line in range(max(map(len, wrapped))):
            pieces = ("".join(lines[line : line + 1]) for lines in wrapped)
            verbatim("  ".join(map(str.ljust, pieces, widths)).rstrip(), **style)


def print_json(document: Any) -> None:
    if hasattr(document, "model_dump"):
        document = document.model_dump(mode="json")
    sys.stdout.write(json.dumps(document, indent=2, default=str) + "\n")


def print_findings(findings: Iterable["Finding"]) -> None:
    for finding in findings:
        advice = "Otherwise" if finding.severity == "info" else "Fix"
        fix = f" {advice}: {finding.fix}" if finding.fix and not finding.resolution else ""
        text = f"{finding.severity} {finding.kind}: {finding.message}{fix}"
        say(text, indent=2, fg=_COLOURS[finding.severity])


def print_error(message: str, findings: list["Finding"], as_json: bool) -> None:
    from evalharness.core.secrets import redact

    message = redact(message)
    say(f"Error: {message}", indent=2, err=True, fg="red")
    if as_json:
        print_json({"error": message, "findings": [f.model_dump(mode="json") for f in findings]})
