"""`calibrate`: measure a claim checker against human labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import InputError, ReadOptions, listed
from evalharness.core.api import takes
from evalharness.core.observer import Observer
from evalharness.core.study import Calibration
from evalharness.data.load import read_source
from evalharness.store.outputs import check_destination, write_output
from evalharness.studies.analysis.calibration import against_labels, against_scores
from evalharness.studies.columns import column, labels, numbers
from evalharness.studies.conversations import SPELLINGS
from evalharness.studies.options import CalibrateOptions


@takes(CalibrateOptions, "source")
def calibrate(options: CalibrateOptions) -> Calibration:
    """How often a checker agrees with people, and which way it errs. `out` saves the result.

    Either run a `checker` (`nli/MODEL`, or a judge model) on each `claim`, with its `evidence`
    ("" withholds it), against a `label`; or compare the 0-100 `scores` that a checker gave to
    whole messages with the mean of the `human` columns.

    >>> rated = pd.DataFrame({"checker": range(10, 100, 3), "person": range(5, 95, 3)})
    >>> evalharness.calibrate(rated, scores="checker", human=["person"]).n
    30
    """
    source, out, checker = options.source, options.out, options.checker
    scores, human, evidence = options.scores, options.human, options.evidence
    if out and not Path(out).parent.is_dir():
        raise InputError(f"Cannot write {out}: its folder does not exist.")
    path = None if isinstance(source, pd.DataFrame) else Path(source)
    if out:
        check_destination(Path(out), dict(options))
    frame = read_source(source, options.part(ReadOptions)).frame
    groups = pd.factorize(labels(frame, options.group))[0] if options.group else None
    if scores and human:
        found = _from_scores(frame, scores, human, groups)
    elif checker and not (scores or human):
        if evidence is None:
            evidence = next((name for name in frame if name.casefold() == "evidence"), "")
        truth = _labels(frame, options.label)
        verdicts = _verdicts(frame, checker, options.claim, evidence, options.observer)
        found = against_labels(truth, verdicts, groups) | {"with_evidence": bool(evidence)}
    else:
        raise InputError(
            "Name a --checker to run on labelled claims, or give both --scores and --human to "
            "compare scores that are already in the file."
        )
    data = Path(path.parent.name, path.name).as_posix() if path else "a DataFrame"
    result = Calibration(checker=str(checker or scores), data=data, **found)
    if out:
        write_output(Path(out), result.model_dump_json(indent=2).encode())
    return result


def _labels(frame: pd.DataFrame, name: str) -> np.ndarray:
    meanings = {word: verdict for verdict, words in SPELLINGS.items() for word in words}
    cells = labels(frame, name)
    found = cells.str.casefold().map(meanings)
    if len(wrong := cells[found.isna()]):
        raise InputError(
            f"{name} holds {wrong.iloc[0][:40]!r} in data row {wrong.index[0] + 1}. "
            f"A label is one of: {listed(meanings, 20)}."
        )
    return found.to_numpy(str)


def _verdicts(
    frame: pd.DataFrame, checker: str, claim: str, evidence: str, observer: Observer
) -> np.ndarray:
    from evalharness.studies.checkers.lookup import check_all

    claims = labels(frame, claim)
    if (claims == "").any():
        raise InputError(f"Data row {claims.index[claims == ''][0] + 1} has no claim.")
    passages = list(labels(frame, evidence)) if evidence else [""] * len(claims)
    checked = check_all(checker, list(claims), [one or None for one in passages], observer)
    return np.array([one.verdict for one in checked])


def _from_scores(
    frame: pd.DataFrame, scores: str, human: Sequence[str], groups: np.ndarray | None
) -> dict[str, Any]:
    advice = "Scores run from 0 to 100."
    own, *theirs = (numbers(frame, name, 100, advice) for name in (scores, *human))
    if small := [one.name for one in (own, *theirs) if one.max() <= 1]:
        raise InputError(f"{listed(small)} is never above 1. {advice}")
    if column(frame, scores).name in {one.name for one in theirs}:
        raise InputError("--scores and --human name the same column.")
    people = pd.concat(theirs, axis=1).mean(axis=1)
    both = (own.notna() & people.notna()).to_numpy()
    if not both.any():
        raise InputError("No row has both the checker's score and a person's.")
    kept = None if groups is None else groups[both]
    return against_scores(people.to_numpy()[both], own.to_numpy()[both], kept)
