import json

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import choice
from inspect_ai.solver import multiple_choice
from statsmodels.stats.proportion import proportion_confint

import evalharness
from evalharness import InputError
from tests.llm.support import block, doubler, doubling, logs_of, number_in, scripted
from tests.stats.reference import wilson_or_exact


def asked(seen):
    return {number_in(conversation[-1]) for conversation in seen}


def test_only_validation_items_are_asked_until_the_test_opens():
    seen = []
    old, new = scripted("old", doubler(lambda n: n % 2), seen), scripted("new", doubler(), seen)
    run = evalharness.run(doubling(), model=[old, new, scripted("worst", lambda _: "no")])
    validation = asked(seen)
    assert run.splits == {"train": 12, "validation": 4, "test": 4}
    assert validation == set(block(run, "mockllm/new", "validation")["row"])
    assert {len(log.samples) for log in logs_of(run)} == {4}
    assert (run.baseline, run.selected, run.test_looks) == ("mockllm/old", "mockllm/new", 0)
    assert "not pretraining" in run.findings[-1].message

    seen.clear()
    run = evalharness.test(run)
    assert len(asked(seen)) == 4 and not asked(seen) & validation
    assert run.openings[0].models == ["mockllm/old", "mockllm/new"] and run.test_looks == 1
    assert "Double" not in (run.path / "run.json").read_text()


def test_prompts_are_chosen_on_validation_and_examples_come_from_training():
    seen = []
    model = scripted("m", lambda text: doubler()(text) if "Careful" in text else "no", seen)
    prompts = ["Hurry.", "Careful: {question} {now}"]
    run = evalharness.run(doubling(), model=model, prompts=prompts, shots=3, test=True)
    result = run.models[0]
    assert [one.score for one in result.candidates] == [0, 1]
    assert result.params == {"prompt": prompts[1]}
    assert result.metrics["test"]["accuracy"].value == 1
    is_careful = [text.endswith("{now}") for _, text in seen]
    # The two prompts are tried at once, and only the winner goes on to the test.
    assert sorted(is_careful[:8]) == [False] * 4 + [True] * 4 and is_careful[8:] == [True] * 4
    (examples,) = {system for system, _ in seen}
    shown = {number_in(part) for part in examples.split("\n\n")[1:]}
    assert len(shown) == 3 and not shown & asked(seen)
    assert all(one.input.startswith("Double") for log in logs_of(run) for one in log.samples)


def test_a_limit_takes_the_first_items_by_hash():
    model = scripted("m", doubler())
    whole, part = (
        evalharness.run(doubling(30), model=model, limit=n, test=True) for n in (None, 2)
    )
    for split in ("validation", "test"):
        first = sorted(block(whole, "mockllm/m", split)["item"])[:2]
        assert list(block(part, "mockllm/m", split)["item"]) == first
    assert part.test_looks == 2


def test_all_items_is_one_look_and_recovers_a_planted_error_rate():
    models = [scripted("a", doubler(lambda n: n % 4 == 0)), scripted("b", doubler())]
    run = evalharness.run(doubling(), model=models, all_items=True, by="parity")
    found = run.model("mockllm/a").metrics["test"]["accuracy"]
    assert (found.value, found.n, run.test_looks, run.selected) == (0.75, 20, 1, None)
    assert (found.low, found.high) == pytest.approx(wilson_or_exact(15, 20))
    assert set(block(run, "mockllm/a", "test")["by:parity"]) == {"even", "odd"}
    assert evalharness.run(doubling(), model=models[1], test=True).test_looks == 2


def test_a_small_trial_does_not_spend_a_benchmark():
    model = scripted("m", doubler())
    evalharness.run(doubling(), model=model, limit=1)
    assert evalharness.run(doubling(), model=model, all_items=True).test_looks == 1


@pytest.mark.parametrize("options", [{"shots": 1}, {"prompts": ["a", "b"]}])
def test_all_items_leaves_nothing_to_choose_with(options, log_dir):
    with pytest.raises(InputError, match="--all-items"):
        evalharness.run(doubling(), model="mockllm/model", all_items=True, **options)
    assert not list(log_dir.iterdir())


def test_an_item_is_known_whatever_its_id_place_or_order_of_choices():
    def quiz(order, id):
        samples = [
            Sample(f"Double {n}", [str(2 * n), "none"][::order], "AB"[::order][0], id=id)
            for n in range(10)
        ]
        return Task(samples[::order], solver=multiple_choice(), scorer=choice())

    model = scripted("m", lambda text: "ANSWER: A")
    first, second = (
        evalharness.run(quiz(*way), model=model, all_items=True)
        for way in ((1, None), (-1, "same"))
    )
    assert first.data.fingerprint == second.data.fingerprint and second.test_looks == 2
    one, other = (block(run, "mockllm/m", "test") for run in (first, second))
    assert one[["item", "target"]].equals(other[["item", "target"]])
    assert (one["score"].mean(), other["score"].mean(), len(other)) == (1, 0, 10)
    assert set(other["prediction"]) == {"none"}


def test_epochs_stay_together_and_count_once():
    run = evalharness.run(doubling(epochs=3), model=scripted("m", doubler()), test=True)
    answers = block(run, "mockllm/m", "test")
    assert list(answers["epochs:match"]) == ["[1.0, 1.0, 1.0]"] * 4
    lowest = proportion_confint(4, 4, method="wilson")[0]
    assert run.models[0].metrics["test"]["accuracy"].low <= lowest + 1e-9
    assert "seed" not in run.models[0].identity["generate"]


def test_a_task_file_is_run_tested_and_checked_from_the_command_line(cli, task_file, tmp_path):
    models = ["--model", "mockllm/model", "--model", "mockllm/other"]
    made = cli("run", task_file, "-T", "count=15", *models, "-G", "max_tokens=9", "--json")
    assert json.loads(made.stdout)["splits"]["validation"] == 3
    task_file.write_text((text := task_file.read_text()) + "# changed\n")
    assert "has changed" in cli("test", "latest").output
    task_file.write_text(text)
    tested = cli("test", "latest", "--all")
    assert tested.exit_code == 0 and "Tokens in" in tested.output
    assert max(map(len, tested.output.splitlines())) <= 80
    assert {log.plan.config.max_tokens for log in logs_of(evalharness.load_run())} == {9}

    (tmp_path / "policy.toml").write_text('[[rules]]\nmetric = "accuracy"\nat_least = 0.9\n')
    compared = cli("compare", "latest")
    assert compared.exit_code == 0, compared.output
    assert cli("gate", "latest", "--policy", "policy.toml").exit_code == 1
    assert cli("verify", "latest").exit_code == 0
    assert cli("export", "latest", "--out", "answers.csv").exit_code == 0
