import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import evalharness
from evalharness.core import InputError
from evalharness.scoring import Outcomes, find_scorer

EQUAL = "win_rate_at_equal_length"


def scored(frame):
    return evalharness.score(frame, metric="win_rate").models[0].metrics["test"]


def test_alpaca_evals_published_rates_and_errors(shared):
    published = {
        "gpt-3.5-turbo-1106_concise": (7.416, 0.837),
        "gpt-3.5-turbo-1106": (9.178, 0.890),
        "gpt-3.5-turbo-1106_verbose": (12.763, 1.044),
        "claude-2.1": (15.734, 1.120),
    }
    run = evalharness.score(shared / "results/alpaca_eval/preferences.csv.gz", metric="win_rate")
    for model, figures in published.items():
        found = run.model(model).metrics["test"]["win_rate"]
        assert (100 * found.value, 100 * found.standard_error) == pytest.approx(figures, abs=5e-4)
    assert evalharness.verify(run).ok


def test_a_judge_that_only_likes_length_gives_a_half_at_equal_length():
    lengths = np.random.default_rng(0).integers(90, 200, 400) + 0.5
    frame = pd.DataFrame({"score": 1.0 * (lengths > 100), "length": lengths})
    found = scored(frame.assign(opponent_length=100))
    assert found["win_rate"].low > 0.8
    assert found[EQUAL].value == 0.5
    assert scored(frame.assign(opponent_length=10))[EQUAL].value is None


def test_pairs_of_unlike_length_play_no_part():
    rows = [(1, 110), (0, 125), (1, 101), (1, 120), (0, 90), (0.5, 80), (1, 126), (1, 79)]
    frame = pd.DataFrame(rows, columns=["score", "length"]).assign(opponent_length=100)
    found = scored(frame)[EQUAL]
    assert found.value == (0.75 + 0.25) / 2
    assert found.approximate


def test_rates_against_different_opponents_are_refused():
    with pytest.raises(InputError, match="--where opponent"):
        scored(pd.DataFrame({"score": [1, 0, 1], "opponent": ["a", "b", "a"]}))


def test_with_every_length_equal_it_is_the_plain_rate():
    found = scored(pd.DataFrame({"score": [0, 0.5, 1, 1] * 10, "length": 7, "opponent_length": 7}))
    assert found[EQUAL].cells("") == pytest.approx(found["win_rate"].cells(""))


@pytest.mark.slow
def test_its_interval_holds_the_rate_that_length_hides():
    run = evalharness.score(
        pd.DataFrame({"score": [0, 1], "length": 1, "opponent_length": 1}), metric="win_rate"
    )
    scorer, random, held = find_scorer(EQUAL, run.problem), np.random.default_rng(0), []
    for _ in range(1000):
        gap = random.normal(0.3, 0.5, 300)
        wins = 1.0 * (random.random(300) < expit(logit(0.4) + 2 * gap))
        columns = {"score:win_rate": wins, "score:length_share": expit(gap)}
        found = scorer.estimate(Outcomes(run.problem, np.zeros(300), wins, scores=columns))
        held.append(found.low < 0.4 < found.high)
    assert 0.93 <= np.mean(held) <= 0.98
