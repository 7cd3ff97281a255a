"""What people's labels showed of a judge."""

from collections.abc import Iterator

from evalharness.core import Estimate, listed
from evalharness.core.errors import counted
from evalharness.core.run import Run
from evalharness.layout.table import Table, table

_MEANING = (
    "Bias is the judge's mean less people's. Agreement is the share of people's labels that the "
    "judge gave too, and between people the share of pairs of them who agree."
)


def judges(run: Run) -> Iterator[Table]:
    header = ["Model", "Labelled", "Bias", "Agreement", "Between people"]
    for score, review in run.reviews.items():
        rows = (
            [model, one.labelled, *map(_known, (one.bias, one.agreement, one.between_people))]
            for model, one in review.models.items()
        )
        if review.has_labels:
            title = f"The judge of {score} against people, on the labelled items"
            yield table(header, rows, f"judge-{score}", title, [_MEANING])


def cautions(run: Run) -> Iterator[str]:
    yield from _own_judges(run)
    for score, review in run.reviews.items():
        checked = review.models.values()
        drawn = max(one.drawn for one in checked)
        if not review.has_labels:
            yield f"{counted(drawn, 'item')} were drawn to check {score}, and no label is back."
            continue
        how = "drawn at random" if review.draws else "taken to be a random part of the table"
        told = [f"{score} is corrected by human labels on {counted(drawn, 'item')}, {how}."]
        if empty := sum(one.drawn - one.labelled for one in checked):
            told.append(f"Left empty, which counts against a release: {empty:,}.")
        tested = [one.name for one in run.account.models if "test" in one.metrics]
        tested = [name for name in tested if not run.problem.is_opponent(name, score)]
        if absent := [name for name in tested if not review.labels_of(name)]:
            told.append(f"It is still on the judge's word for {listed(absent)}.")
        if "validation" in run.scored_splits:
            told.append("Validation figures are the judge's.")
        if len(review.draws) > 1:
            told.append(f"Its intervals are widened for {len(review.draws)} rounds of labelling.")
        if review.changed:
            told.append(f"Labels that were changed after they were taken in: {review.changed:,}.")
        yield " ".join(told)


def _own_judges(run: Run) -> Iterator[str]:
    problem = run.problem
    judges = {_bare(one) for names in problem.judges for one in names.split(", ")}
    for name in dict.fromkeys([*(model.name for model in run.models), problem.opponent or ""]):
        if _bare(name) in judges:
            yield f"{name} is both a contestant and the judge, and may favour its own replies."


def _bare(model: str) -> str:
    """One model may be reached through several providers."""
    return model.rpartition("/")[2].casefold()


def _known(found: Estimate) -> Estimate | None:
    return None if found.value is None else found
