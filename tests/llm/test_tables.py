import inspect_ai
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import evalharness
from evalharness import InputError
from tests.llm.support import block, scripted


def spotter(text):
    return "It is spam." if "call" in text.lower() else "Ham" if len(text) % 7 else "Not spam"


@pytest.fixture
def messages():
    words = ["please call me about prize number", "see you at the usual place at"]
    rows = [(f"{words[n % 3 > 0]} {n} today", ["spam", "ham"][n % 4 > 0]) for n in range(60)]
    return pd.DataFrame(rows, columns=["text", "label"])


def test_a_model_and_a_learner_stand_on_the_same_rows_of_the_sms_file(shared):
    options = {"names": ["label", "text"], "learners": ["naive-bayes"], "jobs": 1, "limit": 40}
    model = scripted("m", spotter)
    run = evalharness.run(shared / "data/csv/SMSSpamCollection", model=model, **options)
    run = evalharness.test(run, all=True, jobs=1)
    assert run.baseline == "dummy"
    for split in ("validation", "test"):
        ours, theirs = (block(run, name, split) for name in ("mockllm/m", "naive-bayes"))
        assert len(ours) == 40 and ours["item"].equals(theirs["item"])
        said = ours["prediction"].astype(object).fillna("none")
        expected = f1_score(ours["target"], said, labels=["ham", "spam"], average="macro")
        assert run.model("mockllm/m").metrics[split]["macro_f1"].value == pytest.approx(expected)


def test_with_folds_a_row_is_never_among_its_own_examples(messages):
    seen = []
    model = scripted("m", spotter, seen)
    run = evalharness.run(messages, model=model, learners=["dummy"], shots=4, jobs=1)
    assert run.split.folds == 5 and len(seen) == 48
    rows = block(run, "mockllm/m", "validation")["row"]
    assert set(rows) == set(block(run, "dummy", "validation")["row"])
    sealed = messages["text"].drop(rows)
    for examples, question in seen:
        assert question.partition("\n")[0] not in examples
        assert examples.count("ANSWER: spam") == examples.count("ANSWER: ham") == 2
        assert not any(text in examples + question for text in sealed)


def test_a_quantity_is_not_put_to_a_language_model():
    with pytest.raises(InputError, match="regression"):
        evalharness.run("diabetes-progression", model="mockllm/m", learners=["dummy"], jobs=1)


def test_a_table_is_handed_to_inspect_without_its_test_rows(messages, tmp_path):
    task = evalharness.inspect_task(messages)
    run = evalharness.run(messages, learners=["dummy"], jobs=1)
    assert {one.id for one in task.dataset} == set(block(run, "dummy", "validation")["row"])
    (log,) = inspect_ai.eval(
        task, model=scripted("m", spotter), epochs=2, display="none", ctl_server=False
    )
    marks = [sample.scores["label"].metadata for sample in log.samples]
    targets, said = [one["target"] for one in marks], [one["label"] or "none" for one in marks]
    expected = f1_score(targets, said, labels=["ham", "spam"], average="macro")
    found = {name: one.value for score in log.results.scores for name, one in score.metrics.items()}
    assert found["f_measure"] == pytest.approx(expected)
