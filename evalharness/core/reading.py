"""What a user can say about how to read a file. Runs store it, to read the file again."""

from typing import Literal

from evalharness.core.base import Record


class ReadOptions(Record):
    names: list[str] = []
    """Column names, for a file with no header or to replace its own (`--names`)."""
    header: bool | None = None
    """Whether the first row holds names (`--header`, `--no-header`); by default, detected."""
    sheet: str | None = None
    """A workbook's sheet, by name or by position from 1 (`--sheet`)."""
    dates: Literal["dmy", "mdy"] | None = None
    """Whether 01/02/2024 begins with the day or the month (`--dates`)."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark (`--decimal`)."""
    encoding: str | None = None
    """The text encoding (`--encoding`)."""
    text: list[str] = []
    """Columns to read as free text (`--text`)."""
    categorical: list[str] = []
    """Columns to read as categories (`--categorical`)."""
