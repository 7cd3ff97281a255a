"""`compare`: paired differences within a run, or across runs."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from evalharness.core import ALPHA, InputError, listed, unknown
from evalharness.core.api import takes
from evalharness.core.commands import CompareOptions
from evalharness.core.run import Run
from evalharness.decide.comparison import across_runs
from evalharness.decide.comparison.disagreement import changes, err_alike, flips, is_corrected
from evalharness.decide.comparison.listing import flips_listed
from evalharness.decide.comparison.pairing import Joined, mismatch
from evalharness.decide.comparison.results import Comparison, ModelDifference, Slice
from evalharness.decide.evidence import Evidence, evidence_of, last_split
from evalharness.decide.named_code import load_scorers
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.layout.racing import why_dropped
from evalharness.stats import HALF, holm, items_needed
from evalharness.store import RunRef, load_complete_run
from evalharness.store.folder import RECORD
from evalharness.store.logs import run_folders


@takes(CompareOptions, "*runs")
def compare(options: CompareOptions) -> Comparison:
    """Each model's difference from the baseline, on the same items.

    Give one run, several, or a folder of them. Runs that were not scored on the same items get
    one table, with what differs between them, and mean ranks if they span several data sets.

    >>> run = evalharness.run("wine", learners=["logistic"], test=True)
    >>> evalharness.compare(run, baseline="dummy").differences[0].outcome
    'better'
    """
    load_scorers(options.scorers)
    loaded, notes = _load(options.runs or ["latest"], options.log_dir)
    evidence_for = partial(evidence_of, inputs=options)
    found = compare_loaded(
        loaded, evidence_for, options.baseline, options.metric, options.by, options.split
    )
    found.notes[:0] = notes
    if options.flips:
        _list_flips(found, [evidence_for(run, found.split or "") for run in loaded if found.paired])
    return found


def compare_loaded(
    loaded: list[Run],
    evidence_for: Callable[[Run, str], Evidence],
    baseline: str | None,
    metric: str | None,
    by: Sequence[str],
    split: str | None,
) -> Comparison:
    """`compare`, for a caller that may already hold the evidence of a run's split."""
    splits = _splits(loaded, split)
    parts = list(map(evidence_for, loaded, splits))
    first, evidence = loaded[0], parts[0]
    found = Comparison(
        metric=metric or first.metric,
        split=splits[0] if len(set(splits)) == 1 else None,
        runs=[run.id for run in loaded],
        notes=_cautions(loaded, parts, splits),
    )
    if len(loaded) > 1:
        unpaired = [why for other in parts[1:] if (why := mismatch(evidence, other))]
        found.differs = unpaired + across_runs.what_differs(loaded)
        if unpaired or found.split is None:
            return across_runs.unpaired(found, loaded, parts, splits, metric, baseline, by)
        found.table = across_runs.table(loaded, parts, splits, found.metric)
        evidence = Joined(parts)
        found.notes += evidence.notes
        baseline = baseline and evidence.known_as(baseline)
    default = first.baseline if first.baseline in parts[0].models else parts[0].models[0]
    if baseline and len(loaded) == 1 and first.model(baseline).name not in evidence.models:
        raise InputError(_not_scored(first, baseline, splits[0]))
    found.baseline = baseline or evidence.models[parts[0].models.index(default or "")]
    _pair(found, evidence, found.baseline, by)
    counts = {name: evidence.unscored(name, found.metric) for name in evidence.models}
    if unscored := [f"{name} {count:,}" for name, count in counts.items() if count]:
        found.notes.append(first.problem.type.unscored_note.format(listed(unscored)))
    return found


def differences(evidence: Evidence, metric: str, baseline: str) -> list[ModelDifference]:
    """Every other model against the baseline, with Holm's adjustment over them."""
    found = _adjusted(_differences(evidence, metric, baseline))
    return _sized(found, evidence, _next_level(found))


def _differences(evidence: Evidence, metric: str, baseline: str) -> list[ModelDifference]:
    if baseline not in evidence.models:
        raise unknown("model", baseline, evidence.models)
    higher_is_better = evidence.scale(metric).higher_is_better
    return [
        ModelDifference(
            **dict(evidence.difference(model, baseline, metric)),
            model=model,
            baseline=baseline,
            metric=metric,
            higher_is_better=higher_is_better,
            flips=flips(evidence, model, baseline, metric),
        )
        for model in evidence.models
        if model != baseline
    ]


def slices(evidence: Evidence, metric: str, baseline: str, column: str) -> list[Slice]:
    """The same comparison within each value of a column that has items."""
    found, parts = [], evidence.slices(column)
    for value, part in parts.items():
        if n := part.size:
            estimates = {model: part.estimate(model, metric) for model in part.models}
            own = _differences(part, metric, baseline)
            found.append(
                Slice(column=column, value=value, n=n, estimates=estimates, differences=own)
            )
    level = _next_level(_adjusted([each for one in found for each in one.differences]))
    for one in found:
        _sized(one.differences, parts[one.value], level)
    return found


