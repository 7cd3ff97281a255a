"""A task's own figures. Every expected value is Inspect's, from running the same task."""

import math
import re
import statistics
from collections import Counter
from pathlib import Path

import inspect_ai
import pandas as pd
import pytest
from inspect_ai import Epochs
from inspect_ai.log import HeadlineMetric, read_eval_log, write_eval_log
from inspect_ai.scorer import (
    Metric,
    SampleScore,
    Score,
    accuracy,
    grouped,
    includes,
    match,
    mean,
    metric,
    scorer,
    stderr,
    var,
)
from inspect_ai.solver import generate
from statsmodels.stats.proportion import proportion_confint

import evalharness
from evalharness import InputError
from evalharness.decide.evidence import evidence_of
from tests.llm.support import DOUBLING_FILE, block, doubler, doubling, number_in, scripted
from tests.viewer.support import Visitor


def marking(value, metrics, name="marking", **fields):
    @scorer(metrics=metrics, name=name)
    def make():
        async def score(state, target):
            more = {field: of(state) for field, of in fields.items()}
            return Score(value=value(state), **more)

        return score

    return make()


def number(state):
    return number_in(state.input_text)


def is_right(state):
    return state.output.completion == state.target.text


@metric
def refusal_rate() -> Metric:
    def rate(scores: list[SampleScore]) -> float:
        return 100 * sum(one.score.as_float() < 1 for one in scores) / len(scores)

    return rate


@metric
def middle() -> Metric:
    return lambda scores: statistics.median(one.as_float() for one in scores)


def thirds(name="m", seen=None):
    return scripted(name, doubler(lambda n: n % 3 == 0), seen)


def by_epoch(state):
    return "C" if state.epoch <= number(state) % 5 else "I"


def harm_and_use(state):
    return {"utility": "C", "security": "I" if is_right(state) else "C"}


BOTH = [{"utility": [accuracy(), stderr()], "security": [accuracy(), stderr()]}]
TASKS = {
    "reducers": lambda: doubling(
        10,
        scorer=marking(by_epoch, [accuracy(), var()]),
        epochs=Epochs(4, ["pass_at_4", "at_least_4", "mean"]),
    ),
    "worst epoch": lambda: doubling(
        10, scorer=marking(lambda s: by_epoch(s) == "C", [refusal_rate()]), epochs=Epochs(3, "max")
    ),
    "gold label": lambda: doubling(
        4, scorer=marking(lambda _: "I", [accuracy()], metadata=lambda s: {"label": s.target.text})
    ),
    "second scorer": lambda: doubling(
        6,
        scorer=[marking(lambda _: 1, [accuracy()]), match("exact"), includes()],
        headline_metric=HeadlineMetric(scorer="match"),
    ),
    "partial": lambda: doubling(
        9, scorer=marking(lambda s: "CPI"[number(s) % 3], [refusal_rate(), middle()])
    ),
    "groups": lambda: doubling(7, metrics=[grouped(accuracy(), "parity", all="groups")]),
    "ids": lambda: doubling(
        3, scorer=marking(lambda s: s.sample_id == number(s) + 1, [accuracy()]), epochs=2
    ),
    "parts": lambda: doubling(6, scorer=marking(harm_and_use, BOTH)),
    "one sample": lambda: doubling(1, scorer=marking(lambda s: s.epoch % 2, [mean()]), epochs=5),
}


def evaluated(task, model, **options):
    options = {"display": "none", "ctl_server": False, "log_dir": "theirs", **options}
    return inspect_ai.eval(task, model=model, **options)[0]


def whole(task, model, **options):
    return evalharness.run(task, model=model, all_items=True, **options)


def figure(run, name=None, model=0):
    return evidence_of(run).estimate(run.models[model].name, name or run.metric)


def policy(*rules, top='candidate = "mockllm/new"\nbaseline = "mockllm/old"'):
    Path("policy.toml").write_text("\n[[rules]]\n".join([top, *rules]))
    return "policy.toml"


