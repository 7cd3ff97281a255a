"""Items as people read them: what was asked, and what was said. `places` are among a model's."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.core.run import Run
from evalharness.decide.comparison.pairing import Joined
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.layout.items import PREVIEW
from evalharness.runner.exchanges import first_exchanges, text_columns, why_unread
from evalharness.scoring.predictions import SLICE

if TYPE_CHECKING:
    from evalharness.llm.transcripts import Exchange

Reader = Callable[[Run, str, Sequence[object]], list["Exchange | None"]]
BETWEEN_GRADES = "; "


class Listing(NamedTuple):
    rows: pd.DataFrame
    """A column for each of the keys that `layout.items` has a title for, or under its own title."""
    unread: list[str]
    """Why some replies are not there."""


def origin(evidence: PredictionEvidence, model: str) -> tuple[PredictionEvidence, str]:
    """The evidence of the model's own run, and its name there."""
    return evidence.origins[model] if isinstance(evidence, Joined) else (evidence, model)


def stored(evidence: PredictionEvidence, model: str, places: np.ndarray) -> pd.DataFrame:
    predictions = evidence.predictions
    rows = predictions.blocks[model, evidence.split][places]
    return predictions.frame.take(rows).reset_index(drop=True)


def items_listed(
    evidence: PredictionEvidence, model: str, places: np.ndarray, read: Reader = first_exchanges
) -> Listing:
    """One model's. Only the samples of these items are read from its logs."""
    evidence, model = origin(evidence, model)
    rows, kind = stored(evidence, model, places), evidence.run.problem.type
    name = "id" if "id" in rows else "row"
    said, unread = _said(evidence.run, model, rows, read)
    columns = {
        name: as_written(rows[name]),
        "question": said.get("question"),
        "target": _cells(rows, "target", kind.is_quantity),
        "reply": said.get("reply"),
    }
    found = {key: column for key, column in columns.items() if column is not None}
    listed = pd.DataFrame(found).join(answers(evidence, model, places))
    if {"answer", "reply"} <= set(listed) and is_echo(listed["answer"], listed["reply"]):
        del listed["answer"]
    return Listing(listed, unread)


def is_echo(answers: pd.Series, replies: pd.Series) -> bool:
    """A judge takes the whole reply as the answer, and it need not be shown twice."""
    ours, theirs = (one.astype("str").str[:PREVIEW].str.strip() for one in (answers, replies))
    return bool((ours == theirs)[ours.notna()].all())


def answers(evidence: PredictionEvidence, model: str, places: np.ndarray) -> pd.DataFrame:
    """What was made of each of one model's replies. This needs no log."""
    rows, outcomes = stored(evidence, model, places), evidence.outcomes(model).take(places)
    kind, status = outcomes.problem.type, rows["status"].astype("str")
    found = pd.DataFrame(kind.item_figures(outcomes), rows.index)
    if "prediction" in rows:
        found.insert(0, "answer", _cells(rows, "prediction", kind.is_quantity))
    if not kind.is_right_or_wrong:
        return found.assign(grade=status.where(status != "ok"))
    grade = pd.Series(np.where(outcomes.correct, "right", "wrong"), dtype="str")
    return found.assign(grade=grade.where(status == "ok", grade + BETWEEN_GRADES + status))


def flips_listed(
    evidence: PredictionEvidence,
    model: str,
    baseline: str,
    changed: pd.DataFrame,
    read: Reader = first_exchanges,
) -> Listing:
    """Some rows of `changes`, with what the two models said."""
    places = changed.index.to_numpy()
    before, after = (items_listed(evidence, one, places, read) for one in (baseline, model))
    about = ["id", "row", "question", "target"]
    rows = after.rows.filter(about).combine_first(before.rows.filter(about)).filter(about)
    for side, own in (("baseline_", before.rows), ("", after.rows)):
        if "reply" in own:
            rows[side + "reply"] = own["reply"]
        if side + "score" in changed:
            rows[side + "answer"] = changed[side + "score"].to_numpy()
        else:
            rows[side + "answer"] = own.get("answer", own["grade"]).fillna(own["grade"])
    unread = list(dict.fromkeys(before.unread + after.unread))
    return Listing(rows.assign(change=changed["change"].to_numpy()), unread)


def kept_texts(rows: pd.DataFrame, model: str) -> dict[str, pd.Series]:
    """Those that an imported table had beside its answers."""
    columns = text_columns((name for name in rows if name.startswith(SLICE)), model)
    return {role: as_written(rows[name]) for role, name in columns.items() if role != "rubric"}


def as_written(column: pd.Series) -> pd.Series:
    """Cells as their file had them."""
    if column.dtype.kind == "f":
        column = column.map("{:.15g}".format, na_action="ignore")
    return column.astype("str")


def _cells(rows: pd.DataFrame, name: str, are_numbers: bool) -> pd.Series | None:
    if name not in rows:
        return None
    return rows[name].astype(float) if are_numbers else as_written(rows[name])


def _said(
    run: Run, model: str, rows: pd.DataFrame, read: Reader
) -> tuple[dict[str, pd.Series], list[str]]:
    is_logged = "samples" in rows and bool(rows["samples"].notna().any())
    if not is_logged and not run.split:
        return kept_texts(rows, model), []
    try:
        found = read(run, model, rows["samples"].tolist()) if is_logged else []
    except InputError as error:
        return {}, [str(error)]
    if not any(found):
        why = why_unread(run, model, is_logged) if (rows["status"] != "not run").any() else None
        return {}, [why] if why else []
    texts = {
        "question": [one and one.question for one in found],
        "reply": [one and one.reply for one in found],
    }
    return {key: pd.Series(column, dtype="str") for key, column in texts.items()}, []
