"""Decides what kind of answers a table holds, and gives them the types of that kind."""

import numpy as np
import pandas as pd

from evalharness.core import InputError, Problem
from evalharness.core.commands import ScoreOptions
from evalharness.core.labels import TRUTH
from evalharness.core.problem import kinds
from evalharness.data.codes import are_codes, codes_found
from evalharness.data.labels import as_labels, has_twins
from evalharness.data.readers import MAX_CLASSES
from evalharness.data.readers.table import assumed
from evalharness.data.target import FEW_VALUES, guessed_kind, kind_of_labels
from evalharness.runner.importing.cells import as_numbers, as_text, examples, numbers_in
from evalharness.runner.importing.classes import pair_labelled, respelt
from evalharness.runner.importing.pairing import Answers, pair
from evalharness.scoring.numeric import check_bounds

FEW_CLASSES = 20


def settle(answers: Answers, known: str | None, options: ScoreOptions) -> Problem:
    """Pair the answers and type their columns. `known` is the kind that the source reported."""
    kind = kinds()[_kind(answers, known, options)]
    if options.positive is not None and "positive" not in kind.declares:
        raise InputError("--positive needs classes. Add --kind classification, or leave it out.")
    if "bounds" not in kind.declares and (options.bounds or options.higher_is_better is not None):
        raise InputError(f"A direction and --bounds are for scores; these items are {kind.name}.")
    if kind.is_supervised and "score" in answers.frame:
        raise InputError(f"--kind {kind.name} needs the columns target and prediction, not score.")
    return kind.imported(answers, options)


def _kind(answers: Answers, known: str | None, options: ScoreOptions) -> str:
    frame = answers.frame
    if known and not {"target", "score"} & set(frame):  # no other kind could read these
        return known
    if options.numeric or options.kind:
        return "graded" if options.numeric else options.kind or "graded"
    if options.higher_is_better is not None:
        return "score"
    if known or "score" in frame:
        return known or "score"
    for cells in (frame["target"].head(100), frame["target"]):  # words mostly show at once
        targets = numbers_in(cells)
        if "prediction" not in frame or np.isnan(targets[cells.notna()]).any():
            return kind_of_labels(frame["target"])
    return _kind_of_numbers(answers, targets)


def _kind_of_numbers(answers: Answers, targets: np.ndarray) -> str:
    frame = answers.frame
    predictions = numbers_in(frame["prediction"])
    _refuse_prose(answers, np.isnan(predictions) & frame["prediction"].notna().to_numpy())
    values, said = (pd.unique(column[np.isfinite(column)]) for column in (targets, predictions))
    if any(f"p_{value:g}" in frame for value in values[:MAX_CLASSES]):
        return "classification"
    if (said % 1).any() and set(values[:3]) <= {0, 1} and said.min() >= 0 and said.max() <= 1:
        raise InputError(
            "The targets are 0 and 1, and the predictions look like probabilities. Call that "
            "column p_1 (in a wide table, MODEL_p_1), or give --kind regression."
        )
    if (said % 1).any() and not (values % 1).any():
        return "regression"
    items = len(frame) / len(answers.models)
    often_exact = len(values) <= MAX_CLASSES and (targets == predictions).mean() > 1 / 3
    is_few = len(values) <= min(FEW_CLASSES, items / 2)
    if (often_exact or is_few) and _has_twins(frame):
        message = "Some targets differ as text but not as numbers, so all were read as classes."
        answers.notes.append(assumed(message, "--kind regression"))
        return "classification"
    if (values % 1).any():
        # A model of a quantity seldom keeps to the few values that the targets have.
        kind, is_unsure = "regression", is_few and np.isin(said, values).mean() > 0.5
    else:
        kind = "classification" if often_exact or is_few or len(values) <= 2 else "regression"
        is_unsure = len(values) > 2 and (kind == "classification" or len(values) <= FEW_VALUES)
    if is_unsure:
        answers.notes.append(guessed_kind(values, kind, []))
    return kind


def _has_twins(frame: pd.DataFrame) -> bool:
    """Within one model's targets, since another file may just write its numbers another way."""
    return has_twins(as_text(frame["target"][frame["model"] == 0]).dropna().unique())


