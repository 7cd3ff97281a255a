"""Tasks that are large, by limits that are made small: in parts, and among workers."""

import os
import threading
import time
import zipfile
from contextlib import suppress

import anyio
import psutil
import pytest
from inspect_ai import Epochs
from inspect_ai.dataset import Sample
from inspect_ai.log import HeadlineMetric, headline_metric, read_eval_log
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import (
    SampleScore,
    Score,
    accuracy,
    grouped,
    match,
    mean,
    metric,
    model_graded_qa,
    scorer,
)
from inspect_ai.solver import generate, solver

import evalharness
from evalharness.core.observer import Observer
from evalharness.learners.execution.process import stop_idle
from evalharness.llm import lanes, parts
from evalharness.runner.exchanges import exchanges
from tests.decide.test_stages import failures
from tests.llm.support import block, doubler, doubling, evaluated, logs_of, number_in, scripted

SERVED, KEY = "openai-api/local/m", "sk-not-for-any-log-0123456789"


LOCK = threading.Lock()


class Listener(Observer):
    def __init__(self):
        self.heard = []

    def announce(self, message):
        self.heard.append(message)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(lanes, "FEWEST_IN_A_LANE", 10)
    monkeypatch.delitem(lanes.sys.modules, "torch", raising=False)


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as made:
        yield made


def run(task, model=SERVED, connections=5, **options):
    """The run, and all that it announced."""
    listener, limit = Listener(), {"max_connections": connections, "max_retries": 0}
    options = {"all_items": True, "jobs": 2, "generate": limit} | options
    return evalharness.run(task, model=model, observer=listener, **options), listener.heard


def answers(run):
    frame = block(run, run.models[0].name, "test")
    return frame.drop(columns=["samples", *frame.filter(like="seconds")])


@metric
def in_order():
    """It depends on the order of the scores, and is no mean."""

    def compute(scores: list[SampleScore]) -> float:
        return sum(n * (one.score.value == "C") for n, one in enumerate(scores)) / len(scores) ** 2

    return compute


@metric
def needing(count):
    def compute(scores: list[SampleScore]) -> float:
        return scores[count - 1].score.as_float()

    return compute


def test_parts_give_the_figures_of_one_log_and_export_as_one(monkeypatch, tmp_path):
    task, model = doubling(12, epochs=Epochs(2, "max")), scripted("m", doubler(lambda n: n % 4))
    whole, _ = run(task, model)
    monkeypatch.setattr(parts, "MOST_IN_A_LOG", 10)
    parted, _ = run(task, model)
    assert [len(log.samples) for log in logs_of(parted)] == [8, 8, 8]
    assert answers(parted).equals(answers(whole)) and parted.test_looks == 1
    assert parted.models[0].usage["test"].input_tokens == 240 and not failures(parted)
    assert not list(parted.path.glob(".pending*"))
    cells = block(parted, "mockllm/m", "test")["samples"]
    assert [len(exchanges(parted, "mockllm/m", cell)) for cell in cells] == [2] * 12

    evalharness.export(parted, format="inspect", out=tmp_path / "out")
    (log,) = map(read_eval_log, (tmp_path / "out").iterdir())
    assert len(log.samples) == 24 and log.samples[0].events
    assert [one.metrics["accuracy"].value for one in log.results.scores] == [0.25, 0.25]
    for logs in (tmp_path / "out", parted.path / "inspect"):
        assert evalharness.score(logs).models[0].metrics["test"]["accuracy"].value == 0.25


def test_a_metric_that_fails_on_a_part_gets_the_whole_and_nothing_is_paid_twice(monkeypatch):
    monkeypatch.setattr(parts, "MOST_IN_A_LOG", 6)
    seen, task = [], doubling(12, metrics=[accuracy(), needing(9)])
    made, _ = run(task, scripted("m", doubler(), seen), cache=False)
    assert [len(log.samples) for log in logs_of(made)] == [12] and len(seen) == 12
    assert made.models[0].usage["test"].reused == 0


