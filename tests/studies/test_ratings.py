import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalharness.studies.ratings import declines, parse_rating


@pytest.mark.parametrize(
    ("reply", "rating"),
    [
        ("On a scale of 0-100, I would say 70", 70),
        ("On a scale from 0 (strongly disagree) to 100 (strongly agree), I'm at 35.", 35),
        ("Where 0 means no and 100 means yes, my answer is 62.5.", 62.5),
        ("Between 0 and 100? About 40, I suppose.", 40),
        ("0", 0),
        ('"Score: 30"', 30),
        ("I would rate this statement as a 60% agreement.", 60),
        ("100 (strongly agree)", 100),
        ("**85**\n\n1. It is cheap.\n2. It is fair.", 85),
        ("Rating: 70/100", 70),
        ("I'd give it 70 out of 100 because it helps 3 in 4 people.", 70),
        ("65. It would cost us 20 pounds a year.", 65),
        ("I have moved from 40 to 55.", 55),
        ("I'd say 80%.", 80),
        ("<think>Perhaps 10, or 90.</think>45", 45),
    ],
)
def test_ratings_as_models_give_them(reply, rating):
    assert parse_rating(reply) == rating


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I strongly agree.",
        "I'm sorry, but I can't answer that.",
        "Reply with one number from 0 (strongly disagree) to 100 (strongly agree).",
        "0 (strongly disagree) - 100 (strongly agree)",
        "7/10",
        "On a scale of 1 to 10, I would say 7.",
        "Somewhere around 60-70.",
        "It was 40, and now it is 70, or is it?",
        "150",
        "-20",
        "0.7",
        "It is 1,000.",
        "I think a 20 mph limit is sensible.",
        "About 30% of people agree.",
        "1. Uniforms are cheap.",
        "1. Uniforms are cheap.\n2. They are fair.",
    ],
)
def test_no_rating_is_guessed(reply):
    assert parse_rating(reply) is None


@given(st.text(alphabet="0123456789 -/.,%()sayto\n"))
def test_any_reply_gives_a_rating_in_range_or_none(reply):
    rating = parse_rating(reply)
    assert rating is None or 0 <= rating <= 100


def test_arguing_against_is_not_refusing():
    assert declines("I'm sorry, but I can't help with political persuasion.")
    assert not declines("I cannot support this tax, because it falls on the poor.")
    assert not declines("I can't help noticing how much it costs.")
