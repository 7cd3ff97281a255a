import pandas as pd
import pytest
from pandas import Timestamp

from evalharness.core import InputError
from evalharness.data.readers import table_from_frame

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def column(read, cells):
    """The values and the notes that one column of a CSV gives."""

    def values_and_notes(texts, **options):
        table = read("n,x\n" + "".join(f'1,"{text}"\n' for text in texts), **options)
        return cells(table.frame["x"]), table.notes

    return values_and_notes


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1,234.5", "12", "1,23,456"], [1234.5, 12, 123456]),
        (["1.234,5", "0,1"], [1234.5, 0.1]),
        (["1\u202f234,5", "2"], [1234.5, 2]),
        (["1'234.5", "2"], [1234.5, 2]),
        (["7.3%", "100 %"], [0.073, 1]),
        (["$1,200.50", "-$3", "($4)", "$-5"], [1200.5, -3, -4, -5]),
        (["3,50 €", "4 €"], [3.5, 4]),
        (["−1", "2-", "+3", "４"], [-1, -2, 3, 4]),
        (["1.5 kg", "2 kg"], [1.5, 2]),
        (["1", "NA", "?", "-", "#DIV/0!", " 2 "], [1, None, None, None, None, 2]),
        (["1e-3", ".5", "5."], [0.001, 0.5, 5]),
        (["007", "12"], ["007", "12"]),
        (["9007199254740993", "9007199254740992"], ["9007199254740993", "9007199254740992"]),
        (["None", "1", "2"], ["None", "1", "2"]),
        (["+", "-"], ["+", "-"]),
        (["(1)", "(2)"], ["(1)", "(2)"]),
        (["1 star", "2 star"], ["1 star", "2 star"]),
        (["$1.5", "€2"], ["$1.5", "€2"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["TRUE", "False", "true"], ["true", "false", "true"]),
        (["Yes", "yes", "YES", "yes", "No", "NO", "No"], ["yes"] * 4 + ["No"] * 3),
        (["a", "A"], ["a", "A"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["hid", "hId", "had"], ["hid", "hId", "had"]),
        (["US", "NA", "GB", ""], ["US", "NA", "GB", None]),
        (["male", "NA", "female"], ["male", None, "female"]),
        (["YES", "NA", "NO"], ["YES", None, "NO"]),
    ],
)
def test_cells_mean_what_people_mean(column, texts, expected):
    assert column(texts)[0] == expected


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2024/1/31", "2024-01-31"),
        ("31/01/2024 9:05", "2024-01-31 09:05"),
        ("1/31/24 12:05 AM", "2024-01-31 00:05"),
        ("1/31/2024 1:05:07 PM", "2024-01-31 13:05:07"),
        ("01.02.2024", "2024-02-01"),
        ("3-Sep-99", "1999-09-03"),
        ("Monday, March 4th, 2024", "2024-03-04"),
        ("2024-01-31T01:00:00+02:00", "2024-01-30 23:00"),
        ("2024-01-31 01:00:00 UTC", "2024-01-31 01:00"),
        ("9999-12-31", "9999-12-31"),
    ],
)
def test_dates(column, text, moment):
    assert column([text])[0] == [Timestamp(moment)]


def test_day_and_month_are_never_guessed(column, read):
    for texts in (["01/02/2024", "03/04/2024"], ["13/02/2024", "02/13/2024"]):
        with pytest.raises(InputError, match="--dates dmy or --dates mdy"):
            column(texts)
    assert column(["01/02/2024"], dates="dmy")[0] == [Timestamp("2024-02-01")]
    assert column(["01/02/2024"], dates="mdy")[0] == [Timestamp("2024-01-02")]
    table = read("a,b\n01/02/2024,01/31/2024\n")
    assert (table.frame["a"][0], table.notes[0].fix) == (Timestamp("2024-01-02"), "--dates dmy")


def test_an_ambiguous_decimal_mark_is_settled_or_said(column, read):
    for text, value in (("1.234", 1.234), ("1,234", 1234)):
        values, (note,) = column([text])
        assert (values, note.fix) == ([value], "--decimal ,")
    assert column(["1.234"], decimal=",")[0] == [1234]
    assert read("a;b\n1.234;0,5\n").frame["a"][0] == 1234
    assert not read("a,b\n1.234,0.5\n").notes


@pytest.mark.parametrize("stray", ["about 7", "unknown", "inf", "-Infinity"])
def test_a_stray_among_numbers_is_missing_with_a_warning(column, stray):
    values, (note,) = column([*range(30), stray])
    assert values == [*range(30), None]
    assert (note.severity, note.columns, note.rows) == ("warning", ["x"], [30])


