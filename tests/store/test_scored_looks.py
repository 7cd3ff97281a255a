"""`score` counts a look for new predictions on known items, and for nothing else."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evalharness
from evalharness import InputError
from evalharness.store.predictions import read_predictions
from tests.decide.making import gate
from tests.tables import table

ITEMS = 200


def answers(model, items=0, targets=None):
    """A model that is right four times in five, with errors of its own."""
    if targets is None:
        targets = np.random.default_rng([items, 0]).permutation(np.arange(ITEMS) % 2)
    is_wrong = np.random.default_rng([items, 1, model]).random(ITEMS) < 0.2
    ids = np.arange(1, ITEMS + 1)
    return pd.DataFrame({"id": ids, "target": targets, "prediction": targets ^ is_wrong})


def marks(model, items=0):
    hardness = np.random.default_rng([items, 0]).normal(size=ITEMS)
    noise = np.random.default_rng([items, 1, model]).normal(size=ITEMS)
    return pd.DataFrame({"id": np.arange(1, ITEMS + 1), "score": hardness + noise / 2})


def looks(*frames, **options):
    options |= {"higher_is_better": True} if "score" in frames[0] else {}
    return evalharness.score(*frames, **options).test_looks


def shuffled(frame, seed=0):
    return frame.sample(frac=1, random_state=seed).reset_index(drop=True)


def test_a_later_candidate_spends_the_budget_and_undoes_the_pass(tmp_path):
    policy = tmp_path / "policy.toml"
    rule = '[[rules]]\nmetric = "accuracy"\nat_least = 0.6\n'
    policy.write_text(f'candidate = "new"\nallow_unverified = true\n{rule}')
    first = evalharness.score({"old": answers(0), "new": answers(1)})
    assert evalharness.gate(first, policy).verdict == "pass"
    second = evalharness.score({"old": answers(0), "new": answers(2)})
    for run in (first, second):
        assert [one.code for one in evalharness.gate(run, policy).objections] == ["looks_spent"]
        assert evalharness.verify(run).ok


def test_the_same_predictions_again_are_no_look():
    assert looks(answers(0), answers(1)) == 1
    assert looks(answers(1), metric="accuracy") == 1
    assert looks(shuffled(answers(1)), answers(0), name="renamed") == 1
    assert looks(answers(0)[50:120]) == 1


TIDYINGS = {
    "deleted": lambda frame, wrong: frame[~wrong],
    "blanked": lambda frame, wrong: frame.assign(target=frame.target.mask(wrong)),
    "relabelled": lambda frame, wrong: frame.assign(target=frame.target ^ wrong.astype(int)),
    "weighted": lambda frame, wrong: frame.assign(sample_weight=np.where(wrong, 0.01, 1)),
}


@pytest.mark.parametrize("tidy", TIDYINGS.values(), ids=TIDYINGS)
def test_a_failure_is_not_tidied_into_a_pass(tidy):
    rule, head = (
        'metric = "accuracy"\nat_least = 0.87',
        'candidate = "new"\nallow_unverified = true',
    )
    frame = answers(0).assign(id=lambda frame: "case " + frame.id.astype(str) + "a")
    first = evalharness.score({"new": frame})
    assert gate(first, rule, head).verdict != "pass"
    tidied = {"new": tidy(frame, (frame.target != frame.prediction) & (frame.index >= 20))}
    for _ in range(2):
        second = evalharness.score(tidied)
        verdict = gate(second, rule, head)
        assert verdict.verdict == "invalid" and first.id in verdict.reasons[0]
    vouched = gate(second, rule, head + '\nallow = ["rescored"]')
    assert vouched.verdict == "pass" and "rescored" in " ".join(vouched.notes)
    assert evalharness.verify(second).ok


@pytest.mark.parametrize("decimals", [2, 6])
def test_probabilities_give_away_a_file_that_was_shuffled_cut_and_renamed(decimals):
    def chances(seed, rows):
        rng = np.random.default_rng(seed)
        chance = rng.random(rows).round(decimals)
        return pd.DataFrame({"target": (rng.random(rows) < chance) * 1, "p_1": chance})

    def is_known(frame):
        return "rescored" in [one.kind for one in evalharness.score(frame).findings]

    first = chances(0, 300)
    assert not is_known(first)
    assert is_known(shuffled(first[(first.p_1 > 0.5) == first.target]))
    assert [looks(chances(seed, rows)) for seed, rows in ((1, 40), (2, 3000))] == [1, 1]
    assert looks(shuffled(pd.concat([first, chances(3, 20)]))) == 2


def test_the_same_items_and_more_of_them_are_no_tidying():
    frame = answers(0).assign(sample_weight=np.arange(ITEMS) + 0.5)
    for again in (frame[:100], shuffled(frame[:100]), frame):
        assert "rescored" not in [one.kind for one in evalharness.score(again).findings]


def test_the_count_follows_subsets_and_supersets():
    assert looks(answers(0)[:100]) == 1
    assert looks(answers(1)[100:]) == 1
    assert looks(answers(2)[:60]) == 2
    assert looks(answers(3)[100:]) == 2
    assert looks(shuffled(answers(4))) == 3


def test_items_that_are_added_to_a_known_result_cost_a_look():
    rule, head = 'metric = "accuracy"\nat_least = 0.7', 'candidate = "new"\nallow_unverified = true'
    first = evalharness.score({"new": answers(0)[:60]})
    assert gate(first, rule, head).verdict == "inconclusive"
    second = evalharness.score({"new": answers(0)})
    assert [one.code for one in gate(second, rule, head).objections] == ["looks_spent"]
    assert [looks(answers(0)), looks(answers(0)[:60])] == [2, 2]
    assert gate(second, rule, head + "\nmax_test_looks = 2").verdict == "pass"


def test_parts_that_were_seen_apart_cost_a_look_when_joined():
    assert [looks(answers(0)[:100]), looks(answers(0)[100:]), looks(answers(0))] == [1, 1, 2]


def test_a_mistake_costs_nothing():
    for mistake in ({"metric": "acuracy"}, {"baseline": "nobody"}):
        with pytest.raises(InputError):
            looks(answers(0), **mistake)
    assert looks(answers(1)) == 1


def test_without_ids_items_are_known_by_their_order_or_a_known_model():
    old, new, newer = (answers(model).drop(columns="id") for model in range(3))
    assert [looks(old), looks(new), looks(shuffled(old))] == [1, 2, 2]
    assert looks(shuffled(old, 1), shuffled(newer, 1)) == 3
    assert looks(answers(3)) == 4
    assert looks(answers(0, items=1).drop(columns="id")) == 1


def test_without_ids_a_quantity_names_its_item():
    target = np.random.default_rng(0).normal(size=ITEMS)
    one, other = (pd.DataFrame({"target": target, "prediction": target + n}) for n in (0.1, 0.2))
    assert [looks(one), looks(shuffled(other)[:150].astype(np.float32))] == [1, 2]


@pytest.mark.parametrize("make", [answers, marks])
def test_unrelated_files_with_ids_from_1_are_not_the_same_items(make):
    assert [looks(make(0, items), make(1, items)) for items in range(8)] == [1] * 8
    assert looks(make(2, 0)) == 2


@pytest.mark.parametrize("targets", [np.arange(ITEMS) % 2, np.arange(ITEMS) // 100])
def test_targets_in_a_pattern_are_the_same_items_unless_named_apart(targets):
    assert [looks(answers(0, n, targets), name=f"exam {n}") for n in range(4)] == [1] * 4
    assert looks(answers(0, 4, targets)[:150]) == 1
    assert looks(answers(1, 0, targets), name="exam 0") == 2
    assert looks(answers(2, 0, targets)) > 2


def test_scores_alone_are_known_by_which_items_are_hard():
    assert [looks(marks(model)) for model in range(3)] == [1, 2, 3]


def test_a_name_or_a_path_settles_what_nothing_else_can(tmp_path):
    assert [looks(marks(0, items), name="exam") for items in range(2)] == [1, 2]
    for items in (2, 3):
        marks(0, items).to_csv(tmp_path / "new.csv", index=False)
        assert (
            evalharness.score(tmp_path / "new.csv", higher_is_better=True).test_looks == items - 1
        )


@pytest.mark.parametrize("options", [{}, {"id": "id"}])
def test_run_and_score_keep_one_count(tmp_path, options):
    data = table(400).assign(id=np.arange(400))
    run = evalharness.run(data, learners=["logistic"], test=True, jobs=1, **options)
    exported = evalharness.export(run, tmp_path / "tested.csv", split="test")
    assert evalharness.score(exported).test_looks == 1
    tested = data.loc[read_predictions(run).block("logistic", "test").row]
    assert looks(tested[["id", "target"]].assign(prediction="yes")) == 2
    assert evalharness.run(data, learners=["tree"], test=True, jobs=1, **options).test_looks == 3


def test_scoring_sealed_rows_is_a_look_at_them():
    data = table(400).assign(id=np.arange(400))
    looks(data[["id", "target"]].assign(prediction="yes"))
    assert evalharness.run(data, learners=["dummy"], test=True, jobs=1, id="id").test_looks == 2


def test_the_look_of_a_format_1_run_counts(log_dir):
    shutil.copytree(Path(__file__).parents[1] / "stored/v1", log_dir)
    old = evalharness.load_run("20270102-131046-179-imported")
    again = read_predictions(old).block(old.models[0].name, "test")[["id", "target", "prediction"]]
    assert looks(again.assign(prediction=again.target)) == 2
    assert evalharness.verify(old).ok
