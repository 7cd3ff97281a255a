"""Files that the real lm-evaluation-harness writes, for local tasks and scripted models."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from evalharness import score
from tests.runner.importing.test_tables import messages, value

EVALUATE = """
from lm_eval import simple_evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.models.dummy import DummyLM
from lm_eval.tasks import TaskManager

class Scripted(DummyLM):
    def generate_until(self, requests):
        numbers = [int(one.args[0].split()[0]) for one in requests]
        return [f"{'####' if n % 3 else 'It is'} {n + 3 + (n % self.slip == 0)}" for n in numbers]

tasks = TaskManager(include_path=".", include_defaults=False)
for name, slip in ("org/old", 2), ("org/new", 5):
    model, tracker = Scripted(), EvaluationTracker(output_path="out")
    model.slip = slip
    found = simple_evaluate(
        model, f"pretrained={name}", ["sums", "weighed"], task_manager=tasks,
        evaluation_tracker=tracker, bootstrap_iters=0, random_seed=slip,
    )
    samples = found.pop("samples")
    tracker.save_results_aggregated(found, samples)
    for task, rows in samples.items():
        tracker.save_results_samples(task, rows)
"""


def task(name, size, metrics, **fields):
    rows = [
        {"q": f"{n} plus 3?", "a": str(n + 3), "options": ["x", "yy", "zzzz"], "gold": n % 3}
        for n in range(size)
    ]
    Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    data = {"dataset_path": "json", "dataset_kwargs": {"data_files": {"test": f"{name}.jsonl"}}}
    fields |= {"task": name, "test_split": "test", "doc_to_text": "{{q}}"}
    fields["metric_list"] = [{"metric": one} for one in metrics]
    Path(f"{name}.yaml").write_text(yaml.dump(data | fields))


@pytest.mark.slow
def test_every_figure_equals_lm_evals_own_or_is_named_as_missing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    filters = [
        {"name": name, "filter": [{"function": "regex", "regex_pattern": form}, first]}
        for name, form in (("strict-match", r"#### (\d+)"), ("flexible-extract", r"(\d+)"))
        for first in [{"function": "take_first"}]
    ]
    task("sums", 20, ["exact_match", "bleu"], doc_to_target="a", filter_list=filters)
    choice = {"output_type": "multiple_choice", "doc_to_choice": "options", "doc_to_target": "gold"}
    task("few", 7, ["acc", "acc_norm", "brier_score"], **choice)
    task("many", 31, ["acc", "acc_norm"], **choice)
    means = [{"metric": one, "weight_by_size": one == "acc"} for one in ("acc", "acc_norm")]
    group = {"group": "weighed", "task": ["few", "many"], "aggregate_metric_list": means}
    Path("weighed.yaml").write_text(yaml.dump(group))
    offline = {"HF_HOME": str(Path("hf").resolve()), "HF_HUB_OFFLINE": "1"}
    subprocess.run([sys.executable, "-c", EVALUATE], env=os.environ | offline, check=True)

    run = score("out", score="flexible-extract")
    assert [one.name for one in run.models] == ["org/old", "org/new"]
    assert [value(run, run.metric, model) for model in (0, 1)] == [0.5, 0.8]
    missing = {"sums.bleu.strict-match", "sums.bleu.flexible-extract"}
    missing |= {"few.brier_score", "weighed.acc_norm"}
    for place, folder in enumerate(["org__old", "org__new"]):
        (summary,) = Path("out", folder).glob("results_*.json")
        theirs = {
            f"{name}.{key.replace(',', '.').removesuffix('.none')}": stated
            for name, figures in json.loads(summary.read_text())["results"].items()
            for key, stated in figures.items()
            if "," in key and "_stderr" not in key
        }
        ours = {name: value(run, name, place) for name in theirs.keys() - missing}
        assert len(ours) == 7 and ours == pytest.approx({name: theirs[name] for name in ours})
    assert all(name in messages(run, "missing_figures") for name in missing)
    assert missing.isdisjoint(run.metrics)