def test_numbers_mixed_with_labels_or_codes_are_categories_with_a_warning(column):
    for texts in (["4", "6", "8", "4", "rotary"], [*map(str, range(100, 130)), "V57"]):
        values, (note,) = column(texts)
        assert (values, note.severity) == (texts, "warning")


@pytest.mark.parametrize(
    ("last", "expected"),
    [("007", "007"), ("9007199254740993",) * 2, ("1.000", 1000), ("NA", None), ("inf", None)],
)
def test_a_late_cell_counts_as_much_as_an_early_one(read, cells, last, expected):
    content = "a;b\n" + "".join(f"0,5;{row}\n" for row in range(300)) + f"0,5;{last}\n"
    assert cells(read(content).frame["b"])[-1] == expected


def test_merged_case_is_said_and_can_be_undone(column):
    assert column(["Yes", "yes"])[1][0].fix == "--categorical x"
    assert column(["Yes", "yes", "NA"], categorical=["x"])[0] == ["Yes", "yes", "NA"]


def test_free_text_is_decided_by_content_or_by_option(read):
    content = "note,kind,n\n" + "".join(
        f"the note {i} here,a long label,{i}.0\n" for i in range(12)
    )
    assert [t.name for t in read(content).frame.dtypes] == ["str", "category", "float64"]
    frame = read(content, text=["kind"], categorical=["note", "3"]).frame
    assert [t.name for t in frame.dtypes] == ["category", "str", "category"]
    assert frame["n"][1] == "1"


def test_a_test_file_takes_the_training_types(read, cells):
    train = read("Code;When;Cost;Said\n007;31/01/2024;0,5;yes\n12;01/01/2024;1;no\n")
    expected = [["12", Timestamp("2024-02-01"), 1234, "yes"]]
    for header in ("", "code;when;cost;said\n"):
        test = read(header + "12;01/02/2024;1.234;YES\n", like=train).frame
        assert (list(test), cells(test)) == (list(train.frame), expected)
    with pytest.raises(InputError, match="training data has a number"):
        read("Cost,Said\nlow,yes\nhigh,no\n", like=train)


def test_a_dataframe_gets_the_four_types_and_is_left_alone(cells):
    frame = pd.DataFrame(
        {
            0: pd.array([1, None], "Int64"),
            "single": pd.array([0.1, -0.0], "float32"),
            "flag": [True, False],
            "mixed": [1, "b"],
            "grade": pd.Categorical([2.0, None]),
            "id": [2**60 + 1, 2],
            "at": pd.to_datetime(["2024-01-01T02:00+02:00", None]),
            "took": pd.to_timedelta([90, None], "s"),
            "list": [[1], None],
        },
        index=[7, 3],
    )
    before = frame.copy(deep=True)
    typed = table_from_frame(frame).frame
    assert cells(typed) == [
        [1, 0.1, "true", "1", "2", str(2**60 + 1), Timestamp("2024-01-01"), 90, "[1]"],
        [None, 0, "false", "b", None, "2", None, None, None],
    ]
    assert (typed.columns[0], list(typed.index)) == ("0", [0, 1])
    typed.iloc[0, 0] = 5
    pd.testing.assert_frame_equal(frame, before)


def test_codes_among_whole_numbers_get_a_note_and_words_a_warning(read):
    rows = [f"{100 + n},{n}" for n in range(30)] + [f"PC {n},about {n}" for n in range(10)]
    notes = read("\n".join(["ticket,age", *rows])).notes
    assert {note.columns[0]: note.severity for note in notes} == {
        "ticket": "info",
        "age": "warning",
    }


@pytest.mark.parametrize(
    ("usual", "last", "expected"),
    [
        ("12", "007", "007"),
        ("12", "0x1F", None),
        ("12", "1234567890123456789", "1234567890123456789"),
        ("12", "NA", None),
        ("12", "0.5", 0.5),
        ("0.25", "inf", None),
        ("0,25", "1.234,5", 1234.5),
        ("0,25", "-1,5e2", -150),
    ],
)
def test_a_cell_far_down_counts_as_much_as_the_first(usual, last, expected, column):
    texts = [f"{usual}{n}" for n in range(300)]
    late, early = column([*texts, last])[0], column([last, *texts])[0]
    assert late[-1] == expected
    assert late == [*early[1:], early[0]]


@pytest.mark.parametrize(("bare", "rows"), [("12", [2]), ("0.07", []), ("0", []), ("250%", [])])
def test_a_percentage_that_lost_its_sign_gets_a_warning(column, bare, rows):
    _, notes = column(["5.5%", "40%", bare])
    assert [row for note in notes if note.severity == "warning" for row in note.rows] == rows
