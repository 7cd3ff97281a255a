import pytest
from pandas import Timestamp

from evalharness.core import InputError
from evalharness.data.readers import read_table

pytestmark = pytest.mark.filterwarnings("error")
HEADER = "@relation r\n@attribute x numeric\n@attribute c {0,1}\n@data\n"
WEKA = {
    "quoted": [
        [1.5, "Port Ash", 'say "hi"'],
        [2, "Elm, North", "50% off"],
        [3, "King's Cross", "a\\b"],
        [4, None, "?"],
    ],
    "case_comments_tabs": [[1.5, 2, "Low"], [2.5, 3.7, "low"], [None, 4, "high"]],
    "sparse": [
        [1.5, "blue", 0, "no"],
        [0, "red", 7, "yes"],
        [0, "red", 0, "yes"],
        [None, None, 0, "no"],
    ],
    "dates": [
        [
            Timestamp("2024-02-29 13:05:09"),
            Timestamp("2024-04-03 09:30"),
            Timestamp("2024-03-05"),
            "a",
        ],
        [Timestamp("2023-12-31 23:59:59"), None, Timestamp("2023-11-17"), "b"],
    ],
    "weights": [[1, "yes", 3], [2, "no", 1], [3, "no", 0.5], [4, "yes", 2]],
}


@pytest.mark.parametrize("name", WEKA)
def test_rows_are_wekas(shared, cells, name):
    assert cells(read_table(shared / f"cases/{name}.arff").frame) == WEKA[name]


def test_quoted_names_and_the_default_target(shared):
    table = read_table(shared / "cases/quoted.arff")
    assert list(table.frame) == ["unit price", "buyer's town", "tag, free"]
    assert table.target == "tag, free"


def test_weights_are_neither_the_target_nor_a_feature(shared):
    table = read_table(shared / "cases/weights.arff")
    assert (table.target, table.annotations) == ("class", ("sample_weight",))


def test_numeric_labels_stay_nominal_whatever_the_file_is_called(read, cells):
    assert cells(read("% note\n" + HEADER + "1,0\n2,1\n", "data.txt").frame) == [[1, "0"], [2, "1"]]


def test_values_may_run_over_several_lines(read, cells):
    table = read("@relation r\n@attribute c {a,\n b}\n@data\nb\n", "a.arff")
    assert cells(table.frame) == [["b"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADER + "1,0\n2,7\n", "row 2 has '7' for 'c'"),
        (HEADER + "1,0\nten,1\n", "row 2 has 'ten' for 'x'"),
        (HEADER + "1,0\n2\n", "Line 6 has 1 values for 2"),
        (HEADER + "{5 1}\n", "Line 5 is malformed"),
        (HEADER + "{-1 1}\n", "Line 5 is malformed"),
        (HEADER + "1,'0\n", "never closes"),
        (HEADER, "no rows"),
        ("@relation r\n@attribute bag relational\n@data\n", "Line 2 declares"),
        ("@relation r\n@attribute d date yyyy-MM\n@data\n2024-13\n", "a date like yyyy-MM"),
        ("x,y\n1,2\n", "@data"),
    ],
)
def test_a_fault_is_named(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, "a.arff")
