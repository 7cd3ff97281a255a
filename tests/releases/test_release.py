"""One verdict over several tasks, and the ways in which a wrong pass might come of it."""

import shutil
from xml.etree import ElementTree

import pytest
from statsmodels.stats.proportion import proportion_confint

import evalharness
from evalharness import InputError, release

PASSES, FAILS, UNCLEAR = 180, 100, 150


def looks(verdict):
    return [task.test_looks for task in verdict.tasks]


@pytest.mark.parametrize(
    ("rights", "word", "code"),
    [
        ([PASSES, PASSES], "pass", 0),
        ([PASSES, UNCLEAR], "inconclusive", 3),
        ([UNCLEAR, FAILS], "fail", 1),
    ],
)
def test_the_gravest_task_decides(project, cli, tmp_path, rights, word, code):
    file = project.write(*(project.task(f"t{n}", right) for n, right in enumerate(rights)))
    result = cli("release", file, "--json", "--junit", tmp_path / "j.xml")
    assert (result.exit_code, result.json["verdict"]) == (code, word)
    assert [task["name"] for task in result.json["tasks"]] == ["t0", "t1"]
    assert bool(ElementTree.parse(tmp_path / "j.xml").findall(".//failure")) == (word != "pass")
    for name in ("latest", result.json["release"]):
        assert cli("gate", name).exit_code == code
        assert cli("show", name, "--json").json["verdict"] == word
    for task in result.json["tasks"]:
        policy = tmp_path / "policy.toml"
        policy.write_text(task["policy"]["text"])
        assert cli("gate", task["run"], "--policy", policy, "--json").json["rules"] == task["rules"]


def test_a_rule_has_the_interval_of_its_own_task(project):
    found = release(project.write(project.task("a", PASSES, "at_least = 0.7"))).tasks[0]
    estimate = found.rules[0].estimate
    expected = proportion_confint(PASSES, 200, found.alpha, "wilson")
    assert (estimate.low, estimate.high) == pytest.approx(expected)


def test_every_mistake_is_named_before_any_look(project, log_dir):
    tasks = [
        project.task("good", PASSES),
        project.task("metric", PASSES).replace("accuracy", "acuracy"),
        project.task("model", PASSES, more='candidate = "newer"'),
        project.task("absent"),
        project.task("column", PASSES, 'at_least = 0.5\nby = "hlaf"'),
        project.task("isolation", PASSES, more="allow_unverified = false"),
    ]
    with pytest.raises(InputError) as caught:
        release(project.write(*tasks))
    for words in ("mean accuracy", "'newer'", "absent.csv", "mean half", "allow_unverified"):
        assert words in str(caught.value)
    assert not list(log_dir.glob("2*"))
    assert looks(release(project.write(tasks[0]))) == [1]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda text: text + '[[rules]]\nmetric = "accuracy"\nat_least = 0.99', "No task would"),
        (lambda text: text.replace("[[tasks.rules]]", "[tasks.rules]"), "two brackets"),
        (lambda text: text.replace("baseline", "basline"), "mean baseline"),
        (lambda text: text + text[text.index("[[tasks]]") :], "More than one task"),
        (lambda text: text.replace("score =", 'stored = "x"\nscore ='), "exactly one"),
        (lambda text: text.replace("{ models", '{ api_key = "k", models'), "environment"),
        (lambda text: text.replace("{ models", '{ ledger = "other", models'), "itself sets"),
        (lambda text: text[: text.index("[[tasks.rules]]")], "at least one"),
        (lambda text: text[: text.index("[[tasks]]")], "needs ..tasks"),
    ],
)
def test_a_muddled_file_is_refused(project, edit, words):
    file = project.write(project.task("a", PASSES))
    file.write_text(edit(file.read_text()))
    with pytest.raises(InputError, match=words):
        release(file)


def test_the_same_file_again_is_the_same_release(project):
    file = project.write(project.task("a", PASSES))
    first = release(file)
    file.write_text("\ufeff# a comment\r\n" + file.read_text().replace("\n", "\r\n"), newline="")
    again = release(file)
    assert (again.release, again.digest, looks(again)) == (first.release, first.digest, [1])


