"""Cells of any type as Arrow columns, and columns as their distinct texts."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

STRING = pa.large_string()
Column: TypeAlias = pa.Array | pa.ChunkedArray
EXACT_INTEGERS = 2**53


def text_of(value: object) -> str | None:
    """One spelling for a value, whatever the format: 1 and 1.0 are both "1"."""
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else str(value + 0).removesuffix(".0")
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, np.ndarray):
        return text_of(value.tolist())
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def column_of(values: Sequence[object]) -> pa.Array:
    """Python values as a column of their one type, or as text if they have several."""
    types = set(map(type, values)) - {type(None)}
    try:
        if types <= {str}:
            return pa.array(values, STRING)
        if types <= {int, float} or types in ({bool}, {date}):
            return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        pass  # An integer too long for its neighbours, or half of a surrogate pair.
    texts = map(text_of, values)
    return pa.array([text and text.encode(errors="replace") for text in texts], STRING)


def is_text(column: Column) -> bool:
    return column.type in (STRING, pa.string(), pa.string_view())


def whole(column: Column) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def flags(mask: pa.Array) -> np.ndarray:
    return (mask.fill_null(False) if mask.null_count else mask).to_numpy(zero_copy_only=False)


def is_ascii(texts: pa.Array) -> bool:
    return bool(flags(pc.string_is_ascii(texts)).all())


def matching(texts: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def all_match(texts: pa.Array, pattern: str) -> bool:
    """A few texts are tried first, since most long columns that fail do so at once."""
    if len(texts) > 2000 and not matching(texts[:20], pattern).all():
        return False
    return bool(matching(texts, pattern).all())


@dataclass
class Readings:
    """A column's distinct texts under each convention that fits them best."""

    readings: dict[str, np.ndarray]
    """The values by convention, NaN or NaT where a text does not fit."""

    @property
    def found(self) -> np.ndarray:
        return ~np.isnan(next(iter(self.readings.values())))

    @property
    def proven(self) -> str | None:
        """The convention, if only one fits."""
        return next(iter(self.readings)) if len(self.readings) == 1 else None

    @property
    def ambiguous(self) -> bool:
        first, *others = self.readings.values()
        return any(
            other is not first and not np.array_equal(first, other, equal_nan=True)
            for other in others
        )


@dataclass
class Distinct:
    """A column as its distinct texts, so that each is examined once however often it occurs."""

    texts: pa.Array
    codes: np.ndarray
    """Each row's position in `texts`, or -1 where it is missing."""

    @classmethod
    def of(cls, column: Column) -> "Distinct":
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if pa.types.is_null(column.type) or pa.types.is_nested(column.type):
            column = column_of(column.to_pylist())
        elif column.type == pa.string_view():
            column = column.cast(STRING)
        encoded = whole(pc.dictionary_encode(column))
        indices, values = encoded.indices, encoded.dictionary
        codes = (indices.fill_null(-1) if indices.null_count else indices).to_numpy()
        if is_text(values) or pa.types.is_integer(values.type):
            return cls(values if values.type == STRING else values.cast(STRING), codes)
        items = values.to_numpy() if pa.types.is_floating(values.type) else values.to_pylist()
        if values.type == pa.float64():
            items = items.tolist()
        return cls(values, codes).respelled(pa.array(map(text_of, items), STRING))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def respelled(self, texts: pa.Array) -> "Distinct":
        """The column with each text replaced. Equal texts merge, and a null is missing."""
        if texts.equals(self.texts):
            return self
        merged = Distinct.of(texts)
        return Distinct(merged.texts, self.spread(merged.codes, -1))

    def without(self, unwanted: np.ndarray) -> "Distinct":
        if not unwanted.any():
            return self
        moved = np.where(unwanted, -1, np.cumsum(~unwanted) - 1).astype(np.int32)
        return Distinct(self.texts.filter(~unwanted), self.spread(moved, -1))

    def among(self, texts: pa.Array) -> np.ndarray:
        return flags(pc.is_in(self.texts, texts))

    def spread(self, values: np.ndarray, missing: object) -> np.ndarray:
        """From a value for each text to a value for each row."""
        return np.append(values, np.array([missing], values.dtype)).take(self.codes)

    def rows(self, chosen: np.ndarray) -> np.ndarray:
        return np.flatnonzero(self.spread(chosen, False))

    def strings(self) -> pa.Array:
        return self.texts.take(pa.array(self.codes, mask=self.codes < 0))

    def tidied(self) -> "Distinct":
        """Without what cannot be seen: outer spaces, empty cells, kinds of space and accent."""
        texts = pc.utf8_trim_whitespace(self.texts)
        if not is_ascii(texts):
            # Arrow's own normaliser does not compose accents.
            texts = pa.array(pd.Series(texts.to_pylist()).str.normalize("NFC"), STRING)
            texts = pc.replace_substring_regex(texts, "[\u00a0\u202f\u2009]", " ")
            texts = pc.utf8_trim(texts, " \ufeff\u200b")
        if flags(pc.match_substring(texts, "\r")).any():
            texts = pc.replace_substring_regex(texts, "\r\n?", "\n")
        tidy = self.respelled(texts)
        return tidy.without(pc.binary_length(tidy.texts).to_numpy() == 0)
