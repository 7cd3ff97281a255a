"""A huge sample makes no huge page, and one item is read without the rest of its log."""

import pytest

import evalharness
from tests.viewer.support import rows, text


@pytest.mark.slow
def test_a_sample_with_7000_events_and_7000_items_of_score_metadata(visitor, tmp_path, monkeypatch):
    import inspect_ai
    from inspect_ai.event import InfoEvent
    from inspect_ai.log import read_eval_log, write_eval_log

    from tests.llm.support import doubler, doubling, scripted

    model = scripted("wordy", doubler(wrong=lambda number: number < 15))
    (done,) = inspect_ai.eval(
        doubling(60), model=model, log_dir=str(tmp_path / "made"), display="none"
    )
    log = read_eval_log(done.location)
    log.samples[0].events += [InfoEvent(data=f"step {number}") for number in range(7000)]
    (score,) = log.samples[0].scores.values()
    score.metadata, score.answer = {f"key {n}": n for n in range(7000)}, "word " * 7000
    write_eval_log(log, tmp_path / "large.eval")
    run = evalharness.score(tmp_path / "large.eval")

    assert "accuracy 0.750" in text(visitor.page(f"/runs/{run.id}"))
    listed = visitor.settled(f"/runs/{run.id}/items")
    assert len(rows(listed, "items")) == 50 and len(str(listed)) < 40_000
    assert "1–50 of 60" in text(listed)
    assert rows(listed, "items")[0][1] == "Double 0"

    for whole in ("_places", "read_eval_log_samples_by_id"):
        monkeypatch.delattr(f"evalharness.llm.transcripts.{whole}")
    item = visitor.page(listed.select_one("#items-table a")["href"])
    assert text(item.select_one(".reply p")) == "no" and len(str(item)) < 60_000
    assert "no digest to check it by" in text(item)

    (tmp_path / "large.eval").unlink()
    assert "no longer in" in text(visitor.page(f"/runs/{run.id}/items"))


def test_a_log_is_hashed_once_and_its_replies_are_not_shown_after_an_edit(visitor, monkeypatch):
    from inspect_ai.log import read_eval_log, write_eval_log

    from tests.llm.support import doubler, doubling, scripted

    run = evalharness.run(doubling(5), model=scripted("old", doubler()), all_items=True)
    items = f"/runs/{run.id}/items"
    item = visitor.settled(items).select_one("#items-table a")["href"]
    with monkeypatch.context() as patch:
        patch.delattr("evalharness.runner.exchanges.file_digest")
        assert text(visitor.page(item).select_one(".reply p")) == "0"

    (path,) = run.path.glob("inspect/*.eval")
    log = read_eval_log(path)
    log.samples[0].output.completion = "words that it never said"
    write_eval_log(log, path)
    for page in map(text, map(visitor.settled, (items, item))):
        assert "never said" not in page and f"{path.name} has changed" in page
