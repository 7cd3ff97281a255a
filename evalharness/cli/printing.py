"""Printing to a terminal. Whatever a user or a model wrote is shown as text, never obeyed."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from evalharness.core import Finding
    from evalharness.layout.table import Table

Column = tuple[str, ...]
WIDTH = 80
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_INTERVAL = r"~?\[\S+, \S+\]"
_ESTIMATE, _PIECE = re.compile(rf"\S+ {_INTERVAL}"), re.compile(rf"{_INTERVAL}|\S+")
_COLOURS = {"blocker": "red", "warning": "yellow"}
_STYLES: dict[str, dict[str, Any]] = {"accent": {"bold": True}, "bad": {"fg": "red"}}
_MOST_UNSPLIT = 4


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


def print_table(table: "Table") -> None:
    from evalharness.layout.table import Part, tones_of

    if not table.rows:
        return
    if table.title:
        say(f"\n{table.title}", indent=2, bold=True)
    # A sliced rule is named once, on a line of its own, and its rows give only their slices.
    wholes = [next((x.whole for x in row if isinstance(x, Part)), "") for row in table.rows]
    short = [[x.own if isinstance(x, Part) else x for x in row] for row in table.rows]
    lines = (table.header, *table._replace(rows=short).texts)
    cells = [[" ".join(_CONTROL.sub(" ", cell).split()) for cell in line] for line in lines]
    styles = [next(filter(None, map(_STYLES.get, tones_of(list(row)))), {}) for row in table.rows]
    for number, columns in enumerate(_blocks(list(zip(*cells, strict=True)))):
        if number:
            say()
        widths, above = _fitted_widths(columns), ""
        rows = zip(zip(*columns, strict=True), [{"dim": True}, *styles], ["", *wholes], strict=True)
        for row, style, whole in rows:
            if number and not any(row[1:]):
                continue
            if whole != above:
                say(f"\n{whole}:" if whole else "", indent=2)
            above = whole
            for pieces in zip_longest(*map(_wrapped, row, widths), fillvalue=""):
                verbatim("  ".join(map(str.ljust, pieces, widths)).rstrip(), **style)
    for note in table.footnotes:
        say(f"  {note}", indent=4, dim=True)


def _blocks(columns: list[Column]) -> list[list[Column]]:
    """Many columns that cannot be wrapped to fit go in blocks, each led by the first column."""
    if len(columns) <= _MOST_UNSPLIT or _excess([_floor(one, True) for one in columns]) <= 0:
        return [columns]
    blocks = [columns[:2]]
    for column in columns[2:]:
        if _excess([max(map(len, one)) for one in (*blocks[-1], column)]) > 0:
            blocks.append(columns[:1])
        blocks[-1].append(column)
    return blocks


def _floor(column: Column, stacked: bool = False) -> int:
    """The width of the longest thing that should stay on one line."""
    whole = [cell for cell in column if _ESTIMATE.fullmatch(cell) and not stacked]
    return max(map(len, [*whole, *_PIECE.findall(" ".join(column))]), default=1)


def _fitted_widths(columns: list[Column]) -> list[int]:
    """Words wrap first. Then every interval goes under its value, and only then are names cut."""
    stacked = _excess(list(map(_floor, columns))) > 0
    floors = [_floor(column, stacked) for column in columns]
    widths = [
        floor if stacked and any(map(_ESTIMATE.fullmatch, column)) else max(1, *map(len, column))
        for column, floor in zip(columns, floors, strict=True)
    ]
    while _excess(widths) > 0 and max(widths) > 4:
        spare = [index for index, floor in enumerate(floors) if widths[index] > floor]
        widths[max(spare or range(len(widths)), key=widths.__getitem__)] -= 1
    return widths


def _excess(widths: list[int]) -> int:
    return sum(widths) + 2 * (len(widths) - 1) - WIDTH


def _wrapped(cell: str, width: int) -> list[str]:
    if len(cell) <= width:
        return [cell] * bool(cell)
    parts = _PIECE.findall(cell) if _ESTIMATE.fullmatch(cell) else [cell]
    return [line for part in parts for line in textwrap.wrap(part, width, break_on_hyphens=False)]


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
