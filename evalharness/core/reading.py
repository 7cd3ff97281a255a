"""What a user can say about how to read a file. Runs store it, to read the file again."""

from typing import Annotated, Literal

from evalharness.core.options import Flag, Options, columns, several


class ReadOptions(Options):
    heading = "Reading the file"
    names: Annotated[list[str], several("Column names, for a file with no header.")] = []
    header: Annotated[bool | None, Flag("If row 1 holds names. [default: detected]")] = None
    sheet: Annotated[str | None, Flag("A workbook's sheet, or its position from 1.", "NAME")] = None
    dates: Annotated[
        Literal["dmy", "mdy"] | None, Flag("Whether 01/02/2024 is day or month first.")
    ] = None
    decimal: Annotated[Literal[".", ","] | None, Flag("The decimal mark.")] = None
    encoding: Annotated[str | None, Flag("The text encoding.", "NAME")] = None
    text: Annotated[list[str], columns("Read as free text.")] = []
    categorical: Annotated[list[str], columns("Read as categories.")] = []