@pytest.mark.parametrize("change", ["removed", "loosened", "renamed", "narrowed", "forgotten"])
def test_demands_cannot_be_dropped_once_results_are_seen(project, log_dir, change):
    good, bad = project.task("good", PASSES), project.task("bad", FAILS)
    assert release(project.write(good, bad)).verdict == "fail"
    tasks = {
        "loosened": [good, project.task("bad", rule="not_worse_by = 0.5")],
        "narrowed": [good, project.task("bad", options=', where = { half = "x" }')],
    }
    file = project.write(*tasks.get(change, [good]))
    if change == "renamed":
        file.write_text(file.read_text().replace("churn 2", "churn 2 final"))
    for folder in log_dir.glob("2*") if change == "forgotten" else []:
        shutil.rmtree(folder)
    verdict = release(file)
    assert verdict.verdict == evalharness.gate("latest").verdict == "invalid"
    assert "The policy has changed" in verdict.reasons[0]
    assert release(project.write(good, bad)).verdict == "fail"


def test_a_task_may_be_added(project):
    first = release(project.write(project.task("a", PASSES)))
    both = release(project.write(project.task("a"), project.task("b", PASSES)))
    assert (both.verdict, both.tasks[0].run) == ("pass", first.tasks[0].run)
    assert any(
        "before the file was locked" in note and "results: a." in note for note in both.notes
    )


def test_an_added_task_that_fails_undoes_the_earlier_pass(project, cli, tmp_path):
    first = release(project.write(project.task("a", PASSES))).release
    assert release(project.write(project.task("a"), project.task("b", FAILS))).verdict == "fail"
    assert cli("show", first, "--json").json["verdict"] == "stale"
    assert not evalharness.verify(first).ok
    verdict = evalharness.gate(first)
    assert (verdict.verdict, [one.code for one in verdict.objections]) == ("invalid", ["overruled"])
    evalharness.pack(first, out=tmp_path / "release.zip")
    assert evalharness.verify(tmp_path / "release.zip").ok


def test_a_release_that_failed_is_a_baseline_only_by_its_id(project):
    failed = release(project.write(project.task("a", FAILS)))
    top = 'name = "churn 3"\ncandidate = "old"\nallow_unverified = true\nprevious = "{}"'
    with pytest.raises(InputError, match=f"did not pass.*{failed.release}"):
        release(project.write(project.task("b", FAILS), top=top.format("churn 2")))
    verdict = release(project.write(project.task("b"), top=top.format(failed.release)))
    assert (verdict.verdict, verdict.baseline) == ("pass", "new")


SCORER = """from evalharness import scorer
import own_helper

@scorer(higher_is_better=True, bounds=(0, 1), name="own")
def own(target, prediction):
    return (target == prediction) * own_helper.CREDIT
"""


def scorer_in(folder, credit):
    folder.mkdir(exist_ok=True)
    (folder / "own.py").write_text(SCORER)
    (folder / "own_helper.py").write_text(f"CREDIT = {credit}")
    return folder / "own.py"


def task_with_a_scorer(project, name):
    options = f', scorers = ["{name}/own.py"]'
    return project.task(name, PASSES, "at_least = 0.7", options=options).replace("accuracy", "own")


def test_two_tasks_do_not_get_each_others_helper(project):
    files = [scorer_in(project.folder / name, credit) for name, credit in (("a", 1), ("b", 0.5))]
    with pytest.raises(InputError, match=r"a/own_helper.py.*b/own_helper.py"):
        release(project.write(*(task_with_a_scorer(project, name) for name in "ab")))
    for file, expected in zip(files * 2, [0.9, 0.45] * 2, strict=True):
        run = evalharness.score(project.folder / "a.csv", models=["new"], scorers=[file])
        assert run.models[0].metrics["test"]["own"].value == pytest.approx(expected)


