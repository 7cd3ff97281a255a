"""The names that common tools give their columns of predictions and probabilities."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from evalharness.core import Finding
from evalharness.core.labels import TRUTH
from evalharness.data.labels import as_labels, label_of
from evalharness.data.readers.names import folded
from evalharness.data.readers.table import SAMPLE_WEIGHT, assumed
from evalharness.runner.importing.cells import numbers_in

USUAL_NAMES = {
    "id": ("id",),
    "model": ("model",),
    # Beside a column that says it is true, a `label` is a prediction, and a `class` a feature.
    "target": ("target", "ytrue", "truth", "actual", "label", "class"),
    "prediction": (
        *("prediction", "predicted", "pred", "ypred"),
        *("predict", ".predclass", "predictionlabel", "predictedlabel", "scoredlabels"),
    ),
    "score": ("score",),
    "correct": ("correct",),
    "group": ("group",),
    "split": ("split",),
    "weight": (folded(SAMPLE_WEIGHT),),
}
ID_LIKE = re.compile(r"(?i:(?:.*[ _.-])?id)|.*[a-z]I[dD]")
_WORD = r"(?:(?:y|class|scored|pred(?:ict(?:ed|ion)?)?)[ _.]?)?prob(?:a|s|as|ability|abilities)?"
_ALONE = re.compile(rf"{_WORD}|y[ _.]?scores?", re.I)
_PLAINLY = (
    rf"(?:{{target}}[ _.])?{_WORD}(?:[ _.:-]?\(|[ _.:-]+(?:class[ _.]?)?|(?=\d))(?P<label>.+?)\)?",
    rf"(?P<label>.+)[ _.]{_WORD}",
    r"(?:p|confidence) ?\((?:{target} ?= ?)?(?P<label>.+)\)",
    r"(?:\.pred_|prediction_score_|p[ _.])(?P<label>.+)",
    r"{target}_(?P<label>.+)_prediction",
)
_PERHAPS = (r"(?:p|x|class[ _.]?|score[ _.]|pred[ _.])(?P<label>.+)", r"(?P<label>.+)")
"""Features and one-hot targets have such names too, so the values must bear these out."""


def predictions_of(target: str) -> list[str]:
    """As RapidMiner, KNIME, DataRobot, Ludwig and mlr3 name them beside this target. Their labels
    may come from a threshold, so the likeliest class is no substitute."""
    names = [f"prediction({target})", f"{target}_prediction", f"{target}_predictions"]
    return names + ["response"] * (target == "truth")


def named_chances(columns: pd.DataFrame, labels: list[str], target: str) -> dict[str, str]:
    """The column for each `p_<class>`, such as `prob_cat`, `.pred_cat`, `p1` or just `cat`."""
    classes = {_bare(label): label for label in labels}
    for form in (*_PLAINLY, *_PERHAPS):
        pattern = re.compile(form.format(target=re.escape(target)), re.I)
        families: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for name in columns:
            if found := pattern.fullmatch(name):
                around = name[: found.start("label")], name[found.end("label") :]
                families[around][found["label"]] = name
        for family in families.values():
            # With no class that the targets have, `P value` is only a slice.
            known = {label: name for label, name in family.items() if _bare(label) in classes}
            whole = (one for one in (known, family) if known and _add_up(columns[[*one.values()]]))
            if chosen := next(whole, known if form in _PLAINLY else None):
                return {
                    f"p_{label if label in labels else classes.get(_bare(label), label)}": name
                    for label, name in chosen.items()
                }
    return {}


def with_lone_chance(
    frame: pd.DataFrame,
    answers: dict[str, str],
    free: list[str],
    labels: list[str],
    models: pd.Series | None,
    notes: list[Finding],
) -> dict[str, str]:
    """Where the targets are 0 and 1, a probability that names no class is that of 1. It may be the
    prediction itself, or a `free` column such as `y_score`."""
    true, said = _true_class([one for one in labels if one != "-1"]), answers.get("prediction")
    if true is None or any(label_of(name[2:]) in labels for name in answers):
        return answers
    lone = [name for name in free if _ALONE.fullmatch(name) and _are_chances(frame[name])]
    if said and _are_chances(frame[said]):
        lone, answers = [said], {key: name for key, name in answers.items() if name != said}
    is_predicted = "prediction" in answers
    if len(lone) != 1 or (
        is_predicted and not _is_thresholded(frame[lone[0]], frame[said], true, models)
    ):
        return answers
    cut = "" if is_predicted else ", which is predicted above 0.5"
    notes.append(assumed(f"Read {lone[0]!r} as the probability of {true}{cut}."))
    return answers | {f"p_{true}": lone[0]}


def _true_class(labels: list[str]) -> str | None:
    """Of 0 and 1, false and true, or no and yes: the one that a lone probability is of."""
    meanings = {({"0": 0, "1": 1} | TRUTH).get(label.casefold()): label for label in labels}
    return meanings[1] if len(labels) == 2 and set(meanings) == {0, 1} else None


def _are_chances(column: pd.Series) -> bool:
    values = numbers_in(column.dropna())
    return bool((abs(values - 0.5) <= 0.5).all() and (values % 1).any())


def _is_thresholded(
    chances: pd.Series, said: pd.Series, true: str, models: pd.Series | None
) -> bool:
    """Whether each model predicts the class just where this is high. A model's confidence in
    whichever class it predicted goes by the same names, and is high for both."""
    values = pd.Series(numbers_in(chances), chances.index).where(said.notna())
    is_predicted = as_labels(said) == true
    models = np.zeros(len(said)) if models is None else models
    lowest = values.where(is_predicted).groupby(models).min()
    highest = values.where(~is_predicted).groupby(models).max()
    return bool((highest.fillna(0) <= lowest.fillna(1)).all() and values.min() < 0.5)


def _bare(label: str) -> str:
    return re.sub(r"[ _.]+(?=\D)", "", label_of(label).casefold())


def _add_up(columns: pd.DataFrame) -> bool:
    if columns.shape[1] < 2:
        return False
    values = np.column_stack([numbers_in(column) for _, column in columns.dropna().items()])
    return bool((abs(values.sum(axis=1) - 1) <= 0.05).all() and (values % 1).any())
