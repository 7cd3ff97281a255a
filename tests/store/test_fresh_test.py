import numpy as np
import pandas as pd
import pytest

import evalharness
from evalharness.runner.reopening import reread
from tests.tables import table


def look(data, **options):
    return evalharness.run(data, learners=["dummy"], test=True, jobs=1, **options)


def coarse(rows, seed):
    random = np.random.default_rng(seed)
    a, b = random.integers(0, 3, (2, rows))
    return pd.DataFrame({"a": a, "b": b, "target": random.choice(["n", "p"], rows, p=[0.7, 0.3])})


def test_in_a_coarse_table_it_has_the_cells_and_targets_of_the_new_rows():
    old, new = coarse(300, 0), coarse(60, 1)
    look(old)
    run = look(pd.concat([old, new], ignore_index=True), fresh_test=True)
    split = reread(run)[1]
    tested = split.dataset.frame[split.sealed].astype(dict(new.dtypes))
    assert run.test_looks == 1
    assert tested.value_counts().to_dict() == new.value_counts().to_dict()


@pytest.mark.parametrize(
    "change",
    [
        lambda f: f.assign(c=np.random.default_rng(0).normal(size=len(f))),
        lambda f: f.assign(target=f.target.mask(f.index < 5, "p")),
        lambda f: pd.concat([f, coarse(60, 1)]),
    ],
    ids=["feature added", "labels corrected", "extended"],
)
def test_a_coarse_table_keeps_its_count(change):
    look(coarse(300, 0))
    assert look(change(coarse(300, 0))).test_looks == 2


def test_in_time_order_no_training_row_is_later_than_a_test_row():
    old = table().assign(day=np.arange(120) + 0.5)
    late = table(10, 1).assign(day=np.arange(100, 110) + 0.25)
    look(old, time="day")
    run = look(pd.concat([old, late], ignore_index=True), time="day", fresh_test=True)
    split = reread(run)[1]
    days = split.dataset.frame.day
    assert set(days[split.sealed]) <= set(late.day)
    assert days.take(split.development).max() < days[split.sealed].min()


def test_new_rows_of_a_used_group_are_not_fresh():
    old = table().assign(ward=np.arange(120) // 4 * 3)
    new = table(40, 1).assign(ward=np.arange(100, 140) // 4 * 3)
    look(old, group="ward")
    run = look(pd.concat([old, new], ignore_index=True), group="ward", fresh_test=True)
    assert list(np.flatnonzero(reread(run)[1].sealed)) == list(range(140, 160))


def test_a_supplied_test_set_loses_its_used_rows():
    first = table(40, 1)
    look(table(), test_data=first)
    run = look(table(), test_data=pd.concat([first, table(30, 2)]), fresh_test=True)
    assert (run.splits["test"], run.splits["left_out"], run.test_looks) == (30, 40, 1)