def test_a_task_is_not_taken_as_done_once_its_helper_has_changed(project):
    scorer_in(project.folder / "a", 1)
    assert release(project.write(task_with_a_scorer(project, "a"))).verdict == "pass"
    scorer_in(project.folder / "a", 0.5)
    assert release(project.file).verdict == "fail"


def test_the_scorecard_lists_what_was_vouched_for(project, cli, tmp_path):
    assert release(project.write(project.task("a", FAILS))).verdict == "fail"
    file = project.folder / "a.csv"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[: FAILS + 1]))
    assert release(project.file).verdict == "invalid"
    project.write(project.task("a", more='allow = ["rescored"]'))
    result = cli("release", project.file, "--markdown", tmp_path / "v.md")
    assert result.exit_code == 0
    for text in result.output, (tmp_path / "v.md").read_text():
        assert "Vouched for: rescored in a." in text


def test_changed_answers_are_scored_again_and_cost_a_look(project):
    first = release(project.write(project.task("a", PASSES), project.task("b", FAILS)))
    project.answers("b", PASSES)
    second = release(project.file)
    assert second.release != first.release
    assert (second.verdict, looks(second)) == ("invalid", [1, 2])


def test_fail_fast_skips_the_rest_and_the_same_command_finishes_it(project):
    file = project.write(project.task("a", FAILS), project.task("b", PASSES))
    quick = release(file, fail_fast=True)
    assert (quick.verdict, quick.tasks[1].run) == ("fail", None)
    assert evalharness.verify(quick.release).ok
    whole = release(file)
    assert (whole.release, whole.tasks[1].verdict, looks(whole)) == (quick.release, "pass", [1, 1])


def test_a_task_that_breaks_is_no_pass_and_loses_nothing(project, monkeypatch):
    file = project.write(project.task("a", PASSES), project.task("b", PASSES))
    from evalharness.runner.importing import flow

    real = flow.record_look

    def breaks_on_b(run, *rest):
        return real(run, *rest) if run.data.name == "a.csv" else 1 / 0

    with monkeypatch.context() as patch:
        patch.setattr(flow, "record_look", breaks_on_b)
        broken = release(file)
    assert [broken.verdict, *(one.verdict for one in broken.tasks)] == [
        "invalid",
        "pass",
        "invalid",
    ]
    mended = release(file)
    assert (mended.verdict, mended.tasks[0].run) == ("pass", broken.tasks[0].run)


def test_no_older_release_stands_in_for_one_that_was_refused(project, cli):
    release(project.write(project.task("a", PASSES)))
    assert cli("release", project.write(project.task("absent"))).exit_code == 2
    assert cli("gate", "latest").exit_code == 2


def test_latest_is_a_run_once_a_run_is_newer(project):
    release(project.write(project.task("a", PASSES)))
    project.answers("b", PASSES)
    run = evalharness.score(project.folder / "b.csv", models=["old", "new"])
    assert evalharness.verify("latest").run == run.id


def test_a_stored_run_is_marked_and_must_hold_the_named_models(project):
    project.answers("a", PASSES)
    run = evalharness.score(project.folder / "a.csv", models=["old", "new"])
    task = f'[[tasks]]\nname = "a"\nstored = "{run.id}"\n[[tasks.rules]]\n'
    file = project.write(task + 'metric = "accuracy"\nat_least = 0.7')
    text = file.read_text()
    for old, new, words in [('"new"', '"newer"', "newer"), (run.id, "latest", "by its id")]:
        file.write_text(text.replace(old, new))
        with pytest.raises(InputError, match=words):
            release(file)
    file.write_text(text)
    verdict = release(file)
    assert verdict.verdict == "pass"
    assert any("Opened before the file was locked" in note for note in verdict.notes)
    assert not (run.path / "verdict.json").exists()


def test_two_tasks_may_not_both_open_one_test_set(project, log_dir):
    project.table()
    with pytest.raises(InputError, match="would each look at the same items"):
        release(project.write(project.learning("a"), project.learning("b", "at_least = 0.5")))
    assert not list(log_dir.glob("2*"))


