from pathlib import Path

import anyio
import pytest
from inspect_ai import Epochs
from inspect_ai.scorer import SampleScore, match, metric

import evalharness
from benchmarks import stopping
from evalharness.core import InputError
from evalharness.data import load_dataset
from evalharness.store.ledger import ledger_of
from tests.decide.test_stages import Interrupter, failures
from tests.llm.support import doubler, doubling, logs_of, number_in, scripted

HEAD = 'candidate = "mockllm/new"\nbaseline = "mockllm/old"\n'
RULE = '[[rules]]\nmetric = "accuracy"\nbetter_by = 0.16\n'


def staged(task, new, old, policy="stop_early = true\n" + RULE, **options):
    Path("policy.toml").write_text(HEAD + policy)
    return evalharness.run(task, model=[new, old], policy="policy.toml", all_items=True, **options)


def pair(seen, wrong=lambda n: n % 4 == 0):
    return scripted("new", doubler(), seen), scripted("old", doubler(wrong), seen)


@pytest.mark.parametrize("all_items", [True, False])
def test_models_are_asked_at_once(all_items):
    begun = set()

    def waiting(name):
        model = scripted(name, str)
        generate = model.api.generate

        async def generate_later(**request):
            begun.add(name)
            with anyio.fail_after(20):
                while len(begun) < 2:
                    await anyio.sleep(0.01)
            return await generate(**request)

        model.api.generate = generate_later
        return model

    models = [waiting("new"), waiting("old")]
    run = evalharness.run(doubling(10), model=models, all_items=all_items)
    assert [model.details[run.scored_splits[0]].unscored for model in run.models] == [0, 0]


@pytest.mark.slow
def test_the_next_stage_is_begun_while_a_slow_reply_is_awaited_and_is_marked_opened():
    seen, slow = [], []
    new, old = pair(seen, lambda _: True)
    generate = old.api.generate

    async def one_is_slow(**request):
        if not slow:
            slow.append(request)
            with anyio.fail_after(60):
                while len(seen) < 2 * 81 - 1:
                    await anyio.sleep(0.01)
        return await generate(**request)

    old.api.generate = one_is_slow
    run = staged(doubling(100), new, old)
    verdict = evalharness.gate(run)
    assert (verdict.verdict, verdict.test_looks, verdict.rules[0].estimate.n) == ("pass", 1, 71)
    assert run.model("mockllm/old").details["test"].unscored == 0
    assert len(seen) == 162 and "Only 81 of 100 were asked" in run.account.seal
    assert [model.usage["test"].input_tokens for model in run.models] == [810, 810]
    assert sum(len(log.samples) for log in logs_of(run)) == 162 and not failures(run)
    dataset = load_dataset(run._task)
    opened = dataset.frame["question"][ledger_of(run).preview(dataset)[2].opened > 0]
    assert set(opened) == {text for (text,) in seen}


@pytest.mark.slow
def test_items_asked_ahead_in_a_slice_that_closes_are_opened_once_and_never_scored():
    seen, policy = [], f'stop_early = true\n{RULE}by = "parity"\n'
    run = staged(doubling(202), *pair(seen, lambda n: n % 2 or n % 10 == 0), policy)
    assert any(stage.unjudged for stage in run.staging.stages[:-1]) and not failures(run)
    assert len(seen) == 2 * run.staging.opened and evalharness.gate(run).test_looks == 1
    opened = ledger_of(run).preview(load_dataset(run._task))[2].opened
    assert (opened.max(), opened.sum()) == (1, run.staging.opened)


