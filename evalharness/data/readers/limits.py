"""Limits on input, set above what users bring. Anything past one is refused at once."""

from evalharness.core import InputError

MAX_FILE_BYTES = 4 * 2**30
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_JSON_DEPTH = 32
MAX_CLASSES = 1_000


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"It holds {size:,} bytes and the limit is {MAX_FILE_BYTES:,}. Use a sample of it."
        )


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"It unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes. "
            "Use a sample of it."
        )


def check_sheet(rows: int, columns: int) -> None:
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"A sheet spans {rows:,} rows of {columns:,} columns and the limit is "
            f"{MAX_SHEET_CELLS:,} cells. Clear any stray cell far from the table, or save as CSV."
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"It has {columns:,} columns and the limit is {MAX_COLUMNS:,}. Keep fewer columns."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"It has {rows:,} rows of {columns:,} columns and the limit is {MAX_CELLS:,} cells. "
            "Use a sample of it."
        )
