"""Numbers as people write them. Arrow does the conversion, which is correctly rounded."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalharness.data.readers.values import (
    EXACT_INTEGERS,
    STRING,
    Column,
    Readings,
    all_match,
    flags,
    is_ascii,
    matching,
    whole,
)

EXPONENT = r"(?:[eE][+-]?\d+)?"
PLAIN = rf"[+-]?(?:\d+\.?\d*|\.\d+){EXPONENT}"
INFINITE = r"[+-]?(?i:inf|infinity|∞)"
CURRENCY = r"(?:[A-Z]{1,2}\$|\p{Sc})"
DRESSED = (
    rf"^(?P<open>\(?)(?P<sign>[+-]?)(?:(?P<before>{CURRENCY}) ?)?(?P<inner>-?)"
    rf"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?{EXPONENT})"
    rf"(?: ?(?P<after>%|{CURRENCY})| (?P<unit>[\pL°][\pL°/23]{{0,7}}))?(?P<close>[)-]?)$"
)
STYLES = {
    ".": rf"{PLAIN}|[+-]?[1-9]\d{{0,2}}(?:(?:,\d\d)*(?:,\d{{3}})+|(?:[ ']\d{{3}})+)(?:\.\d*)?",
    ",": rf"[+-]?(?:(?:\d+|\d*,\d+){EXPONENT}|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+(?:,\d+)?)",
}


@dataclass
class Numbers(Readings):
    """What a column's distinct texts mean as numbers, by decimal mark."""

    units: list[str] = field(default_factory=list)
    grouped: bool = False
    """Whether any text holds a comma, a sign of currency or the like."""


def floats(texts: pa.Array) -> np.ndarray:
    return texts.cast(pa.float64()).to_numpy(zero_copy_only=False)


def plain_numbers(texts: Column) -> Numbers | None:
    """The quick case: nothing but numbers as programs write them, with no leading zeros."""
    if (values := cast(texts, pa.int64())) is not None:
        is_spoilt = is_long_or_padded(whole(texts))
        return None if is_spoilt else Numbers(dict.fromkeys(STYLES, values.astype(float)))
    mark, other, values = ".", ",", cast(texts, pa.float64())
    if values is None and all_match(texts[:20], STYLES[","]):
        mark, other, values = ",", ".", cast(with_points(whole(texts)), pa.float64())
    if values is None or not np.isfinite(values).all() or all_match(texts, STYLES[other]):
        return None
    is_unfinished = mark == "," and flags(pc.ends_with(texts, ",")).any()
    return None if is_unfinished else Numbers({mark: values + 0.0})  # no minus zero


def is_long_or_padded(texts: pa.Array) -> bool:
    """Whether any has over 15 characters, or a leading zero. Arrow's own tests are slower."""
    texts = texts if texts.type == STRING else texts.cast(STRING)
    _, offsets, data = texts.buffers()
    edges = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    lengths = edges[1:] - edges[:-1]
    openings = np.frombuffer(data, np.uint8).take(edges[np.flatnonzero(lengths > 1)])
    return bool(lengths.max(initial=0) > 15 or (openings == ord("0")).any())


def cast(texts: Column, kind: pa.DataType) -> np.ndarray | None:
    """Converting tests the texts too, faster than a pattern. Failing is slow, so a few go first."""
    try:
        texts[:20].cast(kind)
        return texts.cast(kind).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def with_points(texts: pa.Array) -> pa.Array:
    """Commas and points swapped."""
    *layout, data = texts.buffers()
    swapped = pa.py_buffer(data.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
    return pa.Array.from_buffers(texts.type, len(texts), [*layout, swapped], offset=texts.offset)


def is_code(texts: pa.Array) -> bool:
    """Whether these are whole numbers that a float would spoil: 007, or a 19-digit id."""
    if not all_match(texts, r"[+-]?\d+"):
        return False
    long = texts.filter(np.abs(floats(texts)) >= EXACT_INTEGERS)
    return len(long) > 0 or bool(matching(texts, r"0\d+").any())


def without_infinity(values: np.ndarray) -> np.ndarray:
    values = values + 0.0  # Minus zero is zero.
    values[np.isinf(values)] = np.nan
    return values


def read_numbers(texts: pa.Array, settled: str | None = None) -> Numbers:
    """With a `settled` decimal mark, each text is read by that alone, whatever the others are."""
    if (plain := plain_numbers(texts)) and settled in (None, *plain.readings):
        return plain
    if not is_ascii(texts):
        texts = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKC"), "[−–]", "-")
        texts = pc.replace_substring(texts, "’", "'")
    grouped = bool(matching(texts, r"[^a-zA-Z]*\d[,' ]\d[^a-zA-Z]*").any())
    infinite = matching(texts, INFINITE)
    digits, negative, percent, units = undressed(texts, may_be_list=not settled)
    fits = {mark: matching(digits, STYLES[mark]) for mark in ([settled] if settled else STYLES)}
    best = max(fit.sum() for fit in fits.values())
    readings = {}
    for mark, fit in fits.items():
        if fit.sum() == best:
            values = converted(pc.if_else(fit, digits, None), mark, percent)
            readings[mark] = np.where(infinite, np.inf, np.where(negative, -values, values))
    return Numbers(readings, units, grouped)


def undressed(
    texts: pa.Array, may_be_list: bool
) -> tuple[pa.Array, np.ndarray, np.ndarray, list[str]]:
    """Each text's digits, whether it is negative, whether a percentage; and the units seen."""
    never = np.zeros(len(texts), bool)
    if all_match(texts, r"[+-]?[\d.,]+"):
        return texts, never, never, []
    parsed = pc.extract_regex(texts, DRESSED)
    part = dict(zip(parsed.type.names, parsed.flatten(), strict=True))

    def has(name: str, text: str) -> np.ndarray:
        return flags(pc.equal(part[name], text))

    bracketed = has("open", "(")
    accounting = bracketed | has("close", "-")
    sound = bracketed == has("close", ")")
    is_all_bracketed = may_be_list and accounting.sum() == len(texts) - parsed.null_count
    if is_all_bracketed and all_match(texts, r"\(?\d+[)-]"):
        sound = never  # (1), (2), (3) is a numbered list.
    units = {unit for name in ("before", "after", "unit") for unit in part[name].unique().tolist()}
    return (
        pc.if_else(sound, part["digits"], None),
        accounting | has("sign", "-") | has("inner", "-"),
        has("after", "%"),
        sorted(units - {"", None}),
    )


def plainly(digits: pa.Array, mark: str) -> pa.Array:
    """With a decimal point, and no marks between thousands."""
    for grouping in " '" + ("," if mark == "." else "."):
        digits = pc.replace_substring(digits, grouping, "")
    return pc.replace_substring(digits, ",", ".")


def converted(digits: pa.Array, mark: str, percent: np.ndarray) -> np.ndarray:
    digits = plainly(digits, mark)
    if not percent.any():
        return floats(digits)
    # Moving the point in the text keeps 7.3% equal to 0.073, which dividing would not.
    movable = percent & matching(digits, r"[\d.]+")
    suffixes = pa.array(np.where(movable, "e-2", ""), STRING)
    moved = floats(pc.binary_join_element_wise(digits, suffixes, pa.scalar("", STRING)))
    return np.where(percent & ~movable, moved / 100, moved)
