"""Real provider clients: one against a server on loopback, and one with a real small model."""

import gzip
import os
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

import evalharness
from tests.llm.support import doubling, logs_of

MODEL = "openai-api/local/m"
KEY = "made-up-key-0123456789abcdef"


@pytest.mark.slow
def test_no_sample_is_lost_to_429s_500s_and_time_outs(server):
    # Four failures in a row outlast the client's own retries, so that Inspect's are needed.
    faults = [[429] * 4, [500] * 4, ["hang"], [429, 500, "hang"], []]
    server.fault = lambda number, attempt: dict(enumerate(faults[number % 5], 1)).get(attempt)
    run = evalharness.run(doubling(), model=MODEL, all_items=True, generate={"attempt_timeout": 5})
    result = run.models[0]
    assert (result.metrics["test"]["accuracy"].value, result.details["test"].n) == (1, 20)
    assert all(server.attempts[number] > len(faults[number % 5]) for number in range(20))


def test_retries_are_bounded(server):
    server.fault = lambda number, _: 500 if number == 0 else None
    run = evalharness.run(doubling(3), model=MODEL, all_items=True, generate={"max_retries": 0})
    assert run.models[0].details["test"].statuses == {"error": 1} and server.attempts[0] <= 3
    config = logs_of(evalharness.run(doubling(1), model="mockllm/m", all_items=True))[0].plan.config
    assert (config.max_retries, config.attempt_timeout) == (5, 600)


def test_a_missing_key_is_named_before_anything_is_stored(
    server, cli, task_file, log_dir, monkeypatch, tmp_path
):
    monkeypatch.delenv("LOCAL_API_KEY")
    words = ["run", task_file, "--model", "mockllm/model", "--model", MODEL, "--limit", 1]
    result = cli(*words)
    assert result.exit_code == 2 and "LOCAL_API_KEY" in result.output
    assert "[bold]" not in result.output and not server.attempts and not list(log_dir.glob("*"))
    (tmp_path / ".env").write_text("LOCAL_API_KEY=from-a-file\n")
    assert cli(*words).exit_code == 0 and server.keys == {"Bearer from-a-file"}


@pytest.mark.slow
@pytest.mark.parametrize("given", ["environment", "argument"])
def test_no_key_reaches_a_file_or_the_terminal(given, server, task_file, tmp_path):
    # The server quotes the key in every error, some retried and some not.
    server.fault = lambda number, _: {0: 400, 1: 500, 2: 401}.get(number)
    words = ["run", task_file, "--model", MODEL, "--all-items", "-G", "max_retries=1", "--json"]
    words += ["-M", f"api_key={KEY}"] * (given == "argument")
    environment = os.environ | ({"LOCAL_API_KEY": KEY} if given == "environment" else {})
    done = subprocess.run(
        [sys.executable, "-m", "evalharness", *words], capture_output=True, env=environment
    )
    assert done.returncode == 0 and server.keys == {f"Bearer {KEY}"}
    assert b"Refused Bearer [redacted]" in done.stderr
    assert KEY.encode() not in done.stdout + done.stderr
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {".eval", ".gz"} <= {path.suffix for path in files}  # a log, and Inspect's trace
    assert [path for path in files if KEY.encode() in unpacked(path)] == []


def unpacked(path):
    if path.suffix == ".eval":
        with zipfile.ZipFile(path) as log:
            return b"".join(map(log.read, log.namelist()))
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def test_a_key_given_as_an_argument_is_given_again_for_the_test(
    server, cli, task_file, monkeypatch
):
    monkeypatch.delenv("LOCAL_API_KEY")
    key = ["-M", f"api_key={KEY}"]
    assert cli("run", task_file, "--model", MODEL, "--limit", 1, *key).exit_code == 0
    assert "LOCAL_API_KEY" in cli("test", "latest").output
    assert cli("test", "latest", *key).exit_code == 0
    assert evalharness.load_run().test_looks == 1


def test_the_mock_model_needs_no_tokenizer_and_no_server_is_started(monkeypatch):
    import inspect_ai
    import tiktoken

    calls, evaluate = [], inspect_ai.eval
    monkeypatch.setattr(tiktoken, "get_encoding", calls.append)
    monkeypatch.setattr(
        inspect_ai, "eval", lambda *a, **k: calls.append(k["ctl_server"]) or evaluate(*a, **k)
    )
    run = evalharness.run(doubling(1), model="mockllm/model", all_items=True)
    assert calls == [False] and run.models[0].usage["test"].input_tokens > 0


@pytest.mark.slow
def test_a_real_small_model_answers_with_no_extra_arguments():
    pytest.importorskip("transformers")
    model = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"
    run = evalharness.run("knowledge", model=model, limit=3, generate={"max_tokens": 12})
    result, (log,) = run.models[0], logs_of(run)
    assert result.status == "ok" and "error" not in result.details["validation"].statuses
    assert len(log.samples) == 3 and all(sample.output.completion for sample in log.samples)
    assert result.usage["validation"].output_tokens > 0 and len(result.identity["weights"]) == 40


@pytest.mark.slow
def test_a_local_model_in_several_roles_has_its_weights_in_memory_once():
    pytest.importorskip("transformers")
    from evalharness.studies.checkers.lookup import helper

    speaker = helper("hf/HuggingFaceTB/SmolLM2-135M-Instruct")
    first, second = speaker.load().api, speaker.load().api
    narrow = replace(speaker, arguments={"dtype": "bfloat16"}).load().api
    assert first is not second and first.model is second.model
    assert [str(api.model.dtype) for api in (first, narrow)] == ["torch.float32", "torch.bfloat16"]
