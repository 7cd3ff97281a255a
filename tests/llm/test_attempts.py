"""Which logs of a folder count, and what they tell of how a model was asked."""

import shutil
from pathlib import Path

import inspect_ai
import pytest
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ModelFallback, ModelOutput, ModelUsage, get_model

import evalharness
from evalharness import InputError
from tests.llm.support import doubler, doubling, evaluated, number_in, scripted

FIXTURE = Path(__file__).with_name("doubling.eval")


def told(run, kind):
    return [finding.message for finding in run.findings if finding.kind == kind]


def test_a_retry_replaces_the_log_that_failed(server, task_file):
    server.fault = lambda number, attempt: 400 if (number, attempt) == (3, 1) else None
    failed = evaluated(task_file.name, "openai-api/local/m", task_args={"count": 6})
    assert read_eval_log(failed).status == "error"
    inspect_ai.eval_retry(str(failed), log_dir="theirs/again", display="none", ctl_server=False)
    run = evalharness.score("theirs")
    (model,) = run.models
    assert (model.name, model.metrics["test"]["accuracy"].value) == ("openai-api/local/m", 1)
    assert failed.name in told(run, "retried_logs")[0]


def test_a_recovered_log_replaces_the_one_that_crashed():
    log = read_eval_log(FIXTURE)
    log.status = "started"
    write_eval_log(log, "crashed.eval")
    assert len(evalharness.score(FIXTURE, "crashed.eval").models) == 1


def test_a_search_passes_over_our_own_runs_and_over_merged_shards(log_dir):
    evalharness.run(doubling(3), model=scripted("ours", doubler()), all_items=True)
    (log_dir / "set" / "whole.shards" / "0").mkdir(parents=True)
    shutil.copy(FIXTURE, log_dir / "set" / "whole.eval")
    shutil.copy(FIXTURE, log_dir / "set" / "whole.shards" / "0")
    assert [model.name for model in evalharness.score(log_dir).models] == ["mockllm/m"]


def test_a_setting_that_the_provider_drops_is_recorded(server):
    address = f"http://127.0.0.1:{server.server_port}/v1"
    models = [
        get_model(f"openai/{name}", base_url=address, api_key="placeholder", responses_api=False)
        for name in ("o3", "gpt-4o")
    ]
    run = evalharness.run(doubling(3), model=models, all_items=True)
    for found in (run, evalharness.score(run.path / "inspect")):
        (message,) = told(found, "dropped_settings")
        assert "openai/o3 was not sent temperature=0," in message


def test_replies_from_a_fallback_model_stop_a_verdict_until_vouched_for():
    def generate(input, *_):
        output = ModelOutput.from_content("m", doubler()(input[-1].text))
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        if number_in(input[-1].text) < 2:
            output.fallback = ModelFallback(model="m", fallback_model="spare")
        return output

    model = get_model("mockllm/m", custom_outputs=generate)
    run = evalharness.run(doubling(5), model=model, all_items=True)
    again = evalharness.run(doubling(5), model=model, all_items=True, reuse=run.id)
    policy = "candidate = 'mockllm/m'\nallow_unverified = true\nmax_test_looks = 9\n"
    for found in (run, again, evalharness.score(run.path / "inspect")):
        assert "spare answered 2 requests in place of m" in told(found, "fallback_replies")[0]
        for allow, verdict in (("", "invalid"), ("allow = ['fallback']", "pass")):
            Path("p.toml").write_text(
                f"{policy}{allow}\n[[rules]]\nmetric = 'accuracy'\nat_least = 0.3"
            )
            assert evalharness.gate(found, "p.toml").verdict == verdict


def test_the_first_model_of_an_eval_set_is_the_baseline():
    names = ["mockllm/old", "mockllm/newest", "mockllm/new"]
    models = [scripted(name.partition("/")[2], doubler()) for name in names]
    inspect_ai.eval_set(doubling(3), "set", model=models, display="none", ctl_server=False)
    run = evalharness.score("set")
    assert [model.name for model in run.models] == names and run.baseline == "mockllm/old"
    assert evalharness.score("set", models=names[:0:-1]).baseline == "mockllm/new"


@pytest.mark.parametrize("name", ["targets", "target", "prediction", "split"])
def test_an_option_for_tables_is_refused_beside_a_log(name):
    Path("answers.csv").write_text("id,target\n1,2\n")
    with pytest.raises(InputError, match=f"Leave out --{name}, which would change nothing"):
        evalharness.score(FIXTURE, **{name: "answers.csv"})
