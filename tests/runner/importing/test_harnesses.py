"""Other harnesses' results, in files made up here to their layouts."""

import json
from pathlib import Path

import pandas as pd
import pytest

from evalharness import InputError, compare, gate, score, verify
from tests.runner.importing.test_tables import messages, value

TIME = "2026-03-01T10-00-00.5"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, *records):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(json.dumps(one) + "\n" for one in records))
    return Path(name)


def lm_eval(model, tasks, time=TIME, **summary):
    """`tasks` gives each task's metrics, and each metric's values."""
    results = summary.pop("results", {})
    for task, metrics in tasks.items():
        rows = pd.DataFrame(metrics).to_dict("records")
        shared = {"filtered_resps": ["x"], "filter": "none"}
        docs = ({"doc_id": n, "doc": {"q": f"{task} {n}", "level": n % 2}} for n in range(99))
        rows = [doc | shared | row for doc, row in zip(docs, rows, strict=False)]
        write(f"out/{model}/samples_{task}_{time}.jsonl", *rows)
        means = {f"{name},none": sum(own) / len(own) for name, own in metrics.items()}
        results[task] = means | results.get(task, {})
    sizes = {task: {"effective": len(next(iter(own.values())))} for task, own in tasks.items()}
    told = {"results": results, "configs": {}, "n-shot": {}, "n-samples": sizes}
    return write(f"out/{model}/results_{time}.json", told | {"model_name": model} | summary)


def filtered_twice():
    """lm-eval writes each item once for each filter. These find 2 and 8 of ten answers."""
    records = [
        {"doc_id": n, "doc": {"question": f"Double {n}."}, "target": str(2 * n)}
        | {"resps": [["Some reply"]], "filtered_resps": [str(2 * n) if n < right else "[invalid]"]}
        | {"filter": name, "metrics": ["exact_match"], "exact_match": float(n < right)}
        for name, right in (("strict-match", 2), ("flexible-extract", 8))
        for n in range(10)
    ]
    return write("samples_doubles.jsonl", *records)


@pytest.mark.parametrize(
    ("wanted", "right"),
    [("flexible-extract", 0.8), ("strict-match", 0.2), ("exact_match,flexible-extract", 0.8)],
)
def test_samples_under_each_filter(wanted, right):
    run = score(filtered_twice(), score=wanted)
    assert value(run) == value(run, run.metric) == right
    assert value(run, "exact_match.strict-match") == 0.2 and run.data.rows == 10


def test_accuracy_names_none_of_several_figures_until_one_is_chosen():
    run = score(filtered_twice())
    assert list(run.metrics) == ["exact_match.strict-match", "exact_match.flexible-extract"]


def test_a_folder_of_models_is_gated_and_verified_with_the_earliest_as_baseline():
    lm_eval("old", {"sums": {"acc": [0, 0, 1, 0] * 10}})
    summary = lm_eval("new", {"sums": {"acc": [1, 1, 1, 0] * 10}}, "2026-04-01T10-00-00")
    run = score("out")
    assert (run.baseline, run.settings.by) == ("old", ["level"])
    assert compare(run).differences[0].value == 0.5
    models = 'candidate = "new"\nbaseline = "old"\nallow_unverified = true'
    Path("p.toml").write_text(f'{models}\n[[rules]]\nmetric = "acc"\nnot_worse_by = 0.02')
    assert gate(run, policy="p.toml").verdict == "pass" and verify(run).ok
    assert value(score(summary), "acc") == 0.75


def test_a_second_run_of_one_model_is_its_rival():
    lm_eval("m", {"sums": {"acc": [0, 1]}})
    lm_eval("m", {"sums": {"acc": [1, 1]}}, "2026-04-01T10-00-00")
    assert [one.name for one in score("out").models] == [f"m ({TIME})", "m (2026-04-01T10-00-00)"]


def test_each_task_keeps_its_own_figure():
    lm_eval("m", {"a": {"acc": [1, 0]}, "b": {"acc": [1, 1, 1]}, "c": {"exact_match": [0, 0, 1]}})
    run = score("out")
    found = {name: value(run, name) for name in run.metrics}
    assert found == pytest.approx({"acc": 0.8, "a.acc": 0.5, "b.acc": 1, "c.exact_match": 1 / 3})
    assert "acc leaves out c" in messages(run, "assumption")
    lm_eval("n", {"a": {"acc": [1, 0]}})
    with pytest.raises(InputError, match="not given the same items of b"):
        score("out")


def test_what_is_no_mean_is_named_and_never_replaced():
    median = {"t": {"metric_list": [{"metric": "size", "aggregation": "median"}]}}
    metrics = {"perplexity": [-1.0, -2.0], "size": [1, 1], "acc": [1, 0]}
    lm_eval("m", {"t": metrics}, configs=median, results={"t": {"perplexity,none": 4.48}})
    run = score("out")
    assert run.metric == "acc" and "perplexity" not in run.metrics
    assert "perplexity" in messages(run, "missing_figures") and "size" not in run.metrics
    with pytest.raises(InputError, match="no perplexity to give"):
        score("out", score="perplexity")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace('"acc": 0', '"acc": 1'), "give m 1 for acc.*says 0.5"),
        (lambda text: text.splitlines()[0], "has 1 results.*counts 2"),
        (lambda text: text[:-9], "cut short or damaged"),
        (lambda text: text + "[1]", "not laid out"),
    ],
)
def test_items_that_do_not_match_their_summary_are_refused(change, message):
    lm_eval("m", {"t": {"acc": [1, 0]}})
    (file,) = Path("out/m").glob("samples_*")
    file.write_text(change(file.read_text()))
    with pytest.raises(InputError, match=message):
        score("out")


