"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from evalharness.core import InputError, listed, unknown
from evalharness.data.readers import limits
from evalharness.data.readers.layout import grid_cells
from evalharness.data.readers.names import find_column
from evalharness.data.readers.source import DAMAGED, Source, file_format
from evalharness.data.readers.table import Cells, assumed

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
DECLARED = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
FILLED = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>/]*>(?!\s*</)')


@file_format("excel", signature=lambda source: source.data.startswith(SIGNATURES))
def read_workbook(source: Source) -> Cells:
    try:
        check_extents(source.data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False)
            for name in candidates(book, source)
        }
        sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
        if not any(sizes.values()):
            raise InputError(f"There are no cells in {listed(sheets)}. Choose another --sheet.")
        name = max(sizes, key=sizes.__getitem__)
        limits.check_sheet(sheets[name].height, sheets[name].width)
        rows = sheets[name].to_python()
    except (CalamineError, *DAMAGED) as error:
        raise InputError(
            f"It cannot be opened as a workbook ({error}). Save it again, with no password."
        ) from None
    cells = grid_cells(rows, source)
    if others := [other for other, size in sizes.items() if size and other != name]:
        message = f"The largest sheet, {name}, was read, and not {listed(others)}."
        cells.notes.append(assumed(message, "--sheet NAME", "warning"))
    return cells


def check_extents(data: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one far cell in a tiny file can exhaust memory."""
    if not data.startswith(b"PK"):
        return
    archive = zipfile.ZipFile(io.BytesIO(data))
    for name in archive.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            continue
        with archive.open(name) as sheet:
            rows, columns = extent(DECLARED, sheet.read(4096))
        # The declared extent takes in cells that are only formatted, so it cannot refuse a sheet.
        if not 0 < rows * columns <= limits.MAX_SHEET_CELLS:
            limits.check_sheet(*extent(FILLED, archive.read(name)))


def extent(references: re.Pattern[bytes], xml: bytes) -> tuple[int, int]:
    rows, letters = 0, set()
    for found in references.finditer(xml):
        rows = max(rows, int(found[2]))
        letters.add(found[1])
    places = (sum((c - 64) * 26**i for i, c in enumerate(one[::-1])) for one in letters)
    return rows, max(places, default=0)


def candidates(book: CalamineWorkbook, source: Source) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names, wanted = [sheet.name for sheet in sheets], source.options.sheet
    if wanted is None or (source.like and len(names) == 1):
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    try:
        return [find_column(wanted, names)]
    except InputError:
        raise unknown("sheet", wanted, names) from None