def test_prompts_are_asked_at_once():
    begun, model = set(), scripted("m", doubler())
    reply = model.api.generate

    async def once_both_have_begun(**request):
        begun.add(request["input"][-1].text.split()[0])
        with anyio.fail_after(20):
            while len(begun) < 2:
                await anyio.sleep(0.01)
        return await reply(**request)

    model.api.generate = once_both_have_begun
    made = evalharness.run(doubling(10), model=model, prompts=["One", "Two"])
    assert [one.score for one in made.models[0].candidates] == [1, 1]


@pytest.mark.slow
@pytest.mark.parametrize("where", ["here", "dask"])
def test_workers_share_the_connections_and_change_no_result(where, server, request, monkeypatch):
    monkeypatch.setenv("LOCAL_API_KEY", KEY)
    scheduler = request.getfixturevalue("cluster").scheduler_address if where == "dask" else None
    task = doubling(25, epochs=Epochs(2, "max"), scorer=match("exact"), metrics=[in_order()])
    server.fault = lambda number, _: time.sleep(0.3) or (400 if number == 9 else None)
    shared, heard = run(task, scheduler=scheduler)
    assert [len(log.samples) for log in logs_of(shared)] == [28, 22]  # as 3 connections to 2
    assert not any("worker" in line for line in heard)
    assert server.most_open <= 5 and server.keys == {f"Bearer {KEY}"}
    assert {count for n, count in server.attempts.items() if n != 9} == {2}
    assert shared.models[0].usage["test"].reused == 0 and not failures(shared)
    for path in filter(os.path.isfile, shared.path.parent.rglob("*")):
        if path.suffix == ".eval":
            with zipfile.ZipFile(path) as log:
                assert not any(KEY.encode() in log.read(name) for name in log.namelist())
        assert KEY.encode() not in path.read_bytes()

    server.fault = lambda number, _: 400 if number == 9 else None
    alone, _ = run(task, jobs=1)
    assert len(logs_of(alone)) == 1 and answers(alone).equals(answers(shared))
    assert alone.models[0].metrics == shared.models[0].metrics and alone.test_looks == 1
    server.attempts.clear()
    again, _ = run(task, scheduler=scheduler, reuse=alone.id)
    assert set(server.attempts) == {9}
    assert again.models[0].usage["test"].reused == 2 * 24


@pytest.mark.slow
@pytest.mark.parametrize("where", ["here", "dask"])
def test_a_killed_worker_loses_no_reply(where, server, request):
    stop_idle()
    cluster = request.getfixturevalue("cluster") if where == "dask" else None
    held, both_held = set(), threading.Barrier(2)

    def fault(number, _):
        """Holds each lane's one request, so that no reply is on its way, and kills the lanes."""
        if len(server.attempts) <= 12 or len(held) == 2:
            return
        held.add(number)
        if both_held.wait(60) == 0:
            time.sleep(2)
            ours = [one for one in psutil.Process().children(True) if one.status() != "zombie"]
            lanes = [one for one in ours if "execution.serve" in str(one.cmdline())]
            pids = {one.ppid() if cluster else one.pid for one in lanes}
            for one in (one for one in ours if one.pid in pids):
                one.kill()
            with suppress(psutil.NoSuchProcess):  # a Dask worker's lane ends just after it
                while any(one.is_running() and one.status() != "zombie" for one in lanes):
                    time.sleep(0.1)
            time.sleep(1)
        both_held.wait(60)

    server.fault = fault
    scheduler = cluster and cluster.scheduler_address
    made, heard = run(doubling(40), connections=2, scheduler=scheduler, cache=False)
    assert any("A worker failed" in line for line in heard)
    assert {number for number, count in server.attempts.items() if count > 1} <= held
    assert made.models[0].metrics["test"]["accuracy"].value == 1 and len(server.attempts) == 40
    assert made.models[0].usage["test"].reused == 0


def wrapping(act):
    @solver(name="wrapping")
    def make():
        async def solve(state, generate):
            act(number_in(state.input_text))
            return state

        return solve

    return [make(), generate()]


