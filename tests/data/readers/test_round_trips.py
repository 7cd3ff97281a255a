"""Random tables, written by other libraries, come back as the cells that went in."""

import json
from datetime import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalharness.core import InputError
from evalharness.data.readers import read_table, table_from_frame

pytestmark = pytest.mark.filterwarnings("error")
WORDS = st.text("abé漢 ,;|\t\n\"'\\%{}?", max_size=8).map(lambda text: f"w{text}z")
MOMENTS = st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1))
KINDS = {
    "number": st.floats(allow_nan=False, allow_infinity=False),
    "count": st.integers(-(10**12), 10**12).map(float),
    "word": WORDS,
    "flag": st.booleans(),
    "moment": MOMENTS.map(lambda moment: moment.replace(microsecond=0)),
}


@st.composite
def tables(draw):
    rows = draw(st.integers(1, 12))
    columns = {"id": [float(row) for row in range(rows)]}
    for position, kind in enumerate(
        draw(st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=5))
    ):
        values = st.lists(st.none() | KINDS[kind], min_size=rows, max_size=rows)
        columns[f"{kind} {position}"] = draw(values)
    return columns


def write_json(columns, path):
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    documents = records if path.suffix == ".jsonl" else [records]
    path.write_text("\n".join(json.dumps(document, default=str) for document in documents))


def write_arff(columns, path):
    def token(value):
        if value is None:
            return "?"
        if isinstance(value, str):
            return repr(value)
        return value.isoformat() if isinstance(value, datetime) else str(value)

    lines = ["@relation random"]
    for name, values in columns.items():
        nominal = "{" + ",".join({token(v) for v in values if v is not None}) + "}"
        types = {"word": nominal, "flag": "{True,False}", "moment": "date"}
        lines.append(f"@attribute '{name}' {types.get(name.split()[0], 'numeric')}")
    lines.append("@data")
    for row in zip(*columns.values(), strict=True):
        pairs = (
            f"{index} {token(value)}" for index, value in enumerate(row) if token(value) != "0.0"
        )
        lines.append(
            "{" + ",".join(pairs) + "}" if "sparse" in path.name else ",".join(map(token, row))
        )
    path.write_text("\n".join(lines), encoding="utf-8")


def by_pandas(method, **options):
    return lambda columns, path: getattr(pd.DataFrame(columns), method)(path, **options)


WRITERS = {
    "t.csv": by_pandas("to_csv", index=False),
    "t.tsv": by_pandas("to_csv", index=False, sep="\t", encoding="utf-16"),
    "comma.csv": by_pandas("to_csv", index=False, sep=";", decimal=",", lineterminator="\r\n"),
    "t.csv.gz": by_pandas("to_csv", index=False, quoting=1, na_rep="NA"),
    "t.csv.zip": by_pandas("to_csv", index=False, sep="|"),
    "t.parquet": by_pandas("to_parquet"),
    "t.feather": by_pandas("to_feather"),
    "t.xlsx": by_pandas("to_excel", index=False),
    "t.json": write_json,
    "t.jsonl": write_json,
    "t.arff": write_arff,
    "sparse.arff": write_arff,
}


def fourteen_digits(value):
    """A workbook is written with fewer digits than a double has."""
    return float(f"{value / 2:.14g}") if isinstance(value, float) else value


@pytest.mark.parametrize("name", WRITERS)
@given(columns=tables())
def test_a_table_comes_back(tmp_path, cells, name, columns):
    if name.endswith("xlsx"):
        columns = {key: [*map(fourteen_digits, values)] for key, values in columns.items()}
    WRITERS[name](columns, tmp_path / name)
    expected = {
        key: [str(value).lower() if isinstance(value, bool) else value for value in values]
        for key, values in columns.items()
    }
    for table in (read_table(tmp_path / name), table_from_frame(pd.DataFrame(columns))):
        assert {key: cells(values) for key, values in table.frame.items()} == expected


@given(st.lists(st.from_regex(r"-?[1-9][0-9]{0,20}\.[0-9]{4,30}", fullmatch=True), min_size=1))
def test_decimals_are_correctly_rounded(read, texts):
    for mark in ".,":
        content = "id;x\n" + "".join(f"1;{text.replace('.', mark)}\n" for text in texts)
        assert read(content).frame["x"].tolist() == [float(text) for text in texts]


@given(st.permutations(["Yes", "yes", "NO", "no", "no", "NA", "a b c d", "7"]))
def test_the_order_of_rows_changes_no_cell(cells, texts):
    typed = table_from_frame(pd.DataFrame({"x": texts})).frame["x"]
    changed = {text: cell for text, cell in zip(texts, cells(typed), strict=True) if text != cell}
    assert changed == {"yes": "Yes", "NO": "no", "NA": None}


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.arff"])
@given(st.text("a1.,;\t\n\"' {}[]:%-/", max_size=40))
def test_any_text_gives_a_table_or_a_clear_refusal(read, name, text):
    opening = "@attribute x numeric\n@attribute y string\n@data\n" if "arff" in name else ""
    try:
        assert len(read(opening + text, name).frame)
    except InputError as error:
        assert name in str(error)
