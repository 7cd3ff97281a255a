"""Where runs are kept, which one is `latest`, and what no command may overwrite."""

import errno
import os

import pytest

import evalharness
from evalharness import InputError
from evalharness.store import log_folder
from tests.tables import table

POLICY = '[[rules]]\nmetric = "accuracy"\nat_least = 0.1\n'


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EVALHARNESS_LOG_DIR")
    table().to_csv("data.csv", index=False)
    (tmp_path / "policy.toml").write_text(POLICY)
    return evalharness.run("data.csv", learners=["logistic"], test=True, jobs=1)


def test_a_subfolder_shares_the_projects_count(project, tmp_path, monkeypatch):
    (tmp_path / "notebooks" / "logs").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "notebooks")
    assert evalharness.run("../data.csv", learners=["dummy"], test=True, jobs=1).test_looks == 2


def test_another_repository_has_logs_of_its_own(project, tmp_path, monkeypatch):
    (tmp_path / "other" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "other")
    assert log_folder().resolve() == tmp_path / "other" / "logs"


def test_an_unrelated_logs_folder_is_not_adopted(tmp_path, monkeypatch):
    monkeypatch.delenv("EVALHARNESS_LOG_DIR")
    for folder in ("logs/job", "work"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "logs/job/run.json").write_text('{"format_version": 1}')
    (tmp_path / "logs/ledger.sqlite").write_text("someone's accounts")
    monkeypatch.chdir(tmp_path / "work")
    assert log_folder().resolve() == tmp_path / "work" / "logs"


@pytest.mark.parametrize(
    "refused",
    [
        ["run", "dta.csv"],
        ["run", "data.csv", "--lerners", "tree"],
        ["run", "data.csv", "--learners", "tre", "--jobs", "1"],
        ["score", "data.csv"],
        ["study", "data.csv"],
    ],
)
def test_latest_is_not_the_run_before_a_refusal(project, cli, refused):
    assert cli(*refused).exit_code == 2
    found = cli("gate", "latest", "--policy", "policy.toml")
    assert found.exit_code == 2
    assert project.id in found.output
    assert cli("gate", project.id, "--policy", "policy.toml").exit_code == 0


def test_latest_returns_with_the_next_run_and_help_does_not_end_it(project, cli):
    with pytest.raises(InputError):
        evalharness.run("data.csv", lerners=["tree"])
    with pytest.raises(InputError, match="no latest run"):
        evalharness.load_run()
    made = evalharness.run("data.csv", learners=["dummy"], jobs=1)
    assert cli("run", "--help").exit_code == 0
    assert evalharness.load_run().id == made.id


def test_no_command_overwrites_an_input_or_evidence(project, cli, tmp_path):
    table(seed=1).to_csv("other.txt", index=False)
    evalharness.run("other.txt", learners=["dummy"], jobs=1)
    evalharness.generate_key("key")
    (tmp_path / "link.md").symlink_to("data.csv")
    gate = ["gate", project.id, "--policy", "policy.toml"]
    commands = [[*gate, "--markdown"], [*gate, "--junit"]]
    commands += [["report", project.id, "--format", "md", "--out"]]
    commands += [["export", project.id, "--format", "csv", "--out"]]
    commands += [["calibrate", "data.csv", "--scores", "a", "--human", "b", "--out"]]
    kept = ["data.csv", "other.txt", "link.md", "key", "logs/ledger.sqlite", "policy.toml"]
    for name in [*kept, project.path / "run.json"]:
        before = (tmp_path / name).read_bytes()
        for command in commands:
            assert "is not written" in " ".join(cli(*command, name).output.split()), command
            assert (tmp_path / name).read_bytes() == before
    assert cli(*gate, "--markdown", "same", "--junit", "same").exit_code == 2
    for _ in range(2):
        assert cli(*gate, "--markdown", "out/gate.md", "--junit", "gate.xml").exit_code == 0


def test_a_full_disk_names_the_path(project, cli, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert (
        "No space left on device: out.csv" in cli("export", project.id, "--out", "out.csv").output
    )
    assert "logs/" in cli("run", "data.csv", "--learners", "dummy", "--jobs", "1").output
