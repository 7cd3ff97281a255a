"""Subjects and copies that no column names stop a verdict, and ordinary tables do not."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from tests.audits.test_falls import barring, visits

WORDS = [f"word{number}" for number in range(3000)]


def is_clumped(frame, **options):
    return [fix.partition(",")[0] for fix in barring(frame, **options)] == ["--group COLUMN"]


@pytest.mark.parametrize("per_patient, patients", [(2, 300), (8, 80), (80, 30)])
def test_subjects_are_found_without_their_column(per_patient, patients):
    frame = visits(per_patient, patients)
    assert barring(frame, group="patient_id") == []
    assert is_clumped(unnamed := frame.drop(columns="patient_id"))
    assert barring(unnamed, allow=["clumps"]) == []


def test_copies_are_found_in_a_table_of_one_column():
    random = np.random.default_rng(0)
    cases = pd.DataFrame({"x": random.normal(size=300), "target": random.integers(2, size=300)})
    assert is_clumped(pd.concat([cases, cases.assign(x=cases.x.round(5))]))


def test_reworded_texts_are_found():
    random = np.random.default_rng(0)
    words = np.repeat(random.choice(WORDS, (200, 20)), 3, axis=0)
    words[np.arange(600), random.integers(20, size=600)] = random.choice(WORDS, 600)
    target = np.repeat(random.integers(2, size=200), 3)
    assert is_clumped(pd.DataFrame({"text": map(" ".join, words), "target": target}))


def test_a_supplied_test_set_of_new_subjects_is_not_doubted():
    frame = visits()
    is_new = frame.pop("patient_id") < 120
    assert barring(frame[~is_new], test_data=frame[is_new]) == []
    assert is_clumped(frame[100:], test_data=frame[:100])


@pytest.mark.parametrize("rows", [80, 300, 1500])
def test_tight_classes_and_fine_patterns_are_no_clumps(rows):
    x = np.random.default_rng(rows).random((rows, 2))
    blobs, kinds = datasets.make_blobs(rows, centers=8, cluster_std=0.2, random_state=0)
    for X, y in [
        datasets.make_moons(rows, noise=0.05, random_state=0),
        (blobs, np.strings.add("kind", kinds.astype(str))),
        (x, (4 * x).astype(int).sum(axis=1) % 2),
        (x[:, :1], np.sin(20 * x[:, 0])),
    ]:
        assert barring(pd.DataFrame(X).add_prefix("x").assign(target=y)) == []


def test_a_text_that_differs_at_each_visit_hides_no_subject():
    frame = visits().drop(columns="patient_id")
    notes = map(" ".join, np.random.default_rng(0).choice(WORDS, (len(frame), 8)))
    assert is_clumped(frame.assign(note=list(notes)))
