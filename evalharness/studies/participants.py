"""`study`: a randomised experiment with real participants, from its table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from evalharness.core import InputError, ReadOptions, unknown
from evalharness.core.api import takes
from evalharness.core.run import Run
from evalharness.core.study import Calibration, Design
from evalharness.store import log_folder
from evalharness.store.attempts import makes_a_run
from evalharness.studies.looks import UNNAMED, studied_before
from evalharness.studies.measures import Measures, codes_of, scale_of
from evalharness.studies.options import StudyOptions
from evalharness.studies.people import allow_for_repeats, person_column
from evalharness.studies.record import complete, new_study
from evalharness.studies.table import Participants


@makes_a_run
@takes(StudyOptions, "source")
def study(options: StudyOptions) -> Run:
    """Analyse a table with one row for each participant, and store it as a run.

    `pre`, `claims`, `accuracy` and `unverified` default to columns of those names, if any; ""
    leaves one out. `control` and `baseline` name arms. The figures are in the run's `study`.

    >>> people = pd.DataFrame({"arm": ["control", "chat"] * 30, "post": [40, 45, 50, 55] * 15})
    >>> round(evalharness.study(people).study.arm("chat").effect.value, 1)
    5.0
    """
    if options.accuracy_scale not in (1, 100):
        raise InputError("--accuracy-scale is 1, for shares, or 100, for percentages.")
    measured = load_calibration(options.calibration)
    design = Design(
        control=options.control,
        cluster=options.cluster,
        scale=scale_of(options.scale),
        missing=codes_of(options.missing),
        where=_conditions(options.where or {}),
        factors={name: _conditions(one) for name, one in (options.factors or {}).items()},
        checker=measured.checker if measured else None,
        calibration=measured,
    )
    named = [*options.arm, *design.where, *(n for one in design.factors.values() for n in one)]
    reading = options.part(ReadOptions)
    reading.categorical += [*named, *filter(None, [options.cluster])]
    roles = {n: getattr(options, n) for n in ("pre", "post", "claims", "accuracy", "unverified")}
    measures = Measures(roles, options.accuracy_scale, design)
    frame = measures.read(options.source, reading)
    rows = Participants(frame, options.arm, measures, design).rows()
    frame, notes = frame.loc[rows.index], measures.notes
    if person := person_column(frame, options.participant, [*named, *measures.columns.values()]):
        notes += allow_for_repeats(rows, frame, person, bool(options.participant), design)
    design.baseline = choose_baseline(sorted(set(rows["arm"])), design.control, options.baseline)
    name = UNNAMED if isinstance(options.source, pd.DataFrame) else Path(options.source).name
    run = new_study(name, log_folder(options.log_dir))
    run.findings, run.settings.allow = notes + studied_before(run, rows, design), options.allow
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


def _conditions(given: Mapping[str, Any]) -> dict[str, list[str]]:
    return {
        name: [str(one) for one in (values if isinstance(values, list | tuple) else [values])]
        for name, values in given.items()
    }
