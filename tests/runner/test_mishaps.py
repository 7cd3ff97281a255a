"""What goes wrong between `run` and `test`, and must neither mislead nor lose a look."""

import sqlite3

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import evalharness
from evalharness import InputError, Learner
from evalharness.core.wording import seal_sentence
from evalharness.learners.definition import Search
from evalharness.store import save_run
from evalharness.store.predictions import read_predictions
from tests.tables import table

TASK = """
from evalharness import Task, task

@task
def screening(notes: str = "", api_key: str = "") -> Task:
    assert not notes or open(notes).read() == api_key
    return Task(data="train.csv", test_data="test.csv", learners=["dummy"])
"""


def quick(data=None, learners=("dummy",), **options):
    return evalharness.run(table() if data is None else data, learners=learners, jobs=1, **options)


def test_a_look_on_which_every_model_failed_is_counted_and_shown(monkeypatch):
    run = quick(learners=["naive-bayes"])
    with monkeypatch.context() as patch:
        patch.setattr("evalharness.runner.learners.predict", lambda *_: 1 / 0)
        with pytest.raises(InputError, match="Every model failed"):
            evalharness.test(run, jobs=1)
    stored = evalharness.load_run(run)
    assert (stored.test_looks, stored.model("naive-bayes").status) == (1, "failed")
    assert "looked at once" in seal_sentence(stored)
    assert evalharness.verify(run).ok
    assert quick(learners=["naive-bayes"], test=True).test_looks == 2


def test_an_opening_that_was_not_saved_is_repeated_at_no_cost(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    run = quick()
    with monkeypatch.context() as patch:
        patch.setattr("evalharness.runner.testing.save_run", interrupt)
        with pytest.raises(KeyboardInterrupt):
            evalharness.test(run, jobs=1)
    assert evalharness.test(run, jobs=1).test_looks == 1
    assert evalharness.verify(run).ok


def test_ids_dealt_out_afresh_are_refused():
    frame = table().assign(id=range(120))
    run = quick(frame, id="id")
    with pytest.raises(InputError, match="name other rows"):
        evalharness.test(run, data=frame.assign(id=np.roll(frame.id, 1)), jobs=1)
    assert evalharness.test(run, data=frame[::-1], jobs=1).test_looks == 1


def test_a_task_opens_from_another_folder_and_its_secret_is_not_stored(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "sys.argv", ["evalharness", "-T", "api_key=hunter2", "-T", "db_key=hunter2"]
    )
    table().to_csv("train.csv", index=False)
    table(40, 1).to_csv("test.csv", index=False)
    (tmp_path / "task.py").write_text(TASK)
    (tmp_path / "notes.txt").write_text("hunter2")
    run = evalharness.run("task.py", arguments={"notes": "notes.txt", "api_key": "hunter2"}, jobs=1)
    assert "hunter2" not in (run.path / "run.json").read_text()
    monkeypatch.chdir(run.path)
    with pytest.raises(InputError, match="-T api_key=VALUE"):
        evalharness.test(jobs=1)
    opened = cli("test", "latest", "-T", "api_key=hunter2", "--jobs", 1, "--json")
    assert opened.json["test_looks"] == 1


def test_a_table_given_as_an_argument_is_not_stored():
    run = evalharness.run(
        lambda frame: evalharness.Task(data=frame, learners=["dummy"]),
        arguments={"frame": table()},
        jobs=1,
    )
    assert (run.source.arguments, run.source.withheld) == ({}, ["frame"])


def test_a_read_only_ledger_is_read_but_admits_no_run(monkeypatch):
    run, connect = quick(test=True), sqlite3.connect
    monkeypatch.setattr(
        "sqlite3.connect",
        lambda path, **options: (
            connect(path) if path == ":memory:" else connect(f"file:{path}?mode=ro", uri=True)
        ),
    )
    assert {one.name: one.status for one in evalharness.verify(run).checks}["ledger"] == "passed"
    extended = table().assign(c=lambda frame: frame.a * frame.b)
    assert "test_reuse" in [one.kind for one in evalharness.audit(extended).findings]
    with pytest.raises(InputError, match="Make it writable"):
        quick(extended)
    assert len(evalharness.list_runs().runs) == 1 == len(list(run.path.parent.glob("2*")))


def test_latest_is_the_newest_whatever_the_folders_are_called(log_dir):
    old, new = quick(), quick()
    old.path.rename(log_dir / "release-1")
    assert evalharness.load_run("latest").id == new.id
    assert evalharness.load_run(old.id).path.name == "release-1"


def test_a_run_is_not_running_because_a_later_process_has_its_number():
    run = quick()
    run.status = "running"
    save_run(run)
    assert evalharness.load_run(run).status == "running"
    run.created = run.created.replace(year=2020)
    save_run(run)
    assert evalharness.load_run(run).status == "interrupted"


def test_a_learner_with_no_value_of_the_metric_does_not_lose_to_the_dummy():
    alone = quick(learners=[LinearSVC()], metric="log_loss")
    assert alone.selected is None
    both = quick(learners=[LinearSVC(), GaussianNB()], metric="log_loss")
    assert both.selected == both.models[2].name
    assert f"undefined for {both.models[1].name}" in both.selection


def test_a_failed_baseline_is_named_and_the_policy_costs_no_look(tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text('baseline = "knn"\n[[rules]]\nmetric = "accuracy"\nnot_worse_by = 0.5')
    run = quick(
        learners=["naive-bayes", "knn"], grid={"knn": {"n_neighbors": [999]}}, policy=policy
    )
    assert "The policy needs knn, which failed." in [one.message for one in run.findings]
    with pytest.raises(InputError, match="knn failed"):
        evalharness.test(run, jobs=1)
    verdict = evalharness.gate(run)
    assert (verdict.verdict, verdict.test_looks) == ("invalid", 0)


def test_a_regression_keeps_its_groups_apart_and_counts_them_in_intervals():
    noise = np.random.default_rng(1).normal(size=(2, 240))
    ward = np.arange(240) // 4 * 3
    frame = table(240).assign(ward=ward, target=lambda f: f.a + noise[0] + 3 * noise[1][ward // 3])
    run = quick(frame, ["linear"], group="ward", test=True)
    rows = read_predictions(run, ["linear"]).frame
    assert rows.groupby(ward[rows.row]).split.nunique().max() == 1
    assert rows.query("split == 'test'").group.nunique() == run.split.test_units == 12


def test_a_failed_shortcut_is_recorded_and_changes_no_figure(cli):
    def broken(estimators, training, held_out):
        raise RuntimeError("out of step")

    plain = Learner("plain", GaussianNB(), {"var_smoothing": [1e-9, 10.0]})
    shared = Learner("shared", GaussianNB(), plain.grid, search=Search(("var_smoothing",), broken))
    run = quick(learners=[plain, shared])
    assert run.model("shared").candidates == run.model("plain").candidates
    (finding,) = [one for one in run.findings if one.kind == "failed_shortcut"]
    assert "shared failed (RuntimeError: out of step)" in finding.message
    assert "out of step" in " ".join(cli("show", run.id).stdout.split())