@pytest.mark.slow
def test_a_plan_takes_no_look_and_changed_data_is_run_again(project):
    project.table()
    file = project.write(project.learning())
    rule = release(file, plan=True).tasks[0].rules[0]
    first = release(file)
    assert (first.verdict, looks(first), first.tasks[0].locked) == ("pass", [1], True)
    assert rule.items == first.tasks[0].rules[0].estimate.n
    assert rule.passes > 0.95
    assert release(file).tasks[0].run == first.tasks[0].run
    project.table(rows=420)
    second = release(file)
    assert second.tasks[0].run != first.tasks[0].run
    assert second.verdict == "invalid"


@pytest.mark.slow
@pytest.mark.parametrize("terms", ["", "stop_early = true\n"])
def test_a_rule_that_is_added_to_a_tested_task_costs_no_look(project, terms):
    def added(rule):
        task = f"{project.learning()}[[tasks.rules]]\n{rule}\n"
        return release(project.write(task, top=f'name = "2"\n{terms}'))

    project.table()
    first = release(project.write(project.learning(), top=f'name = "2"\n{terms}'))
    for mistake in ('"acc"', '"accuracy"\nby = "sex"', '"seconds_per_item"'):
        with pytest.raises(InputError, match="No task was run"):
            added(f"metric = {mistake}\nat_most = 0.5")
    second = added(auc := 'metric = "roc_auc"\nat_least = 0.6')
    (task,) = second.tasks
    assert (second.verdict, task.run, task.test_looks) == ("pass", first.tasks[0].run, 1)
    assert evalharness.verify(first.release).ok and evalharness.verify(second.release).ok
    assert evalharness.verify(task.run).ok and task.rules[0] == first.tasks[0].rules[0]
    assert "perhaps fitted to them: roc_auc at least 0.6." in " ".join(task.notes)
    assert task.rules[1].estimate.n == task.rules[0].estimate.n
    assert added(f'{auc}\n[[tasks.rules]]\nmetric = "brier"\nat_most = 0.001').verdict == "fail"
    assert evalharness.gate(first.release).verdict == "invalid"


@pytest.mark.slow
def test_a_task_with_an_added_rule_can_still_be_extended(project):
    def released(added="roc_auc", options="", bound=0.82):
        task = project.learning(rule=f"at_least = {bound}", options=options)
        task += f'[[tasks.rules]]\nmetric = "{added}"\nat_least = 0.8\n' * bool(added)
        return release(project.write(task, top='name = "2"\nmax_items = 5000\n'))

    project.table()
    released(added="")
    (before,) = released().tasks
    assert before.verdict == "inconclusive"
    project.table(rows=3000)
    extend = f', extend = "{before.run}"'
    for mistake in ({"added": "auk"}, {"bound": 0.7}):
        with pytest.raises(InputError, match="No task was run"):
            released(options=extend, **mistake)
    after = released(options=extend)
    (task,) = after.tasks
    assert (after.verdict, task.test_looks) == ("pass", 1) and evalharness.verify(after.release).ok
    assert [one.estimate.n for one in task.rules] == [80 + 2600] * 2
    assert released(options=extend).tasks[0].run == task.run


@pytest.mark.slow
def test_an_added_rule_with_no_worst_case_does_not_pass_on_a_few_stages(project):
    project.table(rows=3000)
    task = project.learning()
    release(project.write(task, top=(top := 'name = "2"\nstop_early = true\n')))
    task += '[[tasks.rules]]\nmetric = "log_loss"\nat_most = 5\n'
    added = release(project.write(task, top=top)).tasks[0].rules[1]
    assert (added.outcome, added.grounds[0].code) == ("inconclusive", "too_soon")


