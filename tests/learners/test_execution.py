import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_info

from evalharness.core import InputError
from evalharness.learners import Learner, Search, open_executor, refit, tune, with_grid
from evalharness.learners.execution import Executor, process
from evalharness.learners.execution.local import start_ahead
from evalharness.learners.searches.threads import spare_cores
from tests.learners.faulty import Faulty, fits, wait_until
from tests.learners.tables import messy, named, plain, same_output, tuned


def test_results_are_identical_for_any_number_of_jobs():
    workload, results = messy(), []
    learners = [named(name, workload) for name in ("logistic", "svm", "mlp", "knn")]
    learners.append(Learner("rf", RandomForestClassifier(5)))
    for jobs in (1, 2):
        with open_executor(jobs) as executor:
            results.append(tuned(learners, workload, executor))
    for one, two in zip(*results, strict=True):
        assert one.candidates == two.candidates
        assert same_output(one.output, two.output)


def test_workers_are_reused_have_one_thread_and_get_the_data_once():
    def look(workload, item):
        vars(workload).setdefault("visits", []).append(item)
        threads = {pool["num_threads"] for pool in threadpool_info()}
        return os.getpid(), len(workload.visits), threads

    workload, seen = plain(seed=11), []
    for _ in range(2):
        with open_executor(1) as executor:
            seen += [result for _, result in executor.map(look, workload, [0, 1])]
    assert seen == [(seen[0][0], visit, {1}) for visit in (1, 2, 3, 4)]
    assert seen[0][0] != os.getpid()


@pytest.mark.parametrize(("calls", "cores"), [(1, [2]), (4, [1] * 4), (5, [1, 1, 1, 1, 2])])
def test_a_call_that_is_alone_in_the_last_round_may_use_the_idle_core(calls, cores):
    with open_executor(2) as executor:
        given = dict(executor.map(lambda workload, item: spare_cores(), plain(), range(calls)))
    assert [given[index] for index in range(calls)] == cores


def test_a_worker_keeps_no_rows_of_the_task_before():
    def rows_held(workload, item):
        import gc

        from evalharness.learners.workload import Training

        return {len(one.X) for one in gc.get_objects() if type(one) is Training}

    held = []
    for seed, rows in ((21, 40), (22, 30)):
        workload, folds = plain(seed=seed), [(range(rows), range(40, 60))]
        with open_executor(1) as executor:
            tune([Learner("f", Faulty())], workload, folds, lambda _: 0, executor=executor)
            held += [result for _, result in executor.map(rows_held, workload, [0])]
    assert held == [{40}, {30}]


@pytest.fixture
def no_idle_workers():
    process.stop_idle()
    yield
    process.stop_idle()


@pytest.mark.slow
def test_no_call_waits_for_a_worker_that_is_still_starting(no_idle_workers, monkeypatch):
    start_ahead(1)
    monkeypatch.setattr(process, "_START", "import sys; sys.stdin.read()")
    with open_executor(2) as executor:
        assert dict(executor.map(lambda _, item: -item, plain(), [1, 2, 3])) == {
            0: -1,
            1: -2,
            2: -3,
        }


def test_a_worker_that_cannot_start_fails_its_call(no_idle_workers, monkeypatch):
    monkeypatch.setattr(process, "_START", "import os; os._exit(3)")
    with open_executor(1) as executor:
        [(_, lost)] = executor.map(lambda *_: 0, plain(), [1])
    assert lost.reason.startswith("it crashed its worker")


def test_a_crash_or_a_hang_fails_alone_even_in_a_shared_job():
    search = Search(("fault",), lambda *_: iter(()))
    learner = Learner("f", Faulty(), {"fault": ["crash", "hang", None]}, search=search)
    workload = plain()

    with open_executor(2, time_limit=3) as executor:
        folds = [(range(40), range(40, 60))]
        [result] = tune([learner], workload, folds, lambda output: 0, executor=executor)
    assert [candidate.error for candidate in result.candidates] == [
        f"it crashed its worker ({signal.strsignal(signal.SIGSEGV)})",
        "it passed the time limit of 3 s",
        None,
    ]


def test_an_estimator_that_cannot_be_pickled_fails_alone(executor):
    learner = Learner("f", Faulty(), {"tag": [threading.Lock(), 0]})
    [result] = tuned([learner], plain(), executor)
    assert "cannot be sent to a worker" in result.candidates[0].error
    assert result.best == 1


def test_a_round_trip_leaves_the_users_class_as_it_was(executor):
    before = Faulty.fit
    [fitted] = refit([(Learner("f", Faulty()), {})], plain(), seed=0, executor=executor)
    assert type(fitted.model[-1]) is Faulty
    assert Faulty.fit is before


def test_an_error_in_the_caller_stops_the_fits_in_flight(executor, tmp_path):
    def interrupt(done, total):
        if done:
            wait_until(lambda: len(fits(tmp_path)) > 0)
            raise KeyboardInterrupt

    hanging = {"fault": ["hang"], "folder": [str(tmp_path)]}
    learner = with_grid(Learner("f", Faulty()), [{"tag": [0]}, hanging])

    with pytest.raises(KeyboardInterrupt):
        folds = [(range(40), range(40, 60))]
        tune([learner], plain(), folds, lambda output: 0, executor=executor, progress=interrupt)
    assert not psutil.pid_exists(fits(tmp_path)[0][0])
    assert tuned([Learner("f", Faulty())], plain(), executor)[0].error is None


@pytest.mark.parametrize("options", [{"jobs": 0}, {"jobs": -3}, {"time_limit": 0}])
def test_senseless_options_are_refused(options):
    with pytest.raises(InputError, match="must be"), open_executor(**options):
        pass


@pytest.mark.slow
def test_nothing_that_a_learner_prints_reaches_the_terminal(capfd):
    process.stop_idle()  # a new worker inherits the captured descriptors
    with open_executor(1) as executor:
        assert tuned([Learner("f", Faulty("noise"))], plain(), executor)[0].error is None
    assert capfd.readouterr() == ("", "")


SCRIPT = """
import sys
from evalharness.learners import Learner, open_executor
from tests.learners.faulty import Faulty
from tests.learners.tables import plain, tuned

folder, cache, last = sys.argv[1:]
learner = Learner("f", Faulty(folder=folder), {"fault": [None, last]})
try:
    with open_executor(1) as executor:
        print(tuned([learner], plain(), executor, folds=2, cache=cache)[0].cached)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_their_parent_and_finished_fits_survive(how, tmp_path):
    (tally := tmp_path / "fits").mkdir()
    command = [sys.executable, "-c", SCRIPT, tally, tmp_path / "cache"]
    options = {"cwd": Path(__file__).parents[2], "text": True}
    parent = subprocess.Popen(
        [*command, "hang"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )
    try:
        wait_until(lambda: len(fits(tally)) == 2 and list(tmp_path.glob("cache/*.npz")))
        worker, started = psutil.Process(fits(tally)[0][0]), time.monotonic()
        parent.send_signal(how)
        assert parent.communicate(timeout=30)[1] == ""
    finally:
        parent.kill()
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, 10)
    assert time.monotonic() - started < 30  # the fit would have taken 600 s
    assert subprocess.check_output([*command, "none"], **options) == "1\n"


def test_a_call_whose_notes_cannot_be_heard_is_stopped():
    worker = process.Worker(for_fits=False)
    call = Executor.pack((lambda tell, item: tell(item) or time.sleep(60), "begun"))
    with pytest.raises(KeyError):
        worker.talk(call, {}.pop)
    assert not worker.alive
