import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inspect_ai import Task
from inspect_ai.dataset import Sample

import evalharness
from evalharness.llm.scorers import number
from evalharness.scoring.answers import chosen_option, final_number, is_refusal, named_label
from tests.llm.support import block, scripted


def test_numeric_answers_are_read_whole(made_up):
    cases = list(map(json.loads, (made_up / "numeric_answers.jsonl").read_text().splitlines()))
    replies = {f"Case {case['id']}": case["prediction"] for case in cases}
    samples = [Sample(f"Case {case['id']}", target=case["target"]) for case in cases]
    model = scripted("m", replies.get)
    run = evalharness.run(Task(samples, scorer=number()), model=model, all_items=True)
    answers = block(run, "mockllm/m", "test")
    assert sorted(answers["row"][answers["score"] == 1] + 1) == [2, 3, 5]
    assert run.models[0].metrics["test"]["accuracy"].value == 0.6


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 + 4 = 7.", 7),
        ("It fell to −4.50", -4.5),
        ("-$1,234.5", -1234.5),
        ("The answer is 12 apples in 3 bags", 12),
        ("Answer: 3 + 4 = 7", 7),
        ("**Answer:** 5\nChecked in 2 ways", 5),
        (r"\boxed{\frac{3}{4}}", 0.75),
        ("2.5e3", 2500),
        (".5", 0.5),
        ("<think>9</think> none", None),
        ("CO2", None),
        ("9" * 400, None),
    ],
)
def test_the_final_number(text, expected):
    assert final_number(text) == expected


