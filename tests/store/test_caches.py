"""The caches stay within their sizes, and nothing that a run could resume from is lost."""

import os
from itertools import count

import pandas as pd
import pytest

import evalharness
from evalharness.learners.cache import FitCache
from evalharness.learners.jobs import Trial
from evalharness.learners.output import Output
from evalharness.store import caches, save_run

BLOCK = 4096


@pytest.fixture(autouse=True)
def small_caches(monkeypatch):
    monkeypatch.setattr(caches, "FIT_BYTES", 2 * BLOCK)
    monkeypatch.setattr(caches, "REPLY_BYTES", BLOCK)
    monkeypatch.setattr(caches, "CHECK_SECONDS", 0)


def scored():
    return evalharness.score(pd.DataFrame({"id": range(4), "correct": [1, 0, 1, 1]}))


@pytest.fixture
def journal(log_dir):
    """Makes one for a run, each later than the last."""
    clock = count(1)

    def make(run):
        path = log_dir / ".cache" / "replies" / run / "model.txt"
        path.parent.mkdir(parents=True)
        path.write_text("a paid reply")
        os.utime(path, (when := next(clock), when))
        return path

    return make


def test_the_fit_that_was_used_longest_ago_goes_when_a_run_ends(log_dir):
    fits = FitCache(log_dir / ".cache")
    for when, key in enumerate("abc", 1):
        fits.put(key, Trial(Output(pd.Series([0, 1]).to_numpy())))
        os.utime(fits._path(key), (when, when))
    assert fits.get("a")
    scored()
    assert [key for key in "abc" if fits.get(key)] == ["a", "c"]


def test_replies_go_oldest_first_unless_their_run_is_unfinished(log_dir, journal):
    runs = {name: scored() for name in ("done", "cut short", "running", "failed", "damaged", "new")}
    runs["running"].status, runs["failed"].models[0].status = "running", "failed"
    save_run(runs["running"])
    save_run(runs["failed"])
    (runs["damaged"].path / "run.json").write_text("{")
    paths = {"deleted": journal("gone")} | {name: journal(run.id) for name, run in runs.items()}
    paths["cut short"].with_name("unfinished").touch()
    caches.trim_caches(log_dir)
    assert [name for name, path in paths.items() if not path.read_text()] == ["deleted", "done"]


def test_dropping_replies_does_not_bring_back_those_of_an_older_attempt(log_dir):
    from evalharness.llm.replies import Journals

    def journals(name, reuse=None):
        return Journals(log_dir / name, resume=True, reuse=reuse, announce=said.append)

    said = []

    for name, model in (("1", "old"), ("2", "old"), ("3", "other")):
        journals(name).begin()
        path = journals(name).of({"model": model}).path
        path.write_text("a paid reply")
        if name != "1":
            path.with_name("unfinished").unlink()
    for when, path in enumerate(sorted(log_dir.rglob("*.txt"))):
        os.utime(path, (when, when))
    caches.trim_caches(log_dir)
    assert [path.stat().st_size > 0 for path in sorted(log_dir.rglob("*.txt"))] == [1, 0, 1]
    journals("4").begin()
    assert not journals("4").of({"model": "old"}).path.exists()
    journals("5", reuse=log_dir / "3")
    assert not said
    journals("5", reuse=log_dir / "2")
    assert "were dropped" in said[0]


def test_a_check_is_not_repeated_at_once(log_dir, journal, monkeypatch):
    monkeypatch.setattr(caches, "CHECK_SECONDS", 600)
    scored()
    old, _ = journal("old"), journal("new")
    scored()
    assert old.read_text()
    os.utime(log_dir / ".cache" / "checked", (0, 0))
    scored()
    assert not old.read_text()