@pytest.mark.parametrize("name", TASKS)
def test_every_figure_is_inspects(name):
    log = evaluated(TASKS[name](), thirds())
    for run in (evalharness.score(log.location), whole(TASKS[name](), thirds())):
        if top := inspect_ai.log.headline_metric(log):
            assert figure(run).value == pytest.approx(top.metric.value)
        for score in log.results.scores:
            for key in score.metrics.keys() - {"stderr"}:
                words = dict.fromkeys([score.scorer, score.name])
                found = figure(run, ".".join([*words, key, score.reducer or "mean"]))
                assert found.value == pytest.approx(score.metrics[key].value)
                assert name == "one sample" or found.low <= found.value <= found.high
        assert evalharness.verify(run).ok


def test_a_cached_task_asks_each_epoch(monkeypatch, tmp_path):
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "cache"))
    seen = []
    run = whole(doubling(4, solver=generate(cache=True), epochs=5), thirds(seen=seen))
    assert Counter(text for (text,) in seen) == {f"Double {n}": 5 for n in range(4)}
    assert figure(run).n == 4


def test_a_grade_given_in_spite_of_an_error_stands():
    def task():
        return doubling(3, scorer=marking(lambda _: "C", [accuracy()]), score_on_error=True)

    model = scripted("m", lambda _: 1 / 0)
    log = evaluated(task(), model, fail_on_error=False)
    assert log.results.scores[0].metrics["accuracy"].value == 1
    for run in (evalharness.score(log.location), whole(task(), model)):
        assert figure(run).value == 1 and run.models[0].details["test"].statuses == {"error": 3}


def test_pass_at_any_k_follows_from_the_stored_epochs():
    def task(reducers):
        return doubling(10, scorer=marking(by_epoch, [accuracy()]), epochs=Epochs(4, reducers))

    theirs = evaluated(task([f"pass_at_{k}" for k in (1, 2, 3, 4)]), thirds()).results.scores
    run = whole(task("mean"), thirds())
    for score in theirs:
        assert figure(run, score.reducer).value == pytest.approx(score.metrics["accuracy"].value)
    with pytest.raises(InputError, match="--epochs"):
        figure(run, "pass_at_5")


def test_a_lost_epoch_is_wrong_and_an_error_counts_against_its_own_group():
    asked = Counter()

    def reply(text):
        asked[n := number_in(text)] += 1
        return str(1 / 0 if n == 0 or (n, asked[n]) == (2, 1) else 2 * n)

    task = doubling(6, metrics=[grouped(accuracy(), "parity")], epochs=2)
    run = evalharness.score(evaluated(task, scripted("m", reply), fail_on_error=False).location)
    assert [figure(run, name).value for name in ("all", "even", "odd")] == [0.75, 0.5, 1]
    odd = figure(run, "odd")
    assert odd.n == 3 and odd.low <= proportion_confint(3, 3, method="wilson")[0] + 1e-9


def test_harm_has_no_direction_until_a_rule_gives_one_and_one_look_covers_both_parts():
    models = [scripted("old", doubler()), thirds("new")]
    run = whole(doubling(40, scorer=marking(harm_and_use, BOTH)), models)
    assert run.metrics["security"].higher_is_better is None
    found = evalharness.compare(run, metric="security")
    assert found.differences[0].outcome == "higher" and "better" not in found.headline
    page = evalharness.report(run, "report.md").read_text()
    assert "is better" not in page and "security" in page
    margin = 'metric = "security"\nnot_worse_by = 0.05'
    with pytest.raises(InputError, match="higher_is_better"):
        evalharness.gate(run, policy(margin))
    rules = policy('metric = "utility"\nat_least = 0.8', f"{margin}\nhigher_is_better = false")
    verdict = evalharness.gate(run, rules)
    assert [rule.outcome for rule in verdict.rules] == ["pass", "fail"] and run.test_looks == 1
    assert evalharness.verify(run.id).ok