def _slices(evidence: Evidence, metric: str, baseline: str, entry: str) -> list[Slice]:
    """An entry names one column, or several with commas between them."""
    try:
        return slices(evidence, metric, baseline, entry)
    except InputError:
        if "," not in entry:
            raise
    return [one for name in entry.split(",") for one in slices(evidence, metric, baseline, name)]


def _pair(found: Comparison, evidence: Evidence, baseline: str, by: Sequence[str]) -> None:
    metric = found.metric
    found.higher_is_better = evidence.scale(metric).higher_is_better
    found.differences = differences(evidence, metric, baseline)
    found.estimates = {model: evidence.estimate(model, metric) for model in evidence.models}
    found.n, found.alike = evidence.size, err_alike(evidence)
    found.slices = [one for column in by for one in _slices(evidence, metric, baseline, column)]


def _list_flips(found: Comparison, parts: list[Evidence]) -> None:
    if not parts:
        found.notes.append("Flips need runs on the same items, so there are none.")
        return
    evidence = parts[0] if len(parts) == 1 else Joined(parts)
    for one in found.differences:
        changed = changes(evidence, one.model, one.baseline, one.metric)
        if changed is None or not isinstance(evidence, PredictionEvidence):
            raise InputError(
                "--flips lists items that are right or wrong, or have a score with a direction, "
                f"and {one.metric} gives neither here. Leave it out, or name another --metric."
            )
        rows, unread = flips_listed(evidence, one.model, one.baseline, changed)
        found.flipped[one.model] = rows.astype(object).where(rows.notna(), None).to_dict("records")
        unread += ["The listed items changed by the judge's grades, not by people's."] * (
            is_corrected(evidence, one.metric)
        )
        found.notes += [note for note in unread if note not in found.notes]


def _adjusted(found: list[ModelDifference]) -> list[ModelDifference]:
    for one, adjusted in zip(found, holm([one.p for one in found]), strict=True):
        one.p_adjusted = adjusted
    return found


def _next_level(found: list[ModelDifference]) -> float:
    """The alpha at which Holm's method would tell one more of these."""
    return ALPHA / max(sum((one.p_adjusted or 0) >= ALPHA for one in found), 1)


def _sized(found: list[ModelDifference], evidence: Evidence, alpha: float) -> list[ModelDifference]:
    """Counts as the gate does: the allowance for unseen errors shrinks faster than noise."""
    for one in found:
        if one.outcome == "cannot tell" and one.value and not one.approximate:
            at = partial(evidence.difference, one.model, one.baseline, one.metric)
            needed = items_needed(one if alpha == ALPHA else at(alpha), alpha=alpha, half=at(HALF))
            one.more_items = int(float(f"{max((needed or 0) - one.size[0], 0):.2g}")) or None
    return found


def _load(given: Sequence[RunRef], log_dir: Path | str | None) -> tuple[list[Run], list[str]]:
    """A folder stands for its runs, oldest first; one that cannot be used is named."""
    runs, skipped = [], []
    for one in given:
        is_folder = not isinstance(one, Run) and not (Path(one) / RECORD).exists()
        folders = run_folders(str(one)) if is_folder else []
        if not folders:
            runs.append(load_complete_run(one, log_dir))
        for folder in reversed(folders):
            try:
                runs.append(load_complete_run(folder.name, folder.parent))
            except InputError as error:
                skipped.append(f"Left out. {error}")
    if not runs:
        raise InputError(f"No run there has results. {skipped[0]}")
    return list({run.id: run for run in runs}.values()), skipped


def _splits(runs: list[Run], split: str | None) -> list[str]:
    """The split asked for, or else the last that all the runs have, or else each run's last."""
    for run in runs:
        if split and split not in run.scored_splits:
            advice = " Open it with `evalharness test`." * (split == "test")
            raise InputError(
                f"Run {run.id} has no {split} results, only {listed(run.scored_splits)}.{advice}"
            )
    common = [one for one in runs[0].scored_splits if all(one in run.scored_splits for run in runs)]
    return [split or (common[-1] if common else last_split(run)) for run in runs]


def _cautions(runs: list[Run], parts: list[Evidence], splits: list[str]) -> list[str]:
    notes = []
    for run, evidence, split in zip(runs, parts, splits, strict=True):
        notes += run.problem.type.cautions(run)
        if not evidence.has_seal:
            continue
        where = f" in run {run.id}" * (len(runs) > 1)
        shown = [model for model in run.models if split in model.metrics]
        if absent := [model.name for model in run.models if model not in shown]:
            notes.append(f"No {split} results{where} for {listed(absent)}.")
        if unverified := [model.name for model in shown if model.isolation == "unverified"]:
            notes.append(f"Isolation is unverified{where} for {listed(unverified)}.")
        if split == "test" and run.test_looks > 1:
            notes.append(f"The test set{where} had been looked at {run.test_looks} times.")
    return list(dict.fromkeys(notes))


def _not_scored(run: Run, model: str, split: str) -> str:
    if run.model(model).status == "dropped":
        return why_dropped(run, run.model(model))
    if run.model(model).status == "failed":
        return f"{model} failed in this run, so it cannot be the baseline."
    return f"{model} has no {split} results. Name another baseline, or add --split validation."
