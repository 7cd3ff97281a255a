"""A judge's name and people's labels, from columns beside the scores."""

import math
import re

import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, listed, unknown
from evalharness.core.commands import ScoreOptions
from evalharness.core.finding import EVERY_METRIC, vouched
from evalharness.core.review import Review
from evalharness.core.run import Run
from evalharness.data.readers.names import folded
from evalharness.runner.labels import Scale, correctable, declare, measured
from evalharness.scoring.corrected import judged_values
from evalharness.scoring.named import APART
from evalharness.scoring.predictions import SLICE, Predictions
from evalharness.store.labels import PERSON, drawing_order, people_in

_JUDGE = re.compile(r"(?i)judge|grader")
_UNLIKELY = 1e-4


def judge_named(predictions: Predictions, options: ScoreOptions) -> str | None:
    """By the name of the column of scores, or in a column such as `judge`."""
    if options.prediction and _JUDGE.search(options.prediction):
        return options.prediction
    for name in predictions.slices:
        if re.fullmatch(r"(judge|grader)(model|name)?", folded(name)):
            cells = predictions.frame[SLICE + name].dropna()
            if cells.dtype.kind != "f" and 0 < cells.nunique() <= 5:
                judges = listed(sorted(cells.unique()))
                of_an_item = cells.groupby(predictions.frame["item"]).nunique()
                if of_an_item.max() > 1 and not options.human:
                    raise InputError(
                        f"An item's answers had different judges ({judges}), so they cannot be "
                        f"compared. Choose one with --where {name}=NAME, score the models apart, "
                        "or correct the judges with --human."
                    )
                return judges
    return None


def labels_in(run: Run, predictions: Predictions, options: ScoreOptions) -> pd.DataFrame:
    """The table of labels, from the columns that `--human` names. The run is told of them."""
    score, names, blocks = correctable(run, predictions, None), options.human, {}
    is_wide = (
        len(options.models) > len(options.sources) == 1 and len(set(_rows_of(predictions))) == 1
    )
    for model, split in predictions.blocks:
        judged = judged_values(score, predictions.outcomes(model, split))
        blocks[model] = predictions.block(model, split).assign(judged=judged)[judged != APART]
    scale = Scale.of(run, score, np.concatenate([one["judged"] for one in blocks.values()]))
    parts = []
    for model, block in blocks.items():
        block = block.set_index(block["row"].rename(None) + 1)
        rows = block[["item", "judged"]].assign(score=score, model=model, id="in the table")
        for name in names:
            # A row that a model lacks was filled in from another model's.
            cells = block[_column(name, model, predictions, is_wide)].mask(
                block["status"] == "missing"
            )
            rows[PERSON + name] = scale.numbers(cells, repr(name)).to_numpy()
        if (is_labelled := ~np.isnan(people_in(rows)).all(axis=1)).any():
            run.findings += vouched(_unlike_chance(rows, is_labelled, model), run.settings.allow)
            parts.append(rows[is_labelled | _passed_over(rows, is_labelled)])
    if not parts:
        raise InputError(
            f"{listed(names)} holds no label. Fill it in for a random part of the rows."
        )
    labels = pd.concat(parts, ignore_index=True)
    declare(run, score, Review(models=measured(labels, scale.bounds)))
    return labels


def _rows_of(predictions: Predictions) -> list[bytes]:
    return [predictions.block(*block)["row"].to_numpy().tobytes() for block in predictions.blocks]


def _column(name: str, model: str, predictions: Predictions, is_wide: bool) -> str:
    """In a wide table, each model has its own: `MODEL_NAME`."""
    known = {folded(one): one for one in predictions.slices}
    if own := known.get(folded(f"{model}_{name}")):
        return SLICE + own
    if is_wide:
        raise InputError(
            f"Each model's replies need labels of their own. Call that column {model}_{name}."
        )
    if folded(name) not in known:
        raise unknown("column of human labels called", name, predictions.slices)
    return SLICE + known[folded(name)]


def _passed_over(rows: pd.DataFrame, is_labelled: np.ndarray) -> np.ndarray:
    """People skip the rows that have no answer. A true draw would hold its share of those."""
    unscored = rows["judged"].isna().to_numpy()
    if unscored.all() or not unscored.any():
        return np.zeros(len(rows), bool)
    due = math.ceil(is_labelled[~unscored].mean() * unscored.sum()) - is_labelled[unscored].sum()
    order = drawing_order(rows["item"].to_numpy())
    return np.isin(np.arange(len(rows)), order[(unscored & ~is_labelled)[order]][: max(due, 0)])


def _unlike_chance(rows: pd.DataFrame, is_labelled: np.ndarray, model: str) -> list[Finding]:
    """The top of a file, or the rows that the judge flagged, say little of the rest."""
    from scipy.stats import ks_2samp, mannwhitneyu

    tests = {
        "lie together in the file": (ks_2samp, rows.index.to_numpy(float)),
        "have other grades than the rest": (mannwhitneyu, rows["judged"].to_numpy(float)),
    }
    for how, (test, values) in tests.items():
        sides = [values[side & ~np.isnan(values)] for side in (is_labelled, ~is_labelled)]
        if min(map(len, sides)) >= 10 and test(*sides).pvalue < _UNLIKELY:
            message = f"The labelled rows of {model} {how}, so they are no random sample."
            finding = Finding(kind="chosen_labels", severity="warning", message=message)
            finding.fix, finding.vouch = "label rows that are drawn at random", "labels"
            finding.undermines = [EVERY_METRIC]
            return [finding]
    return []
