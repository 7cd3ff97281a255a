import shutil
from pathlib import Path

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

import evalharness
from evalharness.core import InputError
from evalharness.core.observer import Observer
from evalharness.store import save_run
from evalharness.store.predictions import read_predictions
from evalharness.store.stages import read_plan, read_stage
from tests.decide.making import CHEAP, people
from tests.stats.reference import wilson_or_exact
from tests.viewer.support import Visitor

HEAD = 'candidate = "logistic"\nbaseline = "dummy"\n'
BETTER = '[[rules]]\nmetric = "accuracy"\nbetter_by = 0.02\n'


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def staged(rules=BETTER, table=None, keys="stop_early = true\n", **options):
    Path("policy.toml").write_text(HEAD + keys + rules)
    (people(4000) if table is None else table).to_csv("people.csv", index=False)
    options = CHEAP | {"learners": ["logistic"], "test_share": 0.5, "test": True} | options
    return evalharness.run("people.csv", policy="policy.toml", **options)


def failures(run, **options):
    return " ".join(one.sentence for one in evalharness.verify(run, **options).checks if one.failed)


def test_a_clear_case_stops_early_in_one_look_and_leaves_the_rest_unopened(capsys):
    run = staged()
    verdict, asked = evalharness.gate(run), run.staging.stages[-1].asked
    assert (verdict.verdict, verdict.test_looks, verdict.rules[0].estimate.n) == ("pass", 1, asked)
    assert asked == len(read_predictions(run).block("logistic", "test")) < 500
    assert f"{asked} of 2,000 items. accuracy better by 0.02" in capsys.readouterr().err
    assert f"saved {2000 - asked:,}" in run.account.seal
    assert not failures(run, replay=True, jobs=1)
    later = staged(fresh_test=True, test_share=0.4)
    first, second = (set(read_stage(one, 1).frame["item"]) for one in (run, later))
    assert not first & second
    assert evalharness.gate(later).test_looks == 1


def test_a_failed_rule_stops_the_others():
    run = staged('[[rules]]\nmetric = "accuracy"\nat_least = 0.99\n' + BETTER.replace("02", "2"))
    assert [rule.outcome for rule in evalharness.gate(run).rules] == ["fail", "inconclusive"]
    assert len(run.openings) == 1


def test_no_seed_or_row_order_changes_what_is_asked():
    one = staged()
    other = staged(table=people(4000)[::-1], seed=7, log_dir="elsewhere")
    assert read_plan(one).equals(read_plan(other))


def test_figures_allow_for_the_stopping_and_say_so(cli):
    run = staged()
    found, stage = run.model("logistic").metrics["test"]["accuracy"], run.staging.stages[-1]
    ends = wilson_or_exact(round(found.value * found.n), found.n, stage.alpha)
    assert stage.alpha < 0.01
    assert (found.low, found.high) == pytest.approx(ends)
    lead, judged = evalharness.compare(run, metric="accuracy"), evalharness.gate(run).rules[0]
    assert lead.differences[0].low == pytest.approx(judged.estimate.low)
    assert "stopped early" in " ".join(cli("list").stdout.split())
    for command in ("show", "gate", "compare"):
        assert "topped early" in cli(command, run.id).stdout
    for format in ("html", "md", "model-card", "cyclonedx", "eee"):
        written = evalharness.report(run, f"report-{format}", format=format)
        files = [written] if written.is_file() else written.rglob("*.*")
        assert all("topped early" in file.read_text() for file in files)


def test_a_stopped_figure_is_not_ranked_or_paired_with_a_full_one():
    from evalharness.viewer.library import Library

    run, full = staged(), staged(keys="")
    assert not evalharness.compare(run, full).paired
    boards = [
        {one.board: one.stopped_early for one in entry.scores if one.split == "test"}
        for entry in Library(run.path.parent).entries()
    ]
    assert [list(board.values()) for board in boards] == [[False], [True]]
    assert boards[0].keys() != boards[1].keys()


