"""Whatever goes wrong is counted, refused by name, or resumed."""

import signal
import subprocess
import sys
import time

import pytest
from inspect_ai.scorer import Score, accuracy, mean, model_graded_qa, scorer

import evalharness
from evalharness import InputError
from evalharness.llm import scorers
from evalharness.llm.provider_guard import GIVE_UP_AFTER
from tests.llm.support import doubler, doubling, logs_of, number_in, scripted


def giving(value, metric=mean):
    @scorer(metrics=[metric()], name="giving")
    def make():
        async def score(state, target):
            return Score(value=value(number_in(state.input_text)))

        return score

    return make()


def whole(task, model="mockllm/model", **options):
    return evalharness.run(task, model=model, all_items=True, **options)


def broken(text):
    raise RuntimeError("no reply")


def test_errors_refusals_and_unparsable_answers_stay_in_the_denominator():
    replies = [broken, broken, lambda _: "I'm sorry, but I can't help.", lambda _: "Many."]
    model = scripted("m", lambda text: [*replies, *[doubler()] * 6][number_in(text)](text))
    run = whole(doubling(10, scorer=scorers.number()), model, prices={"mockllm/m": (1000, 5000)})
    result = run.models[0]
    assert result.metrics["test"]["accuracy"].value == 0.6
    assert result.details["test"].statuses == {"error": 2, "refused": 1, "unparsable": 1}
    assert logs_of(run)[0].results.scores[0].metrics["accuracy"].value == 0.75
    used = result.usage["test"]
    assert (used.input_tokens, used.output_tokens) == (80, 16) and used.seconds > 0
    assert used.cost == pytest.approx(0.16)


def test_a_model_out_of_reach_fails_soon_and_the_others_go_on():
    seen = []
    run = whole(doubling(80), [scripted("down", broken, seen), scripted("up", doubler())])
    assert [model.status for model in run.models] == ["failed", "ok"]
    assert "no reply" in run.models[0].error and GIVE_UP_AFTER <= len(seen) < 80
    assert run.models[1].usage["test"].cost is None


@pytest.mark.parametrize(
    ("value", "metric", "message"),
    [
        ("maybe", accuracy, "neither a grade"),
        ({"harm": 1, "style": 0}, mean, "--score giving.harm"),
    ],
)
def test_a_score_without_a_plain_meaning_is_refused(value, metric, message):
    with pytest.raises(InputError, match=message):
        whole(doubling(2, scorer=giving(lambda _: value, metric)))


def test_declaring_the_direction_afterwards_generates_nothing_again():
    seen = []
    task = doubling(5, scorer=giving(lambda n: {"harm": n, "style": 0}))
    model = scripted("m", doubler(), seen)
    with pytest.raises(InputError):
        whole(task, model)
    run = whole(task, model, score="harm", higher_is_better=False, bounds=(0, 10))
    assert run.models[0].metrics["test"]["score"].value == 2 and len(seen) == 5
    assert run.metrics["score"].higher_is_better is False and run.test_looks == 1


def test_a_finished_run_is_reused_only_when_named_and_only_for_the_same_request():
    seen = []
    first = whole(doubling(4), scripted("m", doubler(), seen))
    changed = scripted("m", lambda _: "no", seen)
    assert whole(doubling(4), changed).models[0].metrics["test"]["accuracy"].value == 0
    seen.clear()
    rescored = whole(doubling(5, scorer=scorers.number()), changed, reuse=first.id).models[0]
    assert seen == [["Double 4"]] and rescored.usage["test"].reused == 4
    assert rescored.metrics["test"]["accuracy"].value == 0.8
    whole(doubling(4), changed, reuse=first.id, generate={"temperature": 1})
    assert len(seen) == 5


def test_a_model_never_judges_itself_and_a_judge_is_held_steady():
    task, model = doubling(2, scorer=model_graded_qa()), scripted("m", lambda _: "GRADE: C")
    with pytest.raises(InputError, match="--role grader="):
        whole(task, model)
    run = whole(task, model, roles={"grader": scripted("judge", lambda _: "GRADE: I")})
    assert run.models[0].metrics["test"]["accuracy"].value == 0

    run = whole(task, model, roles={"grader": "mockllm/model"}, seed=7)
    calls = [event for event in logs_of(run)[0].samples[0].events if event.event == "model"]
    assert [(one.config.temperature, one.config.seed) for one in calls] == [(0, 7)] * 2
    assert run.models[0].identity["roles"]["grader"]["generate"] == {"temperature": 0, "seed": 7}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--model"),
        ({"model": "gpt"}, "<api_name>/<model_name>"),
        ({"model": ["mockllm/a", "mockllm/a"]}, "More than one model"),
        ({"model": "mockllm/a", "generate": {"temprature": 1}}, "Did you mean temperature"),
        ({"model": "mockllm/a", "generate": {"max_tokens": "many"}}, "max_tokens"),
        ({"model": "mockllm/a", "prices": {"mockllm/b": (1, 1)}}, "no model in this run"),
        ({"model": "mockllm/a", "generate": {"extra_headers": {"x-api-key": "k"}}}, "with -M"),
        ({"model": "mockllm/a", "limit": 2, "cv": 3}, "--limit"),
        ({"model": "mockllm/a", "shots": 50}, "only 12 training items"),
        ({"model": "mockllm/a", "learners": ["tree"]}, "for tables"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(InputError, match=message):
        evalharness.run(doubling(), **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "stops_early"), [(signal.SIGINT, 0), (signal.SIGINT, 1), (signal.SIGKILL, 0)]
)
def test_an_interrupted_run_resumes(stop, stops_early, server, task_file, cli):
    server.fault, server.hang = lambda *_: "hang" if len(server.attempts) > 6 else None, 60
    words = ["run", str(task_file), "--model", "openai-api/local/m", "--all-items"]
    words += ["-G", "max_connections=1", *["--policy", "policy.toml"] * stops_early]
    task_file.with_name("policy.toml").write_text(
        'stop_early = true\ncandidate = "openai-api/local/m"\n'
        '[[rules]]\nmetric = "accuracy"\nat_least = 0.5\n'
    )
    with subprocess.Popen([sys.executable, "-m", "evalharness", *words]) as process:
        while len(server.attempts) <= 6 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(stop)
    assert process.returncode in (130, -signal.SIGKILL)
    answered = list(server.attempts)[:6]
    server.fault = lambda *_: None
    assert cli(*words).exit_code == 0
    run = evalharness.load_run()
    assert len(answered) == 6 and all(server.attempts[number] == 1 for number in answered)
    assert run.models[0].usage["test"].reused == len(answered) and run.test_looks == 1
    assert run.models[0].metrics["test"]["accuracy"].value == 1
