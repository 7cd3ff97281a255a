"""Inspect's logs, read by `score` and written by `export`."""

import shutil
from pathlib import Path

import pytest
from inspect_ai.dataset import Sample
from inspect_ai.log import list_eval_logs, read_eval_log, write_eval_log

import evalharness
from evalharness import InputError
from evalharness.llm import exporting
from tests.llm.support import block, doubler, doubling, evaluated, number_in, scripted

FIXTURE = Path(__file__).with_name("doubling.eval")
"""Written by inspect-ai 0.3.299: 10 questions, of which 7 are right, 1 wrong and 2 errors."""


def accuracy(run, model=0):
    return run.models[model].metrics["test"]["accuracy"]


def test_errors_count_although_inspect_leaves_them_out():
    assert read_eval_log(FIXTURE).results.scores[0].metrics["accuracy"].value == 0.875
    run = evalharness.score(FIXTURE)
    found = accuracy(run)
    assert (found.value, found.low, found.high) == pytest.approx((0.7, 0.396778, 0.892209), 1e-5)
    assert run.models[0].details["test"].statuses == {"error": 2}
    assert run.data.name == read_eval_log(FIXTURE).eval.task
    assert run.isolation == "unverified"


def test_a_key_in_a_logs_headers_is_not_copied_into_the_run(tmp_path):
    log = read_eval_log(FIXTURE)
    log.eval.model_generate_config.extra_headers = {"x-api-key": "made-up-for-this-test", "a": "b"}
    write_eval_log(log, tmp_path / "keyed.eval")
    run = evalharness.score(tmp_path / "keyed.eval")
    assert run.models[0].identity["generate"]["extra_headers"] == {"a": "b"}
    assert "made-up-for-this-test" not in (run.path / "run.json").read_text()


def test_samples_are_paired_by_all_their_content_not_by_id():
    def task(order):
        # They differ only after the 1,024 characters that a sample's summary keeps.
        samples = [Sample(f"{'x' * 1100} Double {n}", target=str(2 * n)) for n in range(6)]
        return doubling(dataset=samples[::order])

    evaluated(task(1), scripted("a", doubler(lambda n: n < 2)))
    evaluated(task(-1), scripted("b", doubler(lambda n: n < 2)), log_format="json")
    run = evalharness.score("theirs")
    a, b = (block(run, f"mockllm/{name}", "test") for name in "ab")
    assert len(a) == 6 and a["score"].equals(b["score"]) and a["score"].sum() == 4
    assert not a["id"].equals(b["id"])


def test_epochs_make_one_item_and_must_agree():
    model = scripted("m", doubler(lambda n: n % 2))
    once, thrice = (evaluated(doubling(4), model, epochs=epochs) for epochs in (1, 3))
    run = evalharness.score(thrice)
    assert sorted(block(run, "mockllm/m", "test")["epochs:match"]) == [
        str([score] * 3) for score in (0.0, 0.0, 1.0, 1.0)
    ]
    assert accuracy(run).value == 0.5 and accuracy(run).low <= accuracy(evalharness.score(once)).low
    with pytest.raises(InputError, match="epochs"):
        evalharness.score(once, thrice)


def test_an_unfinished_log_does_not_shrink_the_denominator():
    log = read_eval_log(FIXTURE)
    log.samples, log.status = [one for one in log.samples if number_in(one.input) > 4], "cancelled"
    write_eval_log(log, "cut.eval")
    run = evalharness.score("cut.eval")
    assert (accuracy(run).value, accuracy(run).n) == (0.5, 10)


def test_two_logs_of_one_model_are_rivals_and_a_damaged_one_is_named():
    run = evalharness.score(FIXTURE, shutil.copy(FIXTURE, "again.eval"))
    assert [model.name for model in run.models] == ["mockllm/m (doubling)", "mockllm/m (again)"]
    Path("torn.eval").write_bytes(FIXTURE.read_bytes()[:500])
    with pytest.raises(InputError, match=r"torn\.eval cannot be read"):
        evalharness.score("torn.eval")


def test_a_table_run_is_exported_as_logs_that_inspect_reads(monkeypatch):
    run = evalharness.run("wine", learners=["naive-bayes"], jobs=1, test=True)
    logs = [
        read_eval_log(one) for one in list_eval_logs(str(evalharness.export(run, "out", "inspect")))
    ]
    assert {log.eval.model for log in logs} == {"dummy", "naive-bayes"}
    assert len({log.eval.task_id for log in logs}) == 2
    for log in logs:
        ours = run.model(log.eval.model).metrics["test"]
        assert log.status == "success" and len(log.samples) == run.splits["test"]
        assert log.results.scores[0].metrics["macro_f1"].value == ours["macro_f1"].value
        assert all(isinstance(one.metadata["p_class_0"], float) for one in log.samples)
    again = evalharness.score("out").model("naive-bayes").metrics["test"]
    assert again["macro_f1"].value == run.model("naive-bayes").metrics["test"]["macro_f1"].value

    monkeypatch.setattr(exporting, "MOST_SAMPLES", 5)
    path = next(evalharness.export(run, "capped", "inspect").glob("*naive*"))
    log = read_eval_log(path)
    assert len(log.samples) == 5 and "preview of 5 of 36" in log.eval.task
    assert log.results.scores[0].metrics["macro_f1"].value == again["macro_f1"].value
    with pytest.raises(InputError, match="preview"):
        evalharness.score(path)


def test_a_regression_is_exported():
    run = evalharness.run("diabetes-progression", learners=["dummy"], jobs=1)
    log = read_eval_log(next(evalharness.export(run, "out", "inspect").iterdir()))
    errors = [sample.scores["evalharness"].value for sample in log.samples]
    assert sum(errors) / len(errors) == pytest.approx(log.results.scores[0].metrics["mae"].value)


def test_a_language_model_is_exported_with_its_transcripts_and_our_figures():
    model = scripted("m", lambda text: str(2 * number_in(text) + 0 // number_in(text)))
    run = evalharness.run(doubling(4), model=model, all_items=True)
    log = read_eval_log(next(evalharness.export(run, "out", "inspect").iterdir()))
    assert [one.metrics["accuracy"].value for one in log.results.scores] == [0.75, 1]
    assert log.samples[1].messages[-1].text == "2"
    assert accuracy(evalharness.score("out")).value == 0.75
