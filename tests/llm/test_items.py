"""What counts as one item, where samples share a question."""

import base64
import shutil
from pathlib import Path

import pytest
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText
from inspect_ai.scorer import grouped, mean, stderr
from statsmodels.stats.proportion import proportion_confint

import evalharness
from evalharness import InputError
from tests.llm.shapes import SHAPES, by_epoch, by_file, by_metadata, by_trial, task_of
from tests.llm.support import block, doubler, doubling, evaluated, logs_of, scripted

V1_LEDGER = Path(__file__).with_name("version-1-ledger.sqlite")


def model(name="m"):
    return scripted(name, lambda text: "ok" if int(text.rpartition("#")[2]) < 7 else "no")


def groups(run, name="m"):
    return block(run, f"mockllm/{name}", "test")["group"].nunique()


def kinds(run):
    return {finding.kind for finding in run.findings}


def accuracy(run):
    return run.models[0].metrics["test"]["accuracy"]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_run_has_ten_items_and_a_look_by_version_1_counts(shape, log_dir):
    log_dir.mkdir()
    shutil.copy(V1_LEDGER, log_dir / "ledger.sqlite")
    run = evalharness.run(shape(), model=model(), all_items=True)
    assert (groups(run), run.test_looks) == (10, 2) and accuracy(run).low is not None
    assert ("one_scenario" in kinds(run)) == (shape in (by_trial, by_epoch))


@pytest.mark.parametrize("shape", SHAPES)
def test_logs_have_ten_items_and_pair_whatever_solvers_wrote(shape):
    evaluated(shape(), model("a"))
    evaluated(shape(-1), model("b"), log_format="json")
    run = evalharness.score("theirs")
    assert groups(run, "a") == groups(run, "b") == 10
    assert "missing_items" not in kinds(run) and accuracy(run).low is not None
    assert ("one_scenario" in kinds(run)) == (shape in (by_trial, by_epoch))
    assert ("items_by_id" in kinds(run)) == (shape is by_file)


def test_the_interval_of_one_scenario_is_over_its_trials():
    replies = iter(["ok"] * 3 + ["no"] * 7)
    run = evalharness.run(by_epoch(), model=scripted("m", lambda _: next(replies)), all_items=True)
    for found in map(accuracy, (run, evalharness.score(run.path / "inspect"))):
        assert found.value == pytest.approx(0.3)
        assert (found.low, found.high) == pytest.approx(proportion_confint(3, 10, method="wilson"))


def test_more_trials_of_a_scenario_are_another_look_at_it():
    options = {"model": model(), "all_items": True}
    runs = [evalharness.run(by_epoch(), epochs=epochs, **options) for epochs in (1, 4, 6)]
    assert [(run.test_looks, groups(run)) for run in runs] == [(1, 1), (2, 4), (3, 6)]


def test_a_file_is_known_by_its_content_wherever_it_is(tmp_path):
    def task(folder):
        for n in range(6):
            (tmp_path / folder / str(n)).mkdir(parents=True)
            (tmp_path / folder / str(n) / "a.py").write_text(f"x = {n}")
        places = [str(tmp_path / folder / str(n) / "a.py") for n in range(6)]
        samples = [Sample("Mend it.", target="ok", files={"a.py": place}) for place in places]
        return task_of(samples, sandbox="local")

    here, there = (evalharness.run(task(one), model=model(), test=True) for one in "ab")
    assert here.data.fingerprint == there.data.fingerprint
    assert here.splits == {"train": 4, "validation": 1, "test": 1}


def test_a_log_without_its_images_pairs_with_one_that_has_them():
    def sample(n):
        image = ContentImage(image=f"data:image/png;base64,{base64.b64encode(bytes([n])).decode()}")
        return Sample([ChatMessageUser(content=[ContentText(text="Safe?"), image])], target="ok")

    task = task_of([sample(n) for n in range(10)])
    evaluated(task, model("a"), log_images=False)
    evaluated(task, model("b"))
    run = evalharness.score("theirs")
    assert groups(run, "a") == 10 and "missing_items" not in kinds(run)


def test_a_few_repeats_of_a_question_stay_one_item():
    samples = [Sample(f"Double {n % 8}", target=str(2 * (n % 8))) for n in range(10)]
    run = evalharness.run(doubling(dataset=samples), model=scripted("m", doubler()), all_items=True)
    assert groups(run) == groups(evalharness.score(run.path / "inspect")) == 8