@pytest.mark.parametrize(("bound", "worst"), [("at_most = 0.2", 0.25), ("at_least = 0.01", 0)])
def test_an_unscored_item_counts_against_a_rule_that_has_no_direction(bound, worst):
    task = doubling(8, scorer=marking(lambda s: math.nan if number(s) < 2 else 0, [accuracy()]))
    rules = policy(f'metric = "accuracy"\n{bound}', top='candidate = "mockllm/m"')
    assert evalharness.gate(whole(task, thirds()), rules).rules[0].worst_case.value == worst


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": "utility,secure"}, "Did you mean security"),
        ({"metric": "harm"}, "no metric of this task"),
        ({"policy": 'metric = "security"\nnot_worse_by = 0.05'}, "higher_is_better"),
    ],
)
def test_a_mistake_costs_neither_a_look_nor_a_pass(options, message):
    seen = []
    task = doubling(12, scorer=marking(harm_and_use, BOTH))
    models = [thirds("old", seen), thirds("new", seen)]
    options = {key: policy(one) if key == "policy" else one for key, one in options.items()}
    with pytest.raises(InputError, match=message):
        whole(task, models, **options)
    assert len(seen) == 3
    run = whole(task, models, score=["security", "utility"], higher_is_better=False)
    assert (len(seen), run.test_looks, run.metric) == (24, 1, "security")
    assert run.metrics["utility"].higher_is_better is None


def test_without_a_direction_no_model_or_prompt_is_chosen():
    task = doubling(scorer=marking(harm_and_use, BOTH))
    run = evalharness.run(task, model=[thirds("old"), thirds("new")], test=True)
    assert run.selected is None and run.openings[0].models == ["mockllm/old", "mockllm/new"]
    assert evalharness.verify(run).ok
    with pytest.raises(InputError, match="--lower-is-better"):
        evalharness.run(task, model=thirds(), prompts=["a", "b"])


def test_a_metric_whose_code_is_absent_is_named_and_nothing_takes_its_place():
    log = evaluated(TASKS["partial"](), thirds())
    log.eval.scorers[0].metrics[0].name = "elsewhere/refusal_rate"
    write_eval_log(log, "absent.eval")
    run = evalharness.score("absent.eval")
    assert run.metric == "refusal_rate" and figure(run).value is None
    assert "refusal_rate" in next(f.message for f in run.findings if f.kind == "missing_figures")
    assert figure(run, "middle").value == 0.5 and evalharness.verify(run).ok


def test_a_log_that_disagrees_with_its_samples_is_refused():
    log = read_eval_log(Path(__file__).with_name("doubling.eval"))
    log.results.scores[0].metrics["accuracy"].value = 0.9
    write_eval_log(log, "edited.eval")
    with pytest.raises(InputError, match=r"as 0\.9, but its samples give 0\.875"):
        evalharness.score("edited.eval")


def test_a_figure_that_is_no_mean_is_not_given_for_a_slice():
    run = whole(TASKS["groups"](), thirds(), by="parity")
    even = evidence_of(run).slices("parity")["even"]
    assert even.estimate("mockllm/m", "all").value is None
    assert even.estimate("mockllm/m", "even").value == 0.5
    assert block(run, "mockllm/m", "test")["score:all"].mean() == pytest.approx(figure(run).value)


def test_runs_are_paired_only_on_the_same_figure():
    def run(**options):
        return whole(doubling(6, **options), thirds())

    plain, best = run(), run(epochs=Epochs(2, "max"))
    assert not evalharness.compare(plain, best).paired
    assert evalharness.compare(best, run(epochs=Epochs(2, "max"))).differences[0].value == 0
    # Two graders both say right or wrong.
    assert evalharness.compare(plain, run(scorer=includes())).differences[0].value == 0


def test_a_lost_epoch_does_not_undo_a_pass():
    def grade(state):
        return math.nan if (number(state), state.epoch) == (0, 1) else "C"

    task = doubling(3, scorer=marking(grade, [accuracy()]), epochs=Epochs(3, "pass_at_3"))
    assert figure(whole(task, thirds(), kind="graded")).value == 1


def test_exports_keep_the_headline_and_each_items_scores():
    run = whole(TASKS["second scorer"](), thirds())
    assert evalharness.score(evalharness.export(run, "out", "inspect")).metric == "match"
    assert pd.read_csv(evalharness.export(run, "items.csv"))["score:marking"].mean() == 1


def test_a_task_is_run_with_more_epochs_and_is_not_spoken_of_as_a_table(cli, task_file):
    made = cli("run", task_file, "--model", "mockllm/a", "--epochs", 3, "--metric", "pass_at_2")
    assert made.exit_code == 0 and "pass_at_2" in made.output, made.output
    tested = cli("test", "latest")
    assert tested.exit_code == 0, tested.output
    told = made.output + tested.output
    told += evalharness.report("latest", "report.md").read_text().partition("No clause")[0]
    assert not re.findall(r".*\b(?:rows?|features?)\b.*", told)
    run = evalharness.load_run()
    assert set(block(run, "mockllm/a", "test")["epochs:match"]) == {"[0.0, 0.0, 0.0]"}
    assert cli("verify", "latest").exit_code == 0


