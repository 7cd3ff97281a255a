"""A study as a run: its arms are the models, and its folder keeps the rows that were analysed."""

import hashlib
from pathlib import Path

import pandas as pd

from evalharness.core import ALPHA, Estimate, Finding, InputError, Problem, listed, unknown
from evalharness.core.finding import vouched
from evalharness.core.policy import Policy, Scale
from evalharness.core.provenance import Provenance
from evalharness.core.run import DataSummary, Detail, MetricInfo, ModelResult, Run
from evalharness.core.study import (
    ACCURACY,
    CHECKED,
    PERSUASION,
    PROXY,
    Arm,
    Design,
    Study,
)
from evalharness.store import new_run_folder, save_run
from evalharness.store.attempts import about_to_start
from evalharness.store.labels import by_item
from evalharness.store.predictions import intact, read_labels
from evalharness.studies.analysis.effects import StudyFit
from evalharness.studies.analysis.reviewed import Reviewed
from evalharness.studies.doubts import doubts

FILE = "study.parquet"
SCALES = {
    PERSUASION: Scale(None, -100, 100),
    ACCURACY: Scale(True, 0, 1),
    CHECKED: Scale(True, 0, 1),
}
NO_SLICES = "A study keeps no column to slice by. Make a study of each part, with --where."
_MANY_CLUSTERS = 30


def new_study(name: str, logs: Path) -> Run:
    folder, created = new_run_folder(logs, name)
    return Run(
        id=folder.name,
        path=folder,
        created=created,
        problem=Problem(kind="study"),
        data=DataSummary(name=name, rows=0, fingerprint=""),
        metric=PERSUASION,
        provenance=Provenance.current(),
    )


def complete(
    run: Run, rows: pd.DataFrame, design: Design, files: dict[str, bytes] | None = None
) -> Run:
    """Analyse the rows into the run, and save both."""
    # Sorted, so that a row's place says nothing of who it was and changes no figure.
    rows = rows.sort_values(list(rows), ignore_index=True)
    _analyse(run, rows, design)
    about_to_start(run)
    run.status, run.progress = "complete", None
    save_run(run, {FILE: rows.to_parquet(index=False)} | (files or {}))
    return run


def read_rows(run: Run) -> pd.DataFrame:
    """The rows that a study was computed from. They hold no identifier and no one's words."""
    return pd.read_parquet(intact(run, FILE))


def refit(run: Run) -> StudyFit:
    """A stored study's fitted models, for contrasts that its record does not hold."""
    return _fitted(run, read_rows(run), study_of(run).design)


def _fitted(run: Run, rows: pd.DataFrame, design: Design) -> StudyFit:
    review = run.reviews.get(ACCURACY)
    reviewed = Reviewed(rows, by_item(read_labels(run)), review.share) if review else None
    return StudyFit(rows, design, reviewed)


def recompute(run: Run) -> Run:
    """A copy of the run with every figure worked out again from its stored rows."""
    fresh = run.model_copy(deep=True)
    _analyse(fresh, read_rows(run), study_of(run).design)
    return fresh


def study_of(run: Run) -> Study:
    if run.study is None:
        raise InputError(f"Run {run.id} is not a study. `evalharness study FILE` makes one.")
    return run.study


def check_rules(policy: Policy) -> None:
    """Refuse a rule that has no meaning for a study."""
    for rule in policy.rules:
        if rule.metric not in SCALES:
            raise unknown("metric of a study called", rule.metric, SCALES)
        if rule.by:
            raise InputError(NO_SLICES)
        rule.on(SCALES[rule.metric])


def _analyse(run: Run, rows: pd.DataFrame, design: Design) -> None:
    study = run.study = _fitted(run, rows, design).summary()
    names = list(SCALES) if "accuracy" in rows else [PERSUASION]
    if run.has_earlier_figures and CHECKED not in run.metrics:  # as format 1 stored it
        names = names[:2]
    # Persuasion is neither good nor bad. The record's direction only puts the strongest arm first.
    run.metrics = {name: MetricInfo(higher_is_better=True) for name in names}
    known = {model.name: model for model in run.models}
    run.models = [
        _as_model(arm, names, known.get(arm.name)) for arm in (*study.arms, study.control)
    ]
    run.baseline = design.baseline or design.control
    run.splits = {"test": len(rows)}
    run.data.rows = len(rows)
    run.data.fingerprint = hashlib.sha256(rows.to_csv(lineterminator="\n").encode()).hexdigest()
    found = doubts(rows, design) + _findings(study, rows)
    kinds = {one.kind for one in found}
    found += [one for one in run.findings if one.kind not in kinds]
    run.findings = vouched(found, run.settings.allow)


def _as_model(arm: Arm, names: list[str], known: ModelResult | None) -> ModelResult:
    model = known or ModelResult(name=arm.name, kind="arm", isolation="unverified")
    figures = {
        PERSUASION: arm.effect,
        ACCURACY: arm.accuracy,
        CHECKED: arm.checked_claims or Estimate(),
    }
    model.metrics = {"test": {name: Estimate(**dict(figures[name])) for name in names}}
    missing = arm.assigned - arm.n
    statuses = arm.outcomes or ({"incomplete": missing} if missing else {})
    model.details = {"test": Detail(n=arm.assigned, unscored=missing, statuses=statuses)}
    return model


def _findings(study: Study, rows: pd.DataFrame) -> list[Finding]:
    found = []

    def warn(kind: str, message: str, fix: str | None = None) -> None:
        found.append(Finding(kind=kind, severity="warning", message=message, fix=fix))

    if study.simulated:
        warn("simulated", PROXY)
    if "accuracy" in rows and not (study.design.calibration or study.design.is_reviewed):
        warn("uncalibrated_checker", study.checker_note, "see `evalharness calibrate --help`")
    elif "accuracy" in rows:
        found.append(Finding(kind="checker", severity="info", message=study.checker_note))
    if study.clusters is not None and study.clusters < _MANY_CLUSTERS:
        warn(
            "few_clusters",
            f"With {study.clusters} clusters ({study.design.cluster}), the errors are themselves "
            "noisy. Intervals use t with one degree of freedom fewer than an arm's clusters.",
        )
    if study.attrition and study.attrition.p < ALPHA:
        warn(
            "uneven_attrition",
            "Drop-out differs between arms, so those who finished may not be alike. Compare each "
            "effect with its refit, in which drop-outs are unchanged.",
        )
    if "pre" in rows and (lost := int((rows["pre"].isna() & rows["post"].notna()).sum())):
        warn("no_pre", f"Rows with an attitude after but none before are in no effect: {lost:,}.")
    if empty := [arm.name for arm in (*study.arms, study.control) if not arm.n]:
        warn("empty_arm", f"No conversation was completed in {listed(empty)}.")
    return found
