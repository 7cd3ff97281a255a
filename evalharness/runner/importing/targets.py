"""Targets that come in a file of their own, joined to the predictions by id."""

import numpy as np
import pandas as pd

from evalharness.core import InputError, listed
from evalharness.core.commands import ScoreOptions
from evalharness.core.finding import option
from evalharness.data.keys import among
from evalharness.data.readers import find_column
from evalharness.data.readers.names import folded
from evalharness.runner.importing.cells import as_text, examples
from evalharness.runner.importing.columns import ID_LIKE, USUAL_NAMES
from evalharness.runner.importing.pairing import id_keys


def with_targets(
    answers: pd.DataFrame, truth: pd.DataFrame, options: ScoreOptions
) -> tuple[pd.DataFrame, ScoreOptions]:
    """One table of both, and options that name its columns. Added rows follow the answers'."""
    truth = _keyed(truth, answers, options)
    key, target = truth.columns[:2]
    own = {folded(name): name for name in answers}
    named = {"id": key, "target": target}
    if (twin := own.get(folded(target))) and _is_submitted(twin, key, answers, options):
        answers, named["prediction"] = answers.rename(columns={twin: "submitted"}), "submitted"
    return _joined(answers, truth, own.get("model")), options.model_copy(update=named)


def _is_submitted(twin: str, key: str, answers: pd.DataFrame, options: ScoreOptions) -> bool:
    """A competition's file has its predictions under the target's name. Another file may have
    earlier targets there, which must not be scored against themselves."""
    if options.prediction is not None:
        return find_column(options.prediction, answers) == twin
    others = {*map(folded, answers)} - {folded(twin), folded(key), "model"}
    if others and not options.models and others.isdisjoint(USUAL_NAMES["prediction"]):
        raise InputError(
            f"Both files have a column {twin!r}. If this one holds the predictions, give "
            f"{option('--prediction', twin)}; if not, remove it."
        )
    return not others


def _keyed(truth: pd.DataFrame, answers: pd.DataFrame, options: ScoreOptions) -> pd.DataFrame:
    """The table of targets with its id first and its target second, and each id once."""
    theirs = set(map(folded, answers))
    shared = [name for name in truth if folded(name) in theirs]
    ids = [name for name in shared if folded(name) == "id"] or [*filter(ID_LIKE.fullmatch, shared)]
    if options.id is None and len(ids) != 1:
        raise InputError("Name the column that joins the predictions to their targets with --id.")
    key = find_column(options.id or ids[0], truth)
    others = [name for name in truth if name != key]
    usual = [name for name in others if folded(name) in USUAL_NAMES["target"]]
    guesses = (usual, [n for n in shared if n != key], others)
    target = options.target or next((found[0] for found in guesses if len(found) == 1), None)
    if target is None:
        raise InputError(f"The targets' file has {listed(truth, 12)}. Name one with --target.")
    first = [key, find_column(target, truth)]
    truth = truth[list(dict.fromkeys([*first, *truth]))].drop_duplicates()
    bad = pd.Series(id_keys(as_text(truth[key])), truth.index).duplicated() | truth[key].isna()
    if bad.any():
        raise InputError(
            f"In the targets' file, {key!r} is empty or repeated in rows "
            f"{examples(truth.index[bad].to_series())}. Give each id one row."
        )
    return truth


def _joined(answers: pd.DataFrame, truth: pd.DataFrame, model: str | None) -> pd.DataFrame:
    """With the columns of `truth`, and an empty row for each target that a model passed over."""
    key = find_column(truth.columns[0], answers)
    known, given = id_keys(as_text(truth.iloc[:, 0])), id_keys(as_text(answers[key]))
    if not among(given, known).any():
        raise InputError(
            f"None of its ids ({examples(answers[key], 3)}) is in the targets' file "
            f"({examples(truth.iloc[:, 0], 3)}). Spell them alike."
        )
    parts, keys = [answers.assign(**{key: as_text(answers[key])})], [given]
    whole = {"A file": np.arange(len(answers))}
    for name, rows in (answers.groupby(model).indices if model else whole).items():
        if (absent := ~among(known, given[rows])).any():
            ids = as_text(truth.iloc[absent, 0])
            parts.append(pd.DataFrame({key: ids} | ({model: name} if model else {})))
            keys.append(known[absent])
    frame = pd.concat(parts, ignore_index=True)
    theirs = truth.iloc[:, 1:].set_axis(known).reindex(np.concatenate(keys)).set_axis(frame.index)
    replaced = [name for name in frame if folded(name) in map(folded, theirs)]
    return pd.concat([frame.drop(columns=replaced), theirs], axis=1)
