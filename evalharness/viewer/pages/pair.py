"""What a comparison's address asks for: runs, a split, a metric, a baseline and a model."""

from dataclasses import dataclass
from functools import cached_property

from evalharness.core import InputError
from evalharness.decide import Comparison, Evidence, ModelDifference
from evalharness.decide.comparison.pairing import Joined
from evalharness.decide.named_code import is_loaded
from evalharness.viewer.compared import Runs, compared, joined
from evalharness.viewer.open_run import OpenRun
from evalharness.viewer.page import NotFound, Page
from evalharness.viewer.pages.choices import carry_to_tabs, no_results
from evalharness.viewer.pages.frame import open_run


@dataclass
class Pair:
    runs: Runs
    found: Comparison
    lead: ModelDifference | None = None
    """The model in focus, against the baseline."""

    @cached_property
    def evidence(self) -> Evidence:
        return joined(self.runs, self.found.split)

    def origin(self, model: str) -> tuple[OpenRun, str]:
        """A model's run, and its name there."""
        if not isinstance(self.evidence, Joined):
            return self.runs[0], model
        part, name = self.evidence.origins[model]
        return self.runs[self.evidence.parts.index(part)], name

    def spelt(self, model: str) -> str:
        """For an address. Whether a name clashes depends on the split, so it has its run."""
        viewed, name = self.origin(model)
        return name if len(self.runs) == 1 else f"{name}@{viewed.run.id}"

    def short(self, text: str) -> str:
        """`tree@<id>` as `tree (run 2)`, by the numbers at the head of the page."""
        for number, one in enumerate(self.runs, 1):
            text = text.replace(f"@{one.run.id}", f" (run {number})")
        return text


def choose_pair(page: Page) -> Pair:
    """A baseline or model that cannot be used is left as it is, with no other in its place."""
    ids = sorted(set(page.query.getlist("run")))
    if not ids:
        raise InputError("Tick one or more runs in the list, then choose Compare.")
    runs = tuple(map(page.run, ids))
    page.show(title=f"Comparing {len(ids)} runs", ids=ids, runs=runs)
    if len(runs) == 1:
        open_run(page, "Compare", ids[0])
    first = runs[0].run
    splits = [s for s in first.scored_splits if all(s in one.run.scored_splits for one in runs)]
    shared = [name for name in first.metrics if all(name in one.run.metrics for one in runs)]
    metrics = [name for name in shared if all(is_loaded(one.run, name) for one in runs)]
    split, metric = page.query.get("split") or None, page.query.get("metric") or None
    on = split or "".join(splits[-1:])
    baseline = _asked(page, "baseline", runs, on) or _usual_baseline(runs, on)
    try:
        pair = Pair(runs, compared(runs, baseline, metric, split))
    except InputError:
        if not metrics or (asked := metric or first.metric) not in set(shared) - set(metrics):
            raise
        page.mistakes["metric"] = f"{asked} needs the run's own code, which the viewer never runs."
        page.pin(metric=asked)
        pair = Pair(runs, compared(runs, baseline, metrics[0], split))  # only to fill the form
    page.show(found=pair.found, splits=splits, short=pair.short)
    page.show(metrics=metrics if pair.found.paired else shared)
    if pair.found.paired:
        _settle(page, pair, on)
    return pair


def _settle(page: Page, pair: Pair, split: str) -> None:
    found, asked = pair.found, _asked(page, "model", pair.runs, split)
    model = pair.evidence.known_as(asked) if asked and isinstance(pair.evidence, Joined) else asked
    if "baseline" not in page.mistakes:
        page.pin(baseline=pair.spelt(found.baseline or ""))
        if model == found.baseline:
            page.mistakes["model"] = "This is the baseline too. Choose two different models."
    if not page.mistakes:
        pair.lead = _lead(pair, model)
        page.pin(model=pair.spelt(pair.lead.model) if pair.lead else None)
    page.pin(split=split, metric=page.query.get("metric") or found.metric)
    if len(pair.runs) == 1:
        carry_to_tabs(page, pair.runs[0], page.query.get("model"), split)


def _asked(page: Page, key: str, runs: Runs, split: str) -> str | None:
    if not (asked := page.query.get(key)):
        return None
    every = ((one.run.id, model) for one in runs for model in one.run.models)
    meant = [
        model
        for id, model in every
        if asked == model.name or (len(runs) > 1 and asked == f"{model.name}@{id}")
    ]
    if not meant:
        raise NotFound(f"There is no model {asked!r} here.")
    if any(split in model.metrics for model in meant):
        return asked
    page.mistakes[key] = f"{no_results(meant[0], split)} Choose another model, or another split."
    return None


def _usual_baseline(runs: Runs, split: str) -> str | None:
    """The verdict's, or the older run's choice."""
    first, verdict = runs[0].run, runs[0].judgement[0]
    usual = first.selected if len(runs) > 1 else verdict and verdict.baseline
    return next(
        (one.name for one in first.models if one.name == usual and split in one.metrics), None
    )


def _lead(pair: Pair, asked: str | None) -> ModelDifference | None:
    """The one asked for, or the newest run's candidate, or else the best."""
    newest, rivals = pair.runs[-1], {one.model: one for one in pair.found.differences}
    verdict = newest.judgement[0]
    candidate = verdict.candidate if verdict else newest.run.selected
    names = (asked, f"{candidate}@{newest.id}", candidate, *rivals)
    return next((rivals[name] for name in names if name in rivals), None)
