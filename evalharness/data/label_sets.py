"""Any number of labels for an item, as one cell: a JSON list in a fixed order, whether the table
had lists, `cat;dog`, `[0, 1, 1]` or a yes/no column for each label."""

import json
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from evalharness.core import InputError, listed
from evalharness.core.labels import number_meant
from evalharness.data.labels import in_natural_order, label_of, respellings
from evalharness.data.readers.limits import MAX_CLASSES
from evalharness.data.readers.names import columns_among, find_columns
from evalharness.data.readers.table import shown

_LIST = re.compile(r"\[(.*)\]|\((.*)\)|\{(.*)\}|set\(()\)", re.S)
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_FROM_NUMPY = re.compile(r"np\.\w+\(([^()]*)\)")


def written(labels: Iterable[str]) -> str:
    return json.dumps(sorted(set(labels)), ensure_ascii=False)


def members(cell: str) -> list[str]:
    """As JSON, Python and NumPy write a list, or with a comma, semicolon or bar in between."""
    if not (found := _LIST.fullmatch(cell := label_of(cell).strip())):
        parts = re.split("[,;|]", cell)
    elif _QUOTED.search(inner := _FROM_NUMPY.sub(r"\1", found[found.lastindex or 0])):
        if not re.fullmatch(r"[\s,]*", _QUOTED.sub("", inner)):
            raise InputError(f"{shown(cell)} is not a plain list of labels.")
        parts = [_unquoted(one) for one in _QUOTED.findall(inner)]
    else:
        is_spaced = "," not in inner and None not in map(number_meant, inner.split())
        parts = [re.sub(r"(?<=\d)\.$", "", one) for one in inner.split(None if is_spaced else ",")]
    return [label_of(part.strip()) for part in parts if part.strip()]


def _unquoted(text: str) -> str:
    return json.loads(text) if text[0] == '"' else re.sub(r"\\(['\\])", r"\1", text[1:-1])


def _are_flags(lists: Sequence[list[str]]) -> bool:
    """Whether each is a 0 or 1 for every label, in place of the labels' names."""
    sizes, values = {len(one) for one in lists}, {value for one in lists for value in one}
    return len(sizes) == 1 and min(sizes) > 1 and {*map(number_meant, values)} <= {0, 1}


def are_label_sets(column: pd.Series) -> bool:
    """Beyond doubt. Lists that are all of one length may be ranges, points or single labels."""
    cells = column.dropna()
    if cells.empty or not str(cells.iloc[0]).startswith("["):
        return False
    distinct = [str(cell) for cell in cells.unique()]
    if not all(re.fullmatch(r"\[.*\]", cell, re.S) for cell in distinct):
        return False
    lists = [members(cell) for cell in distinct]
    return len({*map(len, lists)}) > 1 or _are_flags(lists)


def as_label_sets(target: pd.Series, *answers: pd.Series) -> tuple[list[str], list[pd.Series]]:
    """Every label, and each column in the one form."""
    columns = [one.astype("str").astype("category") for one in (target, *answers)]
    read = [_lists_in(one) for one in columns]
    if _are_flags(read[0]):
        read = [[_flagged(one, len(read[0][0])) for one in lists] for lists in read]
    known = {label for one in read[0] for label in one}
    said = {label for lists in read for one in lists for label in one}
    if fractions := sorted(one for one in said - known if re.fullmatch(r"0\.\d+(e-\d+)?", one)):
        raise InputError(f"The predictions must be labels, but hold {listed(fractions, 3)}.")
    spelt = respellings(said, known)
    labels = in_natural_order(said - spelt.keys())
    if not 2 <= len(labels) <= MAX_CLASSES:
        raise InputError(
            f"A multi-label problem has from 2 to {MAX_CLASSES:,} labels, and this one has "
            f"{len(labels):,} ({listed(labels, 5)}). Check --target."
        )
    cells = ([written(spelt.get(x, x) for x in one) for one in lists] for lists in read)
    return labels, [
        pd.Series(pd.Categorical([*texts, None])[one.cat.codes], one.index, name=one.name)
        for texts, one in zip(cells, columns, strict=True)
    ]


def _lists_in(column: pd.Series) -> list[list[str]]:
    cells = column.cat.categories
    if column.isna().any() and len(cells) and not any(map(_LIST.fullmatch, cells)):
        raise InputError(
            f"Some cells of {column.name!r} are empty, which may mean no labels or no answer. "
            "Write [] for no labels, and remove the other rows."
        )
    return [members(cell) for cell in cells]


def _flagged(values: list[str], size: int) -> list[str]:
    if values and not (len(values) == size and _are_flags([values])):
        raise InputError(
            f"Each target is a 0 or 1 for each of {size} labels, but a prediction is "
            f"[{listed(values, 8)}]. Give the predictions in the same form."
        )
    return [str(place) for place, value in enumerate(values) if number_meant(value)]


def cells_of(flags: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    """From a row of 0 and 1 for each item."""
    distinct, codes = np.unique(flags, axis=0, return_inverse=True)
    names = np.array(labels, object)
    return np.array([written(names[row > 0]) for row in distinct], object)[codes]


def flags_of(cells: pd.Series, labels: list[str]) -> np.ndarray:
    """The reverse of `cells_of`. An empty cell gives a row of -1."""
    codes, distinct = pd.factorize(cells)
    flags, places = np.zeros((len(distinct) + 1, len(labels)), np.int8), pd.Index(labels)
    for row, cell in zip(flags, distinct, strict=False):
        row[[places.get_loc(label) for label in json.loads(cell)]] = 1
    flags[-1] = -1
    return flags[codes]


def label_columns_named(given: str | None, names: list[str]) -> list[str]:
    """The columns that an option such as `--target cat,dog` names, if it names several."""
    if not given or "," not in given or given in names or not columns_among([given], names):
        return []
    return found if len(found := find_columns([given], names)) > 1 else []


def in_step(answers: list[str], labels: list[str]) -> list[str]:
    """The predictions' columns in the labels' order: by name if each holds its label's."""
    if len(answers) != len(labels):
        raise InputError(
            f"--target names {len(labels)} columns and --prediction {len(answers)}. Name one for "
            "each label."
        )
    meant = {max((x for x in labels if x in name), key=len, default=""): name for name in answers}
    is_affixed = len({name.replace(label, "", 1) for label, name in meant.items()}) == 1
    return [meant[x] for x in labels] if is_affixed and meant.keys() == {*labels} else answers


def gathered(frame: pd.DataFrame, name: str, columns: list[str], labels: list[str]) -> pd.DataFrame:
    """With one column in place of these yes/no ones. An empty cell leaves its whole row empty."""
    flags = np.column_stack([_yes_or_no(frame[column]) for column in columns])
    cells = pd.Series(cells_of(flags == 1, labels), frame.index, "str")
    return frame.drop(columns=columns).assign(**{name: cells.mask((flags < 0).any(axis=1))})


def _yes_or_no(column: pd.Series) -> np.ndarray:
    codes, cells = pd.factorize(column)
    meant = [number_meant(label_of(cell)) for cell in cells]
    if others := [shown(str(c)) for c, n in zip(cells, meant, strict=True) if n not in (0, 1)]:
        raise InputError(
            f"With a column for each label, each holds 1 and 0, or yes and no. {column.name!r} "
            f"holds {listed(others, 3)}."
        )
    return np.array([*meant, -1], np.int8)[codes]
