"""A study cannot be grown until it passes."""

import numpy as np
import pandas as pd

import evalharness
from tests.decide.making import gate


def people(rows, seed=2, points=100):
    cells = np.random.default_rng(seed).integers(0, points, (rows, 2))
    return pd.DataFrame(cells, columns=["pre", "post"]).assign(arm=["control", "new"] * (rows // 2))


def verdict(table, looks=1, **options):
    head = f'candidate = "new"\nmax_test_looks = {looks}'
    return gate(evalharness.study(table, **options), 'metric = "persuasion"\nat_most = 9', head)


def test_participants_that_are_added_cost_a_look():
    assert [verdict(people(40)).verdict for _ in range(2)] == ["inconclusive"] * 2
    assert "That makes 2 looks" in verdict(people(800)[::-1]).reasons[0]
    assert verdict(people(800), looks=2).verdict == "pass"
    assert verdict(people(800, seed=1)).verdict == "pass"


def test_leaving_out_a_participant_does_not_hide_that_others_were_added():
    verdict(people(40))
    assert "That makes 2 looks" in verdict(people(800)[1:]).reasons[0]


def test_a_small_study_on_a_short_scale_is_not_found_in_another(tmp_path):
    for name, rows, seed in (("pilot.csv", 20, 0), ("main.csv", 800, 1)):
        people(rows, seed, points=3).to_csv(tmp_path / name, index=False)
        assert verdict(tmp_path / name, scale="0,2").verdict != "invalid"