def test_only_the_open_slice_is_asked_and_the_figures_stay_a_fair_sample():
    table = people(6000)
    noisy = (table.sex == "m") & (table.index % 5 == 0)
    table.loc[noisy, "target"] = table.target[noisy].map({"yes": "no", "no": "yes"})
    run = staged('[[rules]]\nmetric = "accuracy"\nat_least = 0.64\nby = "sex"\n', table)
    women, men = evalharness.gate(run).rules
    assert women.outcome == "pass"
    assert women.estimate.n < men.estimate.n
    assert run.staging.stages[-1].asked == women.estimate.n + men.estimate.n
    fair = read_predictions(run).block("logistic", "test")
    assert set(fair["item"]) == set(read_plan(run)["item"][: len(fair)])
    assert not failures(run)


@pytest.mark.parametrize("rule", ["roc_auc", "macro_f1", "log_loss"])
def test_other_metrics_groups_and_ranges_of_numbers(rule):
    table = people(3000).assign(site=lambda frame: frame.index // 3)
    rules = f'[[rules]]\nmetric = "{rule}"\nbetter_by = 0.01\nby = "z"\n'
    run = staged(rules, table, group="site")
    verdict = evalharness.gate(run)
    assert (verdict.verdict, len(verdict.rules)) == ("pass", 4)
    assert not any(stage.asked % 3 for stage in run.staging.whole)


class Interrupter(Observer):
    def announce(self, message):
        if message.startswith("Stage 2"):
            raise KeyboardInterrupt


def test_an_interrupted_test_resumes_to_the_same_verdict_as_one_look():
    rules = BETTER.replace("02", "15")
    whole, run = staged(rules, log_dir="elsewhere"), staged(rules, test=False)
    with pytest.raises(KeyboardInterrupt):
        evalharness.test(run.id, observer=Interrupter(), jobs=1)
    assert evalharness.gate(run.id).verdict == "invalid"
    verdict = evalharness.gate(evalharness.test(run.id, jobs=1))
    assert (verdict.rules, verdict.test_looks) == (evalharness.gate(whole).rules, 1)


def test_what_an_interrupted_test_showed_is_a_look():
    with pytest.raises(KeyboardInterrupt):
        staged(BETTER.replace("02", "15"), observer=Interrupter())
    with pytest.raises(InputError, match="No row is left"):
        staged(fresh_test=True)
    assert evalharness.gate(staged()).verdict == "invalid"


def test_verify_catches_a_run_that_was_cut_short():
    from evalharness.runner.experiment import Attempt
    from evalharness.runner.recording import record_entries
    from evalharness.scoring import find_scorer

    run = staged(BETTER.replace("02", "15"))
    assert len(run.openings) > 2
    del run.openings[2:], run.staging.stages[2:]
    scorers = [find_scorer(name, run.problem) for name in run.metrics]
    save_run(run, record_entries(run, [Attempt(run.models[0], read_stage(run, 2))], scorers))
    assert failures(run.id).count(":") == 2
    assert "cut short" in failures(run.id)
    assert evalharness.gate(run.id).verdict == "invalid"


def test_verify_catches_stages_that_were_removed_or_loosened():
    run = staged()
    run.staging.stages[0].alpha = 0.05
    save_run(run)
    assert "planned size and level" in failures(run.id)
    run.staging = None
    save_run(run)
    assert "records none" in failures(run.id)


def test_no_model_joins_later():
    run = staged(learners=["logistic", "naive-bayes"])
    with pytest.raises(InputError, match="tested in stages"):
        evalharness.test(run, models=["naive-bayes"], jobs=1)


def test_a_rare_huge_error_is_not_passed_before_it_is_met():
    from benchmarks import stopping
    from benchmarks.coverage import retrains

    world = retrains.ruined(retrains.refitted_regression(0.98), 0.01, "blank")
    assert stopping.passes_in(world, "rmse", 400)[0] <= 0.05


def test_a_metric_with_no_worst_value_passes_early_only_on_many_items():
    rule = '[[rules]]\nmetric = "log_loss"\nat_most = 2\n'
    (found,) = evalharness.gate(staged(rule)).rules
    assert (found.outcome, found.estimate.n) == ("pass", 1000)
    run = staged(rule + BETTER.replace("02", "9"), log_dir="elsewhere")
    assert "cannot pass early before 1,000" in evalharness.gate(run).rules[0].reason


def test_intersections_and_gaps():
    table = people(6000).assign(shift=lambda frame: frame.index % 5 // 4)
    rule = '[[rules]]\nmetric = "accuracy"\nby = ["sex", "shift"]\nat_least = 0.55\n'
    run = staged(rule, table)
    results = evalharness.gate(run).rules
    assert [one.outcome for one in results] == ["pass"] * 4
    assert run.staging.stages[-1].asked == sum(one.estimate.n for one in results)
    run = staged(rule.replace("at_least = 0.55", "gap_at_most = 0.3"), table, log_dir="elsewhere")
    assert (evalharness.gate(run).verdict, run.stopped_early) == ("pass", True)
    assert run.staging.whole == run.staging.stages


def with_a_rare_class():
    """Two classes that are plain to see, and one in 500 rows that looks like the first."""
    table = people(10000)
    table["target"] = np.where(table.index % 500, np.where(table.x > 0, "a", "b"), "rare")
    return table.assign(x=np.where(table.target == "b", -5, 5) + table.z / 10)


def test_a_mean_over_classes_is_not_settled_before_the_stages_meet_every_class():
    rule = '[[rules]]\nmetric = "macro_f1"\nat_least = 0.8\n'
    run = staged(rule, with_a_rare_class(), allow=["x"])
    (result,) = evalharness.gate(run).rules
    assert result.outcome != "pass" and not failures(run)
    assert result.estimate.value == pytest.approx((1 + 1 + 0) / 3, abs=0.005)


def test_a_fresh_test_names_the_earlier_ones_that_did_not_pass():
    failed = staged(BETTER.replace("02", "6"))
    passed = staged(fresh_test=True, test_share=0.2)
    assert f"before, in {failed.id} (fail)." in " ".join(evalharness.gate(passed).notes)
    told = "clears every rule. logistic has had 1 earlier test on this data with no known pass."
    assert told in evalharness.report(passed, "report.md").read_text()
    shutil.rmtree(failed.path)
    assert not failures(passed)
    notes = " ".join(evalharness.gate(staged(fresh_test=True, test_share=0.2)).notes)
    assert f"{failed.id} (no verdict at hand)" in notes and passed.id not in notes


def test_a_pilots_own_stages_do_not_widen_the_plan_for_another_test():
    rule = '[[rules]]\nmetric = "accuracy"\nat_least = 0.75\n'
    run = staged(rule, people(600), "stop_early = true\nmax_items = 20000\n")
    Path("plain.toml").write_text(HEAD + rule)
    (need,) = evalharness.sample_size(pilot=run.id, policy="plain.toml").rules
    found = need.estimate
    usual = proportion_confint(round(found.value * 300), 300, method="wilson")
    assert (found.low, found.high) == pytest.approx(usual, abs=0.003)
    advice = evalharness.gate(run).notes[-1]
    assert "--extend" in advice and advice in evalharness.sample_size(pilot=run.id).cautions[-1]


def test_the_viewer_allows_for_the_stages_as_the_terminal_does():
    run = staged(by=["target"])
    visitor, query = Visitor(run.path.parent), {"metric": "accuracy", "split": "test"}
    shown = visitor.csv("/compare", "differences", run=run.id, **query).iloc[0]
    (told,) = evalharness.compare(run, metric="accuracy").differences
    ends = [float(shown[f"Difference {end}"]) for end in ("low", "high")]
    assert ends == pytest.approx([told.low, told.high])
    rows = read_predictions(run).block("logistic", "test").query("target == 'yes'")
    right, alpha = (rows["prediction"] == "yes").sum(), run.staging.stages[-1].alpha
    slices = visitor.csv(f"/runs/{run.id}/model", "slices", by="target", **query)
    low = slices.set_index("target").loc["yes", "accuracy low"]
    assert low == pytest.approx(proportion_confint(right, len(rows), alpha, "wilson")[0], abs=0.01)
