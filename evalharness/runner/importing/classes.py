"""Imported labels and probabilities, matched to classes by name."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from evalharness.core import Finding, InputError, Problem, listed
from evalharness.core.commands import ScoreOptions
from evalharness.core.errors import counted
from evalharness.core.finding import EVERY_METRIC
from evalharness.data.labels import as_labels, in_natural_order, label_of, same_meaning
from evalharness.data.readers import MAX_CLASSES
from evalharness.data.readers.values import STRING
from evalharness.data.readers.words import is_casual, lookalikes
from evalharness.data.target import positive_class
from evalharness.runner.importing.cells import as_numbers, as_text, examples
from evalharness.runner.importing.pairing import Answers, name_items, pair
from evalharness.scoring.thresholds import labels_at

ROUNDING = 0.005
"""How far each probability may have been rounded."""


def respelt(labels: pd.Series, known: Iterable[str], notes: list[Finding]) -> pd.Series:
    if not (changes := same_meaning(labels.cat.categories, known)):
        return labels
    told = listed((f"{old!r} as {new!r}" for old, new in changes.items()), 4)
    notes.append(Finding(kind="label_mismatch", severity="info", message=f"Read {told}."))
    merged, names = pd.factorize(pd.Index([changes.get(c, c) for c in labels.cat.categories]))
    codes = np.append(merged, -1)[labels.cat.codes]
    return pd.Series(pd.Categorical.from_codes(codes, names), labels.index)


def pair_labelled(answers: Answers) -> None:
    if "target" in answers.frame:
        _align_targets(answers)
    pair(answers)


def _align_targets(answers: Answers) -> None:
    """Each model's targets as labels, spelt as the first model's mostly are."""
    frame = answers.frame
    labels = as_labels(frame["target"])
    counts = labels[frame["model"] == 0].value_counts()
    known = set(counts.index[counts > 0])
    for spellings in lookalikes(pa.array(list(known), STRING)):
        if is_casual(spellings):
            known -= set(spellings) - {counts[spellings].idxmax()}
    wide = {label for label in known if label.isdecimal() and not label.isascii()}  # such as ０
    known -= {label for label in wide if str(int(label)) in known}
    frame["target"] = respelt(labels, known, answers.notes)


def _unlabel(answers: Answers) -> None:
    """Data sets write -1 for a row that has no label. A class would be known to some model."""
    frame = answers.frame
    targets = as_labels(frame["target"])
    others = set(targets.cat.categories) - {"-1"}
    is_marked = targets == "-1"
    if not is_marked.any() or len(others) == 1 or any(label[:1] == "-" for label in others):
        return
    if "p_-1" in frame or ("prediction" in frame and (as_labels(frame.prediction) == "-1").any()):
        return
    if not others:
        raise InputError("Every target is -1, which means no label. Give labels with --targets.")
    frame["target"] = frame["target"].mask(is_marked)
    answers.notes.append(
        Finding(
            kind="no_label",
            severity="warning",
            message="No model predicts -1, so a target of -1 was taken to mean no label.",
            fix="another name for -1 in the file, if it is a class",
            undermines=[EVERY_METRIC],
            vouch="unlabelled",
        )
    )


def as_classification(answers: Answers, options: ScoreOptions) -> Problem:
    _unlabel(answers)
    pair_labelled(answers)
    frame = answers.frame
    counts = frame["target"][frame["model"] == 0].value_counts()
    targets = list(counts.index[counts > 0])
    if len(targets) > MAX_CLASSES:
        raise InputError(
            f"The targets hold {len(targets):,} different values; the limit for classes is "
            f"{MAX_CLASSES:,}. Use --kind graded for exact matches, or --kind regression."
        )
    columns = {prefix: _columns_by_class(answers, prefix, targets) for prefix in ("p_", "d_")}
    frame = answers.frame
    classes = in_natural_order({*targets, *columns["p_"], *columns["d_"]})
    if "prediction" in frame:
        frame["prediction"] = respelt(as_labels(frame["prediction"]), classes, answers.notes)
        if len(classes) == 1 and len(both := {*classes, *frame["prediction"].cat.categories}) == 2:
            classes = in_natural_order(both)
    elif not columns["p_"]:
        raise InputError(
            f"No p_ column is named after a target ({listed(targets)}). Rename them p_<class>, "
            "or add a prediction column."
        )
    frame["target"] = frame["target"].cat.set_categories(classes)
    matrices = {"p_": _probabilities(answers, columns["p_"], classes)} if columns["p_"] else {}
    if len(columns["d_"]) == len(classes):
        matrices["d_"] = np.column_stack([as_numbers(frame[columns["d_"][c]]) for c in classes])
    if columns["p_"]:
        _predict_likeliest(frame, matrices["p_"], classes)
    blocks = [
        pd.DataFrame(matrix, columns=[prefix + name for name in classes])
        for prefix, matrix in matrices.items()
    ]
    read = [name for found in columns.values() for name in found.values()]
    answers.frame = pd.concat([frame.drop(columns=read), *blocks], axis=1)
    _note_strangers(answers, classes, insisted=options.kind is not None)
    _note_twins(answers, targets)
    support = {name: int(counts.get(name, 0)) for name in classes}
    positive = positive_class(support, options.positive)
    return Problem(kind="classification", classes=classes, positive=positive)


def _predict_likeliest(frame: pd.DataFrame, chances: np.ndarray, classes: list[str]) -> None:
    """For each model that gives no labels, whether or not another does."""
    best = np.where(np.isnan(chances[:, 0]), -1, chances.argmax(axis=1))
    likeliest = pd.Series(pd.Categorical.from_codes(best, classes), frame.index)
    if "prediction" not in frame:
        frame["prediction"] = likeliest
    elif not (
        has_labels := frame["prediction"].notna().groupby(frame["model"]).transform("any")
    ).all():
        frame["prediction"] = as_labels(
            as_text(frame["prediction"]).where(has_labels, as_text(likeliest))
        )


def label_at_threshold(answers: Answers, problem: Problem, threshold: float | None) -> None:
    """Every model's labels anew, from its probabilities."""
    if threshold is None:
        raise InputError(
            "Every row here is a test row, so a threshold cannot be chosen on them. Choose it on "
            "other rows, and give it as a number: --threshold 0.3."
        )
    frame = answers.frame
    chances = frame.get(f"p_{problem.positive}", pd.Series(np.nan, frame.index))
    has_any = chances.notna().groupby(frame["model"]).any()
    if lacking := [name for code, name in enumerate(answers.models) if not has_any[code]]:
        raise InputError(
            f"--threshold needs probabilities, and {listed(lacking)} gives none. Add a column "
            f"p_{problem.positive}."
        )
    labels = labels_at(chances.to_numpy(), threshold, problem.classes.index(str(problem.positive)))
    frame["prediction"] = pd.Categorical.from_codes(labels, problem.classes)


