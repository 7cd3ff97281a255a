"""A real Dask scheduler and worker processes, on loopback."""

import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from evalharness.core import InputError
from evalharness.learners import Learner, open_executor, predict, refit
from tests.learners.faulty import Faulty, fits, wait_until
from tests.learners.tables import messy, named, plain, same_output, tuned

pytestmark = pytest.mark.slow


def closed_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def dask(folder, *arguments, **environment):
    """Runs in an empty folder, where nothing of the tests can be imported."""
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)} | environment
    process = subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def worker(folder, address, **environment):
    return dask(folder, "worker", address, "--nthreads", "1", "--no-nanny", **environment)


@pytest.fixture
def cluster(tmp_path_factory):
    from distributed import Client

    folder, address = tmp_path_factory.mktemp("dask"), closed_address()
    with (
        dask(folder, "scheduler", "--port", address.rpartition(":")[2]) as scheduler,
        worker(folder, address),
        worker(folder, address),
        Client(address, timeout=60, set_as_default=False) as client,
    ):
        client.wait_for_workers(2, timeout=60)
        yield address, client, scheduler


def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed(
    cluster, executor, tmp_path
):
    address, client, _ = cluster
    workload = messy()
    learners = [named(name, workload) for name in ("svm", "knn", "bagging", "mlp")]
    local = tuned(learners, workload, executor)
    slow = Learner("slow", Faulty(folder=str(tmp_path), pause=0.5), {"tag": range(4)})

    def kill_a_busy_worker():
        wait_until(lambda: len(fits(tmp_path)) >= 3)
        ours = set(client.run(os.getpid).values())
        psutil.Process(next(pid for _, pid in fits(tmp_path) if pid in ours)).kill()

    with open_executor(scheduler=address) as remote, ThreadPoolExecutor() as threads:
        killing = threads.submit(kill_a_busy_worker)
        *results, survivor = tuned([*learners, slow], workload, remote)
        killing.result()
        choice = [(learners[2], local[2].params)]
        models = [refit(choice, workload, seed=0, executor=e)[0].model for e in (remote, executor)]
    assert len(client.nthreads()) == 1
    assert [candidate.error for candidate in survivor.candidates] == [None] * 4
    for here, there in zip(local, results, strict=True):
        assert here.candidates == there.candidates
        assert same_output(here.output, there.output)
    assert same_output(*(predict(model, workload.features, workload.problem) for model in models))


def test_faults_leave_the_cluster_whole_and_a_lost_scheduler_is_reported(cluster, tmp_path):
    address, client, scheduler = cluster
    learner = Learner("f", Faulty(), {"fault": ["crash", "hang", None]})
    with open_executor(scheduler=client, time_limit=3) as remote:
        crash, hang, fine = tuned([learner], plain(), remote)[0].candidates
    assert "crashed" in crash.error
    assert "time limit" in hang.error
    assert fine.error is None
    assert (client.status, len(client.nthreads())) == ("running", 2)

    with open_executor(scheduler=address) as remote, ThreadPoolExecutor() as threads:
        threads.submit(lambda: (wait_until(lambda: fits(tmp_path)), scheduler.kill()))
        with pytest.raises(InputError, match="connection to the Dask cluster was lost"):
            tuned([Learner("f", Faulty("hang", str(tmp_path)))], plain(), remote)


def test_mismatched_versions_are_named(cluster, tmp_path):
    address, client, _ = cluster
    (record := tmp_path / "old" / "scikit_learn-0.24.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text("Name: scikit-learn\nVersion: 0.24\n")
    with worker(tmp_path, address, PYTHONPATH=str(record.parent)):
        client.wait_for_workers(3, timeout=60)
        refusal = pytest.raises(InputError, match=r"scikit-learn is 0\.24 there")
        with refusal, open_executor(scheduler=address):
            pass


@pytest.mark.parametrize("address", [closed_address(), "tcp://127.0.0.1:port"], ids=["off", "bad"])
def test_an_unreachable_scheduler_is_reported_in_seconds(address):
    started = time.monotonic()
    with pytest.raises(InputError, match="Cannot reach"), open_executor(scheduler=address):
        pass
    assert time.monotonic() - started < 25  # Dask's own default is 30 s
