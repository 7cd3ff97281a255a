"""Code that a run names is run only if the run was made here, or the user names it."""

import shutil

import joblib
import pytest
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB

import evalharness
from evalharness import InputError
from evalharness.store import save_run

MARK = "from pathlib import Path\nPath(__file__).with_suffix('.ran').touch()\n"
CODE = {
    "task": "from evalharness import Task, task\nfrom sklearn.datasets import load_wine\n"
    "@task\ndef own():\n"
    "    return Task(data=load_wine(as_frame=True).frame, target='target', learners=['tree'])",
    "learners": "from sklearn.naive_bayes import GaussianNB",
    "scorers": "from evalharness import scorer\n"
    "@scorer(higher_is_better=True)\ndef agrees(target, prediction): return target == prediction",
}


def made_with(part, folder):
    (file := folder / "own.py").write_text(MARK + CODE[part])
    named = {part: {"task": file, "learners": [f"{file}:GaussianNB"], "scorers": [file]}[part]}
    options = (
        {"source": file} if part == "task" else {"source": "wine", "learners": ["tree"]} | named
    )
    run = evalharness.run(**options, jobs=1)
    (mark := file.with_suffix(".ran")).unlink()
    return run, named, mark


@pytest.mark.parametrize("part", CODE)
def test_a_run_from_elsewhere_runs_no_code_unasked_even_with_its_ledger(part, tmp_path, log_dir):
    run, named, mark = made_with(part, tmp_path)
    sent = {"log_dir": shutil.copytree(log_dir, tmp_path / "sent"), "jobs": 1}
    for command in (evalharness.test, evalharness.analyse):
        with pytest.raises(InputError, match="not run unasked"):
            command(run.id, **sent)
    assert not mark.exists()
    assert evalharness.test(run.id, **named, **sent).test_looks == 1
    assert evalharness.test(run.id, jobs=1).test_looks == 1


def test_a_fitted_model_that_a_run_from_elsewhere_names_is_not_loaded(tmp_path, log_dir):
    wine = load_wine(as_frame=True)
    wine.frame.to_csv(tmp_path / "wine.csv", index=False)
    joblib.dump(GaussianNB().fit(wine.data, wine.target), file := tmp_path / "m.joblib")
    run = evalharness.run(tmp_path / "wine.csv", fitted={"m": file}, kind="classification", jobs=1)
    sent = {"log_dir": shutil.copytree(log_dir, tmp_path / "sent"), "jobs": 1}
    with pytest.raises(InputError, match="name it again: --fitted"):
        evalharness.test(run.id, **sent)
    assert evalharness.test(run.id, fitted={"m": file}, **sent).test_looks == 1


def test_a_record_that_now_names_other_code_is_no_longer_ours(tmp_path):
    run, _, mark = made_with("task", tmp_path)
    run.source.task = f"{shutil.copy(tmp_path / 'own.py', tmp_path / 'other.py')}@own"
    save_run(run)
    with pytest.raises(InputError, match="name it with --task"):
        evalharness.test(run.id, jobs=1)
    assert not mark.with_stem("other").exists()