def test_options_for_tables_are_refused():
    lm_eval("m", {"t": {"acc": [1, 0]}})
    with pytest.raises(InputError, match="--targets"):
        score("out", targets=pd.DataFrame({"id": [0, 1], "target": [1, 1]}))


def promptfoo(outcomes):
    """For each provider, its `failureReason` on two tests that are each repeated."""
    rows = [
        {"provider": {"id": name}, "prompt": {"label": "p"}, "promptIdx": place, "testIdx": n}
        | {"success": not why, "score": float(not why), "failureReason": why, "namedScores": {}}
        | {"testCase": {"vars": {"x": n // 2}, "assert": [{"type": "is-json"}]}}
        for place, (name, reasons) in enumerate(outcomes.items())
        for n, why in enumerate(reasons)
    ]
    heads = [{"metrics": {"testPassCount": own.count(0)}} for own in outcomes.values()]
    counts = [sum(row["failureReason"] == why for row in rows) for why in range(3)]
    stats = dict(zip(["successes", "failures", "errors"], counts, strict=True))
    return {"results": {"version": 3, "prompts": heads, "results": rows[::-1], "stats": stats}}


def test_promptfoo_counts_an_error_as_a_failure_and_a_repeat_as_one_group():
    output = promptfoo({"a": [0, 0, 1, 2], "b": [0, 0, 0, 1]})
    for file in write("o.json", output), write("o.jsonl", *output["results"]["results"]):
        run = score(file)
        assert [value(run, "pass_rate", model) for model in (0, 1)] == [0.5, 0.75]
        assert run.models[0].details["test"].statuses["error"] == 1
        assert "Repeated: 2 items" in messages(run, "repeated_ids")
    output["results"]["results"].pop()
    with pytest.raises(InputError, match="its summary says 5 in 8"):
        score(write("o.json", output))


def stat(name, mean, **context):
    sums = {"count": 1, "sum": mean, "sum_squared": mean**2, "mean": mean}
    return {"name": {"name": name, "split": "test"} | context} | sums


def helm(model, rights, stated):
    typo = {"perturbation": {"name": "typos"}}
    entries = [
        {"instance_id": f"id{n}", "stats": [stat("num_bytes", 9), stat("exact_match", right)]}
        for n, right in enumerate(rights)
    ]
    entries += [
        {"instance_id": "id0", "stats": [stat("exact_match", 0, **typo)]} | typo,
        {"instance_id": "id9", "stats": [stat("exact_match", 0, split="valid")]},
    ]
    folder = f"runs/v1/quiz-{model}"
    write(f"{folder}/per_instance_stats.json", entries)
    write(f"{folder}/run_spec.json", {"name": f"quiz:{model}", "adapter_spec": {"model": model}})
    summary = [stat("exact_match", stated), stat("exact_match", 0, **typo), stat("ece_10_bin", 0.1)]
    write(f"{folder}/stats.json", summary)


def test_helm_leaves_out_perturbed_instances_and_other_splits():
    helm("a", [1, 0, 0, 0], 0.25)
    helm("b", [1, 1, 1, 0], 0.75)
    run = score("runs")
    assert [value(run, "exact_match", model) for model in (0, 1)] == [0.25, 0.75]
    assert "ece_10_bin" in messages(run, "missing_figures") and "num_bytes" not in run.metrics
    helm("b", [1, 1, 1, 0], 0.7)
    with pytest.raises(InputError, match=r"HELM's summary says 0\.7"):
        score("runs")


def alpaca(model, preferences, judge="judge"):
    shared = {"output_1": "a", "output_2": "b", "generator_2": model, "annotator": judge}
    rows = [shared | {"instruction": f"Do {n}", "preference": one} for n, one in preferences]
    return write(f"results/{model}/{judge}/annotations.json", rows)


def test_alpaca_evals_published_win_rates(shared):
    published = {"gpt-3.5-turbo-1106": 0.09178, "claude-2.1": 0.15734}
    rows = pd.read_csv(shared / "results/alpaca_eval/preferences.csv.gz").groupby("model")
    for model in published:
        alpaca(model, (rows.get_group(model).set_index("id")["score"] + 1).items())
    run = score("results", models=list(published))
    found = [value(run, "win_rate", model) for model in (0, 1)]
    assert found == pytest.approx(list(published.values()), abs=5e-6)
    assert "length_controlled_winrate" in messages(run, "missing_figures")


def test_alpaca_evals_draws_gaps_leaderboard_and_judges():
    file = alpaca("m", enumerate([2, 0, 1.5, None, 1.2]))
    file.with_name("leaderboard.csv").write_text(",win_rate,n_total\nother,3.5,4\nm,55.0,4\n")
    run = score(file)
    assert value(run, "win_rate") == pytest.approx(0.55)
    assert run.models[0].details["test"].statuses["unscored"] == 1
    file.with_name("leaderboard.csv").write_text(",win_rate,n_total\nother,3.5,4\nm,56.0,4\n")
    with pytest.raises(InputError, match=r"says 0\.56"):
        score(file)
    with pytest.raises(InputError, match="cannot be compared"):
        score(alpaca("a", enumerate([1, 2])), alpaca("b", enumerate([1, 2]), "another"))
