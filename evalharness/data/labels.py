"""Labels as text, spelt one way whatever form the file gave them."""

import re
from collections.abc import Callable, Iterable

import pandas as pd

from evalharness.core.grouping import grouped
from evalharness.core.labels import number_meant

_AFFIRMING = {"1", "+1", "+", "true", "t", "yes", "y", "positive", "pos", "present"}
_DENYING = {"0", "-1", "-", "false", "f", "no", "n", "negative", "neg", "absent"}


def label_of(value: object) -> str:
    """1, 1.0 and "1.0" are all the label `1`; `004` stays as it is."""
    text = str(value)
    return text.partition(".")[0] if re.fullmatch(r"-?(?:0|[1-9]\d*)\.0+", text) else text


def as_labels(column: pd.Series) -> pd.Series:
    """A category column of the labels that occur."""
    codes, values = pd.factorize(column)
    merged, labels = pd.factorize(pd.Index([*map(label_of, values), None], dtype="str"))
    found = pd.Categorical.from_codes(merged[codes], labels)
    return pd.Series(found, index=column.index, name=column.name)


def conventional_positive(classes: list[str]) -> str | None:
    """Of two classes such as 0 and 1, or `tested_negative` and `tested_positive`, the second."""
    if len(classes) != 2:
        return None
    words = {name: set(re.split(r"[\s_]+|(?<=\w)-", _bare(name))) for name in classes}
    for one, other in (classes, classes[::-1]):
        ours, theirs = words[one] - words[other], words[other] - words[one]
        if len(ours) == len(theirs) == 1 and ours <= _AFFIRMING and theirs <= _DENYING:
            return one
    return None


def has_twins(labels: Iterable[str]) -> bool:
    """Whether some differ as text but not as numbers, as the versions 1.1 and 1.10 do."""
    distinct = {label_of(label) for label in labels}
    return len({name if (n := number_meant(name)) is None else n for name in distinct}) < len(
        distinct
    )


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Sorted with `x2` before `x10`, ignoring case and punctuation."""

    def words(name: str) -> tuple[list[tuple[int, str]], str]:
        parts = re.findall(r"[0-9]+|[^\W0-9_]+", name.casefold())
        return [(len(p.lstrip("0")), p) if p.isdigit() else (10**6, p) for p in parts], name

    return sorted(names, key=words)


def respellings(found: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Labels that are not known as they stand, but differ from just one known label only by
    case, spacing or a closing full stop."""
    return _matches(found, set(known), _bare)


def same_meaning(found: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Like `respellings`, and also `true` or `01` for `1`, as a model may put it."""
    found, known = list(found), set(known)
    return _matches(found, known, _value) | _matches(found, known, _bare)


def _matches(found: Iterable[str], known: set[str], reading: Callable) -> dict[str, str]:
    alike = grouped((reading(label), label) for label in known)
    matches = {label: alike.get(reading(label), []) for label in found if label not in known}
    return {label: match[0] for label, match in matches.items() if len(match) == 1}


def _bare(label: str) -> str:
    return label_of(" ".join(label.casefold().split()).rstrip(". "))


def _value(label: str) -> float | str:
    number = number_meant(label)
    # 1.10 may well be another version than 1.1.
    return label if number is None or not number.is_integer() else number
