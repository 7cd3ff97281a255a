import datetime as dt
import io
import zipfile

import openpyxl
import pytest
import xlwt

from evalharness import InputError

ROWS = [["size", "town", "seen"], [1.5, "Åre", dt.datetime(2024, 2, 29)], [2, None, None]]


def as_xls():
    book, saved = xlwt.Workbook(), io.BytesIO()
    sheet, date = book.add_sheet("data"), xlwt.easyxf(num_format_str="DD/MM/YYYY")
    for down, row in enumerate(ROWS):
        for across, value in enumerate(row):
            sheet.write(down, across, value, *[date] * isinstance(value, dt.datetime))
    book.save(saved)
    return saved.getvalue()


def as_ods(more=""):
    def cell(value):
        if isinstance(value, str):
            inner = f'office:value-type="string"><text:p>{value}</text:p>'
        elif isinstance(value, dt.datetime):
            inner = f'office:value-type="date" office:date-value="{value:%Y-%m-%d}">'
        else:
            inner = f'office:value-type="float" office:value="{value}">' if value else ">"
        return f"<table:table-cell {inner}</table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office><table:table table:name="data">{rows}{more}</table:table></office>',
        )
    return saved.getvalue()


def as_xlsx(change=lambda sheet: None):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    change(book.active)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "make"), [("t.xls", as_xls), ("t.ods", as_ods), ("t.xlsx", as_xlsx)]
)
def test_each_kind_of_workbook_gives_the_same_cells(read, cells, name, make):
    frame = read(make(), name).frame
    assert [list(frame), *cells(frame)] == ROWS


def test_a_far_cell_is_refused_before_the_sheet_is_loaded(read, monkeypatch):
    monkeypatch.setattr("evalharness.data.readers.workbook.CalamineWorkbook", None)
    with pytest.raises(InputError, match="1,048,576 rows of 16,384 columns"):
        read(as_xlsx(lambda sheet: sheet.cell(1_048_576, 16_384, "stray")), "t.xlsx")


def test_a_far_cell_that_is_only_formatted_does_no_harm(read):
    def format_far_cell(sheet):
        sheet.cell(1_048_576, 16_384).number_format = "0.0"

    assert read(as_xlsx(format_far_cell), "t.xlsx").frame.shape == (2, 3)


def test_an_open_document_with_a_far_cell_is_refused(read):
    far = (
        '<table:table-row table:number-rows-repeated="1000000">'
        "<table:table-cell/></table:table-row>"
        '<table:table-row><table:table-cell table:number-columns-repeated="16000"/>'
        '<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    with pytest.raises(InputError):
        read(as_ods(far), "t.ods")