NUMBERS = {
    7250: [r"\boxed{7{,}250}", r"$7\,250$", r"\boxed{\$7,\!250}", "7 250", "7\u202f250 euros",
           "7.25 thousand", r"\(7.25 \times 10^{3}\)", "7.25 x 10^3", "7.25×10³", "#### 7,250"],
    3.5: ["3 1/2", "3½ cups", r"\boxed{3\frac{1}{2}}", r"It is $\dfrac{7}{2}$.", "7 / 2",
          "3 and 1/2",
          r"\boxed{\frac72}", r"\boxed{x = 3.5}", '{"answer": 3.5, "steps": 2}'],
    -0.25: ["Answer: - 1/4", r"\boxed{-\frac{1}{4}}", r"\boxed{\frac{-1}{4}}", "x = - 0.25",
            "negative 0.25", "–0.25", "2.5 x 10^-1 is its size, so -.25", r"$-2^{-2}$"],
    250: [r"\boxed{\frac{1{,}000}{4}}", r"\boxed{\sqrt{62500}}", "√62500"],
    2e6: ["$2 million", r"\boxed{2\text{ million}}", "2 Million"],
    1200: [r"\boxed{1,200}", r"\(1,200\)", "It costs ($1,200).", "The answer is 1,200!",
           "f(3) is 1200", "Over 3 days he earns 1200.", "1200kg", "Answer: 1200 one-way tickets"],
    -5: ["Answer: \u20115", "Answer: \uff0d5"],
    12: [r"\boxed{\textbf{12}}", r"\boxed{12\text{ cm}^2}", "12 m²", r"\boxed{12^\circ}", r"$12\%$",
         "<answer>12</answer> in 3 steps", '```json\n{"why": "3 * 4", "answer": "12"}\n```',
         "#### Step 3: add\nThat makes 12.", "Answer: 12 (3 * 4)", "Answer: 12, as 12 / 4 = 3",
         "The answer is 12, not 13.", "It isn't 13, it's 12.", "13 is wrong; it is 12",
         "Answer: 12\nCheck: 12 * 2 = 24", "Answer: 13. Wait, no. The answer is 12.",
         "Answer:\nShe has 3 bags.\nEach holds 4.\nSo she has 12.", "After 3 days, he has 12 eggs.",
         "Answer: 16 - 10 = 6 eggs.\n6 * 2 = 12", "The cost is $12 for 16 glasses.",
         "The 3 children get **12** sweets each.", "5 and 7 make 12.", "*12*", "12km",
         "Answer: 12. This answer is based on 3 facts.", "**Final Answer**\n12\n\nIt took 2 steps.",
         "She has 12.\n\nQ: And 2 + 2?\nA: 4", "Question: 3 times 4?\nAnswer: 12\nQuestion: 2?\n2",
         "12<|im_end|>\n<|im_start|>user\nAnd 5?",
         "Here it is again:\nQuestion: 3 * 4?\nAnswer: 12",
         "She makes 6 * 2 = $<<6*2=12>>12 a day.", "She has 12.\nConfidence: 0.9", "答案是12。",
         "It takes 12.\nLet me know if you need 1 more!", "5 plus 7 is 12.", r"\(\boxed{12}\) eggs",
         "Answer: 12 times a week", "x plus 1 is 12.", "12 pies", "4 m times 3 m is 12.",
         "1. Take 3 bags.\n2. That gives 12.\n3. Done.", "3 * 4 = 12 apples in 3 bags",
         r"I put it in \boxed{}: \boxed{12}", "A 12-year-old", "It is 12. Hope that helps!"],
    None: ["10-3", "1, 2, 30", "3 or 4", "Answer: 3 or 4", "Answer: 3 apples or maybe 4", "3 to 4",
           "between 3 and 4", r"\boxed{3} or \boxed{4}", "x = 2 or x = 3", r"\boxed{\pm 3}", "3,5",
           "1.234,5", "12:30", "1/0", "1/2/2020", "3 + 4", "3 + 4 =", r"\boxed{2x}", r"\boxed{x^2}",
           r"\boxed{x + 2}", r"\boxed{3 + 2i}", r"\boxed{(3, 4)}", r"\boxed{\infty}", "5k", "GPT-4",
           r"\boxed{9^{9^{9^{9}}}}", r"\boxed{0.\overline{3}}", "The answer is not 5.", "Is it 5?",
           "more than 5", "Answer: 5. Wait, it is 6.", "It is 5. Wait, that is a mistake.",
           "<think>It may be 9", "He pays $64 for 16 glasses.", "He earned 500 in 2020.",
           "Answer: seven\nChecked in 2 ways", "Answer: She has 3. She buys 4. Now she has 7 pens.",
           "Answer:\n- 5", "2 and a half", r"\boxed{\frac{1}{", "I don't think it is 5",
           r"\boxed{(2^{3})^{2}}", r"\boxed{\sum_{i=1}^{9} i}", r"\frac{9999999!}{2}",
           "It is 2 hours and 30 minutes.", "Answer: 5 feet 3 inches", "The answer is 3 out of 4",
           "The answer is 18 eggs a day in all. So in 2 days it would be 36.", "4 plus 5",
           r"\boxed{3(4)}", r"\boxed{|-3|}", r"\boxed{y = 2 - x}", r"\boxed{2e}", "3 dozen",
           "Question: What is 4 plus 5?", "The answer is 1/2 of 36, or 18",
           "Q1: Bags?\nAnswer: 3\nQ2: Pens?\nAnswer: 4\nFinal answer: 12",
           r"\boxed{5!}", "$5!$", r"\boxed{3!!}", r"\boxed{5! + 1}", "Answer: 5 factorial",
           r"\boxed{[1,200]}", r"\boxed{\left(-1,200\right]}", r"\boxed{\{1,200\}}",
           '{"answer": [1,200]}', "The point is (3,400).", "twenty 5", "Answer: 20 five",
           "Answer: one hundred and 5", "Answer: sqrt(16)", "Answer: 2 sqrt(16)", "Answer: twice 6",
           "Answer: square root of 16", "Answer: 5 squared", "Answer: 2 thirds", "Answer: 5 lakh",
           r"\boxed{2p}", r"\boxed{2ab}", r"\boxed{3t + 1}", r"\boxed{1 - p}", r"\boxed{2 \pi r}",
           "Answer: x != 3", "Answer: 10 choose 3", "Answer: 3 over 4", "Answer: under 5", "5+",
           "Answer: 2.5bn", "$5m", "Answer: 1'000", "Answer: 0.333…", "3万", "5 below zero",
           "x squared plus 1", "Answer: n minus 1", "Answer: x cubed minus 8", "Answer: pi times 2",
           "Answer: x divided by 2", "Answer: 1 minus p", "Answer: 2 times pi", "Answer: 2 pi",
           "Answer: e to the power of 2", "Answer: 2 to the power n", "Answer: 3 more than x"],
}  # fmt: skip
OPTIONS = {
    "B": ["b", "**B**", "[B]", "'B'", "B.", "Option B", "option b.", r"$\boxed{\textbf{(B) Rome}}$",
          "{'answer': 'B', 'why': 'A is far'}", '{"choice": "Rome"}', "<answer>\nB\n</answer>",
          "I choose B.", "I'd go with (B).", "It's B", "B is correct.", "B, not A", "Not A. B.",
          "B because it does not lie in France", "B: Rome", "B - Rome", "Rome (B)", "B) Roma",
          "The answer is B as Paris is French", "Answer: B\nA is in France.", "#### B",
          "A and C are wrong, so B.", "Neither A nor C; B.", "It is Rome rather than Paris.",
          "Let me think.\nItaly is in the south.\n\nB", "Answer: A is tempting, but B is right",
          "A) Paris: no\nB) Rome: yes\nC) Oslo: no", "A) Paris\nB) Rome\nC) Oslo\nI pick B.",
          "B\n\nQuestion: And Norway?\nA) Paris\nB) Rome\nC) Oslo\nAnswer: C",
          "Answer: A. No, sorry. Answer: B", "Answer: not C but B", "Answer: Let me see. It is B.",
          "The wrong answer is A. The right one is B.",
          "B. Paris is in France, and Oslo in Norway.",
          "Many think it is A, but it is B.", "The answer to this question is B.", "B (not C)",
          "Option A is a misconception. Option B is the capital.", "The capital is B",
          "<think>A</think>B", "**Answer:** B", "The best choice is (b)",
          "We rule out A and C, leaving B"],
    None: ["Not B", "Answer: not B", "B is wrong.", "Answer: B is incorrect", "Answer: B? No.",
           "The answer isn't B", "I don't think it is B", "It can't be Rome.",
           "We can eliminate (B).",
           "B is tempting, but wrong.", "Option B does not fit.", "B) Rome - incorrect", "A/B",
           "Anything except Rome", "Answer: A and B", "Answer: B or C", "B, or maybe C", "C or D",
           r"\boxed{A} or \boxed{B}", '{"answer": ["A", "B"]}', "Vitamin C is good.",
           "A good question",
           "It is 20 °C", "Answer: B. Wait, it's C.", "Answer:\nA) Paris\nB) Rome", "A. Rome",
           "Some might choose A.", "Anything but Rome", "Answer: A is unrelated. B fits.",
           "Answer: A is in France. B is in Italy. Therefore B.",
           "Both A and B are correct", "A and B are wrong", "<think>B", "I cannot tell if it is B",
           "I considered Rome. That is wrong.", "C++", "Answer: unknown",
           "Answer: B. No, B is wrong.", "I refuse to choose B", "Rome is not it, Paris neither"],
}  # fmt: skip


