"""`study`: a randomised experiment with real participants, from its table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from evalharness.core import InputError, ReadOptions, unknown
from evalharness.core.errors import invalid
from evalharness.core.run import Run
from evalharness.core.study import Calibration, Design
from evalharness.store import log_folder
from evalharness.studies.record import complete, new_study
from evalharness.studies.table import Participants, Source, read_columns


def study(
    source: Source,
    *,
    arm: str | Sequence[str] = "arm",
    control: str = "control",
    pre: str | None = None,
    post: str = "post",
    claims: str | None = None,
    accuracy: str | None = None,
    accuracy_scale: float = 1,
    cluster: str | None = None,
    baseline: str | None = None,
    where: Mapping[str, Any] | None = None,
    factors: Mapping[str, Mapping[str, Any]] | None = None,
    calibration: Calibration | str | Path | None = None,
    log_dir: Path | str | None = None,
    **reading: Any,
) -> Run:
    """Analyse a table with one row for each participant, and store it as a run.

    `pre`, `claims` and `accuracy` default to columns of those names, where there are any; ""
    leaves one out. `control` and `baseline` name arms. The figures are in the run's `study`.

        study("people.csv", where={"model": "llama"}, baseline="llama+base").study.contrasts
    """
    if accuracy_scale not in (1, 100):
        raise InputError("--accuracy-scale is 1, for shares, or 100, for percentages.")
    measured = load_calibration(calibration)
    design = Design(
        control=str(control),
        cluster=cluster,
        where=_conditions(where or {}),
        factors={name: _conditions(one) for name, one in (factors or {}).items()},
        checker=measured.checker if measured else None,
        calibration=measured,
    )
    arm_columns = [arm] if isinstance(arm, str) else list(arm)
    named = [*arm_columns, *design.where, *(n for one in design.factors.values() for n in one)]
    options = read_options(reading, categorical=[*named, *filter(None, [cluster])])
    measures = {"pre": pre, "post": post, "claims": claims, "accuracy": accuracy}
    read = read_columns(source, options)
    table = Participants(read.frame, arm_columns, measures, accuracy_scale, design, read.notes)
    rows = table.rows()
    design.baseline = choose_baseline(sorted(set(rows["arm"])), design.control, baseline)
    run = new_study(name_of(source), log_folder(log_dir))
    run.findings = table.notes
    return complete(run, rows, design)


def choose_baseline(arms: list[str], control: str, named: str | None) -> str | None:
    """The arm that was named, or else the first treated one if there are others."""
    if named is not None and named not in arms:
        raise unknown("arm", named, arms)
    treated = [arm for arm in arms if arm != control]
    return named or (treated[0] if len(treated) > 1 else None)


def load_calibration(given: Calibration | str | Path | None) -> Calibration | None:
    if given is None or isinstance(given, Calibration):
        return given
    try:
        return Calibration.model_validate_json(Path(given).read_bytes())
    except (OSError, ValidationError) as error:
        raise InputError(
            f"Cannot read {given} as a calibration. `evalharness calibrate --out` writes one."
        ) from error


def read_options(given: dict[str, Any], **columns: list[str]) -> ReadOptions:
    for name in given.keys() - ReadOptions.model_fields.keys():
        raise unknown("option", name, ReadOptions.model_fields)
    try:
        return ReadOptions(**given | columns)
    except ValidationError as error:
        raise invalid("option", error) from error


def name_of(source: Source) -> str:
    return "DataFrame" if isinstance(source, pd.DataFrame) else Path(source).name


def _conditions(given: Mapping[str, Any]) -> dict[str, list[str]]:
    return {
        name: [str(one) for one in (values if isinstance(values, list | tuple) else [values])]
        for name, values in given.items()
    }
