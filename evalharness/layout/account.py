"""What every medium says of a run. A kind of problem with more to say has a subclass."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from evalharness.core import Estimate, listed
from evalharness.core.errors import counted
from evalharness.core.run import ModelResult, Run
from evalharness.core.wording import (
    DIRECTIONS,
    SPLIT_TITLES,
    data_sentence,
    seal_sentence,
    split_sizes,
)
from evalharness.layout import racing, reviews, runs
from evalharness.layout.charts.ranges import intervals
from evalharness.layout.charts.style import Spec
from evalharness.layout.sensitivity import ways_of_asking
from evalharness.layout.table import Table

if TYPE_CHECKING:
    import pandas as pd


class Plot(NamedTuple):
    name: str
    """The same as a table's, if it draws that table."""
    caption: str
    draw: Callable[..., Spec]
    """Takes `width`."""


class Answer(NamedTuple):
    """The model that a run opens on, if there is one, and its figures in a sentence's parts."""

    label: str
    model: str | None
    parts: list[str | Estimate]
    note: str


@dataclass
class Account:
    run: Run
    noun: ClassVar[str] = "model"
    has_items: ClassVar[bool] = True
    """Whether models were scored on items, which can be listed, paired and ranked across runs."""
    meanings: ClassVar[dict[str, str]] = {}
    """Of metrics that no scorer describes."""
    neutral: ClassVar[tuple[str, ...]] = ()
    """Metrics of which more is neither better nor worse, so that a margin bounds the rise."""

    @property
    def models(self) -> list[ModelResult]:
        """Those whose figures are results."""
        return self.run.models

    @property
    def is_of_language_models(self) -> bool:
        return any(model.kind == "language-model" for model in self.run.models)

    @property
    def label(self) -> str:
        if self.is_of_language_models:
            return "language model"
        return "imported" if self.run.split is None else self.run.problem.kind

    @property
    def data_name(self) -> str:
        """For a format with no place for a caveat beside a figure."""
        return self.run.data.name + " (test stopped early)" * self.run.stopped_early

    @property
    def facts(self) -> dict[str, str | None]:
        """How the figures were made."""
        run = self.run
        split = {"Split": split_sizes(run), "Split rule": run.split.rule} if run.split else {}
        point = runs.operating_point(run)
        return {**split, **({"Operating point": point} if point else {})}

    @property
    def cautions(self) -> list[str]:
        """What every output of the figures must say."""
        return self.run.problem.type.cautions(self.run)

    @property
    def seal(self) -> str:
        return seal_sentence(self.run)

    def seal_at(self, looks: int | None) -> str:
        """Given the ledger's count today, which other runs may have raised."""
        then = self.run.test_looks
        if not looks or looks <= then:
            return self.seal
        if self.run.openings:
            return (
                f"The ledger now counts {looks} looks at these test items. "
                f"When this run was tested it counted {then}."
            )
        return (
            "This run has not opened its test set, but the ledger counts "
            f"{counted(looks, 'look')} at those items by other runs."
        )

    @property
    def limits(self) -> list[str]:
        return [
            "Each model was trained or asked as recorded. Another seed could differ.",
            "The targets are taken as true. Errors in them are in every figure.",
        ]

    @property
    def lead_metrics(self) -> list[str]:
        return [self.run.metric]

    def against(self, baseline: str | None) -> "Account":
        """With a verdict's baseline in place of the run's own, in any table that has one."""
        changed = {"baseline": baseline} if baseline else {}
        return replace(self, run=self.run.model_copy(update=changed))

    def items_of(self, model: str, metric: str, found: Estimate) -> int:
        """How many of a model's own items are in one of its figures."""
        return found.n

    def shares_rows_with(self, other: Run) -> bool:
        """For runs with no items to match: whether the two are not independent evidence."""
        return False

    def title(self, chosen: str | None) -> str:
        return f"{chosen or 'Models'} on {self.run.data.name}"

    def introduction(self) -> Iterator[str]:
        run = self.run
        yield data_sentence(run.data, run.problem)
        if score := run.problem.scores.get(run.metric):
            yield f"Figure: {run.metric}. {score.summary}; {DIRECTIONS[score.higher_is_better]}."
        if judge := run.problem.judge_of(run.metric):
            advice = " Nobody has checked it: see `evalharness review`." * (not run.reviews)
            yield f"Judge: {judge}.{advice}"
        if run.split:
            yield f"Split: {split_sizes(run)} ({run.split.rule})"
        if point := runs.operating_point(run):
            yield point

    def answer(self) -> Answer:
        run = self.run
        name = run.selected or (run.models[0].name if len(run.models) == 1 else None)
        parts: list[str | Estimate] = []
        if name:
            figures = run.model(name).metrics
            split = [split for split in run.scored_splits if split in figures][-1]
            found = figures[split].get(run.metric, Estimate())
            parts = [run.metric, found, f"on {SPLIT_TITLES[split]}"]
        return Answer("Selected model" if run.selected else "Result", name, parts, run.selection)

    def tables(self, metric: str | None = None) -> list[Table]:
        run = self.run
        rankings = [runs.ranking(run, split, metric or run.metric) for split in run.scored_splits]
        has_more = rankings and run.problem.headline and len(runs.distinct(run)) > 2
        named = [runs.named_scores(run)] if has_more else []
        return [
            *rankings[:1],
            racing.dropped_learners(run),
            *rankings[1:],
            *named,
            *ways_of_asking(run),
            *reviews.judges(run),
            runs.usage(run.models),
        ]

    def plots(self, marked: str | None, metric: str | None = None) -> Iterator[Plot]:
        metric = metric or self.run.metric
        for split in self.run.scored_splits:
            rows = [
                (model.name, model.metrics[split].get(metric, Estimate()), model.name == marked)
                for model in runs.ranked(self.run, split, metric)
                if split in model.metrics
            ]
            caption = f"{metric} of each model on {split}, with 95% intervals"
            yield Plot(split, caption, partial(intervals, rows, metric))

    def to_html(self) -> str:
        """For a notebook."""
        told = "".join(f"<p>{escape(caution)}</p>" for caution in self.cautions)
        return "".join(table.to_html() for table in self.tables() if table.rows) + told

    def exported(self) -> "pd.DataFrame":
        """What `export` writes if there are no items."""
        return self.run.to_frame()

    def story(self, split: str, subject: ModelResult, is_chosen: bool) -> Iterator[str]:
        """The evidence, for a reader who is no specialist."""
        run, part = self.run, split.replace("train", "training")
        scored = [model for model in self.models if split in model.metrics]
        target = run.problem.type.is_supervised and run.data.target
        predicting = f", predicting {target}" * bool(target)
        yield (
            f"{counted(len(scored), 'model')} {'was' if len(scored) == 1 else 'were'} scored on "
            f"{scored[0].details[split].n:,} {part} items of {run.data.name}{predicting}."
        )
        if run.problem.positive:
            yield f"An item is called positive if it is “{run.problem.positive}”."
        if subject.threshold is not None:
            yield f"{subject.name} calls it so at a probability of {subject.threshold:.3g} or more."
        right = subject.metrics.get(split, {}).get("accuracy")
        if right and right.value is not None and run.problem.type.is_right_or_wrong:
            share = f"{right.value:.1%}"
            if run.problem.reviewed and split == "test":
                share = f"an estimated {share}"
            weighted = f", weighted by {run.problem.weight}" * bool(run.problem.weight)
            yield f"Of those {part} items{weighted}, {subject.name} got {share} right."
        elif run.problem.weight:
            yield f"Every figure is weighted by {run.problem.weight}."

    def basis(self, split: str) -> str:
        """How far the figures of a split can be trusted."""
        if split == "train":
            return "These are the rows that the models learnt from: a fit, not an evaluation."
        if split == "validation":
            return (
                "These are validation figures. They are optimistic, since tuning used these items."
            )
        if unverified := [model.name for model in self.models if model.isolation != "sealed"]:
            return f"Nothing shows that the test items were kept from {listed(unverified, 3)}."
        work = "choice of model or prompt" if self.is_of_language_models else "training or tuning"
        return f"The test items played no part in this run's {work}."

    def basis_in_brief(self, split: str, model: ModelResult) -> str:
        if split == "test":
            return "test" if model.isolation == "sealed" else "isolation unverified"
        return "validation only" if split == "validation" else "training rows only"

    def unscored(self, counts: dict[str, int]) -> str:
        told = listed((f"{name} {count:,}" for name, count in counts.items() if count), 3)
        return f"Items with no usable answer: {told}. They count as wrong where that has a meaning."

    def untested(self, split: str, sliced_by: list[str]) -> Iterator[str]:
        run = self.run
        if split != "test":
            sealed = run.splits.get("test")
            yield (
                f"The {sealed:,} test items: still sealed in this run."
                if sealed
                else "Unseen data."
            )
        elif absent := [model.name for model in run.models if "test" not in model.metrics]:
            yield f"Models with no test result: {listed(absent, 3)}."
        if sliced_by:
            yield f"Differences between groups, other than by {listed(sliced_by, 3)}."
        else:
            yield "Whether results differ between groups of items or people."
        if self.is_of_language_models:
            yield "Whether a model met these questions in its pretraining."
        yield f"Data unlike {run.data.name}, or change over time."