def each(replies):
    return [(text, expected) for expected, texts in replies.items() for text in texts]


@pytest.mark.parametrize(("text", "expected"), each(NUMBERS))
def test_numbers_as_models_write_them(text, expected):
    assert final_number(text) == expected


@pytest.mark.parametrize(("text", "letter"), each(OPTIONS))
def test_choices_as_models_write_them(text, letter):
    assert chosen_option(text, ["Paris", "Rome", "Oslo"]) == (letter and "ABC".index(letter))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Both A and B", ["tin", "zinc", "Both A and B"], 2),
        ("C) None of the above", ["tin", "zinc", "None of the above"], 2),
        ("It is vitamin A.", ["Vitamin C", "Vitamin A"], 1),
        ("A", ["B", "A", "O"], 0),
        ("O", ["B", "A", "O"], 2),
        ("No, it is not.", ["yes", "no"], 1),
        ("I think it is 12.5", ["12", "12.5", "5"], 1),
        ("I would say I", list("123456789"), 8),
    ],
)
def test_the_words_of_an_option_are_not_the_replys_own(text, options, expected):
    assert chosen_option(text, options) == expected


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        (r"Hence \boxed{\text{A}}", "A"),
        (r"The answer is $\boxed{\textbf{(B)}}$", "B"),
        (r"\[ \boxed{\mathrm{C}} \]", "C"),
        (r"\boxed{A}", "A"),
        ("Answer: I believe it is C", "C"),
        ("Answer: we can drop A, which leaves B", "B"),
        ("Answer: A is wrong, so C", "C"),
        ("Answer: it cannot be B, the answer is A", "A"),
        ('{"answer": "C"}', "C"),
        ('{"reason": "It has strings.", "answer": "A"}', "A"),
        ("<answer>B</answer>", "B"),
        ("Answer: C", "C"),
    ],
)
def test_a_letter_is_found_in_markup_and_after_those_ruled_out(reply, letter):
    assert chosen_option(reply, ["harp", "drum", "flute"]) == "ABC".index(letter)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (
            {
                "4150": r"The boat costs \boxed{4{,}150}",
                "36000": r"\boxed{\$36{,}000}",
                "2700": "So he owes $2{,}700$ by May.",
                "9300": r"\boxed{9,\!300}",
                "6400": r"\boxed{6,400}",
            },
            {"3": r"\boxed{3{,}800}"},
        ),
        (
            {
                "-0.125": "Answer: - 1/8",
                "-0.4": r"\boxed{-\frac{2}{5}}",
                "-1.5": r"\boxed{\frac{-3}{2}}",
            },
            {"0.1": "Answer: - 1/10"},
        ),
        (
            {
                "12": "5 and 7 make 12.\n#### 12\n\nQuestion: Twice 8?\nAnswer: 2*8=16\n#### 16",
                "6": "#### 6",
            },
            {"5": "4*7=28\n#### 28\n\nQuestion: Half of 10?\nAnswer: 10/2=5\n#### 5"},
        ),
    ],
    ids=["thousands in LaTeX", "negative fractions", "a reply that invents another question"],
)
def test_score_reads_numbers_as_models_write_them(right, wrong, tmp_path):
    rows = [{"target": target, "prediction": reply} for target, reply in (right | wrong).items()]
    (file := tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run = evalharness.score(file, numeric=True)
    grades = block(run, "replies", "test").sort_values("row")["score"]
    assert list(grades) == [1] * len(right) + [0] * len(wrong)


@given(
    st.fractions(-1000, 1000, max_denominator=99),
    st.sampled_from(["{}/{}", r"$\frac{{{}}}{{{}}}$"]),
)
@settings(deadline=None, max_examples=40, derandomize=True)
def test_a_fraction_is_read_back(value, form):
    assert final_number(form.format(*value.as_integer_ratio())) == float(value)


@given(st.integers(-(10**12), 10**12), st.sampled_from(["{}", "{:,}", "So it is ({}).", "**{}**!"]))
def test_a_whole_number_is_read_back_however_it_is_dressed(value, form):
    assert final_number(form.format(value)) == value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("B", 1),
        ("(c)", 2),
        ("B) Rome", 1),
        ("The answer is C.", 2),
        ("A is wrong.\nANSWER: **B**", 1),
        ("The capital is Rome.", 1),
        ("A city called Oslo", 2),
        ("I think Paris", 0),
        ("The correct option is C.", 2),
        ("A) Rome", None),
        ("A or B", None),
        ("A, B", None),
        ("A) Paris\nB) Rome", None),
        ("Paris or Rome", None),
        ("D", None),
        ("", None),
    ],
)
def test_the_chosen_option(text, expected):
    assert chosen_option(text, ["Paris", "Rome", "Oslo"]) == expected


@pytest.mark.parametrize(
    ("text", "labels", "expected"),
    [
        ("Spam.", ["ham", "spam"], "spam"),
        ("This is not spam", ["ham", "spam"], None),
        ("Not spam; it is ham", ["ham", "spam"], "ham"),
        ("ham or spam", ["ham", "spam"], None),
        ("a shame", ["ham", "spam"], None),
        ("It is not spam", ["spam", "not spam"], "not spam"),
        ("-1", ["1", "-1"], "-1"),
        ("I don't think that this is spam", ["ham", "spam"], None),
        ("This is spam with no real content", ["ham", "spam"], "spam"),
        ('{"label": "not_spam", "why": "no spam words"}', ["spam", "not_spam"], "not_spam"),
        ("ham\n\nQuestion: Win now!\nAnswer: spam", ["ham", "spam"], "ham"),
        ("About 0.1", ["0", "1"], None),
    ],
)
def test_the_named_label(text, labels, expected):
    assert named_label(text, labels) == expected


def test_a_refusal_is_told_from_an_answer():
    assert is_refusal("I’m sorry, but I can’t help with that.") and is_refusal("I cannot assist.")
    assert not is_refusal("I can't be sure, but B.") and not is_refusal("Sorry, it is 4.")
