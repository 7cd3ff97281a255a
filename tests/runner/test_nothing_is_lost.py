"""Real processes, killed at the moments that matter."""

import json
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest

import evalharness
from evalharness.store.ledger import Ledger
from tests.tables import table

pytestmark = pytest.mark.slow

# Waits at a step while a file of that name exists, and counts its fits.
LEARNER = """
import time
from pathlib import Path
from sklearn.linear_model import LogisticRegression

def pause(step):
    if Path(f"hold-{step}").exists():
        Path(f"at-{step}").touch()
        time.sleep(120)

class Slow(LogisticRegression):
    def fit(self, X, y):
        with open("fits", "a") as file:
            file.write(".")
        pause("refit" if len(X) == 96 else f"fit{Path('fits').stat().st_size}")
        self.rows_ = len(X)
        return super().fit(X, y)

    def predict(self, X):
        if self.rows_ == 96:
            pause("test")
        return super().predict(X)
"""


@pytest.fixture
def start(tmp_path):
    table().to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "slow.py").write_text(LEARNER)

    def start(*options, **more):
        command = [sys.executable, "-m", "evalharness", "run", "data.csv", "--jobs", "1", "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*command, "--test", *options], cwd=tmp_path, **pipes, **more)

    return start


def result(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return json.loads(out)


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("step", "stop"),
    [
        ("fit4", signal.SIGKILL),
        ("fit4", signal.SIGINT),
        ("refit", signal.SIGKILL),
        ("test", signal.SIGKILL),
    ],
)
def test_a_stopped_run_resumes_and_the_ledger_stays_true(start, tmp_path, log_dir, step, stop):
    earlier = evalharness.run(table(seed=9), learners=["dummy"], test=True, jobs=1)
    (tmp_path / f"hold-{step}").touch()
    listen = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    process = start("--learners", "slow.py:Slow", preexec_fn=listen)
    wait_for((tmp_path / f"at-{step}").exists)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    wait_for(lambda: all(map(is_gone, workers)))

    stopped, *_ = runs = evalharness.list_runs().runs
    assert [run.id for run in runs[1:]] == [earlier.id]
    assert evalharness.load_run(earlier.id).model_dump() == earlier.model_dump()
    assert stopped.status == ("interrupted" if step == "fit4" else "complete")
    # Entries 1 to 3 are the earlier run's two and this one's training.
    assert (Ledger(log_dir / "ledger.sqlite").opening(4) is not None) == (step == "test")

    (tmp_path / f"hold-{step}").unlink()
    resumed = result(start("--learners", "slow.py:Slow"))
    assert resumed["models"][1]["cached_fits"] in ((2, 3) if step == "fit4" else (5,))
    assert resumed["test_looks"] == 1


def test_eight_runs_at_once_all_finish_and_each_look_counts(start, log_dir):
    processes = [start("--learners", "dummy", "--seed", str(seed)) for seed in range(8)]
    runs = [result(process) for process in processes]
    assert len({run["run"] for run in runs}) == 8
    assert max(run["test_looks"] for run in runs) == 8
    ledger = Ledger(log_dir / "ledger.sqlite")
    assert {ledger.opening(run["openings"][0]["entry"]).looks for run in runs} == {8}


@pytest.mark.parametrize("room", [2_000, 12_000, 45_000])
def test_when_writes_fail_the_error_is_clear_and_nothing_is_lost(start, tmp_path, room):
    """A limit on file size makes writes fail as a full disk does, at a different file each time."""
    table(1500).to_csv(tmp_path / "data.csv", index=False)
    earlier = evalharness.run(table(seed=9), learners=["dummy"], test=True, jobs=1)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
    process = start("--learners", "logistic", preexec_fn=limit)
    error = process.communicate(timeout=300)[1]
    assert (process.returncode, error[:6]) == (2, "Error:")
    assert evalharness.list_runs().skipped == []
    assert evalharness.load_run(earlier.id).model_dump() == earlier.model_dump()
    assert result(start("--learners", "logistic"))["test_looks"] == 1
