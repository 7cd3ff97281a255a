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
    from evalharness.core import Estimate, Finding

WIDTH = 80
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_INTERVAL = r"~?\[\S+, \S+\]"
_ESTIMATE, _PIECE = re.compile(rf"\S+ {_INTERVAL}"), re.compile(rf"{_INTERVAL}|\S+")
_COLOURS = {"blocker": "red", "warning": "yellow"}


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
    """Aligned columns, wrapped until they fit."""
    cells = [[" ".join(_CONTROL.sub(" ", str(c)).split()) for c in row] for row in (header, *rows)]
    widths = _fitted_widths(list(zip(*cells, strict=True)))
    for number, row in enumerate(cells, start=-1):
        wrapped = [
            [cell] if len(cell) <= width else _wrapped(cell, width)
            for cell, width in zip(row, widths, strict=True)
        ]
        style = {"dim": True} if number < 0 else {"bold": True} if number == bold else {}
        for line in range(max(map(len, wrapped))):
            pieces = ("".join(lines[line : line + 1]) for lines in wrapped)
            verbatim("  ".join(map(str.ljust, pieces, widths)).rstrip(), **style)


def _fitted_widths(columns: list[tuple[str, ...]]) -> list[int]:
    """Words wrap first. Then every interval goes under its value, and only then are names cut."""
    for stacked in (False, True):
        floors, widths = [], []
        for column in columns:
            pieces = [piece for cell in column for piece in _PIECE.findall(cell)]
            longest, piece = max(1, *map(len, column)), max(map(len, pieces), default=1)
            if any(map(_ESTIMATE.fullmatch, column)):
                longest = piece = piece if stacked else longest
            floors.append(piece)
            widths.append(longest)
        if _excess(floors) <= 0:
            break
    while _excess(widths) > 0 and max(widths) > 4:
        spare = [index for index, floor in enumerate(floors) if widths[index] > floor]
        widths[max(spare or range(len(widths)), key=widths.__getitem__)] -= 1
    return widths


def _excess(widths: list[int]) -> int:
    return sum(widths) + 2 * (len(widths) - 1) - WIDTH


def _wrapped(cell: str, width: int) -> list[str]:
    parts = _PIECE.findall(cell) if _ESTIMATE.fullmatch(cell) else [cell]
    return [line for part in parts for line in textwrap.wrap(part, width, break_on_hyphens=False)]


def print_reasons(figures: Iterable[tuple[str, "Estimate"]]) -> None:
    """Each remark once, after the names of the figures that it concerns."""
    names: dict[str, dict[str, None]] = {}
    for name, found in figures:
        if found.reason:
            names.setdefault(found.reason, {})[name] = None
    for reason, concerned in names.items():
        say(f"  {', '.join(concerned)}: {reason}", indent=4, dim=True)


def print_written(path: object, as_json: bool) -> None:
    if as_json:
        print_json({"path": str(path)})
    else:
        verbatim(f"Wrote {path}")


def print_json(document: Any) -> None:
    if hasattr(document, "model_dump"):
        document = document.model_dump(mode="json")
    sys.stdout.write(json.dumps(document, indent=2, default=str) + "\n")


def print_findings(findings: Iterable["Finding"]) -> None:
    """Routine notes first and faint, so that what needs attention is nearest to the figures."""
    for finding in sorted(findings, key=lambda one: one.severity != "info"):
        fix = finding.fix if finding.fix and not finding.resolution else ""
        if finding.severity == "info":
            say(f"Note: {finding.message}{fix and f' ({fix})'}", indent=2, dim=True)
        else:
            text = f"{finding.severity} {finding.kind}: {finding.message}{fix and f' Fix: {fix}'}"
            say(text, indent=2, fg=_COLOURS[finding.severity])


def print_error(message: str, findings: list["Finding"], as_json: bool) -> None:
    from evalharness.core.secrets import redact

    message = redact(message)
    say(f"Error: {message}", indent=2, err=True, fg="red")
    if as_json:
        print_json({"error": message, "findings": [f.model_dump(mode="json") for f in findings]})
