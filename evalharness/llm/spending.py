"""The time and money that a model spent on each item, apart from its judges'."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

import numpy as np
import pandas as pd
from inspect_ai.event import ModelEvent, SpanBeginEvent
from inspect_ai.log import EvalLog, EvalSample

from evalharness.llm.events import with_events
from evalharness.llm.grades import Tokens
from evalharness.llm.provider_guard import TOOK
from evalharness.llm.questions import Unit
from evalharness.scoring.predictions import SPENT

CALLS = "evalharness:calls"
Call = tuple[float | None, Tokens | None]


def note_calls(log: EvalLog) -> None:
    """Keep with each sample what its model's requests took, while the log's file is at hand."""
    samples = {(one.id, one.epoch): one for one in log.samples or []}
    for whole in with_events(log, list(samples.values())):
        samples[whole.id, whole.epoch].store[CALLS] = list(_calls(whole, log.eval.model))


def spending_in(
    log: EvalLog, units: list[Unit], prices: dict[str, tuple[float, float]]
) -> pd.DataFrame:
    """For each item, the mean over its epochs. NaN where any part is unknown."""
    price, epochs = prices.get(log.eval.model), defaultdict(dict)  # type: ignore[var-annotated]
    for sample in log.samples or []:
        calls = [] if sample.error else sample.store.get(CALLS, [])
        each = [(took, used and used.cost_at(price)) for took, used in calls] or [(None, None)]
        epochs[str(sample.id)][sample.epoch] = np.array(each, float).sum(axis=0)
    rows = []
    for unit in units:
        own = [one for epoch, one in epochs[unit.id].items() if unit.epoch in (None, epoch)]
        rows.append(np.mean(own, axis=0) if own else (math.nan, math.nan))
    return pd.DataFrame(rows, columns=[SPENT + "seconds", SPENT + "dollars"])


def _calls(sample: EvalSample, model: str) -> Iterator[Call]:
    """A reply from a cache, ours or Inspect's, counts as what it took when it was first given."""
    solving = takewhile(
        lambda one: not (isinstance(one, SpanBeginEvent) and one.name == "scorers"), sample.events
    )
    own = [
        one
        for one in solving
        if isinstance(one, ModelEvent) and one.model == model and not one.role
    ]
    for event in own:
        if not (event.error or event.pending):
            output, used = event.output, event.output.usage
            yield (output.metadata or {}).get(TOOK, output.time), Tokens.of(used) if used else None
        elif event is own[-1]:  # any other was retried
            yield None, None
