"""Row keys: hashes of parsed cells that ignore a file's name, format and order.

Ledgers store these keys, so the arithmetic here can never change.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from math import isqrt

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Keys = NDArray[np.uint64]

_MISSING = np.uint64(0x6D697373696E67)
_PLAIN_NUMBER = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?"


def mix(values: Keys) -> Keys:
    """SplitMix64: every input bit affects every output bit."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values ^= values >> np.uint64(30)
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(27)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values


def salt(text: str) -> np.uint64:
    return np.uint64(int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()))


def cell_hashes(column: pd.Series) -> Keys:
    """One hash per cell. The label `1` and the number 1.0 hash alike."""
    if column.dtype.kind == "f":
        hashes = mix((column.to_numpy(np.float64) + 0.0).view(np.uint64))  # + 0.0 drops -0's sign
    elif column.dtype.kind == "M":
        hashes = mix(column.to_numpy("datetime64[us]").view(np.uint64))
    elif column.dtype == "str" and _seldom_repeats(column):
        hashes = _text_hashes(pd.Index(column.fillna("")))
    else:
        codes, levels = pd.factorize(column)
        return np.append(_text_hashes(levels.astype("str")), _MISSING)[codes]
    return np.where(column.isna().to_numpy(), _MISSING, hashes)


def _seldom_repeats(column: pd.Series) -> bool:
    """If each text came twice, a sample this large would hold about eight pairs."""
    if len(column) < 10_000:
        return False
    rows = np.random.default_rng(0).choice(len(column), 4 * isqrt(len(column)), replace=False)
    return bool(column.take(rows).is_unique)


def _text_hashes(texts: pd.Index) -> Keys:
    hashes = pd.util.hash_array(texts.to_numpy(object), categorize=False)
    if (numeric := texts.str.fullmatch(_PLAIN_NUMBER)).any():
        hashes[numeric] = cell_hashes(pd.Series(texts[numeric].astype(np.float64)))
    return hashes


def plain_names(names: Iterable[str]) -> dict[str, str]:
    """Each column's name without case or punctuation, unless that would merge two columns."""
    plain = {name: re.sub(r"[\W_]+", "", name.casefold()) for name in names}
    uses = Counter(plain.values())
    return {short if uses[short] == 1 else name: name for name, short in plain.items()}


def row_keys(frame: pd.DataFrame, columns: Mapping[str, str], shuffle: bool = False) -> Keys:
    """A key per row from `columns`, which maps the name to hash to the column to read.

    With `shuffle`, each column is shuffled on its own first, which shows the keys that chance
    alone would give.
    """
    keys = np.zeros(len(frame), np.uint64)
    for name, column in columns.items():
        cells = cell_hashes(frame[column])
        if shuffle:
            # RandomState's stream is frozen, and sorting forgets the file's order.
            cells = np.random.RandomState(int(salt(name)) % 2**32).permutation(np.sort(cells))
        keys += mix(cells ^ salt(name))
    return keys


def numbered(keys: Keys, *order: np.ndarray) -> Keys:
    """Unique keys: equal ones are numbered in the given order, and the first keeps its key."""
    repeats = np.flatnonzero(among(keys, _copies(keys)))
    ranked = repeats[np.lexsort([part[repeats] for part in (*reversed(order), keys)])]
    number = pd.Series(ranked).groupby(keys[ranked]).cumcount().to_numpy(np.uint64)
    unique = keys.copy()
    unique[ranked] = np.where(number > 0, mix(keys[ranked] + mix(number)), keys[ranked])
    return unique


def first_rows(keys: Keys) -> np.ndarray:
    """Where each key first occurs, in order of key. `np.unique` takes twice as long."""
    order = keys.argsort()
    ordered = keys[order]
    return np.minimum.reduceat(order, np.flatnonzero(np.diff(ordered, prepend=~ordered[:1])))


def count_copies(keys: Keys) -> int:
    return len(_copies(keys))


def _copies(keys: Keys) -> Keys:
    """Each key that another equals, but for one of each. Sorting is faster than a hash table."""
    ordered = np.sort(keys)
    return ordered[1:][ordered[1:] == ordered[:-1]]


def among(keys: Keys, others: Keys) -> NDArray[np.bool_]:
    """Which keys are among the others, in linear time."""
    return pd.Series(keys.ravel()).isin(others.ravel()).to_numpy().reshape(keys.shape)


def digest_keys(keys: Keys) -> str:
    return hashlib.sha256(np.sort(keys, axis=None).astype("<u8").tobytes()).hexdigest()