@pytest.mark.slow
def test_the_candidate_is_one_file_in_every_task_and_at_every_resumption(project):
    import joblib
    import pandas as pd
    from sklearn.linear_model import LogisticRegression

    def save(name, strength):
        rows = pd.DataFrame({"a": [-2.0, 2.0], "b": [0.0, 0.0]})
        joblib.dump(LogisticRegression(C=strength).fit(rows, [0, 1]), project.folder / name)

    def task(name, model):
        return (
            f'[[tasks]]\nname = "{name}"\nrun = "{name}.csv"\nbaseline = ""\n'
            f'options = {{ target = "y", fitted = {{ new = "{model}" }}, learners = [] }}\n'
            '[[tasks.rules]]\nmetric = "accuracy"\nat_least = 0.6\n'
        )

    project.table(name="a.csv"), project.table(300, "b.csv")
    save("one.pkl", 1), save("two.pkl", 2)
    with pytest.raises(InputError, match="A release has one candidate"):
        release(project.write(task("a", "one.pkl"), task("b", "two.pkl")))
    first = release(project.write(task("a", "one.pkl")))
    assert first.verdict == "pass"
    save("one.pkl", 3)
    second = release(project.file)
    assert (second.verdict, looks(second)) == ("invalid", [2])


@pytest.mark.slow
def test_the_advice_on_an_added_rule_is_a_step_that_works(project):
    def released(added=0.0, options=""):
        task = project.learning(options=options)
        task += f'[[tasks.rules]]\nmetric = "accuracy"\nat_least = {added}\n' * bool(added)
        return release(project.write(task, top='name = "2"\nmax_items = 5000\n'))

    project.table()
    assert released().verdict == "pass"
    verdict = released(0.82)
    assert "cannot be extended" in verdict.reasons[0] and "fresh_test = true" in verdict.reasons[0]
    project.table(rows=4000)
    with pytest.raises(InputError, match="added since needs a new test, with --fresh-test"):
        evalharness.run(extend=verdict.tasks[0].run)
    assert released(0.82, ", fresh_test = true").verdict == "pass"


@pytest.mark.slow
def test_a_release_says_how_to_extend_a_task_unless_an_added_rule_has_failed(project):
    project.table()
    task, top = project.learning(rule="at_least = 0.82"), 'name = "2"\nmax_items = 5000\n'
    verdict = release(project.write(task, top=top))
    assert f'extend = "{verdict.tasks[0].run}"' in verdict.notes[-1]
    task += '[[tasks.rules]]\nmetric = "accuracy"\nat_most = 0.5\n'
    verdict = release(project.write(task, top=top))
    assert verdict.verdict == "fail"
    assert "more test items" not in " ".join(verdict.notes + verdict.tasks[0].notes)


@pytest.mark.slow
def test_a_pack_says_when_only_the_data_can_confirm_its_verdict(project, tmp_path):
    project.table()
    task, top = project.learning(), 'name = "2"\n'
    release(project.write(task, top=top))
    task += '[[tasks.rules]]\nmetric = "accuracy"\nat_least = 0.5\nby = "b"\n'
    pack = evalharness.pack(release(project.write(task, top=top)).release, tmp_path / "2.zip")
    moved = shutil.move(project.folder / "table.csv", tmp_path / "moved.csv")
    found = evalharness.verify(pack)
    assert found.skipped("verdict") and found.headline.endswith("was not worked out again.")
    found = evalharness.verify(pack, data=moved)
    assert found.ok and not found.skipped("verdict") and "worked out" not in found.headline
    assert evalharness.report(pack, tmp_path / "2.md", data=moved).is_file()


def test_a_damaged_newest_release_says_how_to_go_on(project, log_dir):
    older = release(project.write(project.task("a", PASSES)))
    file = project.write(project.task("a"), project.task("b", PASSES))
    (damaged := log_dir / release(file).release / "release.json").write_text("{")
    with pytest.raises(InputError, match="repeat its `release` command") as refusal:
        evalharness.gate("latest")
    assert str(damaged) in str(refusal.value)
    assert evalharness.gate(older.release).verdict == "pass"
    assert release(file).release == evalharness.gate("latest").release
