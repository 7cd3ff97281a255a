"""Tasks from installed packages, and ours as Inspect finds them."""

import os
import subprocess
import sys

import pytest
from inspect_ai.log import list_eval_logs, read_eval_log
from inspect_ai.util import registry_create

import evalharness
from evalharness import InputError
from tests.llm.support import DOUBLING_FILE, logs_of


@pytest.fixture
def site(tmp_path):
    site = tmp_path / "site-packages"
    for folder in ("tiny_evals", "tiny_evals-1.2.dist-info"):
        (site / folder).mkdir(parents=True)
    (site / "tiny_evals/__init__.py").write_text(DOUBLING_FILE)
    about = site / "tiny_evals-1.2.dist-info"
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: tiny_evals\nVersion: 1.2\n")
    (about / "entry_points.txt").write_text("[inspect_ai]\ntiny_evals = tiny_evals\n")
    (about / "RECORD").write_text("tiny_evals/__init__.py,,\n")
    return site


@pytest.mark.slow
def test_a_task_that_no_module_holds_is_found_by_its_name(site, monkeypatch):
    (site / "tiny_evals/__init__.py").write_text(DOUBLING_FILE + "del doubling\n")
    monkeypatch.syspath_prepend(site)
    options = {"model": "mockllm/model", "arguments": {"count": "10"}}
    assert evalharness.run("tiny_evals/doubling", **options).data.rows == 10
    with pytest.raises(InputError, match="tiny_evals/halving was not found"):
        evalharness.run("tiny_evals/halving", **options)


@pytest.mark.slow
def test_a_task_from_an_installed_package_is_run_and_tested(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    for words in ("run tiny_evals/doubling -T count=10 --model mockllm/model", "test latest"):
        subprocess.run([sys.executable, "-m", "evalharness", *words.split()], check=True)
    run = evalharness.load_run()
    assert (run.source.task, run.data.rows, run.test_looks) == ("tiny_evals/doubling", 10, 1)
    assert run.models[0].identity["task"] == "1.2"


def test_a_task_file_finds_the_data_beside_it(tmp_path):
    (folder := tmp_path / "evals").mkdir()
    (folder / "data.csv").write_text("input,target\nOne?,Default\nTwo?,other\n")
    (folder / "both.py").write_text(
        DOUBLING_FILE + "from inspect_ai.dataset import csv_dataset\n"
        "@task\ndef beside():\n    return Task(csv_dataset('data.csv'), scorer=match('begin'))\n"
    )
    with pytest.raises(InputError, match="several tasks"):
        evalharness.run("evals/both.py", model="mockllm/model")
    run = evalharness.run("evals/both.py@beside", model="mockllm/model", all_items=True)
    assert run.models[0].metrics["test"]["accuracy"].value == 0.5
    assert logs_of(run)[0].eval.task == "beside"


def test_other_tasks_find_our_scorers_by_name():
    assert callable(registry_create("scorer", "evalharness/label", classes=["a", "b"]))
    assert callable(registry_create("metric", "evalharness/f_measure", positive="a"))


@pytest.mark.slow
def test_inspect_runs_our_tasks_by_name():
    words = "eval evalharness/table -T data=wine --model mockllm/model --limit 3 --log-dir theirs"
    # The mock would otherwise fetch a tokenizer.
    program = (
        "import inspect_ai.model._model as m; m.count_text_tokens = len; "
        "from inspect_ai._cli.main import main; main()"
    )
    options = ["--display", "none", "--ctl-server", "false"]
    subprocess.run([sys.executable, "-c", program, *words.split(), *options], check=True)
    log = read_eval_log(list_eval_logs("theirs")[0])
    assert (log.status, log.eval.task_registry_name) == ("success", "evalharness/table")
    assert len(registry_create("task", "evalharness/knowledge").dataset) == 40


@pytest.mark.slow
def test_a_table_run_never_imports_inspect():
    program = (
        "import sys, evalharness; evalharness.run('wine', learners=['dummy'], jobs=1); "
        "evalharness.export('latest', 'out.csv'); "
        "evalharness.score('out.csv', split='validation'); assert 'inspect_ai' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
