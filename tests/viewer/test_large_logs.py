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

    (tmp_path / "large.eval").unlink()
    assert "no longer in" in text(visitor.page(f"/runs/{run.id}/items"))
