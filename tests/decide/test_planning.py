"""Advice on sample size counts what a user would collect."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import evalharness
from evalharness import InputError
from evalharness.cli.app import app
from evalharness.stats import wilson
from tests.decide.making import gate, graded

HEAD = 'candidate = "model"\nallow_unverified = true'


def chance_of_passing(items, rate, floor):
    hits = np.arange(items + 1)
    return stats.binom.pmf(hits, items, rate) @ [wilson(one, items)[0] > floor for one in hits]


def plan(run, rule, head, **options):
    path = run.path.parent / "plan.toml"
    path.write_text(f"{head}\n[[rules]]\n{rule}\n")
    return evalharness.sample_size(pilot=run.id, policy=path, **options)


def test_a_rule_on_the_positives_is_advised_in_rows():
    rows = pd.DataFrame({"target": [1] * 50 + [0] * 950, "prediction": [1] * 40 + [0] * 960})
    run, rule = evalharness.score(rows), 'metric = "sensitivity"\nat_least = 0.7'
    needed = plan(run, rule, HEAD).total
    assert chance_of_passing(needed // 20, 0.8, 0.7) == pytest.approx(0.8, abs=0.07)
    assert f"About {needed:,} items would tell; it has 1,000" in gate(run, rule, HEAD).reasons[0]
    assert plan(run, rule, HEAD, power=0.95).total > 1.4 * needed


def test_items_that_are_kept_in_reserve_are_paid_for():
    run, rule = evalharness.score(graded(model=[1, 1, 1, 1, 0] * 20)), 'metric = "accuracy"\n'
    needed = plan(run, rule + "at_least = 0.75", HEAD + "\nmax_items = 50000").total
    # Lan and DeMets: the first stage has the share of the error rate that is spent by then.
    alpha = 0.05 * 0.7 * np.log1p(needed / 25) / np.log1p(50000 / 25)
    least = 0.75 * needed + stats.norm.isf(alpha / 2) * np.sqrt(needed * 0.75 * 0.25)
    assert stats.binom.sf(least, needed, 0.8) == pytest.approx(0.8, abs=0.05)
    assert (
        "is only 200"
        in plan(run, rule + "at_least = 0.75", HEAD + "\nmax_items = 200").cautions[-1]
    )


def test_a_rule_on_a_slice_is_advised_in_rows_of_every_slice():
    rows = graded(model=[1, 1, 1, 1, 0] * 100).assign(site=["small"] * 50 + ["large"] * 450)
    run = evalharness.score(rows)
    found = plan(run, 'metric = "accuracy"\nat_least = 0.7\nby = "site"', HEAD)
    assert chance_of_passing(found.total // 10, 0.8, 0.7) == pytest.approx(0.8, abs=0.07)
    assert {one.needed for one in found.rules} == {500, found.total}


def test_models_that_never_differ_need_items_in_proportion_not_as_a_square():
    run = evalharness.score(graded(new=[1, 1, 0] * 40, old=[1, 1, 0] * 40))
    head = 'candidate = "new"\nbaseline = "old"'
    (need,) = plan(run, 'metric = "accuracy"\nnot_worse_by = 0.005', head).rules
    # With no discordant pair Tango's interval reaches z² / (n + z²).
    assert need.needed == need.if_equal and 1 <= need.needed / (1.96**2 / 0.005) <= 1.5


@pytest.mark.parametrize("size", [1, 5])
def test_a_count_of_grouped_items_asks_for_new_groups(size):
    items = np.arange(500)
    table = pd.DataFrame({"correct": items % 7 > 0, "ward": items // size})
    run, rule = evalharness.score(table, group="ward"), 'metric = "accuracy"\nat_least = 0.85'
    assert ("new groups" in gate(run, rule, HEAD).reasons[0]) == (size > 1)
    assert any("new groups" in one for one in plan(run, rule, HEAD).cautions) == (size > 1)
    assert evalharness.verify(run).ok


@pytest.mark.parametrize(("freedom", "is_rough"), [(3, True), (100, False)])
def test_a_count_that_huge_errors_make_rough_says_so(freedom, is_rough):
    target = np.linspace(0, 50, 500)
    errors = np.random.default_rng(0).standard_t(freedom, 500)
    run = evalharness.score(pd.DataFrame({"target": target, "prediction": target + errors}))
    rule = f'metric = "rmse"\nat_most = {1.03 * np.sqrt(np.mean(errors**2)):.3f}'
    assert ("several times out" in gate(run, rule, HEAD).reasons[0]) == is_rough
    assert any("several times out" in one for one in plan(run, rule, HEAD).cautions) == is_rough
    assert evalharness.verify(run).ok


def test_more_data_is_not_offered_as_a_way_to_pass_a_broken_rule():
    run = evalharness.score(graded(model=[1, 1, 0] * 40))
    found = plan(run, 'metric = "accuracy"\nat_least = 0.7', HEAD)
    assert found.total is None and "no amount of data" in found.headline


def test_unscored_items_count_against_the_plan():
    head, rule = 'candidate = "new"\nbaseline = "old"', 'metric = "accuracy"\nnot_worse_by = 0.02'
    run = evalharness.score(graded(new=[1, 0] * 100, old=[1, 0] * 90 + [1, None] * 10))
    assert plan(run, rule, head).total is None


def test_a_sealed_run_is_planned_from_validation_and_stays_sealed(sealed):
    result = CliRunner().invoke(app, ["sample-size", "--pilot", "latest"])
    assert result.exit_code == 0 and "On validation" in result.stdout
    assert len(evalharness.sample_size(pilot="latest").to_frame()) == 3
    assert not evalharness.load_run().test_looks


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "--pilot RUN --policy FILE"),
        ({"pilot": "latest", "difference": 2}, "metric's own units"),
        ({"pilot": "latest", "alpha": 0.01}, "--alpha is for a study"),
        ({"pilot": "latest", "power": 80}, "--power is a share"),
    ],
)
def test_a_request_that_mixes_the_two_uses_is_refused(sealed, options, words):
    with pytest.raises(InputError, match=words):
        evalharness.sample_size(**options)
