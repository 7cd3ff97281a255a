"""A quick cut of `python -m benchmarks.wrong_passes`."""

from collections import Counter

import pytest

from benchmarks.wrong_passes import trial

TRIALS = 40


@pytest.mark.slow
def test_a_useless_model_in_disguise_passes_at_most_one_time_in_twenty():
    verdicts = Counter(trial(seed)[1] for seed in range(TRIALS))
    assert verdicts["pass"] <= 0.05 * TRIALS
    # Refusing everything would do that too.
    assert verdicts["fail"] + verdicts["inconclusive"] >= 0.7 * TRIALS
