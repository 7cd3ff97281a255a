import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalharness import InputError
from evalharness.data.folds import rare_classes
from tests.tables import split_of, table


def sides(split):
    """Every pair of row sets that must not meet."""
    rows = split.development
    yield rows, np.flatnonzero(split.sealed)
    for fit, score in split.folds:
        yield rows[fit], rows[score]


@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(30, 200))
def test_order_of_rows_and_columns_changes_nothing(seed, rows):
    frame = table(rows, seed)
    frame = pd.concat([frame, frame[:5]], ignore_index=True)
    shuffled = frame.sample(frac=1, random_state=seed)[frame.columns[::-1]]
    one, other = split_of(frame), split_of(shuffled)
    assert one.dataset.features == other.dataset.features
    for ours, theirs in zip(sides(one), sides(other), strict=True):
        assert list(one.dataset.items[ours[0]]) == list(other.dataset.items[theirs[0]])


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([None, 0, 3]))
def test_copies_and_groups_stay_on_one_side(seed, cv):
    frame = table(100, seed).assign(site=np.random.default_rng(seed).integers(0, 25, 100))
    frame = pd.concat([frame, frame[:30]], ignore_index=True)
    for column, options in (("a", {}), ("site", {"group": "site"})):
        split = split_of(frame, cv=cv, **options)
        for one, other in sides(split):
            assert len(one)
            assert len(other)
            assert not set(frame[column][one]) & set(frame[column][other])


def test_the_cut_is_a_stratified_fifth_that_only_the_split_seed_moves():
    frame = table(500)
    split = split_of(frame)
    assert split.counts() == {"train": 300, "validation": 100, "test": 100}
    assert abs((frame.target[split.sealed] == "yes").sum() - (frame.target == "yes").sum() / 5) <= 1
    assert (split_of(frame, seed=7).parts == split.parts).all()
    assert (split_of(frame, split_seed=7).parts != split.parts).any()


def test_folds_under_5000_rows_and_a_holdout_from_there():
    assert len(split_of(table(4999)).folds) == 5
    assert len(split_of(table(5000)).folds) == 1
    assert len(split_of(table(), cv=0).folds) == 1


def test_in_time_order_nothing_is_fitted_on_the_future():
    frame = table(200).assign(day=pd.date_range("2024-01-01", periods=50).repeat(4))
    split = split_of(frame, time="day")
    assert split.sealed.sum() == 40
    for earlier, later in sides(split):
        assert frame.day[earlier].max() < frame.day[later].min()


def test_a_class_with_two_rows_stays_in_training():
    frame = table()
    frame.loc[:1, "target"] = "rare"
    for cv in (None, 0):
        for fit, held_out in sides(split_of(frame, cv=cv)):
            assert (frame.target[fit] == "rare").sum() == 2
            assert "rare" not in set(frame.target[held_out])


def test_three_groups_give_three_folds_and_refuse_five():
    frame = table(12).assign(group=np.repeat(["g1", "g2", "g3"], 4), target=["a", "b"] * 6)
    split = split_of(frame, group="group", cv=3, test_share=0)
    assert [len(held_out) for _, held_out in split.folds] == [4, 4, 4]
    with pytest.raises(InputError, match=r"5 folds .* 3 groups"):
        split_of(frame, group="group", cv=5)


def test_a_supplied_test_set_stays_whole_and_its_copies_leave_training():
    frame = table(150)
    split = split_of(frame[:100], test_data=frame[90:])
    assert split.counts()["test"] == 60
    assert split.counts()["left_out"] == 10
    assert len(split.development) == 90


def test_test_rows_need_a_ledger_entry():
    with pytest.raises(TypeError, match="ledger"):
        split_of(table()).test_rows(None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "targte"}, "Did you mean target"),
        ({"drop": "target"}, "cannot be dropped"),
        ({"drop": "a,b,colour"}, "No feature is left"),
        ({"time": "colour"}, "dates or numbers"),
        ({"split_column": "colour"}, "train, validation or test"),
        ({"cv": 1}, "nothing to train on"),
        ({"positive": "maybe"}, "no class 'maybe'"),
        ({"kind": "regression"}, "needs numbers"),
        ({"test_data": table(30, 1).drop(columns="b")}, "lacks the columns b"),
        ({"test_data": table(30, 1).replace({"yes": "1", "no": "0"})}, "share none"),
        ({"grup": "a"}, "Did you mean group"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        split_of(table(), **options)


def test_without_a_target_the_candidates_are_listed():
    with pytest.raises(InputError, match=r"--target\. Candidates: outcome, colour"):
        split_of(table().rename(columns={"target": "outcome"}))


def test_a_class_is_rare_by_all_its_rows_wherever_they_stand():
    frame = pd.DataFrame({"x": np.arange(12_000) / 7, "y": ["a", "b"] * 6000})
    frame.loc[[0, 1, 11_999], "y"] = "spread"
    frame.loc[[11_000, 11_001], "y"] = "late"
    dataset = split_of(frame, target="y").dataset
    assert [dataset.problem.classes[code] for code in rare_classes(dataset)] == ["late"]