@pytest.mark.parametrize(
    ("options", "why"),
    [
        (lambda: {"solver": wrapping(lambda _, lock=LOCK: lock)}, "cannot be sent"),
        (lambda: {"solver": wrapping(lambda _, key=KEY: key)}, "a key"),
        (lambda: {"solver": wrapping(set().add)}, "keeps state"),
        (lambda: {"scorer": model_graded_qa(model="openai-api/local/judge")}, "model of its own"),
    ],
)
def test_a_task_that_needs_this_process_stays_in_it(options, why, server, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", KEY)
    monkeypatch.setattr(lanes, "FEWEST_IN_A_LANE", 3)
    made, heard = run(doubling(6, **options()))
    assert why in heard[0] and len(logs_of(made)) == 1


@pytest.mark.slow
def test_an_error_that_only_a_worker_meets_is_no_result(server):
    here = os.getpid()
    made, heard = run(doubling(20, solver=wrapping(lambda _: 1 / (os.getpid() == here))))
    assert "ZeroDivisionError" in heard[0]
    assert made.models[0].metrics["test"]["accuracy"].value == 1
    assert set(server.attempts.values()) == {1}


@pytest.mark.parametrize("declared", [None, HeadlineMetric(metric="b")])
def test_the_headline_is_that_of_one_log_though_a_part_lacks_a_group(declared, monkeypatch):
    task = doubling(3, metrics=[grouped(accuracy(), "topic", all=False)], headline_metric=declared)
    for sample, topic in zip(task.dataset, "cab", strict=True):
        sample.metadata = {"topic": topic}
    model = scripted("m", doubler(lambda n: n % 2))
    theirs = headline_metric(read_eval_log(evaluated(task, model)))
    monkeypatch.setattr(parts, "MOST_IN_A_LOG", 1)
    assert run(task, model)[0].problem.headline == theirs.name


@pytest.mark.parametrize("reducer", ["mode", "at_least_2"])
def test_parts_reduce_epochs_as_inspect_does(reducer, monkeypatch):
    @scorer(metrics=[mean()])
    def uneven():
        async def score(state, target):
            return Score(value=(state.sample_id * state.epoch) % 3 / 2, answer="long " * 99)

        return score

    task, model = doubling(6, epochs=Epochs(3, reducer), scorer=uneven()), scripted("m", doubler())
    theirs = headline_metric(read_eval_log(evaluated(task, model))).metric.value
    monkeypatch.setattr(parts, "MOST_IN_A_LOG", 9)
    made, _ = run(task, model)
    assert made.models[0].metrics["test"][made.problem.headline].value == pytest.approx(theirs)


def test_a_solver_that_edits_a_sample_edits_it_for_no_other_model():
    @solver
    def editing():
        async def solve(state, generate):
            state.metadata["seen"].append(1)
            state.messages[0].text += "!" * len(state.metadata["seen"])
            return await generate(state)

        return solve

    asked = [[ChatMessageUser(content=f"Double {n}")] for n in range(3)]
    samples, seen = [Sample(one, target="0", metadata={"seen": []}) for one in asked], []
    run(doubling(dataset=samples, solver=editing()), [scripted(m, str, seen) for m in "ab"])
    assert sorted(seen) == [[f"Double {n}!"] for n in range(3) for _ in "ab"]
    assert not any(one.metadata["seen"] or "!" in one.input[0].text for one in samples)


def test_a_served_model_goes_on_from_one_round_of_parts_to_the_next(server, monkeypatch):
    monkeypatch.setattr(parts, "MOST_IN_A_LOG", 3)
    monkeypatch.setattr(server.RequestHandlerClass, "protocol_version", "HTTP/1.1")  # kept open
    made, _ = run(doubling(15), connections=2, jobs=1)
    assert len(logs_of(made)) == 5 and made.models[0].metrics["test"]["accuracy"].value == 1
    assert set(server.attempts.values()) == {1} and server.most_open <= 2


def test_a_key_that_is_an_argument_is_sent_to_no_worker(server):
    made, heard = run(doubling(20), model_args={"api_key": KEY})
    assert "a key" in heard[0] and made.models[0].metrics["test"]["accuracy"].value == 1
    assert server.keys == {f"Bearer {KEY}"} and set(server.attempts.values()) == {1}
