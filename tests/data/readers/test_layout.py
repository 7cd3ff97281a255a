import bz2
import gzip
import lzma

import pytest

from evalharness.core import InputError
from evalharness.data.readers import find_column, read_cells

pytestmark = pytest.mark.filterwarnings("error")
HEAD = "town,size,cost,kind\n"
BODY = "Köln,1,2.5,a\nRome,2,3.5,b\nRome,3,4.5,a\nKöln,4,5.5,b\n"
CLEAN = HEAD + BODY
ROWS = [["Köln", 1, 2.5, "a"], ["Rome", 2, 3.5, "b"], ["Rome", 3, 4.5, "a"], ["Köln", 4, 5.5, "b"]]
SPELLINGS = {
    **{f"separator {gap!r}": CLEAN.replace(",", gap) for gap in (";", "\t", "|", ", ", " ", "   ")},
    **{f"line end {end!r}": CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n")},
    **{code: CLEAN.encode(code) for code in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    **{packer.__name__: packer.compress(CLEAN.encode()) for packer in (gzip, bz2, lzma)},
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Costs by town\n\n" + CLEAN,
    "padded title": "Costs,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-01-05\nBy,Ann\n" + CLEAN,
    "comment": "# sizes, costs, kinds\n" + CLEAN,
    "group headings": "Place,,Money,\n" + CLEAN,
    "units": HEAD + ",m,EUR,\n" + BODY,
    "markdown": "|" + (HEAD + "---,---,--:,---\n" + BODY).replace(",", "|").replace("\n", "|\n|"),
    "one unit": HEAD + ",,$,\n" + BODY,
    "total": CLEAN + "Total,10,16,\n",
    "remark": CLEAN + "Source: our survey,,,\n",
    "fence": "```csv\n" + CLEAN + "```\n",
    "bare separators": CLEAN + ",,,\n,,,\n",
    "spaces only": HEAD + "  \n" + BODY,
    "rows end in a separator": HEAD + BODY.replace("\n", ",\n"),
    "header again": CLEAN.replace("Rome,3", HEAD + "Rome,3"),
    "space before quotes": CLEAN.replace(",a", ', "a"'),
    "accents apart": CLEAN.replace("ö", "o\u0308", 1),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, cells, name):
    frame = read(SPELLINGS[name]).frame
    assert list(frame) == ["town", "size", "cost", "kind"]
    assert cells(frame) == ROWS


@pytest.mark.parametrize("name", ["title", "units", "total", "remark", "header again", "cp1252"])
def test_what_was_skipped_or_assumed_is_said(read, name):
    assert [note.kind for note in read(SPELLINGS[name]).notes] == ["assumption"]
    assert not read(CLEAN).notes


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        (BODY, ["1", "2", "3", "4"], 4),
        ("0,1,2\n5,3,1\n2,2,8\n", ["0", "1", "2"], 2),
        ("0,1\nham,see you\nspam,win now\n", ["0", "1"], 2),
        ("land,2019,2020\nChad,5,3\nPeru,2,9\n", ["land", "2019", "2020"], 2),
        ("hue,form\nred,box\nred,ball\n", ["hue", "form"], 2),
        ("red,box\nred,ball\nblue,box\n", ["1", "2"], 3),
        ("text,spam\nhello,ham\nwin,spam\nbye,ham\n", ["text", "spam"], 3),
        ("?,1,a\n2,2,b\n3,3,c\n", ["1", "2", "3"], 3),
        ("1,,,\n2,2,b,4\n3,3,c,5\n", ["1", "2", "3", "4"], 3),
        (",x\n0,5\n1,6\n", ["unnamed", "x"], 2),
        ("x,x,,x_2\n1,2,3,4\n", ["x", "x_3", "unnamed", "x_2"], 1),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n"3" 1 1\n"4" 2 2\n', ["unnamed", "a", "b"], 4),
        ("note\nso it goes\nand so on\n", ["note"], 2),
    ],
)
def test_the_header_is_found(read, content, names, rows):
    frame = read(content).frame
    assert (list(frame), len(frame)) == (names, rows)


@pytest.mark.parametrize(
    "body",
    [
        "q1,error,error\nq2,1,2\nq3,1,2\nq4,0,3\nq5,1,1\n",
        "Oslo,1,2\nRome,1,2\nBern,0,3\nLima,1,1\nNew York,,\n",
        "1,2,3\nNA,NA,NA\n4,5,6\n7,8,9\n1,1,1\n",
    ],
)
def test_a_record_with_no_numbers_is_still_a_record(read, body):
    assert len(read("id,a,b\n" + body).frame) == 5


def test_options_settle_the_header(read):
    assert len(read(CLEAN, header=False).frame) == 5
    assert list(read("5,7\n1,2\n", header=True).frame) == ["5", "7"]
    for content in (CLEAN, BODY):
        frame = read(content, names=list("wxyz")).frame
        assert (list(frame), len(frame)) == (list("wxyz"), 4)


def test_a_stray_quote_swallows_no_row(read, cells):
    frame = read('id,text\n1,"open\n2,5" disk\n3,"a, b"\n4,"say \\"hi\\", go"\n').frame
    assert cells(frame["text"]) == ['"open', '5" disk', "a, b", 'say "hi", go']
    assert len(read('ham\t"one\nham\ttwo"\nspam\tthree\n').frame) == 3


def test_a_named_encoding_is_used(read):
    assert read("x,town\n1,Омск\n".encode("cp1251"), encoding="cp1251").frame["town"][0] == "Омск"


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        ("\n \n", {}, "no rows"),
        (HEAD, {}, "no rows"),
        (CLEAN + "Rome,5,1,000.5,a\n", {}, "Line 6 has 5 cells"),
        (BODY, {"names": ["a"]}, "4 columns but --names gives 1"),
        (CLEAN, {"encoding": "klingon"}, "--encoding klingon"),
        (CLEAN, {"text": ["twon"]}, "Did you mean town"),
        (CLEAN.encode("utf-16-le"), {}, "--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "cannot be unpacked"),
        ("<!DOCTYPE html><html>", {}, "web page"),
    ],
)
def test_a_fault_is_named(read, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **options)


def test_cells_are_not_typed(save, cells):
    path = save("Results\nid;label;p\n004;NA;0.50\n5;yes;NA\n6;YES;1\n7;;1\n")
    assert cells(read_cells(path)) == [
        ["004", "NA", "0.50"],
        ["5", "yes", None],
        ["6", "YES", "1"],
        ["7", None, "1"],
    ]
    path = save('{"a": 1, "b": true}\n{"a": 1.0, "b": "x"}\n{"a": 0.5}', "p.jsonl")
    assert cells(read_cells(path)) == [["1", "true"], ["1", "x"], ["0.5", None]]


def test_find_column():
    columns = ["Speaker Number", "3", "age", "Age"]
    wanted = ["speaker  number", "3", "4", "age"]
    assert [find_column(name, columns) for name in wanted] == ["Speaker Number", "3", "Age", "age"]
    for name in ("AGE", "0", "5"):
        with pytest.raises(InputError, match="no column"):
            find_column(name, columns)
