"""What holds of a run's verdict and report holds of a release's."""

import errno
import os
from xml.etree import ElementTree

import pandas as pd
import pytest
import yaml

import evalharness
from evalharness import InputError
from evalharness.reports.stamp import Stamp
from evalharness.runner.importing import flow
from evalharness.scoring import SCORERS
from tests.viewer.support import Visitor

PASSES, FAILS = 180, 100


def test_a_sound_report_from_other_code_is_not_called_edited(project, tmp_path):
    passed = evalharness.release(project.write(project.task("a", PASSES)))
    path = evalharness.report(passed.release, tmp_path / "r.md")
    stamp = Stamp.found_in(text := path.read_text())
    text = text.replace(stamp.token, stamp.model_copy(update={"version": "0.1.9"}).token)
    path.write_text(text := text.replace("How sure it is", "How certain it is"))
    found = evalharness.check_report(passed.release, path)
    assert found.ok and found.headline.startswith("PARTLY CHECKED")
    for before, after in (("PASS", "FAIL"), ("0.100", "0.300")):
        path.write_text(text.replace(before, after))
        assert not evalharness.check_report(passed.release, path).ok


def test_a_tasks_error_may_quote_the_data_so_only_details_show_it(project, tmp_path, monkeypatch):
    monkeypatch.setattr(flow, "record_look", lambda *_: float("a patient's name"))
    broken = evalharness.release(project.write(project.task("a", PASSES)))
    for details in (False, True):
        report = evalharness.report(broken.release, tmp_path / "r.md", details=details)
        assert ("a patient's name" in report.read_text()) == details


def test_a_model_card_credits_each_figure_to_the_model_that_earned_it(project, tmp_path):
    other = project.task("b", 190, "at_least = 0.5", 'candidate = "old"\nbaseline = ""')
    verdict = evalharness.release(project.write(project.task("a", PASSES), other))
    card = evalharness.report(verdict.release, tmp_path / "README.md", "model-card").read_text()
    found = [
        (model["name"], metric["value"])
        for model in yaml.safe_load(card.split("---\n")[1])["model-index"]
        for result in model["results"]
        for metric in result["metrics"]
        if metric["type"] == "accuracy"
    ]
    assert found == [("new", PASSES / 200), ("old", 160 / 200)]


def test_a_reviewer_needs_no_scorer_that_no_rule_uses(project, tmp_path, request):
    request.addfinalizer(lambda: SCORERS.pop("slips", None))
    (project.folder / "slips.py").write_text(
        "from evalharness import scorer\n"
        "@scorer(higher_is_better=False, bounds=(0, 1))\n"
        "def slips(target, prediction):\n    return target != prediction\n"
    )
    task = project.task("a", PASSES, options=', scorers = ["slips.py"], metric = "slips"')
    verdict = evalharness.release(project.write(task))
    del SCORERS["slips"]
    report = evalharness.report(verdict.release, tmp_path / "r.md")
    assert "own scorers are as stored" in report.read_text()
    assert evalharness.check_report(verdict.release, report).ok


def test_a_skipped_task_is_not_green_in_ci(project, cli, tmp_path):
    file = project.write(project.task("a", FAILS), project.task("b", PASSES))
    cli("release", file, "--fail-fast", "--junit", tmp_path / "gate.xml")
    suites = ElementTree.parse(tmp_path / "gate.xml").getroot()
    assert [one.get("failures") for one in suites] == ["1", "1", "1"]


def test_a_notebook_gives_the_verdict_and_not_only_the_rules_that_passed(project, log_dir):
    passed = evalharness.release(project.write(project.task("a", PASSES)))
    record = log_dir / passed.release / "release.json"
    record.write_text(record.read_text().replace("churn 2", "churn 3", 1))
    assert "INVALID EVIDENCE" in evalharness.gate(passed.release)._repr_html_()


def test_a_pass_is_not_left_in_place_of_a_verdict_that_cannot_be_stored(
    project, log_dir, monkeypatch
):
    passed = evalharness.release(project.write(project.task("a", PASSES)))
    (log_dir / passed.tasks[0].run / "run.json").unlink()

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="invalid, cannot be stored"):
        evalharness.gate(passed.release)
    assert not (log_dir / passed.release / "verdict.json").exists()


def test_the_scorecard_shows_the_worst_case_that_decided_a_rule(project, tmp_path):
    task = project.task("a", 200, "at_least = 0.5")
    answers = pd.read_csv(project.folder / "a.csv")
    answers.assign(old=answers["old"].mask(answers.index < 40)).to_csv(
        project.folder / "a.csv", index=False
    )
    verdict = evalharness.release(project.write(task.replace("at_least = 0.5", "better_by = 0.25")))
    (rule,) = verdict.tasks[0].rules
    assert rule.outcome == "inconclusive" and rule.estimate.low > 0.25
    text = evalharness.report(verdict.release, tmp_path / "r.md").read_text()
    assert f"| {rule.worst_case} |" in text.partition("## Task")[0]
    page = evalharness.report(verdict.release, tmp_path / "r.html").read_text()
    assert f"at worst {rule.worst_case}, needs above 0.25: inconclusive" in page


def test_a_stale_pass_is_not_drawn_clearing_its_rules(project, log_dir):
    passed = evalharness.release(project.write(project.task("a", PASSES)))
    visitor, address = Visitor(log_dir), f"/releases/{passed.release}"
    assert visitor.page(address).select("img[src*='chart=bounds']")
    (log_dir / passed.tasks[0].run / "predictions.parquet").unlink()
    assert not visitor.page(address).select("img[src*='chart=bounds']")


def test_a_command_for_runs_says_that_it_was_given_a_release(project):
    verdict = evalharness.release(project.write(project.task("a", 190)))
    with pytest.raises(InputError, match="Name the run of one of its tasks"):
        evalharness.predict(verdict.release, project.folder / "a.csv")


def test_no_command_guesses_which_of_a_releases_runs_is_the_latest(project, cli, tmp_path):
    tasks = [project.task("a", 190), project.task("b", 180)]
    only = evalharness.release(project.write(tasks[0])).tasks[0].run
    assert evalharness.load_run("latest").id == only
    verdict = evalharness.release(project.write(*tasks))
    out = ["--out", tmp_path / "out.csv"]
    commands = [["compare"], ["test"], ["analyse"], ["export", *out]]
    with pytest.raises(InputError, match=f"b: {verdict.tasks[1].run}"):
        evalharness.predict("latest", project.folder / "a.csv")
    for command in [*commands, ["review", "--items", 9, *out], ["run", "--extend"]]:
        for name in ("latest", verdict.release[:-2]):
            found = cli(*command, name)
            assert found.exit_code == 2 and f"a: {only}" in found.output, found.output
