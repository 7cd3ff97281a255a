"""One model's results, from any run, as an Inspect log."""

import math
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from inspect_ai.log import (
    EvalConfig,
    EvalDataset,
    EvalLog,
    EvalMetric,
    EvalResults,
    EvalSample,
    EvalScore,
    EvalSpec,
    EvalStats,
    read_eval_log,
    recompute_metrics,
    write_eval_log,
)
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ModelOutput
from inspect_ai.scorer import CORRECT, INCORRECT, Score

from evalharness.core.digests import digest_of
from evalharness.core.run import ModelResult, Run
from evalharness.llm.logs import PREVIEW
from evalharness.llm.parts import joined
from evalharness.scoring.predictions import SLICE

MOST_SAMPLES = 10_000
SCORER = "evalharness"


def log_of(run: Run, model: ModelResult, split: str, block: pd.DataFrame) -> bytes:
    """A sample for each row of the block, or for the first `MOST_SAMPLES` by hash."""
    shown = block.head(MOST_SAMPLES).sort_values("row", kind="stable")
    is_preview = len(shown) < len(block)
    ids = shown["row"].tolist() if shown["row"].is_unique else list(range(len(shown)))
    records = shown.astype(object).where(shown.notna(), None).to_dict("records")
    samples = [_sample(run, model, id, row) for id, row in zip(ids, records, strict=True)]
    title = split + f", preview of {len(shown):,} of {len(block):,} items" * is_preview
    moment = run.created.isoformat()
    spec = EvalSpec(
        created=moment,
        run_id=run.id,
        eval_id=digest_of([run.id, model.name, split])[:22],
        # The viewer shows one log for each task id.
        task_id=digest_of([run.id, model.name, split])[:22],
        task=f"{run.data.name} ({title})",
        dataset=EvalDataset(name=run.data.name, samples=len(block), sample_ids=ids),
        model=model.name,
        config=EvalConfig(epochs=1),
        tags=[split, *[PREVIEW] * is_preview],
        packages=run.provenance.packages,
        metadata={"evalharness": _about(run, model, split)},
    )
    results = EvalResults(
        total_samples=len(block), completed_samples=len(block), scores=[_figures(run, model, split)]
    )
    stats = EvalStats(started_at=moment, completed_at=moment)
    return _written(
        EvalLog(status="success", eval=spec, results=results, stats=stats, samples=samples)
    )


def with_our_figures(parts: list[Path], run: Run, model: ModelResult, split: str) -> bytes:
    """Inspect's own log, headed by our figures: its own leave out the samples that failed."""
    logs = [read_eval_log(path, format="eval") for path in parts]
    log = logs[0] if len(logs) == 1 else _as_one(logs)
    log.results = log.results or EvalResults()
    log.results.scores.insert(0, _figures(run, model, split))
    own = log.results.headline and log.results.headline.model_dump()
    log.results.headline = log.eval.headline_metric = None
    about = _about(run, model, split) | {"headline": own}
    log.eval.metadata = (log.eval.metadata or {}) | {"evalharness": about}
    log.eval.task_display_name = f"{run.data.name} ({split})"
    return _written(log)


def _as_one(parts: list[EvalLog]) -> EvalLog:
    """The task's own figures are worked out again, or left out if their code is not at hand."""
    log = joined(parts)
    ids = [id for part in parts for id in part.eval.dataset.sample_ids or []]
    log.eval.dataset.samples, log.eval.dataset.sample_ids = len(ids), ids
    log.status, log.results = "success", None
    log.stats.started_at = min(part.stats.started_at for part in parts)
    log.stats.completed_at = max(part.stats.completed_at for part in parts)
    with suppress(LookupError, ValueError):
        recompute_metrics(log)
    return log


def _about(run: Run, model: ModelResult, split: str) -> dict[str, Any]:
    labelled = [name for name, review in run.reviews.items() if review.labels_of(model.name)]
    about = {"run": run.id, "split": split, "isolation": model.isolation, "labelled": labelled}
    return about | {"test_looks": run.test_looks, "params": model.model_dump(mode="json")["params"]}


def _figures(run: Run, model: ModelResult, split: str) -> EvalScore:
    """Of every item, with each interval as metadata. The run's own metric comes first."""
    estimates = model.metrics[split]
    metrics = {
        name: EvalMetric(name=name, value=one.value, metadata=one.model_dump(exclude={"value"}))
        for name in sorted(estimates, key=lambda name: name != run.metric)
        if (one := estimates[name]).value is not None
    }
    return EvalScore(name=SCORER, scorer=SCORER, metrics=metrics)


def _sample(run: Run, model: ModelResult, id: int, row: dict[str, Any]) -> EvalSample:
    # A run keeps no features, so the input is the item's key, on which logs can be paired again.
    text = f"Item {row['item']:016x} of {run.data.name}"
    target, answer = (row.get(name) for name in ("target", "prediction"))
    reply = "" if answer is None else str(answer)
    kept = [name for name in row if name in ("id", "status") or name.startswith(("p_", SLICE))]
    return EvalSample(
        id=id,
        epoch=1,
        input=text,
        target="" if target is None else str(target),
        messages=[ChatMessageUser(content=text), ChatMessageAssistant(content=reply)],
        output=ModelOutput.from_content(model.name, reply),
        scores={SCORER: _score(run, row, reply)},
        metadata={name.removeprefix(SLICE): row[name] for name in kept},
    )


def _score(run: Run, row: dict[str, Any], reply: str) -> Score:
    kind, target, answer = run.problem.type, row.get("target"), row.get("prediction")
    if kind.names_classes:
        grade, labels = answer == target, {"label": answer, "target": target}
        return Score(value=CORRECT if grade else INCORRECT, answer=reply, metadata=labels)
    if kind.is_marked and kind.is_right_or_wrong:
        return Score(value=CORRECT if row["score"] == 1 else INCORRECT, answer=reply)
    if kind.is_quantity and answer is not None:
        return Score(value=abs(answer - row["target"]), answer=reply, explanation="Absolute error")
    return Score(value=math.nan if row.get("score") is None else row["score"], answer=reply)


def _written(log: EvalLog) -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "log.eval"
        write_eval_log(log, path)
        return path.read_bytes()
