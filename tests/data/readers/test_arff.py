import pytest
from pandas import Timestamp

from evalharness.core import InputError

pytestmark = pytest.mark.filterwarnings("error")
HEADER = "@relation r\n@attribute x numeric\n@attribute c {0,1}\n@data\n"
FILES = {
    "quoted": r"""@relation 'ferry tickets'
@attribute 'fare paid' numeric
@attribute "rider's stop" {'Old Quay','Pier, East','Monk\'s Bay'}
@attribute 'remark, if any' {"a \"free\" seat",'10% more','in\\out','?'}
@data
2.5,'Old Quay',"a \"free\" seat"
4,'Pier, East','10% more'
6,'Monk\'s Bay','in\\out'
8,?,'?'
""",
    "case_comments_tabs": (
        "% first\n@RELation\tparcels\n\n@ATTRIBUTE\tkilos\trEaL\t% after a type\n"
        "  @Attribute boxes\tINTEGER\n@attribute\tsize\t{ Big, big, small }\n@dAtA\n% between\n"
        "0.5\t1\tBig\n\n4.5,\t2.6, big % after a row\n?\t7\tsmall\n"
    ),
    "sparse": """@relation tides
@attribute height numeric
@attribute wind {north,east,west}
@attribute swell numeric
@attribute class {calm,rough}
@data
{0 3.5, 1 west, 3 rough}
{2 9}
{}
{0 ?, 1 ?, 3 rough}
""",
    "dates": """@relation loans
@attribute lent date
@attribute back DATE "dd/MM/yyyy HH:mm"
@attribute fined date 'd MMM yyyy'
@attribute class {p,q}
@data
2020-02-29T17:45:01,"06/07/2020 08:15",'9 Aug 2020',p
2019-12-31T23:59:59,?,'21 Oct 2019',q
""",
    "weights": "@relation w\n@attribute x numeric\n@attribute class {on,off}\n@data\n"
    "5,on,{4}\n6,off\n7,off, {0.25}\n{0 8}, {2}\n",
}
WEKA = {
    "quoted": [
        [2.5, "Old Quay", 'a "free" seat'],
        [4, "Pier, East", "10% more"],
        [6, "Monk's Bay", "in\\out"],
        [8, None, "?"],
    ],
    "case_comments_tabs": [[0.5, 1, "Big"], [4.5, 2.6, "big"], [None, 7, "small"]],
    "sparse": [
        [3.5, "west", 0, "rough"],
        [0, "north", 9, "calm"],
        [0, "north", 0, "calm"],
        [None, None, 0, "rough"],
    ],
    "dates": [
        [
            Timestamp("2020-02-29 17:45:01"),
            Timestamp("2020-07-06 08:15"),
            Timestamp("2020-08-09"),
            "p",
        ],
        [Timestamp("2019-12-31 23:59:59"), None, Timestamp("2019-10-21"), "q"],
    ],
    "weights": [[5, "on", 4], [6, "off", 1], [7, "off", 0.25], [8, "on", 2]],
}


@pytest.mark.parametrize("name", WEKA)
def test_rows_are_wekas(read, cells, name):
    assert cells(read(FILES[name], "a.arff").frame) == WEKA[name]


def test_quoted_names_and_the_default_target(read):
    table = read(FILES["quoted"], "a.arff")
    assert list(table.frame) == ["fare paid", "rider's stop", "remark, if any"]
    assert table.target == "remark, if any"


def test_weights_are_neither_the_target_nor_a_feature(read):
    table = read(FILES["weights"], "a.arff")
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
