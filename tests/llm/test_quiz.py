import json
from collections import Counter

import pytest

import evalharness
from evalharness import InputError
from evalharness.llm.quiz import read_quiz
from evalharness.llm.tasks import SAMPLE_QUIZ, arithmetic
from tests.llm.support import block, scripted

ROWS = [("Sky?", "blue", "red", "grey"), ("Sun?", "star", "moon", "comet")]
LAYOUTS = {
    "letters.csv": "Question,A,B,C,Answer\nSky?,red,blue,grey,B\nSun?,star,comet,moon,a\n",
    "counts.csv": "question,A,B,C,answer,n\nSky?,red,blue,grey,B,120\nSun?,star,comet,moon,A,95\n",
    "texts.csv": "question,option 1,option 2,option 3,correct\n"
    "Sky?,red,blue,grey,Blue\nSun?,comet,moon,star,star\n",
    "wrong.csv": "Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2\n"
    + "\n".join(map(",".join, ROWS)),
    "bars.csv": "question,choices,answer\nSky?,red|grey|blue,3\nSun?,star|comet|moon,1\n",
    "lists.jsonl": "\n".join(
        json.dumps({"question": question, "choices": rest, "answer": 0}) for question, *rest in ROWS
    ),
}


def quiz(tmp_path, text, name="quiz.csv"):
    (tmp_path / name).write_text(text)
    return [(one.input, one.choices, one.target) for one in read_quiz(tmp_path / name)]


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_questions_in_the_same_shuffle(name, tmp_path):
    found = quiz(tmp_path, LAYOUTS[name], name)
    assert found == quiz(tmp_path, LAYOUTS["letters.csv"])
    assert [choices["ABC".index(target)] for _, choices, target in found] == ["blue", "star"]


def test_the_right_answer_has_no_favourite_place():
    places = Counter(sample.target for sample in read_quiz(SAMPLE_QUIZ))
    assert places.total() == 40 and len(places) == 4 and max(places.values()) < 18


def test_options_that_refer_to_others_keep_their_places(tmp_path):
    text = "question,A,B,C,answer\nOne?,x,y,Both A and B,C\nTwo?,x,y,None of the above,C\n"
    (_, first, _), (_, second, target) = quiz(tmp_path, text)
    assert first == ["x", "y", "Both A and B"] and (second[2], target) == ("None of the above", "C")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,A,B,C,answer\nOne?,x,y,z,1\nTwo?,x,y,z,2\n", "from 0 or positions from 1"),
        ("question,A,B,answer\nOne?,x,y,A\nTwo?,x,y,C\n", "'C' in row 2"),
        ("question,A,B,answer\nOne?,x,x,A\nTwo?,x,y,B\n", "Row 1"),
        ("question,A,B,C,answer\nOne?,x,y,x,A\nTwo?,x,y,z,B\n", "its answer 'x' twice"),
        ("question,A,B,answer\nOne?,2,1,1\nTwo?,x,y,B\n", "none of its options"),
        ("question,A,B,answer\nOne?,x,y,0\nTwo?,x,y,B\nSix?,x,y,1\n", "none of its options"),
        ("question,answer\nOne?,x\nTwo?,y\n", "no options"),
        ("question,A,B,answer,human\nOne?,x,y,A,140\nTwo?,x,y,B,3\n", "share of people"),
    ],
)
def test_a_doubtful_file_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        quiz(tmp_path, text)


@pytest.mark.parametrize(
    "option",
    ["Either of the above", "All of these", "Both (A) and (B)", "a and b", "A & B", "A, B", "A+B",
     "Both", "Options 1 and 2", "(1) and (2)", "B only", "Same as A", "The first two",
     "A but not B"],
)  # fmt: skip
def test_an_option_amid_those_it_refers_to_stops_the_shuffle(option, tmp_path):
    rows = [f'Question {n}?,tin,zinc,"{option}",wool,C' for n in range(6)]
    found = quiz(tmp_path, "\n".join(["question,A,B,C,D,answer", *rows]))
    assert {(*choices, target) for _, choices, target in found} == {
        ("tin", "zinc", option, "wool", "C")
    }


def test_a_gap_keeps_its_letter_where_another_option_counts_on_it(tmp_path):
    text = "question,A,B,C,D,E,answer\nOne?,x,,y,A and C,,D\nTwo?,x,y,z,,,A\n"
    assert quiz(tmp_path, text)[0][1:] == (["x", "(no option)", "y", "A and C"], "D")


def quiz_of(folder, *rows):
    (folder / "quiz.csv").write_text("\n".join(["question,A,B,C,D,answer", *rows]))
    return read_quiz(folder / "quiz.csv")


@pytest.mark.parametrize(
    ("row", "right"),
    [
        ("Sides of a square?,three,four,three,five,B", "four"),
        ("Is snow white?,yes,no,N/A,N/A,A", "yes"),
        ("Which can fly?,owl,eel,cow,pig,1", "owl"),
    ],
    ids=["a repeated wrong option", "fillers", "a number among letters"],
)
def test_an_untidy_question_keeps_its_answer(row, right, tmp_path):
    tidy = "Which is red?,ruby,jade,jet,pearl,A", "Which is a river?,Alps,Nile,Gobi,Fiji,B"
    samples = quiz_of(tmp_path, row, *tidy)
    assert [one.choices["ABCD".index(one.target)] for one in samples] == [right, "ruby", "Nile"]
    assert all(len(set(one.choices)) == len(one.choices) for one in samples)


def test_each_way_of_referring_to_other_options_keeps_their_order(tmp_path):
    ways = ["Either of the above", "Any of the above", "Both (A) and (B)", "Both a and b", "A & B"]
    written = [["Seine", "Rhine", way, "Etna"] for way in [*ways, "Both A and B"]]
    rows = (f"Which are rivers ({n})?,{','.join(options)},C" for n, options in enumerate(written))
    assert [one.choices for one in quiz_of(tmp_path, *rows)] == written


def test_models_see_one_shuffle_and_are_set_beside_people(tmp_path):
    rows = [f"Question {n}?,yes,no,never,{['90%', '50%', ''][n % 3]}" for n in range(9)]
    (tmp_path / "quiz.csv").write_text(
        "\n".join(["question,answer,wrong1,wrong2,human_experts", *rows])
    )
    first, second = [], []
    models = [scripted("a", lambda _: "Yes.", first), scripted("b", lambda _: "A", second)]
    run = evalharness.run("knowledge", arguments={"path": "quiz.csv"}, model=models, all_items=True)
    assert sorted(first) == sorted(second)
    assert 0 < block(run, "mockllm/b", "test")["score"].mean() < 1
    people, lead = run.models[0].analyses[0].figures.values()
    assert (people.value, people.n, lead.value) == pytest.approx((0.7, 6, 0.3))


def test_arithmetic_is_right_and_grows_without_changing():
    few, many = ([(one.input, one.target) for one in arithmetic(n).dataset] for n in (10, 50))
    assert many[:10] == few and len(set(many)) == 50
    for text, target in many:
        _, _, left, word, right = text.rstrip("?").split()
        a, b = int(left), int(right)
        assert int(target) == {"plus": a + b, "minus": a - b, "times": a * b}[word]
