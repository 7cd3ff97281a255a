"""Signs that a table was not what it was read as. They come from the stored rows, so that a
study which an earlier release read is held to them too."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import permutations
from statistics import median

import numpy as np
import pandas as pd

from evalharness.core import Finding, listed
from evalharness.core.finding import EVERY_METRIC
from evalharness.core.study import ACCURACY, CHECKED, PERSUASION, POINTS, Design
from evalharness.studies.measures import CODES

_WITHIN_POINTS = [code for code in CODES if 0 < code < 100]


def doubt(kind: str, message: str, fix: str, metrics: list[str], vouch: str | None) -> Finding:
    return Finding(
        kind=kind, severity="warning", message=message, fix=fix, undermines=metrics, vouch=vouch
    )


def doubts(rows: pd.DataFrame, design: Design) -> list[Finding]:
    if design.persuadee:
        return []
    checks = (_scale, _codes, _accuracy, _arms, _copies)
    return [one for check in checks for one in check(rows, design)]


def respelt(names: Iterable[str]) -> list[str]:
    """The names that are another one but for case, spacing or punctuation.

    >>> respelt(["control", "Control.", "gpt-4.1", "gpt-41", "gpt 4.1", "-1", "1", "a", "a+"])
    ['control', 'Control.', 'gpt-4.1', 'gpt 4.1']
    """
    spelt = pd.Series(list(names))
    return list(spelt[spelt.map(_letters).duplicated(keep=False)])


def _letters(name: str) -> tuple[str, ...]:
    """A number counts as one letter, so that 4.1 is not 41."""
    text = unicodedata.normalize("NFKC", name).casefold()
    return tuple(re.findall(r"^-\d+|\d+|[^\W\d_]|[+#<>]", text))


def _scale(rows: pd.DataFrame, design: Design) -> Iterator[Finding]:
    answers = rows.filter(["pre", "post"])
    top = answers.mask(answers.isin(_WITHIN_POINTS)).max()
    if not design.scale and (top["post"] <= 50 or top.get("pre", 100) <= 10):
        told = (
            f"Attitudes were read as points out of 100, but {top.idxmin()} hardly goes above "
            f"{top.min():g}. On a shorter scale, every effect is larger than shown."
        )
        fix = "give the scale, as in --scale 1-7, --scale 0-1 or --scale 0-100"
        yield doubt("unknown_scale", told, fix, [PERSUASION], None)


def _codes(rows: pd.DataFrame, design: Design) -> Iterator[Finding]:
    if design.missing is not None:
        return
    attitudes = rows.filter(["pre", "post"] if design.scale in (None, POINTS) else [])
    found = {name: _standing_out(rows[name]) for name in attitudes}
    metrics = [PERSUASION] * any(found.values())
    if "claims" in rows:
        coded = rows["claims"].isin(CODES)
        far = rows["claims"] > 2 * rows["claims"][~coded].max()
        found["claims"] = sorted(set(rows["claims"][coded & far]))
        metrics += [ACCURACY, CHECKED] * bool(found["claims"])
    if metrics:
        codes = ",".join(f"{code:g}" for code in sorted(set().union(*found.values())))
        where = listed(name for name in found if found[name])
        told = f"In {where}, {codes} stands apart from other values, as a code for no answer would."
        yield doubt("missing_code", told, f"--missing {codes}, or --missing none", metrics, None)


def _standing_out(answers: pd.Series) -> list[float]:
    counts = answers.value_counts()
    others = counts.drop(_WITHIN_POINTS, errors="ignore")
    # People heap their answers on 100, which would hide a code of 99.
    others = others[others.index < 100]
    usual = {code: others[abs(others.index - code) <= 12].max() for code in _WITHIN_POINTS}
    return [code for code in usual if counts.get(code, 0) > 2 + 3 * np.nan_to_num(usual[code])]


def _accuracy(rows: pd.DataFrame, design: Design) -> Iterator[Finding]:
    if "accuracy" not in rows or not (most := rows["accuracy"].max()) > 0:
        return
    given = (100 * rows["accuracy"]).round(6).dropna()
    are_counts = "claims" in rows and ((given % 1 == 0) & (given <= rows["claims"][given.index]))
    if most <= 0.1 or np.all(are_counts):
        told = (
            f"No accuracy is above {most:.0%}. A count of accurate claims, or a rating, may have "
            "been read as a percentage."
        )
        fix = "give each conversation's accurate share"
        yield doubt("unknown_accuracy", told, fix, [ACCURACY], "accuracy")


def _arms(rows: pd.DataFrame, design: Design) -> Iterator[Finding]:
    sizes = rows["arm"].value_counts().sort_index().to_dict()
    slips = respelt(sizes) or [
        f"{rare} (beside {usual})"
        for rare, usual in permutations(sizes, 2)
        if 3 * sizes[rare] <= sizes[usual] and _is_slip(rare, usual)
    ]
    slips = slips or [arm for arm in sizes if 10 * sizes[arm] <= median(sizes.values())]
    if slips:
        told = f"An arm may be another one, spelt another way: {listed(slips)}."
        yield doubt("respelt_arm", told, "spell each arm one way", [EVERY_METRIC], "arms")


def _is_slip(rare: str, usual: str) -> bool:
    """Words added, or a letter lost, changed or moved. Names with other digits are other models."""
    if re.findall(r"\d+", rare) != re.findall(r"\d+", usual):
        return False
    ours, theirs = _letters(rare), _letters(usual)
    shared = sum(block.size for block in SequenceMatcher(None, ours, theirs).get_matching_blocks())
    return shared >= max(len(theirs) - 1, 3) and (shared == len(theirs) or shared >= len(ours) - 1)


def _copies(rows: pd.DataFrame, design: Design) -> Iterator[Finding]:
    counts = rows.value_counts(dropna=False).to_numpy()
    if "cluster" not in rows and len(counts) >= 30 and (times := np.gcd.reduce(counts)) > 1:
        told = f"Every row comes {times} times, and each copy was counted as another person."
        fix = "keep one row for each participant, or give --participant COLUMN"
        yield doubt("repeated_rows", told, fix, [EVERY_METRIC], "rows")