def _columns_by_class(answers: Answers, prefix: str, targets: list[str]) -> dict[str, str]:
    """The column of each class. If none names a target, they are slices, as `p_value` is."""
    labels = {name: label_of(name[2:]) for name in answers.frame if name.startswith(prefix)}
    changes = same_meaning(labels.values(), targets)
    found: dict[str, str] = {}
    for name, label in labels.items():
        if (first := found.setdefault(changes.get(label, label), name)) != name:
            raise InputError(f"The columns {first} and {name} name the same class. Rename one.")
    if found.keys() & set(targets):
        return found
    if len(found) > 1:
        raise InputError(
            f"The columns {listed(labels)} name none of the targets ({listed(targets)}). "
            "Probabilities are matched by name: call them p_<class>."
        )
    answers.keep_as_slices(labels)
    return {}


def _probabilities(answers: Answers, columns: dict[str, str], classes: list[str]) -> np.ndarray:
    frame, models = answers.frame, len(answers.models)
    matrix = np.full((len(frame), len(classes)), np.nan, order="F")
    for code, name in enumerate(classes):
        if name in columns:
            matrix[:, code] = as_numbers(frame[columns[name]])
    size = len(frame) // models
    for code, model in enumerate(answers.models):
        block = matrix[code * size : (code + 1) * size]
        empty = np.isnan(block)
        lacking, answered = empty.all(axis=0), ~empty.all(axis=1)
        if lacking.all():
            continue
        if lacking.any():
            rest = 1 - block[:, ~lacking] if len(classes) == 2 else 0.0
            block[:, lacking] = np.where(answered[:, None], rest, np.nan)
        slack = min(ROUNDING * len(classes), 0.05) + 1e-9
        valid = (abs(block.sum(axis=1) - 1) <= slack) & (abs(block - 0.5) <= 0.5 + 1e-6).all(axis=1)
        if (bad := answered & ~valid).any():
            rows = frame.iloc[code * size : (code + 1) * size][bad]
            first = listed(f"{value:g}" for value in block[bad][0][~lacking])
            raise InputError(
                f"The probabilities of {model} are invalid for {counted(len(rows), 'item')} "
                f"({name_items(rows)}); one has {first}. Give every class a p_ column, with "
                "values from 0 to 1 that add up to 1."
            )
        if lacking.any() and len(classes) > 2:
            unseen = listed(np.array(classes)[lacking])
            message = f"{model} gives no probability for {unseen}, so it is taken as 0."
            answers.notes.append(Finding(kind="unseen_class", severity="warning", message=message))
    return matrix.clip(0, 1)


def _note_strangers(answers: Answers, classes: list[str], insisted: bool) -> None:
    frame = answers.frame
    strange = frame["prediction"].notna() & ~frame["prediction"].isin(classes)
    given = np.bincount(frame["model"], frame["prediction"].notna())
    for code, rows in frame[strange].groupby("model"):
        model, shown = answers.models[code], examples(rows["prediction"])
        if len(rows) == given[code] and not insisted:
            raise InputError(
                f"No prediction of {model} ({shown}) is one of the targets ({listed(classes)}). "
                "Spell them alike, or give --kind classification to count them all as wrong."
            )
        message = (
            f"{model} gives {counted(len(rows), 'prediction')} that no item has as its target "
            f"({shown}), counted as wrong."
        )
        answers.note("label_mismatch", message, rows, items=len(rows))


def _note_twins(answers: Answers, targets: list[str]) -> None:
    folded = pd.Series(targets).str.casefold().str.rstrip(". ")
    if twins := list(pd.Series(targets)[folded.duplicated(keep=False)]):
        message = f"The targets {listed(map(repr, twins))} are spelt nearly alike but kept apart."
        answers.notes.append(Finding(kind="label_mismatch", severity="warning", message=message))
