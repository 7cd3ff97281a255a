import math
import zipfile
from pathlib import Path

import pytest
from inspect_ai.dataset import Sample
from inspect_ai.model import Logprob, Logprobs, ModelOutput
from inspect_ai.scorer import includes

import evalharness
from evalharness.llm.replies import Journal
from tests.llm.support import doubler, doubling, scripted


def test_a_full_disk_names_the_journal():
    journal = Journal(None)
    journal.path = Path("/dev/full")
    with pytest.raises(OSError, match=r"No space left.*/dev/full"):
        journal.keep("key", ModelOutput.from_content("model", "reply"))


def test_a_reply_that_is_reused_gets_the_score_that_it_got_at_first(monkeypatch):
    monkeypatch.setenv("VAULT_TOKEN", key := "never-in-any-file-0123")
    texts = ["max(words, key=len)", "postgres://ann:example@db", "It is [redacted]", key]
    seen, task = [], doubling(dataset=[Sample(text, target=text) for text in texts])
    options = {"model": scripted("echo", str, seen), "all_items": True}
    first = evalharness.run(task, **options)
    again = evalharness.run(task, **options, reuse=first.id)
    assert [one.models[0].metrics["test"]["accuracy"].value for one in (first, again)] == [1, 1]
    assert seen[4:] == [[key]] and again.models[0].usage["test"].reused == 3
    assert not any(key in path.read_text() for path in first.path.parent.rglob("*.txt"))


def test_a_key_that_json_escapes_is_in_no_file(monkeypatch):
    monkeypatch.setenv("VAULT_PASSWORD", key := 'a"quote\\slash-never-kept')
    run = evalharness.run(doubling(4), model=scripted("leaky", lambda _: key), all_items=True)
    files = [path for path in run.path.parent.rglob("*") if path.is_file()]
    logs = [zipfile.ZipFile(path) for path in files if path.suffix == ".eval"]
    parts = [log.read(name) for log in logs for name in log.namelist()]
    assert any(b"[redacted]" in part for part in parts)
    assert not any(b"never-kept" in part for part in [*parts, *(one.read_bytes() for one in files)])


def test_a_reply_that_the_first_release_changed_is_asked_for_again():
    texts = {"changed": "max(words, key=[redacted]", "whole": "max(words)"}
    replies = {key: ModelOutput.from_content("m", text) for key, text in texts.items()}
    lines = [f"{key} {one.model_dump_json()}".encode() for key, one in replies.items()]
    assert list(Journal(None, lines).kept) == ["whole"]


def test_a_reply_that_ends_in_half_an_emoji_is_scored_and_kept():
    """Inspect scores it too."""
    seen, task = [], doubling(4, scorer=includes())
    model = scripted("cut", lambda text: f"{doubler()(text)} \ud83d", seen)
    first = evalharness.run(task, model=model, all_items=True)
    again = evalharness.run(task, model=model, all_items=True, reuse=first.id)
    assert [one.models[0].metrics["test"]["accuracy"].value for one in (first, again)] == [1, 1]
    assert len(seen) == 4


def test_a_reply_is_recalled_exactly(tmp_path):
    reply = ModelOutput.for_tool_call("m", "say", {"text": "é\r\n\ud83d"}, content="\\\ude00 😀")
    reply.choices[0].logprobs = Logprobs(content=[Logprob(token="a", logprob=-math.inf)])
    Journal(path := tmp_path / "journal.txt").keep("key", reply)
    assert Journal(path).recall("key", "") == reply