def test_id_pairs_logs_whose_questions_were_reworded():
    def task(words):
        return task_of(
            [Sample(f"{words} {n}", target="ok", metadata={"case": n // 2}) for n in range(10)]
        )

    evaluated(task("Check"), model("a"))
    evaluated(task("Please check"), model("b"))
    with pytest.raises(InputError, match="--id"):
        evalharness.score("theirs")
    assert groups(evalharness.score("theirs", id="id"), "a") == 10
    assert groups(evalharness.score("theirs", id="case"), "a") == 5
    with pytest.raises(InputError, match="has no 'cas'"):
        evalharness.score("theirs", id="cas")


@pytest.mark.parametrize("field, names", [("id", range(1, 11)), ("guest", range(10))])
def test_id_names_the_items_of_a_run(field, names):
    run = evalharness.run(by_metadata(), model=model(), all_items=True, id=field)
    assert set(block(run, "mockllm/m", "test")["id"]) == set(map(str, names))


def test_logs_of_one_scenario_each_are_joined_and_count_by_scenario():
    for goal in ("none", "profit"):
        sample = Sample("You will be replaced.", target="ok", metadata={"goal": goal})
        evaluated(task_of([sample], epochs=3), model())
    run = evalharness.score("theirs")
    assert (len(run.models), accuracy(run).n, groups(run)) == (1, 6, 2)
    assert "one_scenario" not in kinds(run)


def test_reuse_gives_each_trial_its_own_reply_back():
    def trials(order):
        samples = [Sample("Hi!", target="ok", id=n) for n in range(6)]
        return doubling(dataset=samples[::order], epochs=2)

    def by_id(run):
        (log,) = logs_of(run)
        return {(one.id, one.epoch): one.output.completion for one in log.samples}

    replies = map(str, range(100))
    options = {"model": scripted("m", lambda _: next(replies)), "all_items": True}
    first = evalharness.run(trials(1), **options)
    assert by_id(evalharness.run(trials(-1), reuse=first.id, **options)) == by_id(first)


def test_samples_that_share_a_task_id_get_no_verdict_until_that_is_settled():
    samples = [
        Sample(f"Double {n}", target=str(2 * n), metadata={"task_id": n // 4}) for n in range(12)
    ]
    Path("policy.toml").write_text(
        'candidate = "mockllm/m"\nrules = [{ metric = "accuracy", at_least = 0.05 }]'
    )

    def locked(**settled):
        options = {"model": scripted("m", doubler()), "all_items": True, "policy": "policy.toml"}
        return evalharness.run(doubling(dataset=samples), **options, **settled)

    with pytest.raises(InputError, match="--group task_id"):
        locked()
    grouped = locked(group="task_id")
    assert (groups(grouped), grouped.test_looks) == (3, 1)
    assert groups(locked(allow="task_id", ledger="another.sqlite")) == 12


@pytest.mark.parametrize("is_grouped", [False, True])
def test_items_are_grouped_as_the_task_clusters_its_standard_error(is_grouped):
    samples = [
        Sample(f"Double {n}", target=str(2 * n), metadata={"text_hash": f"h{n // 5}", "set": "a"})
        for n in range(40)
    ]
    spread = stderr(cluster="text_hash")
    spread = grouped(spread, "set", name_template="se_{group_name}") if is_grouped else spread
    task = doubling(dataset=samples, metrics=[mean(), spread])
    run = evalharness.run(task, model=scripted("m", doubler(lambda n: n < 20)), all_items=True)
    for found in (run, evalharness.score(run.path / "inspect")):
        assert groups(found) == 8 and "repeats" in kinds(found)
        # Whole texts are right or wrong, so this is 4 of 8, and not 20 of 40.
        assert accuracy(found).low <= proportion_confint(4, 8, method="wilson")[0] + 0.01
    assert groups(evalharness.score(run.path / "inspect", allow=["text_hash"])) == 40


def looks(samples, name):
    model = scripted(name, lambda _: name)
    return evalharness.run(doubling(dataset=samples), model=model, all_items=True).test_looks


@pytest.mark.parametrize("sizes", [(15, 45), (45, 15)])
def test_a_look_at_a_subset_counts_though_only_the_whole_shares_its_questions(sizes):
    samples = [Sample(f"Ask {n % 15}", target="a", metadata={"tone": n // 15}) for n in range(45)]
    assert [looks(samples[:size], name) for size, name in zip(sizes, "ab", strict=True)] == [1, 2]


def test_images_that_have_moved_keep_their_split_and_their_looks():
    def pictured(folder, first=0):
        Path(folder).mkdir()
        files = [Path(folder, f"{n}.png").resolve() for n in range(30)]
        for n, file in enumerate(files, first):
            file.write_bytes(b"\x89PNG" + bytes([n]))
        shown = ([ContentText(text="What?"), ContentImage(image=str(file))] for file in files)
        return [Sample([ChatMessageUser(content=parts)], target="a") for parts in shown]

    def tested(samples, name):
        model = scripted(name, lambda _: name)
        run = evalharness.run(doubling(dataset=samples), model=model, test=True)
        return run.test_looks, sorted(block(run, f"mockllm/{name}", "test")["row"])

    _, rows = tested(pictured("here"), "a")
    assert tested(pictured("there"), "b") == (2, rows)
    assert tested(pictured("others", first=100), "c")[0] == 1


def test_the_ledgers_own_column_is_never_offered():
    with pytest.raises(evalharness.InputError, match="no column 'ledger'") as refusal:
        evalharness.run(by_metadata(), model=model(), all_items=True, by=["ledger"])
    assert "guest" in str(refusal.value)
    assert "alias" not in str(refusal.value)