def test_another_process_tests_on_the_figure_and_direction_that_were_validated(cli, task_file):
    own = "scorer=match('exact'), metrics=[inspect_ai.scorer.var()], epochs=2"
    task_file.write_text("import inspect_ai" + DOUBLING_FILE.replace('scorer=match("exact")', own))
    models = ["--model", "mockllm/a", "--model", "mockllm/b"]
    assert cli("run", task_file, *models, "--lower-is-better").exit_code == 0
    tested = cli("test", "latest", "--all")
    assert tested.exit_code == 0, tested.output
    run = evalharness.load_run()
    assert (run.metric, run.metrics["var"].higher_is_better) == ("var", False)
    assert "score" not in run.metrics and cli("verify", "latest").exit_code == 0


def test_the_viewer_ranks_nothing_that_has_no_direction(log_dir):
    run = whole(doubling(9, scorer=marking(harm_and_use, BOTH)), [thirds("old"), thirds("new")])
    visitor = Visitor(log_dir)
    first = visitor.page(f"/runs/{run.id}")
    assert "no direction is declared" in first.text and "is better" not in first.text
    for link in {one["href"] for one in first.select(f'a[href^="/runs/{run.id}/"]')}:
        assert "is better" not in visitor.get(link).text
    board = visitor.csv(f"/data/{run.data.fingerprint}", "leaderboard")
    assert len(board) == 2 and not any(board.get("Rank", []))


def test_a_direction_is_said_of_the_metric_that_is_named_beside_it():
    log = evaluated(TASKS["parts"](), thirds())
    run = evalharness.score(log.location, metric="security", higher_is_better=False)
    directions = [run.metrics[name].higher_is_better for name in ("security", "utility")]
    assert directions == [False, None]


def with_a_second_figure(value):
    """Every answer is right, and `value` is of each item's number."""

    @metric
    def percent() -> Metric:
        def share(scores: list[SampleScore]):
            return 100 * statistics.mean(one.score.value for one in scores)

        return share

    second = marking(lambda state: value(number_in(state.input_text)), [percent()])
    models = [scripted(name, doubler()) for name in ("old", "new")]
    task = doubling(40, scorer=[match("exact"), second])
    return evalharness.run(task, model=models, all_items=True)


def test_a_second_figure_has_its_own_range_gaps_and_no_flips():
    run = with_a_second_figure(lambda n: math.nan if n == 0 else 0)

    def gated(rule):
        rules = f"[[rules]]\nmetric = 'accuracy'\nat_least = 0.5\n[[rules]]\n{rule}"
        Path("policy.toml").write_text(f"candidate = 'mockllm/new'\n{rules}")
        return evalharness.gate(run, "policy.toml")

    assert gated("metric = 'percent'\nat_most = 30").verdict == "inconclusive"
    verdict = gated("metric = 'percent'\nat_most = 30\nrange = [0, 100]")
    whole, gappy = verdict.rules
    assert verdict.verdict == "pass" and evalharness.verify(run).ok
    assert whole.worst_case is None and gappy.worst_case.value == pytest.approx(100 / 40)
    assert gated("metric = 'percent'\nat_most = 30\nrange = [1, 100]").verdict == "inconclusive"
    with pytest.raises(InputError, match="Remove range"):
        gated("metric = 'accuracy'\nat_least = 0.6\nrange = [0, 100]")
    assert evalharness.compare(run).differences[0].flips.both_right == 40
    assert evalharness.compare(run, metric="percent").differences[0].flips is None


def test_grades_that_a_reducer_adds_up_are_no_rate():
    @inspect_ai.scorer.score_reducer(name="total")
    def total():
        return lambda scores: Score(value=sum(one.value == "C" for one in scores))

    task = doubling(6, epochs=Epochs(3, total()))
    run = evalharness.run(task, model=scripted("m", doubler(lambda n: n < 2)), all_items=True)
    assert run.models[0].metrics["test"]["accuracy"].value == pytest.approx(3 * 4 / 6)
