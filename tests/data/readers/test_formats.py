import gzip
import io
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from evalharness.core import InputError
from evalharness.data.readers import ReadOptions, limits, read_table

pytestmark = pytest.mark.filterwarnings("error")
FRAME = pd.DataFrame({"x": [1.5, 2, 3], "y": ["a", "b", "a"]})
ROWS = [[1.5, "a"], [2, "b"], [3, "a"]]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def png(pixels):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "png")
    return buffer.getvalue()


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "values", "table"])
def test_json_as_pandas_writes_it(read, cells, orient):
    frame = read(FRAME.to_json(orient=orient), "t.json").frame
    assert cells(frame.iloc[:, -2:]) == ROWS


def test_nested_json_is_flattened(read, cells):
    frame = read('{"u": {"age": 3}, "t": ["a"]}\n{"u": null}\n', "no_suffix").frame
    assert (list(frame), cells(frame)) == (["u.age", "t"], [[3, '["a"]'], [None, None]])


def test_the_largest_sheet_is_read_unless_one_is_named(tmp_path, cells):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"about": ["a survey"]}).to_excel(book, sheet_name="Cover", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=2)
        book.sheets["Data"]["A1"] = "A title"
    table = read_table(path)
    assert cells(table.frame) == ROWS
    assert table.notes[-1].fix == "--sheet NAME"
    assert list(read_table(path, ReadOptions(sheet="cover")).frame) == ["about"]
    with pytest.raises(InputError, match="Did you mean Data"):
        read_table(path, ReadOptions(sheet="Dta"))


def test_a_zip_with_one_table(read, cells):
    files = {"d/t.csv": FRAME.to_csv(index=False), "__MACOSX/d/._t.csv": "?", "README.txt": "Hi"}
    assert cells(read(zipped(files), "t.zip").frame) == ROWS


def test_images_are_grey_pixels_in_raster_order(save, tmp_path):
    ramp = np.arange(12, dtype=np.uint8).reshape(3, 4)
    save(png(ramp), "pets/cat/1.png")
    save(png(ramp.astype(np.uint16) * 256), "pets/dog/1.PNG")
    save("junk", "pets/dog/.DS_Store")
    table = read_table(tmp_path / "pets")
    pixels = sorted(table.frame.columns[:-2])
    assert (table.image_shape, table.target) == ((3, 4), "label")
    assert table.frame[pixels].to_numpy().tolist() == [list(range(12))] * 2
    assert table.frame["label"].tolist() == ["cat", "dog"]
    archive = shutil.make_archive(tmp_path / "all", "zip", tmp_path, "pets")
    pd.testing.assert_frame_equal(read_table(archive).frame, table.frame)

    save(png(np.full((90, 70, 3), 200, np.uint8)), "pets/dog/2.png")
    mixed = read_table(tmp_path / "pets")
    assert mixed.image_shape == (32, 32)
    assert set(mixed.frame.iloc[2, :-2]) == {200}
    assert read_table(tmp_path / "pets", like=table).image_shape == (3, 4)
    save("not an image", "pets/dog/3.png")
    with pytest.raises(InputError, match=r"dog/3\.png"):
        read_table(tmp_path / "pets")


def test_text_files(save, tmp_path, cells):
    save("Fine.\r\nReally.", "mail/None/a.txt")
    save("Café".encode("cp1252"), "mail/spam/a.txt")
    frame = read_table(tmp_path / "mail").frame
    assert cells(frame[["text", "label"]]) == [["Fine.\nReally.", "None"], ["Café", "spam"]]
    assert frame["text"].dtype == "str"


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ('{"a": 1}\n{"a": }\n', "t.jsonl", "line 2"),
        ("[1, 2]", "t.json", "not a table"),
        ("[]", "t.json", "no rows"),
        ('{"train": [{"a": 1}], "test": [{"a": 2}]}', "t.json", "several tables"),
        ("[" * 100_000, "t.json", "nested"),
        ('[{"a": ' + "[" * 40 + "]" * 40 + "}]", "t.json", "nested"),
        ("[" + '{"a": ' * 40 + "1" + "}" * 40 + "]", "t.json", "nested"),
        (FRAME.to_parquet()[:-20], "t.parquet", "not whole Parquet"),
        (zipped({"a.csv": "x", "b.csv": "x"}), "t.zip", "a.csv, b.csv"),
        (zipped({"train/a/1.txt": "x", "test/a/1.txt": "x"}), "t.zip", "--test-data"),
        (zipped({"[Content_Types].xml": "x"}), "t.xlsx", "workbook"),
        ("," * 100_001, "t.csv", "limit is 100,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_fault_is_named(read, content, name, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_UNPACKED_BYTES", "MAX_CELLS"])
def test_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 20)
    content = "a,b\n" + "1,2\n" * 50
    for packed in (gzip.compress(content.encode()), zipped({"t.csv": content})):
        with pytest.raises(InputError, match="limit"):
            read(packed)


def test_a_mistyped_path_gets_the_nearest(save):
    with pytest.raises(InputError, match=r"Did you mean .*table\.csv"):
        read_table(save("a\n1\n").with_name("tabel.csv"))


def test_a_folders_paths_stay_out_of_the_features_under_other_names(tmp_path):
    for label in ("ham", "spam"):
        (tmp_path / label).mkdir()
        (tmp_path / label / "1.txt").write_text(f"some {label}")
    table = read_table(tmp_path, ReadOptions(names=["body", "path", "kind"]))
    assert (table.target, table.annotations) == ("kind", ("path",))