@pytest.mark.slow
def test_a_real_pair_makes_only_the_requests_that_it_reports(shared, tmp_path):
    table, _ = stopping.read(shared / "results/mmlu_pro/answers.csv.gz")
    names = "Meta-Llama-3-70B", "Meta-Llama-3-8B"
    run, verdict, requests = stopping.through_inspect(table, *names, tmp_path)
    judged, asked = verdict.rules[0].estimate.n, run.staging.opened
    assert asked == judged + min(max(judged // 10, 10), 50)
    assert (verdict.verdict, verdict.test_looks) == ("pass", 1)
    assert requests == dict.fromkeys(names, asked)
    assert f"about ${(len(table) - asked) * 2 * 0.002:,.2f}" in run.account.seal
    assert not failures(run)


@pytest.mark.slow
def test_an_interrupted_run_pays_nothing_twice_and_keeps_a_judged_failure():
    seen, failed = [], []

    def once_failing(text):
        if not failed:
            failed.append(number_in(text))
            raise RuntimeError("down")
        return doubler()(text)

    models = scripted("new", once_failing, seen), pair(seen)[1]
    with pytest.raises(KeyboardInterrupt):
        staged(doubling(400), *models, observer=Interrupter())
    verdict = evalharness.gate(run := staged(doubling(400), *models))
    assert (verdict.verdict, verdict.test_looks) == ("pass", 1)
    assert len(run.openings) > 2
    assert not {"test_reuse", "policy_cannot_pass"} & {one.kind for one in run.findings}
    assert len(seen) == 2 * run.staging.opened
    assert run.model("mockllm/new").details["test"].unscored == 1


@pytest.mark.slow
def test_a_changed_command_after_an_interruption_is_warned_of_its_look():
    with pytest.raises(KeyboardInterrupt):
        staged(doubling(400), *pair([]), observer=Interrupter())
    run = staged(doubling(400), *pair([]), seed=1)
    assert {"test_reuse", "policy_cannot_pass"} <= {one.kind for one in run.findings}
    assert evalharness.gate(run).test_looks == 2


@pytest.mark.slow
def test_a_stage_that_met_an_outage_is_not_judged():
    is_down = [True]

    def reply(text):
        if is_down and number_in(text) % 3 == 0:
            raise RuntimeError("down")
        return doubler()(text)

    models = scripted("new", reply), scripted("old", doubler(lambda n: n % 4))
    with pytest.raises(InputError, match="this stage was not judged"):
        staged(doubling(200), *models)
    is_down.clear()
    verdict = evalharness.gate(staged(doubling(200), *models))
    assert (verdict.verdict, verdict.test_looks, verdict.rules[0].worst_case) == ("pass", 1, None)


@metric
def squared():
    def compute(scores: list[SampleScore]) -> float:
        return (sum(one.score.as_float() for one in scores) / len(scores)) ** 2

    return compute


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "name", "epochs"),
    [
        (doubling(400, epochs=Epochs(2, "max")), "accuracy", 2),
        (doubling(400, scorer=match("exact"), metrics=[squared()]), "squared", 1),
    ],
)
def test_epochs_and_a_metric_of_the_whole_set(task, name, epochs):
    seen, rule = [], RULE.replace("accuracy", name) + "higher_is_better = true\n"
    rule = rule.replace("0.16", "0.28") if name == "squared" else rule
    run = staged(task, *pair(seen), "stop_early = true\n" + rule)
    verdict = evalharness.gate(run)
    assert verdict.verdict == "pass"
    assert len(run.openings) > 1
    assert len(seen) == 2 * epochs * run.staging.opened


@pytest.mark.slow
def test_each_trial_of_one_scenario_is_asked_afresh():
    seen = []
    old = scripted("old", doubler(lambda _: len(seen) % 4 == 0), seen)
    run = staged(doubling(1, epochs=200), scripted("new", doubler()), old)
    (rule,) = evalharness.gate(run).rules
    assert len(run.openings) > 1
    assert (len(seen), rule.estimate.value) == (rule.estimate.n, pytest.approx(0.25, abs=0.01))


@pytest.mark.slow
def test_an_extension_asks_only_the_new_items():
    seen = []
    models = pair(seen, lambda n: n % 3 == 0)
    first = staged(doubling(20), *models, "max_items = 1000\n" + RULE)
    assert evalharness.gate(first).verdict == "inconclusive"
    verdict = evalharness.gate(evalharness.run(doubling(160), extend=first))
    assert (verdict.verdict, verdict.test_looks, verdict.rules[0].estimate.n) == ("pass", 1, 160)
    assert len(seen) == 320
    with pytest.raises(InputError, match="differ in mockllm/old, mockllm/other"):
        evalharness.run(doubling(160), extend=first, model=[models[0], scripted("other", str)])
