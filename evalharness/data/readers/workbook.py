"""Excel and OpenDocument workbooks."""

import io

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from evalharness.core import InputError, listed, unknown
from evalharness.data.readers import limits
from evalharness.data.readers.layout import grid_cells
from evalharness.data.readers.names import find_column
from evalharness.data.readers.source import Source, file_format
from evalharness.data.readers.table import Cells, assumed

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@file_format("excel", signature=lambda source: source.data.startswith(SIGNATURES))
def read_workbook(source: Source) -> Cells:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False)
            for name in candidates(book, source)
        }
        sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
        if not any(sizes.values()):
            raise InputError(f"There are no cells in {listed(sheets)}. Choose another --sheet.")
        name = max(sizes, key=sizes.__getitem__)
        limits.check_shape(sheets[name].height, sheets[name].width)
        rows = sheets[name].to_python()
    except CalamineError as error:
        raise InputError(
            f"It cannot be opened as a workbook ({error}). Save it again, with no password."
        ) from None
    cells = grid_cells(rows, source)
    if others := [other for other, size in sizes.items() if size and other != name]:
        message = f"The largest sheet, {name}, was read, and not {listed(others)}."
        cells.notes.append(assumed(message, "--sheet NAME", "warning"))
    return cells


def candidates(book: CalamineWorkbook, source: Source) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names, wanted = [sheet.name for sheet in sheets], source.options.sheet
    if wanted is None or (source.like and len(names) == 1):
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    try:
        return [find_column(wanted, names)]
    except InputError:
        raise unknown("sheet", wanted, names) from None