def _refuse_prose(answers: Answers, is_text: np.ndarray) -> None:
    """A sentence that ends in the right number would otherwise count as wrong."""
    texts = as_text(answers.frame["prediction"][is_text])
    prose = texts[texts.str.contains(r"\d")]
    if len(prose):
        raise InputError(
            f"The targets are numbers, but some predictions are text ({examples(prose, 2)}). "
            "Give --numeric to grade each by its final number, or --kind classification to "
            "take them as labels."
        )


def as_quantities(answers: Answers) -> Problem:
    frame = _without_chances(answers)
    frame["target"], frame["prediction"] = map(as_numbers, (frame.target, frame.prediction))
    pair(answers)
    first = answers.frame[answers.frame["model"] == 0]
    targets = first["target"].set_axis(first["row"])
    if (is_code := are_codes(targets)).any():
        answers.notes.append(codes_found(targets[is_code], "The target", []))
    return Problem(kind="regression")


def as_grades(answers: Answers, options: ScoreOptions) -> Problem:
    _without_chances(answers)
    pair_labelled(answers)
    answers.frame["score"] = _grades(answers, options.numeric)
    return Problem(kind="graded")


def _without_chances(answers: Answers) -> pd.DataFrame:
    """With no classes, a `p_` column is only something to slice by."""
    frame = answers.keep_as_slices(name for name in answers.frame if name.startswith("p_"))
    if "score" not in frame and "prediction" not in frame:
        raise InputError("There is no prediction column. Name it with --prediction.")
    return frame


def _grades(answers: Answers, numeric: bool) -> np.ndarray:
    frame = answers.frame
    if numeric and not {"target", "prediction"} <= set(frame):
        raise InputError("--numeric needs the columns target and prediction.")
    if "score" in frame and not numeric:
        text = as_text(frame["score"]).str.lower()
        grades = np.where(text.isin(TRUTH), text.map(TRUTH), numbers_in(frame["score"]))
        if (bad := ~np.isin(grades, (0, 1)) & text.notna()).any():
            raise InputError(
                f"A grade is 1 or 0, true or false, but some are {examples(text[bad])}. For other "
                "numbers, call the column score and declare its direction."
            )
        return grades
    if numeric:
        targets, said = _final_numbers(frame["target"]), _final_numbers(frame["prediction"])
        if (bad := np.isnan(targets)).any():
            raise InputError(f"--numeric needs numbers as targets: {examples(frame.target[bad])}.")
        right = np.isclose(said, targets, rtol=1e-15, atol=0)
        status = as_text(frame["status"]) if "status" in frame else pd.Series("ok", frame.index)
        is_unclear = np.isnan(said) & frame["prediction"].notna() & (status.fillna("ok") == "ok")
        frame["status"] = status.mask(is_unclear, "unparsable")
    else:
        labels = respelt(as_labels(frame["prediction"]), frame.target.cat.categories, answers.notes)
        right = as_text(labels) == as_text(frame["target"])
    return np.where(frame["prediction"].isna(), np.nan, right)


def _final_numbers(column: pd.Series) -> np.ndarray:
    from evalharness.scoring.answers import final_number

    codes, texts = pd.factorize(as_text(column))
    return np.array([*map(final_number, texts), None], float)[codes]


def as_scores(answers: Answers, options: ScoreOptions) -> Problem:
    if "score" not in answers.frame:
        raise InputError(
            "A direction is for a column of scores, and there is none. Leave it out, or name "
            "the column with --prediction."
        )
    _without_chances(answers)
    pair_labelled(answers)
    if options.higher_is_better is None:
        raise InputError(
            "Say which way the score runs, with --higher-is-better or --lower-is-better. If 1 "
            "means right and 0 wrong, give --kind graded; if it is the probability of a class, "
            "call the column p_<class>."
        )
    scores = answers.frame["score"] = as_numbers(answers.frame["score"])
    if options.bounds:
        if not options.bounds[0] < options.bounds[1] or not np.isfinite(options.bounds).all():
            raise InputError("--bounds takes the least score and then the greatest, as in 1,5.")
        check_bounds(scores, options.bounds, "The score")
    return Problem(kind="score", higher_is_better=options.higher_is_better, bounds=options.bounds)
